/* Who held the CPUs in each step of time. */
#ifndef READER_ANALYSIS_LOAD_H
#define READER_ANALYSIS_LOAD_H

#include "reader/analysis/selection.h"
#include "reader/base/map.h"
#include "reader/sched/slices.h"

/* Of a thread or of an interrupt. */
struct holder_load {
	const struct tb_thread *thread; /* NULL for an interrupt */
	uint64_t irq;
	uint64_t held_ns;
	uint64_t irq_ns; /* the part of a thread's that went to interrupts */
	uint32_t cpu;	 /* where it last ran */
};

struct cpu_load {
	uint64_t known_ns;
	uint64_t idle_ns; /* with the interrupts in it */
	uint64_t idle_irq_ns;
	uint64_t irq_ns;
	uint64_t runs_until_ns; /* how far its runs, and its interrupts, have been counted */
	uint64_t irqs_until_ns;
	bool has_runs;
};

struct load_step {
	struct time_range range; /* its end is the next one's beginning */
	ARRAY(struct holder_load) holders;
	struct map threads; /* tb_thread.index -> its place among the holders, plus 1 */
	struct map irqs;
	ARRAY(struct cpu_load) cpus;
	uint64_t runs_ns; /* what a share is a share of */
};

/* Starts zeroed, apart from the first four members. */
struct load {
	const struct selection *selection; /* its CPUs and its window */
	uint64_t step_ns;
	enum tb_next (*step_ended)(void *user, const struct load_step *step);
	void *user;

	struct tb_trace *trace;
	const struct meta *meta;
	struct load_step *steps; /* a ring of those that have begun and not ended */
	uint64_t begun;
	uint64_t ended;
	uint64_t begun_until_ns; /* where the next one begins */
	uint64_t end_ns;	 /* of the window */
	bool has_irqs;
	bool stopped;
};

/* `load` must stay where it is until it is freed. */
int load_attach(struct load *load, struct tb_trace *trace, struct tb_error *error);

/* After processing: ends the remaining steps. The last may be short. */
void load_finish(struct load *load);

void load_free(struct load *load);

#endif
