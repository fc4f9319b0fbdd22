/*
 * The recorder's side of the index. The indexer is a process of our own that reads the very bytes
 * that were written. It may lag behind, and whatever befalls it, the recording is whole.
 */
#ifndef READER_CLI_INDEX_INDEXING_H
#define READER_CLI_INDEX_INDEXING_H

#include "reader/os/self.h"
#include "reader/source/recording/index/index_writer.h"

#define SEGMENT_ROWS 65536u

/* Of all the file's bytes, the index takes at most one in so many, which adds 5%. */
#define INDEX_SHARE 21u

/* Starts zeroed, apart from the first four members. */
struct indexing {
	int fd;		       /* of the recording */
	uint64_t segment_rows; /* as the user has chosen, or 0 */
	bool live;	       /* else the index goes at the end, so that its place is not chance */
	struct index_writer writer;

	bool started;
	bool stopped;
	bool paused;
	struct self_job indexer;
	int parcels_fd; /* each is its size as a word, and then its bytes */
	uint64_t parcels_read;
	uint64_t looked_ns;
	uint64_t looked_events;
	uint64_t busy_until_ns;
};

/* Whether the recording is long enough for an index. */
bool indexing_is_due(const struct indexing *indexing);

/*
 * The most that the index may still add to a file of that size, unless the user chose its segments.
 */
uint64_t indexing_bytes_to_come(const struct indexing *indexing, uint64_t file_bytes);

/* Call it often, between rows. It starts the indexer once there are enough, and takes its work. */
void indexing_go_on(struct indexing *indexing, uint64_t now_ns);

/* After the last row has been written: waits for the rest. False if some is missing. */
bool indexing_finish(struct indexing *indexing);

void indexing_free(struct indexing *indexing);

#endif
