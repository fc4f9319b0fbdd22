/* The scheduler's threads and CPUs: finding them, and the steps that change their states. */
#ifndef READER_SCHED_THREAD_TABLE_H
#define READER_SCHED_THREAD_TABLE_H

#include "reader/event/record.h"
#include "reader/sched/scheduler.h"

#define NO_EPOCH 0
#define FIRST_EPOCH 1
#define LINUX_MAX_TID (1u << 22)

/* A new life for `id`. Like all here that give a thread, it gives NULL only if memory ran out. */
struct thread *thread_table_add(struct scheduler *scheduler, uint64_t id);

void thread_table_create(struct scheduler *scheduler, const struct tb_record *record);
void thread_table_rename(struct scheduler *scheduler, struct cpu *cpu,
			 const struct tb_record *record);
void thread_table_suspend(struct scheduler *scheduler, struct cpu *cpu,
			  const struct tb_record *record);
void thread_table_exit(struct scheduler *scheduler, struct cpu *cpu,
		       const struct tb_record *record);

/* Sets cpu->full, and with it the scheduler's full_ns. */
void thread_table_set_full(struct scheduler *scheduler, struct cpu *cpu, bool full);

static inline struct thread *thread_of(const struct scheduler *scheduler,
				       const struct tb_thread *public)
{
	return scheduler->threads.items[public->index];
}

/* In a process, a context is the thread's tid until the program sets another. */
static inline bool may_be_linux_thread(const struct scheduler *scheduler, uint64_t id)
{
	return id >= scheduler->meta->header.pid && id <= LINUX_MAX_TID;
}

/* Without ready events, a thread that left to wait may be ready by now. */
static inline bool lacks_ready_hook(const struct scheduler *scheduler)
{
	return scheduler->has_unwoken_runs && !scheduler->has_readies;
}

static inline struct cpu *known_cpu(const struct scheduler *scheduler, uint32_t index)
{
	return index < scheduler->cpus.count ? scheduler->cpus.items[index] : NULL;
}

/* The thread that is doing something. Even one that has exited may, until it is switched out. */
static inline struct thread *actor(struct scheduler *scheduler, struct cpu *cpu, uint64_t id)
{
	struct thread *thread;

	if (cpu->running && cpu->running->public.id == id)
		return cpu->running;
	thread = id ? map_get(&scheduler->by_id, id) : cpu->idle;
	if (!thread)
		thread = thread_table_add(scheduler, id);
	if (!id)
		cpu->idle = thread;
	return thread;
}

/* The thread that something is done to: after an exit, its id belongs to a new one. */
static inline struct thread *target(struct scheduler *scheduler, struct cpu *cpu, uint64_t id)
{
	struct thread *thread = actor(scheduler, cpu, id);

	return thread && thread->state.status == THREAD_EXITED && id
		       ? thread_table_add(scheduler, id)
		       : thread;
}

static inline void lose_state(struct thread *thread)
{
	thread->state.status = THREAD_UNKNOWN;
	thread->state.object = TB_UNKNOWN;
}

static inline void end_life(struct thread *thread, uint64_t now_ns)
{
	thread->state.status = THREAD_EXITED;
	thread->state.since_ns = now_ns;
	thread->state.object = TB_UNKNOWN;
}

/* Makes it ready or waiting. While any CPU is in a gap it may run there, so that is not known. */
static inline void go_off_cpu(struct scheduler *scheduler, struct thread *thread,
			      enum thread_status status, uint64_t now_ns)
{
	thread->state.status = status;
	thread->state.since_ns = now_ns;
	thread->woken_on = TB_ALL_CPUS;
	if (scheduler->open_gaps) {
		lose_state(thread);
	} else if (!thread->listed) {
		thread->listed = true;
		thread->next_off_cpu = scheduler->off_cpu;
		scheduler->off_cpu = thread;
	}
}

/* The CPU whose entry began the thread's wait or ready time. */
static inline uint32_t since_cpu(const struct thread *thread)
{
	return thread->state.since_ns == thread->left_ns ? thread->left_cpu : thread->woken_on;
}

static inline void describe_wait(const struct thread *thread, uint64_t until_ns, bool end_seen,
				 struct wait_slice *wait)
{
	wait->thread = &thread->public;
	wait->from_ns = thread->state.since_ns;
	wait->until_ns = later(thread->state.since_ns, until_ns);
	wait->object = thread->state.object;
	wait->reason = thread->state.reason;
	wait->cpu = thread->state.cpu;
	wait->woken_on = thread->woken_on;
	wait->from_cpu = since_cpu(thread);
	wait->ready = thread->state.status != THREAD_WAITING;
	wait->end_seen = end_seen;
}

/* Delivers the wait or the ready time that the thread is in. */
static inline void end_wait(struct scheduler *scheduler, const struct thread *thread,
			    uint64_t until_ns, bool end_seen)
{
	struct wait_slice wait;

	if (!consumers_want(scheduler->consumers, STREAM_WAITS))
		return;
	describe_wait(thread, until_ns, end_seen, &wait);
	consumers_event(scheduler->consumers, STREAM_WAITS, &wait);
}

static inline void start_running(const struct scheduler *scheduler, struct thread *thread,
				 const struct cpu *cpu, uint64_t now_ns)
{
	thread->state.status = THREAD_RUNNING;
	thread->state.since_ns = now_ns;
	thread->state.cpu = cpu->index;
	thread->epoch = scheduler->open_gaps ? NO_EPOCH : scheduler->epoch;
	thread->scheduled = true;
}

static inline void begin_run(struct cpu *cpu, struct thread *thread, uint64_t now_ns)
{
	cpu->running = thread;
	cpu->run_ns = now_ns;
	cpu->counters_then = cpu->counters.now;
	cpu->irq_ns_then = cpu->interrupts.total_ns;
	cpu->irq_doubts_then = cpu->interrupts.doubts;
}

static inline bool saw_all_irqs(const struct cpu *cpu)
{
	return cpu->irq_doubts_then == cpu->interrupts.doubts && !cpu->interrupts.masked;
}

/* The run under way, up to `until_ns`, with no end seen. */
static inline void describe_run(const struct cpu *cpu, uint64_t until_ns, struct run_slice *run)
{
	run->thread = &cpu->running->public;
	run->from_ns = cpu->run_ns;
	run->until_ns = later(cpu->run_ns, until_ns);
	run->pmc[0] = counters_gain(&cpu->counters, &cpu->counters_then, 0);
	run->pmc[1] = counters_gain(&cpu->counters, &cpu->counters_then, 1);
	run->counter_set = counters_set(&cpu->counters);
	run->cpu = cpu->index;
	run->end_state = TB_UNKNOWN_STATE;
	run->begin_seen = cpu->has_row;
	run->end_seen = false;
	run->irqs_seen = saw_all_irqs(cpu);
}

static inline struct irq_scene irq_scene_at(struct scheduler *scheduler, const struct cpu *cpu,
					    uint64_t now_ns)
{
	return (struct irq_scene){ .meta = scheduler->meta,
				   .consumers = scheduler->consumers,
				   .counters = &cpu->counters,
				   .running = cpu->running ? &cpu->running->public : NULL,
				   .cpu = cpu->index,
				   .now_ns = now_ns };
}

/* In a process, a thread that the scheduler does not run may log too, with counters of its own. */
static inline bool is_bystander(const struct cpu *cpu, const struct tb_record *record)
{
	uint32_t type = record_type(record);

	return cpu->running && cpu->running->public.id != record->ctx && !tb_is_switch(type) &&
	       type != TB_EV_IRQ_ENTER && type != TB_EV_IRQ_EXIT;
}

static ALWAYS_INLINE void count_entry(struct scheduler *scheduler, struct cpu *cpu,
				      const struct tb_record *record)
{
	cpu->info.events++;
	cpu->info.delivered += record->slots + !record->slots;
	cpu->info.last_ns = record->time_ns;
	/* A late entry does not take the trace's time back. */
	if (__builtin_expect(record->time_ns >= scheduler->last_ns, true) ||
	    scheduler->last_ns == TB_UNKNOWN)
		scheduler->last_ns = record->time_ns;

	if (((record->kind & COUNTER_FLAGS) | cpu->counters.last_flags) &&
	    !is_bystander(cpu, record))
		counters_advance(&cpu->counters, record);
}

static inline void finish_wake(struct scheduler *scheduler, struct thread *thread)
{
	if (!thread->has_wake)
		return;
	thread->has_wake = false;
	consumers_event(scheduler->consumers, TB_STREAM_READY_DATA, &thread->wake);
}

#endif
