/* Finding the whole blocks of a recording, which may be damaged, cut short or still growing. */
#ifndef READER_SOURCE_RECORDING_SCANNER_H
#define READER_SOURCE_RECORDING_SCANNER_H

#include "reader/source/input.h"
#include "reader/source/recording/pack.h"
#include "reader/source/recording/read_ahead.h"

/* Zero it, and set `meta` and `input`. */
struct scanner {
	struct meta *meta;
	struct input *input;

	/* A window on the input. */
	uint64_t *words;
	uint64_t offset;
	size_t filled; /* bytes */
	size_t used;   /* by the block that was given out */

	struct packer *packer;
	uint64_t skipped;	/* damaged bytes, just before `offset` */
	uint64_t doubt_from_ns; /* when the bytes at `offset` first looked wrong, or 0 */

	struct read_ahead *ahead; /* while there is one, the window's words are not used */
	uint32_t rows_in_a_row;	  /* since a seek, or since reading ahead was last tried */
	uint64_t file_size;	  /* as last seen, for the progress */
};

/* What scanner_next() returns, if not a status. */
enum scan {
	SCAN_BLOCK,
	SCAN_AGAIN,   /* it has skipped some damage */
	SCAN_WAITING, /* the recorder is at work, or a pipe is quiet */
	SCAN_END,     /* `skipped` and `filled` bytes are left over */
};

int scanner_next(struct scanner *scanner, struct block *block, struct tb_error *error);

/* For a file: the next scan starts at `offset`. */
void scanner_seek(struct scanner *scanner, uint64_t offset);

void scanner_free(struct scanner *scanner);

/* Where a good head begins within these bytes, or `size`. */
size_t find_head(const uint8_t *bytes, size_t size);

#endif
