/*
 * What a view may and must say of a finished simulation. This comes from the kernel's own notes and
 * from which entries are left in the rings, and uses none of the reader.
 */
#ifndef TRUTH_H
#define TRUTH_H

#include "simulation.h"

#define TRUTH_ANY UINT32_MAX	    /* CPU, thread or interrupt; also none of those */
#define TRUTH_SOME (UINT32_MAX - 1) /* any thread but idle, or any interrupt but none */

/* `least` is what the trace proves, and `most` adds what it leaves in doubt. */
struct bounds {
	uint64_t least;
	uint64_t most;
};

/* Both ends are included. */
struct time_window {
	uint64_t from_ns;
	uint64_t until_ns;
};

/* Tears one entry in `tear_one_in`, or none for 0, and works out what the trace still shows. */
void truth_settle(struct simulation *sim, uint64_t *seed, uint32_t tear_one_in);

struct time_window truth_whole_trace(const struct simulation *sim);
bool truth_lost_nothing(const struct simulation *sim);

/* An event's time. One that never came, or came after the trace, gives the trace's end. */
uint64_t truth_time(const struct simulation *sim, size_t event);

/* The last event at or before that time. */
size_t truth_event_at(const struct simulation *sim, uint64_t time_ns);

/* Whether entries of `cpu`, which may be TRUTH_ANY, can be missing between two events. */
bool truth_gap_between(const struct simulation *sim, uint32_t cpu, size_t from, size_t until);

/* How long `thread`, with `irq` on top of it or none for 0, held `cpu`. */
struct bounds truth_held(const struct simulation *sim, struct time_window window, uint32_t cpu,
			 uint32_t thread, uint32_t irq);

/* The same, whatever the trace shows. */
uint64_t truth_really_held(const struct simulation *sim, struct time_window window, uint32_t cpu,
			   uint32_t thread, uint32_t irq);

/* Up to the trace's end. */
struct time_window truth_extent(const struct simulation *sim, const struct sim_interval *interval);
uint64_t truth_length(const struct simulation *sim, const struct sim_interval *interval);
uint64_t truth_overlap(struct time_window a, struct time_window b);
bool truth_contains(struct time_window outer, struct time_window inner);

/* The trace shows its begin, and no gap can hide its end. It may last until the trace ends. */
bool truth_is_unbroken(const struct simulation *sim, const struct sim_interval *interval);

/* It is unbroken, and ends within the trace. */
bool truth_is_whole(const struct simulation *sim, const struct sim_interval *interval);

/*
 * A thread's run, ready time or wait just after an event. NULL if it had none yet, or has exited.
 */
const struct sim_interval *truth_state(const struct simulation *sim, uint32_t thread, size_t event);

/* The trace has the tb_block() of this wait, and all that came between the two. */
bool truth_object_is_seen(const struct simulation *sim, const struct sim_interval *wait);

/* A ready time that began at a switch-out, since the wake-up came while the thread still ran. */
bool truth_woke_early(const struct sim_interval *ready);

#define for_intervals(sim, interval, wanted_kind)                                        \
	for (const struct sim_interval *(interval) = (sim)->intervals.items;             \
	     (interval) < (sim)->intervals.items + (sim)->intervals.count; (interval)++) \
		if ((interval)->kind == (wanted_kind))

#endif
