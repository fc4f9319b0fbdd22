/*
 * How long each thread has been on a CPU, without interrupts, and what the counters gained in that
 * time. The difference of two readings is an interval's CPU time. Only time in the window counts.
 */
#ifndef READER_ANALYSIS_INTERVALS_CPU_CLOCKS_H
#define READER_ANALYSIS_INTERVALS_CPU_CLOCKS_H

#include "reader/base/array.h"
#include "reader/sched/slices.h"

/* A reading in an interrupt that is nested deeper than this is unknown. */
#define CLOCKED_IRQ_DEPTH 4u

enum cpu_clock_use {
	CLOCKS_NONE,
	CLOCKS_RUNS,	 /* cpu_clocks_own_ns() */
	CLOCKS_READINGS, /* that, and the readings */
};

/* Two readings can be subtracted if their `breaks` are the same. */
struct cpu_reading {
	uint64_t ns;
	uint64_t pmc[2];
	uint32_t breaks;
	uint32_t pmc_breaks[2];
	uint32_t counter_set;
	bool known;
};

struct clocked_cpu {
	uint64_t irq_ns;      /* in the run under way */
	uint64_t open_irq_ns; /* during a visit: in the interrupt under way */
	/* What the interrupts of each depth, and those deeper, have taken in that run. */
	struct cpu_reading taken[CLOCKED_IRQ_DEPTH + 1];
	uint32_t ended[CLOCKED_IRQ_DEPTH + 1]; /* counts the interrupts of each depth */
};

/* Starts zeroed. */
struct cpu_clocks {
	struct tb_trace *trace;
	const struct time_range *window;
	enum cpu_clock_use use;
	ARRAY(struct cpu_reading) threads; /* by tb_thread.index, as of its last run's end */
	ARRAY(struct clocked_cpu) cpus;
};

/* Register it after those who ask it about a run that has ended. */
int cpu_clocks_attach(struct cpu_clocks *clocks, struct tb_error *error);

/* The time that a run which is being delivered gave its own thread. */
uint64_t cpu_clocks_own_ns(const struct cpu_clocks *clocks, const struct run_slice *run);

/*
 * As of `now_ns`, which is the present: a thread's clock, or with NULL that of `cpu`'s interrupt.
 */
struct cpu_reading cpu_clocks_read(struct cpu_clocks *clocks, const struct tb_thread *thread,
				   uint32_t cpu, uint64_t now_ns);

/* Around a visit of what is open, so that the interrupts under way count. */
void cpu_clocks_begin_visit(struct cpu_clocks *clocks);
void cpu_clocks_end_visit(struct cpu_clocks *clocks);

void cpu_clocks_free(struct cpu_clocks *clocks);

#endif
