/* Reading a recording's index. It is untrusted, and any fault in it only makes a function fail. */
#ifndef READER_SOURCE_RECORDING_INDEX_INDEX_READER_H
#define READER_SOURCE_RECORDING_INDEX_INDEX_READER_H

#include "reader/source/recording/index/directory.h"

/* Starts zeroed, apart from the first two members. */
struct index_reader {
	int fd;
	uint32_t identity; /* of the recording */

	uint64_t size;
	struct index_directory directory;
	ARRAY(uint64_t) words;
};

/* Finds the directory from the end of a file of `size` bytes. */
bool index_open(struct index_reader *index, uint64_t size);

/*
 * A segment's string of that kind, which is empty if it has none. The bytes last until the next
 * call.
 */
struct byte_source index_string(struct index_reader *index, const struct index_segment *segment,
				uint32_t kind);

/* Whether the file still has the segment's last block where the index says. */
bool index_ends_there(const struct index_reader *index, const struct index_segment *segment);

/* Moves `*offset` past the blocks there that hold only the index, and returns how many they are. */
uint64_t index_pass_own_blocks(const struct index_reader *index, uint64_t *offset);

/* Whether no entry of the segment has been hidden or shown since it was indexed. */
bool index_has_same_marks(const struct index_reader *index, const struct index_segment *segment);

bool index_hides_none(const struct index_reader *index, const struct index_segment *segment);

void index_close(struct index_reader *index);

#endif
