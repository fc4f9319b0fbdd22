/* Matching series by name, judging their rates and shares, and ranking all changes. */
#include "reader/analysis/diff/judge.h"

#include <math.h>
#include <stdlib.h>

/* The chances of a false result in a whole comparison. They are shared out among its series. */
#define FALSE_PROOF_CHANCE 0.002
#define FALSE_SUSPICION_CHANCE 0.02

#define LEAST_SHARE 0.005 /* of a CPU: a smaller change is none */

static uint64_t total_of(const uint64_t *sums)
{
	uint64_t total = 0;

	for (size_t i = 0; sums && i < SURVEY_PERIODS; i++)
		total += sums[i];
	return total;
}

/* Rates and shares */

static const uint64_t *sums_of(const struct series *series, enum diff_aspect aspect)
{
	if (!series)
		return NULL;
	return aspect == ASPECT_SHARE	   ? series->busy_ns
	       : aspect == ASPECT_FAILURES ? series->failures
					   : series->counts;
}

/* False if both traces have none. */
static bool estimate_change(const struct judge *judge, struct change *change)
{
	const uint64_t *sums[SIDES];
	bool any = false;

	change->figure = FIGURE_RATE;
	for (enum diff_side side = 0; side < SIDES; side++) {
		sums[side] = sums_of(change->series[side], change->aspect);
		any |= total_of(sums[side]) != 0;
		change->counts[side] = total_of(
			change->aspect == ASPECT_SHARE ? sums_of(change->series[side], ASPECT_COUNT)
						       : sums[side]);
	}
	estimate_rates(judge->surveys, sums, change->aspect == ASPECT_FAILURES, judge->proof_z,
		       change->estimates);
	return any;
}

/* Missed deadlines, refused sends or failed allocations, where BEFORE was long and had none. */
static bool are_failures_suspect(const struct judge *judge, const struct change *change)
{
	enum interval_kind kind = change_series(change)->kind;
	double before_ns = (double)survey_length_ns(judge->surveys[BEFORE]);
	double after_ns = (double)survey_length_ns(judge->surveys[AFTER]);
	size_t periods = 0;

	/* Were both of one program, each failure could as well have been in BEFORE. */
	if (pow(after_ns / (before_ns + after_ns), (double)change->counts[AFTER]) >
		    FALSE_SUSPICION_CHANCE ||
	    !(kind_is_reading(kind) || (kind == INTERVAL_DEADLINE && !judge->is_hosted)))
		return false;
	for (size_t i = 0; i < SURVEY_PERIODS; i++)
		periods += change->series[AFTER]->failures[i] != 0;
	return 2 * (double)periods * before_ns >= after_ns;
}

/*
 * More events may be more work done, and a share may grow because others need less. So a count is
 * never a regression, and a share is one only if the whole load has grown.
 */
static void compare_rate(const struct judge *judge, struct change change)
{
	double step = change.aspect == ASPECT_SHARE ? LEAST_SHARE : 0;
	uint64_t length_ns = later(survey_length_ns(judge->surveys[AFTER]), 1);

	if (!estimate_change(judge, &change))
		return;
	change.result = result_of(judge, change.estimates, step);
	if (change.result == CHANGE_REGRESSED &&
	    (change.aspect == ASPECT_COUNT || (change.aspect == ASPECT_SHARE && !judge->load_grew)))
		change.result = CHANGE_GREW;
	if (change.result != CHANGE_REGRESSED && change.aspect == ASPECT_FAILURES &&
	    !change.counts[BEFORE])
		change.result = are_failures_suspect(judge, &change) ? CHANGE_SUSPECT : CHANGE_NEW;
	add_change(judge, change, fmax(step, 1 / (double)length_ns));
}

/* What only one trace has. */
static void note_lone(const struct judge *judge, struct change change)
{
	const struct series *series = change_series(&change);

	if (series->kind == INTERVAL_DEADLINE || series->kind == INTERVAL_READY)
		return;
	change.aspect = total_of(series->counts) || !total_of(series->busy_ns) ? ASPECT_COUNT
									       : ASPECT_SHARE;
	estimate_change(judge, &change);
	change.result = change.series[AFTER] ? CHANGE_NEW : CHANGE_GONE;
	if (change.result == CHANGE_GONE && series->kind == INTERVAL_JOB && !series->unnamed &&
	    change.counts[BEFORE] >= FEWEST_SAMPLES &&
	    exceeds(&change.estimates[BEFORE], &change.estimates[AFTER], 0, 0))
		judge->comparison->stopped = series;
	add_change(judge, change, 1 / (double)later(survey_length_ns(judge->surveys[AFTER]), 1));
}

/* Matching */

static const struct series *match_of(const struct comparison *comparison, enum diff_side other,
				     const struct series *series)
{
	if (series->unnamed && (comparison->moved_kinds & KIND_BIT(series->kind)))
		return NULL;
	return survey_find(comparison->surveys[other], series->kind, series->name);
}

/*
 * Where each trace makes much use of an id that the other lacks, the ids have moved, and even equal
 * ones may mean different things. A lock that is no longer waited for is no loss.
 */
static void find_lost_kinds(struct comparison *comparison)
{
	uint32_t present[SIDES] = { 0 };
	uint32_t common[SIDES] = { 0 };
	uint32_t lone[SIDES] = { 0 };

	for (enum diff_side side = 0; side < SIDES; side++) {
		for (size_t i = 0; i < comparison->surveys[side]->series.count; i++) {
			const struct series *series = comparison->surveys[side]->series.items[i];
			uint32_t bit = KIND_BIT(series->kind);

			present[side] |= series == comparison->surveys[side]->load ? 0 : bit;
			if (total_of(series->counts) < FEWEST_SAMPLES)
				continue;
			common[side] |= bit;
			if (series->unnamed && !match_of(comparison, !side, series))
				lone[side] |= bit;
		}
	}
	comparison->moved_kinds = lone[BEFORE] & lone[AFTER];
	comparison->gone_kinds = common[BEFORE] & ~present[AFTER] &
				 ~(KIND_BIT(INTERVAL_LOCK_WAIT) | KIND_BIT(INTERVAL_DEADLINE));
}

static bool has_load_grown(const struct judge *judge)
{
	struct change load = { .series = { judge->surveys[BEFORE]->load,
					   judge->surveys[AFTER]->load },
			       .aspect = ASPECT_SHARE };

	return !load.series[BEFORE] || !load.series[AFTER] ||
	       (estimate_change(judge, &load) &&
		load.estimates[AFTER].value > load.estimates[BEFORE].value + LEAST_SHARE);
}

static void prepare(struct judge *judge)
{
	const struct survey *before = judge->surveys[BEFORE];
	double tests = 1;

	for (size_t i = 0; i < before->series.count; i++) {
		const struct series *series = before->series.items[i];
		uint64_t *greatest = judge->greatest[series->kind];

		greatest[0] = later(greatest[0], series->values.whole.max);
		greatest[1] = later(greatest[1], series->cpu_times.whole.max);
		if (series->kind == INTERVAL_JOB)
			judge->greatest[INTERVAL_READY][0] =
				later(judge->greatest[INTERVAL_READY][0], greatest[0]);
		if (match_of(judge->comparison, AFTER, series))
			tests += (series->values.whole.count >= FEWEST_SAMPLES) +
				 (series->cpu_times.whole.count >= FEWEST_SAMPLES);
	}
	judge->proof_chance = FALSE_PROOF_CHANCE / tests;
	judge->suspicion_chance = FALSE_SUSPICION_CHANCE / tests;
	judge->proof_z = normal_deviate(judge->proof_chance);
	judge->suspicion_z = normal_deviate(judge->suspicion_chance);
	judge->notable = fmin(judge->comparison->limit, NOTABLE_GROWTH);
	judge->tick_ns = fmax(survey_tick_ns(before), survey_tick_ns(judge->surveys[AFTER]));
	judge->is_hosted = judge->surveys[AFTER]->intervals.meta->header.pid != 0;
	judge->doubts_before = survey_clock_doubt(before) != NULL;
	judge->load_grew = has_load_grown(judge);
}

static void compare_series(const struct judge *judge, const struct series *before,
			   const struct series *after)
{
	struct change change = { .series = { before, after } };
	enum interval_kind kind = change_series(&change)->kind;

	if (!before || !after) {
		note_lone(judge, change);
		return;
	}
	for (change.aspect = 0; change.aspect <= ASPECT_SHARE; change.aspect++) {
		if (change.aspect < ASPECT_COUNT)
			compare_samples(judge, change);
		else if (change.aspect != ASPECT_COUNT ||
			 (!kind_is_reading(kind) && kind != INTERVAL_DEADLINE))
			compare_rate(judge, change);
	}
}

/* Ranking */

static int by_rank(const void *left, const void *right)
{
	const struct change *a = left;
	const struct change *b = right;

	if (a->result != b->result)
		return a->result < b->result ? -1 : 1;
	if (a->weight != b->weight)
		return a->weight > b->weight ? -1 : 1;
	return (a->order > b->order) - (a->order < b->order);
}

/*
 * The figures of a series are still next to each other. The median speaks for all that did as it.
 */
static void mark_leaders(struct change *changes, size_t count)
{
	struct change *leader = NULL;

	for (struct change *at = changes; at < changes + count; at++) {
		bool is_rival = leader && change_series(leader) == change_series(at) &&
				leader->aspect == at->aspect;

		if (is_rival && (by_rank(leader, at) < 0 ||
				 (leader->figure == FIGURE_MEDIAN && leader->result == at->result)))
			continue;
		if (is_rival)
			leader->leads = false;
		leader = at;
		leader->leads = true;
	}
}

void comparison_run(struct comparison *comparison)
{
	struct judge judge = { .comparison = comparison, .surveys = comparison->surveys };

	find_lost_kinds(comparison);
	prepare(&judge);
	for (size_t i = 0; i < judge.surveys[BEFORE]->series.count; i++) {
		const struct series *series = judge.surveys[BEFORE]->series.items[i];

		compare_series(&judge, series, match_of(comparison, AFTER, series));
	}
	for (size_t i = 0; i < judge.surveys[AFTER]->series.count; i++) {
		const struct series *series = judge.surveys[AFTER]->series.items[i];

		if (!match_of(comparison, BEFORE, series))
			compare_series(&judge, NULL, series);
	}

	if (!comparison->changes.count)
		return;
	mark_leaders(comparison->changes.items, comparison->changes.count);
	qsort(comparison->changes.items, comparison->changes.count, sizeof(struct change), by_rank);
}

void comparison_free(struct comparison *comparison)
{
	free(comparison->changes.items);
}
