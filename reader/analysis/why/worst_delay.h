/* Choosing the delay that `why` explains: the longest of those that were asked for. */
#ifndef READER_ANALYSIS_WHY_WORST_DELAY_H
#define READER_ANALYSIS_WHY_WORST_DELAY_H

#include "reader/analysis/selection.h"
#include "reader/analysis/why/worst_interval.h"

/* Starts zeroed, apart from the members before `history`. */
struct worst_delay {
	const struct selection *selection;
	struct moment at; /* if given, the delay must be under way then */
	bool with_wait;	  /* the wait before the delay is explained too */
	/* If set, each delay that was asked for is chosen in turn, and this is then called. */
	void (*each)(struct worst_delay *worst);
	struct worst_interval other; /* a job, a span or the like, chosen from the same history */

	struct history history;
	struct dispatch dispatch; /* the worst so far, if the breakdown has been chosen */
	uint64_t lateness_ns;
	bool is_call; /* so its wait for the reply is part of it */
	struct breakdown breakdown;
	bool has_fired; /* the trace has the entry of a trigger, which then chooses the delay */
	uint64_t fired_thread; /* its id */
	uint64_t fired_ns;
	uint64_t unknown_delays;
	uint64_t gaps; /* that could hide a worse one */

	uint64_t entries_past; /* the window */
	uint64_t next_look;    /* at so many of those */
	bool is_final;	       /* nothing that is still to come can be chosen */
};

/* Registers the consumers. `worst` must stay where it is until it is freed. */
int worst_delay_attach(struct worst_delay *worst, struct tb_trace *trace, struct tb_error *error);

/* For a trace that is followed: keeps memory flat, however many threads come and go. */
void worst_delay_forget_threads(struct worst_delay *worst);

/* After processing: weighs the delays that the trace ends in, and settles the breakdown. */
int worst_delay_finish(struct worst_delay *worst, struct tb_error *error);

/* Whether the chosen delay is the one that fired a trigger on the target. */
bool worst_delay_is_triggers(const struct worst_delay *worst);

void worst_delay_free(struct worst_delay *worst);

#endif
