/* Weighs each delay as it ends, and keeps the worst. */
#include "reader/analysis/why/worst_delay.h"

#include "reader/analysis/why/critical_path.h"
#include "reader/event/payload.h"
#include "reader/trace/seek.h"

/* A thread that sleeps, or that waits for a request, has nothing that it could be doing. */
static bool is_resting(uint32_t state)
{
	return state == TB_WAIT_SLEEP || state == TB_WAIT_RECEIVE;
}

/*
 * A client is late by its wait for the reply. Where the trace names no call, any thread that
 * hands its CPU over and waits may be a client, unless its state gives another reason.
 */
static bool is_call(const struct worst_delay *worst, const struct dispatch *dispatch)
{
	const struct departure *left = &dispatch->left;

	return !worst->has_fired && left->time_ns != TB_UNKNOWN &&
	       (left->state == TB_WAIT_REPLY ||
		(left->by_handoff && !worst->history.has_calls && !dispatch->waiting &&
		 (left->state == TB_WAIT || left->state == TB_WAIT_SEND)));
}

static uint64_t start_of(const struct worst_delay *worst, const struct dispatch *dispatch)
{
	return (worst->with_wait && dispatch->left.time_ns != TB_UNKNOWN) ||
			       is_call(worst, dispatch)
		       ? dispatch->left.time_ns
		       : dispatch->ready_ns;
}

static struct window window_of(struct worst_delay *worst, const struct dispatch *dispatch)
{
	struct window window =
		history_window(&worst->history, dispatch->thread, start_of(worst, dispatch));

	window.until_ns = dispatch->in_ns;
	return window;
}

static uint64_t length_ns(const struct worst_delay *worst, const struct dispatch *dispatch)
{
	return is_call(worst, dispatch) ? dispatch->in_ns - dispatch->left.time_ns
					: dispatch_delay_ns(dispatch);
}

static bool follows_work(const struct dispatch *dispatch)
{
	return !is_resting(dispatch->left.state);
}

static void add_rest(void *rest_ns, const struct leg *leg)
{
	if (leg->kind == LEG_WAITING && is_resting(leg->dispatch->left.state))
		*(uint64_t *)rest_ns += leg->window.until_ns - leg->window.from_ns;
}

/* A call to a timer, or for the next key, blocks by design. Its server rests meanwhile. */
static uint64_t lateness_ns(struct worst_delay *worst, const struct dispatch *dispatch)
{
	uint64_t rest_ns = 0;

	if (is_call(worst, dispatch))
		critical_path_walk(
			&worst->history, window_of(worst, dispatch),
			&(struct critical_path_visitor){ &rest_ns, follows_work, add_rest });
	return length_ns(worst, dispatch) - rest_ns;
}

static bool is_wanted(const struct worst_delay *worst, const struct dispatch *dispatch)
{
	const struct selection *selection = worst->selection;
	uint64_t first_ns = tb_trace_info(worst->history.trace)->first_ns;
	uint64_t at_ns = moment_ns(worst->at, first_ns);

	if (worst->at.given && (at_ns < start_of(worst, dispatch) || at_ns > dispatch->in_ns))
		return false;
	if (worst->has_fired)
		return dispatch->thread->id == worst->fired_thread &&
		       dispatch->ready_ns <= worst->fired_ns && worst->fired_ns <= dispatch->in_ns;
	return selection_has_cpu(selection, dispatch->cpu) &&
	       dispatch->in_ns >= selection_since(selection, first_ns) &&
	       earlier(start_of(worst, dispatch), dispatch->in_ns) <=
		       selection_until(selection, first_ns) &&
	       selection_has_thread(selection, dispatch->thread->id, dispatch->name);
}

static bool is_worse(const struct worst_delay *worst, uint64_t ns)
{
	return !worst->breakdown.chosen || worst->has_fired || worst->each ||
	       ns > worst->lateness_ns;
}

/* The length comes first, since it bounds the lateness and costs nothing. */
static void weigh(struct worst_delay *worst, const struct dispatch *dispatch)
{
	uint64_t late_ns;

	if (!is_worse(worst, length_ns(worst, dispatch)) || !is_wanted(worst, dispatch))
		return;
	late_ns = lateness_ns(worst, dispatch);
	if (!is_worse(worst, late_ns))
		return;

	worst->dispatch = *dispatch;
	worst->lateness_ns = late_ns;
	worst->is_call = is_call(worst, dispatch);
	breakdown_choose(&worst->breakdown, window_of(worst, dispatch));
	if (worst->each)
		worst->each(worst);
}

/* A trigger chooses the delay, unless the user has. */
static void note_trigger(struct worst_delay *worst, const struct tb_record *record)
{
	const struct selection *selection = worst->selection;

	if (worst->each || worst->at.given || selection->threads.count || selection->cpus.count ||
	    selection_is_timed(selection))
		return;
	worst->has_fired = true;
	worst->fired_thread = record_thread(record);
	worst->fired_ns = record->time_ns;
}

bool worst_delay_is_triggers(const struct worst_delay *worst)
{
	return worst->has_fired && worst->breakdown.chosen && is_wanted(worst, &worst->dispatch);
}

static enum tb_next consider(void *user, const void *record)
{
	struct worst_delay *worst = user;
	const struct dispatch *dispatch = history_arrival(&worst->history, record);

	if (record_is_late(record))
		note_trigger(worst, record);
	else if (dispatch && dispatch->ready_ns == TB_UNKNOWN)
		worst->unknown_delays += is_wanted(worst, dispatch);
	else if (dispatch)
		weigh(worst, dispatch);
	return TB_CONTINUE;
}

static enum tb_next consider_cut_delay(void *user, const void *slice)
{
	struct worst_delay *worst = user;
	struct window window;
	struct dispatch dispatch;

	if (history_cut_dispatch(&worst->history, slice, &dispatch, &window))
		weigh(worst, &dispatch);
	return TB_CONTINUE;
}

static enum tb_next count_gap(void *user, const struct tb_gap *gap)
{
	struct worst_delay *worst = user;
	const struct selection *selection = worst->selection;
	uint64_t first_ns = trace_first_ns(worst->history.trace, gap->time_ns);
	const struct scope scope = { selection_since(selection, first_ns),
				     selection_until(selection, first_ns) };

	worst->gaps += (gap->classes & TB_CLASS_SCHED) && scope_meets_gap(&scope, gap);
	return TB_CONTINUE;
}

static void settle(void *user)
{
	struct worst_delay *worst = user;

	breakdown_settle(&worst->breakdown, &worst->history);
	breakdown_settle(&worst->other.breakdown, &worst->history);
}

/* A delay that the trace ends in is the worst as soon as it has outlasted the others. */
static void consider_open_delays(struct worst_delay *worst)
{
	const struct tb_thread *thread;
	struct window window;
	struct dispatch dispatch;

	for (uint32_t i = 0; (thread = trace_thread_at(worst->history.trace, i)); i++)
		if (history_open_dispatch(&worst->history, thread, &dispatch, &window) &&
		    (!dispatch.waiting || worst->with_wait || is_call(worst, &dispatch)))
			weigh(worst, &dispatch);
}

/* Skipping, in a recording with an index */

#define MOST_ENTRIES_BETWEEN_LOOKS 65536u

/* A job goes by the nanosecond after its beginning. */
static struct time_range times_asked(void *user, uint64_t first_ns)
{
	const struct worst_delay *worst = user;
	uint64_t at_ns = moment_ns(worst->at, first_ns);

	if (worst->at.given)
		return (struct time_range){ at_ns - (at_ns > 0), at_ns };
	return (struct time_range){ selection_since(worst->selection, first_ns),
				    selection_until(worst->selection, first_ns) };
}

/* A thread may yet be given any name, so only a choice by ids rules one out. */
static bool may_be_selected(const struct selection *selection, const struct tb_thread *thread)
{
	for (size_t i = 0; i < selection->threads.count; i++)
		if (selection->threads.items[i].of_space ||
		    selection->threads.items[i].id == TB_UNKNOWN)
			return true;
	return selection_has_thread(selection, thread->id, thread->name);
}

/* The earliest start that the thread's delay under way can turn out to have; or unknown. */
static uint64_t open_delay_since_ns(const struct worst_delay *worst, const struct tb_thread *thread)
{
	const struct history *history = &worst->history;
	const struct departure *left = &history->threads.items[thread->index].left;
	const struct thread_state state = trace_thread_state(history->trace, thread);
	bool takes_wait = worst->with_wait || left->state == TB_WAIT_REPLY ||
			  (left->by_handoff && !history->has_calls);

	if (state.status != THREAD_READY && (state.status != THREAD_WAITING ||
					     (!takes_wait && !trace_wake(history->trace, thread))))
		return TB_UNKNOWN;
	if (!thread->id || !may_be_selected(worst->selection, thread))
		return TB_UNKNOWN;
	return takes_wait ? earlier(state.since_ns, left->time_ns) : state.since_ns;
}

static uint64_t open_since_ns(void *user)
{
	struct worst_delay *worst = user;
	uint64_t since_ns = worst_interval_open_since_ns(&worst->other);

	for (uint32_t i = 0; i < worst->history.threads.count; i++)
		since_ns = earlier(
			since_ns,
			open_delay_since_ns(worst, trace_thread_at(worst->history.trace, i)));
	return since_ns;
}

/* It settles at the same entry with an index and without. A late tick may still tell of a mask. */
static enum tb_next look_for_end(void *user, const void *event)
{
	const struct tb_record *record = event;
	struct worst_delay *worst = user;
	uint64_t until_ns;
	uint64_t chosen_ns;

	until_ns =
		times_asked(worst, trace_first_ns(worst->history.trace, record->time_ns)).until_ns;
	if (record->time_ns <= until_ns || worst->entries_past++ < worst->next_look)
		return TB_CONTINUE;
	worst->next_look += earlier(worst->entries_past, MOST_ENTRIES_BETWEEN_LOOKS);

	chosen_ns = later(worst->breakdown.window.until_ns, worst->other.breakdown.window.until_ns);
	if (record->time_ns <= later(until_ns, chosen_ns) + LONG_MASK_NS ||
	    masking_is_undecided(&worst->history.masking) || open_since_ns(worst) <= until_ns)
		return TB_CONTINUE;

	settle(worst);
	worst->is_final = true;
	return TB_CANCEL;
}

static bool is_not_final(void *worst)
{
	return !((const struct worst_delay *)worst)->is_final;
}

static void count_skipped_gap(void *worst, const struct tb_gap *gap, uint64_t cpu_events)
{
	(void)cpu_events;
	count_gap(worst, gap);
}

static int allow_skipping(struct worst_delay *worst, struct tb_trace *trace, struct tb_error *error)
{
	const struct tb_consumer ender = { sizeof(ender), worst, .event = look_for_end };

	if (!worst->at.given && !selection_is_timed(worst->selection))
		return TB_OK;
	history_allow_skipping(&worst->history);
	trace_set_window(trace, (struct trace_window){ worst, times_asked, NULL });
	trace_carry(trace, (struct carried_state){ worst, .skipped_gap = count_skipped_gap,
						   .needs_from_ns = open_since_ns,
						   .needs_all = is_not_final });
	return tb_trace_consume(trace, TB_STREAM_ENTRIES, &ender, error);
}

int worst_delay_attach(struct worst_delay *worst, struct tb_trace *trace, struct tb_error *error)
{
	const struct tb_consumer consumer = {
		.size = sizeof(consumer), .user = worst, .event = consider, .gap = count_gap
	};
	const struct slice_handlers slices = { .user = worst, .wait = consider_cut_delay };
	int status;

	worst->history = (struct history){ .ageing = settle, .user = worst };
	status = history_attach(&worst->history, trace, error);
	if (!status)
		status = worst_interval_attach(&worst->other, &worst->history, error);
	if (!status)
		status = trace_on_slices(trace, &slices, error);
	if (!status)
		status = tb_trace_consume(trace, TB_STREAM_ENTRIES, &consumer, error);
	return status ? status : allow_skipping(worst, trace, error);
}

static void pin(void *user, const struct tb_thread *stand_in)
{
	struct worst_delay *worst = user;
	const struct keeping keeping = { .history = &worst->history };

	history_begin_sweep(&worst->history, stand_in);
	history_keep_dispatch(&keeping, &worst->dispatch);
	breakdown_keep(&keeping, &worst->breakdown);
	worst_interval_keep(&worst->other, &keeping);
}

static bool release(void *user, const struct tb_thread *thread, const struct tb_thread *stand_in)
{
	struct worst_delay *worst = user;

	/* Asking notes a match, so that --thread is not later reported as matching nothing. */
	(void)stand_in;
	selection_has_thread(worst->selection, thread->id, thread->name);
	if (!intervals_release(&worst->other.intervals, thread) ||
	    worst->other.interval.thread == thread)
		return false;
	history_forget(&worst->history, thread);
	return true;
}

static void swept(void *user)
{
	struct worst_delay *worst = user;

	history_end_sweep(&worst->history);
	intervals_swept(&worst->other.intervals);
}

void worst_delay_forget_threads(struct worst_delay *worst)
{
	trace_forget_threads(worst->history.trace, &(struct sweep_handlers){ .user = worst,
									     .pin = pin,
									     .release = release,
									     .swept = swept });
}

int worst_delay_finish(struct worst_delay *worst, struct tb_error *error)
{
	int status = history_status(&worst->history, error);

	if (status)
		return status;
	masking_finish(&worst->history);
	consider_open_delays(worst);
	intervals_visit_open(&worst->other.intervals);
	settle(worst);
	return history_status(&worst->history, error);
}

void worst_delay_free(struct worst_delay *worst)
{
	breakdown_free(&worst->breakdown);
	worst_interval_free(&worst->other);
	history_free(&worst->history);
}
