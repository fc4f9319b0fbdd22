/* Gives each detector the delays and interrupts that it looks at. */
#include "reader/analysis/check/findings.h"

static bool waited_for_lock(const struct dispatch *dispatch)
{
	return dispatch->left.state == TB_WAIT_LOCK && dispatch->wakeup.dispatch != NO_LINK;
}

static void examine(struct findings *findings, const struct dispatch *dispatch,
		    struct window window)
{
	if (waited_for_lock(dispatch))
		find_inversion(findings, dispatch, window);
	if (dispatch_delay_ns(dispatch) < LEAST_STARVATION_NS)
		return;

	window.from_ns = dispatch->ready_ns;
	find_starvation(findings, dispatch, window);
	if (!dispatch->open)
		find_idle_cpu(findings, dispatch, window);
}

static enum tb_next on_entry(void *user, const void *record)
{
	struct findings *findings = user;
	const struct dispatch *dispatch = history_arrival(findings->history, record);

	if (dispatch && dispatch->ready_ns != TB_UNKNOWN &&
	    (waited_for_lock(dispatch) || dispatch_delay_ns(dispatch) >= LEAST_STARVATION_NS))
		examine(findings, dispatch, history_window(findings->history, dispatch->thread, 0));
	return TB_CONTINUE;
}

static enum tb_next on_wait(void *user, const void *slice)
{
	const struct wait_slice *wait = slice;
	struct findings *findings = user;
	struct window window;
	struct dispatch dispatch;

	if (wait->until_ns - wait->from_ns >= LEAST_STARVATION_NS &&
	    history_cut_dispatch(findings->history, wait, &dispatch, &window))
		examine(findings, &dispatch, window);
	return TB_CONTINUE;
}

static enum tb_next on_irq(void *user, const void *irq)
{
	find_storm(user, irq);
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
	consumer.event = on_irq;
	return status ? status : tb_trace_consume(trace, TB_STREAM_IRQ_DATA, &consumer, error);
}

static void add_faults(struct findings *findings)
{
	const struct meta *meta = trace_meta(findings->history->trace);

	for (size_t i = 0; i < meta->faults.count; i++) {
		const struct meta_fault *fault = &meta->faults.items[i];

		findings_add(findings,
			     (struct finding){ .kind = fault->kind == FAULT_HOOK ? FINDING_HOOK
										 : FINDING_CLOCK,
					       .time_ns = fault->time_ns,
					       .duration_ns = TB_UNKNOWN,
					       .text = fault->text },
			     NULL);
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
	find_last_storms(findings);
	find_deadlocks(findings);
	add_faults(findings);
	findings_rank(findings);
}
