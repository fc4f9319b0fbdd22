/* Detecting clock faults, and marking the durations that they make unreliable. */
#ifndef READER_TIME_CLOCK_FAULTS_H
#define READER_TIME_CLOCK_FAULTS_H

#include "reader/os/monotonic.h"
#include "reader/time/clock.h"

/* Rounded up. */
static inline uint64_t tick_ns(const struct clock *clock)
{
	return NS_PER_S / clock->meta->header.kclock_hz + 1;
}

/* A time on that CPU, with the user's correction. */
static inline uint64_t with_offset(const struct cpu_clock *state, uint64_t time_ns)
{
	if (state->offset_ns < 0 && time_ns < -(uint64_t)state->offset_ns)
		return 0;
	return time_ns + (uint64_t)state->offset_ns;
}

/* The TSC runs at `hz` in some part of the trace. */
void note_rate(struct clock *clock, uint64_t hz);

/* The time between two entries is unknown. */
void doubt_step(struct clock *clock, const struct cpu_clock *state, uint64_t from_ns,
		uint64_t until_ns);

/* One CPU's TSC missed an unknown time in that stretch, and so no longer agrees with the others. */
void doubt_lost_time(struct clock *clock, uint32_t cpu, uint64_t from_ns, uint64_t until_ns);

/* No time in the trace is more exact than a tick of the kernel clock. */
void doubt_below_a_tick(struct clock *clock);

/* Whether the kernel clock's step of `ticks` to this entry is really one backwards. */
bool kclock_was_set_back(const struct clock *clock, const struct cpu_clock *state,
			 const struct tb_record *record, uint32_t ticks);
void report_set_back(struct clock *clock, uint32_t cpu, uint64_t from_ns, uint64_t until_ns);

/*
 * Whether the entries after `place` make up for the `behind_ns` by which its TSC lies behind the
 * kernel clock. Then no time was lost: its writer was held up between the two clocks, as when a
 * host preempts a virtual CPU.
 */
bool tsc_catches_up(const struct clock *clock, const struct cpu_clock *state,
		    struct queue_place place, uint64_t behind_ns);

/*
 * For an entry whose TSC repeats or jumps: call one before the CPU's clock advances to it, and the
 * other after.
 */
void watch_standstill(struct clock *clock, uint32_t cpu, const struct tb_record *record);
void checker_step(struct clock *clock, uint32_t cpu, const struct tb_record *record,
		  uint64_t before_ns);

#endif
