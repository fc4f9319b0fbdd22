/* The stream in a file or a pipe. */
#ifndef READER_SOURCE_STREAM_STREAM_H
#define READER_SOURCE_STREAM_STREAM_H

#include "reader/source/source.h"

#define STREAM_QUIET_S 5u /* a streamer that is polled describes itself more often than this */

int capture_open(const struct source_request *request, struct source **source,
		 struct tb_error *error);

/* Whether it is a pipe that is to be followed, and has given only a little text so far. */
bool capture_may_begin(const struct source_request *request, const uint8_t *bytes, size_t size);

/*
 * For an input that nothing else could read: whether it has a frame beyond its first bytes, or the
 * remains of frames. If so it is left at its start, for capture_open().
 */
bool capture_lies_further_on(struct input *input);

/* Whether a source's name is that of a port or a connection. */
bool stream_has_scheme(const char *path);

#endif
