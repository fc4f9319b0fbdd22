/* What looks wrong in a schedule, with no budget to go by. docs/why.md states each rule. */
#ifndef READER_ANALYSIS_CHECK_FINDINGS_H
#define READER_ANALYSIS_CHECK_FINDINGS_H

#include "reader/analysis/why/breakdown.h"

/* The most different findings that are kept. Further ones are only counted. */
#define MAX_FINDINGS 1000u

enum finding_kind {
	FINDING_DEADLOCK,
	FINDING_INVERSION,
	FINDING_STARVED,
	FINDING_STORM,
	FINDING_IDLE,
	FINDING_HOOK,
	FINDING_CLOCK,
};

struct party {
	const struct tb_thread *thread;
	const char *name;
	int32_t priority;
};

/* One thread of a deadlock. The next one holds its lock. */
struct deadlocked {
	const struct tb_thread *thread;
	struct departure left;
	struct hold_slice lock;
};

/* The worst of the cases that have the same kind, parties and interrupt. */
struct finding {
	enum finding_kind kind;
	uint64_t time_ns;     /* when it began, or unknown */
	uint64_t duration_ns; /* or unknown */
	uint64_t cases;
	size_t order; /* in which it was first found */
	uint32_t cpu;
	struct dispatch dispatch; /* of the thread that suffered, if there is one */
	struct party owner;	  /* of an inversion: it had the lock */
	struct party intruder;	  /* and this one had its CPU */
	uint64_t irq;		  /* of a storm */
	uint64_t irq_count;
	uint64_t irq_ns;
	const char *text; /* of a fault */
	ARRAY(struct deadlocked) cycle;
	struct breakdown breakdown;
};

/* Starts zeroed, apart from the first two members. */
struct findings {
	struct history *history;
	const struct scope *scope;

	ARRAY(struct finding) list;
	struct map places; /* hash of what makes findings the same -> index in the list, plus 1 */
	uint64_t left_out;
	uint64_t explaining;		  /* how many occupants were read to settle breakdowns */
	ARRAY(uint64_t) chances_since_ns; /* find_starvation.c's, by CPU */
	struct map bursts;		  /* find_storm.c's */
};

/* After the history has been attached. */
int findings_attach(struct findings *findings, struct tb_error *error);

/*
 * Settles the whole breakdown of the worst. Each of the others keeps the largest part of its own,
 * worst first, for as long as that costs no more than reading the history once.
 */
void findings_settle(struct findings *findings);

/* After processing: adds what the trace's end shows, and puts the worst first. */
void findings_finish(struct findings *findings);

/* Carries the findings through a sweep of exited threads. */
void findings_keep(struct findings *findings);

void findings_free(struct findings *findings);

/* For the detectors, which each have a file. */

/* Settles the breakdowns, and puts the worst finding first. */
void findings_rank(struct findings *findings);

/* Takes the finding's cycle over. Its breakdown is of `window`, if that is not NULL. */
void findings_add(struct findings *findings, struct finding finding, const struct window *window);

/* `window` ends with `dispatch`. */
void find_inversion(struct findings *findings, const struct dispatch *dispatch,
		    struct window window);
void find_starvation(struct findings *findings, const struct dispatch *dispatch,
		     struct window window);
void find_idle_cpu(struct findings *findings, const struct dispatch *dispatch,
		   struct window window);

void find_storm(struct findings *findings, const struct tb_irq_data *irq);
void find_last_storms(struct findings *findings);
void find_deadlocks(struct findings *findings);

/* No delay shorter than this is a finding. */
#define LEAST_STARVATION_NS 1000000u

#endif
