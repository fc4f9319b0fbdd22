/* Limits on what a trace shows, and whether they hold. Nothing here is estimated. */
#ifndef READER_ANALYSIS_CHECK_BUDGET_H
#define READER_ANALYSIS_CHECK_BUDGET_H

#include "reader/analysis/why/breakdown.h"

/* Percentiles and shares are in millionths. */
#define WHOLE 1000000u

enum measure {
	MEASURE_READY,
	MEASURE_RESPONSE,
	MEASURE_JITTER,
	MEASURE_SHARE,
	MEASURE_IRQ,
	MEASURE_SPAN,
	MEASURE_FUNCTION,
	MEASURES,
};

enum verdict {
	VERDICT_HOLDS,
	VERDICT_INCONCLUSIVE,
	VERDICT_BROKEN,
};

/* The thread, interrupt, span or function that a value is of. */
struct subject {
	uint64_t key; /* unique among its kind */
	uint64_t id;  /* what a user may call it by, or unknown */
	const char *name;
};

/* One value, which lies between two bounds. One that is not known at all is from 0 to unknown. */
struct sample {
	enum measure measure;
	struct subject subject;
	uint64_t least_ns;
	uint64_t most_ns;
	/* Of jitter, whose bounds are those of a period: the period before it, or unknown. */
	uint64_t before_ns;
	bool open;    /* its end is not in the trace, so it counts only if it may be over already */
	bool resumed; /* it may be the rest of the subject's last value, which a gap cut */

	/* What is to be explained. */
	uint64_t from_ns;
	uint64_t until_ns;
	const struct tb_thread *thread; /* or NULL for what `cpu` did */
	uint32_t cpu;
	const struct dispatch *dispatch; /* of a ready delay; it lasts for the call */
};

static inline bool is_at_least(const struct sample *sample)
{
	return sample->open || sample->least_ns != sample->most_ns;
}

struct budget {
	enum measure measure;
	const char *text;    /* as it was given, after the measure's name */
	void *chooser;	     /* for matches() */
	uint64_t limit;	     /* in ns, or for a share in millionths */
	uint32_t percentile; /* WHOLE for a maximum */
	uint64_t period_ns; /* of jitter; if unknown, each period is compared with the one before */

	uint64_t count; /* of values, unknown ones too */
	uint64_t breaches;
	uint64_t unknown;
	uint64_t gaps;
	uint64_t first_gap_ns;
	bool has_open; /* a value in the scope is unfinished, so a later gap may hide its end */
	struct map tallies; /* subject -> budget.c's */
	const struct subject_counts
		*worst_of_dead; /* among the threads that the model would forget */

	/* After checker_finish(). The worst is of a subject that broke the budget, if one did. */
	enum verdict verdict;
	uint64_t limit_ns;
	struct worst *worst; /* NULL if no value is known */
};

struct worst {
	struct sample sample; /* with no dispatch */
	uint64_t value_ns;
	struct dispatch dispatch;
	struct breakdown breakdown; /* chosen only for a breach */
};

/* Starts zeroed, apart from the members before the budgets. */
struct checker {
	struct history *history;
	const struct scope *scope;
	bool (*matches)(void *chooser, uint64_t id, const char *name);
	/* Optional: hears of each breach of a maximum as it is seen. */
	void (*breached)(void *user);
	void *user;

	ARRAY(struct budget) budgets;
	bool previewing; /* the samples are still under way: only `breached` hears of them */
	uint64_t later_gap_ns[MEASURES]; /* where the first gap after the scope begins, or 0 */
};

bool checker_wants(const struct checker *checker, enum measure measure);

void checker_sample(struct checker *checker, const struct sample *sample);
void checker_gap(struct checker *checker, const struct tb_gap *gap);

/* Something of unknown name and length, which any budget of that measure may cover. */
void checker_nameless(struct checker *checker, enum measure measure);

/* Settles the breakdowns of the worst cases. */
void checker_settle(struct checker *checker);

/* Carries the worst cases through a sweep of exited threads. */
void checker_keep(struct checker *checker);

/* Drops what is kept of a dead thread, unless it is the worst case of some budget so far. */
bool checker_release(struct checker *checker, const struct tb_thread *thread);

/* Whether so much time on a CPU is within every budget of share. It then stays so. */
bool checker_allows_share(const struct checker *checker, uint64_t run_ns);

/* After the last sample. */
void checker_finish(struct checker *checker);

/* The length of the trace within the scope: what a share is a share of. */
uint64_t checker_length_ns(const struct checker *checker);

/* Why the clocks let nothing in the scope pass, or NULL. */
const char *checker_clock_doubt(const struct checker *checker);

/* The budgets' texts and choosers are the caller's. */
void checker_free(struct checker *checker);

#endif
