/* Which cause of an interval's length grew: why's breakdown, averaged over cases of both traces. */
#ifndef READER_ANALYSIS_DIFF_CAUSES_H
#define READER_ANALYSIS_DIFF_CAUSES_H

#include "reader/analysis/diff/comparison.h"
#include "reader/analysis/why/breakdown.h"

#define CAUSE_NAME_BYTES 128

/* The parts with one cause and one name, whatever their CPU and priority. */
struct cause_change {
	struct part part;
	char name[CAUSE_NAME_BYTES]; /* of its thread or interrupt; or empty */
	double mean_ns[SIDES];
};

/* Starts zeroed. */
struct cause_changes {
	ARRAY(struct cause_change) list; /* the greatest growth first */
	size_t cases[SIDES];
	bool of_slowest;      /* else the cases are spread evenly over each trace */
	struct window window; /* of AFTER's slowest case among them */
};

/* False if the change is not of a length, or either trace has no case that can be explained. */
bool causes_compare(struct cause_changes *causes, const struct change *change,
		    struct history *const histories[SIDES]);

void causes_free(struct cause_changes *causes);

#endif
