/*
 * The open calls in a checkpoint. The indexer's times are those of the whole trace. With a window,
 * a call that is open when it ends keeps the clipped times that it has, and any other has none.
 */
#include <stdlib.h>

#include "reader/analysis/calls/calls_state.h"
#include "reader/trace/seek.h"

struct calls_carrier {
	struct carrier *carrier;
	struct calls *calls;
	ARRAY(struct function *) functions; /* by index */
	bool clips;
	struct time_range window;
	bool is_past;
};

static bool is_kept(const struct calls_carrier *by, uint64_t whole_ns)
{
	return by->is_past && whole_ns <= by->window.until_ns;
}

static uint64_t clipped_ns(const struct calls_carrier *by, uint64_t whole_ns)
{
	return later(by->window.from_ns, earlier(whole_ns, by->window.until_ns));
}

/*
 * The trace's images may make one function of two addresses. An --elf may join or part others than
 * the indexer did, and then its indexes do not hold.
 */
static void carry_functions(struct calls_carrier *by)
{
	struct stack_context *context = &by->calls->context;
	struct carrier *carrier = by->carrier;
	size_t count = carry_count(carrier, context->functions.count);
	struct function *function;

	CARRIES(struct function);
	carry_require(carrier,
		      carrier->own || !context->has_aliases || !meta_setting(context->meta, "elf"));
	if (!array_reserve(&by->functions, later(count, context->functions.count) + 1) ||
	    !by->functions.items) {
		context->meta->out_of_memory = true;
		return;
	}
	for (size_t cursor = 0; (function = map_next(&context->functions, &cursor));)
		by->functions.items[function->index] = function;

	for (; by->functions.count < count; by->functions.count++) {
		struct function **known = &by->functions.items[by->functions.count];
		struct function copy = *known ? **known : (struct function){ 0 };

		NOT_CARRIED(copy.index, copy.id);
		CARRY(carrier, copy.traced, copy.from_xray, copy.returns, copy.skipped);
		if (!*known && !carry_failed(carrier))
			*known = function_at(&context->functions, context->meta, copy.traced,
					     copy.from_xray);
		if (!carry_require(carrier, *known && (*known)->index == by->functions.count &&
						    (*known)->traced == copy.traced) ||
		    !*known)
			return;
		(*known)->returns = copy.returns;
		(*known)->skipped = copy.skipped;
	}
}

static struct use *carry_use(struct calls_carrier *by, struct stack *stack, const struct use *old)
{
	struct carrier *carrier = by->carrier;
	uint64_t traced = carry_number(carrier, old ? old->traced : 0);
	uint64_t index = carry_number(carrier, old ? old->function->index : 0);
	struct use *use;

	CARRIES(struct use);
	NOT_CARRIED(use->open, use->slot);
	if (!carry_require(carrier, index < by->functions.count) || carry_failed(carrier))
		return NULL;
	use = map_obtain(&stack->uses, traced, sizeof(*use));
	if (use && !use->function)
		*use = (struct use){ .function = by->functions.items[index], .traced = traced };
	carrier->meta->out_of_memory |= !use;
	return use;
}

/* The consumer hears of it as if it had just been entered. */
static void reenter(struct calls_carrier *by, struct stack *stack, struct open_call *call,
		    uint64_t whole_ns)
{
	struct stack_context *context = &by->calls->context;

	if (context->consumer.shows_hidden && whole_ns <= by->window.until_ns)
		carry_require(by->carrier, !trace_may_hide(by->calls->trace, whole_ns));
	if (context->consumer.enter)
		stack_tell_of_entry(context, stack, call, &(struct tb_record){ 0 });
}

/* The call at the stack's depth. */
static void carry_open_call(struct calls_carrier *by, struct stack *stack, bool had_one)
{
	struct open_call *call = &stack->calls[stack->depth];
	struct open_call old = had_one ? *call : (struct open_call){ 0 };
	struct carrier *carrier = by->carrier;
	uint64_t whole_ns;

	CARRIES(struct open_call);
	*call = old;
	if (carrier->own)
		call->data = (void *)(uintptr_t)carry_link(carrier, (uintptr_t)call->data);
	call->use = carry_use(by, stack, old.use);
	CARRY(carrier, call->ip, call->mark, call->start_tsc, call->start_counts[0],
	      call->start_counts[1], call->callees_ticks);
	CARRY(carrier, call->start_ns, call->start_away_ns, call->callees_ns, call->callees_cpu_ns);
	call->outer_base = (uint32_t)carry_below(
		carrier, call->outer_base < stack->depth ? call->outer_base : 0,
		later(stack->depth, 1));
	if (!carry_require(carrier, call->use) || !call->use)
		return;
	call->use->open++;
	stack->depth++;

	whole_ns = call->start_ns;
	if (by->clips) {
		bool kept = had_one && is_kept(by, whole_ns);

		call->start_ns = kept ? old.start_ns : clipped_ns(by, whole_ns);
		call->start_away_ns = kept ? old.start_away_ns : stack->away_ns;
		call->callees_ns = kept ? old.callees_ns : 0;
		call->callees_cpu_ns = kept ? old.callees_cpu_ns : 0;
		if (kept)
			return;
	}
	if (carrier->loading && !carrier->own)
		reenter(by, stack, call, whole_ns);
}

static void carry_open_calls(struct calls_carrier *by, struct stack *stack)
{
	uint32_t depth = (uint32_t)carry_count(by->carrier, stack->depth);
	uint32_t old_depth = stack->depth;

	for (; stack->depth; stack->depth--)
		stack->calls[stack->depth - 1].use->open--;
	if (!carry_require(by->carrier, depth <= MAX_CALL_DEPTH) ||
	    (depth > stack->capacity &&
	     !carry_require(by->carrier, array_grow(&stack->calls, &stack->capacity, depth,
						    sizeof(*stack->calls)))))
		return;

	for (uint32_t at = 0; at < depth && at == stack->depth; at++)
		carry_open_call(by, stack, at < old_depth);
}

static void carry_user_visit(struct carrier *carrier, struct user_visit *user)
{
	struct stack_clocks *last = &user->last_call;

	CARRIES(struct user_visit);
	CARRIES(struct stack_clocks);
	CARRY(carrier, user->under_way, user->has_trapped, user->kernel_from, user->kernel_until,
	      user->in_syscall);
	CARRY(carrier, last->now_ns, last->now_tsc, last->away_ns, last->counts[0],
	      last->counts[1]);
}

/* Returns whether the stack's last event lies outside the window, and was skipped. */
static bool clip_clocks(const struct calls_carrier *by, struct stack *stack,
			const struct stack *old)
{
	struct stack_clocks *last = &stack->user.last_call;
	bool has_moved = stack->now_ns && !is_kept(by, stack->now_ns);

	stack->now_ns = has_moved ? clipped_ns(by, stack->now_ns) : old->now_ns;
	stack->away_ns = old->away_ns + (old->paused ? stack->now_ns - old->now_ns : 0);
	if (is_kept(by, last->now_ns)) {
		last->now_ns = old->user.last_call.now_ns;
		last->away_ns = old->user.last_call.away_ns;
	} else {
		last->now_ns = clipped_ns(by, last->now_ns);
		last->away_ns = stack->away_ns;
	}
	return has_moved;
}

static void carry_stack(struct calls_carrier *by, struct stack *stack)
{
	struct carrier *carrier = by->carrier;
	const struct stack old = *stack;
	bool has_moved;

	CARRIES(struct stack);
	CARRIES(struct call_stack);
	CARRIES(struct stack_counter);
	NOT_CARRIED(stack->calls, stack->depth, stack->capacity, stack->uses,
		    stack->place); /* with the calls */
	CARRY(carrier, stack->id.index, stack->id.irq_level, stack->id.ctx, stack->used,
	      stack->retired);
	CARRY_THREAD(carrier, stack->id.thread);
	CARRY_BELOW(carrier, stack->id.cpu, later(by->calls->cpus.count, 1));
	if (!carrier->loading)
		stack_settle_base(stack);
	CARRY(carrier, stack->base, stack->now_ns, stack->now_tsc, stack->away_ns,
	      stack->counter_flags, stack->cpu_known_from, stack->counts_known_from,
	      stack->whole_from);
	CARRY(carrier, stack->plain_ctx, stack->paused, stack->exited, stack->gap_changes);
	for (struct stack_counter *each = stack->counters; each < stack->counters + 2; each++) {
		CARRY(carrier, each->total, each->last, each->known_from);
		carry_counter_pace(carrier, &each->pace);
	}
	carry_user_visit(carrier, &stack->user);

	has_moved = by->clips && clip_clocks(by, stack, &old);
	carry_open_calls(by, stack);
	if (by->clips) {
		stack->whole_from = has_moved ? stack->depth : old.whole_from;
		stack->counts_known_from =
			(uint32_t)later(stack->counts_known_from, stack->whole_from);
	}

	carry_require(carrier, stack->base < later(stack->depth, 1));
}

static struct stack *carry_stack_place(struct calls_carrier *by, const struct stack *stack)
{
	const struct calls *calls = by->calls;
	uint64_t place =
		carry_below(by->carrier, stack ? stack->place + 1 : 0, calls->stacks.count + 1);

	return place ? calls->stacks.items[place - 1] : NULL;
}

static void *carry_thread_stack(struct carrier *carrier, void *by, uint64_t ctx, void *stack)
{
	(void)carrier;
	(void)ctx;
	return carry_stack_place(by, stack);
}

static void carry_calls_cpu(struct calls_carrier *by, struct calls_cpu *cpu)
{
	CARRIES(struct calls_cpu);
	CARRIES(struct irq_level);
	cpu->current = carry_stack_place(by, cpu->current);
	cpu->idle = carry_stack_place(by, cpu->idle);
	cpu->interrupted = carry_stack_place(by, cpu->interrupted);
	CARRY(by->carrier, cpu->in_gap);
	CARRY_BELOW(by->carrier, cpu->depth, MAX_IRQ_LEVELS + 1);
	for (uint32_t i = 0; i < MAX_IRQ_LEVELS; i++) {
		cpu->levels[i].stack = carry_stack_place(by, cpu->levels[i].stack);
		carry_require(by->carrier, cpu->levels[i].stack || i >= cpu->depth);
		if (i < cpu->depth)
			CARRY(by->carrier, cpu->levels[i].irq);
	}
}

/* Consumers may point to a stack, so none is freed. */
static void carry_stacks(struct calls_carrier *by)
{
	struct calls *calls = by->calls;
	size_t count = carry_count(by->carrier, calls->stacks.count);

	while (calls->stacks.count < count &&
	       carry_require(by->carrier, calls_new_stack(calls, 0, 0)))
		continue;
	carry_require(by->carrier, !count || calls->cpus.count);

	for (size_t i = 0; i < calls->stacks.count; i++) {
		struct stack *stack = calls->stacks.items[i];

		stack->place = (uint32_t)i;
		if (i < count) {
			carry_stack(by, stack);
		} else {
			stack_release(stack);
			*stack = (struct stack){ .place = stack->place, .retired = true };
		}
	}
}

static void carry_calls(struct carrier *carrier, void *user)
{
	struct calls *calls = user;
	struct stack_context *context = &calls->context;
	struct calls_summary *summary = &context->summary;
	const struct call_consumer *consumer = &context->consumer;
	struct calls_carrier by = { carrier, calls, .window = { 0, UINT64_MAX } };

	CARRIES(struct calls);
	CARRIES(struct stack_context);
	CARRIES(struct calls_summary);
	NOT_CARRIED(calls->trace, calls->next, calls->stacks, context->meta, context->functions);
	if (consumer->clip && carrier->loading && !carrier->own) {
		by.clips = true;
		by.window = (struct time_range){ consumer->clip(consumer->user, 0),
						 consumer->clip(consumer->user, UINT64_MAX) };
		by.is_past = tb_trace_info(calls->trace)->last_ns > by.window.until_ns;
	}

	CARRY(carrier, calls->last_tsc, calls->saw_irq, context->stacks_used,
	      context->cpu_time_lost);
	CARRY(carrier, summary->events, summary->orphans, summary->unwound, summary->cut,
	      summary->gap_changes, summary->gaps_open, summary->scheduled, summary->has_ticks);
	CARRY(carrier, context->has_aliases);
	carry_functions(&by);
	CARRY_LENGTH(carrier, &calls->cpus);
	carry_stacks(&by);
	for (size_t i = 0; i < calls->cpus.count; i++)
		carry_calls_cpu(&by, &calls->cpus.items[i]);
	carry_map(carrier, &calls->threads, carry_thread_stack, &by, NULL);
	free(by.functions.items);
}

void calls_allow_skipping(struct calls *calls)
{
	trace_carry(calls->trace, (struct carried_state){ calls, "calls", carry_calls,
							  .reaches = REACH_BIT(REACH_CALLS) });
}
