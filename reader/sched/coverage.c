/*
 * Where the scheduling model's knowledge begins and ends.
 *
 * An entry's context shows who holds the CPU, and that holds until a switch, a gap or the end of
 * the trace. A gap on any CPU may hide a switch or a ready event of any thread that is not running,
 * so it ends every wait and ready time. Those threads are on a list that the gap empties, so a gap
 * costs no more than the changes of state since the one before.
 */
#include "reader/sched/coverage.h"

#include "reader/event/muted.h"
#include "reader/event/payload.h"
#include "reader/sched/kernel_calls.h"
#include "reader/sched/locks.h"
#include "reader/sched/thread_table.h"

/* Ends the CPU's run where the trace stops showing it. */
static void lose_run(struct scheduler *scheduler, struct cpu *cpu, uint64_t until_ns)
{
	struct thread *thread = cpu->running;
	struct irq_scene scene = irq_scene_at(scheduler, cpu, until_ns);
	struct run_slice run;

	if (!thread)
		return;
	interrupts_new_run(&cpu->interrupts, &scene);
	describe_run(cpu, cpu->interrupts.sliced_ns, &run);
	consumers_event(scheduler->consumers, STREAM_RUNS, &run);

	cpu->running = NULL;
	cpu->lacks_wake = false;
	if (thread->state.status == THREAD_RUNNING && thread->state.cpu == cpu->index) {
		lose_state(thread);
		finish_wake(scheduler, thread);
	}
	if (cpu->has_row)
		consumers_event(scheduler->consumers, TB_STREAM_SWITCH_DATA, &cpu->row);
	cpu->has_row = false;
}

static void begin_unseen_run(struct scheduler *scheduler, struct cpu *cpu, struct thread *thread,
			     uint64_t from_ns)
{
	bool was_ready = thread->state.status == THREAD_READY;

	begin_run(cpu, thread, from_ns);
	if (thread->state.status == THREAD_RUNNING)
		return;

	/* How much of that ready time it has spent running is not known. */
	if (was_ready && thread->public.id)
		end_wait(scheduler, thread, thread->state.since_ns, false);
	finish_wake(scheduler, thread);
	start_running(scheduler, thread, cpu, from_ns);
	thread->state.object = TB_UNKNOWN;
	if (was_ready || scheduler->epoch != FIRST_EPOCH)
		thread->epoch = NO_EPOCH;
}

/*
 * A ring that has lost nothing shows that its CPU did not switch before its first entry. But an
 * idle CPU may have been offline until then, and an import does not say what each CPU lost.
 */
static bool ran_from_start(const struct scheduler *scheduler, const struct cpu *cpu,
			   const struct thread *thread)
{
	return !cpu->info.events && !cpu->info.gaps && !scheduler->has_break &&
	       !scheduler->one_clock && thread->state.since_ns == TB_UNKNOWN &&
	       !scheduler->meta->header.pid && thread->public.id;
}

void coverage_adopt(struct scheduler *scheduler, struct cpu *cpu, struct thread *thread,
		    const struct tb_record *record)
{
	uint64_t from_ns =
		ran_from_start(scheduler, cpu, thread) ? scheduler->first_ns : record->time_ns;
	struct irq_scene scene;

	/* The counters have since been read in another thread, so the old run's gain is unknown. */
	cpu->counters_then.breaks[0]--;
	cpu->counters_then.breaks[1]--;
	lose_run(scheduler, cpu, cpu->shown_ns);

	scene = irq_scene_at(scheduler, cpu, from_ns);
	interrupts_new_run(&cpu->interrupts, &scene);
	begin_unseen_run(scheduler, cpu, thread, from_ns);
	cpu->context = thread;
}

/* Between two entries a thread is known to keep its CPU only if a switch would have been logged. */
static bool switches_are_traced(const struct scheduler *scheduler)
{
	return scheduler->sched_class == CLASS_UNSEEN
		       ? scheduler->meta->header.control & TB_CLASS_SCHED
		       : scheduler->sched_class == CLASS_ON;
}

static bool shows_holder(const struct scheduler *scheduler, const struct cpu *cpu,
			 const struct thread *thread, const struct tb_record *record)
{
	uint32_t type = record_type(record);

	if (tb_is_switch(type))
		return true;
	if (type == TB_EV_RESUME ? !(record_control(record) & TB_CLASS_SCHED)
				 : !switches_are_traced(scheduler))
		return false;

	/* A kernel may log a switch a moment before its own idea of the context changes. */
	if (cpu->has_row && cpu->row.prev == &thread->public)
		return false;

	/* In a process, a thread that Linux alone schedules may log on any ring. */
	if (!scheduler->meta->header.pid)
		return true;
	return !cpu->has_row && (thread->scheduled || !thread->public.id ||
				 ((type == TB_EV_IRQ_ENTER || type == TB_EV_IRQ_EXIT) &&
				  !may_be_linux_thread(scheduler, thread->public.id)));
}

/* A CPU's first entry, or its first after a gap. */
static void resume_cpu(struct scheduler *scheduler, struct cpu *cpu, uint64_t now_ns)
{
	if (!cpu->info.events)
		cpu->info.first_ns = now_ns;
	if (scheduler->first_ns == TB_UNKNOWN)
		scheduler->first_ns = now_ns;
	if (cpu->status == CPU_IN_GAP) {
		locks_gap(scheduler, now_ns, false);
		scheduler->open_gaps--;
		scheduler->gap_end_ns[WATCHED_SYSCALL] = scheduler->gap_end_ns[WATCHED_IPC] =
			now_ns;
	}
	cpu->status = CPU_TRACED;
	if (cpu->full)
		thread_table_set_full(scheduler, cpu, false);
}

void coverage_context(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record)
{
	struct thread *thread =
		record->flags & TB_RECORD_NO_CTX ? NULL : actor(scheduler, cpu, record->ctx);
	bool resumes = cpu->status != CPU_TRACED;
	bool adopts =
		thread && thread != cpu->running && shows_holder(scheduler, cpu, thread, record);

	if (cpu->running && cpu->context == cpu->running)
		cpu->shown_ns = cpu->info.last_ns;
	if (resumes)
		resume_cpu(scheduler, cpu, record->time_ns);

	if (adopts)
		coverage_adopt(scheduler, cpu, thread, record);
	else if (resumes)
		cpu->interrupts.sliced_ns = record->time_ns;
	cpu->context = thread;

	count_entry(scheduler, cpu, record);
	if (adopts)
		cpu->counters_then = cpu->counters.now;
}

/* Gaps */

static void break_cpu(struct scheduler *scheduler, struct cpu *cpu, uint32_t classes,
		      uint64_t until_ns)
{
	if (classes & TB_CLASS_IRQ) {
		struct irq_scene scene = irq_scene_at(scheduler, cpu, until_ns);

		interrupts_gap(&cpu->interrupts, &scene);
	}
	if (classes & TB_CLASS_SCHED) {
		lose_run(scheduler, cpu, until_ns);
		cpu->context = NULL;
		cpu->switched_in = NULL;
		cpu->counters.last_flags = 0;
	}
}

/* The slice of a thread that is ready or waiting, up to `until_ns`. False if none is known. */
static bool describe_open_wait(const struct scheduler *scheduler, const struct thread *thread,
			       uint64_t until_ns, struct wait_slice *wait)
{
	enum thread_status status = thread->state.status;

	describe_wait(thread, until_ns, false, wait);
	return thread->public.id && (status == THREAD_READY ||
				     (status == THREAD_WAITING && !lacks_ready_hook(scheduler)));
}

static void lose_waits(struct scheduler *scheduler, uint64_t until_ns)
{
	struct thread *thread;

	while ((thread = scheduler->off_cpu)) {
		struct wait_slice wait;

		scheduler->off_cpu = thread->next_off_cpu;
		thread->listed = false;
		if (describe_open_wait(scheduler, thread, until_ns, &wait))
			consumers_event(scheduler->consumers, STREAM_WAITS, &wait);
		if (thread->state.status == THREAD_READY || thread->state.status == THREAD_WAITING)
			lose_state(thread);
	}
}

static void note_lasting_gap(struct scheduler *scheduler, struct cpu *cpu, const struct tb_gap *gap)
{
	if (cpu->status != CPU_IN_GAP) {
		cpu->status = CPU_IN_GAP;
		scheduler->open_gaps++;
	}

	/*
	 * A CPU that was seen to be silent until a gap that never ends takes nothing from the
	 * others.
	 */
	if (!cpu->info.events && gap->until_ns > scheduler->common_ns &&
	    (gap->from_ns == TB_UNKNOWN || gap->until_ns != TB_UNKNOWN))
		scheduler->common_ns = gap->until_ns;
	if (gap->cause == TB_GAP_DROPPED && gap->until_ns == TB_UNKNOWN)
		thread_table_set_full(scheduler, cpu, true);
}

/*
 * A pause is dated by the first entry that notes its end. If a wrapped ring has lost an earlier
 * such entry, the pause lies anywhere in the silence of a CPU that has logged nothing since before
 * the wrap.
 */
static uint64_t break_begins_ns(const struct scheduler *scheduler, const struct cpu *cpu,
				const struct tb_gap *gap, uint64_t from_ns)
{
	bool undated = gap->cause == TB_GAP_PAUSED && !scheduler->has_freeze && cpu->info.events &&
		       cpu->info.last_ns < scheduler->common_ns;

	return undated ? earlier(from_ns, cpu->info.last_ns) : from_ns;
}

static void note_break(struct scheduler *scheduler, const struct tb_gap *gap)
{
	uint64_t end_ns = gap->until_ns == TB_UNKNOWN ? gap->time_ns : gap->until_ns;

	if (gap->classes & (TB_CLASS_SCHED | TB_CLASS_SYSCALL))
		scheduler->break_ns = scheduler->gap_end_ns[WATCHED_SYSCALL] = end_ns;
	if (gap->classes & (TB_CLASS_SCHED | TB_CLASS_IPC))
		scheduler->gap_end_ns[WATCHED_IPC] = end_ns;
}

void scheduler_gap(struct scheduler *scheduler, const struct tb_gap *gap)
{
	struct cpu *cpu = gap->cpu == TB_ALL_CPUS ? NULL : scheduler_cpu(scheduler, gap->cpu);
	uint64_t from_ns = gap->from_ns == TB_UNKNOWN ? 0 : gap->from_ns;

	/* No slice may end after the last entry, whatever a damaged source says of its gap. */
	if (from_ns > scheduler->last_ns)
		from_ns = scheduler->last_ns;

	if (cpu) {
		cpu->info.gaps++;
		cpu->info.lost += gap->count == TB_UNKNOWN ? 0 : gap->count;
		break_cpu(scheduler, cpu, gap->classes,
			  later(from_ns, cpu->info.events ? cpu->info.last_ns : 0));
	}
	for (size_t i = 0; !cpu && i < scheduler->cpus.count; i++)
		if (scheduler->cpus.items[i])
			break_cpu(
				scheduler, scheduler->cpus.items[i], gap->classes,
				break_begins_ns(scheduler, scheduler->cpus.items[i], gap, from_ns));
	scheduler->has_freeze &= gap->cause != TB_GAP_PAUSED;
	if (!cpu || !gap_lasts(gap))
		note_break(scheduler, gap);
	if (gap->classes & TB_CLASS_LOCK)
		locks_gap(scheduler, from_ns, !cpu);

	if (!(gap->classes & TB_CLASS_SCHED))
		return;
	lose_waits(scheduler, from_ns);
	scheduler->epoch++;
	if (cpu && gap_lasts(gap))
		note_lasting_gap(scheduler, cpu, gap);
	else
		scheduler->has_break = true;
}

void coverage_mute(struct scheduler *scheduler, const struct tb_record *record)
{
	uint32_t kind = TB_KIND_DETAIL(record->kind);

	meta_note_muted(scheduler->meta, kind, record_muted_id(record));
	for (size_t i = 0; kind == TB_NAME_IRQ && i < scheduler->cpus.count; i++) {
		struct cpu *cpu = scheduler->cpus.items[i];

		if (cpu)
			cpu->interrupts.muted = cpu->interrupts.masked = true;
	}
}

/* The end */

static void visit_cpu(struct scheduler *scheduler, struct cpu *cpu, uint64_t end_ns,
		      const struct slice_handlers *handlers)
{
	struct irq_scene scene = irq_scene_at(scheduler, cpu, later(end_ns, cpu->info.last_ns));
	struct run_slice run;

	if (handlers->irq)
		interrupts_visit_open(&cpu->interrupts, &scene, handlers);
	if (handlers->run && cpu->running) {
		describe_run(cpu, scene.now_ns, &run);
		handlers->run(handlers->user, &run);
	}
}

void scheduler_visit_open(struct scheduler *scheduler, const struct slice_handlers *handlers)
{
	uint64_t end_ns = scheduler->last_ns;

	for (size_t i = 0; i < scheduler->cpus.count; i++)
		if (scheduler->cpus.items[i] && scheduler->cpus.items[i]->info.events)
			visit_cpu(scheduler, scheduler->cpus.items[i], end_ns, handlers);

	for (const struct thread *thread = scheduler->off_cpu; thread && handlers->wait;
	     thread = thread->next_off_cpu) {
		struct wait_slice wait;

		if (describe_open_wait(scheduler, thread, end_ns, &wait))
			handlers->wait(handlers->user, &wait);
	}
	if (handlers->hold)
		locks_visit_open(scheduler, end_ns, handlers);
	modes_visit_open(scheduler, handlers);
}

void scheduler_end(struct scheduler *scheduler)
{
	for (uint32_t i = 0; i < scheduler->cpus.count; i++) {
		struct cpu *cpu = scheduler->cpus.items[i];

		if (cpu && cpu->has_row)
			consumers_event(scheduler->consumers, TB_STREAM_SWITCH_DATA, &cpu->row);
		if (cpu)
			interrupts_check_cut(&cpu->interrupts, scheduler->meta, i);
	}

	/* A thread keeps its wake-up, which tells who readied it when the trace has ended. */
	for (size_t i = 0; i < scheduler->threads.count; i++)
		if (scheduler->threads.items[i]->has_wake)
			consumers_event(scheduler->consumers, TB_STREAM_READY_DATA,
					&scheduler->threads.items[i]->wake);
}
