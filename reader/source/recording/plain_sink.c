/* Writing blocks with write(). */
#include <stdlib.h>

#include "reader/os/file.h"
#include "reader/source/recording/block.h"
#include "reader/source/recording/recorder.h"

struct plain_sink {
	struct sink sink;
	int fd;
	size_t taken; /* the last one taken is the first to come back */
	uint64_t buffers[SINK_MAX_TAKEN][BLOCK_MAX_WORDS];
};

static uint64_t *take(struct sink *sink)
{
	struct plain_sink *plain = (struct plain_sink *)sink;

	return plain->buffers[plain->taken++];
}

static bool put(struct sink *sink, uint64_t *buffer, size_t words)
{
	struct plain_sink *plain = (struct plain_sink *)sink;

	plain->taken--;
	return write_all(plain->fd, buffer, words * WORD_BYTES);
}

static bool drain(struct sink *sink)
{
	(void)sink;
	return true;
}

static void close_sink(struct sink *sink)
{
	free(sink);
}

struct sink *plain_sink_new(int fd)
{
	struct plain_sink *plain = calloc(1, sizeof(*plain));

	if (!plain)
		return NULL;
	plain->sink = (struct sink){ take, put, drain, close_sink, "plain writes" };
	plain->fd = fd;
	return &plain->sink;
}
