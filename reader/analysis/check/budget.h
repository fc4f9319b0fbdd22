/* Limits on what a trace shows, and whether they hold. Nothing here is estimated. */
#ifndef READER_ANALYSIS_CHECK_BUDGET_H
#define READER_ANALYSIS_CHECK_BUDGET_H

#include "reader/analysis/check/measures.h"
#include "reader/analysis/intervals/intervals.h"
#include "reader/analysis/why/breakdown.h"

/* Percentiles and shares are in millionths. */
#define WHOLE 1000000u

enum verdict {
	VERDICT_HOLDS,
	VERDICT_INCONCLUSIVE,
	VERDICT_BROKEN,
};

struct budget {
	enum measure measure;
	const char *text;    /* as it was given, after the measure's name */
	void *chooser;	     /* for matches() */
	uint64_t limit;	     /* in its measure's unit; a share is in millionths */
	uint32_t percentile; /* WHOLE for a maximum */
	uint64_t period_ns; /* of jitter; if unknown, each period is compared with the one before */

	uint64_t count; /* of values, unknown ones too */
	uint64_t breaches;
	uint64_t unknown;
	uint64_t gaps;
	uint64_t first_gap_ns;
	bool has_subject; /* a lock that it covers was taken, with or without a wait */
	bool has_open;	  /* a value in the scope is unfinished, so a later gap may hide its end */
	struct map tallies; /* subject -> budget.c's */
	const struct subject_counts
		*worst_of_dead; /* among the threads that the model would forget */

	/* After checker_finish(). The worst is of a subject that broke the budget, if one did. */
	enum verdict verdict;
	uint64_t limit_ns;
	struct worst *worst; /* NULL if no value is known */
};

struct worst {
	struct interval interval; /* with no dispatch, and with the bounds that were weighed */
	uint64_t rank;		  /* the greater, the worse */
	struct dispatch dispatch;
	struct breakdown breakdown; /* chosen only for a breach */
};

/* Starts zeroed, apart from the members before the budgets. */
struct checker {
	struct history *history;
	struct intervals *intervals;
	const struct scope *scope;
	bool (*matches)(void *chooser, uint64_t id, const char *name);
	/* Optional: hears of each breach of a maximum as it is seen. */
	void (*breached)(void *user);
	void *user;

	ARRAY(struct budget) budgets;
	bool previewing; /* the intervals are still under way: only `breached` hears of them */
	uint64_t later_gap_ns[MEASURES]; /* where the first gap after the scope begins, or 0 */
};

/* Whether one value can break it, with no need to see the rest. */
static inline bool budget_is_maximum(const struct budget *budget)
{
	enum limit_unit unit = measures[budget->measure].unit;

	return budget->percentile == WHOLE && unit != LIMIT_SHARE &&
	       (unit != LIMIT_FAILURES || !budget->limit);
}

bool checker_wants(const struct checker *checker, enum measure measure);

/* Before intervals_attach(): listens for the kinds that the budgets limit. */
void checker_listen(struct checker *checker);

/* The time that a thread has run within the scope, which is the value of `all`. */
void checker_take_share(struct checker *checker, const struct interval *all);

void checker_gap(struct checker *checker, const struct tb_gap *gap);

/* Settles the breakdowns of the worst cases. */
void checker_settle(struct checker *checker);

/* Carries the worst cases through a sweep of exited threads. */
void checker_keep(struct checker *checker);

/* Drops what is kept of a dead thread, unless it is the worst case of some budget so far. */
bool checker_release(struct checker *checker, const struct tb_thread *thread);

/* Whether so much time on a CPU is within every budget of share. It then stays so. */
bool checker_allows_share(const struct checker *checker, uint64_t run_ns);

/* After the last interval. */
void checker_finish(struct checker *checker);

/* The length of the trace within the scope: what a share is a share of. */
uint64_t checker_length_ns(const struct checker *checker);

/* Why the clocks let nothing in the scope pass, or NULL. */
const char *checker_clock_doubt(const struct checker *checker);

/* The same for one budget, whatever the cause. */
const char *checker_doubt(const struct checker *checker, const struct budget *budget);

/* The budgets' texts and choosers are the caller's. */
void checker_free(struct checker *checker);

#endif
