/* Matching the series of two traces, and judging and ranking each of their figures. */
#ifndef READER_ANALYSIS_DIFF_COMPARISON_H
#define READER_ANALYSIS_DIFF_COMPARISON_H

#include "reader/analysis/diff/statistics.h"

enum diff_side {
	BEFORE,
	AFTER,
	SIDES,
};

/* A smaller change is reported only if the limit is smaller too. */
#define NOTABLE_GROWTH 0.05

enum diff_aspect {
	ASPECT_VALUE,	 /* its length, or its level */
	ASPECT_CPU_TIME, /* its own part of that */
	ASPECT_COUNT,
	ASPECT_FAILURES,
	ASPECT_SHARE,
};

enum diff_figure {
	FIGURE_MEDIAN,
	FIGURE_P90,
	FIGURE_P99,
	FIGURE_MAX,
	FIGURE_RATE, /* in a nanosecond */
};

/* In the order of their rank. */
enum diff_result {
	CHANGE_REGRESSED, /* it is proved to have grown by more than the limit */
	CHANGE_SUSPECT,	  /* it seems to have, and matters, but the cases are too few for proof */
	CHANGE_GREW,	  /* within the limit, or it is a figure whose growth need not be bad */
	CHANGE_NEW,
	CHANGE_GONE,
	CHANGE_SHRANK,
	CHANGE_TOO_FEW,
	CHANGE_SAME, /* no change is proved */
	CHANGE_RESULTS,
};

struct change {
	const struct series *series[SIDES]; /* one may be NULL */
	enum diff_aspect aspect;
	enum diff_figure figure;
	enum diff_result result;
	struct estimate estimates[SIDES];
	uint64_t counts[SIDES];
	bool unfinished[SIDES]; /* the maximum is only an "at least" */
	bool leads;		/* it ranks first among the figures of its series and aspect */
	double weight;		/* what ranks it among those with its result */
	size_t order;
};

/* Starts zeroed, apart from the members before `changes`. */
struct comparison {
	const struct survey *surveys[SIDES];
	double limit; /* of growth: 0.1 is 10% */

	ARRAY(struct change) changes; /* ranked */
	size_t results[CHANGE_RESULTS];
	size_t judged;	      /* the medians that had enough samples on both sides */
	uint32_t moved_kinds; /* KIND_BIT()s: their unnamed subjects have other ids in AFTER */
	uint32_t gone_kinds;  /* BEFORE has many of them, and AFTER none at all */
	const struct series *stopped; /* a thread that ran steadily, and is gone; or NULL */
	size_t excused;		      /* maxima that the host of a traced process may have caused */
};

void comparison_run(struct comparison *comparison);
void comparison_free(struct comparison *comparison);

static inline const struct series *change_series(const struct change *change)
{
	return change->series[change->series[AFTER] ? AFTER : BEFORE];
}

#endif
