/*
 * Putting items back into the order of their indexes.
 *
 * A ring in memory holds the indexes from `base` on. Those from `next` up to `base` lie in a file,
 * with holes for the items still missing. A late item costs one write, and the rest move in blocks.
 * A slot starts with its index plus one, which distinguishes it from a hole and from stale data.
 * With very many threads, late items are common, and the ring in memory then grows to a limit.
 */
#include "reader/table/reorder.h"

#include <stdlib.h>
#include <string.h>

#include "reader/base/must.h"
#include "reader/os/spill.h"

#define READ_SLOTS 256u
#define LATE_SHARE 64u /* the window doubles once more than one item in so many is late */
#define LEAST_LATE 64u
#define WIDEST_WINDOW (1u << 18)

struct reorder {
	enum tb_next (*deliver)(void *user, const void *item);
	void *user;
	size_t item_size;
	size_t stride; /* words in a slot */
	size_t window;

	uint64_t next;
	uint64_t base;
	uint64_t end;	 /* one more than the greatest index seen */
	uint64_t origin; /* the index at the start of the file */
	uint64_t late;	 /* items written to the file one by one since the last spill */
	uint64_t *ring;
	uint64_t *block; /* READ_SLOTS, on their way from or to the file */
	struct spill_file file;
	bool stopped;
	struct tb_error error;
};

static void use_ring(struct reorder *queue, uint64_t *ring, size_t window)
{
	queue->ring = ring;
	queue->window = window;
	queue->block = ring + window * queue->stride;
}

struct reorder *reorder_new(size_t item_size, size_t window,
			    enum tb_next (*deliver)(void *user, const void *item), void *user)
{
	size_t stride = 1 + (item_size + sizeof(uint64_t) - 1) / sizeof(uint64_t);
	struct reorder *queue = must(malloc(sizeof(*queue)));

	*queue = (struct reorder){ .deliver = deliver,
				   .user = user,
				   .item_size = item_size,
				   .stride = stride,
				   .file = SPILL_FILE("keep rows in") };
	use_ring(queue, must(calloc(window + READ_SLOTS, stride * sizeof(uint64_t))), window);
	return queue;
}

void reorder_free(struct reorder *queue)
{
	if (!queue)
		return;
	spill_close(&queue->file);
	free(queue->ring);
	free(queue);
}

static uint64_t *ring_slot(const struct reorder *queue, uint64_t index)
{
	return queue->ring + (index & (queue->window - 1)) * queue->stride;
}

static size_t slot_bytes(const struct reorder *queue)
{
	return queue->stride * sizeof(uint64_t);
}

static uint64_t file_offset(const struct reorder *queue, uint64_t index)
{
	return (index - queue->origin) * slot_bytes(queue);
}

static void write_slots(struct reorder *queue, const uint64_t *slots, size_t count, uint64_t index)
{
	if (spill_write(&queue->file, slots, count * slot_bytes(queue), file_offset(queue, index),
			&queue->error))
		queue->stopped = true;
}

/* Moves the oldest slots of the ring to the file: half of it, or up to where it wraps. */
static void spill(struct reorder *queue)
{
	size_t half = (queue->window + 1) / 2;
	size_t count = half - (size_t)(queue->base & (half - 1));

	if (queue->next == queue->base)
		queue->origin = queue->base;
	write_slots(queue, ring_slot(queue, queue->base), count, queue->base);
	queue->base += count;
	queue->late = 0;
}

/* Doubles the ring if many items are late. False if it does not; the caller then spills. */
static bool widen(struct reorder *queue)
{
	struct reorder narrow = *queue;
	uint64_t *ring;

	if (queue->late < LEAST_LATE || queue->late < queue->window / 2 / LATE_SHARE ||
	    queue->window >= WIDEST_WINDOW)
		return false;
	ring = calloc(2 * queue->window + READ_SLOTS, slot_bytes(queue));
	if (!ring)
		return false;

	use_ring(queue, ring, 2 * queue->window);
	for (uint64_t index = queue->base; index < queue->base + narrow.window; index++)
		memcpy(ring_slot(queue, index), ring_slot(&narrow, index), slot_bytes(queue));
	free(narrow.ring);
	queue->late = 0;
	return true;
}

/* Delivers the next item if `slot` holds it. False if that is as far as we can go. */
static bool pass(struct reorder *queue, const uint64_t *slot, bool skip_holes)
{
	if (slot[0] == queue->next + 1)
		queue->stopped = queue->deliver(queue->user, slot + 1) != TB_CONTINUE;
	else if (!skip_holes)
		return false;
	queue->next++;
	return !queue->stopped;
}

static bool drain_block(struct reorder *queue, bool skip_holes)
{
	uint64_t waiting = queue->base - queue->next;
	size_t count = waiting < READ_SLOTS ? (size_t)waiting : READ_SLOTS;

	if (spill_read(&queue->file, queue->block, count * slot_bytes(queue),
		       file_offset(queue, queue->next), &queue->error))
		queue->stopped = true;
	for (size_t i = 0; i < count; i++)
		if (queue->stopped || !pass(queue, queue->block + i * queue->stride, skip_holes))
			return false;
	return true;
}

static void drain(struct reorder *queue, bool skip_holes)
{
	while (queue->next < queue->base) {
		if (!drain_block(queue, skip_holes)) {
			/* Overlapping long runs can keep the file from ever starting over. */
			spill_discard(&queue->file, file_offset(queue, queue->next));
			return;
		}
	}

	while (queue->next < queue->end && pass(queue, ring_slot(queue, queue->next), skip_holes))
		;
	queue->base = queue->next;
}

static void keep(struct reorder *queue, uint64_t index, const void *item)
{
	uint64_t *slot;

	while (index >= queue->base + queue->window && !queue->stopped)
		if (!widen(queue))
			spill(queue);

	queue->late += index < queue->base;
	slot = index < queue->base ? queue->block : ring_slot(queue, index);
	slot[0] = index + 1;
	memcpy(slot + 1, item, queue->item_size);
	if (index < queue->base)
		write_slots(queue, slot, 1, index);
}

enum tb_next reorder_add(struct reorder *queue, uint64_t index, const void *item)
{
	if (queue->stopped)
		return TB_STOP;
	if (index >= queue->end)
		queue->end = index + 1;

	if (index > queue->next) {
		keep(queue, index, item);
	} else {
		queue->stopped = queue->deliver(queue->user, item) != TB_CONTINUE;
		queue->next += index == queue->next;
		if (!queue->stopped)
			drain(queue, false);
	}
	return queue->stopped ? TB_STOP : TB_CONTINUE;
}

int reorder_finish(struct reorder *queue, struct tb_error *error)
{
	if (!queue->stopped)
		drain(queue, true);
	if (queue->error.status && error)
		*error = queue->error;
	return queue->error.status;
}
