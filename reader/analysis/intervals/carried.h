/* What the rules share in carrying their states across a checkpoint. */
#ifndef READER_ANALYSIS_INTERVALS_CARRIED_H
#define READER_ANALYSIS_INTERVALS_CARRIED_H

#include "reader/analysis/intervals/intervals.h"
#include "reader/trace/seek.h"

/* Whether CPU times count only within a window. */
static inline bool intervals_clip(const struct intervals *intervals)
{
	return intervals->selection && selection_is_timed(intervals->selection);
}

/*
 * A sum of time, which the indexer takes over the whole trace. One that is clipped to a window
 * gains nothing from what is skipped, and so keeps its value.
 */
#define CARRY_CLIPPED(carrier, intervals, member) \
	((member) = carry_clipped(carrier, intervals, member))

uint64_t carry_clipped(struct carrier *carrier, const struct intervals *intervals, uint64_t ns);

void carry_cpu_reading(struct carrier *carrier, const struct intervals *intervals,
		       struct cpu_reading *reading);

/* One that is held back: a job, a message or a reading. */
void carry_interval(struct carrier *carrier, const struct intervals *intervals,
		    struct interval *interval);

/* Tells the trace of the mechanism's own state, and of the clocks'. */
void intervals_carry_own(struct intervals *intervals);

#endif
