/* What the parts of a comparison share. */
#ifndef READER_ANALYSIS_DIFF_JUDGE_H
#define READER_ANALYSIS_DIFF_JUDGE_H

#include "reader/analysis/diff/comparison.h"

#define FEWEST_SAMPLES 5 /* with less, a series has no distribution to speak of */

struct judge {
	struct comparison *comparison;
	const struct survey *const *surveys;
	double notable;
	double tick_ns;
	double proof_chance;
	double suspicion_chance;
	double proof_z;
	double suspicion_z;
	bool load_grew;
	bool is_hosted;
	bool doubts_before;
	uint64_t greatest[INTERVAL_KINDS][2]; /* in BEFORE: the values, and the CPU times */
};

/* `step` is the least difference that can be measured. */
static inline bool exceeds(const struct estimate *greater, const struct estimate *less,
			   double growth, double step)
{
	return greater->low > less->high * (1 + growth) + step;
}

/* Whether its time includes that which a host takes to run a thread that was woken. */
static inline bool has_wake_up(const struct change *change)
{
	const uint32_t kinds = KIND_BIT(INTERVAL_READY) | KIND_BIT(INTERVAL_JOB) |
			       KIND_BIT(INTERVAL_LOCK_WAIT) | KIND_BIT(INTERVAL_MESSAGE) |
			       KIND_BIT(INTERVAL_IPC) | KIND_BIT(INTERVAL_IPI);

	return change->aspect != ASPECT_CPU_TIME && (KIND_BIT(change_series(change)->kind) & kinds);
}

/* What the confidence intervals alone prove. */
enum diff_result result_of(const struct judge *judge, const struct estimate estimates[SIDES],
			   double step);

void add_change(const struct judge *judge, struct change change, double step);

/* Adds a change for each figure of that aspect, which is a length or a level. */
void compare_samples(const struct judge *judge, struct change change);

#endif
