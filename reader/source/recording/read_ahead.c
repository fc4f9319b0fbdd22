/*
 * The worker fills chunks with blocks, and the caller's thread takes them in turn.
 *
 * The worker knows only whole blocks that lie in a row. At damage, at the end of the file or at an
 * error it stops, and the scanner reads those bytes again by itself. So every warning comes from
 * the caller's thread, in the order that it would have without a worker. The worker reads with
 * pread() and allocates nothing, so neither a file that shrinks nor a lack of memory can hurt it.
 */
#include "reader/source/recording/read_ahead.h"

#include <stdlib.h>

#include "reader/os/file.h"
#include "reader/os/worker.h"
#include "reader/source/recording/pack.h"

/* A chunk holds four full blocks, so that waking the worker costs little beside them. */
#define CHUNK_WORDS (2 * BLOCK_MAX_WORDS)
#define CHUNK_BLOCKS 32u
#define CHUNKS 2u

struct block_chunk {
	uint32_t count;
	bool last; /* the worker has stopped after these */
	struct block blocks[CHUNK_BLOCKS];
	uint64_t words[CHUNK_WORDS];
};

struct read_ahead {
	struct worker *worker;
	struct block_chunk *taking; /* the caller's, or NULL before the first */
	uint32_t taken;		    /* of its blocks */

	/* The worker's own. */
	struct block_chunk *filling;
	struct packer *packer;
	uint64_t offset;
	int fd;
	bool stopped;

	struct block_chunk chunks[CHUNKS];
};

static struct block_chunk *chunk_after(struct read_ahead *ahead, struct block_chunk *chunk)
{
	return chunk && chunk < ahead->chunks + CHUNKS - 1 ? chunk + 1 : ahead->chunks;
}

static bool read_head(const struct read_ahead *ahead, struct block_head *head)
{
	uint64_t words[HEAD_WORDS];

	return read_at(ahead->fd, words, HEAD_BYTES, ahead->offset) && head_decode(words, head) &&
	       head->version == BLOCK_VERSION && head_is_sound(head);
}

static bool read_body(struct read_ahead *ahead, struct block *block, uint64_t *body)
{
	const struct block_head *head = &block->head;
	size_t bytes = block_words(head) * WORD_BYTES;

	if (!read_at(ahead->fd, body, bytes - HEAD_BYTES, ahead->offset + HEAD_BYTES) ||
	    !block_take_body(block, body))
		return false;

	block->offset = ahead->offset;
	ahead->offset += bytes;
	return !(head->flags & BLOCK_PACKED) ||
	       (ahead->packer && unpack_body(ahead->packer, head, body));
}

/* False if it has met what is no whole block. */
static bool read_blocks(struct read_ahead *ahead, struct block_chunk *chunk)
{
	for (size_t used = 0; chunk->count < CHUNK_BLOCKS; chunk->count++) {
		struct block *block = &chunk->blocks[chunk->count];

		if (!read_head(ahead, &block->head))
			return false;
		if (used + body_words(&block->head) + mark_words(&block->head) > CHUNK_WORDS)
			break;
		if (!read_body(ahead, block, chunk->words + used))
			return false;
		used += body_words(&block->head);
	}
	return true;
}

static void fill_chunk(void *user)
{
	struct read_ahead *ahead = user;
	struct block_chunk *chunk = chunk_after(ahead, ahead->filling);

	ahead->filling = chunk;
	chunk->count = 0;
	ahead->stopped = ahead->stopped || !read_blocks(ahead, chunk);
	chunk->last = ahead->stopped;
}

struct read_ahead *read_ahead_start(int fd, uint64_t offset, bool packed)
{
	struct read_ahead *ahead = usable_cpus() > 1 ? calloc(1, sizeof(*ahead)) : NULL;

	if (!ahead)
		return NULL;
	ahead->fd = fd;
	ahead->offset = offset;
	if (!packed || !packer_new("", &ahead->packer, NULL))
		ahead->worker = worker_start(fill_chunk, ahead);
	if (!ahead->worker) {
		read_ahead_stop(ahead);
		return NULL;
	}

	for (unsigned int i = 0; i < CHUNKS; i++)
		worker_post(ahead->worker);
	return ahead;
}

bool read_ahead_next(struct read_ahead *ahead, struct block *block)
{
	while (!ahead->taking || ahead->taken == ahead->taking->count) {
		if (ahead->taking && ahead->taking->last)
			return false;
		if (ahead->taking)
			worker_post(ahead->worker);
		if (!worker_wait(ahead->worker))
			return false;
		ahead->taking = chunk_after(ahead, ahead->taking);
		ahead->taken = 0;
	}

	*block = ahead->taking->blocks[ahead->taken++];
	return true;
}

void read_ahead_stop(struct read_ahead *ahead)
{
	if (!ahead)
		return;
	worker_stop(ahead->worker);
	packer_free(ahead->packer);
	free(ahead);
}
