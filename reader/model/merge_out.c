/* The merge's output: the earliest record each time, with gaps, pauses and names in their places.
 */
#include "reader/model/causes.h"
#include "reader/model/merge_state.h"

#define MAX_TIE_HOPS 8
#define MAX_TIED_LANES 32u

/* Moves the starved lanes that have been fed into the heap, and finds the horizon of the rest. */
static void review_starved(struct merge *merge)
{
	uint32_t kept = 0;

	merge->horizon = UINT64_MAX;
	for (uint32_t i = 0; i < merge->starved_count; i++) {
		uint32_t index = merge->starved[i];
		struct track *track = &merge->tracks[index];

		if (can_give(merge, index)) {
			struct head head = { head_of(lane_at(merge, index))->time_ns, index };

			heap_place(merge, merge->heap_count++, head);
		} else if (!lane_at(merge, index)->ended) {
			merge->starved[kept++] = index;
			merge->horizon =
				track->horizon < merge->horizon ? track->horizon : merge->horizon;
		}
	}
	merge->starved_count = kept;
}

static uint64_t next_entry_ns(const struct merge *merge, uint32_t index)
{
	const struct lane *lane = lane_at(merge, index);
	uint32_t at = lane->taken;

	if (!merge->tracks[index].entries)
		return TB_UNKNOWN;
	for (const struct batch *batch = lane->first; batch; batch = batch->next, at = 0)
		for (; at < batch->count; at++)
			if (is_entry(&batch->records[at]))
				return batch->records[at].time_ns;
	return TB_UNKNOWN;
}

/* What comes before the first entry is placed at that entry's time. */
static uint64_t present(struct merge *merge)
{
	if (!merge->has_begun && merge->now == TB_UNKNOWN) {
		for (uint32_t index = 0; index < merge->lanes; index++) {
			uint64_t first = next_entry_ns(merge, index);

			merge->now = first < merge->now ? first : merge->now;
		}
	}
	return merge->now;
}

static void give_gap(struct merge *merge, const struct tb_gap *gap)
{
	merge->cancelled |= !merge->sink->gap(merge->sink->user, gap);
}

static void give(struct merge *merge, const struct tb_record *record)
{
	merge->cancelled |= !merge->sink->entry(merge->sink->user, record);
}

static void give_loss(struct merge *merge, uint32_t index, struct tb_gap *gap)
{
	gap->time_ns = present(merge);
	gap->from_ns = merge->tracks[index].last_ns;
	gap->until_ns = next_entry_ns(merge, index);
	if (gap->until_ns < gap->time_ns)
		gap->until_ns = gap->time_ns;
	give_gap(merge, gap);
}

/* Each ring notes a change of the control word. The first to do so marks the break for all. */
static void give_pause(struct merge *merge, const struct tb_record *resume)
{
	uint32_t control = (uint32_t)resume->words[1];
	uint32_t old = merge->knows_control ? merge->control : (uint32_t)(resume->words[1] >> 32);
	bool one_step = !((tb_control_next(old, control, false) ^ control) & TB_CONTROL_MASKINGS);
	struct tb_gap gap = { .time_ns = merge->now,
			      .from_ns = merge->now,
			      .until_ns = resume->time_ns,
			      .count = TB_UNKNOWN,
			      .cpu = TB_ALL_CPUS,
			      .cause = TB_GAP_PAUSED };

	merge->control = control;
	merge->knows_control = true;
	if ((old ^ control) & TB_CONTROL_BREAKS)
		gap.classes = TB_CLASS_ALL;
	else if ((old ^ control) & TB_CONTROL_MASKINGS)
		gap.classes = (one_step ? old ^ control : ~TB_CLASS_SCHED) & TB_CLASS_ALL;

	if (gap.classes && merge->has_begun)
		give_gap(merge, &gap);
}

static void give_names(struct merge *merge, const struct tb_record *next)
{
	while (merge->feed.names.count && merge->feed.name_due <= next->tsc) {
		uint64_t words[NAME_RECORD_WORDS];
		struct tb_record implied;

		dating_take(&merge->feed, &implied, words);
		implied.time_ns = next->time_ns;
		implied.cpu = next->cpu;
		give(merge, &implied);
	}
}

static inline void give_entry(struct merge *merge, struct track *track, struct tb_record *record)
{
	if (record->time_ns < merge->now && merge->has_begun) {
		record->flags |= TB_RECORD_LATE;
		record->time_ns = merge->now;
	}
	if (record_type(record) == TB_EV_RESUME)
		give_pause(merge, record);
	if (record->tsc >= merge->feed.name_due)
		give_names(merge, record);

	merge->now = record->time_ns;
	merge->has_begun = true;
	track->last_ns = record->time_ns;
	track->entries--;
	give(merge, record);
}

/* The place in the heap of the lane to take from: the top, unless another holds its cause. */
static uint32_t break_tie(const struct merge *merge)
{
	uint32_t tied[MAX_TIED_LANES] = { 0 };
	uint32_t count = 1;
	uint32_t chosen = 0;

	for (uint32_t i = 0; i < count; i++)
		for (uint32_t child = 2 * tied[i] + 1; child <= 2 * tied[i] + 2; child++)
			if (child < merge->heap_count && count < MAX_TIED_LANES &&
			    merge->heap[child].time_ns == merge->heap[0].time_ns)
				tied[count++] = child;

	/* A gap begins at its CPU's last entry, so nothing of the same time may slip in before it.
	 */
	for (uint32_t i = 0; i < count; i++)
		if (!is_entry(head_of(lane_at(merge, merge->heap[tied[i]].lane))))
			return tied[i];

	for (int hop = 0; hop < MAX_TIE_HOPS; hop++) {
		const struct tb_record *effect = head_of(lane_at(merge, merge->heap[chosen].lane));
		uint32_t i = 0;

		while (i < count &&
		       (tied[i] == chosen ||
			!lane_holds_cause(lane_at(merge, merge->heap[tied[i]].lane), effect)))
			i++;
		if (i == count)
			break;
		chosen = tied[i];
	}
	return chosen;
}

static bool top_is_tied(const struct merge *merge)
{
	const struct head *heap = merge->heap;

	return (merge->heap_count > 1 && heap[1].time_ns == heap[0].time_ns) ||
	       (merge->heap_count > 2 && heap[2].time_ns == heap[0].time_ns);
}

static void give_one(struct merge *merge)
{
	uint32_t at = top_is_tied(merge) ? break_tie(merge) : 0;
	uint32_t index = merge->heap[at].lane;
	struct track *track = &merge->tracks[index];
	struct lane *lane = lane_at(merge, index);
	struct tb_record *record = head_of(lane);

	if (is_entry(record)) {
		give_entry(merge, track, record);
	} else if (record->kind == KIND_GAP) {
		give_loss(merge, index, record_gap(record));
	} else {
		record->time_ns = present(merge);
		give(merge, record);
	}

	if (++lane->taken == lane->first->count) {
		if (track->stamped_batch == lane->first)
			track->stamped_batch = NULL;
		lane_drop_batch(&merge->feed, lane);
	}

	if (can_give(merge, index)) {
		heap_place(merge, at, (struct head){ head_of(lane)->time_ns, index });
		return;
	}

	if (at < --merge->heap_count)
		heap_place(merge, at, merge->heap[merge->heap_count]);
	if (!lane->ended) {
		merge->starved[merge->starved_count++] = index;
		merge->horizon = track->horizon < merge->horizon ? track->horizon : merge->horizon;
	}
}

/* Before this time the top lane has no rival. */
static uint64_t unrivalled_until(const struct merge *merge)
{
	uint64_t until = merge->starved_count ? merge->horizon : UINT64_MAX;

	for (uint32_t child = 1; child <= 2 && child < merge->heap_count; child++)
		until = merge->heap[child].time_ns < until ? merge->heap[child].time_ns : until;
	return until;
}

/* A burst on one CPU needs no heap. Its last entry stays on top, for give_one(). */
static void give_burst(struct merge *merge)
{
	struct track *track = &merge->tracks[merge->heap[0].lane];
	struct lane *lane = lane_at(merge, merge->heap[0].lane);
	const struct tb_record *last = &lane->first->records[lane->first->count - 1];
	struct tb_record *record = head_of(lane);
	uint64_t until = unrivalled_until(merge);

	if (!is_entry(record) || record->time_ns >= until || track->waking.count)
		return;
	for (; record < last && record[1].time_ns < until && is_entry(record + 1) &&
	       !merge->cancelled;
	     record++) {
		give_entry(merge, track, record);
		lane->taken++;
	}
	merge->heap[0].time_ns = record->time_ns;
}

bool give_merged(struct merge *merge)
{
	uint32_t last_lane = TB_ALL_CPUS;
	uint32_t lane_before = TB_ALL_CPUS;
	bool gave = false;

	review_starved(merge);
	while (merge->heap_count && !merge->cancelled &&
	       (!merge->starved_count || merge->heap[0].time_ns < merge->horizon)) {
		uint32_t lane = merge->heap[0].lane;

		/* Only after two in a row, so that CPUs which take turns pay nothing for it. */
		if (lane == last_lane && lane == lane_before)
			give_burst(merge);
		if (!merge->cancelled)
			give_one(merge);
		lane_before = last_lane;
		last_lane = lane;
		gave = true;
	}
	return gave;
}

/* An ordered source needs only to be kept from going back in time. */
static void give_ordered_one(struct merge *merge, struct tb_record *record)
{
	uint64_t *time_ns =
		record->kind == KIND_GAP ? &record_gap(record)->time_ns : &record->time_ns;

	if (merge->has_begun && (*time_ns < merge->now || *time_ns == TB_UNKNOWN)) {
		record->flags |= is_entry(record) ? TB_RECORD_LATE : 0;
		*time_ns = merge->now;
	}

	if (is_entry(record)) {
		merge->now = record->time_ns;
		merge->has_begun = true;
	}
	if (record->kind == KIND_GAP)
		give_gap(merge, record_gap(record));
	else
		give(merge, record);
}

static void give_ordered_batch(struct merge *merge, struct batch *batch)
{
	const struct merge_sink sink = *merge->sink;

	for (struct tb_record *record = batch->records, *end = record + batch->count;
	     record < end && !merge->cancelled; record++) {
		/* Nearly all are entries that are in order. Before the first, `now` is unknown. */
		if (!is_entry(record) || record->time_ns < merge->now ||
		    record->time_ns == TB_UNKNOWN) {
			give_ordered_one(merge, record);
			continue;
		}
		merge->now = record->time_ns;
		if (!sink.entry(sink.user, record))
			merge->cancelled = true;
	}
}

bool give_ordered(struct merge *merge)
{
	struct lane *lane = lane_at(merge, 0);
	bool gave = lane->first;

	while (lane->first && !merge->cancelled) {
		give_ordered_batch(merge, lane->first);
		lane_drop_batch(&merge->feed, lane);
	}
	return gave;
}
