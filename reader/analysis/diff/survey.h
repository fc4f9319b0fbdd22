/* What a comparison needs of one trace: for each kind of interval, a series for each name. */
#ifndef READER_ANALYSIS_DIFF_SURVEY_H
#define READER_ANALYSIS_DIFF_SURVEY_H

#include "reader/analysis/diff/samples.h"
#include "reader/analysis/intervals/intervals.h"
#include "reader/base/map.h"

/* A trace is cut into at most so many equal periods, and more than half as many. */
#define SURVEY_PERIODS 16u
#define MOST_SERIES 16384u
#define SERIES_CACHE_BITS 10

/* The name of the series that has the CPU time of all threads and interrupts. */
#define WHOLE_LOAD_NAME "(all)"

/* All the subjects of one kind that have one name. */
struct series {
	enum interval_kind kind;
	bool unnamed; /* its name is an id or an address, which another build may give to another */
	struct samples values;
	struct samples cpu_times;

	/* In each period. */
	uint64_t counts[SURVEY_PERIODS];
	uint64_t failures[SURVEY_PERIODS];
	uint64_t busy_ns[SURVEY_PERIODS]; /* of a thread's INTERVAL_JOB, and of an INTERVAL_IRQ */
	char name[];
};

struct cached_series {
	uint64_t key;
	const char *name;
	struct series *series;
};

/* Starts zeroed, apart from the members before `intervals`. */
struct survey {
	const struct selection *selection;
	const struct selection *names; /* its threads are patterns for the subjects */
	uint32_t kinds;		       /* KIND_BIT()s */
	uint32_t kinds_by_ends;	       /* those that are named by their thread and its peer too */
	struct history *history;       /* attached already; NULL if the trace can be read again */

	struct intervals intervals;
	ARRAY(struct series *) series; /* in the order of their first appearance */
	struct map by_name;
	struct cached_series cache[1u << SERIES_CACHE_BITS];
	struct series *load; /* or NULL */
	bool overflowed;     /* some names or intervals are left out */

	uint64_t from_ns;
	uint64_t until_ns;     /* once finished */
	uint32_t period_bits;  /* a period lasts 2 to this power nanoseconds */
	uint32_t lost_periods; /* a bit for each that the trace does not show whole */
	uint64_t gaps[INTERVAL_KINDS];
	uint64_t all_gaps;
	uint64_t paused_ns; /* where a pause with no known end begins; or unknown */
	bool finer_than_microseconds;
};

/* The survey must stay where it is, and its trace open, until it is freed. */
int survey_attach(struct survey *survey, struct tb_trace *trace, struct tb_error *error);

/* After processing. */
void survey_finish(struct survey *survey);

/* Or NULL. */
struct series *survey_find(const struct survey *survey, enum interval_kind kind, const char *name);

/* The least step of its clock. */
double survey_tick_ns(const struct survey *survey);

/* Why its clocks prove no upper bound, or NULL. */
const char *survey_clock_doubt(const struct survey *survey);

static inline uint64_t survey_length_ns(const struct survey *survey)
{
	return survey->until_ns - survey->from_ns;
}

void survey_free(struct survey *survey);

#endif
