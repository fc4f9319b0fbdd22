/* Which cause of an interval's length grew: why's breakdown, averaged over cases of both traces. */
#ifndef READER_ANALYSIS_DIFF_CAUSES_H
#define READER_ANALYSIS_DIFF_CAUSES_H

#include "reader/analysis/diff/comparison.h"
#include "reader/analysis/why/breakdown.h"

#define CAUSE_NAME_BYTES 128
#define MOST_EXPLAINED 16u

/* The parts with one cause and one name, whatever their CPU and priority. */
struct cause_change {
	struct part part;	     /* only its cause counts */
	char name[CAUSE_NAME_BYTES]; /* of its thread or interrupt; or empty */
	double mean_ns[SIDES];
};

struct cause_list {
	struct cause_change *items;
	size_t count;
	size_t capacity;
};

/* Of one change. */
struct cause_changes {
	const struct change *change;
	struct cause_list list; /* the greatest growth first */
	size_t cases[SIDES];
	bool of_slowest;	       /* else the cases are spread evenly over each trace */
	struct sample_case slowest;    /* of AFTER's among them */
	struct cause_list sums[SIDES]; /* until causes_compare() */
};

struct chosen_case {
	struct sample_case sample;
	struct cause_changes *causes;
};

/* The cases that one trace has to explain. The two sides may do so at the same time. */
struct chosen_cases {
	enum diff_side side;
	struct tb_trace *trace;		/* as first read; it has the names */
	uint32_t kinds;			/* KIND_BIT()s */
	ARRAY(struct chosen_case) list; /* in the order of their beginnings */
};

/* Starts zeroed. */
struct causes {
	struct cause_changes changes[MOST_EXPLAINED];
	size_t count;
	struct chosen_cases chosen[SIDES];
};

/*
 * Chooses the cases of the first `most` regressed or suspect lengths that have any on both sides.
 */
void causes_choose(struct causes *causes, const struct comparison *comparison, size_t most);

/* Adds the breakdown of a case, whose window has links into `history`. */
void causes_add_case(const struct chosen_cases *chosen, const struct chosen_case *added,
		     struct history *history);

/* Once the cases have been added. */
void causes_compare(struct causes *causes);

/* NULL unless the change has been explained, and some cause of it grew. */
const struct cause_changes *causes_of(const struct causes *causes, const struct change *change);

/* Empties it. */
void causes_free(struct causes *causes);

#endif
