/* Drives the simulated kernel at random. No two events have the same time. */
#ifndef RANDOM_SCHEDULE_H
#define RANDOM_SCHEDULE_H

#include "simulation.h"

enum schedule_trait {
	SCHEDULE_SEVERAL_CPUS = 1 << 0,
	SCHEDULE_LATE_START = 1 << 1,  /* tracing begins while threads run, wait and hold locks */
	SCHEDULE_HANG = 1 << 2,	       /* at the end only CPU 0's interrupts go on */
	SCHEDULE_WRAPS = 1 << 3,       /* and with a hang, only those are left in its ring */
	SCHEDULE_GAPS = 1 << 4,	       /* torn slots, and freezes unless it hangs */
	SCHEDULE_EARLY_WAKES = 1 << 5, /* of threads that are still running */
	SCHEDULE_MIXES = 1 << 6,
};

/*
 * The seed's low bits are its traits, so that any SCHEDULE_MIXES seeds in a row have every mix. Two
 * seeds in five also have handoffs.
 */
void random_schedule(struct simulation *sim, uint64_t seed);

/* Another, with queues, a heap, stacks and a value in place of handoffs. */
void random_schedule_with_levels(struct simulation *sim, uint64_t seed);

#endif
