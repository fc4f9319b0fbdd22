/*
 * The indexer's own consumers. They hold one of each state that a command may load from a
 * checkpoint, and note how far back what they are given began.
 */
#ifndef READER_CLI_INDEX_WITNESS_H
#define READER_CLI_INDEX_WITNESS_H

#include "reader/analysis/branches.h"
#include "reader/analysis/intervals/intervals.h"
#include "reader/analysis/load.h"
#include "reader/analysis/pairing.h"
#include "reader/analysis/timeline/summary.h"
#include "reader/analysis/totals.h"
#include "reader/analysis/why/history.h"
#include "reader/trace/seek.h"

/* When a thread first ran since its last charge of each sort, plus 1; or 0. */
struct uncharged {
	uint64_t mode_ns;
	uint64_t loan_ns;
};

/* Starts zeroed. */
struct index_witness {
	struct tb_trace *trace;
	struct index_segment segment; /* its times and reaches so far */
	uint64_t rows;
	struct carrier log;

	ARRAY(struct uncharged) threads; /* by tb_thread.index */
	struct selection never;
	struct totals totals;
	struct pairing *pairing;
	struct load load;
	struct branch_totals branches;
	struct history history;
	struct intervals intervals;
	struct stretch_feed *feed;
	struct summary_maker summary;
};

/* It must stay where it is until it is freed. */
int witness_attach(struct index_witness *witness, struct tb_trace *trace, struct tb_error *error);

void witness_start_segment(struct index_witness *witness);
void witness_free(struct index_witness *witness);

#endif
