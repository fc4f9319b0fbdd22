/*
 * A recording's index, as it lies in the file. The recording is cut into segments of whole blocks.
 * Each has some pieces, which are strings of bytes in notes, and an entry in the directory, which
 * says where they are. See docs/recording-format.md.
 */
#ifndef READER_SOURCE_RECORDING_INDEX_DIRECTORY_H
#define READER_SOURCE_RECORDING_INDEX_DIRECTORY_H

#include "reader/event/carry.h"
#include "reader/source/recording/block.h"

enum piece_kind {
	PIECE_CHECKPOINT, /* the reader's state at the segment's end */
	PIECE_LOG,	  /* its gaps, and which of its blocks have new notes */
	PIECE_SUMMARY,	  /* for pictures; the levels follow, as further kinds */
	PIECE_KINDS = 256,
};

/* Longer strings are cut into several pieces of one kind. */
#define PIECE_MAX_BYTES 131072u

struct index_piece {
	uint32_t kind;
	struct piece_place place;
};

/* The sorts of things that last, for each of which a segment tells how far back they reach. */
#define MOST_REACHES 32u

struct index_segment {
	uint64_t end_offset; /* it begins where the one before ends, or at 0 */
	uint64_t last_block; /* its offset, */
	uint64_t last_sum;   /* and the checksum of its body */
	uint64_t marks_sum;
	uint64_t from_ns; /* the least and the greatest time of its rows */
	uint64_t until_ns;
	bool must_be_read; /* it gives a warning, or changes the meta other than by a note */
	/* The earliest beginning of what ends in it, if that is before `from_ns`; else that. */
	uint64_t reach_ns[MOST_REACHES];
	uint32_t ended; /* a bit for each sort of which any ends in it */

	uint32_t first_piece; /* in its directory */
	uint32_t piece_count;
	bool hides_none; /* as a reader has found */
};

/* Starts zeroed. */
struct index_directory {
	ARRAY(struct index_segment) segments;
	ARRAY(struct index_piece) pieces;
};

/* All but its pieces. */
void carry_segment(struct carrier *carrier, struct index_segment *segment);

/*
 * A piece of the directory: the version of the index, the place of the piece before it, and its
 * segments. Saving takes those from `first` on; loading adds them.
 */
void carry_directory(struct carrier *carrier, struct index_directory *directory, size_t first,
		     struct piece_place *previous);

void directory_free(struct index_directory *directory);

#endif
