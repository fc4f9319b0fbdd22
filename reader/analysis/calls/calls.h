/*
 * Turns function events into balanced calls: every enter() gets one leave(), innermost first, on
 * the same stack. Each thread has a stack, and so has each level of interrupt on each CPU.
 *
 * Within a stack time never runs backwards. Across stacks the callbacks come in time order, but for
 * a call that is CALL_CUT, which ends back at the last moment that it is known to have been open.
 */
#ifndef READER_ANALYSIS_CALLS_CALLS_H
#define READER_ANALYSIS_CALLS_CALLS_H

#include "reader/analysis/calls/functions.h"
#include "reader/event/record.h"

/* It lasts until the trace is closed, or calls_free_retired() finds that its thread has ended. */
struct call_stack {
	uint32_t index;	    /* from 0, in the order of first calls */
	uint32_t irq_level; /* 0 for a thread's */
	uint32_t cpu;	    /* where it was last seen */
	uint64_t ctx;	    /* unknown for an interrupt's */
	const struct tb_thread
		*thread; /* NULL for an interrupt's, or one that the scheduler lacks */
};

enum call_ending {
	CALL_RETURNED,
	CALL_TAIL,    /* it jumped to another function */
	CALL_UNWOUND, /* it was skipped, as by longjmp, and ends where that came to light */
	CALL_CUT,     /* by a gap, or by the end of its thread, its interrupt or the trace */
};

struct call_start {
	const struct function *function;
	const struct call_stack *stack;
	const struct tb_record *record;
	uint32_t depth; /* 0: it has no known caller */
	uint64_t time_ns;
	uint64_t tsc;
	void *caller_data; /* what enter() returned for its caller, or NULL */
};

struct call_end {
	const struct function *function;
	const struct function *caller; /* NULL at depth 0 */
	const struct call_stack *stack;
	const struct tb_record *record; /* of its exit; NULL unless it returned or jumped */
	void *data;			/* what enter() returned */
	void **slot; /* yours: one for each function on each stack, at first NULL */
	uint32_t depth;
	enum call_ending ending;
	bool clipped;	/* it reaches outside the window: its times are those within, but its ticks
			   not */
	bool outermost; /* no other call of this function is open on the stack */
	uint64_t time_ns;
	uint64_t tsc;

	uint64_t total_ns; /* it began at time_ns - total_ns */
	uint64_t self_ns;
	uint64_t total_ticks;
	uint64_t self_ticks;

	/* With callees, less the time switched out or interrupted. Each may be unknown. */
	uint64_t cpu_ns; /* means nothing unless calls_summary() ends up `scheduled` */
	uint64_t self_cpu_ns;
	uint64_t pmc[2];
};

/* Each callback may be NULL. */
struct call_consumer {
	void *user;
	void *(*enter)(void *user, const struct call_start *call);
	void (*leave)(void *user, const struct call_end *call);
	/* Gets every record that is no function's entry or exit. */
	void (*other)(void *user, const struct tb_record *record);
	void (*end)(void *user); /* after the last leave() */
	/* Limits all times to a window: gives the time in it that is nearest to `time_ns`. */
	uint64_t (*clip)(void *user, uint64_t time_ns);
	bool shows_hidden; /* enter() looks at whether its record is */
};

struct calls_summary {
	uint64_t events;  /* entries and exits */
	uint64_t orphans; /* exits whose entry is not in the trace; they are skipped */
	uint64_t unwound;
	uint64_t cut;
	uint64_t gap_changes; /* times that a gap in the function events began or ended */
	uint32_t gaps_open;
	bool scheduled; /* the trace shows when threads were kept from the CPU */
	bool has_ticks;
};

struct calls;

/* Registers a consumer of entries. `*calls` belongs to the trace; `calls` may be NULL. */
int calls_consume(struct tb_trace *trace, const struct call_consumer *consumer,
		  struct calls **calls, struct tb_error *error);

/*
 * For a consumer that keeps nothing of the calls outside the trace's window. After a skip, enter()
 * gets each open call again, with an empty record.
 */
void calls_allow_skipping(struct calls *calls);

/* For trace_forget_threads(): ends a dead thread's stack. False if the thread must be kept. */
bool calls_release_thread(struct calls *calls, const struct tb_thread *thread);

/* Frees the stacks that have ended, for a consumer that keeps no pointer to them. */
void calls_free_retired(struct calls *calls);

/* As of the entry being delivered. */
const struct calls_summary *calls_summary(const struct calls *calls);

/* After processing: TB_E_NO_DATA, with advice, if the trace had no function event. */
int calls_found(const struct calls *calls, struct tb_error *error);

#endif
