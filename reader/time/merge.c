/*
 * The merge.
 *
 * A heap holds the queues that have a record to give. The others are starved, and hold the merge
 * back, since their next record might be the earliest. A live queue that has nothing says so;
 * whatever it writes afterwards is newer than all that had been read by then, so up to that horizon
 * the merge may go on without it. A writer preempted between its clock and its reservation can
 * still fall behind the merge. Its entry is delivered with its own time, flagged late.
 */
#include <stdlib.h>

#include "reader/os/monotonic.h"
#include "reader/time/merge_state.h"
#include "reader/time/rate.h"
#include "shared/rate_mark.h"

#define FIRST_NAP_NS (NS_PER_MS / 2)
#define LONGEST_NAP_NS (8 * NS_PER_MS)
#define SURVEY_BATCHES 256u
#define MOST_SURVEY_DOUBLINGS 6u
#define SURVEY_PATIENCE_NS (2 * NS_PER_S)

/* Unless `all`, the newest records wait for those that will bear witness to their clocks. */
static void stamp(struct merge *merge, uint32_t index, bool all)
{
	struct queue_state *state = &merge->states[index];
	struct batch *batch =
		state->stamped_batch ? state->stamped_batch : queue_at(merge, index)->first;

	for (; batch; batch = batch->next) {
		uint32_t first = batch == state->stamped_batch ? state->stamped : 0;
		uint32_t waiting = all || batch->next ? 0 : CLOCK_WITNESSES;
		uint32_t count =
			batch->count - first > waiting ? batch->count - first - waiting : 0;

		state->entries += clock_stamp(&merge->clock, index, batch->records + first, count,
					      (struct queue_place){ batch, first }, &state->waking);
		if (count && batch->records[first + count - 1].time_ns > merge->newest)
			merge->newest = batch->records[first + count - 1].time_ns;
		state->settled &= first == batch->count;
		state->stamped_batch = batch;
		state->stamped = first + count;
	}
}

static void settle(struct queue_state *state, uint64_t horizon)
{
	/* Stored plus one, so that 0 can mean that nothing may pass. */
	state->horizon = horizon + 1;
	state->settled = true;
	state->waking.count = 0;
}

/* The time of the newest entry that is known to precede feed->whole, or unknown. */
static uint64_t whole_until_ns(const struct merge *merge)
{
	const struct feed_mark whole = merge->feed.whole;
	uint64_t until_ns = merge->has_begun ? merge->now : TB_UNKNOWN;

	for (const struct batch *batch = queue_at(merge, whole.cpu)->first; batch;
	     batch = batch->next) {
		for (uint32_t i = 0; i < batch->count; i++) {
			const struct tb_record *record = &batch->records[i];

			if (is_entry(record) && record->number < whole.number &&
			    (until_ns == TB_UNKNOWN || record->time_ns > until_ns))
				until_ns = record->time_ns;
		}
	}
	return until_ns;
}

/* Ends a CPU in a gap, unless it is known to have logged nothing more before the trace ends. */
static void end_unproved(struct merge *merge, uint32_t index, uint64_t whole_ns)
{
	struct queue_state *state = &merge->states[index];
	struct queue *queue = queue_at(merge, index);
	const struct tb_record *last =
		queue->last ? &queue->last->records[queue->last->count - 1] : NULL;
	uint64_t last_ns = last ? last->time_ns : state->last_ns;
	bool was_silent = whole_ns != TB_UNKNOWN && (last_ns == TB_UNKNOWN || last_ns < whole_ns);
	struct tb_record *gap;

	if (queue->in_gap || (was_silent ? whole_ns : last_ns) == merge->newest)
		return;
	feed_loss(&merge->feed, index, queue->next_number, TB_UNKNOWN, TB_GAP_MISSING);
	stamp(merge, index, true);
	if (!was_silent || !queue->last || !queue->in_gap)
		return;

	gap = &queue->last->records[queue->last->count - 1];
	gap->time_ns = whole_ns + 1;
	state->late_gap = record_gap(gap);
}

static void end_cut_round(struct merge *merge)
{
	uint64_t whole_ns = whole_until_ns(merge);

	merge->feed.cut_round = false;
	for (uint32_t index = 0; merge->queues > 1 && merge->newest && index < merge->queues;
	     index++)
		end_unproved(merge, index, whole_ns);
}

/* `newest` is as it was before the source looked. */
static void take_in(struct merge *merge, uint64_t newest)
{
	struct feed *feed = &merge->feed;

	for (size_t i = 0; i < feed->touched.count; i++) {
		uint32_t index = feed->touched.items[i];
		struct queue *queue = queue_at(merge, index);

		if (index < merge->queues) {
			stamp(merge, index, queue->quiet || queue->ended);
			if (queue->quiet)
				settle(&merge->states[index], newest);
		}
		queue->quiet = false;
		queue->touched = false;
	}
	feed->touched.count = 0;

	for (uint32_t index = 0; (feed->round || feed->cut_round) && index < merge->queues; index++)
		stamp(merge, index, true);
	if (feed->round) {
		for (uint32_t index = 0; index < merge->queues; index++)
			settle(&merge->states[index], merge->newest_at_round);
		merge->newest_at_round = merge->newest;
		feed->round = false;
	}
	if (feed->cut_round)
		end_cut_round(merge);
}

static void end_source(struct merge *merge)
{
	merge->source_ended = true;
	for (uint32_t index = 0; index < merge->queues; index++)
		feed_end(&merge->feed, index);
}

static int pull_queue(struct merge *merge, uint32_t index, struct tb_error *error)
{
	struct source *source = merge->source;

	if (merge->ordered == source->ordered)
		return source->pull(source, &merge->feed, index, error);
	return retime_pull(&merge->retiming, source, &merge->feed, error);
}

/* Pulls once for each starved queue. Returns PULL_IDLE if that is all there is for now. */
static int pull_starved(struct merge *merge, struct tb_error *error)
{
	uint64_t newest = merge->newest;
	int result = merge->source_ended ? PULL_MORE : PULL_IDLE;

	for (uint32_t i = 0; i < merge->starved_count && !merge->source_ended; i++) {
		uint32_t index = merge->starved[i];
		int pulled;

		if (can_deliver(merge, index) || queue_at(merge, index)->ended)
			continue;
		pulled = pull_queue(merge, index, error);
		merge->states[index].backlog = pulled == PULL_MORE;
		if (pulled < 0 || pulled == PULL_END)
			end_source(merge);
		if (pulled != PULL_IDLE)
			result = pulled < 0 ? pulled : PULL_MORE;
		take_in(merge, newest);
	}
	return result;
}

/* The oldest entries' rate is in the first change, so the survey of a buffer goes on to that. */
static bool wants_more(struct merge *merge)
{
	struct rate_survey survey;

	if (merge->feed.batches < (SURVEY_BATCHES << merge->survey_doublings) + merge->queues)
		return true;
	if (!merge->source->region || !TB_RATE_MARK(&merge->meta->header) ||
	    merge->survey_doublings == MOST_SURVEY_DOUBLINGS)
		return false;

	rate_survey(&merge->feed, &survey);
	merge->survey_doublings += !survey.first_hz;
	return !survey.first_hz;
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
		for (uint32_t index = 0; index < merge->queues && !merge->source_ended; index++) {
			int result = queue_at(merge, index)->ended
					     ? PULL_END
					     : pull_queue(merge, index, error);

			if (result < 0 || (result == PULL_END && !queue_at(merge, index)->ended))
				end_source(merge);
			pulled = result < pulled ? result : pulled;
		}
		has_room = wants_more(merge) && !merge->meta->out_of_memory && !*merge->stop;
	}

	/* A buffer that is not followed is idle only at a torn slot, and more follows that. */
	if (pulled == PULL_IDLE && has_room && merge->source->region && !merge->source->finish)
		return pulled;

	if (!merge->first_pull_ns && merge->feed.batches)
		merge->first_pull_ns = monotonic_ns();
	must = pulled != PULL_IDLE || merge->source_ended ||
	       (merge->first_pull_ns && monotonic_ns() - merge->first_pull_ns > SURVEY_PATIENCE_NS);
	if (!clock_calibrate(&merge->clock, &merge->feed, must))
		return pulled;

	merge->calibrated = true;
	merge->feed.round = false; /* some of what was fed may belong to a later one */
	take_in(merge, 0);
	return pulled < 0 ? pulled : PULL_MORE;
}

static int pull(struct merge *merge, struct tb_error *error)
{
	int pulled;

	if (!merge->ordered)
		return merge->calibrated ? pull_starved(merge, error)
					 : pull_for_survey(merge, error);

	if (merge->source_ended)
		return PULL_END;
	pulled = pull_queue(merge, 0, error);
	merge->source_ended = pulled < 0 || pulled == PULL_END;
	return pulled;
}

static bool is_done(const struct merge *merge)
{
	if (merge->cancelled || merge->meta->out_of_memory)
		return true;
	return merge->ordered ? merge->source_ended : !merge->heap_count && !merge->starved_count;
}

/* One idle queue says nothing about the queues that were not pulled this time. */
static bool is_caught_up(const struct merge *merge)
{
	for (uint32_t i = 0; i < merge->starved_count; i++)
		if (merge->states[merge->starved[i]].backlog)
			return false;
	return !merge->heap_count;
}

static void begin_stopping(struct merge *merge)
{
	if (merge->source->finish) {
		merge->source->finish(merge->source);
	} else if (merge->ordered) {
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
		/* Before the output, which may block, so that no target stays halted for it. */
		if (source->rest)
			source->rest(source);
		gave = merge->ordered ? deliver_ordered(merge)
				      : merge->calibrated && deliver_merged(merge);

		if (pulled == PULL_PAUSED && !is_done(merge))
			merge->cancelled = !merge->sink->paused(merge->sink->user, merge);
		if (gave)
			nap_ns = FIRST_NAP_NS;
		if (pulled == PULL_IDLE && (!gave || is_caught_up(merge)) && !is_done(merge)) {
			merge->cancelled |= !merge->sink->idle(merge->sink->user);
			sleep_ns(nap_ns);
			nap_ns = nap_ns < LONGEST_NAP_NS ? 2 * nap_ns : nap_ns;
		}
	}
	return status;
}

static int set_up(struct merge *merge, struct tb_error *error)
{
	merge->ordered = merge->source->ordered &&
			 !(meta_sets_clock(merge->meta) && merge->meta->header.magic[0]);
	merge->queues = merge->ordered ? 1 : merge->meta->header.cpus;
	merge->states = calloc(merge->queues + 1, sizeof(*merge->states));
	merge->heap = calloc(merge->queues + 1, sizeof(*merge->heap));
	merge->starved = calloc(merge->queues + 1, sizeof(*merge->starved));
	merge->last_entries =
		calloc(merge->ordered ? TB_MAX_CPUS : 1, sizeof(*merge->last_entries));
	if (!merge->states || !merge->heap || !merge->starved || !merge->last_entries)
		return error_memory(error);

	for (uint32_t index = 0; index < merge->queues; index++) {
		if (!feed_queue(&merge->feed, index))
			return error_memory(error);
		merge->states[index].last_ns = TB_UNKNOWN;
		merge->starved[merge->starved_count++] = index;
	}

	if (merge->ordered && meta_sets_clock(merge->meta) &&
	    (!merge->source->takes_rate || meta_setting(merge->meta, "clock-offset")))
		return error_set(
			error, TB_E_USAGE,
			"%s: its times are settled, and it holds no TSC; --tsc-hz and --clock-offset are for what tbuf's runtime wrote",
			merge->meta->path);
	return merge->ordered ? TB_OK : clock_init(&merge->clock, merge->meta, error);
}

int merge_run(struct source *source, struct meta *meta, const struct merge_sink *sink,
	      const volatile sig_atomic_t *stop, struct tb_error *error)
{
	struct merge merge = {
		.source = source, .sink = sink, .stop = stop, .meta = meta, .now = TB_UNKNOWN
	};
	int status;

	feed_init(&merge.feed, meta);
	retime_init(&merge.retiming, &merge.clock, meta);
	status = set_up(&merge, error);
	if (!status)
		status = run(&merge, error);

	/* These have no number in any ring, so no gap reports them. */
	if (meta->header.strays)
		meta_warn(
			meta,
			"%u events came from a CPU that has no ring, and are lost; give the buffer a ring for every CPU",
			meta->header.strays);

	clock_finish(&merge.clock);
	feed_free(&merge.feed);
	retime_free(&merge.retiming);
	free(merge.states);
	free(merge.last_entries);
	free(merge.heap);
	free(merge.starved);
	return status;
}

void merge_carry(struct carrier *carrier, struct merge *merge)
{
	uint32_t cpus = merge->meta->header.cpus;

	CARRIES(struct last_entry);
	CARRY(carrier, merge->has_begun, merge->now);
	CARRY_BELOW(carrier, cpus, TB_MAX_CPUS + 1);
	for (struct last_entry *last = merge->last_entries; last < merge->last_entries + cpus;
	     last++) {
		CARRY(carrier, last->time_ns, last->tsc);
		NOT_CARRIED(last->batch);
	}
}
