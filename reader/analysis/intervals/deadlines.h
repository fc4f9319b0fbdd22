/*
 * Learning a thread's period from its jobs, and judging each job against its deadline.
 *
 * A thread is periodic while its wake-ups come regularly from the same kind of wait. Its jobs are
 * held back until that is decided, so that the first are judged like the rest.
 */
#ifndef READER_ANALYSIS_INTERVALS_DEADLINES_H
#define READER_ANALYSIS_INTERVALS_DEADLINES_H

#include "reader/analysis/intervals/intervals.h"

/* In place of a wait that is not seen, or whose ends follow another's pace, as messages do. */
#define NO_PACING_WAIT 0

#define LEARNING_JOBS 16u /* so many are held back at most */

/* What led up to a job. */
struct job_prelude {
	uint64_t wait;	    /* a hash of the reason and the object of the wait that it ended */
	uint64_t before_ns; /* the response of the job before it */
	uint64_t stall_ns;  /* the longest that its CPU took no interrupt, since that job began */
};

struct pending_job {
	struct interval job;
	struct job_prelude prelude;
};

/* One thread's. Starts zeroed. */
struct cadence {
	uint64_t period_ns; /* 0 while it is being learnt */
	uint64_t wait;
	ARRAY(struct pending_job) pending;
};

/* Takes an INTERVAL_JOB, and gives it, now or later, as an INTERVAL_DEADLINE. */
void cadence_add(struct intervals *intervals, struct cadence *cadence, struct interval *job,
		 const struct job_prelude *prelude);

/* Gives the jobs that are held back. */
void cadence_flush(struct intervals *intervals, struct cadence *cadence);

/* Gives a copy memory of its own. */
void cadence_unshare(struct cadence *copy);

void cadence_free(struct cadence *cadence);

#endif
