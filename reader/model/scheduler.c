/*
 * The scheduling model.
 *
 * A gap on any CPU may hide a switch or a ready event of any thread that is not running. Rather
 * than visit every thread, a gap steps an epoch, and a thread's state counts only if it has the
 * present one.
 */
#include "reader/base/record.h"
#include "reader/model/roster.h"
#include "reader/model/scheduler_faults.h"

/* A step that nearly every entry takes, and that is too short to be worth a call. */
#define HOT static ALWAYS_INLINE

/* Whether anyone takes joined rows. If not, the states are kept and most of each row is spared. */
static inline bool joins(const struct scheduler *scheduler)
{
	return scheduler->consumers->streams &
	       (1u << TB_STREAM_SWITCH_DATA | 1u << TB_STREAM_READY_DATA);
}

HOT struct thread *context_of(struct scheduler *scheduler, struct cpu *cpu,
			      const struct tb_record *record)
{
	return record->flags & TB_RECORD_NO_CTX ? NULL : actor(scheduler, cpu, record->ctx);
}

/* Ready events */

static inline void make_ready(struct scheduler *scheduler, struct thread *thread,
			      enum thread_status status, uint64_t now_ns)
{
	if (status != THREAD_WAITING)
		thread->left_ns = TB_UNKNOWN;
	become(scheduler, thread, THREAD_READY, now_ns);
}

static void credit_readier(struct tb_switch_data *row, const struct tb_ready_data *wake)
{
	row->readier = wake->readier;
	row->readier_name = wake->readier_name;
	row->readied_in_irq = wake->in_irq;
	row->readier_irq = wake->irq;
}

/* A wake-up that comes after the switch that it caused shows that two CPUs' clocks differ. */
static bool pair_across_skew(struct scheduler *scheduler, struct thread *thread,
			     struct tb_ready_data *wake)
{
	struct cpu *other = known_cpu(scheduler, thread->state.cpu);

	if (scheduler->one_clock || wake->cpu == thread->state.cpu || !other || !other->lacks_wake)
		return false;

	other->lacks_wake = false;
	credit_readier(&other->row, wake);
	wake->effect = TB_READY_WOKE;
	warn_early_run(scheduler, &other->row, wake);
	return true;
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

/* A ready event for an idle, ready or running thread. For the last it is remembered. */
static NEVER_INLINE void on_needless_ready(struct scheduler *scheduler, const struct cpu *cpu,
					   const struct tb_record *record, struct thread *thread,
					   const struct thread *readier)
{
	struct tb_ready_data wake = { .effect = TB_READY_REDUNDANT };

	log_ready(scheduler, cpu, record, thread, readier, &wake);
	if (!thread->public.id || thread->state.status != THREAD_RUNNING ||
	    pair_across_skew(scheduler, thread, &wake)) {
		consumers_event(scheduler->consumers, TB_STREAM_READY_DATA, &wake);
		return;
	}

	finish_wake(scheduler, thread);
	thread->wake = wake;
	thread->has_wake = true;
}

HOT void on_ready(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record)
{
	struct thread *readier = context_of(scheduler, cpu, record);
	struct thread *thread = target(scheduler, cpu, record->words[0]);
	enum thread_status status;

	if (!thread)
		return;
	status = status_of(scheduler, thread);
	if (!thread->public.id || status == THREAD_READY || status == THREAD_RUNNING) {
		on_needless_ready(scheduler, cpu, record, thread, readier);
		return;
	}

	finish_wake(scheduler, thread);
	make_ready(scheduler, thread, status, record->time_ns);
	if (joins(scheduler)) {
		log_ready(scheduler, cpu, record, thread, readier, &thread->wake);
		thread->wake.effect = TB_READY_WOKE;
		thread->has_wake = true;
	}
}

/* Switches */

/* Ends the CPU's run with nothing known of its end. */
static void abandon_run(struct scheduler *scheduler, struct cpu *cpu)
{
	struct thread *thread = cpu->running;

	if (!thread)
		return;
	cpu->running = NULL;
	cpu->lacks_wake = false;
	if (thread->state.status == THREAD_RUNNING && thread->state.cpu == cpu->row.cpu) {
		thread->state.status = THREAD_UNKNOWN;
		finish_wake(scheduler, thread);
	}
	consumers_event(scheduler->consumers, TB_STREAM_SWITCH_DATA, &cpu->row);
}

HOT void end_run(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record)
{
	struct tb_switch_data *row = &cpu->row;

	if (!cpu->running)
		return;
	if (cpu->running->public.id != record->ctx) {
		warn_unhooked(scheduler, cpu, record);
		abandon_run(scheduler, cpu);
		return;
	}

	if (cpu->running->state.cpu != record->cpu)
		warn_overlap(scheduler, cpu->running, record);
	if (!joins(scheduler))
		return;

	row->end_state = TB_KIND_DETAIL(record->kind);
	row->run_ns = elapsed_ns(scheduler->meta, row->time_ns, record->time_ns);
	if (cpu->irq_doubts_then == cpu->interrupts.doubts && !cpu->interrupts.masked &&
	    row->run_ns != TB_UNKNOWN)
		row->irq_ns = cpu->interrupts.total_ns - cpu->irq_ns_then;
	row->pmc[0] = counters_gain(&cpu->counters, &cpu->counters_then, 0);
	row->pmc[1] = counters_gain(&cpu->counters, &cpu->counters_then, 1);
	row->counter_set = counters_set(&cpu->counters);
	consumers_event(scheduler->consumers, TB_STREAM_SWITCH_DATA, row);
}

HOT void leave(struct scheduler *scheduler, struct thread *thread, const struct tb_record *record)
{
	uint32_t state = TB_KIND_DETAIL(record->kind);
	bool was_running = thread->state.status == THREAD_RUNNING;

	/* It has been switched in elsewhere already, by a CPU whose clock is behind. */
	if (was_running && thread->state.cpu != record->cpu)
		return;

	if (was_running)
		thread->maybe_woken = thread->epoch != scheduler->epoch;
	else
		thread->maybe_woken = thread->has_wake || scheduler->epoch != FIRST_EPOCH;
	if (!was_running || !state_is_wait(state))
		finish_wake(scheduler, thread);
	thread->left_ns = record->time_ns;
	thread->state.reason = state;
	thread->state.cpu = record->cpu;
	become(scheduler, thread,
	       state == TB_EXITED     ? THREAD_EXITED
	       : state_is_wait(state) ? THREAD_WAITING
				      : THREAD_READY,
	       record->time_ns);
}

/* Fills in what came before the run. */
HOT void arrive(struct scheduler *scheduler, struct cpu *cpu, struct thread *thread)
{
	enum thread_status status = status_of(scheduler, thread);
	struct tb_switch_data *row = &cpu->row;

	if (status == THREAD_READY || (status == THREAD_WAITING && thread->has_wake)) {
		row->ready_ns = elapsed_ns(scheduler->meta, thread->state.since_ns, row->time_ns);
		if (thread->left_ns != TB_UNKNOWN) {
			row->wait_ns = elapsed_ns(scheduler->meta, thread->left_ns,
						  thread->state.since_ns);
			row->wait_state = thread->state.reason;
		}
		if (thread->has_wake) {
			credit_readier(row, &thread->wake);
			thread->wake.latency_ns = row->ready_ns;
			if (status == THREAD_WAITING)
				thread->wake.effect = TB_READY_DEFERRED;
		}
	} else if (status == THREAD_WAITING) {
		row->wait_state = thread->state.reason;
		cpu->lacks_wake = !thread->maybe_woken;
	}
	finish_wake(scheduler, thread);
}

static struct irq_scene scene_of(struct scheduler *scheduler, struct cpu *cpu,
				 const struct tb_record *record)
{
	return (struct irq_scene){ scheduler->meta, scheduler->consumers, &cpu->counters,
				   record->cpu, record->time_ns };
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
	row->prev_priority = (int16_t)record->words[1];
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

HOT void on_switch(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record)
{
	struct thread *prev = actor(scheduler, cpu, record->ctx);
	struct thread *next;

	if (cpu->interrupts.depth || cpu->interrupts.cut_count) {
		struct irq_scene scene = scene_of(scheduler, cpu, record);

		interrupts_switch(&cpu->interrupts, &scene);
	}
	cpu->interrupts.depth_known = true;
	end_run(scheduler, cpu, record);
	cpu->running = NULL;
	if (prev)
		leave(scheduler, prev, record);
	next = target(scheduler, cpu, record->words[0]);
	if (!prev || !next)
		return;

	prev->public.priority = (int16_t)record->words[1];
	next->public.priority = (int16_t)(record->words[1] >> 16);
	log_switch(&cpu->row, record, &prev->public, &next->public);
	if (joins(scheduler))
		start_join(scheduler, &cpu->row);
	cpu->lacks_wake = false;
	if (next->public.id)
		arrive(scheduler, cpu, next);

	become(scheduler, next, THREAD_RUNNING, record->time_ns);
	next->state.cpu = record->cpu;
	next->state.object = TB_UNKNOWN;
	cpu->running = next;
	cpu->counters_then = cpu->counters.now;
	cpu->irq_ns_then = cpu->interrupts.total_ns;
	cpu->irq_doubts_then = cpu->interrupts.doubts;
}

/* Other entries */

/* All that the later types show is that their thread exists. */
HOT void note_context(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record)
{
	if (!cpu->noted || cpu->noted->public.id != record->ctx)
		cpu->noted = context_of(scheduler, cpu, record);
}

HOT void on_irq_enter(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record)
{
	struct irq_scene scene = scene_of(scheduler, cpu, record);
	struct thread *thread = context_of(scheduler, cpu, record);

	interrupts_enter(&cpu->interrupts, &scene, record->words[0],
			 thread ? &thread->public : NULL);
}

HOT void on_irq_exit(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record)
{
	struct irq_scene scene = scene_of(scheduler, cpu, record);

	context_of(scheduler, cpu, record);
	interrupts_exit(&cpu->interrupts, &scene, record->words[0]);
}

static NEVER_INLINE void on_other(struct scheduler *scheduler, struct cpu *cpu,
				  const struct tb_record *record)
{
	struct thread *thread = context_of(scheduler, cpu, record);

	switch (record_type(record)) {
	case TB_EV_RESUME:
		cpu->interrupts.masked = !(record->words[1] & TB_CLASS_IRQ);
		break;
	case TB_EV_BLOCK:
		if (thread)
			thread->state.object = record->words[0];
		break;
	case TB_EV_THREAD_CREATE:
		roster_create(scheduler, record);
		break;
	case TB_EV_THREAD_NAME:
		roster_rename(scheduler, cpu, record);
		break;
	case TB_EV_THREAD_EXIT:
		roster_exit(scheduler, cpu, record);
		break;
	case TB_EV_THREAD_SUSPEND:
		roster_suspend(scheduler, cpu, record);
		break;
	case TB_EV_THREAD_PRIORITY:
		thread = actor(scheduler, cpu, record->words[0]);
		if (thread)
			thread->public.priority = (int16_t)record->words[1];
		break;
	default:
		break;
	}
}

/* In a process, a thread that the scheduler does not run may log too, with counters of its own. */
static inline bool is_bystander(const struct cpu *cpu, const struct tb_record *record)
{
	uint32_t type = record_type(record);

	return cpu->running && cpu->running->public.id != record->ctx && type != TB_EV_SWITCH &&
	       type != TB_EV_IRQ_ENTER && type != TB_EV_IRQ_EXIT;
}

/* A CPU's first entry, or its first after a gap. */
static NEVER_INLINE void resume_cpu(struct scheduler *scheduler, struct cpu *cpu, uint64_t now_ns)
{
	if (!cpu->info.events)
		cpu->info.first_ns = now_ns;
	if (scheduler->first_ns == TB_UNKNOWN)
		scheduler->first_ns = now_ns;
	scheduler->open_gaps -= cpu->status == CPU_IN_GAP;
	cpu->status = CPU_TRACED;
	if (cpu->full)
		roster_set_full(scheduler, cpu, false);
}

HOT void count_entry(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record)
{
	if (__builtin_expect(cpu->status != CPU_TRACED, false))
		resume_cpu(scheduler, cpu, record->time_ns);
	cpu->info.events++;
	cpu->info.delivered += record->slots + !record->slots;
	cpu->info.last_ns = record->time_ns;
	scheduler->last_ns = record->time_ns;

	if (((record->kind & COUNTER_FLAGS) | cpu->counters.last_flags) &&
	    !is_bystander(cpu, record))
		counters_advance(&cpu->counters, record);
}

HOT void take_entry(struct scheduler *scheduler, const struct tb_record *record)
{
	struct cpu *cpu = known_cpu(scheduler, record->cpu);
	uint32_t type = record_type(record);

	if (!cpu)
		cpu = scheduler_cpu(scheduler, record->cpu);
	if (!cpu)
		return;
	if (!(record->flags & TB_RECORD_IMPLIED))
		count_entry(scheduler, cpu, record);

	if (type > TB_EV_BLOCK)
		note_context(scheduler, cpu, record);
	else if (type == TB_EV_SWITCH)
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

/* Gaps */

static void break_cpu(struct scheduler *scheduler, struct cpu *cpu, uint32_t classes)
{
	if (classes & TB_CLASS_IRQ)
		interrupts_gap(&cpu->interrupts);
	if (classes & TB_CLASS_SCHED) {
		abandon_run(scheduler, cpu);
		cpu->counters.last_flags = 0;
	}
}

void scheduler_gap(struct scheduler *scheduler, const struct tb_gap *gap)
{
	struct cpu *cpu = gap->cpu == TB_ALL_CPUS ? NULL : scheduler_cpu(scheduler, gap->cpu);
	bool lasts = cpu && gap_lasts(gap);

	if (cpu) {
		cpu->info.gaps++;
		cpu->info.lost += gap->count == TB_UNKNOWN ? 0 : gap->count;
		break_cpu(scheduler, cpu, gap->classes);
	}
	for (size_t i = 0; !cpu && i < scheduler->cpus.count; i++)
		if (scheduler->cpus.items[i])
			break_cpu(scheduler, scheduler->cpus.items[i], gap->classes);

	if (!(gap->classes & TB_CLASS_SCHED))
		return;
	scheduler->epoch++;
	if (lasts && cpu->status != CPU_IN_GAP) {
		cpu->status = CPU_IN_GAP;
		scheduler->open_gaps++;
	}
	if (lasts && !cpu->info.events && gap->until_ns > scheduler->common_ns)
		scheduler->common_ns = gap->until_ns;
	if (lasts && gap->cause == TB_GAP_DROPPED && gap->until_ns == TB_UNKNOWN)
		roster_set_full(scheduler, cpu, true);
}

void scheduler_end(struct scheduler *scheduler)
{
	for (uint32_t i = 0; i < scheduler->cpus.count; i++) {
		struct cpu *cpu = scheduler->cpus.items[i];

		if (cpu && cpu->running)
			consumers_event(scheduler->consumers, TB_STREAM_SWITCH_DATA, &cpu->row);
		if (cpu)
			interrupts_check_cut(&cpu->interrupts, scheduler->meta, i);
	}
	for (size_t i = 0; i < scheduler->threads.count; i++)
		finish_wake(scheduler, scheduler->threads.items[i]);
}
