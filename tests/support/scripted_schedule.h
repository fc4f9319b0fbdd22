/*
 * Drives the simulated kernel by scripts: pinned threads, fixed priorities, ticks and locks. It
 * moves in steps of a microsecond.
 */
#ifndef SCRIPTED_SCHEDULE_H
#define SCRIPTED_SCHEDULE_H

#include "simulation.h"

#define SCRIPT_OPS 8
#define SCRIPT_STEPS 12000
#define SCRIPT_STEP_NS 1000ull
#define SCRIPT_START_NS 5000000ull

#define SCRIPT_TICK_IRQ 1
#define SCRIPT_BURST_IRQ 2
#define SCRIPT_IRQ_STEPS 3

enum script_verb {
	SCRIPT_REPEAT, /* from the first */
	SCRIPT_WORK,
	SCRIPT_SLEEP, /* until the first interrupt after so many steps */
	SCRIPT_LOCK,
	SCRIPT_UNLOCK,
};

struct script_op {
	enum script_verb verb;
	uint32_t value;
};

struct script_thread {
	unsigned int cpu;
	int urgency;
	struct script_op ops[SCRIPT_OPS];

	unsigned int next_op;
	uint32_t work_left;
	uint32_t state; /* TB_PREEMPTED if it can run */
	uint32_t until; /* the step at which its sleep ends */
};

/* Starts zeroed. */
struct script {
	bool low_is_urgent;
	unsigned int burst_cpu;
	uint32_t burst_step;
	uint32_t burst_count; /* of interrupts, back to back */

	unsigned int thread_count;
	struct script_thread threads[SIM_THREADS + 1];
	uint32_t irq_end[SIM_CPUS];
};

/* It first sleeps until `start`. Returns its id, which is also its serial number. */
unsigned int script_add(struct script *script, uint32_t start, struct script_thread thread);

void scripted_schedule(struct simulation *sim, struct script *script);

#endif
