/* State shared by merge.c, which pulls from the source, and merge_out.c, which delivers. */
#ifndef READER_TIME_MERGE_STATE_H
#define READER_TIME_MERGE_STATE_H

#include "reader/time/merge.h"
#include "reader/time/retime.h"

/* What the merge keeps for each queue. */
struct queue_state {
	struct batch *stamped_batch; /* the last record that has a time is in it, */
	uint32_t stamped;	     /* just before this place */
	uint64_t entries;	     /* queued, and neither gaps nor implied */
	uint64_t last_ns;	     /* of the last entry delivered */
	uint64_t horizon;
	const struct tb_gap *late_gap; /* it begins where it is given, after a proved silence */
	bool backlog;		       /* the source had more for it at the last pull */
	bool settled;		       /* the source has nothing more for it just now */
	struct waking waking;	       /* the last of `entries`; their times may still change */
};

struct heap_item {
	uint64_t time_ns;
	uint32_t queue;
};

struct last_entry {
	uint64_t time_ns;
	uint64_t tsc;
	uint64_t batch; /* the merge's `batches` then */
};

#define MERGED_AT_ONCE BATCH_RECORDS

struct merge {
	struct source *source;
	const struct merge_sink *sink;
	const volatile sig_atomic_t *stop;
	struct meta *meta;
	struct feed feed;
	struct retiming retiming;
	struct clock clock;

	uint32_t queues;
	struct queue_state *states;
	struct last_entry *last_entries; /* of an ordered source, by CPU */
	uint64_t batches;		 /* how many it has delivered whole */
	struct heap_item *heap;
	uint32_t *starved;
	uint32_t heap_count;
	uint32_t starved_count;
	uint64_t horizon; /* the least among the starved queues */

	uint64_t now;
	uint64_t newest; /* of all that has been fed */
	uint64_t newest_at_round;
	uint64_t first_pull_ns; /* on our own clock */
	uint32_t survey_doublings;
	uint32_t control; /* the last that a TB_EV_RESUME told of */
	bool knows_control;
	bool ordered;	/* the records come in one queue, with their times */
	bool has_begun; /* an entry has been delivered */
	bool calibrated;
	bool source_ended;
	bool cancelled;

	/* Merged, but not yet passed to the sink. Their batches stay valid until the next pull. */
	const struct tb_record *merged[MERGED_AT_ONCE];
	uint32_t merged_count;
};

static inline struct queue *queue_at(const struct merge *merge, uint32_t index)
{
	return &merge->feed.queues.items[index];
}

static inline struct tb_record *head_of(const struct queue *queue)
{
	return queue->first ? &queue->first->records[queue->taken] : NULL;
}

static inline bool is_entry(const struct tb_record *record)
{
	return record->kind != KIND_GAP && !(record->flags & TB_RECORD_IMPLIED);
}

/* With no branch, since which of two CPUs comes next cannot be predicted. */
static inline bool before(struct heap_item a, struct heap_item b)
{
	return (a.time_ns < b.time_ns) | ((a.time_ns == b.time_ns) & (a.queue < b.queue));
}

/* Sifts `head` down from `at`. */
static inline void sift_down(struct merge *merge, uint32_t at, struct heap_item head)
{
	struct heap_item *heap = merge->heap;
	const uint32_t count = merge->heap_count;

	for (uint32_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && before(heap[child + 1], heap[child]);
		if (!before(heap[child], head))
			break;
		heap[at] = heap[child];
	}
	heap[at] = head;
}

static inline void heap_place(struct merge *merge, uint32_t at, struct heap_item head)
{
	struct heap_item *heap = merge->heap;

	for (; at && before(head, heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	sift_down(merge, at, head);
}

/* A gap waits for the entry after it, which says how long it lasted. */
static inline bool can_deliver(const struct merge *merge, uint32_t index)
{
	const struct queue_state *state = &merge->states[index];
	const struct queue *queue = queue_at(merge, index);

	return state->entries > state->waking.count + CLOCK_LOOKAHEAD ||
	       (queue->first && (queue->ended || state->settled));
}

/* These deliver all that may go now, and return whether there was any. */
bool deliver_merged(struct merge *merge);
bool deliver_ordered(struct merge *merge);

#endif
