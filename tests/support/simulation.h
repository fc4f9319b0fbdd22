/* A seeded scheduler that writes through the real runtime, and keeps the truth beside it. */
#ifndef SIMULATION_H
#define SIMULATION_H

#include <tbuf/reader.h>

#include "reader/base/array.h"

#define SIM_CPUS 3
#define SIM_IRQS 2	    /* numbered from 0 */
#define SIM_COUNTS_PER_NS 3 /* what its first counter gains */

/* One tracing call. */
struct sim_event {
	uint64_t time_ns;
	uint32_t cpu;
	uint64_t first; /* its slots: none if the buffer was frozen */
	uint64_t end;
	uint32_t thaws; /* so far */
	bool resumes;	/* the first on its CPU after a thaw */
	bool survives;
};

/* Events go by their index, and threads by the serial number in their name, 0 for idle. */
struct sim_switch {
	size_t event;
	uint32_t prev;
	uint32_t prev_state;
	uint32_t next;
	size_t left;	 /* next's last switch-out, or SIZE_MAX */
	size_t wake;	 /* its ready event, or SIZE_MAX */
	size_t woken_in; /* for a wake-up that came while it ran: that run's switch-in; or SIZE_MAX
			  */
	uint64_t readier_id;
	size_t ended; /* the next switch on this CPU, or SIZE_MAX */
	uint64_t irq_ns;
};

/* None is nested in another. */
struct sim_interrupt {
	size_t entered;
	size_t exited;
	uint32_t irq;
};

struct simulation {
	const char *path;
	uint32_t serials;
	ARRAY(struct sim_event) events;
	ARRAY(struct sim_switch) switches;
	ARRAY(struct sim_interrupt) interrupts;
};

/* With `lossy`, the rings wrap, slots are torn and the buffer is frozen now and then. */
void simulate(struct simulation *sim, uint64_t seed, bool lossy);
void simulation_free(struct simulation *sim);

/* Whether something may be missing between two events, on `cpu` or on TB_ALL_CPUS. */
bool sim_gap_between(const struct simulation *sim, uint32_t cpu, size_t from, size_t until);

#endif
