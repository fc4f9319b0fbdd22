/*
 * Decides which stack each event belongs to, and when a stack has the CPU.
 *
 * A gap on one CPU may hide the events of any thread that could have been there. So a stack
 * survives it only if it has kept another CPU to itself all along.
 */
#include "reader/analysis/calls/calls.h"

#include <inttypes.h>
#include <stdlib.h>

#include "reader/analysis/calls/calls_state.h"
#include "reader/event/types.h"
#include "reader/event/xray.h"
#include "reader/trace/trace.h"

/* So many get a sparse table of their functions. For a crowd that would take too much memory. */
#define HOT_STACKS 32u

static void release(void *part)
{
	struct calls *calls = part;

	for (size_t i = 0; i < calls->stacks.count; i++) {
		stack_release(calls->stacks.items[i]);
		free(calls->stacks.items[i]);
	}
	map_free(&calls->context.functions, free);
	map_free(&calls->threads, NULL);
	free(calls->stacks.items);
	free(calls->cpus.items);
	free(calls);
}

/* Finding a stack */

static void *out_of_memory(struct calls *calls)
{
	calls->context.meta->out_of_memory = true;
	calls->next = TB_STOP;
	return NULL;
}

struct stack *calls_new_stack(struct calls *calls, uint64_t ctx, uint32_t irq_level)
{
	struct stack *stack = array_reserve(&calls->stacks, calls->stacks.count + 1)
				      ? calloc(1, sizeof(*stack))
				      : NULL;

	if (!stack)
		return out_of_memory(calls);
	stack->id = (struct call_stack){ .ctx = ctx, .irq_level = irq_level };
	stack->plain_ctx = ctx;
	stack->uses.hot = calls->stacks.count < HOT_STACKS;
	calls->stacks.items[calls->stacks.count++] = stack;
	return stack;
}

/* NULL if that thread has called nothing yet. */
static struct stack *known_stack(struct calls *calls, struct calls_cpu *cpu, uint64_t ctx)
{
	return ctx ? map_get(&calls->threads, ctx) : cpu->idle;
}

/* XRay has no idle threads: its thread 0 is one like any other. */
static struct stack *thread_stack(struct calls *calls, struct calls_cpu *cpu,
				  const struct tb_record *record)
{
	bool idle = !record->ctx && !is_from_xray(record);
	struct stack *stack = idle ? cpu->idle : map_get(&calls->threads, record->ctx);

	if (!stack) {
		stack = calls_new_stack(calls, record->ctx, 0);
		if (idle)
			cpu->idle = stack;
		else if (stack && !map_put(&calls->threads, record->ctx, stack))
			return out_of_memory(calls);
	}
	if (stack && !stack->id.thread && (record->ctx || idle))
		stack->id.thread = tb_trace_thread(calls->trace, record->cpu, record->ctx);
	return stack;
}

/* Having the CPU */

/* Call it before any event moves the stack's clocks. */
static void check_for_gap(struct calls *calls, struct calls_cpu *cpu, struct stack *stack,
			  uint32_t number)
{
	bool undisturbed = cpu->current == stack && stack->id.cpu == number;

	if (!undisturbed && (calls->context.summary.gaps_open ||
			     stack->gap_changes != calls->context.summary.gap_changes)) {
		stack_cut(&calls->context, stack);
		stack->paused = false;
	}
	if (stack->id.cpu != number && calls->cpus.items[stack->id.cpu].current == stack)
		calls->cpus.items[stack->id.cpu].current = NULL;
	stack->gap_changes = calls->context.summary.gap_changes;
	stack->id.cpu = number;
}

static void lose_cpu_time(struct calls *calls)
{
	calls->context.cpu_time_lost = true;
	for (size_t i = 0; i < calls->stacks.count; i++)
		stack_lose_track(calls->stacks.items[i]);
}

static void pause_stack(struct calls *calls, struct calls_cpu *cpu, struct stack *stack,
			const struct tb_record *record)
{
	if (stack && !stack->paused) {
		check_for_gap(calls, cpu, stack, record->cpu);
		stack_advance(stack, record);
		stack->paused = true;
	}
	cpu->current = NULL;
}

static void resume_stack(struct calls *calls, struct calls_cpu *cpu, struct stack *stack,
			 const struct tb_record *record)
{
	if (stack) {
		check_for_gap(calls, cpu, stack, record->cpu);
		/* The thread was switched in and never out, so a switch path lacks its hook. */
		if (!stack->paused)
			stack_lose_track(stack);
		stack_resume(stack, record);
		stack->paused = false;
	}
	cpu->current = stack;
}

/* An interrupt stays on its CPU, so a gap on another CPU hides none of its calls. */
static void resume_interrupted(struct calls *calls, struct calls_cpu *cpu,
			       const struct tb_record *record)
{
	struct stack *stack = cpu->depth ? cpu->levels[cpu->depth - 1].stack : cpu->interrupted;

	cpu->current = stack;
	resume_stack(calls, cpu, stack, record);
}

/* Interrupts */

static void open_level(struct calls *calls, struct calls_cpu *cpu, const struct tb_record *record,
		       uint64_t irq)
{
	struct irq_level *level = &cpu->levels[cpu->depth];
	struct stack *under = cpu->depth ? level[-1].stack : known_stack(calls, cpu, record->ctx);

	if (cpu->depth == MAX_IRQ_LEVELS)
		return;
	if (!level->stack)
		level->stack = calls_new_stack(calls, TB_UNKNOWN, cpu->depth + 1);
	if (!level->stack)
		return;

	if (!cpu->depth) {
		cpu->interrupted = under;
		/* A gap that began inside an interrupt has left its thread paused. */
		if (under && under->paused)
			check_for_gap(calls, cpu, under, record->cpu);
	}
	pause_stack(calls, cpu, under, record);
	cpu->depth++;
	level->irq = irq;
	resume_stack(calls, cpu, level->stack, record);
}

/* `record` is NULL where the end of the interrupts was not seen. */
static void close_levels(struct calls *calls, struct calls_cpu *cpu, uint32_t depth,
			 const struct tb_record *record)
{
	while (cpu->depth > depth) {
		struct stack *stack = cpu->levels[--cpu->depth].stack;

		if (record && !stack->paused)
			stack_advance(stack, record);
		stack_cut(&calls->context, stack);
		cpu->current = NULL;
	}
}

static void exit_irq(struct calls *calls, struct calls_cpu *cpu, const struct tb_record *record)
{
	for (uint32_t depth = cpu->depth; depth--;) {
		if (cpu->levels[depth].irq == record_irq(record) ||
		    cpu->levels[depth].irq == TB_UNKNOWN) {
			close_levels(calls, cpu, depth, record);
			resume_interrupted(calls, cpu, record);
			return;
		}
	}
}

/* Threads */

static void retire(struct calls *calls, struct stack *stack)
{
	stack_cut(&calls->context, stack);
	stack_release(stack);
	stack->retired = true;
	map_remove(&calls->threads, stack->id.ctx);
	for (struct calls_cpu *cpu = calls->cpus.items; cpu < calls->cpus.items + calls->cpus.count;
	     cpu++) {
		cpu->current = cpu->current == stack ? NULL : cpu->current;
		cpu->interrupted = cpu->interrupted == stack ? NULL : cpu->interrupted;
	}
}

static void switch_threads(struct calls *calls, struct calls_cpu *cpu,
			   const struct tb_record *record)
{
	struct stack *prev = known_stack(calls, cpu, record->ctx);

	calls->context.summary.scheduled = true;
	calls->context.cpu_time_lost = false;

	/* The thread was switched out and never in, so a switch path lacks its hook. */
	if (prev && prev->paused && !cpu->depth)
		stack_lose_track(prev);
	close_levels(calls, cpu, 0, record);
	pause_stack(calls, cpu, prev, record);
	if (prev && record->ctx && TB_KIND_DETAIL(record->kind) == TB_EXITED)
		retire(calls, prev);
	resume_stack(calls, cpu, known_stack(calls, cpu, record_thread(record)), record);
}

/*
 * A thread may go on calling after it has announced its exit, so its stack ends only on reuse. That
 * exit may be lost, and then the model tells that the id stands for another thread.
 */
static void note_life(struct calls *calls, const struct tb_record *record)
{
	struct stack *stack = map_get(&calls->threads, record_thread(record));

	if (!stack)
		return;
	if (record_type(record) == TB_EV_THREAD_EXIT)
		stack->exited = true;
	else if (stack->exited || stack->id.thread != tb_trace_thread(calls->trace, record->cpu,
								      record_thread(record)))
		retire(calls, stack);
}

/* Events */

/* With the class of interrupts off, a handler's own calls are all that shows of it. */
static bool level_is_implied(const struct calls_cpu *cpu)
{
	return cpu->depth && cpu->levels[cpu->depth - 1].irq == TB_UNKNOWN;
}

static struct stack *find_stack(struct calls *calls, struct calls_cpu *cpu,
				const struct tb_record *record)
{
	struct stack *stack;

	calls->context.summary.has_ticks |= !(record->flags & TB_RECORD_NO_TSC);
	if (record->kind & TB_ENTRY_IN_IRQ) {
		if (!cpu->depth)
			open_level(calls, cpu, record, TB_UNKNOWN);
		return cpu->depth ? cpu->levels[cpu->depth - 1].stack : NULL;
	}

	close_levels(calls, cpu, 0, NULL);
	stack = thread_stack(calls, cpu, record);
	if (!stack)
		return NULL;

	/* One of the two threads has come or gone with no switch logged. */
	if (cpu->current && cpu->current != stack)
		stack_lose_track(cpu->current);
	check_for_gap(calls, cpu, stack, record->cpu);
	if (stack->paused)
		stack_lose_track(stack);
	stack->paused = false;
	cpu->current = stack;
	return stack;
}

static inline void call_or_return(struct calls *calls, struct stack *stack,
				  const struct tb_record *record, bool enters)
{
	calls->context.summary.events++;
	stack->gap_changes = calls->context.summary.gap_changes;
	if (enters)
		stack_enter(&calls->context, stack, record);
	else
		stack_exit(&calls->context, stack, record);
}

static void function_event_elsewhere(struct calls *calls, struct calls_cpu *cpu,
				     const struct tb_record *record)
{
	struct stack *stack = find_stack(calls, cpu, record);

	if (!stack)
		return;
	stack_clip(stack, record);
	call_or_return(calls, stack, record,
		       record_type(record) == TB_EV_FUNCTION_ENTER ||
			       record_type(record) == TB_EV_FUNCTION_ENTER_ARGS);
	stack_clip(stack, record);
	if (stack->user.under_way)
		stack_note_call_in_user_mode(stack);
	if (level_is_implied(cpu) && !stack->depth) {
		close_levels(calls, cpu, cpu->depth - 1, record);
		resume_interrupted(calls, cpu, record);
	}
}

/* Whatever a thread logs shows that its calls are still open. */
static void note_progress(struct calls_cpu *cpu, const struct tb_record *record)
{
	if (cpu->current && cpu->current->id.ctx == record->ctx &&
	    !(record->flags & TB_RECORD_NO_CTX) && !(record->kind & TB_ENTRY_IN_IRQ))
		stack_advance(cpu->current, record);
}

static void change_mode(struct calls *calls, struct calls_cpu *cpu, const struct tb_record *record)
{
	struct stack *stack = record->ctx && !(record->flags & TB_RECORD_NO_CTX) &&
					      !(record->kind & TB_ENTRY_IN_IRQ)
				      ? find_stack(calls, cpu, record)
				      : NULL;

	if (!stack)
		return;
	stack_advance(stack, record);
	stack_change_mode(&calls->context, stack, record);
}

/* The model has given the CPU to another context, with no switch from the thread that had it. */
static void check_holder(struct calls *calls, struct calls_cpu *cpu, const struct tb_record *record)
{
	struct stack **held = cpu->depth ? &cpu->interrupted : &cpu->current;
	struct stack *stack = *held;

	if (!stack || stack->id.ctx == record->ctx || !stack->id.thread ||
	    !calls->context.summary.scheduled ||
	    trace_thread_state(calls->trace, stack->id.thread).status == THREAD_RUNNING)
		return;
	stack_lose_track(stack);
	*held = NULL;
}

static void other_event(struct calls *calls, struct calls_cpu *cpu, const struct tb_record *record)
{
	if (!(record->flags & TB_RECORD_NO_TSC))
		calls->last_tsc = record->tsc;
	if (!(record->flags & (TB_RECORD_IMPLIED | TB_RECORD_NO_CTX)))
		check_holder(calls, cpu, record);

	switch (record_type(record)) {
	case TB_EV_SWITCH:
	case TB_EV_HANDOFF:
		switch_threads(calls, cpu, record);
		break;
	case TB_EV_IRQ_ENTER:
		calls->saw_irq = true;
		open_level(calls, cpu, record, record_irq(record));
		break;
	case TB_EV_IRQ_EXIT:
		exit_irq(calls, cpu, record);
		break;
	case TB_EV_SYSCALL_ENTER:
	case TB_EV_SYSCALL_EXIT:
	case TB_EV_FAULT_ENTER:
	case TB_EV_FAULT_EXIT:
		change_mode(calls, cpu, record);
		break;
	case TB_EV_RESUME:
		if (!(record_control(record) & TB_CLASS_SCHED))
			lose_cpu_time(calls);
		break;
	case TB_EV_THREAD_CREATE:
	case TB_EV_THREAD_EXIT:
		note_life(calls, record);
		break;
	default:
		note_progress(cpu, record);
		break;
	}
}

static void clip_time(const struct call_consumer *consumer, struct tb_record *record)
{
	uint64_t time_ns =
		consumer->clip ? consumer->clip(consumer->user, record->time_ns) : record->time_ns;

	if (time_ns != record->time_ns)
		record->flags |= RECORD_CLIPPED;
	record->time_ns = time_ns;
}

static NEVER_INLINE void any_event(struct calls *calls, const struct tb_record *record)
{
	struct calls_cpu *cpu = array_at(&calls->cpus, record->cpu);
	const struct call_consumer *consumer = &calls->context.consumer;
	uint64_t hz = calls->context.meta->header.tsc_hz;
	struct tb_record timely = *record;

	if (!cpu) {
		out_of_memory(calls);
		return;
	}
	if (cpu->in_gap && !(record->flags & TB_RECORD_IMPLIED)) {
		cpu->in_gap = false;
		calls->context.summary.gaps_open--;
		calls->context.summary.gap_changes++;
	}

	/*
	 * XRay's threads may follow each other in a file, and the merge has flattened their times.
	 */
	if (record->flags & TB_RECORD_LATE && is_xray_record(record) && hz)
		timely.time_ns = xray_time_ns(record->tsc, hz);
	clip_time(consumer, &timely);
	if (is_function_event(record)) {
		function_event_elsewhere(calls, cpu, &timely);
		return;
	}

	other_event(calls, cpu, &timely);
	if (consumer->other)
		consumer->other(consumer->user, record);
}

static enum tb_next on_event_to_clip(void *user, const void *event)
{
	struct calls *calls = user;

	any_event(calls, event);
	return calls->next;
}

/* Whether it leaves every stack as it is, as most entries do where no function is traced. */
static inline bool concerns_no_stack(const struct calls *calls, const struct calls_cpu *cpu,
				     const struct tb_record *record)
{
	const uint32_t followed =
		TB_CLASS_SCHED | TB_CLASS_IRQ | TB_CLASS_SYSCALL | TB_CLASS_FUNCTION;
	uint32_t type = record_type(record);
	uint32_t class = type < EVENT_TYPE_ROWS ? event_types[type].class : TB_CLASS_USER;

	if (cpu->in_gap || calls->context.consumer.other || (cpu->depth && cpu->interrupted))
		return false;
	return (class & ~followed) || type == TB_EV_READY ||
	       (type == TB_EV_SWITCH && !cpu->depth && !cpu->idle && !calls->threads.count &&
		calls->context.summary.scheduled && !calls->context.cpu_time_lost);
}

/* Most events are a thread's plain entries and exits, on the stack that the CPU had last. */
static enum tb_next on_event(void *user, const void *event)
{
	const struct tb_record *record = event;
	uint32_t kind = record->kind & ~COUNTER_FLAGS;
	struct calls *calls = user;
	const struct calls_cpu *cpu =
		record->cpu < calls->cpus.count ? &calls->cpus.items[record->cpu] : NULL;
	struct stack *stack = cpu ? cpu->current : NULL;

	if ((kind == TB_EV_FUNCTION_ENTER || kind == TB_EV_FUNCTION_EXIT) && stack &&
	    stack->plain_ctx == record->ctx)
		call_or_return(calls, stack, record, kind == TB_EV_FUNCTION_ENTER);
	else if (!cpu || stack || !concerns_no_stack(calls, cpu, record))
		any_event(calls, record);
	else if (!(record->flags & TB_RECORD_NO_TSC))
		calls->last_tsc = record->tsc;
	return calls->next;
}

/* Each loop reads what the one before it has asked for. */
static enum tb_next on_upcoming(void *user, const void *event)
{
	const struct upcoming *upcoming = event;
	const struct stack *stacks[MAX_UPCOMING];
	const struct calls *calls = user;

	for (uint32_t i = 0; i < upcoming->count; i++)
		map_prefetch(&calls->threads, upcoming->threads[i]->id);
	for (uint32_t i = 0; i < upcoming->count; i++) {
		stacks[i] = map_get(&calls->threads, upcoming->threads[i]->id);
		prefetch_object(stacks[i]);
	}
	for (uint32_t i = 0; i < upcoming->count; i++) {
		if (stacks[i] && stacks[i]->depth)
			prefetch_object(&stacks[i]->calls[stacks[i]->depth - 1]);
	}
	return TB_CONTINUE;
}

/* Gaps */

static void lose_cpu(struct calls *calls, struct calls_cpu *cpu)
{
	close_levels(calls, cpu, 0, NULL);
	cpu->current = NULL;
}

static enum tb_next on_gap(void *user, const struct tb_gap *gap)
{
	struct calls *calls = user;

	if (!(gap->classes & TB_CLASS_FUNCTION)) {
		if (gap->classes & TB_CLASS_SCHED)
			lose_cpu_time(calls);
	} else if (!gap_lasts(gap)) {
		for (size_t i = 0; i < calls->cpus.count; i++)
			lose_cpu(calls, &calls->cpus.items[i]);
		calls->context.summary.gap_changes++;
	} else {
		struct calls_cpu *cpu = array_at(&calls->cpus, gap->cpu);

		if (!cpu) {
			out_of_memory(calls);
			return TB_STOP;
		}
		lose_cpu(calls, cpu);
		calls->context.summary.gaps_open += !cpu->in_gap;
		calls->context.summary.gap_changes++;
		cpu->in_gap = true;
	}
	return calls->next;
}

/* Whether the trace shows that the stack's open calls had not returned when it ended. */
static bool lasts_to_end(const struct calls *calls, const struct stack *stack)
{
	const struct calls_summary *summary = &calls->context.summary;
	const struct calls_cpu *cpu = &calls->cpus.items[stack->id.cpu];
	enum thread_status status;

	if (!summary->scheduled || stack->exited)
		return false;
	if (cpu->current == stack || stack->id.irq_level ||
	    (cpu->depth && cpu->interrupted == stack))
		return true;
	if (!stack->paused || !stack->id.thread || summary->gaps_open ||
	    stack->gap_changes != summary->gap_changes)
		return false;

	status = trace_thread_state(calls->trace, stack->id.thread).status;
	return status == THREAD_READY || status == THREAD_WAITING;
}

static void run_to_end(struct calls *calls)
{
	struct tb_record end = { .time_ns = tb_trace_info(calls->trace)->last_ns,
				 .tsc = calls->last_tsc };

	clip_time(&calls->context.consumer, &end);
	for (size_t i = 0; i < calls->stacks.count; i++)
		if (calls->stacks.items[i]->now_tsc > end.tsc)
			end.tsc = calls->stacks.items[i]->now_tsc;

	for (size_t i = 0; i < calls->stacks.count; i++) {
		struct stack *stack = calls->stacks.items[i];

		if (!stack->depth || stack->now_ns >= end.time_ns || !lasts_to_end(calls, stack))
			continue;

		/* The counters of a stack that is switched out gain nothing, and so stay known. */
		end.kind = stack->paused ? stack->counter_flags : 0;
		if (stack->paused)
			stack_resume(stack, &end);
		else
			stack_advance(stack, &end);
	}
}

static void on_end(void *user)
{
	struct calls *calls = user;

	/* Firmware with no threads loses the CPU only to interrupts. A process loses it unseen. */
	if (calls->saw_irq && !calls->threads.count && !calls->context.meta->header.pid)
		calls->context.summary.scheduled = true;

	run_to_end(calls);
	for (size_t i = 0; i < calls->stacks.count; i++)
		stack_cut(&calls->context, calls->stacks.items[i]);
	if (calls->context.summary.orphans)
		meta_warn(calls->context.meta,
			  "function exits skipped for want of their entries: %" PRIu64,
			  calls->context.summary.orphans);
	if (calls->context.consumer.end)
		calls->context.consumer.end(calls->context.consumer.user);
}

int calls_consume(struct tb_trace *trace, const struct call_consumer *consumer,
		  struct calls **result, struct tb_error *error)
{
	struct calls *calls = meta_add_part(trace_meta(trace), sizeof(*calls), release);
	struct tb_consumer entries = {
		.size = sizeof(entries),
		.user = calls,
		.event = consumer->clip ? on_event_to_clip : on_event,
		.gap = on_gap,
		.end = on_end,
	};
	int status = calls ? symbols_open(trace_meta(trace), error) : error_memory(error);

	if (status)
		return status;
	calls->trace = trace;
	calls->context.meta = trace_meta(trace);
	calls->context.consumer = *consumer;
	if (result)
		*result = calls;
	status = trace_on_slices(trace, &(struct slice_handlers){ calls, .upcoming = on_upcoming },
				 error);
	return status ? status : tb_trace_consume(trace, TB_STREAM_ENTRIES, &entries, error);
}

bool calls_release_thread(struct calls *calls, const struct tb_thread *thread)
{
	struct stack *stack = map_get(&calls->threads, thread->id);

	if (!stack || stack->id.thread != thread)
		return true;

	/* With no exit logged, it may be asleep in a call that will yet return. */
	if (stack->depth && !stack->exited)
		return false;
	retire(calls, stack);
	return true;
}

void calls_free_retired(struct calls *calls)
{
	size_t kept = 0;

	for (size_t i = 0; i < calls->stacks.count; i++) {
		if (calls->stacks.items[i]->retired)
			free(calls->stacks.items[i]);
		else
			calls->stacks.items[kept++] = calls->stacks.items[i];
	}
	calls->stacks.count = kept;
}

const struct calls_summary *calls_summary(const struct calls *calls)
{
	return &calls->context.summary;
}

int calls_found(const struct calls *calls, struct tb_error *error)
{
	if (calls->context.summary.events)
		return TB_OK;
	return error_set(
		error, TB_E_NO_DATA,
		"%s has no function events; build the code with -finstrument-functions, and leave the function class on",
		calls->context.meta->path);
}
