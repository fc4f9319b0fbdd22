/* From raw clock readings to nanoseconds. docs/model.md says what is repaired, and how. */
#ifndef READER_TIME_CLOCK_H
#define READER_TIME_CLOCK_H

#include "reader/source/queues.h"

/* The rates for which the conversion is exact in 64 bits. */
#define MAX_TSC_HZ 18000000000ull

/* From `time_ns` on, the TSC of every CPU runs at `hz`. */
struct rate_change {
	uint64_t time_ns;
	uint64_t hz;
	uint64_t number; /* of the entry that told of it */
	uint32_t cpu;
};

/* Consecutive entries with the same TSC. */
struct standstill {
	uint64_t tsc;
	uint64_t from_ns;
	uint64_t entries;
	uint64_t ends;	/* entries that end a run, an interrupt, a span or a call */
	uint64_t ticks; /* of the kernel clock */
	bool stuck;	/* it has too many events for a running counter */
};

struct cpu_clock {
	bool started;
	bool may_sleep;	   /* after its last entry */
	bool idle_span;	   /* idle is in a span, such as a port's low-power sleep */
	bool woke_in_span; /* its last entry ended an interrupt there */
	uint64_t tsc;	   /* widened */
	uint64_t time_ns;
	uint64_t given_ns; /* the time of its last record, corrected */
	int64_t offset_ns; /* the user's correction */
	uint64_t gap_ns;   /* one more than its time at its last gap */
	uint64_t held_ns;  /* no entry is given an earlier time */
	uint64_t skew;	   /* the cycles by which its TSC was found to be behind */
	struct standstill still;

	/* time_ns = base_ns + (tsc - base_tsc) / hz, with less than a second after the base. */
	uint64_t base_tsc;
	uint64_t base_ns;
	uint64_t hz;
	size_t next_change;

	uint32_t kclock;    /* as read */
	uint64_t ticks;	    /* since the first entry */
	uint64_t anchor_ns; /* the time is at least this plus those ticks */
	uint64_t drift_ns;  /* subtracted from the anchor, to allow for drift */
};

struct clock {
	struct meta *meta;
	ARRAY(struct cpu_clock) cpus;
	ARRAY(struct rate_change) changes; /* in time order */
	struct cpu_clock recent;	   /* a CPU that starts late is aligned to this */
	uint64_t hz;			   /* at the start of the trace */
	uint64_t mask;
	uint64_t lead_ns; /* added to all times, so that a state from before the trace has one */
	uint64_t routine_cycles;  /* a longer step of the TSC takes the slow path */
	uint64_t kclock_reach_ns; /* in a longer silence the kernel clock may have wrapped */
	bool has_kclock;
	bool sleeps; /* the TSC is known to stop */
	bool dead;   /* it never ran */
	bool loses_ticks;
	bool dry_run;

	uint64_t repairs;
	uint64_t repaired_ns;
	uint64_t wraps;
};

#define MAX_WAKING 256u

/*
 * A CPU's entries since it left idle, until the kernel clock ticks. The tick often comes after the
 * wake-up and reveals time that was lost before it, so their times may still change.
 */
struct waking {
	uint32_t count;
	struct tb_record *entries[MAX_WAKING];
};

/*
 * The merge keeps back this many entries of each queue until more come or the source has no more,
 * since later entries may show that the TSC was already stuck.
 */
#define CLOCK_LOOKAHEAD 64u

/* An entry that lies far behind the kernel clock is checked against this many of the next. */
#define CLOCK_WITNESSES 4u

/* Takes the settings "tsc-hz" and "clock-offset". */
int clock_init(struct clock *clock, struct meta *meta, struct tb_error *error);

/*
 * Decides on the rate from the raw records that are in the feed. Unless `must`, returns false, with
 * nothing decided, if more of them are needed.
 */
bool clock_calibrate(struct clock *clock, const struct feed *feed, bool must);

/*
 * Sets time_ns and a widened tsc in one CPU's records, which are those from `first` on or copies of
 * them. The caller keeps back those in `waking`, which may be NULL, until the next call, or else
 * empties it. Returns how many had a TSC.
 */
size_t clock_stamp(struct clock *clock, uint32_t cpu, struct tb_record *records, size_t count,
		   struct queue_place first, struct waking *waking);

/* Reports the sum of the repairs, and frees. */
void clock_finish(struct clock *clock);

#endif
