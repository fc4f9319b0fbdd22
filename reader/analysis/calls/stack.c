/* Pairs the entries and exits of one stack, and works out each call's times. */
#include "reader/analysis/calls/stack.h"

#include <stdlib.h>

#include "reader/event/function.h"
#include "reader/event/payload.h"

/* Two stacks never come this close, so a call that is no further above another shares its stack. */
#define SAME_STACK_BYTES 256

/* A return address that is further than this from a function's code lies outside it. */
#define LONGEST_FUNCTION_BYTES (1u << 20)

/* The fast paths of entry and exit end in tail calls, so that they need save no registers. */
#define USUAL static ALWAYS_INLINE
#define RARE static NEVER_INLINE

/* The clocks */

static NEVER_INLINE void read_counters(struct stack *stack, const struct tb_record *record,
				       bool ran)
{
	uint64_t cycles = record->tsc > stack->now_tsc ? record->tsc - stack->now_tsc : 0;
	uint32_t flags = record_counter_flags(record);

	for (unsigned int i = 0; i < 2; i++) {
		struct stack_counter *counter = &stack->counters[i];
		uint64_t gain = 0;

		if (flags != stack->counter_flags)
			*counter = (struct stack_counter){ .total = counter->total };
		else if (ran && (flags & TB_ENTRY_PMC(i)))
			gain = record->kind & TB_ENTRY_PMC(i)
				       ? counter_step(&counter->pace, counter->last, record->pmc[i],
						      cycles)
				       : TB_UNKNOWN;

		if (gain == TB_UNKNOWN)
			counter->known_from = stack->depth;
		else
			counter->total += gain;
		counter->last = record->pmc[i];
	}

	if (flags != stack->counter_flags)
		stack->counts_known_from = stack->depth;
	stack->counter_flags = flags;
}

/* A thread that moves between CPUs can see their clocks disagree. */
static inline void move_to(struct stack *stack, const struct tb_record *record, bool ran)
{
	uint64_t now_ns = record->time_ns > stack->now_ns ? record->time_ns : stack->now_ns;

	if (stack->counter_flags | record_counter_flags(record))
		read_counters(stack, record, ran);
	stack->away_ns += ran ? 0 : now_ns - stack->now_ns;
	stack->now_ns = now_ns;
	if (record->tsc > stack->now_tsc || !stack->depth)
		stack->now_tsc = record->tsc;
	stack_clip(stack, record);
}

/*
 * move_to() for a record with no counters, if that is only a matter of taking the record's times.
 */
USUAL bool move_simply(struct stack *stack, const struct tb_record *record)
{
	if (stack->counter_flags || record->time_ns < stack->now_ns || record->tsc < stack->now_tsc)
		return false;
	stack->now_ns = record->time_ns;
	stack->now_tsc = record->tsc;
	return true;
}

void stack_advance(struct stack *stack, const struct tb_record *record)
{
	move_to(stack, record, true);
}

void stack_resume(struct stack *stack, const struct tb_record *record)
{
	move_to(stack, record, false);
}

/* Leaving */

static inline uint64_t count_of(const struct stack *stack, const struct open_call *call,
				unsigned int index)
{
	if (!(stack->counter_flags & TB_ENTRY_PMC(index)) ||
	    stack->depth < stack->counts_known_from ||
	    stack->depth < stack->counters[index].known_from)
		return TB_UNKNOWN;
	return stack->counters[index].total - call->start_counts[index];
}

/* `simple`: the call's CPU time is known, and there are no counters. */
USUAL void pop(bool simple, struct stack_context *context, struct stack *stack,
	       const struct tb_record *record, enum call_ending ending)
{
	uint32_t depth = --stack->depth;
	struct open_call *call = &stack->calls[depth];
	struct call_end end;

	end.function = call->use->function;
	end.caller = NULL;
	end.stack = &stack->id;
	end.record = record;
	end.data = call->data;
	end.slot = &call->use->slot;
	end.depth = depth;
	end.ending = ending;
	end.clipped = !simple && depth < stack->whole_from;
	end.outermost = !--call->use->open;
	end.time_ns = stack->now_ns;
	end.tsc = stack->now_tsc;
	end.total_ns = stack->now_ns - call->start_ns;
	end.self_ns = end.total_ns - call->callees_ns;
	end.total_ticks = stack->now_tsc - call->start_tsc;
	end.self_ticks = end.total_ticks - call->callees_ticks;
	end.cpu_ns = end.total_ns - (stack->away_ns - call->start_away_ns);
	end.self_cpu_ns = end.cpu_ns - call->callees_cpu_ns;
	end.pmc[0] = simple ? TB_UNKNOWN : count_of(stack, call, 0);
	end.pmc[1] = simple ? TB_UNKNOWN : count_of(stack, call, 1);

	if (ending == CALL_UNWOUND)
		call->use->function->skipped = true;
	else if (ending != CALL_CUT)
		call->use->function->returns = true;

	if (depth) {
		end.caller = call[-1].use->function;
		call[-1].callees_ns += end.total_ns;
		call[-1].callees_ticks += end.total_ticks;
		call[-1].callees_cpu_ns += end.cpu_ns;
	}
	if (!simple && depth < stack->cpu_known_from) {
		end.cpu_ns = end.self_cpu_ns = TB_UNKNOWN;
		stack->cpu_known_from = depth;
	}
	if (!simple && depth < stack->counts_known_from)
		stack->counts_known_from = depth;
	for (size_t i = 0; !simple && i < 2; i++)
		if (depth < stack->counters[i].known_from)
			stack->counters[i].known_from = depth;
	if (end.clipped)
		stack->whole_from = depth;
	if (context->consumer.leave)
		context->consumer.leave(context->consumer.user, &end);
}

RARE void leave(struct stack_context *context, struct stack *stack, const struct tb_record *record,
		enum call_ending ending)
{
	pop(false, context, stack, record, ending);
}

/* Exchanges the stack's clocks with those of its last call. */
static void swap_clocks(struct stack *stack)
{
	const struct stack_clocks other = stack->user.last_call;

	stack->user.last_call = stack_clocks(stack);
	stack->now_ns = other.now_ns;
	stack->now_tsc = other.now_tsc;
	stack->away_ns = other.away_ns;
	stack->counters[0].total = other.counts[0];
	stack->counters[1].total = other.counts[1];
}

/* Whether the innermost call is the kernel's, and not one that runs in user mode. */
static bool has_left_by_dead_end(const struct stack *stack)
{
	const struct function *top = stack->calls[stack->depth - 1].use->function;

	return (top->skipped && !top->returns) ||
	       (stack->depth == stack->user.kernel_until && stack->depth > stack->user.kernel_from);
}

static void leave_down_to(struct stack_context *context, struct stack *stack, uint32_t depth,
			  enum call_ending ending)
{
	uint64_t *count = ending == CALL_CUT ? &context->summary.cut : &context->summary.unwound;
	bool rewinds = stack->user.under_way && stack->depth > depth &&
		       (ending == CALL_UNWOUND || has_left_by_dead_end(stack));

	*count += stack->depth - depth;
	if (rewinds)
		swap_clocks(stack);
	while (stack->depth > depth)
		leave(context, stack, NULL, ending);
	if (rewinds)
		swap_clocks(stack);
	if (depth < stack->user.kernel_until)
		stack->user.kernel_until = depth;
}

void stack_unwind(struct stack_context *context, struct stack *stack, uint32_t depth)
{
	leave_down_to(context, stack, depth, CALL_UNWOUND);
}

void stack_cut(struct stack_context *context, struct stack *stack)
{
	leave_down_to(context, stack, 0, CALL_CUT);
}

static inline uint32_t site_of(uint64_t mark)
{
	return (uint32_t)(mark >> 32);
}

/* The return address tells the levels of a recursion apart. Returns the call's depth + 1, or 0. */
static uint32_t find_open(const struct stack *stack, uint64_t function, uint64_t mark)
{
	const struct use *use = map_get(&stack->uses, function);
	uint32_t left = use ? use->open : 0;

	for (uint32_t at = stack->depth; left; at--) {
		const struct open_call *call = &stack->calls[at - 1];

		if (call->use != use)
			continue;
		if (!mark || !call->mark || site_of(call->mark) == site_of(mark))
			return at;
		left--;
	}
	return stack->depth && stack->calls[stack->depth - 1].use == use ? stack->depth : 0;
}

RARE void exit_any(struct stack_context *context, struct stack *stack,
		   const struct tb_record *record)
{
	uint32_t depth = find_open(stack, record_function(record), function_mark(record));

	move_to(stack, record, true);
	if (!depth) {
		context->summary.orphans++;
		return;
	}
	leave_down_to(context, stack, depth, CALL_UNWOUND);
	leave(context, stack, record,
	      record_type(record) == TB_EV_FUNCTION_EXIT ? CALL_RETURNED : CALL_TAIL);
}

void stack_exit(struct stack_context *context, struct stack *stack, const struct tb_record *record)
{
	if (record->kind == TB_EV_FUNCTION_EXIT && stack->depth > stack->cpu_known_from &&
	    stack->depth > stack->counts_known_from) {
		const struct open_call *top = &stack->calls[stack->depth - 1];

		if (top->use->traced == record_function(record) &&
		    site_of(top->mark) == site_of(record_call_mark(record)) &&
		    move_simply(stack, record)) {
			pop(true, context, stack, record, CALL_RETURNED);
			return;
		}
	}
	exit_any(context, stack, record);
}

/* Entering */

/* How far the stack pointer of `mark` lies above that of `other`. Stacks grow down. */
static inline int32_t height_above(uint64_t mark, uint64_t other)
{
	return (int32_t)((uint32_t)mark - (uint32_t)other);
}

/*
 * Whether an open call must be over, given a new one. A callee has a lower stack pointer, unless it
 * was inlined, and then it shares the return address. An inlined call's own stack pointer may
 * include arguments that are popped later, so it is judged by the call that holds it.
 */
static bool was_skipped(const struct stack *stack, uint32_t depth, const struct tb_record *record)
{
	const struct open_call *call = &stack->calls[depth];
	uint64_t mark = record_call_mark(record);

	if (!call->mark || height_above(mark, call->mark) < 0)
		return false;
	if (site_of(call->mark) == site_of(mark))
		return call->mark == mark && call->ip == record->ip;

	while (call > stack->calls && site_of(call[-1].mark) == site_of(call->mark))
		call--;
	return height_above(mark, call->mark) >= 0;
}

static bool is_far_above(uint64_t mark, uint64_t other)
{
	return height_above(mark, other) > SAME_STACK_BYTES;
}

/* The depth of the outermost open call on the machine stack in use, such as a signal handler's. */
static uint32_t find_base(struct stack *stack)
{
	const struct open_call *calls = stack->calls;

	while (stack->base && (stack->base >= stack->depth ||
			       !is_far_above(calls[stack->base].mark, calls[stack->base - 1].mark)))
		stack->base = calls[stack->base].outer_base;
	return stack->base;
}

void stack_settle_base(struct stack *stack)
{
	while (stack->base && stack->base >= stack->depth)
		stack->base = stack->calls[stack->base].outer_base;
}

/*
 * Ends the calls that a longjmp, or a path that never returns, has left behind. The new call may be
 * above them all, since their callers began before the trace did. One that is far above is taken to
 * be on another machine stack, and then this returns false.
 */
static bool unwind(struct stack_context *context, struct stack *stack,
		   const struct tb_record *record)
{
	uint32_t base = find_base(stack);
	uint32_t depth = stack->depth;

	if (!stack->calls[base].mark ||
	    is_far_above(record_call_mark(record), stack->calls[base].mark))
		return false;

	/* A call into which skipped ones were inlined is tested when the loop reaches it. */
	for (uint32_t at = depth;
	     at > base && stack->calls[at - 1].mark &&
	     height_above(record_call_mark(record), stack->calls[at - 1].mark) >= 0;
	     at--)
		if (was_skipped(stack, at - 1, record))
			depth = at - 1;
	leave_down_to(context, stack, depth, CALL_UNWOUND);
	return true;
}

/* Whether a new call cannot be one that `call` made itself, nor has room for many in between. */
static bool is_stranger(const struct open_call *call, uint64_t mark)
{
	return call->mark && call->ip && !call->use->function->returns &&
	       !is_far_above(call->mark, mark) && site_of(mark) != site_of(call->mark) &&
	       site_of(mark) - (uint32_t)call->ip + LONGEST_FUNCTION_BYTES >
		       2 * LONGEST_FUNCTION_BYTES;
}

/*
 * A trap may begin its stack anew with a larger frame than the path that left for user mode had, so
 * that it seems to be called from there. Its return address shows otherwise. That alone is also
 * true of a callback from a library, so the innermost call must be of a function that never
 * returns.
 */
static void leave_dead_end(struct stack_context *context, struct stack *stack, uint64_t mark)
{
	uint32_t depth = stack->depth;

	if (!mark || !depth || !stack->calls[depth - 1].use->function->skipped)
		return;
	while (depth && height_above(stack->calls[depth - 1].mark, mark) > 0 &&
	       is_stranger(&stack->calls[depth - 1], mark))
		depth--;
	leave_down_to(context, stack, depth, CALL_UNWOUND);
}

/* All that the first call of a function, or the deepest so far, has to set up. */
static struct use *prepare(struct stack_context *context, struct stack *stack,
			   const struct tb_record *record)
{
	struct function *function = function_at(&context->functions, context->meta,
						record_function(record), is_from_xray(record));
	struct use *use =
		function ? map_obtain(&stack->uses, record_function(record), sizeof(*use)) : NULL;

	/*
	 * Filled in at once, since the next call will find it even if this one runs out of memory.
	 */
	if (use && !use->function)
		*use = (struct use){ .function = function, .traced = record_function(record) };
	if (stack->depth == MAX_CALL_DEPTH) {
		meta_warn(context->meta,
			  "calls nest more than %u deep, and were cut there; are exits missing?",
			  MAX_CALL_DEPTH);
		stack_cut(context, stack);
	}
	if (!use || (stack->depth == stack->capacity &&
		     !array_grow(&stack->calls, &stack->capacity, stack->depth + 1,
				 sizeof(*stack->calls)))) {
		context->meta->out_of_memory = true;
		return NULL;
	}

	context->has_aliases |= function->traced != use->traced;
	if (!stack->used)
		stack->id.index = context->stacks_used++;
	stack->used = true;
	return use;
}

NEVER_INLINE void stack_tell_of_entry(struct stack_context *context, struct stack *stack,
				      struct open_call *call, const struct tb_record *record)
{
	struct call_start start = {
		.function = call->use->function,
		.stack = &stack->id,
		.record = record,
		.depth = stack->depth - 1,
		.time_ns = call->start_ns,
		.tsc = call->start_tsc,
		.caller_data = stack->depth > 1 ? call[-1].data : NULL,
	};

	call->data = context->consumer.enter(context->consumer.user, &start);
}

USUAL void push(struct stack_context *context, struct stack *stack, const struct tb_record *record,
		struct use *use, uint64_t mark)
{
	struct open_call *call = &stack->calls[stack->depth++];

	use->open++;
	call->use = use;
	call->data = NULL;
	call->ip = record->ip;
	call->mark = mark;
	call->start_ns = stack->now_ns;
	call->start_tsc = stack->now_tsc;
	call->start_away_ns = stack->away_ns;
	call->start_counts[0] = stack->counters[0].total;
	call->start_counts[1] = stack->counters[1].total;
	call->callees_ns = call->callees_ticks = call->callees_cpu_ns = 0;
	if (context->cpu_time_lost)
		stack->cpu_known_from = stack->depth;
	if (context->consumer.enter)
		stack_tell_of_entry(context, stack, call, record);
}

USUAL bool may_follow_longjmp(const struct stack *stack, uint64_t mark)
{
	return mark && stack->depth && height_above(mark, stack->calls[stack->depth - 1].mark) >= 0;
}

USUAL bool may_follow_dead_end(const struct stack *stack)
{
	const struct function *top =
		stack->depth ? stack->calls[stack->depth - 1].use->function : NULL;

	return top && top->skipped && !top->returns;
}

USUAL bool has_room(const struct stack *stack)
{
	return stack->depth < stack->capacity && stack->depth < MAX_CALL_DEPTH;
}

RARE void enter_any(struct stack_context *context, struct stack *stack,
		    const struct tb_record *record, struct use *use)
{
	uint64_t mark = function_mark(record);
	bool on_another_stack;

	move_to(stack, record, true);
	on_another_stack = may_follow_longjmp(stack, mark) && !unwind(context, stack, record);
	leave_dead_end(context, stack, mark);
	if (!use || !has_room(stack))
		use = prepare(context, stack, record);
	if (!use)
		return;

	if (on_another_stack && stack->depth > stack->base) {
		stack->calls[stack->depth].outer_base = stack->base;
		stack->base = stack->depth;
	}
	push(context, stack, record, use, mark);
}

void stack_enter(struct stack_context *context, struct stack *stack, const struct tb_record *record)
{
	struct use *use = map_get(&stack->uses, record_function(record));

	if (use && record->kind == TB_EV_FUNCTION_ENTER && has_room(stack) &&
	    !may_follow_longjmp(stack, record_call_mark(record)) && !may_follow_dead_end(stack) &&
	    move_simply(stack, record))
		push(context, stack, record, use, record_call_mark(record));
	else
		enter_any(context, stack, record, use);
}

void stack_release(struct stack *stack)
{
	map_free(&stack->uses, free);
	free(stack->calls);
	stack->calls = NULL;
	stack->capacity = 0;
}
