/* The rows that need their block's extras. */
#include "reader/source/recording/rows.h"

#include <string.h>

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

enum row_result rows_take_gap(struct row_reader *reader, struct tb_gap *gap)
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
	reader->time_ns = gap->time_ns;
	return gap->cpu < TB_MAX_CPUS || gap->cpu == TB_ALL_CPUS ? ROW_GAP : ROW_BROKEN;
}

bool rows_widen(struct row_reader *reader, struct tb_record *record)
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
