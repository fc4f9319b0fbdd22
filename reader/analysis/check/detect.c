/* Starts and ends the detectors, and gives them the delays and intervals that they look at. */
#include <stdlib.h>

#include "reader/analysis/check/findings.h"
#include "reader/base/must.h"

static void examine(struct findings *findings, const struct dispatch *dispatch,
		    struct window window)
{
	for (size_t kind = 0; kind < FINDING_KINDS; kind++) {
		const struct detector *detector = findings->rules[kind].detector;

		if (detector && detector->delay)
			detector->delay(findings, findings->runs[kind].state, dispatch, window);
	}
}

static enum tb_next on_entry(void *user, const void *record)
{
	struct findings *findings = user;
	const struct dispatch *dispatch = history_arrival(findings->history, record);

	if (dispatch && dispatch->ready_ns != TB_UNKNOWN &&
	    (waited_for_lock(dispatch) || waited_for_server(dispatch) ||
	     dispatch_delay_ns(dispatch) >= LEAST_DELAY_NS))
		examine(findings, dispatch, history_window(findings->history, dispatch->thread, 0));
	return TB_CONTINUE;
}

static enum tb_next on_wait(void *user, const void *slice)
{
	const struct wait_slice *wait = slice;
	struct findings *findings = user;
	struct window window;
	struct dispatch dispatch;

	if (wait->until_ns - wait->from_ns >= LEAST_DELAY_NS &&
	    history_cut_dispatch(findings->history, wait, &dispatch, &window))
		examine(findings, &dispatch, window);
	return TB_CONTINUE;
}

/* A check that freezes looks at the open intervals early, and they come again. */
static void on_interval(void *user, const struct interval *interval)
{
	const struct detector_run *run = user;

	if (!run->findings->intervals->visiting || run->findings->ending)
		run->detector->take(run->findings, run->state, interval);
}

static int start(struct findings *findings, enum finding_kind kind, struct tb_error *error)
{
	const struct detector *detector = findings->rules[kind].detector;
	struct detector_run *run = &findings->runs[kind];

	*run = (struct detector_run){ .findings = findings, .detector = detector };
	if (detector->state_size)
		run->state = must(calloc(1, detector->state_size));
	if (detector->take && findings->intervals)
		intervals_listen(findings->intervals, detector->intervals, on_interval, run);
	return detector->attach ? detector->attach(findings, run->state, error) : TB_OK;
}

int findings_attach(struct findings *findings, struct tb_error *error)
{
	struct tb_consumer consumer = { .size = sizeof(consumer),
					.user = findings,
					.event = on_entry };
	struct tb_trace *trace = findings->history->trace;
	int status = tb_trace_consume(trace, TB_STREAM_ENTRIES, &consumer, error);

	if (!status)
		status = trace_on_slices(
			trace, &(struct slice_handlers){ .user = findings, .wait = on_wait },
			error);

	for (enum finding_kind kind = 0; !status && kind < FINDING_KINDS; kind++)
		if (findings->rules[kind].detector)
			status = start(findings, kind, error);
	return status;
}

bool findings_release(struct findings *findings, const struct tb_thread *thread)
{
	if (thread == findings->unpinned)
		return false;

	for (size_t kind = 0; kind < FINDING_KINDS; kind++) {
		const struct detector_run *run = &findings->runs[kind];

		if (run->detector && run->detector->forget)
			run->detector->forget(run->state, thread);
	}
	return true;
}

void findings_note_victim(const struct findings *findings, struct finding *finding)
{
	struct tb_trace *trace = findings->history->trace;
	const struct tb_thread *thread;

	for (uint32_t i = 0; (thread = trace_thread_at(trace, i)); i++) {
		const struct thread_state state = trace_thread_state(trace, thread);
		uint64_t from_ns = later(state.since_ns, finding->time_ns);

		/* One that nothing woke may be a background thread, which only a hang can harm. */
		if (state.status != THREAD_READY ||
		    (!trace_wake(trace, thread) && finding->kind != FINDING_HANG) || !thread->id ||
		    thread == finding->dispatch.thread ||
		    (state.cpu != finding->cpu && tb_trace_info(trace)->cpus > 1) ||
		    from_ns + finding->victim_ns >= finding->until_ns)
			continue;
		finding->victim = party_of(thread);
		finding->victim_ns = finding->until_ns - from_ns;
	}
}

void findings_finish(struct findings *findings)
{
	const struct tb_thread *thread;
	struct window window;
	struct dispatch dispatch;

	for (uint32_t i = 0; (thread = trace_thread_at(findings->history->trace, i)); i++)
		if (history_open_dispatch(findings->history, thread, &dispatch, &window))
			examine(findings, &dispatch, window);

	for (size_t kind = 0; kind < FINDING_KINDS; kind++) {
		const struct detector *detector = findings->rules[kind].detector;

		if (detector && detector->finish)
			detector->finish(findings, findings->runs[kind].state);
	}
	findings_rank(findings);
}
