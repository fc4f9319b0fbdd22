/*
 * The rule for system calls and faults. An exit belongs to its thread's open call, so one with no
 * entry, as in fork's child, is no interval. A call that ends its thread ends with that thread.
 */
#include <stdlib.h>

#include "reader/analysis/intervals/rule.h"
#include "reader/base/must.h"
#include "reader/event/types.h"

/* A system call, and the faults in it. With more, the exits of the faults are not logged. */
#define MAX_KERNEL_ENTRIES 5u

struct kernel_entry {
	uint32_t type;
	uint32_t cpu;
	uint32_t depth; /* among faults */
	bool hidden;
	uint64_t number; /* or the cause */
	uint64_t address;
	uint64_t from_ns;
	uint64_t ip;
	struct cpu_reading reading;
};

struct kernel_visit {
	const struct tb_thread *thread;
	uint32_t depth;
	bool listed;
	struct kernel_entry entries[MAX_KERNEL_ENTRIES];
};

struct syscall_state {
	struct intervals *intervals;
	ARRAY(struct kernel_visit *) visits; /* by tb_thread.index; NULL until it has one */
	ARRAY(struct kernel_visit *) listed; /* those that have had an entry since the last gap */
};

static struct kernel_visit *visit_of(const struct syscall_state *state,
				     const struct tb_thread *thread)
{
	return thread && thread->index < state->visits.count ? state->visits.items[thread->index]
							     : NULL;
}

static struct interval interval_for(const struct syscall_state *state,
				    const struct tb_thread *thread,
				    const struct kernel_entry *entry, uint64_t until_ns)
{
	bool is_call = entry->type == TB_EV_SYSCALL_ENTER;
	const struct subject subject = { entry->number, entry->number,
					 meta_name(state->intervals->meta,
						   is_call ? TB_NAME_SYSCALL : TB_NAME_FAULT,
						   entry->number) };
	struct interval interval = interval_of(is_call ? INTERVAL_SYSCALL : INTERVAL_FAULT, subject,
					       entry->from_ns, later(entry->from_ns, until_ns));

	interval.thread = thread;
	interval.ip = entry->ip;
	interval.depth = entry->depth;
	interval.hidden = entry->hidden;
	interval.cpu = interval.far_cpu = entry->cpu;
	interval.detail.kernel.address = entry->address;
	interval.detail.kernel.has_result = false;
	return interval;
}

static void time_on_cpu(const struct syscall_state *state, const struct kernel_entry *entry,
			struct interval *interval)
{
	const struct cpu_reading now = cpu_clocks_read(&state->intervals->clocks, interval->thread,
						       interval->far_cpu, interval->until_ns);

	set_cpu_time(interval, &entry->reading, &now);
}

/* Those from `depth` up lasted until `shown_ns` at least. */
static void lose_entries(struct syscall_state *state, struct kernel_visit *visit, uint32_t depth,
			 uint64_t shown_ns)
{
	while (visit->depth > depth) {
		struct interval interval = interval_for(state, visit->thread,
							&visit->entries[--visit->depth], shown_ns);

		interval.most = TB_UNKNOWN;
		intervals_give(state->intervals, &interval);
	}
}

/* On RISC-V, Linux's return from a signal's handler can be told only by the call that it ends. */
static void set_result(struct interval *call, const struct tb_record *exit)
{
	uint32_t detail = TB_KIND_DETAIL(exit->kind);

	if (detail == TB_SYSCALL_NO_RESULT ||
	    (call->subject.name && !strcmp(call->subject.name, "rt_sigreturn")))
		return;
	call->detail.kernel.result = record_result(exit);
	call->detail.kernel.has_result = true;
	if (record_result(exit) < 0)
		call->outcome =
			detail == TB_SYSCALL_INTERRUPTED ? OUTCOME_UNJUDGED : OUTCOME_FAILED;
}

/* `record` is the innermost entry's own exit, or its thread's. */
static void end_entry(struct syscall_state *state, struct kernel_visit *visit,
		      const struct tb_record *record)
{
	const struct kernel_entry *entry = &visit->entries[--visit->depth];
	struct interval interval = interval_for(state, visit->thread, entry, record->time_ns);

	interval.far_cpu = record->cpu;
	if (record_type(record) == TB_EV_SYSCALL_EXIT)
		set_result(&interval, record);
	time_on_cpu(state, entry, &interval);
	intervals_give(state->intervals, &interval);
}

static struct kernel_entry entry_of(const struct tb_record *record)
{
	bool is_call = record_type(record) == TB_EV_SYSCALL_ENTER;

	return (struct kernel_entry){
		.type = record_type(record),
		.cpu = record->cpu,
		.hidden = record->flags & TB_RECORD_HIDDEN,
		.number = is_call ? record_syscall(record) : record_fault_cause(record),
		.address = is_call ? TB_UNKNOWN : record_fault_address(record),
		.from_ns = record->time_ns,
		.ip = record_ip(record),
	};
}

static uint32_t syscall_depth(const struct kernel_visit *visit)
{
	return visit->depth && visit->entries[0].type == TB_EV_SYSCALL_ENTER;
}

static void on_enter(struct syscall_state *state, const struct tb_thread *thread,
		     const struct tb_record *record)
{
	struct kernel_visit **place = must(array_at(&state->visits, thread->index));
	struct kernel_visit *visit = *place ? *place : (*place = must(calloc(1, sizeof(**place))));
	struct kernel_entry *entry;

	if (record_type(record) == TB_EV_SYSCALL_ENTER)
		lose_entries(state, visit, 0, 0);
	else if (visit->depth == MAX_KERNEL_ENTRIES)
		lose_entries(state, visit, syscall_depth(visit), 0);
	if (!visit->listed)
		*must(array_push(&state->listed)) = visit;
	visit->listed = true;
	visit->thread = thread;

	entry = &visit->entries[visit->depth];
	*entry = entry_of(record);
	entry->depth = visit->depth - syscall_depth(visit);
	visit->depth++;
	if (!state->intervals->lengths_only)
		entry->reading = cpu_clocks_read(&state->intervals->clocks, thread, record->cpu,
						 record->time_ns);
}

/* One that has no exit, or no thread to pair it in, is only counted. */
static void count_fault(struct syscall_state *state, const struct tb_thread *thread,
			const struct tb_record *record)
{
	const struct kernel_entry entry = entry_of(record);
	struct interval interval = interval_for(state, thread, &entry, 0);

	interval.most = TB_UNKNOWN;
	intervals_give(state->intervals, &interval);
}

static void take_own_entry(struct syscall_state *state, const struct tb_record *record)
{
	const struct tb_thread *thread = logging_thread(state->intervals, record);
	struct kernel_visit *visit = visit_of(state, thread);
	uint32_t type = record_type(record);

	if (type == TB_EV_SYSCALL_EXIT) {
		if (visit)
			lose_entries(state, visit, syscall_depth(visit), 0);
		if (visit && visit->depth)
			end_entry(state, visit, record);
	} else if (type == TB_EV_FAULT_EXIT) {
		if (visit && visit->depth > syscall_depth(visit))
			end_entry(state, visit, record);
	} else if (type == TB_EV_FAULT || !thread) {
		count_fault(state, thread, record);
	} else {
		on_enter(state, thread, record);
	}
}

static void end_if_exited(struct syscall_state *state, const struct tb_thread *thread,
			  const struct tb_record *record)
{
	struct kernel_visit *visit = visit_of(state, thread);

	if (visit && trace_thread_state(state->intervals->trace, thread).status == THREAD_EXITED)
		while (visit->depth)
			end_entry(state, visit, record);
}

static NEVER_INLINE void take_entry(struct syscall_state *state, const struct tb_record *record)
{
	struct tb_trace *trace = state->intervals->trace;

	if (event_type(record->kind)->class == TB_CLASS_SYSCALL)
		take_own_entry(state, record);
	else if (record_type(record) == TB_EV_THREAD_EXIT)
		end_if_exited(state, tb_trace_thread(trace, record->cpu, record_thread(record)),
			      record);
	else if (record_is_switch(record) && TB_KIND_DETAIL(record->kind) == TB_EXITED &&
		 trace_run(trace, record->cpu))
		end_if_exited(state, trace_run(trace, record->cpu)->prev, record);
}

static void on_entry(void *user, const struct tb_record *record)
{
	struct syscall_state *state = user;
	uint32_t type = record_type(record);

	if (state->visits.count || type == TB_EV_SYSCALL_ENTER || type == TB_EV_FAULT_ENTER ||
	    type == TB_EV_FAULT)
		take_entry(state, record);
	if (state->visits.count)
		intervals_watch(state->intervals, INTERVAL_SYSCALL);
}

/* While a CPU is in a gap, a thread that is not seen to run may return there. */
static enum tb_next on_run(void *user, const void *slice)
{
	const struct run_slice *run = slice;
	struct syscall_state *state = user;
	struct kernel_visit *visit = visit_of(state, run->thread);

	if (visit && visit->depth && run->end_state != TB_EXITED &&
	    trace_in_gap(state->intervals->trace))
		lose_entries(state, visit, 0, run->until_ns);
	return TB_CONTINUE;
}

static enum tb_next on_gap(void *user, const struct tb_gap *gap)
{
	struct syscall_state *state = user;
	struct intervals *intervals = state->intervals;
	size_t kept = 0;

	if (!(gap->classes & TB_CLASS_SYSCALL))
		return TB_CONTINUE;
	for (size_t i = 0; i < state->listed.count; i++) {
		struct kernel_visit *visit = state->listed.items[i];

		visit->listed = visit->depth && gap_lasts(gap) &&
				trace_thread_state(intervals->trace, visit->thread).status ==
					THREAD_RUNNING;
		if (visit->listed)
			state->listed.items[kept++] = visit;
		else
			lose_entries(state, visit, 0, gap_begins_ns(intervals, gap));
	}
	state->listed.count = kept;
	return TB_CONTINUE;
}

static void visit_open(void *user)
{
	struct syscall_state *state = user;
	struct intervals *intervals = state->intervals;

	for (size_t i = 0; i < state->listed.count; i++) {
		const struct kernel_visit *visit = state->listed.items[i];

		for (uint32_t depth = 0; depth < visit->depth; depth++) {
			const struct kernel_entry *entry = &visit->entries[depth];
			/* Its id may have passed to another thread, at a time that is not known. */
			bool lives = tb_trace_thread(intervals->trace, 0, visit->thread->id) ==
				     visit->thread;
			struct interval interval =
				interval_for(state, visit->thread, entry,
					     lives ? intervals_now_ns(intervals) : 0);

			interval.open = true;
			if (lives)
				time_on_cpu(state, entry, &interval);
			intervals_give(intervals, &interval);
		}
	}
}

static bool release(void *user, const struct tb_thread *thread)
{
	struct kernel_visit *visit = visit_of(user, thread);

	if (visit)
		lose_entries(user, visit, 0, 0);
	return true;
}

static void free_state(void *user)
{
	struct syscall_state *state = user;

	for (size_t i = 0; i < state->visits.count; i++)
		free(state->visits.items[i]);
	free(state->visits.items);
	free(state->listed.items);
}

static void carry_visit(struct carrier *carrier, const struct intervals *intervals,
			struct kernel_visit *visit)
{
	CARRIES(struct kernel_visit);
	CARRIES(struct kernel_entry);
	NOT_CARRIED(visit->thread, visit->listed);
	CARRY_BELOW(carrier, visit->depth, MAX_KERNEL_ENTRIES + 1);
	for (struct kernel_entry *entry = visit->entries; entry < visit->entries + visit->depth;
	     entry++) {
		CARRY(carrier, entry->type, entry->depth, entry->hidden, entry->number,
		      entry->address, entry->from_ns, entry->ip);
		CARRY_CPU(carrier, entry->cpu);
		carry_cpu_reading(carrier, intervals, &entry->reading);
	}
}

/* One that is not listed has nothing open. */
static void carry_state(struct carrier *carrier, void *user)
{
	struct syscall_state *state = user;

	CARRIES(struct syscall_state);
	for (size_t i = 0; carrier->loading && i < state->visits.count; i++) {
		if (state->visits.items[i]) {
			state->visits.items[i]->listed = false;
			state->visits.items[i]->depth = 0;
		}
	}

	CARRY_LENGTH(carrier, &state->listed);
	for (size_t i = 0; i < state->listed.count; i++) {
		const struct tb_thread *thread = carry_thread(
			carrier, carrier->loading ? NULL : state->listed.items[i]->thread);
		struct kernel_visit **visit;

		if (!carry_require(carrier, thread))
			return;
		visit = must(array_at(&state->visits, thread->index));
		state->listed.items[i] = *visit =
			must(carry_object(carrier, *visit, sizeof(**visit)));
		(*visit)->thread = thread;
		(*visit)->listed = true;
		carry_visit(carrier, state->intervals, *visit);
	}
}

const struct interval_rule syscall_rule = {
	.kinds = KIND_BIT(INTERVAL_SYSCALL) | KIND_BIT(INTERVAL_FAULT),
	.classes = TB_CLASS_SYSCALL,
	.clocks = CLOCKS_READINGS,
	.state_bytes = sizeof(struct syscall_state),
	.entry = on_entry,
	.entry_types = { TB_EV_SYSCALL_ENTER, TB_EV_FAULT_ENTER, TB_EV_FAULT },
	.gap = on_gap,
	.slices = { .run = on_run },
	.visit_open = visit_open,
	.release = release,
	.free = free_state,
	.name = "system calls",
	.carry = carry_state,
};
