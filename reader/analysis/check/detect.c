/* Starts and ends the detectors, and gives them the delays that they look at. */
#include <stdlib.h>

#include "reader/analysis/check/findings.h"
#include "reader/base/must.h"

static void examine(struct findings *findings, const struct dispatch *dispatch,
		    struct window window)
{
	for (size_t kind = 0; kind < FINDING_KINDS; kind++) {
		const struct detector *detector = findings->rules[kind].detector;

		if (detector && detector->delay)
			detector->delay(findings, findings->states[kind], dispatch, window);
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

	for (size_t kind = 0; !status && kind < FINDING_KINDS; kind++) {
		const struct detector *detector = findings->rules[kind].detector;

		if (detector && detector->state_size)
			findings->states[kind] = must(calloc(1, detector->state_size));
		if (detector && detector->attach)
			status = detector->attach(findings, findings->states[kind], error);
	}
	return status;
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
			detector->finish(findings, findings->states[kind]);
	}
	findings_rank(findings);
}
