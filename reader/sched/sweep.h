/* Forgetting the threads that have exited, so that a trace can be followed for ever. */
#ifndef READER_SCHED_SWEEP_H
#define READER_SCHED_SWEEP_H

#include "reader/base/array.h"
#include "reader/base/pool.h"
#include "reader/sched/slices.h"

/* A sweep is due after this many new threads and names, or as many as the last one kept. */
#define SWEEP_INTERVAL 4096u

struct sweep_handlers {
	void *user;
	/* May a dead thread be forgotten? `stand_in` lasts, and stands for all that have been. */
	bool (*release)(void *user, const struct tb_thread *thread,
			const struct tb_thread *stand_in);
	/* Optional. A sweep begins: trace_pin() what must outlast it. */
	void (*pin)(void *user, const struct tb_thread *stand_in);
	/* Optional. From now on a new name may have the address of an old one. */
	void (*swept)(void *user);
};

struct scheduler;
struct thread;

/* A part of the scheduler. Starts zeroed, and does nothing until it is enabled. */
struct sweeper {
	bool enabled;
	struct sweep_handlers handlers;
	size_t made; /* threads and names since the last sweep */
	size_t kept;
	struct pool names;
	struct map names_in_use; /* by address, during a sweep */
	struct thread *stand_in;
	ARRAY(uint32_t) free_indexes;
};

static inline bool sweep_is_due(const struct sweeper *sweeper)
{
	return sweeper->enabled && sweeper->made >= SWEEP_INTERVAL &&
	       sweeper->made >= sweeper->kept;
}

/* Keeps a thread and a name through the next sweep_run(). Either may be NULL. */
void sweep_pin(struct scheduler *scheduler, const struct tb_thread *thread, const char *name);
void sweep_pin_wake(struct scheduler *scheduler, const struct tb_ready_data *wake);

/* Call it between entries only. */
void sweep_run(struct scheduler *scheduler);

#endif
