/*
 * How far a long read has come. Only the program watches this, so for a user of the library these
 * calls do nothing.
 */
#ifndef READER_BASE_PROGRESS_H
#define READER_BASE_PROGRESS_H

#include <stdint.h>

enum progress_stage {
	PROGRESS_READING,   /* in bytes, like the next three */
	PROGRESS_COPYING,   /* a pipe or a compressed file, to a temporary file */
	PROGRESS_SEARCHING, /* memory, for a buffer */
	PROGRESS_INDEXING,  /* a recording, by the size of the index so far */
	PROGRESS_ANALYSING, /* in the answers that a report stores */
};

struct progress_watcher {
	void (*report)(enum progress_stage stage, uint64_t done, uint64_t total);
	/* Bytes are about to be written to `fd`, and `last` is the last of them. */
	void (*output)(int fd, char last);
};

/* NULL for none. */
void progress_watch(const struct progress_watcher *watcher);

/* Call it every few milliseconds of work, or more often. `total` is 0 if it is not known. */
void progress_report(enum progress_stage stage, uint64_t done, uint64_t total);

/* One thread's reports count, at first the watcher's. This lets the next that reports take over. */
void progress_yield(void);

void progress_before_output(int fd, char last);

#endif
