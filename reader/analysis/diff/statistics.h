/*
 * What two sets of samples, or two rates, prove about each other. Nothing here assumes a shape of
 * distribution, except outlier_floor(), which proves nothing. docs/diff.md has the reasoning.
 */
#ifndef READER_ANALYSIS_DIFF_STATISTICS_H
#define READER_ANALYSIS_DIFF_STATISTICS_H

#include "reader/analysis/diff/survey.h"

/*
 * A figure as it was seen, or NAN; and its confidence interval, from 0 to INFINITY at the widest.
 */
struct estimate {
	double value;
	double low;
	double high;
};

/* How many standard deviations a normal variable exceeds with that chance. */
double normal_deviate(double chance);

/*
 * Estimates a quantile of each, so that one's `low` exceeds the other's `high` by chance alone as
 * rarely as a normal variable exceeds `z`. `hidden` is how many more values gaps may have cut.
 */
void estimate_quantiles(const struct samples *const samples[2], const uint64_t hidden[2],
			double quantile, double z, struct estimate estimates[2]);

/* How many batches have a value over the floor. An "at least" counts as one. */
size_t batches_over(const struct samples *samples, double floor);

/* The chance that, were both of one program, so many of the slowest batches would all be `own`. */
double chance_of_slowest(const struct samples *own, const struct samples *other, size_t batches);

/*
 * What neither an exponential tail nor a power law, fitted to `seen`, is likely to reach in `count`
 * more values.
 */
double outlier_floor(const struct samples *seen, uint64_t count);

/*
 * Likewise for sums over the periods of each survey, as amounts a nanosecond. `are_rare` says that
 * they are counts which vary at least as independent events do.
 */
void estimate_rates(const struct survey *const surveys[2], const uint64_t *const sums[2],
		    bool are_rare, double z, struct estimate estimates[2]);

#endif
