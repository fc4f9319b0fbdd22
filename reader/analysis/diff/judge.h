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

/* What the confidence intervals alone prove. */
enum diff_result result_of(const struct judge *judge, const struct estimate estimates[SIDES],
			   double step);

void add_change(const struct judge *judge, struct change change, double step);

/* Adds a change for each figure of that aspect, which is a length or a level. */
void compare_samples(const struct judge *judge, struct change change);

#endif
