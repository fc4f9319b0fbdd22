/* Weighs each delay as it ends, and keeps the worst. */
#include "reader/analysis/why/worst_delay.h"

#include "reader/event/payload.h"

/*
 * A client is late by all of its wait for the reply. Where the trace names no call, any thread that
 * hands its CPU over and waits may be a client.
 */
static bool is_call(const struct worst_delay *worst, const struct dispatch *dispatch)
{
	const struct departure *left = &dispatch->left;

	return !worst->has_fired && left->time_ns != TB_UNKNOWN &&
	       (left->state == TB_WAIT_REPLY ||
		(left->by_handoff && !worst->history.has_calls && state_is_wait(left->state) &&
		 left->state != TB_WAIT_SLEEP && !dispatch->waiting));
}

static uint64_t start_of(const struct worst_delay *worst, const struct dispatch *dispatch)
{
	return (worst->with_wait && dispatch->left.time_ns != TB_UNKNOWN) ||
			       is_call(worst, dispatch)
		       ? dispatch->left.time_ns
		       : dispatch->ready_ns;
}

static uint64_t lateness_ns(const struct worst_delay *worst, const struct dispatch *dispatch)
{
	return is_call(worst, dispatch) ? dispatch->in_ns - dispatch->left.time_ns
					: dispatch_delay_ns(dispatch);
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

static bool is_worse(const struct worst_delay *worst, const struct dispatch *dispatch)
{
	return !worst->breakdown.chosen || worst->has_fired || worst->each ||
	       lateness_ns(worst, dispatch) > worst->lateness_ns;
}

static void choose(struct worst_delay *worst, const struct dispatch *dispatch)
{
	struct window window =
		history_window(&worst->history, dispatch->thread, start_of(worst, dispatch));

	worst->dispatch = *dispatch;
	worst->lateness_ns = lateness_ns(worst, dispatch);
	worst->is_call = is_call(worst, dispatch);
	window.until_ns = dispatch->in_ns;
	breakdown_choose(&worst->breakdown, window);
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
	else if (dispatch && is_worse(worst, dispatch) && is_wanted(worst, dispatch))
		choose(worst, dispatch);
	return TB_CONTINUE;
}

static enum tb_next consider_cut_delay(void *user, const void *slice)
{
	struct worst_delay *worst = user;
	struct window window;
	struct dispatch dispatch;

	if (history_cut_dispatch(&worst->history, slice, &dispatch, &window) &&
	    is_worse(worst, &dispatch) && is_wanted(worst, &dispatch))
		choose(worst, &dispatch);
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
		    (!dispatch.waiting || worst->with_wait || is_call(worst, &dispatch)) &&
		    is_worse(worst, &dispatch) && is_wanted(worst, &dispatch))
			choose(worst, &dispatch);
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
	return status ? status : tb_trace_consume(trace, TB_STREAM_ENTRIES, &consumer, error);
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
