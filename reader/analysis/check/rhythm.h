/*
 * Whether something is slow on every Nth run. A host that stops a CPU knows nothing of the runs, so
 * such a rhythm shows that the code itself is slow.
 */
#ifndef READER_ANALYSIS_CHECK_RHYTHM_H
#define READER_ANALYSIS_CHECK_RHYTHM_H

#include "reader/sched/slices.h"

/* Starts zeroed. */
struct rhythm {
	uint64_t slow; /* runs */
	uint64_t
		in_step; /* those that came after as many runs as the last, and are about as long */
	uint64_t every;	 /* the spacing, in runs, once two in a row have been in step */

	uint64_t spacing; /* of the last two slow runs */
	uint64_t slow_ns; /* the last one's length */
	bool was_in_step;

	/* Since the last slow run. */
	uint64_t since_ns;
	uint64_t runs;
	uint64_t runs_ns;
};

/* Give it each run, in order. `length_ns` is the run's own time. */
void rhythm_add(struct rhythm *rhythm, struct time_range range, uint64_t length_ns, bool slow);

/* N, or 0 if there is no such rhythm. */
uint64_t rhythm_every(const struct rhythm *rhythm);

#endif
