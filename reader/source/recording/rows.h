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

/* Fills in one of the two. The record's payload is good until the next call. */
enum row_result rows_next(struct row_reader *reader, struct tb_record *record, struct tb_gap *gap);

/*
 * Takes up to `most` rows, for as long as they are ordinary records, whose payloads lie in the
 * block. Returns how many.
 */
uint32_t rows_next_ordinary(struct row_reader *reader, struct tb_record *records, uint32_t most);

#endif
