/*
 * Each thread's share of a CPU, for the budgets on it. It is a sum over the scope, and no interval.
 */
#ifndef READER_ANALYSIS_CHECK_SHARES_H
#define READER_ANALYSIS_CHECK_SHARES_H

#include "reader/analysis/check/budget.h"

struct thread_share {
	bool has_slices;
	bool given;	   /* it is dead, and the checker has had its share */
	uint64_t run_ns;   /* within the scope */
	uint64_t known_ns; /* that, and its waits and ready times */
};

/* Starts zeroed, apart from `checker`. */
struct shares {
	struct checker *checker;
	ARRAY(struct thread_share) threads; /* by tb_thread.index */
	uint64_t held_ns;		    /* the runs of all CPUs within the scope, idle too */
};

/* Each does nothing unless there is a budget of share. */
int shares_attach(struct shares *shares, struct tb_error *error);

/* Gives a dead thread's share. False if it cannot be judged yet. */
bool shares_retire(struct shares *shares, const struct tb_thread *thread);

/* The thread's index is about to be used again. */
void shares_forget(struct shares *shares, const struct tb_thread *thread);

/* After processing. */
void shares_finish(struct shares *shares);

void shares_free(struct shares *shares);

#endif
