/* How often each branch is in a trace's branch stacks. */
#ifndef READER_ANALYSIS_BRANCHES_H
#define READER_ANALYSIS_BRANCHES_H

#include "reader/analysis/selection.h"
#include "reader/base/map.h"

struct branch_counts {
	uint64_t from;
	uint64_t to;
	uint32_t binaries; /* the bits of its flags that number them */
	uint64_t count;
	uint64_t predicted; /* those whose prediction is known */
	uint64_t mispredicted;
	uint64_t timed;
	uint64_t cycles;
	uint64_t not_taken;
};

/* Starts zeroed, apart from the first two members. */
struct branch_totals {
	const struct selection *selection;
	struct tb_trace *trace;
	struct map branches; /* of struct branch_counts */
	uint64_t stacks;
	uint64_t total;
};

/* Registers the consumer. */
int branch_totals_attach(struct branch_totals *totals, struct tb_error *error);

#endif
