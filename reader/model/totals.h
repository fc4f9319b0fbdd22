/* Sums for each thread, CPU and interrupt. A consumer of the public streams, as a user's would be.
 */
#ifndef READER_MODEL_TOTALS_H
#define READER_MODEL_TOTALS_H

#include "reader/base/array.h"
#include "reader/base/error.h"
#include "reader/base/histogram.h"
#include "reader/base/map.h"

/* TB_WAIT to TB_WAIT_SUSPENDED. A reason that we have no word for counts as TB_WAIT. */
#define WAIT_REASONS (TB_WAIT_SUSPENDED - TB_WAIT + 1)

/* Of the parts that are known. With no such part it is unknown, and not zero. */
struct sum {
	uint64_t total;
	bool known;
};

static inline uint64_t sum_value(struct sum sum)
{
	return sum.known ? sum.total : TB_UNKNOWN;
}

/* Only what the latest pair of readers counted: an earlier pair counted something else. */
struct counter_sums {
	struct sum gain[2];
	uint32_t era;
};

struct thread_totals {
	const struct tb_thread *thread; /* NULL: nothing was summed for it */
	uint32_t cpu;			/* where it last came in */
	uint64_t switches;		/* times that it came in */
	uint64_t unknown_runs;
	struct sum run_ns;
	struct sum common_ns; /* the part of run_ns in the window that all CPUs cover */
	struct sum irq_ns;
	struct counter_sums counters;
	struct histogram ready_ns;
	uint64_t worst_at_ns;
	uint64_t wakeups;
	uint64_t preemptions;
	uint64_t yields;
	uint64_t waits[WAIT_REASONS];
	struct sum wait_ns[WAIT_REASONS];
	uint64_t marked_ns; /* common_ns at the last totals_mark() */
};

struct cpu_totals {
	uint64_t switches;
	uint64_t interrupts;
	uint64_t unknown_runs;
	struct sum busy_ns;
	struct sum idle_ns;
	struct sum irq_ns;
	struct counter_sums counters;
};

struct irq_totals {
	uint64_t irq;
	uint64_t count;
	uint64_t unfinished; /* had no exit of their own */
	struct histogram self_ns;
	uint64_t worst_at_ns;
	struct sum total_ns;
	struct counter_sums counters;
};

/* Starts zeroed, apart from `wants`. */
struct totals {
	/* Optional: whether to count what began at that time on that CPU. */
	bool (*wants)(void *user, uint32_t cpu, uint64_t time_ns);
	void *user;

	ARRAY(struct thread_totals) threads; /* by tb_thread.index */
	ARRAY(struct cpu_totals) cpus;
	struct map irqs;    /* interrupt -> struct irq_totals */
	uint64_t common_ns; /* of all threads, idle too: what a share is a share of */
	uint64_t marked_ns;
	bool out_of_memory;

	struct tb_trace *trace;
	uint64_t window_ns; /* where the common window begins */
	bool has_drops;	    /* so that it may end early */
	uint32_t counter_set;
	uint32_t era;
};

/* Registers the consumers. `totals` must stay where it is until processing has ended. */
int totals_attach(struct totals *totals, struct tb_trace *trace, struct tb_error *error);

uint64_t totals_counter(const struct totals *totals, const struct counter_sums *sums,
			unsigned int index);

/* Notes where the sums stand, so that a share can be given for the time since. */
void totals_mark(struct totals *totals);

void totals_free(struct totals *totals);

#endif
