/* The search for magic numbers, and the choice among the buffers behind them. */
#include "reader/source/buffer/finder.h"

#include <inttypes.h>
#include <stdlib.h>

#include "reader/base/progress.h"
#include "reader/base/text.h"

#define BLOCK_BYTES (128u << 10) /* stays in the cache between the read and the search */
#define MAX_REFUSALS 100000u
#define LISTED_BUFFERS 5u

/* The magic's rarest byte; its index, and the byte before it, in either byte order. */
#define TELLTALE ((uint8_t)(TB_MAGIC_1 >> 24))
#define AT_LITTLE 7u
#define AT_BIG 4u
#define BEFORE_LITTLE ((uint8_t)(TB_MAGIC_1 >> 16))
#define BEFORE_BIG ((uint8_t)TB_MAGIC_0)
#define BEFORE_ALIKE ((uint8_t) ~(BEFORE_LITTLE ^ BEFORE_BIG))

#define QUEUE_BYTES 16u
#define STRIDE_BYTES 128u
#define QUEUES __attribute__((vector_size(QUEUE_BYTES)))

static void refuse(struct finder *finder, uint64_t address, const char *why, bool likely)
{
	if (!finder->refused++ || (likely && finder->refusal.status != TB_E_UNSUPPORTED)) {
		finder->refused_at = address;
		error_write(&finder->refusal, TB_E_INPUT, "%s", why);
	}
}

static int admit(struct finder *finder, struct buffer_candidate *found, struct tb_error *error)
{
	struct buffer_candidate *place;

	for (size_t i = 0; i < finder->candidates.count; i++) {
		struct buffer_candidate *known = &finder->candidates.items[i];
		int same = candidate_same(known, found, error);

		if (same < 0)
			return same;
		if (same) {
			found->aliases = ++known->aliases;
			if (candidate_better(found, known))
				*known = *found;
			return TB_OK;
		}
	}

	place = array_push(&finder->candidates);
	if (!place)
		return error_memory(error);
	*place = *found;
	return TB_OK;
}

static int consider(struct finder *finder, uint64_t address, struct tb_error *error)
{
	struct buffer_candidate found = { 0 };
	struct tb_error fault;
	int status;

	if (finder->headers == FINDER_MAX_HEADERS || finder->refused == MAX_REFUSALS) {
		finder->gave_up = true;
		return TB_OK;
	}

	status = region_open(&found.region, finder->memory, address, &fault);
	if (status == TB_E_INPUT || status == TB_E_UNSUPPORTED) {
		refuse(finder, address, fault.message, false);
		if (status == TB_E_UNSUPPORTED)
			finder->refusal = fault;
		return TB_OK;
	}
	if (status)
		return error_set(error, status, "%s", fault.message);

	finder->headers++;
	status = candidate_weigh(&found, error);
	if (status)
		return status;
	if (found.evidence != EVIDENCE_STALE)
		return admit(finder, &found, error);

	refuse(finder, address, "a stale header, whose rings have been overwritten", true);
	return TB_OK;
}

/*
 * Whether a stride may hold the magic's rarest byte. memchr() would stop in every other stride of
 * random data; testing the byte before it too, this stops in one of thirty.
 */
static bool is_suspect(const uint8_t *stride)
{
	signed char QUEUES hits = { 0 };
	uint64_t halves[QUEUE_BYTES / sizeof(uint64_t)];

#pragma GCC unroll 8
	for (size_t at = 0; at < STRIDE_BYTES; at += QUEUE_BYTES) {
		uint8_t QUEUES here, before;

		memcpy(&here, stride + at, QUEUE_BYTES);
		memcpy(&before, stride + at - 1, QUEUE_BYTES);
		hits |= (signed char QUEUES)((here == TELLTALE) & ((before & BEFORE_ALIKE) ==
								   (BEFORE_BIG & BEFORE_ALIKE)));
	}
	memcpy(halves, &hits, QUEUE_BYTES);
	return halves[0] | halves[1];
}

/* Considers each magic that has its rarest byte from `at` to `end`, and ends within `size`. */
static int search_closely(struct finder *finder, uint64_t address, size_t at, size_t end,
			  size_t size, struct tb_error *error)
{
	const uint8_t *block = finder->block;
	const uint8_t *hit = block + at;
	int status = TB_OK;

	for (; !status && (hit = memchr(hit, TELLTALE, (size_t)(block + end - hit))); hit++) {
		size_t index = hit[-1] == BEFORE_BIG ? AT_BIG : AT_LITTLE;
		size_t start = (size_t)(hit - block) - index;

		if (start < size && start + REGION_MAGIC_BYTES <= size &&
		    region_magic(block + start))
			status = consider(finder, address + start, error);
	}
	return status;
}

/* Considers each magic that lies wholly within the first `size` bytes of the block. */
static int search(struct finder *finder, uint64_t address, size_t size, struct tb_error *error)
{
	int status = TB_OK;
	size_t at = AT_BIG;

	for (; !status && at + STRIDE_BYTES <= size; at += STRIDE_BYTES)
		if (is_suspect(finder->block + at))
			status =
				search_closely(finder, address, at, at + STRIDE_BYTES, size, error);
	return status || at >= size ? status
				    : search_closely(finder, address, at, size, size, error);
}

int finder_scan(struct finder *finder, uint64_t start, uint64_t end, struct tb_error *error)
{
	struct memory *memory = finder->memory;
	int status = TB_OK;

	if (!finder->block)
		finder->block = malloc(BLOCK_BYTES + REGION_MAGIC_BYTES);
	if (!finder->block)
		return error_memory(error);

	for (uint64_t at = start; !status && !finder->gave_up && at < end;) {
		size_t step = end - at < BLOCK_BYTES ? (size_t)(end - at) : BLOCK_BYTES;
		ptrdiff_t got = memory->read(memory, at, finder->block,
					     step + REGION_MAGIC_BYTES - 1, error);

		if (got < 0)
			return (int)got;
		status = search(finder, at, (size_t)got, error);
		fiasco_look(&finder->fiasco, memory, at, finder->block, (size_t)got);

		if ((size_t)got >= step) {
			finder->searched += step;
			at += step;
		} else {
			finder->searched += (uint64_t)got;
			at = memory->skip ? memory->skip(memory, at + (uint64_t)got + 1) : end;
		}
		progress_report(PROGRESS_SEARCHING, finder->searched, finder->to_search);
	}
	return status;
}

enum evidence finder_evidence(const struct finder *finder)
{
	enum evidence best = EVIDENCE_STALE;

	for (size_t i = 0; i < finder->candidates.count; i++)
		if (finder->candidates.items[i].evidence > best)
			best = finder->candidates.items[i].evidence;
	return best;
}

/* A header with little evidence counts only if there is nothing better. */
static void drop_weak(struct finder *finder)
{
	size_t kept = 0;

	if (finder_evidence(finder) <= EVIDENCE_WEAK)
		return;

	for (size_t i = 0; i < finder->candidates.count; i++)
		if (finder->candidates.items[i].evidence > EVIDENCE_WEAK)
			finder->candidates.items[kept++] = finder->candidates.items[i];
	finder->refused += finder->candidates.count - kept;
	finder->candidates.count = kept;
}

static int report_none(const struct finder *finder, const struct meta *meta, const char *advice,
		       struct tb_error *error)
{
	char message[sizeof(error->message)];
	struct text text = text_in(message, sizeof(message));

	if (finder->refusal.status == TB_E_UNSUPPORTED)
		return error_set(error, TB_E_UNSUPPORTED, "%s: %s", meta->path,
				 finder->refusal.message);

	text_printf(&text, "no trace buffer in this %s: searched %" PRIu64 " bytes",
		    meta->form ? meta->form : "memory", finder->searched);
	if (finder->refused)
		text_printf(&text, ", and the magic number at 0x%" PRIx64 " is of no use (%s)",
			    finder->refused_at, finder->refusal.message);
	return error_set(error, TB_E_INPUT, "%s: %s; %s", meta->path, text_string(&text), advice);
}

static int report_several(const struct finder *finder, const struct meta *meta,
			  struct tb_error *error)
{
	size_t count = finder->candidates.count;
	char message[sizeof(error->message)];
	struct text text = text_in(message, sizeof(message));

	for (size_t i = 0; i < count && i < LISTED_BUFFERS; i++) {
		const struct buffer_candidate *candidate = &finder->candidates.items[i];
		const struct tb_header *header = &candidate->region.header;

		text_printf(&text,
			    "%s%zu at 0x%" PRIx64 " (%" PRIu32 " CPU%s, %" PRIu64
			    " written, boot 0x%" PRIx32 ")",
			    i ? ", " : "", i + 1, candidate->region.address, header->cpus,
			    header->cpus == 1 ? "" : "s", candidate->written, header->boot);
	}
	if (count > LISTED_BUFFERS)
		text_printf(&text, ", and %zu more", count - LISTED_BUFFERS);
	return error_set(error, TB_E_USAGE, "%s: holds %zu buffer%s; choose with --buffer N: %s",
			 meta->path, count, count == 1 ? "" : "s", text_string(&text));
}

/* The number of the only buffer, or of the only one with entries; else 0. */
static uint64_t obvious_choice(const struct finder *finder)
{
	uint64_t number = finder->candidates.count == 1;
	size_t with_entries = 0;

	for (size_t i = 0; i < finder->candidates.count; i++) {
		if (finder->candidates.items[i].evidence == EVIDENCE_ENTRIES) {
			number = i + 1;
			with_entries++;
		}
	}
	return with_entries > 1 ? 0 : number;
}

int finder_choose(struct finder *finder, struct meta *meta, const char *advice,
		  struct region *region, struct tb_error *error)
{
	const struct buffer_candidate *chosen;
	uint64_t number;
	int status;

	if (finder->gave_up)
		meta_warn(meta,
			  "the search ended early, at its limit of %u headers or %u false ones",
			  FINDER_MAX_HEADERS, MAX_REFUSALS);
	drop_weak(finder);
	if (!finder->candidates.count)
		return report_none(finder, meta, advice, error);

	number = obvious_choice(finder);
	if (number && finder->candidates.count > 1 && !meta_setting(meta, "buffer"))
		meta_warn(meta,
			  "of %zu buffers only number %" PRIu64 " has entries, so that is read",
			  finder->candidates.count, number);
	status = meta_setting_number(meta, "buffer", &number, error);
	if (status)
		return status;
	if (!number || number > finder->candidates.count)
		return report_several(finder, meta, error);

	chosen = &finder->candidates.items[number - 1];
	*region = chosen->region;
	if (region->address)
		meta_add_property(meta, "found at=0x%" PRIx64, region->address);
	if (chosen->aliases)
		meta_add_property(meta, "mirrors merged=%" PRIu32, chosen->aliases);
	if (finder->refused)
		meta_add_property(meta, "false headers passed over=%" PRIu64, finder->refused);
	return TB_OK;
}

void finder_free(struct finder *finder)
{
	free(finder->candidates.items);
	free(finder->block);
}

int find_buffer(struct meta *meta, struct memory *memory, uint64_t start, uint64_t size,
		uint64_t *address, struct tb_error *error)
{
	struct finder finder = { .memory = memory, .to_search = size };
	struct region region;
	int status = finder_scan(&finder, start,
				 size > UINT64_MAX - start ? UINT64_MAX : start + size, error);

	if (!status)
		status = finder_choose(
			&finder, meta,
			"check that the range covers the buffer, and that tracing has begun",
			&region, error);
	if (!status)
		*address = region.address;
	finder_free(&finder);
	return status;
}
