/* Choosing an interval for `why` to explain: the one that a table points to, or the longest. */
#ifndef READER_ANALYSIS_WHY_WORST_INTERVAL_H
#define READER_ANALYSIS_WHY_WORST_INTERVAL_H

#include "reader/analysis/intervals/intervals.h"
#include "reader/analysis/why/breakdown.h"

/* Starts zeroed, apart from the members before `intervals`. With no kinds it does nothing. */
struct worst_interval {
	const struct selection *selection;
	const struct selection *names; /* its threads are patterns for the subject */
	uint32_t kinds;
	struct moment at; /* if given, it must be under way then */
	bool by_table;	  /* and that must be its interval_at_ns() */
	/*
	 * If set, each that was asked for is chosen in turn and given to it, as is each deadline.
	 */
	void (*each)(struct worst_interval *worst, const struct interval *interval);

	struct intervals intervals;
	struct interval interval; /* the worst so far, if the breakdown has been chosen */
	struct breakdown breakdown;
	uint64_t *open_since_ns; /* during worst_interval_open_since_ns() */
};

int worst_interval_attach(struct worst_interval *worst, struct history *history,
			  struct tb_error *error);

/* The earliest beginning among the open intervals that may turn out to be wanted; or unknown. */
uint64_t worst_interval_open_since_ns(struct worst_interval *worst);

/* During a sweep of exited threads. */
void worst_interval_keep(struct worst_interval *worst, const struct keeping *keeping);

void worst_interval_free(struct worst_interval *worst);

#endif
