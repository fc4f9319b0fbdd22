/* Where a recorder's blocks go. */
#ifndef READER_OS_SINK_H
#define READER_OS_SINK_H

#include "reader/base/error.h"

/* The first member of a struct of the sink's own. Those that return bool set errno on failure. */
struct sink {
	/* A buffer for a block, or NULL with errno set. At most SINK_MAX_TAKEN are out. */
	uint64_t *(*take)(struct sink *sink);
	/* Takes a buffer back, and appends its first `words` to the file, now or soon. */
	bool (*put)(struct sink *sink, uint64_t *buffer, size_t words);
	/* Waits until all that was put is written. */
	bool (*drain)(struct sink *sink);
	void (*close)(struct sink *sink);

	const char *name;
};

#define SINK_MAX_TAKEN 2

/*
 * Writes in the background, to an empty regular file, from buffers of `words`. The caller keeps
 * `fd`. NULL with errno set if this build, this kernel or its policy does not allow that.
 */
struct sink *async_sink_new(int fd, size_t words);

#endif
