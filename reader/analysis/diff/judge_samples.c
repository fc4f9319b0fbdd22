/* When a median, a tail or a maximum has regressed, and when it is suspect. */
#include <math.h>

#include "reader/analysis/diff/judge.h"

#define FEWEST_SLOW_BATCHES 6 /* a tail has grown only if it shows in so many */
#define OUTLIER_FACTOR 3.0
#define BYTES_OUTLIER_FACTOR 1.2
#define KIND_OUTLIER_FACTOR 2.0
#define LONGEST_HOST_STALL_NS 100000000u
#define HOST_SLICE_NS 1000000.0 /* a busy host stops a process at most once in this time */
#define STALLED_PART 0.05	/* of the cases, however short they are */
#define WEIGHTY_PART 0.01	/* of a trace's length */

static const struct samples *samples_of(const struct series *series, enum diff_aspect aspect)
{
	return aspect == ASPECT_CPU_TIME ? &series->cpu_times : &series->values;
}

struct sample_pair {
	struct change change;
	const struct samples *samples[SIDES];
	uint64_t gaps[SIDES];
	double step;
};

static double beyond_limit(const struct judge *judge, const struct sample_pair *pair, double value)
{
	return value * (1 + judge->comparison->limit) + pair->step;
}

/* Whether it is time on a CPU alone, which does not depend on what else is running. */
static bool is_own_time(const struct change *change)
{
	return change->aspect == ASPECT_CPU_TIME || change_series(change)->kind == INTERVAL_IRQ;
}

/* Whatever can be delayed will, some day, wait as long as others of its kind did in BEFORE. */
static double greatest_of_kind(const struct judge *judge, const struct change *change)
{
	return (double)
		judge->greatest[change_series(change)->kind][change->aspect == ASPECT_CPU_TIME];
}

/* A few cases matter if each is over the limit, and they take a noticeable part of the trace. */
static bool few_cases_matter(const struct judge *judge, const struct sample_pair *pair)
{
	const struct histogram *before = &pair->samples[BEFORE]->whole;
	const struct histogram *after = &pair->samples[AFTER]->whole;
	uint64_t count = earlier(before->count, after->count);
	double max = (double)samples_max(pair->samples[BEFORE]);

	if (!is_own_time(&pair->change))
		max = fmax(max, KIND_OUTLIER_FACTOR * greatest_of_kind(judge, &pair->change));
	return count && count < FEWEST_SAMPLES &&
	       !kind_is_reading(change_series(&pair->change)->kind) &&
	       (double)after->min > beyond_limit(judge, pair, max) &&
	       (double)(after->min - before->max) * (double)after->count >=
		       WEIGHTY_PART * (double)survey_length_ns(judge->surveys[AFTER]);
}

/* The median seems over the limit, and more samples would probably prove it. */
static bool is_median_suspect(const struct judge *judge, const struct sample_pair *pair,
			      const struct estimate proved[SIDES])
{
	struct estimate likely[SIDES];

	if (is_own_time(&pair->change) && exceeds(&proved[AFTER], &proved[BEFORE], 0, pair->step) &&
	    proved[AFTER].value > beyond_limit(judge, pair, proved[BEFORE].value))
		return true;
	estimate_quantiles(pair->samples, pair->gaps, 0.5, judge->suspicion_z, likely);
	return result_of(judge, likely, pair->step) == CHANGE_REGRESSED ||
	       few_cases_matter(judge, pair);
}

/*
 * How often periodic threads meet depends on their phases, which last for a run and differ in the
 * next. That moves a quantile of ready time among the lengths that BEFORE has too, and so the
 * median of what can be preempted. Its CPU time is judged apart.
 */
static bool may_be_phase(const struct judge *judge, const struct sample_pair *pair,
			 const struct change *change)
{
	const struct histogram *before = &pair->samples[BEFORE]->whole;
	double percent = change->figure == FIGURE_MEDIAN ? 99 : 100;
	double after = change->estimates[AFTER].value;

	if (change_series(change)->kind == INTERVAL_READY)
		return after <=
		       beyond_limit(judge, pair, (double)histogram_percentile(before, percent));
	return change->figure == FIGURE_MEDIAN && !is_own_time(change) &&
	       change->series[BEFORE]->cpu_times.whole.count &&
	       after <= (double)histogram_percentile(before, 90);
}

static void compare_quantile(const struct judge *judge, const struct sample_pair *pair,
			     enum diff_figure figure)
{
	static const double quantiles[] = {
		[FIGURE_MEDIAN] = 0.5, [FIGURE_P90] = 0.9, [FIGURE_P99] = 0.99
	};
	struct change change = pair->change;
	const struct estimate *before = &change.estimates[BEFORE];

	change.figure = figure;
	estimate_quantiles(pair->samples, pair->gaps, quantiles[figure], judge->proof_z,
			   change.estimates);
	change.result = result_of(judge, change.estimates, pair->step);

	/* One stall can delay many cases, and so move a tail. */
	if (change.result == CHANGE_REGRESSED && figure != FIGURE_MEDIAN &&
	    batches_over(pair->samples[AFTER], beyond_limit(judge, pair, before->high)) <
		    FEWEST_SLOW_BATCHES)
		change.result = CHANGE_TOO_FEW;

	if (may_be_phase(judge, pair, &change))
		change.result = change.result == CHANGE_REGRESSED ? CHANGE_GREW : change.result;
	else if (figure == FIGURE_MEDIAN && change.result != CHANGE_REGRESSED &&
		 is_median_suspect(judge, pair, change.estimates))
		change.result = CHANGE_SUSPECT;

	if (figure == FIGURE_MEDIAN &&
	    earlier(change.counts[BEFORE], change.counts[AFTER]) >= FEWEST_SAMPLES)
		judge->comparison->judged++;
	add_change(judge, change, pair->step);
}

/*
 * Whether AFTER has cases far beyond all that BEFORE leads one to expect, and so often that a trace
 * as short as BEFORE would probably have had one.
 */
static bool has_outlier(const struct judge *judge, const struct sample_pair *pair)
{
	const struct samples *before = pair->samples[BEFORE];
	const struct samples *after = pair->samples[AFTER];
	enum interval_kind kind = change_series(&pair->change)->kind;
	bool is_bytes = kind_is_reading(kind) && kind != READING_QUEUE;
	double max = (double)before->whole.max + pair->step;
	double floor = fmax(outlier_floor(before, after->whole.count),
			    max * (is_bytes ? BYTES_OUTLIER_FACTOR : OUTLIER_FACTOR));
	size_t batches;

	if (!kind_is_reading(kind) &&
	    (!is_own_time(&pair->change) || before->whole.count < FEWEST_SAMPLES))
		floor = fmax(floor, KIND_OUTLIER_FACTOR * greatest_of_kind(judge, &pair->change));
	batches = batches_over(after, fmax(floor, beyond_limit(judge, pair, max)));
	return batches && 2 * batches * before->whole.count >= after->whole.count;
}

/* The chance that `own` has so many cases over the other's maximum, were both of one program. */
static double chance_of_excess(const struct sample_pair *pair, enum diff_side own, double growth)
{
	const struct samples *other = pair->samples[!own];
	double floor = (double)samples_max(other) * (1 + growth) + pair->step;

	if (pair->gaps[!own] || samples_max_is_unfinished(other))
		return 1;
	return chance_of_slowest(pair->samples[own], other,
				 batches_over(pair->samples[own], floor));
}

/* A busy host stalls a traced process now and then, but not in most cases, and not for good. */
static bool may_be_host_stall(const struct judge *judge, const struct sample_pair *pair)
{
	const struct samples *after = pair->samples[AFTER];

	return judge->is_hosted && !kind_is_reading(change_series(&pair->change)->kind) &&
	       after->at_least.value < LONGEST_HOST_STALL_NS &&
	       (double)histogram_percentile(&after->whole, 25) <=
		       beyond_limit(judge, pair, (double)samples_max(pair->samples[BEFORE]));
}

/* A stall strikes code in proportion to its length, and so can explain only some far cases. */
static bool outnumbers_stalls(const struct sample_pair *pair)
{
	const struct histogram *after = &pair->samples[AFTER]->whole;
	double part = STALLED_PART + (double)histogram_percentile(after, 50) / HOST_SLICE_NS;
	double floor = OUTLIER_FACTOR * (double)samples_max(pair->samples[BEFORE]) + pair->step;

	return !has_wake_up(&pair->change) && part < 1 &&
	       batches_over(pair->samples[AFTER], floor) >= FEWEST_SLOW_BATCHES &&
	       (double)histogram_percentile(after, 100 * (1 - part)) > floor;
}

static enum diff_result judge_maximum(const struct judge *judge, const struct sample_pair *pair)
{
	const struct samples *before = pair->samples[BEFORE];
	double chance = chance_of_excess(pair, AFTER, judge->comparison->limit);

	if (!before->whole.count || samples_max_is_unfinished(before))
		return CHANGE_TOO_FEW;
	if (chance <= judge->suspicion_chance || has_outlier(judge, pair)) {
		if (!may_be_host_stall(judge, pair))
			return chance <= judge->proof_chance ? CHANGE_REGRESSED : CHANGE_SUSPECT;
		if (outnumbers_stalls(pair))
			return CHANGE_SUSPECT;
		judge->comparison->excused++;
		return CHANGE_TOO_FEW;
	}
	if (chance_of_excess(pair, AFTER, judge->notable) <= judge->proof_chance)
		return CHANGE_GREW;
	if (chance_of_excess(pair, BEFORE, judge->notable) <= judge->proof_chance)
		return CHANGE_SHRANK;
	return earlier(before->whole.count, pair->samples[AFTER]->whole.count) < FEWEST_SAMPLES ||
			       samples_max_is_unfinished(pair->samples[AFTER])
		       ? CHANGE_TOO_FEW
		       : CHANGE_SAME;
}

void compare_samples(const struct judge *judge, struct change change)
{
	enum interval_kind kind = change_series(&change)->kind;
	struct sample_pair pair = { .step = kind_is_reading(kind) ? 1 : judge->tick_ns };

	for (enum diff_side side = 0; side < SIDES; side++) {
		const struct samples *samples = samples_of(change.series[side], change.aspect);

		if (!samples->whole.count && !samples->at_least.value)
			return;
		pair.samples[side] = samples;
		pair.gaps[side] = judge->surveys[side]->gaps[kind];
		change.counts[side] = samples->whole.count;
	}
	pair.change = change;
	for (enum diff_figure figure = 0; figure < FIGURE_MAX; figure++)
		compare_quantile(judge, &pair, figure);

	change.figure = FIGURE_MAX;
	change.result = judge_maximum(judge, &pair);
	for (enum diff_side side = 0; side < SIDES; side++) {
		change.estimates[side] =
			(struct estimate){ (double)samples_max(pair.samples[side]), 0, INFINITY };
		change.unfinished[side] = samples_max_is_unfinished(pair.samples[side]);
	}
	add_change(judge, change, pair.step);
}
