/* The merge's output: records in time order, with gaps, pauses and names placed among them. */
#include "reader/event/types.h"
#include "reader/time/merge_state.h"
#include "reader/time/tie_order.h"

#define MAX_TIE_HOPS 8
#define MAX_TIED_QUEUES 32u

/* Moves the starved queues that have been fed into the heap, and finds the horizon of the rest. */
static void review_starved(struct merge *merge)
{
	uint32_t kept = 0;

	merge->horizon = UINT64_MAX;
	for (uint32_t i = 0; i < merge->starved_count; i++) {
		uint32_t index = merge->starved[i];
		struct queue_state *state = &merge->states[index];

		if (can_deliver(merge, index)) {
			struct heap_item head = { head_of(queue_at(merge, index))->time_ns, index };

			heap_place(merge, merge->heap_count++, head);
		} else if (!queue_at(merge, index)->ended) {
			merge->starved[kept++] = index;
			merge->horizon =
				state->horizon < merge->horizon ? state->horizon : merge->horizon;
		}
	}
	merge->starved_count = kept;
}

static uint64_t next_entry_ns(const struct merge *merge, uint32_t index)
{
	const struct queue *queue = queue_at(merge, index);
	uint32_t at = queue->taken;

	if (!merge->states[index].entries)
		return TB_UNKNOWN;
	for (const struct batch *batch = queue->first; batch; batch = batch->next, at = 0)
		for (; at < batch->count; at++)
			if (is_entry(&batch->records[at]))
				return batch->records[at].time_ns;
	return TB_UNKNOWN;
}

/* What comes before the first entry is placed at that entry's time. */
static uint64_t present(struct merge *merge)
{
	if (!merge->has_begun && merge->now == TB_UNKNOWN) {
		for (uint32_t index = 0; index < merge->queues; index++) {
			uint64_t first = next_entry_ns(merge, index);

			merge->now = first < merge->now ? first : merge->now;
		}
	}
	return merge->now;
}

static void flush(struct merge *merge)
{
	const struct merge_sink *sink = merge->sink;

	if (merge->merged_count && !merge->cancelled)
		merge->cancelled = !sink->entries(sink->user, merge->merged, merge->merged_count);
	merge->merged_count = 0;
}

static void deliver_gap(struct merge *merge, const struct tb_gap *gap)
{
	flush(merge);
	merge->feed.lives.gaps++;
	if (!merge->cancelled)
		merge->cancelled = !merge->sink->gap(merge->sink->user, gap);
}

static void deliver_record(struct merge *merge, const struct tb_record *record)
{
	merge->merged[merge->merged_count++] = record;
	if (merge->merged_count == MERGED_AT_ONCE)
		flush(merge);
}

static void deliver_loss(struct merge *merge, uint32_t index, struct tb_gap *gap)
{
	gap->time_ns = present(merge);
	gap->from_ns =
		gap == merge->states[index].late_gap ? gap->time_ns : merge->states[index].last_ns;
	gap->until_ns = next_entry_ns(merge, index);
	if (gap->until_ns < gap->time_ns)
		gap->until_ns = gap->time_ns;
	deliver_gap(merge, gap);
}

/* Each ring notes a change of the control word. The first to do so marks the break for all. */
static void deliver_pause(struct merge *merge, const struct tb_record *resume, uint64_t before_ns)
{
	uint32_t control = record_control(resume);
	uint32_t old = merge->knows_control ? merge->control : record_old_control(resume);
	bool one_step = !((tb_control_next(old, control, false) ^ control) & TB_CONTROL_MASKINGS);
	struct tb_gap gap = { .time_ns = before_ns,
			      .from_ns = before_ns,
			      .until_ns = merge->now,
			      .count = TB_UNKNOWN,
			      .cpu = TB_ALL_CPUS,
			      .cause = TB_GAP_PAUSED };

	merge->control = control;
	merge->knows_control = true;
	if ((old ^ control) & TB_CONTROL_BREAKS)
		gap.classes = TB_CLASS_ALL;
	else if (!((tb_control_after_muting(old) ^ control) & ~TB_CONTROL_SLOW))
		gap.classes = TB_CLASS_IRQ | TB_CLASS_LOCK | TB_CLASS_IPC;
	else if ((old ^ control) & TB_CONTROL_MASKINGS)
		gap.classes = (one_step ? old ^ control : ~TB_CLASS_SCHED) & TB_CLASS_ALL;

	if (gap.classes && merge->has_begun)
		deliver_gap(merge, &gap);
}

static void deliver_names(struct merge *merge, const struct tb_record *next)
{
	while (merge->feed.names.count && merge->feed.name_due <= next->tsc) {
		uint64_t words[NAME_RECORD_WORDS];
		struct tb_record implied;

		table_names_take(&merge->feed, &implied, words);
		implied.time_ns = next->time_ns;
		implied.cpu = next->cpu;
		deliver_record(merge, &implied);
		flush(merge);
	}
}

static void deliver_entry(struct merge *merge, struct queue_state *state, struct tb_record *record)
{
	uint64_t before_ns = merge->now;

	if (record->time_ns < merge->now && merge->has_begun) {
		record->flags |= TB_RECORD_LATE;
		if (state->last_ns != TB_UNKNOWN && record->time_ns < state->last_ns)
			record->time_ns = state->last_ns;
	} else {
		merge->now = record->time_ns;
	}
	if (record_type(record) == TB_EV_RESUME)
		deliver_pause(merge, record, before_ns);
	if (record->tsc >= merge->feed.name_due)
		deliver_names(merge, record);
	if (merge->feed.lives.active || record_type(record) == TB_EV_OBJECT_DELETE)
		object_lives_entry(&merge->feed.lives, merge->meta, record);

	merge->feed.lives.begun = true;
	merge->has_begun = true;
	state->last_ns = record->time_ns;
	state->entries--;
	deliver_record(merge, record);
}

/* The place in the heap of the queue to take from: the top, unless another holds its cause. */
static uint32_t break_tie(const struct merge *merge)
{
	uint32_t tied[MAX_TIED_QUEUES] = { 0 };
	uint32_t count = 1;
	uint32_t chosen = 0;

	for (uint32_t i = 0; i < count; i++)
		for (uint32_t child = 2 * tied[i] + 1; child <= 2 * tied[i] + 2; child++)
			if (child < merge->heap_count && count < MAX_TIED_QUEUES &&
			    merge->heap[child].time_ns == merge->heap[0].time_ns)
				tied[count++] = child;

	/* A gap begins at its CPU's last entry, so it goes before others of the same time. */
	for (uint32_t i = 0; i < count; i++)
		if (!is_entry(head_of(queue_at(merge, merge->heap[tied[i]].queue))))
			return tied[i];

	for (int hop = 0; hop < MAX_TIE_HOPS; hop++) {
		const struct tb_record *effect =
			head_of(queue_at(merge, merge->heap[chosen].queue));
		uint32_t i = 0;

		while (i < count &&
		       (tied[i] == chosen ||
			!queue_holds_cause(queue_at(merge, merge->heap[tied[i]].queue), effect)))
			i++;
		if (i == count)
			break;
		chosen = tied[i];
	}
	return chosen;
}

static bool top_is_tied(const struct merge *merge)
{
	const struct heap_item *heap = merge->heap;

	return (merge->heap_count > 1 && heap[1].time_ns == heap[0].time_ns) ||
	       (merge->heap_count > 2 && heap[2].time_ns == heap[0].time_ns);
}

static void deliver_one(struct merge *merge)
{
	uint32_t at = top_is_tied(merge) ? break_tie(merge) : 0;
	uint32_t index = merge->heap[at].queue;
	struct queue_state *state = &merge->states[index];
	struct queue *queue = queue_at(merge, index);
	struct tb_record *record = head_of(queue);

	if (is_entry(record)) {
		deliver_entry(merge, state, record);
	} else if (record->kind == KIND_GAP) {
		deliver_loss(merge, index, record_gap(record));
	} else {
		record->time_ns = present(merge);
		deliver_record(merge, record);
	}

	if (++queue->taken == queue->first->count) {
		if (state->stamped_batch == queue->first)
			state->stamped_batch = NULL;
		queue_drop_batch(&merge->feed, queue);
	}

	if (can_deliver(merge, index)) {
		heap_place(merge, at, (struct heap_item){ head_of(queue)->time_ns, index });
		return;
	}

	if (at < --merge->heap_count)
		heap_place(merge, at, merge->heap[merge->heap_count]);
	if (!queue->ended) {
		merge->starved[merge->starved_count++] = index;
		merge->horizon = state->horizon < merge->horizon ? state->horizon : merge->horizon;
	}
}

/* No other queue has a record before this time. */
static uint64_t next_other_ns(const struct merge *merge)
{
	uint64_t until = merge->starved_count ? merge->horizon : UINT64_MAX;

	for (uint32_t child = 1; child <= 2 && child < merge->heap_count; child++)
		until = merge->heap[child].time_ns < until ? merge->heap[child].time_ns : until;
	return until;
}

/* Whether a record is an entry that needs no special handling in the merge. */
static inline bool is_plain(const struct tb_record *record)
{
	_Static_assert(KIND_GAP == 0, "one comparison rules out a gap too");

	return !type_may_steer_merge(record_type(record)) && !(record->flags & TB_RECORD_IMPLIED);
}

/*
 * The fast path: an entry that is plain, not late, earlier than any table name and any other queue,
 * and followed by another like it in its batch. Returns whether the top queue had any.
 */
static inline bool deliver_burst(struct merge *merge)
{
	const uint32_t index = merge->heap[0].queue;
	struct queue_state *state = &merge->states[index];
	struct queue *queue = queue_at(merge, index);
	const struct tb_record *record = head_of(queue);
	const struct tb_record **out = merge->merged + merge->merged_count;
	const uint64_t until = next_other_ns(merge);
	const uint64_t held =
		queue->ended || state->settled ? 0 : state->waking.count + CLOCK_LOOKAHEAD;
	const uint64_t name_due = merge->feed.name_due;
	uint32_t most = queue->first->count - 1 - queue->taken;
	uint64_t now = merge->now;
	uint32_t count = 0;

	if (!is_plain(record) || state->entries <= held)
		return false;
	if (most > state->entries - held - 1)
		most = (uint32_t)(state->entries - held - 1);
	if (most > MERGED_AT_ONCE - 1 - merge->merged_count)
		most = MERGED_AT_ONCE - 1 - merge->merged_count;

	for (; count < most && record->time_ns < until && record->time_ns >= now &&
	       record->tsc < name_due && is_plain(record + 1);
	     record++) {
		now = record->time_ns;
		out[count++] = record;
	}
	if (!count)
		return false;

	merge->merged_count += count;
	merge->now = now;
	state->last_ns = now;
	state->entries -= count;
	queue->taken += count;
	sift_down(merge, 0, (struct heap_item){ record->time_ns, index });
	return true;
}

bool deliver_merged(struct merge *merge)
{
	bool gave = false;

	review_starved(merge);
	while (merge->heap_count && !merge->cancelled &&
	       (!merge->starved_count || merge->heap[0].time_ns < merge->horizon)) {
		while (merge->has_begun && !merge->feed.lives.active && deliver_burst(merge))
			continue;
		if (!merge->starved_count || merge->heap[0].time_ns < merge->horizon)
			deliver_one(merge);
		gave = true;
	}
	flush(merge);
	return gave;
}

/* tbuf 1.0.0 recorded a late entry with the merge's time. Its TSC still tells its own. */
static uint64_t time_by_tsc(const struct merge *merge, const struct tb_record *record)
{
	const struct last_entry *last = &merge->last_entries[record->cpu];
	const struct meta *meta = merge->meta;
	double ns;

	if (record->time_ns != merge->now || !last->time_ns || !meta->header.magic[0] ||
	    !meta->header.tsc_hz || meta->timeless || record->tsc < last->tsc)
		return record->time_ns;
	ns = (double)(record->tsc - last->tsc) * 1e9 / (double)meta->header.tsc_hz;
	return ns < (double)(merge->now - last->time_ns) ? last->time_ns + (uint64_t)(ns + 0.5)
							 : merge->now;
}

static inline void note_entry(struct merge *merge, const struct tb_record *record)
{
	merge->last_entries[record->cpu] =
		(struct last_entry){ record->time_ns, record->tsc, merge->batches };
}

/* An entry that the source gives as late keeps its time, unless its CPU's would go back. */
static void deliver_ordered_late(struct merge *merge, struct tb_record *record)
{
	uint64_t least_ns = merge->last_entries[record->cpu].time_ns;

	record->time_ns = time_by_tsc(merge, record);
	if (record->time_ns < least_ns) {
		record->time_ns = least_ns;
		meta_doubt_time(merge->meta,
				(struct time_doubt){ least_ns, least_ns, TB_UNKNOWN, TB_ALL_CPUS });
	}
	note_entry(merge, record);
	deliver_record(merge, record);
}

/* Otherwise an ordered source needs only to be kept from going back in time. */
static void deliver_ordered_one(struct merge *merge, struct tb_record *record)
{
	uint64_t *time_ns =
		record->kind == KIND_GAP ? &record_gap(record)->time_ns : &record->time_ns;

	if (merge->has_begun && is_entry(record) && (record->flags & TB_RECORD_LATE) &&
	    record->time_ns <= merge->now) {
		deliver_ordered_late(merge, record);
		return;
	}
	if (merge->has_begun && (*time_ns < merge->now || *time_ns == TB_UNKNOWN)) {
		record->flags |= is_entry(record) ? TB_RECORD_LATE : 0;
		*time_ns = merge->now;
	}

	if (record->kind == KIND_GAP) {
		deliver_gap(merge, record_gap(record));
		return;
	}

	/* Only damage leaves the first entry without a time. */
	if (is_entry(record) && record->time_ns == TB_UNKNOWN) {
		record->flags |= TB_RECORD_NO_TIME;
		record->time_ns = 0;
	}
	merge->has_begun |= is_entry(record);
	if (merge->has_begun)
		merge->now = record->time_ns;
	if (is_entry(record))
		note_entry(merge, record);
	deliver_record(merge, record);
}

/* From the end, since a batch's last few entries usually cover every CPU. */
static void note_last_entries(struct merge *merge, const struct batch *batch)
{
	uint32_t cpus_left = merge->meta->header.cpus;

	merge->batches++;
	for (uint32_t i = batch->count; i-- && cpus_left;) {
		const struct tb_record *record = &batch->records[i];

		if (merge->last_entries[record->cpu].batch != merge->batches) {
			note_entry(merge, record);
			cpus_left--;
		}
	}
}

/* In a batch that is known to be in order, only the first and last records are checked. */
static bool deliver_whole(struct merge *merge, const struct batch *batch)
{
	const struct tb_record *records = batch->records;
	const uint32_t count = batch->count;

	if (!batch->in_order || !merge->has_begun || records[0].time_ns < merge->now ||
	    !is_entry(&records[count - 1]))
		return false;

	flush(merge);
	for (size_t i = 0; i < count; i++)
		merge->merged[i] = &records[i];
	note_last_entries(merge, batch);
	merge->merged_count = count;
	merge->now = records[count - 1].time_ns;
	flush(merge);
	return true;
}

static void deliver_ordered_batch(struct merge *merge, struct batch *batch)
{
	if (deliver_whole(merge, batch))
		return;
	for (uint32_t i = 0; i < batch->count && !merge->cancelled; i++)
		deliver_ordered_one(merge, &batch->records[i]);
}

bool deliver_ordered(struct merge *merge)
{
	struct queue *queue = queue_at(merge, 0);
	bool gave = queue->first;

	while (queue->first && !merge->cancelled) {
		deliver_ordered_batch(merge, queue->first);
		queue_drop_batch(&merge->feed, queue);
	}
	flush(merge);
	return gave;
}
