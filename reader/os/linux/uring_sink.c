/* Writing blocks through io_uring, so that a slow disk does not hold up the drain. */
#include "reader/os/sink.h"

#include <errno.h>

#ifdef HAVE_URING

#include <liburing.h>
#include <stdlib.h>

/* Some 48 MB of full blocks. A buffer is made only when all the others are in flight. */
#define BUFFERS 192u

struct uring_buffer {
	uint64_t *words;
	bool busy;
	uint64_t offset; /* in the file */
	size_t size;
	size_t done;
};

struct uring_sink {
	struct sink sink;
	struct io_uring ring;
	int fd;
	int failure; /* an errno */
	unsigned int in_flight;
	uint64_t offset;
	size_t buffer_words;
	struct uring_buffer buffers[BUFFERS];
};

static bool healthy(const struct uring_sink *uring)
{
	if (uring->failure)
		errno = uring->failure;
	return !uring->failure;
}

static void fail(struct uring_sink *uring, int failure)
{
	if (!uring->failure)
		uring->failure = failure;
}

/* The queue has a place for each buffer. */
static void submit(struct uring_sink *uring, struct uring_buffer *buffer)
{
	struct io_uring_sqe *request = io_uring_get_sqe(&uring->ring);
	int result;

	io_uring_prep_write(request, uring->fd, (char *)buffer->words + buffer->done,
			    (unsigned int)(buffer->size - buffer->done),
			    buffer->offset + buffer->done);
	io_uring_sqe_set_data(request, buffer);
	/* Else the kernel would first try the copy in this thread. */
	io_uring_sqe_set_flags(request, IOSQE_ASYNC);

	do
		result = io_uring_submit(&uring->ring);
	while (result == -EINTR);
	if (result < 0)
		fail(uring, -result);
	else
		uring->in_flight++;
}

static void complete(struct uring_sink *uring, struct uring_buffer *buffer, int result)
{
	uring->in_flight--;
	if (result > 0)
		buffer->done += (size_t)result;
	else if (result != -EINTR)
		fail(uring, result ? -result : EIO);

	if (buffer->done < buffer->size && !uring->failure)
		submit(uring, buffer);
	else
		buffer->busy = false;
}

/* Takes what has completed, waiting until no more than `most` writes are in flight. */
static void reap(struct uring_sink *uring, unsigned int most)
{
	while (uring->in_flight) {
		struct io_uring_cqe *completion;
		int result = uring->in_flight > most ? io_uring_wait_cqe(&uring->ring, &completion)
						     : io_uring_peek_cqe(&uring->ring, &completion);

		if (result == -EINTR)
			continue;
		if (result) {
			if (uring->in_flight > most)
				fail(uring, -result);
			return;
		}
		complete(uring, io_uring_cqe_get_data(completion), completion->res);
		io_uring_cqe_seen(&uring->ring, completion);
	}
}

static uint64_t *take(struct sink *sink)
{
	struct uring_sink *uring = (struct uring_sink *)sink;
	struct uring_buffer *buffer = uring->buffers;

	reap(uring, BUFFERS - SINK_MAX_TAKEN);
	if (!healthy(uring))
		return NULL;

	while (buffer->busy)
		buffer++;
	if (!buffer->words)
		buffer->words = malloc(uring->buffer_words * sizeof(uint64_t));
	buffer->busy = buffer->words;
	return buffer->words;
}

static bool put(struct sink *sink, uint64_t *words, size_t count)
{
	struct uring_sink *uring = (struct uring_sink *)sink;
	struct uring_buffer *buffer = uring->buffers;

	while (buffer->words != words)
		buffer++;
	buffer->offset = uring->offset;
	buffer->size = count * sizeof(*words);
	buffer->done = 0;
	uring->offset += buffer->size;

	if (!uring->failure)
		submit(uring, buffer);
	return healthy(uring);
}

static bool drain(struct sink *sink)
{
	struct uring_sink *uring = (struct uring_sink *)sink;

	reap(uring, 0);
	return healthy(uring);
}

static void close_sink(struct sink *sink)
{
	struct uring_sink *uring = (struct uring_sink *)sink;

	reap(uring, 0);
	io_uring_queue_exit(&uring->ring);
	for (size_t i = 0; i < BUFFERS; i++)
		free(uring->buffers[i].words);
	free(uring);
}

static bool can_write(struct io_uring *ring)
{
	struct io_uring_probe *probe = io_uring_get_probe_ring(ring);
	bool supported = probe && io_uring_opcode_supported(probe, IORING_OP_WRITE);

	io_uring_free_probe(probe);
	return supported;
}

struct sink *async_sink_new(int fd, size_t words)
{
	struct uring_sink *uring = calloc(1, sizeof(*uring));
	int result = uring ? io_uring_queue_init(BUFFERS, &uring->ring, 0) : -ENOMEM;

	if (!result && !can_write(&uring->ring)) {
		io_uring_queue_exit(&uring->ring);
		result = -ENOSYS;
	}
	if (result) {
		free(uring);
		errno = -result;
		return NULL;
	}

	/* Writes to one file serialise on its lock, so more workers only take CPU time. */
	(void)io_uring_register_iowq_max_workers(&uring->ring, (unsigned int[]){ 1, 1 });

	uring->sink = (struct sink){ take, put, drain, close_sink, "io_uring" };
	uring->fd = fd;
	uring->buffer_words = words;
	return &uring->sink;
}

#else

struct sink *async_sink_new(int fd, size_t words)
{
	(void)fd, (void)words;
	errno = ENOSYS;
	return NULL;
}

#endif
