/* A block that has been read and checked. */
#ifndef READER_SOURCE_RECORDING_WHOLE_BLOCK_H
#define READER_SOURCE_RECORDING_WHOLE_BLOCK_H

#include "reader/source/recording/block.h"

struct block {
	struct block_head head;
	uint64_t offset;
	const uint64_t *body; /* unpacked. All of this is good until the next scan */
	bool marks_damaged;
	uint32_t hidden[BLOCK_MAX_ROWS / ROWS_PER_MARK];
};

/*
 * Checks the body and the marks that follow block->head in the file, puts them in this machine's
 * byte order, and takes them. If the checksum is wrong it returns false, and changes nothing.
 */
bool block_take_body(struct block *block, uint64_t *body);

#endif
