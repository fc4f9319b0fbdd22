/*
 * Compressing a block's body.
 *
 * The clocks and counters of a row are replaced by what a prediction missed, and split into byte
 * planes, most of which are then zeros. The rest of a row repeats as a whole, so it stays together
 * for zstd to find.
 */
#include "reader/source/recording/pack.h"

#include <stdlib.h>
#include <string.h>

#ifdef HAVE_ZSTD

#include <zstd.h>

#define ZSTD_LEVEL 1
#define CLOCK_WORDS ROW_KIND
#define EVENT_WORDS (ROW_WORDS - CLOCK_WORDS)
#define RATE_SHIFT 32
#define MAX_RATE 0x1p63

enum packed_word {
	PACKED_RATE, /* TSC ticks in 2^RATE_SHIFT ns */
	PACKED_BYTES,
	PACKED_FRAME,
};

/* The prediction of a CPU's next row from its last. */
struct expectation {
	uint64_t time;
	uint64_t tsc;
	uint64_t pmc;
	uint64_t ctx;
};

/* The same for the whole block, while its rows are walked. */
struct block_predictor {
	uint64_t rate;
	uint64_t time;
	uint32_t kclock;
};

struct packer {
	ZSTD_CCtx *compressor;
	ZSTD_DCtx *decompressor;
	struct expectation cpus[TB_MAX_CPUS];
	uint64_t shuffled[BODY_MAX_WORDS];
	uint64_t packed[BODY_MAX_WORDS];
};

int packer_new(const char *path, struct packer **made, struct tb_error *error)
{
	struct packer *packer = calloc(1, sizeof(*packer));

	(void)path;
	if (!packer)
		return error_memory(error);

	packer->compressor = ZSTD_createCCtx();
	packer->decompressor = ZSTD_createDCtx();
	if (!packer->compressor || !packer->decompressor) {
		packer_free(packer);
		return error_memory(error);
	}
	*made = packer;
	return TB_OK;
}

void packer_free(struct packer *packer)
{
	if (!packer)
		return;
	ZSTD_freeCCtx(packer->compressor);
	ZSTD_freeDCtx(packer->decompressor);
	free(packer);
}

/* Small differences of either sign become small numbers. */
static uint64_t zigzag(uint64_t difference)
{
	return difference << 1 ^ (0 - (difference >> 63));
}

static uint64_t unzigzag(uint64_t coded)
{
	return coded >> 1 ^ (0 - (coded & 1));
}

static uint64_t expected_tsc(const struct block_predictor *walk, const struct expectation *cpu)
{
	return cpu->tsc + ((walk->time - cpu->time) * walk->rate >> RATE_SHIFT);
}

static void learn(struct block_predictor *walk, struct expectation *cpu, const uint64_t *row)
{
	bool switched = tb_is_switch((uint32_t)row[ROW_KIND]);

	*cpu = (struct expectation){ walk->time, row[ROW_TSC], row[ROW_PMC],
				     row[switched ? ROW_PAYLOAD : ROW_CTX] };
	walk->kclock = high_half(row[ROW_STEP]);
}

/* From the steps between neighbouring rows of one CPU, since CPUs need not share a TSC. */
static uint64_t measure_rate(const uint64_t *rows, size_t count)
{
	uint64_t ticks = 0;
	uint64_t ns = 0;
	double rate;

	for (const uint64_t *row = rows + ROW_WORDS; row < rows + count * ROW_WORDS;
	     row += ROW_WORDS) {
		const uint64_t *before = row - ROW_WORDS;
		uint64_t gained = row[ROW_TSC] - before[ROW_TSC];

		if (row_cpu(row) == row_cpu(before) && before[ROW_TSC] && !high_half(gained)) {
			ticks += gained;
			ns += low_half(row[ROW_STEP]);
		}
	}

	rate = ns ? (double)ticks / (double)ns * (double)(1ull << RATE_SHIFT) : 0;
	return rate < MAX_RATE ? (uint64_t)rate : 0;
}

static void put_planes(uint8_t *planes, size_t rows, const uint64_t *words)
{
#pragma GCC unroll 24
	for (size_t byte = 0; byte < CLOCK_WORDS * WORD_BYTES; byte++)
		planes[byte * rows] = (uint8_t)(words[byte / WORD_BYTES] >> byte % WORD_BYTES * 8);
}

static void get_planes(const uint8_t *planes, size_t rows, uint64_t *words)
{
#pragma GCC unroll 24
	for (size_t byte = 0; byte < CLOCK_WORDS * WORD_BYTES; byte++)
		words[byte / WORD_BYTES] |= (uint64_t)planes[byte * rows] << byte % WORD_BYTES * 8;
}

static void shuffle(struct packer *packer, uint64_t rate, const uint64_t *row, size_t rows)
{
	uint64_t *event = packer->shuffled + rows * CLOCK_WORDS;
	struct block_predictor walk = { .rate = rate };

	for (size_t i = 0; i < rows; i++, row += ROW_WORDS, event += EVENT_WORDS) {
		struct expectation *cpu = &packer->cpus[row_cpu(row)];
		uint64_t clocks[CLOCK_WORDS];

		walk.time += low_half(row[ROW_STEP]);
		clocks[ROW_STEP] = row[ROW_STEP] - halves(0, walk.kclock);
		clocks[ROW_TSC] = zigzag(row[ROW_TSC] - expected_tsc(&walk, cpu));
		clocks[ROW_PMC] = row[ROW_PMC] - cpu->pmc;
		put_planes((uint8_t *)packer->shuffled + i, rows, clocks);

		memcpy(event, row + CLOCK_WORDS, EVENT_WORDS * WORD_BYTES);
		event[ROW_CTX - CLOCK_WORDS] ^= cpu->ctx;
		learn(&walk, cpu, row);
	}
}

static void unshuffle(struct packer *packer, uint64_t rate, uint64_t *row, size_t rows)
{
	const uint64_t *event = packer->shuffled + rows * CLOCK_WORDS;
	struct block_predictor walk = { .rate = rate };

	for (size_t i = 0; i < rows; i++, row += ROW_WORDS, event += EVENT_WORDS) {
		uint64_t clocks[CLOCK_WORDS] = { 0 };
		struct expectation *cpu;

		memcpy(row + CLOCK_WORDS, event, EVENT_WORDS * WORD_BYTES);
		cpu = &packer->cpus[row_cpu(row)];
		row[ROW_CTX] ^= cpu->ctx;

		get_planes((const uint8_t *)packer->shuffled + i, rows, clocks);
		walk.time += low_half(clocks[ROW_STEP]);
		row[ROW_STEP] = clocks[ROW_STEP] + halves(0, walk.kclock);
		row[ROW_TSC] = unzigzag(clocks[ROW_TSC]) + expected_tsc(&walk, cpu);
		row[ROW_PMC] = clocks[ROW_PMC] + cpu->pmc;
		learn(&walk, cpu, row);
	}
}

/* Each block starts from nothing. */
static void forget(struct packer *packer, const uint64_t *rows, size_t count)
{
	for (size_t i = 0; i < count; i++)
		packer->cpus[row_cpu(rows + i * ROW_WORDS)] = (struct expectation){ 0 };
}

/* Everything after the planes, which are bytes. */
static void swap_shuffled_bytes(struct packer *packer, const struct block_head *head)
{
	size_t planes = (size_t)head->rows * CLOCK_WORDS;

	words_to_little_endian(packer->shuffled + planes, body_words(head) - planes);
}

void pack_body(struct packer *packer, struct block_head *head, uint64_t *body)
{
	size_t rest = (size_t)head->rows * ROW_WORDS;
	size_t words = body_words(head);
	uint64_t rate = measure_rate(body, head->rows);
	size_t bytes;

	if (words <= PACKED_FRAME + 1)
		return;

	shuffle(packer, rate, body, head->rows);
	forget(packer, body, head->rows);
	memcpy(packer->shuffled + rest, body + rest, (words - rest) * WORD_BYTES);
	swap_shuffled_bytes(packer, head);
	bytes = ZSTD_compressCCtx(packer->compressor, packer->packed,
				  (words - PACKED_FRAME - 1) * WORD_BYTES, packer->shuffled,
				  words * WORD_BYTES, ZSTD_LEVEL);
	if (ZSTD_isError(bytes))
		return;

	head->flags |= BLOCK_PACKED;
	head->stored = (uint32_t)(PACKED_FRAME + WORDS_FOR(bytes));
	body[PACKED_RATE] = rate;
	body[PACKED_BYTES] = bytes;
	body[head->stored - 1] = 0;
	memcpy(body + PACKED_FRAME, packer->packed, bytes);
	words_to_little_endian(body + PACKED_FRAME, WORDS_FOR(bytes));
}

bool unpack_body(struct packer *packer, const struct block_head *head, uint64_t *body)
{
	size_t rest = (size_t)head->rows * ROW_WORDS;
	size_t bytes = body_words(head) * WORD_BYTES;

	if (head->stored < PACKED_FRAME ||
	    body[PACKED_BYTES] > (head->stored - PACKED_FRAME) * WORD_BYTES)
		return false;

	words_to_little_endian(body + PACKED_FRAME, head->stored - PACKED_FRAME);
	if (ZSTD_decompressDCtx(packer->decompressor, packer->shuffled, bytes, body + PACKED_FRAME,
				(size_t)body[PACKED_BYTES]) != bytes)
		return false;

	swap_shuffled_bytes(packer, head);
	unshuffle(packer, body[PACKED_RATE], body, head->rows);
	forget(packer, body, head->rows);
	memcpy(body + rest, packer->shuffled + rest, bytes - rest * WORD_BYTES);
	return true;
}

#else

int packer_new(const char *path, struct packer **packer, struct tb_error *error)
{
	(void)packer;
	return error_set(error, TB_E_UNSUPPORTED,
			 "%s: a compressed recording needs zstd, which this build lacks; "
			 "install libzstd-dev and build again",
			 path);
}

/* Without zstd no packer exists, so these are never called. */

void packer_free(struct packer *packer)
{
	(void)packer;
}

void pack_body(struct packer *packer, struct block_head *head, uint64_t *body)
{
	(void)packer, (void)head, (void)body;
}

bool unpack_body(struct packer *packer, const struct block_head *head, uint64_t *body)
{
	(void)packer, (void)head, (void)body;
	return false;
}

#endif
