/* The gains of the two counters, from the 32 bits that each entry has of them. */
#ifndef READER_SCHED_COUNTERS_H
#define READER_SCHED_COUNTERS_H

#include "reader/event/record.h"

/* Two readings can be subtracted if their `breaks` are the same. */
struct counter_reading {
	uint64_t total[2];
	uint32_t breaks[2];
};

/* What a counter has gained under its present reader, and in how many cycles of the TSC. */
struct counter_pace {
	uint64_t gain;
	uint64_t cycles;
};

struct counters {
	struct counter_reading now;
	uint32_t last[2];
	uint32_t last_flags;
	uint64_t last_tsc;
	struct counter_pace pace[2];
};

/*
 * The gain between two readings that lie `cycles` of the TSC apart. Unknown if the counter fell, or
 * may have wrapped unseen.
 */
uint64_t counter_step(struct counter_pace *pace, uint32_t from, uint32_t to, uint64_t cycles);

void counters_advance(struct counters *counters, const struct tb_record *record);

static inline uint32_t counters_set(const struct counters *counters)
{
	return (counters->last_flags & TB_ENTRY_COUNTER_SET) >> TB_ENTRY_COUNTER_SET_SHIFT;
}

/* What counter `index` has gained since `then`, or unknown. */
static inline uint64_t counters_gain(const struct counters *counters,
				     const struct counter_reading *then, unsigned int index)
{
	if (!(counters->last_flags & TB_ENTRY_PMC(index)) ||
	    counters->now.breaks[index] != then->breaks[index])
		return TB_UNKNOWN;
	return counters->now.total[index] - then->total[index];
}

#endif
