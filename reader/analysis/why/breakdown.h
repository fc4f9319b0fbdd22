/* Where the time of a window went. The parts add up to its length exactly. */
#ifndef READER_ANALYSIS_WHY_BREAKDOWN_H
#define READER_ANALYSIS_WHY_BREAKDOWN_H

#include "reader/analysis/why/history.h"

/* What the window's own thread was doing. */
enum phase {
	PHASE_WAIT,
	PHASE_READY,
	PHASE_RUN,
	PHASE_UNKNOWN,
};

enum cause {
	CAUSE_UNKNOWN,
	CAUSE_IDLE,
	CAUSE_THREAD, /* another thread had the CPU */
	CAUSE_IRQ,
	CAUSE_RUNNING, /* the awaited thread's own work */
	CAUSE_WAIT,    /* it waited for an interrupt, or for something that cannot be followed */
	CAUSE_MASKED,  /* a thread had masked the interrupt that it waited for */
};

struct part {
	enum phase phase;
	enum cause cause;
	const struct tb_thread *awaited; /* the thread on the critical path, or NULL */
	const char *awaited_name;
	const struct tb_thread *thread; /* the cause, if that is a thread */
	const char *name;
	uint64_t irq; /* or the interrupt, or unknown */
	int32_t priority;
	uint32_t cpu; /* TB_ALL_CPUS if none */
	bool in_irq;  /* of a wait: an interrupt ended it */
	uint64_t ns;
};

/* A wait, and how much of the window it took. */
struct link {
	struct dispatch dispatch;
	uint64_t ns;
};

/* Starts zeroed. */
struct breakdown {
	struct window window;
	bool chosen;		  /* it has a window */
	bool settled;		  /* the rest is of that window */
	ARRAY(struct part) parts; /* by phase, and then the longest first */
	/* The thread's longest wait, its readier's longest wait within that, and so on. */
	ARRAY(struct link) chain;
};

/* Only notes the window, so that a worse one can replace it at no cost. */
void breakdown_choose(struct breakdown *breakdown, struct window window);

/* Works the parts out, if that is still to do. A failure shows in history_status(). */
void breakdown_settle(struct breakdown *breakdown, struct history *history);

/*
 * The part that is most to blame, of no length if there is none. A wait explains least, so it is
 * chosen only if no other part has a quarter of the whole.
 */
struct part breakdown_blame(const struct breakdown *breakdown);

/* Gives back the memory of the parts and the chain. It stays settled. */
void breakdown_drop_parts(struct breakdown *breakdown);

/* Carries a settled breakdown through a sweep. */
void breakdown_keep(const struct keeping *keeping, struct breakdown *breakdown);

void breakdown_free(struct breakdown *breakdown);

static inline uint64_t breakdown_ns(const struct breakdown *breakdown)
{
	return breakdown->window.until_ns - breakdown->window.from_ns;
}

#endif
