/* Reading the rows of a block back into records and gaps. */
#ifndef READER_SOURCE_RECORDING_ROWS_H
#define READER_SOURCE_RECORDING_ROWS_H

#include "reader/source/recording/scanner.h"

/* Starts zeroed. */
struct row_reader {
	const struct block *block;
	uint32_t index; /* of the next row */
	const uint64_t *extras;
	const uint64_t *extras_end;
	uint64_t time_ns;
	uint32_t cpu_count;
	uint64_t numbers[TB_MAX_CPUS];
	uint64_t payload[RECORD_MAX_WORDS];
};

enum row_result {
	ROW_RECORD,
	ROW_GAP,
	ROW_BROKEN, /* despite the checksum. So is the rest of the block */
};

void rows_start(struct row_reader *reader, const struct block *block);

static inline bool rows_left(const struct row_reader *reader)
{
	return reader->block && reader->index < reader->block->head.rows;
}

enum row_result rows_take_gap(struct row_reader *reader, struct tb_gap *gap);
bool rows_widen(struct row_reader *reader, struct tb_record *record);

/* Fills in one of the two. The record's payload is good until the next call. */
static inline enum row_result rows_next(struct row_reader *reader, struct tb_record *record,
					struct tb_gap *gap)
{
	uint32_t index = reader->index++;
	const uint64_t *row = reader->block->body + (size_t)index * ROW_WORDS;
	uint32_t hidden = reader->block->hidden[index / ROWS_PER_MARK] >> index % ROWS_PER_MARK & 1;
	uint32_t flags = row_flags(row);
	uint32_t cpu = row_cpu(row);

	if (flags & ROW_IS_GAP)
		return rows_take_gap(reader, gap);

	*record = (struct tb_record){
		.time_ns = reader->time_ns + low_half(row[ROW_STEP]),
		.number = reader->numbers[cpu],
		.tsc = row[ROW_TSC],
		.ip = row[ROW_IP],
		.ctx = row[ROW_CTX],
		.words = row + ROW_PAYLOAD,
		.word_count = TB_FIRST_WORDS,
		.kind = low_half(row[ROW_KIND]),
		.pmc = { low_half(row[ROW_PMC]), high_half(row[ROW_PMC]) },
		.kclock = high_half(row[ROW_STEP]),
		.cpu = cpu,
		.flags = (flags & ROW_RECORD_FLAGS) | hidden * TB_RECORD_HIDDEN,
		.slots = !(flags & ROW_TOOK_NO_SLOT),
	};
	if ((flags & ROW_IS_WIDE) && !rows_widen(reader, record))
		return ROW_BROKEN;

	if (cpu >= reader->cpu_count)
		reader->cpu_count = cpu + 1;
	reader->numbers[cpu] = number_after(record);
	reader->time_ns = record->time_ns;
	return ROW_RECORD;
}

#endif
