/* The scheduling model's steps for each entry. coverage.c has those for gaps and open ends. */
#include "reader/event/prior.h"
#include "reader/event/types.h"
#include "reader/sched/coverage.h"
#include "reader/sched/kernel_calls.h"
#include "reader/sched/locks.h"
#include "reader/sched/prior.h"
#include "reader/sched/scheduler_faults.h"
#include "reader/sched/thread_table.h"

/* A step that nearly every entry takes, and that is too short to be worth a call. */
#define HOT static ALWAYS_INLINE

/* More runs in a row than this, each with a ready event only after its start, show skew. */
#define MAX_DOUBTED_WAKES 3

#define JOINED_ROWS (1u << TB_STREAM_SWITCH_DATA | 1u << TB_STREAM_READY_DATA)
#define JOINED_WAITS (JOINED_ROWS | 1u << TB_STREAM_COMPACT_SWITCHES)

/* Whether any consumer takes joined rows. If not, only the states are kept, which is faster. */
static inline bool joins(const struct scheduler *scheduler)
{
	return scheduler->consumers->streams & JOINED_ROWS;
}

/* Ready events */

/* Tells of a ready event that took effect, but began no ready time that the trace shows. */
static NEVER_INLINE void count_wake(struct scheduler *scheduler, const struct thread *thread,
				    const struct tb_record *record)
{
	const struct wait_slice wake = { .thread = &thread->public,
					 .from_ns = record->time_ns,
					 .until_ns = record->time_ns,
					 .object = TB_UNKNOWN,
					 .cpu = thread->state.cpu,
					 .woken_on = record->cpu,
					 .ready = true };

	consumers_event(scheduler->consumers, STREAM_WAITS, &wake);
}

HOT void make_ready(struct scheduler *scheduler, struct thread *thread,
		    const struct tb_record *record)
{
	if (thread->state.status == THREAD_WAITING)
		end_wait(scheduler, thread, record->time_ns, true);
	else
		thread->left_ns = TB_UNKNOWN;
	thread->state.object = TB_UNKNOWN;
	thread->scheduled = true;
	go_off_cpu(scheduler, thread, THREAD_READY, record->time_ns);
	thread->woken_on = record->cpu;
	if (scheduler->open_gaps)
		count_wake(scheduler, thread, record);
}

static void credit_readier(struct tb_switch_data *row, const struct tb_ready_data *wake)
{
	row->readier = wake->readier;
	row->readier_name = wake->readier_name;
	row->readied_in_irq = wake->in_irq;
	row->readier_irq = wake->irq;
}

/*
 * A wake-up that comes after the switch that it caused is late, or shows that two clocks differ.
 * But if this run's wake-up may have gone unseen, it can as well be an early one for the next run,
 * and is credited to neither. False if it is surely not this run's.
 */
static bool pair_across_skew(struct scheduler *scheduler, struct thread *thread,
			     struct tb_ready_data *wake)
{
	struct cpu *other = known_cpu(scheduler, thread->state.cpu);

	if ((scheduler->one_clock && wake->time_ns >= thread->state.since_ns) ||
	    wake->cpu == thread->state.cpu || !other || !other->lacks_wake)
		return false;

	other->lacks_wake = false;
	thread->unwoken_ns = 0;
	if (other->may_have_wake && thread->doubted_wakes < MAX_DOUBTED_WAKES &&
	    wake->time_ns >= thread->state.since_ns) {
		thread->doubted_wakes++;
		thread->epoch = NO_EPOCH;
		return true;
	}

	credit_readier(&other->row, wake);
	wake->effect = TB_READY_WOKE;
	warn_early_run(scheduler, other->row.time_ns, other->index, wake->time_ns, wake->cpu);
	return true;
}

/* Whether the thread's present state began after this entry, which turned up late. */
static inline bool is_overtaken(const struct thread *thread, const struct tb_record *record)
{
	return (record->flags & TB_RECORD_LATE) && thread->state.since_ns != TB_UNKNOWN &&
	       record->time_ns < thread->state.since_ns;
}

static inline void log_ready(struct scheduler *scheduler, const struct cpu *cpu,
			     const struct tb_record *record, const struct thread *thread,
			     const struct thread *readier, struct tb_ready_data *wake)
{
	const struct interrupts *interrupts = &cpu->interrupts;

	wake->index = scheduler->readies++;
	wake->time_ns = record->time_ns;
	wake->number = record_number(record);
	wake->cpu = record->cpu;
	wake->flags = record->flags;
	wake->thread = &thread->public;
	wake->readier = readier ? &readier->public : NULL;
	wake->name = thread->public.name;
	wake->readier_name = readier ? readier->public.name : NULL;
	wake->in_irq = (record->kind & TB_ENTRY_IN_IRQ) | interrupts->depth;
	wake->irq = interrupts_innermost(interrupts);
	wake->latency_ns = TB_UNKNOWN;
}

/*
 * A ready event for an idle, ready or running thread, or a late one that the thread has left
 * behind. For a running thread it is remembered.
 */
static NEVER_INLINE void on_needless_ready(struct scheduler *scheduler, const struct cpu *cpu,
					   const struct tb_record *record, struct thread *thread,
					   const struct thread *readier)
{
	struct tb_ready_data wake = { .effect = TB_READY_REDUNDANT };

	log_ready(scheduler, cpu, record, thread, readier, &wake);
	/* It was ready earlier than the event that has been credited says. */
	if (thread->state.status == THREAD_READY && thread->woken_on != TB_ALL_CPUS &&
	    is_overtaken(thread, record)) {
		end_wait(scheduler, thread, thread->state.since_ns, false);
		finish_wake(scheduler, thread);
		lose_state(thread);
	}
	if (!thread->public.id || thread->state.status != THREAD_RUNNING ||
	    pair_across_skew(scheduler, thread, &wake) || is_overtaken(thread, record)) {
		if (wake.effect == TB_READY_WOKE)
			count_wake(scheduler, thread, record);
		consumers_event(scheduler->consumers, TB_STREAM_READY_DATA, &wake);
		return;
	}

	finish_wake(scheduler, thread);
	thread->wake = wake;
	thread->has_wake = true;
}

HOT void on_ready(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record)
{
	const struct thread *readier = cpu->context;
	struct thread *thread = target(scheduler, cpu, record_thread(record));
	enum thread_status status;

	if (!thread)
		return;
	scheduler->has_readies = true;
	status = thread->state.status;
	if (!thread->public.id || status == THREAD_READY || status == THREAD_RUNNING ||
	    is_overtaken(thread, record)) {
		on_needless_ready(scheduler, cpu, record, thread, readier);
		return;
	}

	finish_wake(scheduler, thread);
	make_ready(scheduler, thread, record);
	if (joins(scheduler)) {
		log_ready(scheduler, cpu, record, thread, readier, &thread->wake);
		thread->wake.effect = TB_READY_WOKE;
		thread->has_wake = true;
	}
}

/* Switches */

HOT void end_row(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record)
{
	struct tb_switch_data *row = &cpu->row;

	row->end_state = TB_KIND_DETAIL(record->kind);
	row->run_ns = elapsed_ns(scheduler->meta, row->time_ns, record->time_ns);
	if (saw_all_irqs(cpu) && row->run_ns != TB_UNKNOWN)
		row->irq_ns = cpu->interrupts.total_ns - cpu->irq_ns_then;
	row->pmc[0] = counters_gain(&cpu->counters, &cpu->counters_then, 0);
	row->pmc[1] = counters_gain(&cpu->counters, &cpu->counters_then, 1);
	row->counter_set = counters_set(&cpu->counters);
	consumers_event(scheduler->consumers, TB_STREAM_SWITCH_DATA, row);
}

HOT void end_run(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record,
		 uint32_t reason)
{
	struct run_slice run;

	if (cpu->has_row && cpu->running->state.cpu != record->cpu)
		warn_overlap(scheduler, cpu->running, record);
	if (cpu->has_row && joins(scheduler))
		end_row(scheduler, cpu, record);
	if (!consumers_want(scheduler->consumers, STREAM_RUNS))
		return;

	describe_run(cpu, record->time_ns, &run);
	run.end_state = reason;
	run.end_seen = true;
	consumers_event(scheduler->consumers, STREAM_RUNS, &run);
}

/* The ready event that seemed to come in the thread's run came after its switch-out. */
static NEVER_INLINE void wake_after_late_switch(struct scheduler *scheduler, struct thread *thread)
{
	const struct tb_record ready = { .time_ns = thread->wake.time_ns, .cpu = thread->wake.cpu };

	if (thread->state.status != THREAD_WAITING)
		return;
	make_ready(scheduler, thread, &ready);
	thread->wake.effect = TB_READY_WOKE;
}

HOT void leave(struct scheduler *scheduler, struct thread *thread, const struct tb_record *record,
	       uint32_t reason)
{
	/* It has been switched in elsewhere already, by a CPU whose clock is behind. */
	if (thread->state.status == THREAD_RUNNING && thread->state.cpu != record->cpu)
		return;

	thread->maybe_woken = thread->epoch != scheduler->epoch;
	if (!state_is_wait(reason))
		finish_wake(scheduler, thread);
	thread->left_ns = record->time_ns;
	thread->left_cpu = record->cpu;
	thread->left_state = TB_KIND_DETAIL(record->kind);
	thread->state.reason = reason;
	thread->state.cpu = record->cpu;
	if (reason == TB_EXITED) {
		modes_exit(scheduler, thread, record->time_ns);
		end_life(thread, record->time_ns);
	} else if (reason == TB_STATE_NOT_LOGGED) {
		thread->state.since_ns = record->time_ns;
		lose_state(thread);
	} else {
		go_off_cpu(scheduler, thread, state_is_wait(reason) ? THREAD_WAITING : THREAD_READY,
			   record->time_ns);
	}
	if (thread->has_wake && thread->wake.time_ns > record->time_ns)
		wake_after_late_switch(scheduler, thread);
}

/* Fills in what came before the run of a thread that was ready. */
HOT void join_wait(struct scheduler *scheduler, struct tb_switch_data *row, struct thread *thread)
{
	row->ready_ns = elapsed_across_ns(scheduler->meta, thread->state.since_ns,
					  since_cpu(thread), row->time_ns, row->cpu);
	if (thread->left_ns != TB_UNKNOWN) {
		row->wait_ns = elapsed_across_ns(scheduler->meta, thread->left_ns, thread->left_cpu,
						 thread->state.since_ns, since_cpu(thread));
		row->wait_state = thread->left_state;
	}
	if (thread->has_wake) {
		credit_readier(row, &thread->wake);
		thread->wake.latency_ns = row->ready_ns;
	}
}

/* A thread comes in that left to wait, and has had no ready event since. */
static NEVER_INLINE void arrive_unwoken(struct scheduler *scheduler, struct cpu *cpu,
					struct thread *thread)
{
	if (thread->has_wake) {
		/* The ready event came in its last run, so it has been ready ever since it left. */
		end_wait(scheduler, thread, 0, true);
		thread->state.status = THREAD_READY;
		thread->woken_on = thread->wake.cpu;
		thread->wake.effect = TB_READY_DEFERRED;
	} else {
		cpu->row.wait_state = thread->left_state;
		cpu->lacks_wake = true;
		cpu->may_have_wake =
			thread->maybe_woken || thread->left_ns == thread->adopted_until_ns;
		thread->unwoken_ns =
			thread->maybe_woken || scheduler->one_clock ? 0 : cpu->row.time_ns;
		scheduler->has_unwoken_runs = true;
	}
	thread->state.object = TB_UNKNOWN;
}

/*
 * A ready event may not be this run's: if the switch is late and precedes it; or if the last run
 * had none, and another CPU gave this one nearer to that run, as when the clocks are skewed.
 */
static NEVER_INLINE void check_wake(struct scheduler *scheduler, struct cpu *cpu,
				    struct thread *thread)
{
	const uint64_t ready_ns = thread->state.since_ns;
	const uint64_t unwoken_ns = thread->unwoken_ns;
	const uint64_t now_ns = cpu->row.time_ns;

	thread->unwoken_ns = 0;
	if (thread->state.status != THREAD_READY)
		return;
	if (ready_ns <= now_ns) {
		if (thread->woken_on == TB_ALL_CPUS || thread->woken_on == thread->left_cpu ||
		    thread->left_ns == TB_UNKNOWN || !unwoken_ns ||
		    ready_ns - unwoken_ns >= now_ns - ready_ns)
			return;
		warn_early_run(scheduler, unwoken_ns, thread->left_cpu, ready_ns, thread->woken_on);
		thread->unwoken_ns = now_ns;
		cpu->lacks_wake = true;
		cpu->may_have_wake = false;
	}

	end_wait(scheduler, thread, ready_ns, false);
	lose_state(thread);
}

HOT void arrive(struct scheduler *scheduler, struct cpu *cpu, struct thread *thread)
{
	if (thread->unwoken_ns || (cpu->row.flags & TB_RECORD_LATE))
		check_wake(scheduler, cpu, thread);
	if (thread->state.status == THREAD_WAITING)
		arrive_unwoken(scheduler, cpu, thread);
	if (thread->state.status == THREAD_READY) {
		thread->state.cpu = cpu->index;
		thread->doubted_wakes = 0;
		if (scheduler->consumers->streams & JOINED_WAITS)
			join_wait(scheduler, &cpu->row, thread);
		end_wait(scheduler, thread, cpu->row.time_ns, true);
	}
	finish_wake(scheduler, thread);
}

/* The part of the row that the switch itself gives, and that the compact form needs. */
static inline void log_switch(struct tb_switch_data *row, const struct tb_record *record,
			      const struct tb_thread *prev, const struct tb_thread *next)
{
	row->time_ns = record->time_ns;
	row->number = record_number(record);
	row->cpu = record->cpu;
	row->flags = record->flags;
	row->prev = prev;
	row->next = next;
	row->prev_priority = record_priority(record);
	row->next_priority = next->priority;
	row->prev_state = TB_KIND_DETAIL(record->kind);
	row->wait_ns = TB_UNKNOWN;
}

static inline void start_join(struct scheduler *scheduler, struct tb_switch_data *row)
{
	row->index = scheduler->switches++;
	row->readier = NULL;
	row->prev_name = row->prev->name;
	row->next_name = row->next->name;
	row->readier_name = NULL;
	row->wait_state = TB_UNKNOWN_STATE;
	row->end_state = TB_UNKNOWN_STATE;
	row->readied_in_irq = false;
	row->readier_irq = TB_UNKNOWN;
	row->ready_ns = TB_UNKNOWN;
	row->run_ns = TB_UNKNOWN;
	row->irq_ns = TB_UNKNOWN;
	row->pmc[0] = TB_UNKNOWN;
	row->pmc[1] = TB_UNKNOWN;
}

/* A switch from another thread than the last one switched in. False if memory ran out. */
static NEVER_INLINE bool find_outgoing(struct scheduler *scheduler, struct cpu *cpu,
				       const struct tb_record *record)
{
	struct thread *prev = actor(scheduler, cpu, record->ctx);

	scheduler->sched_class = CLASS_ON;
	if (cpu->switched_in && cpu->switched_in->public.id != record->ctx)
		warn_unhooked(scheduler, cpu, record);
	if (prev && prev != cpu->running)
		coverage_adopt(scheduler, cpu, prev, record);
	if (prev)
		prev->adopted_until_ns = record->time_ns;
	return prev;
}

HOT void on_switch(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record)
{
	uint32_t reason = TB_KIND_DETAIL(record->kind);
	struct thread *prev;
	struct thread *next;

	if ((!cpu->has_row || cpu->running->public.id != record->ctx) &&
	    !find_outgoing(scheduler, cpu, record))
		return;
	prev = cpu->running;
	if (cpu->interrupts.depth || cpu->interrupts.cut_count) {
		struct irq_scene scene = irq_scene_at(scheduler, cpu, record->time_ns);

		interrupts_switch(&cpu->interrupts, &scene);
	}
	cpu->interrupts.depth_known = true;

	if (prev->state.object != TB_UNKNOWN && state_is_wait(reason))
		reason = locks_wait_reason(scheduler, prev, reason);
	end_run(scheduler, cpu, record, reason);
	cpu->running = NULL;
	leave(scheduler, prev, record, reason);
	next = target(scheduler, cpu, record_thread(record));
	cpu->has_row = next;
	if (!next)
		return;

	prev->public.priority = record_priority(record);
	next->public.priority = record_next_priority(record);
	log_switch(&cpu->row, record, &prev->public, &next->public);
	if (joins(scheduler))
		start_join(scheduler, &cpu->row);
	cpu->lacks_wake = false;
	if (next->public.id)
		arrive(scheduler, cpu, next);

	start_running(scheduler, next, cpu, record->time_ns);
	begin_run(cpu, next, record->time_ns);
	cpu->switched_in = next;
	cpu->context = next;
}

static NEVER_INLINE void on_handoff(struct scheduler *scheduler, struct cpu *cpu,
				    const struct tb_record *record)
{
	on_ready(scheduler, cpu, record);
	on_switch(scheduler, cpu, record);
}

/* Other entries */

HOT void on_irq_enter(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record)
{
	struct irq_scene scene = irq_scene_at(scheduler, cpu, record->time_ns);

	interrupts_enter(&cpu->interrupts, &scene, record_irq(record),
			 cpu->context ? &cpu->context->public : NULL);
}

HOT void on_irq_exit(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record)
{
	struct irq_scene scene = irq_scene_at(scheduler, cpu, record->time_ns);

	interrupts_exit(&cpu->interrupts, &scene, record_irq(record));
}

static NEVER_INLINE void on_other(struct scheduler *scheduler, struct cpu *cpu,
				  const struct tb_record *record)
{
	struct thread *thread;

	switch (record_type(record)) {
	case TB_EV_HANDOFF:
		on_handoff(scheduler, cpu, record);
		break;
	case TB_EV_FREEZE:
		scheduler->has_freeze = true;
		if (record_is_late(record))
			prior_late(scheduler, cpu, record);
		break;
	case RECORD_PRIOR_STATE:
		prior_state(scheduler, cpu, record);
		break;
	case TB_EV_MUTE:
	case TB_EV_UNMUTE:
		coverage_mute(scheduler, record);
		break;
	case TB_EV_RESUME:
		cpu->interrupts.masked =
			cpu->interrupts.muted || !(record_control(record) & TB_CLASS_IRQ);
		scheduler->sched_class =
			record_control(record) & TB_CLASS_SCHED ? CLASS_ON : CLASS_OFF;
		break;
	case TB_EV_BLOCK:
		if (scheduler->has_ipc_calls)
			ipc_entry(scheduler, cpu, record);
		/* fall through */
	case TB_EV_LOCK_ACQUIRE:
	case TB_EV_LOCK_RELEASE:
	case TB_EV_IPC_SEND:
	case TB_EV_IPC_RECEIVE:
		locks_entry(scheduler, cpu->interrupts.depth ? NULL : cpu->context, record);
		break;
	case TB_EV_IPC_CALL:
	case TB_EV_IPC_CALL_THREAD:
	case TB_EV_IPC_DELIVER:
	case TB_EV_IPC_REPLY:
		ipc_entry(scheduler, cpu, record);
		break;
	case TB_EV_SYSCALL_ENTER:
	case TB_EV_SYSCALL_EXIT:
	case TB_EV_FAULT_ENTER:
	case TB_EV_FAULT_EXIT:
	case TB_EV_LEND_TIME:
	case TB_EV_THREAD_SPACE:
		modes_entry(scheduler, cpu, record);
		break;
	case TB_EV_THREAD_CREATE:
		thread_table_create(scheduler, record);
		break;
	case TB_EV_THREAD_NAME:
		thread_table_rename(scheduler, cpu, record);
		break;
	case TB_EV_THREAD_EXIT:
		thread_table_exit(scheduler, cpu, record);
		thread = actor(scheduler, cpu, record_thread(record));
		if (thread && thread->state.status == THREAD_EXITED)
			modes_exit(scheduler, thread, record->time_ns);
		break;
	case TB_EV_THREAD_SUSPEND:
		thread_table_suspend(scheduler, cpu, record);
		break;
	case TB_EV_STACK_FREE: /* it may be the first to tell of its thread */
		actor(scheduler, cpu, record_thread(record));
		break;
	case TB_EV_THREAD_PRIORITY:
		thread = actor(scheduler, cpu, record_thread(record));
		if (thread)
			thread->public.priority = record_priority(record);
		break;
	default:
		break;
	}
}

HOT void take_entry(struct scheduler *scheduler, const struct tb_record *record)
{
	struct cpu *cpu = known_cpu(scheduler, record->cpu);
	uint32_t type = record_type(record);

	if (!cpu)
		cpu = scheduler_cpu(scheduler, record->cpu);
	if (!cpu)
		return;

	if (!(record->flags & (TB_RECORD_IMPLIED | TB_RECORD_NO_CTX)) && cpu->context &&
	    cpu->context->public.id == record->ctx)
		count_entry(scheduler, cpu, record);
	else if (!(record->flags & TB_RECORD_IMPLIED))
		coverage_context(scheduler, cpu, record);

	if (!type_may_affect_model(type) && type != TB_EV_STACK_FREE)
		return;
	if (type == TB_EV_SWITCH)
		on_switch(scheduler, cpu, record);
	else if (type == TB_EV_READY)
		on_ready(scheduler, cpu, record);
	else if (type == TB_EV_IRQ_ENTER)
		on_irq_enter(scheduler, cpu, record);
	else if (type == TB_EV_IRQ_EXIT)
		on_irq_exit(scheduler, cpu, record);
	else
		on_other(scheduler, cpu, record);
}

void scheduler_entry(struct scheduler *scheduler, const struct tb_record *record)
{
	take_entry(scheduler, record);
}

void scheduler_entries(struct scheduler *scheduler, const struct tb_record *const *records,
		       size_t count)
{
	struct consumers *consumers = scheduler->consumers;

	for (const struct tb_record *const *end = records + count;
	     records < end && !consumers->stopped; records++) {
		take_entry(scheduler, *records);
		consumers_event(consumers, TB_STREAM_ENTRIES, *records);
	}
}
