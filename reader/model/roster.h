/* The scheduler's threads and CPUs: finding them, and the lives of threads. */
#ifndef READER_MODEL_ROSTER_H
#define READER_MODEL_ROSTER_H

#include "reader/model/scheduler.h"

#define NO_EPOCH 0
#define FIRST_EPOCH 1

/* A new life for `id`. Like all here that give a thread, it gives NULL only if memory ran out. */
struct thread *roster_add(struct scheduler *scheduler, uint64_t id);

void roster_create(struct scheduler *scheduler, const struct tb_record *record);
void roster_rename(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record);
void roster_suspend(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record);
void roster_exit(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record);

/* Sets cpu->full, and with it the scheduler's full_ns. */
void roster_set_full(struct scheduler *scheduler, struct cpu *cpu, bool full);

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
		thread = roster_add(scheduler, id);
	if (!id)
		cpu->idle = thread;
	return thread;
}

/* The thread that something is done to: after an exit, its id belongs to a new one. */
static inline struct thread *target(struct scheduler *scheduler, struct cpu *cpu, uint64_t id)
{
	struct thread *thread = actor(scheduler, cpu, id);

	return thread && thread->state.status == THREAD_EXITED && id ? roster_add(scheduler, id)
								     : thread;
}

static inline enum thread_status status_of(const struct scheduler *scheduler,
					   const struct thread *thread)
{
	enum thread_status status = thread->state.status;

	if ((status == THREAD_READY || status == THREAD_WAITING) &&
	    thread->epoch != scheduler->epoch)
		return THREAD_UNKNOWN;
	return status;
}

static inline void become(struct scheduler *scheduler, struct thread *thread,
			  enum thread_status status, uint64_t now_ns)
{
	thread->state.status = status;
	thread->state.since_ns = now_ns;
	thread->epoch = scheduler->open_gaps ? NO_EPOCH : scheduler->epoch;
}

static inline void finish_wake(struct scheduler *scheduler, struct thread *thread)
{
	if (!thread->has_wake)
		return;
	thread->has_wake = false;
	consumers_event(scheduler->consumers, TB_STREAM_READY_DATA, &thread->wake);
}

#endif
