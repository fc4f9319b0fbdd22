/*
 * A simulated kernel under the fake port: pinned threads, fixed priorities, ticks and locks. It
 * moves in steps of a microsecond, and notes for itself what had each CPU in each.
 */
#ifndef SIMULATOR_H
#define SIMULATOR_H

#include <stdbool.h>
#include <stdint.h>

#define SIM_CPUS 4
#define SIM_THREADS 24 /* ids are from 1 */
#define SIM_LOCKS 8
#define SIM_OPS 8
#define SIM_STEPS 12000
#define SIM_STEP_NS 1000ull
#define SIM_START_NS 5000000ull

#define SIM_TICK_IRQ 1
#define SIM_BURST_IRQ 2
#define SIM_IRQ_STEPS 3
#define SIM_HOLDERS (SIM_THREADS + 1 + SIM_BURST_IRQ) /* idle, the threads, the interrupts */

enum sim_verb {
	SIM_REPEAT, /* from the first */
	SIM_WORK,
	SIM_SLEEP, /* until the first interrupt after so many steps */
	SIM_LOCK,
	SIM_UNLOCK,
};

struct sim_op {
	enum sim_verb verb;
	uint32_t value;
};

struct sim_thread {
	unsigned int cpu;
	int urgency;
	struct sim_op ops[SIM_OPS];

	unsigned int next_op;
	uint32_t work_left;
	uint32_t state; /* TB_PREEMPTED if it can run */
	uint32_t until; /* the step at which its sleep ends, or the lock that it wants */
};

/* Starts zeroed. */
struct sim {
	bool low_is_urgent;
	unsigned int burst_cpu;
	uint32_t burst_step;
	uint32_t burst_count; /* of interrupts, back to back */

	unsigned int thread_count;
	struct sim_thread threads[SIM_THREADS + 1];
	unsigned int owner[SIM_LOCKS];
	unsigned int current[SIM_CPUS];
	uint32_t irq[SIM_CPUS];
	uint32_t irq_end[SIM_CPUS];
	uint8_t holder[SIM_CPUS][SIM_STEPS];
};

/* It first sleeps until `start`. Returns its id. */
unsigned int sim_add(struct sim *sim, uint32_t start, struct sim_thread thread);

/* Returns the path of the buffer. */
const char *sim_run(struct sim *sim);

#endif
