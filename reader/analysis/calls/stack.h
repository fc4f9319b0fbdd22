/*
 * One stack of open calls, with the clocks that run only while it has a CPU. Private to this
 * folder.
 */
#ifndef READER_ANALYSIS_CALLS_STACK_H
#define READER_ANALYSIS_CALLS_STACK_H

#include "reader/analysis/calls/calls.h"
#include "reader/sched/counters.h"

/* A flag of our own copy of a record: its time was moved to the edge of the window. */
#define RECORD_CLIPPED 0x80000000u

/* What all the stacks of a trace share. */
struct stack_context {
	struct meta *meta;
	struct call_consumer consumer;
	struct calls_summary summary;
	struct map functions; /* by file and address */
	uint32_t stacks_used;
	bool has_aliases;   /* the images have made one function of two addresses */
	bool cpu_time_lost; /* switches may be missing just now */
};

/* Bounds the memory for a trace that has no exits. No real stack gets this deep. */
#define MAX_CALL_DEPTH (1u << 18)

/* A function as one stack knows it. */
struct use {
	struct function *function;
	uint64_t traced;
	uint32_t open;
	void *slot;
};

struct open_call {
	struct use *use;
	void *data;
	uint64_t ip;
	uint64_t mark;
	uint64_t start_ns;
	uint64_t start_tsc;
	uint64_t start_away_ns;
	uint64_t start_counts[2];
	uint64_t callees_ns;
	uint64_t callees_ticks;
	uint64_t callees_cpu_ns;
	uint32_t outer_base; /* of a call that begins another machine stack: the base before it */
};

struct stack_counter {
	uint64_t total; /* gained while the stack ran */
	uint32_t last;
	uint32_t known_from; /* calls below this depth were open over a step that is unknown */
	struct counter_pace pace;
};

struct stack_clocks {
	uint64_t now_ns;
	uint64_t now_tsc;
	uint64_t away_ns;
	uint64_t counts[2];
};

/*
 * A path that leaves for user mode may never return, which shows only at the next trap. Its calls
 * then end at `last_call`, so that the time in user mode is not theirs.
 */
struct user_visit {
	bool under_way; /* from the kernel's exit until the first function event after an entry */
	bool has_trapped;
	struct stack_clocks last_call; /* at that exit, or at the last function event since */
	uint32_t kernel_from;	       /* the calls from this depth began in the system call */
	uint32_t kernel_until;	       /* and those below this one have been open since its exit */
	bool in_syscall;
};

/* Starts zeroed, but for `id` and `plain_ctx`. */
struct stack {
	struct call_stack id;
	struct open_call *calls;
	uint32_t depth;
	uint32_t base; /* see find_base() */
	size_t capacity;
	struct map uses; /* by traced address */
	bool used;

	/* As of its last event. */
	uint64_t now_ns;
	uint64_t now_tsc;
	uint64_t away_ns; /* switched out or interrupted */
	struct stack_counter counters[2];
	uint32_t counter_flags;

	/* Calls below these depths were open when that clock lost track. */
	uint32_t cpu_known_from;
	uint32_t counts_known_from;
	uint32_t whole_from; /* and those below this one reach outside the window */

	struct user_visit user;

	/* For calls.c. */
	uint64_t plain_ctx; /* id.ctx, unless its function events need the slow path */
	bool paused;
	bool exited;
	bool retired;
	uint32_t place; /* among the stacks, while they are being carried */
	uint64_t gap_changes;
};

/* The first counts the time until `record` as the stack's own. The second skips that time. */
void stack_advance(struct stack *stack, const struct tb_record *record);
void stack_resume(struct stack *stack, const struct tb_record *record);

static inline struct stack_clocks stack_clocks(const struct stack *stack)
{
	return (struct stack_clocks){ stack->now_ns,
				      stack->now_tsc,
				      stack->away_ns,
				      { stack->counters[0].total, stack->counters[1].total } };
}

/* The open calls may have been off the CPU for a time that the trace does not show. */
static inline void stack_lose_track(struct stack *stack)
{
	stack->cpu_known_from = stack->depth;
	stack->counts_known_from = stack->depth;
}

/* Counters are not read at the edges of a window, so their gains within it are unknown. */
static inline void stack_clip(struct stack *stack, const struct tb_record *record)
{
	if (record->flags & RECORD_CLIPPED)
		stack->whole_from = stack->counts_known_from = stack->depth;
}

/* Each of these first advances the stack to its record. */
void stack_enter(struct stack_context *context, struct stack *stack,
		 const struct tb_record *record);
void stack_exit(struct stack_context *context, struct stack *stack, const struct tb_record *record);

/* Gives the consumer's enter() the innermost call. */
void stack_tell_of_entry(struct stack_context *context, struct stack *stack, struct open_call *call,
			 const struct tb_record *record);

/*
 * Makes `base` that of the calls that are open now. It is otherwise worked out when it is needed.
 */
void stack_settle_base(struct stack *stack);

/* These are in user_mode.c. The stack has been advanced to `record`, or has taken the event. */
void stack_change_mode(struct stack_context *context, struct stack *stack,
		       const struct tb_record *record);
void stack_note_call_in_user_mode(struct stack *stack);

/* Ends the calls from that depth up, which were skipped. */
void stack_unwind(struct stack_context *context, struct stack *stack, uint32_t depth);

/* Ends all its calls, as of its last event. */
void stack_cut(struct stack_context *context, struct stack *stack);

/* Frees what it holds. It is not used again. */
void stack_release(struct stack *stack);

#endif
