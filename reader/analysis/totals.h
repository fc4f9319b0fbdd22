/* Sums for each thread, CPU and interrupt, from the slices of the scheduling model. */
#ifndef READER_ANALYSIS_TOTALS_H
#define READER_ANALYSIS_TOTALS_H

#include "reader/analysis/selection.h"
#include "reader/analysis/spread.h"
#include "reader/base/error.h"
#include "reader/base/map.h"
#include "reader/sched/slices.h"

/* TB_WAIT to TB_WAIT_REPLY. A reason that we have no word for counts as TB_WAIT. */
#define WAIT_REASONS (TB_WAIT_REPLY - TB_WAIT + 1)

/* Only what the latest pair of readers counted: an earlier pair counted something else. */
struct counter_sums {
	struct sum gain[2];
	uint32_t era;
	bool split; /* an edge of the window lies in a run, whose gain cannot be shared out */
};

/* Time in the window that all CPUs cover. */
struct share {
	uint64_t run_ns;
	uint64_t irq_ns; /* the part of it spent in interrupts */
};

/* A thread's CPU time without interrupts, by what it was charged to. */
struct charge_sums {
	struct sum user_ns;
	struct sum kernel_ns;
	uint64_t borrowed_ns;
	uint64_t lent_ns;
	uint64_t mode_mark_ns; /* how much of the time has been shared out between modes */
	uint64_t loan_mark_ns;
};

struct thread_totals {
	const struct tb_thread *thread; /* NULL: nothing was summed for it */
	uint32_t seen_on;		/* the CPU of its last run, selected or not, plus 1; or 0 */
	bool has_share;
	uint64_t switches; /* times that it came in */
	uint64_t unknown_runs;
	struct sum run_ns;
	uint64_t moves; /* changes of `seen_on`, the first among them */
	uint64_t irq_ns;
	uint64_t irq_epoch; /* the totals', if it has run while interrupts were traced */
	struct share share;
	struct share marked; /* at the last totals_mark() */
	struct counter_sums counters;
	struct spread ready;
	uint64_t wakeups;
	uint64_t preemptions;
	uint64_t yields;
	uint64_t unexplained; /* times that it left, in a state that was not logged */
	uint64_t waits[WAIT_REASONS];
	struct sum wait_ns[WAIT_REASONS];
	struct charge_sums charges;
};

static inline uint64_t thread_migrations(const struct thread_totals *thread)
{
	return thread->moves - (thread->seen_on != 0);
}

struct cpu_totals {
	uint64_t switches;
	uint64_t interrupts;
	uint64_t unknown_runs;
	bool has_runs;
	struct sum known_ns; /* in runs, and in interrupts outside any */
	uint64_t idle_ns;    /* in the idle thread's runs, with the interrupts in them */
	uint64_t idle_irq_ns;
	struct sum irq_ns;
	struct counter_sums counters;
};

struct irq_totals {
	uint64_t irq;
	uint64_t count;
	uint64_t unfinished; /* had no exit of their own */
	struct spread own;
	struct sum self_ns;
	struct sum total_ns;
	struct counter_sums counters;
};

/* Starts zeroed, apart from `selection`, which is optional. Its threads are not looked at. */
struct totals {
	const struct selection *selection;

	ARRAY(struct thread_totals) threads; /* by tb_thread.index */
	ARRAY(struct cpu_totals) cpus;
	struct map irqs;    /* interrupt -> struct irq_totals */
	struct share share; /* of all threads, idle too: what a share is a share of */
	struct share marked;
	uint64_t irq_epoch;

	struct tb_trace *trace;
	const struct meta *meta;
	struct time_range window;   /* both ends are included */
	struct time_range common;   /* the part of it that all CPUs cover */
	uint64_t unclipped_from_ns; /* a slice that begins later needs no clipping */
	bool has_window;
	bool has_modes; /* the trace shows system calls */
	bool has_loans;
	bool has_drops; /* so that `common` may end early */
	uint32_t counter_set;
	uint32_t era;
};

/* Registers the consumers. `totals` must stay where it is until processing has ended. */
int totals_attach(struct totals *totals, struct tb_trace *trace, struct tb_error *error);

uint64_t totals_counter(const struct totals *totals, const struct counter_sums *sums,
			unsigned int index);

/* The part of a thread's run time that went to interrupts, or unknown. */
uint64_t totals_irq_ns(const struct totals *totals, const struct thread_totals *thread);

/* Adds the slices that are still open. Call it once, when processing has ended. */
void totals_add_open(struct totals *totals);

/*
 * Makes a copy that also has the slices that are still open, and so stands at the latest entry. It
 * shares its histograms with `totals`, so end it with totals_free_copy() before reading on.
 */
void totals_copy(const struct totals *totals, struct totals *copy);
void totals_free_copy(struct totals *copy);

/* How long the window is, as far as the trace reaches; or unknown. */
uint64_t totals_window_ns(const struct totals *totals);

/* Notes where the sums of a copy stand, so that a share can be given for the time since. */
void totals_mark(struct totals *totals, const struct totals *copy);

/* Moves a thread's sums to those of `stand_in`, so that its index can be used again. */
void totals_fold(struct totals *totals, const struct tb_thread *thread,
		 const struct tb_thread *stand_in);

/* Adds `from` to `into`, whose histogram must be its own. */
void totals_add_thread(struct thread_totals *into, const struct thread_totals *from);

void totals_free(struct totals *totals);

#endif
