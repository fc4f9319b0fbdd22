/* Which calls a selection picks. */
#include "reader/analysis/call_selection.h"

#include "reader/trace/trace.h"

int calls_need_times(struct tb_trace *trace, struct tb_error *error)
{
	const struct meta *meta = trace_meta(trace);

	if (!meta->timeless)
		return TB_OK;
	return error_set(error, TB_E_NO_DATA,
			 "%s: its durations are unknown, and this format needs them; if its TSC "
			 "runs, give the rate with --tsc-hz",
			 meta->path);
}

const char *stack_name(const struct call_stack *stack)
{
	if (stack->irq_level)
		return INTERRUPTS_NAME;
	return stack->thread ? stack->thread->name : NULL;
}

static bool accept(void *user, const struct call_end *call)
{
	const struct call_selection *by = user;

	return selection_has_cpu(by->selection, call->stack->cpu) &&
	       selection_has_thread(by->selection, call->stack->ctx, stack_name(call->stack));
}

static uint64_t clip(void *user, uint64_t time_ns)
{
	const struct call_selection *by = user;
	uint64_t first_ns = tb_trace_info(by->trace)->first_ns;
	uint64_t since_ns = selection_since(by->selection, first_ns);
	uint64_t until_ns = selection_until(by->selection, first_ns);

	return time_ns < since_ns ? since_ns : time_ns > until_ns ? until_ns : time_ns;
}

void select_calls(struct profile_options *options, struct call_selection *by)
{
	if (selection_is_timed(by->selection))
		options->clip = clip;
	if (!selection_is_everything(by->selection)) {
		options->accept = accept;
		options->user = by;
	}
}
