/*
 * The stretches in which a CPU could take no interrupt: long handlers, logged sections, and those
 * that a late tick gives away. docs/findings.md has the rule. The history owns and feeds this.
 */
#ifndef READER_ANALYSIS_WHY_MASKING_H
#define READER_ANALYSIS_WHY_MASKING_H

#include "reader/base/array.h"
#include "reader/base/map.h"
#include "reader/event/carry.h"
#include "reader/sched/slices.h"

/* A tick must be so late to show anything, and a section so long to be a finding. */
#define LONG_MASK_NS 1000000u

struct history;
struct tick;
struct window;

struct masked_stretch {
	uint64_t from_ns; /* of one that a tick shows: when that tick was due */
	uint64_t until_ns;
	uint64_t occupant; /* the CPU's latest at `until_ns`, or a later one */
	uint32_t cpu;
	bool handler;	/* an interrupt ran, and nothing need have been masked */
	bool at_least;	/* it may have lasted longer */
	bool open;	/* it was logged before it had ended */
	bool continues; /* it takes the place of such a one */

	uint64_t thread;    /* the id of the one that began a logged section, or unknown */
	uint64_t ip;	    /* of a logged one, or unknown */
	uint64_t tick;	    /* the interrupt that came late; unknown for a logged one */
	uint64_t period_ns; /* of that interrupt */
};

struct cpu_masks {
	ARRAY(struct masked_stretch) stretches; /* the latest, in order and with no overlap */
};

/* Starts zeroed. */
struct masking {
	/* Optional: hears of each stretch, which may be two ticks after its end. */
	void (*found)(void *user, const struct masked_stretch *stretch);
	void *user;

	struct map ticks;     /* each interrupt of each CPU, since any may be periodic */
	struct tick *entered; /* the latest to begin */
	uint64_t entered_at;  /* the history's count of entries then */
	ARRAY(struct cpu_masks) cpus;
	uint64_t stalls; /* late ticks of an idle CPU, which nothing on it can have held up */
	uint64_t stall_offset_ns;
};

/* For a TB_EV_IRQ_ENTER and a TB_EV_MASKED that the history has noted. */
void masking_irq(struct history *history, const struct tb_record *record);
void masking_logged(struct history *history, const struct tb_record *record);

/* For a TB_EV_IRQ_EXIT, while the interrupt is still the CPU's latest occupant. */
void masking_irq_exit(struct history *history, const struct tb_record *record);

void masking_gap(struct masking *masking, const struct tb_gap *gap);

/* After processing: judges the late ticks that no later one has confirmed. */
void masking_finish(struct history *history);

/*
 * Whether something outside the traced system stops its CPUs, as a host does to a process or to a
 * virtual machine. A long silence then proves nothing of the code that was running.
 */
bool masking_cpu_stalls(const struct history *history);

/*
 * Gives each part of `wait` in which interrupts were masked and so held up the interrupt `irq` that
 * ended it on `cpu`. The parts come as windows of that CPU.
 */
void masking_visit(struct history *history, const struct window *wait, uint32_t cpu, uint64_t irq,
		   void (*visit)(void *user, const struct window *masked), void *user);

/* When the CPU's next tick is due, or was; unknown if it has no steady one. */
uint64_t masking_due_ns(const struct masking *masking, uint32_t cpu);

/* Whether a late tick still waits to be believed. */
bool masking_is_undecided(const struct masking *masking);

void masking_carry(struct carrier *carrier, struct masking *masking);

void masking_free(struct masking *masking);

#endif
