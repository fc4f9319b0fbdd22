/* What calls.c, which follows the entries, shares with calls_carry.c. */
#ifndef READER_ANALYSIS_CALLS_CALLS_STATE_H
#define READER_ANALYSIS_CALLS_CALLS_STATE_H

#include "reader/analysis/calls/stack.h"

#define MAX_IRQ_LEVELS 16u

struct irq_level {
	struct stack *stack;
	uint64_t irq; /* unknown if only the flag of an entry showed it */
};

struct calls_cpu {
	/* The stack that has held this CPU ever since its last event, with no gap between. */
	struct stack *current;

	struct stack *idle;
	struct stack *interrupted; /* the thread under levels[0] */
	struct irq_level levels[MAX_IRQ_LEVELS];
	uint32_t depth;
	bool in_gap;
};

struct calls {
	struct stack_context context;
	struct tb_trace *trace;
	ARRAY(struct calls_cpu) cpus;
	ARRAY(struct stack *) stacks; /* owns them */
	struct map threads;	      /* ctx -> its present stack */
	uint64_t last_tsc;	      /* of the latest entry that is no function event */
	bool saw_irq;
	enum tb_next next;
};

/* NULL if memory ran out. */
struct stack *calls_new_stack(struct calls *calls, uint64_t ctx, uint32_t irq_level);

#endif
