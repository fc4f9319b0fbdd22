/*
 * The scheduling model: who runs, who waits for what, who woke whom, and who owns each lock. Every
 * view, export and finding asks it. docs/model.md has its rules.
 */
#ifndef READER_SCHED_SCHEDULER_H
#define READER_SCHED_SCHEDULER_H

#include "reader/sched/interrupts.h"
#include "reader/sched/sweep.h"

/* What only a thread with events of tbuf/kernel.h has. Starts zeroed. */
struct thread_activity {
	uint64_t mode_ns; /* its last entry into the kernel, or exit from it */
	uint32_t fault_depth;
	bool in_syscall;
	bool has_left_kernel; /* so outside a system call and a fault it is in user mode */

	bool has_space;
	bool has_moved; /* as in struct thread_space, and kept only here */
	struct thread_space space;

	struct thread *lender; /* these three may be NULL */
	struct thread *first_lender;
	struct thread *borrower;
	uint64_t loan_ns;

	uint32_t call_depth;
	struct ipc_call calls[MAX_NESTED_CALLS];
};

struct thread {
	struct tb_thread public;
	struct thread_state state;
	uint64_t epoch; /* the scheduler's, if no gap can have hidden a ready event in its run */
	uint64_t block_epoch; /* its tb_block() counts if this is the scheduler's lock_epoch */
	uint64_t left_ns;     /* its last switch-out, if no gap has come since */
	uint64_t unwoken_ns;  /* when its last run began, if no ready event led to it; else 0 */
	uint64_t adopted_until_ns; /* the switch-out of its last run that no switch began */
	uint32_t doubted_wakes;	   /* the runs in a row whose ready event was credited to none */
	uint32_t left_cpu;
	uint32_t left_state; /* what that switch gave as its state */
	uint32_t woken_on;   /* the CPU whose ready event made it ready, or TB_ALL_CPUS */
	bool has_wake;	     /* `wake` is a ready event that is waiting for its switch */
	bool maybe_woken;    /* a ready event in its last run may have gone unseen */
	bool scheduled;	     /* by the traced kernel, and not just by Linux as a process's thread */
	bool listed;	     /* on the scheduler's `off_cpu` */
	bool exit_logged;    /* it lives on until its last switch, if the trace has switches */
	bool pinned;	     /* for the sweep under way */
	bool found_dead;     /* by the last sweep */
	bool forgotten;	     /* its index is free */
	struct thread *next_off_cpu;
	struct tb_ready_data wake;
	struct thread_activity *activity; /* owned; or NULL */
};

enum cpu_status {
	CPU_UNSEEN,
	CPU_TRACED,
	CPU_IN_GAP, /* until its next entry */
};

struct cpu {
	struct tb_cpu_info info;
	struct thread *idle;
	struct thread *context; /* of its last entry; NULL if it has none, or a gap has followed */
	uint32_t index;
	enum cpu_status status;
	bool full; /* its ring has dropped all since its last entry */

	/* The run under way. */
	struct thread *running;
	const struct thread *switched_in; /* by its last switch, unless a gap has followed */
	uint64_t run_ns;		  /* when the run began, or was first seen */
	uint64_t shown_ns;		  /* its last entry before one in another context */
	bool has_row;			  /* `row` is the switch that began it */
	struct tb_switch_data row;
	struct counter_reading counters_then;
	uint64_t irq_ns_then;
	uint32_t irq_doubts_then;
	bool lacks_wake;    /* the thread was waiting, and came in with no ready event */
	bool may_have_wake; /* with `lacks_wake`: that event may have gone unseen in its last run */

	struct counters counters;
	struct interrupts interrupts;
};

enum class_state {
	CLASS_UNSEEN, /* no entry has shown it, so the header's word stands */
	CLASS_ON,
	CLASS_OFF,
};

enum watched_class {
	WATCHED_SYSCALL,
	WATCHED_IPC,
	WATCHED_CLASSES,
};

struct scheduler {
	struct meta *meta;
	struct consumers *consumers;
	bool one_clock; /* the source is in order already, so no CPU's clock can be ahead */

	struct map by_id;
	ARRAY(struct thread *) threads;
	ARRAY(struct cpu *) cpus;

	struct thread *off_cpu;	 /* those that have been ready or waiting since the last gap */
	struct map locks;	 /* lock -> its newest hold */
	struct acquire released; /* of the hold that the latest release is known to have ended */

	uint64_t epoch;	     /* counts gaps */
	uint64_t lock_epoch; /* counts the breaks in the lock class */
	uint32_t open_gaps;
	enum class_state sched_class;
	bool has_freeze;       /* an entry since the last pause tells where the next begins */
	bool has_break;	       /* the whole trace has been cleared or paused */
	bool has_unwoken_runs; /* a waiting thread has come in with no ready event */
	bool has_readies;
	uint64_t switches;
	uint64_t readies;
	uint64_t first_ns;
	uint64_t last_ns;
	uint64_t common_ns;
	uint64_t full_ns; /* the earliest last entry among the CPUs that are full, or unknown */

	/* Where the latest gap in that class, or in the scheduler's, has ended; or 0. */
	uint64_t gap_end_ns[WATCHED_CLASSES];
	uint64_t break_ns;  /* likewise, of those in WATCHED_SYSCALL that were on all CPUs */
	struct map servers; /* endpoint -> the thread that alone has served it */
	bool has_ipc_calls;
	struct map spaces; /* id -> struct thread_space, for those that an entry has named */

	struct sweeper sweeper;
};

void scheduler_init(struct scheduler *scheduler, struct meta *meta, struct consumers *consumers);
void scheduler_free(struct scheduler *scheduler);

/* For a second pass over the same entries, in which each thread will have its old address. */
void scheduler_restart(struct scheduler *scheduler, struct consumers *consumers);

void scheduler_entry(struct scheduler *scheduler, const struct tb_record *record);

/* The same for many, each of which then goes to those who take entries. */
void scheduler_entries(struct scheduler *scheduler, const struct tb_record *const *records,
		       size_t count);

void scheduler_gap(struct scheduler *scheduler, const struct tb_gap *gap);

void scheduler_visit_open(struct scheduler *scheduler, const struct slice_handlers *handlers);

/* Delivers the rows that are still open. The threads' states stay as the trace left them. */
void scheduler_end(struct scheduler *scheduler);

/* Makes it if it is not there yet, and gives NULL only if memory ran out. */
struct cpu *scheduler_cpu(struct scheduler *scheduler, uint32_t index);

/* NULL if the id has not been seen. */
struct thread *scheduler_find(struct scheduler *scheduler, uint32_t cpu, uint64_t id);

struct thread_state scheduler_state(const struct scheduler *scheduler, const struct thread *thread);

#endif
