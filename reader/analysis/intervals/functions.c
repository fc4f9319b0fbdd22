/* The rule for function calls. The call stacks end those that are open when the trace ends. */
#include <stdlib.h>

#include "reader/analysis/calls/calls.h"
#include "reader/analysis/intervals/rule.h"
#include "reader/base/must.h"

struct function_state {
	struct intervals *intervals;
	struct calls *calls;
	uint64_t orphans;
	ARRAY(const char *) names; /* by function.index */
};

static void on_return(void *user, const struct call_end *call)
{
	struct function_state *state = user;
	const char **name = must(array_at(&state->names, call->function->index));
	const struct tb_thread *thread = call->stack->thread;
	bool known = call->total_ns != TB_UNKNOWN;
	struct interval interval;

	if (!*name)
		*name = function_label(state->intervals->meta, call->function);

	set_interval(&interval, INTERVAL_FUNCTION,
		     (struct subject){ call->function->index, call->function->traced, *name },
		     call->time_ns - (known ? call->total_ns : 0), call->time_ns);
	if (call->ending == CALL_UNWOUND)
		interval.least = 0;
	interval.most = call->total_ns;
	interval.open = call->ending == CALL_CUT;
	interval.thread = thread && thread->id ? thread : NULL;
	interval.cpu = call->stack->cpu;
	interval.depth = call->depth;
	intervals_give(state->intervals, &interval);
}

/* A return whose call is not in the trace took an unknown time. */
static void notice_orphan(void *user, const struct tb_record *record)
{
	struct function_state *state = user;
	uint64_t function = record_function(record);
	struct interval interval;

	if (calls_summary(state->calls)->orphans == state->orphans)
		return;
	state->orphans = calls_summary(state->calls)->orphans;
	interval = unknown_interval(
		INTERVAL_FUNCTION,
		(struct subject){ ~function, function,
				  symbol_of_function(state->intervals->meta, function)->function },
		record->time_ns);
	interval.cpu = record->cpu;
	intervals_give(state->intervals, &interval);
}

static int attach(void *user, struct tb_error *error)
{
	const struct call_consumer consumer = { .user = user, .leave = on_return };
	struct function_state *state = user;
	int status = calls_consume(state->intervals->trace, &consumer, &state->calls, error);

	if (!status && state->intervals->may_skip)
		calls_allow_skipping(state->calls);
	return status;
}

static bool release(void *user, const struct tb_thread *thread)
{
	return calls_release_thread(((struct function_state *)user)->calls, thread);
}

static void swept(void *user)
{
	calls_free_retired(((struct function_state *)user)->calls);
}

static void free_state(void *user)
{
	free(((struct function_state *)user)->names.items);
}

static void carry_state(struct carrier *carrier, void *user)
{
	struct function_state *state = user;

	CARRIES(struct function_state);
	NOT_CARRIED(state->intervals, state->calls, state->names);
	CARRY(carrier, state->orphans);
}

const struct interval_rule function_rule = {
	.kinds = KIND_BIT(INTERVAL_FUNCTION),
	.classes = TB_CLASS_FUNCTION,
	.state_bytes = sizeof(struct function_state),
	.attach = attach,
	.entry = notice_orphan,
	.entry_types = { TB_EV_FUNCTION_EXIT, TB_EV_FUNCTION_TAIL_EXIT },
	.release = release,
	.swept = swept,
	.free = free_state,
	.name = "functions",
	.carry = carry_state,
};
