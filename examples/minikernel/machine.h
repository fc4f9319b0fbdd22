/*
 * All that the minikernel needs from a machine, and all that a machine calls in it.
 *
 * A machine sets up the trace buffer and calls kernel_init() once. Then each CPU starts its timer,
 * enables interrupts and calls kernel_run(). When all have returned, kernel_report() prints.
 *
 * Threads are switched in one place only, the reschedule interrupt: PendSV on a Cortex-M, the
 * software interrupt on RISC-V, a signal in a process. It and the tick must not interrupt each
 * other.
 */
#ifndef MACHINE_H
#define MACHINE_H

#include <stdbool.h>
#include <stdint.h>

#define MAX_CPUS 8
#define MAX_THREADS 8

/* The machine's side */

unsigned int machine_cpu(void);

/* Masks this CPU's interrupts and takes the one kernel lock. Returns what unlocking restores. */
uintptr_t machine_lock(void);
void machine_unlock(uintptr_t saved);

/* A context, on stack `index` (below MAX_THREADS), that will call `start` with interrupts on. */
void *machine_new_context(unsigned int index, void (*start)(void));

/* Gives the lowest address of stack `index`, and its size. */
uintptr_t machine_stack(unsigned int index, uint32_t *bytes);

/* Makes the reschedule interrupt pending on `cpu`, which may be this one. */
void machine_reschedule(unsigned int cpu);

/* Waits for an interrupt. */
void machine_idle(void);

void machine_print(const char *text);

/* The kernel's side */

struct kernel_options {
	unsigned int cpus;
	uint32_t ticks; /* how long to run; 0 is until kernel_stop() */
	bool inherit;	/* mutexes lend their waiters' priority to their owner */
};

void kernel_init(const struct kernel_options *options);

/* Becomes this CPU's idle thread, and returns when the kernel has stopped. */
void kernel_run(void);

/* The timer interrupt, which each CPU has. */
void kernel_tick(void);

/* The reschedule interrupt: takes the interrupted context, and gives the one to resume. */
void *kernel_switch(void *context);

/* May be called from anywhere. */
void kernel_stop(void);

/* Prints the kernel's own counts, which owe nothing to the trace. */
void kernel_report(void);

#endif
