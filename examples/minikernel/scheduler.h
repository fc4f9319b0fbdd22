/* The scheduler, as the rest of the kernel sees it. All of this needs machine_lock(). */
#ifndef SCHEDULER_H
#define SCHEDULER_H

#include <tbuf/tbuf.h>

#include "kernel.h"

struct thread {
	const char *name;
	unsigned int id; /* from 1; idle is 0 */
	unsigned int cpu;
	int own_priority;
	int priority; /* its own, or one lent by a waiter */
	void (*body)(void);
	void *context;

	/* Why it cannot run, or RUNNABLE. The thread itself watches this without the lock. */
	volatile enum tb_thread_state state;
	const void *object; /* what it waits for */
	uint32_t wake_tick;
	volatile uint32_t ticks_run;

	uint32_t switches; /* times that it was switched in */
	uint32_t wakeups;
};

/* A thread that can run and leaves its CPU was preempted, so the two share a value. */
#define RUNNABLE TB_PREEMPTED

struct cpu {
	struct thread idle;
	struct thread *current;
	struct thread *direct; /* of hand_over(), until the switch */
	bool has_ipi;
	uint32_t ticks;
};

struct kernel {
	struct kernel_options options;
	struct cpu cpus[MAX_CPUS];
	struct thread threads[MAX_THREADS];
	unsigned int thread_count;
	volatile bool stopping;
};

extern struct kernel kernel;

#define for_each_thread(each)                         \
	for (struct thread * (each) = kernel.threads; \
	     (each) < kernel.threads + kernel.thread_count; (each)++)

struct thread *current_thread(void);

/* Gives up the lock and the CPU until wake(). Takes and returns the result of machine_lock(). */
uintptr_t wait_for(const void *object, enum tb_thread_state reason, uintptr_t saved);

void wake(struct thread *thread);

/* The fast path: wakes a thread of this CPU, which takes the place of one that is about to wait. */
void hand_over(struct thread *thread);

#define IRQ_IPI 2

/* Wakes a thread of another CPU, and interrupts that CPU. */
void wake_by_ipi(struct thread *thread);

/* The most urgent thread that waits for `object` for that reason, or NULL. */
struct thread *first_waiter(const void *object, enum tb_thread_state reason);

#endif
