/*
 * The merge.
 *
 * A heap holds the lanes that have a record to give. The others are starved, and hold the merge
 * back, since their next record might be the earliest. A live lane that has nothing says so;
 * whatever it writes afterwards is newer than all that had been read by then, so up to that horizon
 * the merge may go on without it. A writer preempted between its clock and its reservation can
 * still fall behind the merge. Its entry is delivered, flagged late.
 */
#include "reader/model/merge.h"

#include <stdlib.h>

#include "reader/base/monotonic.h"
#include "reader/model/causes.h"

#define FIRST_NAP_NS (NS_PER_MS / 2)
#define LONGEST_NAP_NS (8 * NS_PER_MS)
#define SURVEY_BATCHES 256u
#define SURVEY_PATIENCE_NS (2 * NS_PER_S)
#define MAX_TIE_HOPS 8
#define MAX_TIED_LANES 32u

/* What the merge keeps for each lane. */
struct track {
	struct batch *stamped_batch; /* the last record that has a time is in it, */
	uint32_t stamped;	     /* just before this place */
	uint64_t entries;	     /* queued, and neither gaps nor implied */
	uint64_t last_ns;	     /* of the last entry delivered */
	uint64_t horizon;
	bool settled; /* the source has nothing more for it just now */
};

struct head {
	uint64_t time_ns;
	uint32_t lane;
};

struct merge {
	struct source *source;
	const struct merge_sink *sink;
	const volatile sig_atomic_t *stop;
	struct meta *meta;
	struct feed feed;
	struct clock clock;

	uint32_t lanes;
	struct track *tracks;
	struct head *heap;
	uint32_t heap_count;
	uint32_t *starved;
	uint32_t starved_count;
	uint64_t horizon; /* the least among the starved lanes */

	uint64_t now;
	bool has_begun;	 /* an entry has been delivered */
	uint64_t newest; /* of all that has been fed */
	uint64_t newest_at_round;
	uint32_t control; /* the last that a TB_EV_RESUME told of */
	bool knows_control;
	bool calibrated;
	uint64_t first_pull_ns; /* on our own clock */
	bool source_ended;
	bool cancelled;
};

static struct lane *lane_at(const struct merge *merge, uint32_t index)
{
	return &merge->feed.lanes.items[index];
}

static struct tb_record *head_of(const struct lane *lane)
{
	return lane->first ? &lane->first->records[lane->taken] : NULL;
}

static bool is_entry(const struct tb_record *record)
{
	return record->kind != KIND_GAP && !(record->flags & TB_RECORD_IMPLIED);
}

/* The heap */

static bool before(struct head a, struct head b)
{
	return a.time_ns < b.time_ns || (a.time_ns == b.time_ns && a.lane < b.lane);
}

static void heap_place(struct merge *merge, uint32_t at, struct head head)
{
	struct head *heap = merge->heap;

	for (; at && before(head, heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];

	for (uint32_t child; (child = 2 * at + 1) < merge->heap_count; at = child) {
		if (child + 1 < merge->heap_count && before(heap[child + 1], heap[child]))
			child++;
		if (!before(heap[child], head))
			break;
		heap[at] = heap[child];
	}
	heap[at] = head;
}

/* A gap waits for the entry after it, which says how long it lasted. */
static bool can_give(const struct merge *merge, uint32_t index)
{
	const struct track *track = &merge->tracks[index];
	const struct lane *lane = lane_at(merge, index);

	return track->entries || (lane->first && (lane->ended || track->settled));
}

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

/* Taking in what the source has fed */

static void stamp(struct merge *merge, uint32_t index)
{
	struct track *track = &merge->tracks[index];
	struct batch *batch =
		track->stamped_batch ? track->stamped_batch : lane_at(merge, index)->first;

	for (; batch; batch = batch->next) {
		uint32_t first = batch == track->stamped_batch ? track->stamped : 0;

		clock_stamp(&merge->clock, index, batch->records + first, batch->count - first);
		for (uint32_t i = first; i < batch->count; i++)
			track->entries += is_entry(&batch->records[i]);
		if (first < batch->count) {
			uint64_t last_ns = batch->records[batch->count - 1].time_ns;

			merge->newest = last_ns > merge->newest ? last_ns : merge->newest;
			track->settled = false;
		}
		track->stamped_batch = batch;
		track->stamped = batch->count;
	}
}

static void settle(struct track *track, uint64_t horizon)
{
	/* Stored plus one, so that 0 can mean that nothing may pass. */
	track->horizon = horizon + 1;
	track->settled = true;
}

/* `newest` is as it was before the source looked. */
static void take_in(struct merge *merge, uint64_t newest)
{
	struct feed *feed = &merge->feed;

	for (size_t i = 0; i < feed->touched.count; i++) {
		uint32_t index = feed->touched.items[i];
		struct lane *lane = lane_at(merge, index);

		if (index < merge->lanes) {
			stamp(merge, index);
			if (lane->quiet)
				settle(&merge->tracks[index], newest);
		}
		lane->quiet = false;
		lane->touched = false;
	}
	feed->touched.count = 0;

	if (feed->round) {
		for (uint32_t index = 0; index < merge->lanes; index++)
			settle(&merge->tracks[index], merge->newest_at_round);
		merge->newest_at_round = merge->newest;
		feed->round = false;
	}
}

static void end_source(struct merge *merge)
{
	merge->source_ended = true;
	for (uint32_t index = 0; index < merge->lanes; index++)
		feed_end(&merge->feed, index);
}

/* Pulls once for each starved lane. Returns PULL_IDLE if that is all there is for now. */
static int pull_starved(struct merge *merge, struct tb_error *error)
{
	uint64_t newest = merge->newest;
	int result = merge->source_ended ? PULL_MORE : PULL_IDLE;

	for (uint32_t i = 0; i < merge->starved_count && !merge->source_ended; i++) {
		uint32_t index = merge->starved[i];
		int pulled;

		if (can_give(merge, index) || lane_at(merge, index)->ended)
			continue;
		pulled = merge->source->pull(merge->source, &merge->feed, index, error);
		if (pulled < 0 || pulled == PULL_END)
			end_source(merge);
		if (pulled != PULL_IDLE)
			result = pulled < 0 ? pulled : PULL_MORE;
		take_in(merge, newest);
	}
	return result;
}

/*
 * Before any entry can have a time the clock must see a good many, so they are queued: all that
 * there are, up to a limit. A live source is waited for only if the TSC's rate cannot be had
 * otherwise.
 */
static int pull_for_survey(struct merge *merge, struct tb_error *error)
{
	bool has_room = true;
	int pulled = PULL_MORE;
	bool must;

	while (pulled == PULL_MORE && has_room && !merge->source_ended) {
		pulled = PULL_END;
		for (uint32_t index = 0; index < merge->lanes && !merge->source_ended; index++) {
			int result = lane_at(merge, index)->ended
					     ? PULL_END
					     : merge->source->pull(merge->source, &merge->feed,
								   index, error);

			if (result < 0 || (result == PULL_END && !lane_at(merge, index)->ended))
				end_source(merge);
			pulled = result < pulled ? result : pulled;
		}
		has_room = merge->feed.batches < SURVEY_BATCHES + merge->lanes &&
			   !merge->meta->out_of_memory && !*merge->stop;
	}

	if (!merge->first_pull_ns && merge->feed.batches)
		merge->first_pull_ns = monotonic_ns();
	must = pulled != PULL_IDLE || merge->source_ended ||
	       (merge->first_pull_ns && monotonic_ns() - merge->first_pull_ns > SURVEY_PATIENCE_NS);
	if (!clock_calibrate(&merge->clock, &merge->feed, must))
		return pulled;

	merge->calibrated = true;
	take_in(merge, 0);
	return pulled < 0 ? pulled : PULL_MORE;
}

/* Delivering */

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

static void give_entry(struct merge *merge, struct track *track, struct tb_record *record)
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

/* Returns whether it delivered anything. */
static bool give_merged(struct merge *merge)
{
	bool gave = false;

	review_starved(merge);
	while (merge->heap_count && !merge->cancelled &&
	       (!merge->starved_count || merge->heap[0].time_ns < merge->horizon)) {
		give_one(merge);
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

static bool give_ordered(struct merge *merge)
{
	struct lane *lane = lane_at(merge, 0);
	bool gave = lane->first;

	while (lane->first && !merge->cancelled) {
		for (uint32_t i = 0; i < lane->first->count && !merge->cancelled; i++)
			give_ordered_one(merge, &lane->first->records[i]);
		lane_drop_batch(&merge->feed, lane);
	}
	return gave;
}

/* Running */

static int pull(struct merge *merge, struct tb_error *error)
{
	int pulled;

	if (!merge->source->ordered)
		return merge->calibrated ? pull_starved(merge, error)
					 : pull_for_survey(merge, error);

	if (merge->source_ended)
		return PULL_END;
	pulled = merge->source->pull(merge->source, &merge->feed, 0, error);
	merge->source_ended = pulled < 0 || pulled == PULL_END;
	return pulled;
}

static bool is_done(const struct merge *merge)
{
	if (merge->cancelled || merge->meta->out_of_memory)
		return true;
	return merge->source->ordered ? merge->source_ended
				      : !merge->heap_count && !merge->starved_count;
}

static void begin_stopping(struct merge *merge)
{
	if (merge->source->finish) {
		merge->source->finish(merge->source);
	} else if (merge->source->ordered) {
		merge->source_ended = true;
	} else {
		end_source(merge);
		if (merge->calibrated)
			take_in(merge, merge->newest);
	}
}

static int run(struct merge *merge, struct tb_error *error)
{
	struct source *source = merge->source;
	uint64_t nap_ns = FIRST_NAP_NS;
	bool stopping = false;
	int status = TB_OK;

	while (!is_done(merge)) {
		int pulled;
		bool gave;

		if (*merge->stop && !stopping) {
			stopping = true;
			begin_stopping(merge);
		}

		pulled = pull(merge, error);
		if (pulled < 0)
			status = pulled;
		gave = source->ordered ? give_ordered(merge)
				       : merge->calibrated && give_merged(merge);

		if (gave)
			nap_ns = FIRST_NAP_NS;
		if (pulled == PULL_IDLE && (!gave || !merge->heap_count) && !is_done(merge)) {
			if (source->rest)
				source->rest(source);
			merge->cancelled |= !merge->sink->idle(merge->sink->user);
			sleep_ns(nap_ns);
			nap_ns = nap_ns < LONGEST_NAP_NS ? 2 * nap_ns : nap_ns;
		}
	}
	return status;
}

static int set_up(struct merge *merge, struct tb_error *error)
{
	merge->lanes = merge->source->ordered ? 1 : merge->meta->header.cpus;
	merge->tracks = calloc(merge->lanes + 1, sizeof(*merge->tracks));
	merge->heap = calloc(merge->lanes + 1, sizeof(*merge->heap));
	merge->starved = calloc(merge->lanes + 1, sizeof(*merge->starved));
	if (!merge->tracks || !merge->heap || !merge->starved)
		return error_memory(error);

	for (uint32_t index = 0; index < merge->lanes; index++) {
		if (!feed_lane(&merge->feed, index))
			return error_memory(error);
		merge->tracks[index].last_ns = TB_UNKNOWN;
		merge->starved[merge->starved_count++] = index;
	}

	if (!merge->source->ordered)
		return clock_init(&merge->clock, merge->meta, error);
	if (meta_setting(merge->meta, "tsc-hz") || meta_setting(merge->meta, "clock-offset"))
		return error_set(
			error, TB_E_USAGE,
			"%s: its times are settled; --tsc-hz and --clock-offset are for a buffer, a dump or a stream",
			merge->meta->path);
	return TB_OK;
}

int merge_run(struct source *source, struct meta *meta, const struct merge_sink *sink,
	      const volatile sig_atomic_t *stop, struct tb_error *error)
{
	struct merge merge = {
		.source = source, .sink = sink, .stop = stop, .meta = meta, .now = TB_UNKNOWN
	};
	int status;

	feed_init(&merge.feed, meta);
	status = set_up(&merge, error);
	if (!status)
		status = run(&merge, error);

	clock_finish(&merge.clock);
	feed_free(&merge.feed);
	free(merge.tracks);
	free(merge.heap);
	free(merge.starved);
	return status;
}
