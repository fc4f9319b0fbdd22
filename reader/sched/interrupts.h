/* One CPU's open interrupts. Starts zeroed. */
#ifndef READER_SCHED_INTERRUPTS_H
#define READER_SCHED_INTERRUPTS_H

#include "reader/event/meta.h"
#include "reader/event/record.h"
#include "reader/sched/consumers.h"
#include "reader/sched/counters.h"

#define MAX_IRQ_DEPTH 16u

struct open_irq {
	uint64_t irq;
	uint64_t since_ns;
	const struct tb_thread *thread;
	struct counter_reading counters;
	uint64_t nested_ns;
	uint64_t nested_pmc[2];
};

struct interrupts {
	struct open_irq open[MAX_IRQ_DEPTH];
	uint32_t depth;
	uint64_t total_ns; /* in those that have ended at the outermost level */
	uint32_t doubts;   /* counts the times that total_ns may have missed something */
	bool depth_known;  /* no gap since the last switch */
	bool masked;	   /* their class is off or one is muted, so total_ns misses some */
	bool muted;	   /* one may be, from here to the end of the trace */

	uint64_t sliced_ns; /* up to here the CPU's time has gone to slices, or to its thread */

	/*
	 * The trace may begin or resume inside an interrupt, which only its exit shows. Until the
	 * depth is known, these are the stretches that such an interrupt would have had.
	 */
	struct time_range unclaimed[MAX_IRQ_DEPTH];
	uint64_t ended_by[MAX_IRQ_DEPTH]; /* the interrupt whose entry or exit ended each */
	uint32_t unclaimed_count;	  /* beyond the array's size, no exit can claim them */
	uint64_t last_claimant;		  /* plus 1 */

	/* What the last switch ended. A kernel that switches inside an interrupt exits it next. */
	uint64_t cut[MAX_IRQ_DEPTH];
	uint32_t cut_count;
	uint64_t cut_ns;
};

/* The one that is running, or unknown. */
static inline uint64_t interrupts_innermost(const struct interrupts *interrupts)
{
	return interrupts->depth ? interrupts->open[interrupts->depth - 1].irq : TB_UNKNOWN;
}

/* What an interrupt's entry needs from its surroundings. */
struct irq_scene {
	struct meta *meta;
	struct consumers *consumers;
	const struct counters *counters;
	const struct tb_thread *running; /* or NULL */
	uint32_t cpu;
	uint64_t now_ns;
};

void interrupts_enter(struct interrupts *interrupts, const struct irq_scene *scene, uint64_t irq,
		      const struct tb_thread *thread);
void interrupts_exit(struct interrupts *interrupts, const struct irq_scene *scene, uint64_t irq);
void interrupts_switch(struct interrupts *interrupts, const struct irq_scene *scene);
void interrupts_gap(struct interrupts *interrupts, const struct irq_scene *scene);

/* The CPU's run ends or begins with no switch. No slice may span that moment. */
void interrupts_new_run(struct interrupts *interrupts, const struct irq_scene *scene);

/* Gives the last slice of each interrupt that is open. */
void interrupts_visit_open(const struct interrupts *interrupts, const struct irq_scene *scene,
			   const struct slice_handlers *handlers);

/* Warns of those that the last switch ended, and whose exit has not come. */
void interrupts_check_cut(struct interrupts *interrupts, struct meta *meta, uint32_t cpu);

#endif
