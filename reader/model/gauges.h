/* What measures the values that budgets limit, and hands them to the judge. */
#ifndef READER_MODEL_GAUGES_H
#define READER_MODEL_GAUGES_H

#include "reader/model/budget.h"

/* All times may be unknown. */
struct activity {
	bool seen;
	bool responding;      /* it has run since it last waited */
	uint64_t released_ns; /* when that wait ended */
	uint64_t in_ns;	      /* of the run under way */
	uint64_t start_ns;    /* of its latest period */
	uint64_t period_ns;   /* the length of the one before */
	uint64_t run_ns;      /* of the runs that are known, within the scope */
	bool has_unknown_run;
};

/* Starts zeroed, apart from `judge`. */
struct gauges {
	struct judge *judge;

	ARRAY(struct activity) threads; /* by tb_thread.index */
	bool irq_ended;			/* by the entry being delivered */
	uint64_t owed_exits;		/* of interrupts that a switch ended */
	struct pairing *spans;
	struct calls *calls;
	uint64_t orphans;
	ARRAY(const char *) function_names; /* by function.index */
};

/* Registers only what the judge's budgets need. Call it after history_attach(). */
int gauges_attach(struct gauges *gauges, struct tb_error *error);

/* After processing: gives the values that are still open. */
void gauges_finish(struct gauges *gauges);

void gauges_free(struct gauges *gauges);

/* Between gauges.c and the two kinds of gauge. */

int thread_gauges_attach(struct gauges *gauges, struct tb_error *error);
int code_gauges_attach(struct gauges *gauges, struct tb_error *error);
void thread_gauges_finish(struct gauges *gauges);
void code_gauges_finish(struct gauges *gauges);

static inline struct tb_trace *trace_of(const struct gauges *gauges)
{
	return gauges->judge->history->trace;
}

/* Has `event` called with the gauges. */
int gauges_consume(struct gauges *gauges, enum tb_stream stream,
		   enum tb_next (*event)(void *user, const void *event), struct tb_error *error);

/*
 * Makes a sample an open one, of what began at its `from_ns`. It has surely lasted until the last
 * entry of its CPU, and perhaps until the trace's end: a live buffer's rings do not end together.
 */
void gauges_leave_open(struct gauges *gauges, struct sample *sample);

#endif
