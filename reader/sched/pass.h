/* One pass over a source: its entries go through the scheduler's model and out to the consumers. */
#ifndef READER_SCHED_PASS_H
#define READER_SCHED_PASS_H

#include <signal.h>

#include "reader/sched/scheduler.h"

struct merge;

struct pass_plan {
	struct source *source;
	struct meta *meta;	     /* the source's */
	struct scheduler *scheduler; /* fresh, with the consumers of this pass */
	const volatile sig_atomic_t *stop;
	bool limited; /* to so many entries and gaps */
	uint64_t items;
	void (*paused)(void *user, struct merge *merge); /* if the source may pause */
	void *user;
};

/* Begins and ends the consumers too. */
int pass_run(const struct pass_plan *plan, struct tb_error *error);

#endif
