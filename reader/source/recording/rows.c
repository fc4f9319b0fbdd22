/* Decoding rows. */
#include "reader/source/recording/rows.h"

#include <string.h>

#include "reader/source/feed.h"

#define PREFETCH_BYTES (FEED_RUN * ROW_WORDS * WORD_BYTES)

void rows_start(struct row_reader *reader, const struct block *block)
{
	reader->block = block;
	reader->index = 0;
	reader->extras = block->body + (size_t)block->head.rows * ROW_WORDS;
	reader->extras_end = reader->extras + block->head.extras;
	reader->time_ns = block->head.time_ns;
	memset(reader->numbers, 0, reader->cpu_count * sizeof(reader->numbers[0]));
}

static const uint64_t *take_extras(struct row_reader *reader, size_t count)
{
	const uint64_t *words = reader->extras;

	if (count > (size_t)(reader->extras_end - words))
		return NULL;
	reader->extras += count;
	return words;
}

static enum row_result take_gap(struct row_reader *reader, struct tb_gap *gap)
{
	const uint64_t *words = take_extras(reader, GAP_WORDS);

	if (!words)
		return ROW_BROKEN;

	*gap = (struct tb_gap){
		.time_ns = words[GAP_TIME],
		.from_ns = words[GAP_FROM],
		.until_ns = words[GAP_UNTIL],
		.count = words[GAP_COUNT],
		.cpu = low_half(words[GAP_PLACE]),
		.cause = high_half(words[GAP_PLACE]),
		.classes = low_half(words[GAP_CLASSES]),
	};
	if (gap->cause > TB_GAP_PAUSED)
		gap->cause = TB_GAP_MISSING;
	if (gap->from_ns != TB_UNKNOWN && gap->from_ns > gap->until_ns)
		return ROW_BROKEN;
	reader->time_ns = gap->time_ns;
	return gap->cpu < TB_MAX_CPUS || gap->cpu == TB_ALL_CPUS ? ROW_GAP : ROW_BROKEN;
}

static bool widen(struct row_reader *reader, struct tb_record *record)
{
	const uint64_t *wide = take_extras(reader, WIDE_WORDS);
	uint32_t count = wide ? low_half(wide[WIDE_COUNTS]) : 0;

	if (count < TB_FIRST_WORDS || count > RECORD_MAX_WORDS ||
	    !take_extras(reader, count - TB_FIRST_WORDS))
		return false;

	memcpy(reader->payload, record->words, TB_FIRST_WORDS * WORD_BYTES);
	memcpy(reader->payload + TB_FIRST_WORDS, wide + WIDE_WORDS,
	       (count - TB_FIRST_WORDS) * WORD_BYTES);
	record->time_ns = wide[WIDE_TIME];
	record->number = wide[WIDE_NUMBER];
	record->words = reader->payload;
	record->word_count = count;
	record->slots = high_half(wide[WIDE_COUNTS]);
	return true;
}

static const uint64_t *row_at(const struct row_reader *reader, uint32_t index)
{
	return reader->block->body + (size_t)index * ROW_WORDS;
}

/* Two members that lie side by side, with one store where the byte order allows it. */
static inline void put_halves(void *first, uint64_t word)
{
	if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
		word = halves(high_half(word), low_half(word));
	memcpy(first, &word, sizeof(word));
}

_Static_assert(offsetof(struct tb_record, slots) ==
		       offsetof(struct tb_record, flags) + sizeof(uint32_t),
	       "one store sets both");

/* All but the hidden flag, as though the row were ordinary. */
static inline void decode(const uint64_t *restrict row, uint32_t cpu, uint32_t flags,
			  uint64_t time_ns, uint64_t number, struct tb_record *restrict record)
{
	record->time_ns = time_ns;
	record->number = number;
	record->tsc = row[ROW_TSC];
	record->ip = row[ROW_IP];
	record->ctx = row[ROW_CTX];
	record->words = row + ROW_PAYLOAD;
	record->word_count = TB_FIRST_WORDS;
	record->kind = low_half(row[ROW_KIND]);
	put_halves(record->pmc, row[ROW_PMC]);
	record->kclock = high_half(row[ROW_STEP]);
	record->cpu = cpu;
	put_halves((char *)record + offsetof(struct tb_record, flags),
		   halves(flags & ROW_RECORD_FLAGS, !(flags & ROW_TOOK_NO_SLOT)));
}

static void mark_hidden(const struct block *block, uint32_t first, uint32_t count,
			struct tb_record *records)
{
	for (uint32_t row = first; row < first + count; row++) {
		uint32_t marks = block->hidden[row / ROWS_PER_MARK] >> row % ROWS_PER_MARK;

		if (!marks)
			row |= ROWS_PER_MARK - 1;
		else if (marks & 1)
			records[row - first].flags |= TB_RECORD_HIDDEN;
	}
}

enum row_result rows_next(struct row_reader *reader, struct tb_record *record, struct tb_gap *gap)
{
	const uint64_t *row = row_at(reader, reader->index++);
	uint32_t cpu = row_cpu(row);

	if (row_flags(row) & ROW_IS_GAP)
		return take_gap(reader, gap);

	decode(row, cpu, row_flags(row), reader->time_ns + low_half(row[ROW_STEP]),
	       reader->numbers[cpu], record);
	if (!record_type(record) || ((row_flags(row) & ROW_IS_WIDE) && !widen(reader, record)))
		return ROW_BROKEN;

	mark_hidden(reader->block, reader->index - 1, 1, record);
	if (cpu >= reader->cpu_count)
		reader->cpu_count = cpu + 1;
	reader->numbers[cpu] = number_after(record);
	reader->time_ns = record->time_ns;
	return ROW_RECORD;
}

uint32_t rows_next_ordinary(struct row_reader *reader, struct tb_record *restrict records,
			    uint32_t most)
{
	uint32_t left = reader->block->head.rows - reader->index;
	const struct tb_record *end = records + (left < most ? left : most);
	const uint64_t *restrict row = row_at(reader, reader->index);
	uint64_t *restrict numbers = reader->numbers;
	const uint32_t cpu_count = reader->cpu_count;
	struct tb_record *record = records;
	uint64_t time_ns = reader->time_ns;
	uint32_t count;

	for (; record < end; record++, row += ROW_WORDS) {
		const uint32_t place = high_half(row[ROW_KIND]);
		const uint32_t flags = row_flags(row);
		const uint32_t cpu = row_cpu(row);

		/* The next run's row, which may be in the cache of the CPU that read ahead. */
		__builtin_prefetch((const void *)((uintptr_t)row + PREFETCH_BYTES), 0, 2);
		if (!TB_KIND_TYPE(row[ROW_KIND]))
			break;

		/* The flags lie above the CPU, so one comparison finds a known CPU with no flag. */
		if (__builtin_expect(place < cpu_count, true)) {
			time_ns += low_half(row[ROW_STEP]);
			decode(row, place, 0, time_ns, numbers[place]++, record);
		} else if (cpu < cpu_count && !(flags & (ROW_IS_GAP | ROW_IS_WIDE | TB_RECORD_LATE |
							 TB_RECORD_IMPLIED))) {
			time_ns += low_half(row[ROW_STEP]);
			decode(row, cpu, flags, time_ns, numbers[cpu], record);
			numbers[cpu] = number_after(record);
		} else {
			break;
		}
	}

	count = (uint32_t)(record - records);
	mark_hidden(reader->block, reader->index, count, records);
	reader->index += count;
	reader->time_ns = time_ns;
	return count;
}
