/*
 * A rule opens and closes the intervals of some kinds. Each is one file, and a line in intervals.c.
 */
#ifndef READER_ANALYSIS_INTERVALS_RULE_H
#define READER_ANALYSIS_INTERVALS_RULE_H

#include "reader/analysis/intervals/carried.h"
#include "reader/event/payload.h"
#include "reader/symbols/symbols.h"
#include "reader/trace/present.h"

#define MOST_ENTRY_TYPES 5

/*
 * Each handler may be NULL, and gets the rule's state. That starts zeroed, apart from its first
 * member, which must be a `struct intervals *`.
 */
struct interval_rule {
	uint32_t kinds;	  /* KIND_BIT()s */
	uint32_t classes; /* the TB_CLASS_* that they are made from */
	enum cpu_clock_use clocks;
	size_t state_bytes;

	int (*attach)(void *state, struct tb_error *error); /* before the handlers are registered */
	/*
	 * It gets the entries of these types or classes, and any that intervals_watch() asks for.
	 */
	void (*entry)(void *state, const struct tb_record *record);
	uint8_t entry_types[MOST_ENTRY_TYPES];
	uint32_t entry_classes;
	enum tb_next (*gap)(void *state, const struct tb_gap *gap);
	struct slice_handlers slices;

	void (*visit_open)(void *state); /* it must leave the state as it is */

	/* For the index. A rule that has state and no carry() makes its users read everything. */
	const char *name; /* in a checkpoint */
	void (*carry)(struct carrier *carrier, void *state);
	const char *(*name_for)(
		const struct intervals *intervals); /* if `kinds` change its state */
	bool (*needs_all)(void *state);		    /* see struct carried_state */

	void (*pin)(void *state);
	bool (*release)(void *state, const struct tb_thread *thread); /* false: keep the thread */
	void (*swept)(void *state);
	void (*free)(void *state); /* what the state holds */
};

extern const struct interval_rule delay_rule, job_rule, interrupt_rule, function_rule, span_rule,
	lock_wait_rule, lock_hold_rule, queue_rule, heap_rule, stack_rule, value_rule, syscall_rule,
	ipc_rule, ipi_rule;

/* Hands an interval to those who listen for its kind. */
void intervals_give(struct intervals *intervals, const struct interval *interval);

/*
 * Has the next entry given to the rule whose first kind that is, whatever the entry's type. Every
 * rule gets the first entry of all, and the first after a gap or a checkpoint.
 */
static inline void intervals_watch(struct intervals *intervals, enum interval_kind kind)
{
	intervals->routes.watching |= KIND_BIT(kind);
}

static inline bool intervals_want(const struct intervals *intervals, enum interval_kind kind)
{
	return intervals->kinds & KIND_BIT(kind);
}

static inline uint64_t intervals_now_ns(const struct intervals *intervals)
{
	return tb_trace_info(intervals->trace)->last_ns;
}

/* The last moment that the trace shows before a gap; 0 if there is none. */
static inline uint64_t gap_begins_ns(const struct intervals *intervals, const struct tb_gap *gap)
{
	return gap->from_ns == TB_UNKNOWN ? 0 : earlier(gap->from_ns, intervals_now_ns(intervals));
}

/* From two readings of its thread's clock, if they can be subtracted. */
static inline void set_cpu_time(struct interval *interval, const struct cpu_reading *then,
				const struct cpu_reading *now)
{
	if (!then->known || !now->known || then->breaks != now->breaks || now->ns < then->ns)
		return;
	interval->cpu_ns = now->ns - then->ns;
	interval->counter_set = now->counter_set;
	for (unsigned int i = 0; i < 2 && !interval->open; i++)
		if (then->pmc[i] != TB_UNKNOWN && now->pmc[i] != TB_UNKNOWN &&
		    then->pmc_breaks[i] == now->pmc_breaks[i])
			interval->pmc[i] = now->pmc[i] - then->pmc[i];
}

static inline struct subject object_subject(struct intervals *intervals, uint64_t object)
{
	struct cached_name *name =
		&intervals->names[object * TB_SEAL_K64_ >> (64 - NAME_CACHE_BITS)];

	if (name->id != object || name->revision != intervals->meta->revision + 1)
		*name = (struct cached_name){ object, intervals->meta->revision + 1,
					      symbols_object_name(intervals->meta, object) };
	return (struct subject){ object, object, name->text };
}

/* The thread that logged the entry being delivered; NULL for an interrupt, idle or unknown. */
static inline const struct tb_thread *logging_thread(const struct intervals *intervals,
						     const struct tb_record *record)
{
	const struct tb_thread *thread = trace_logging_thread(intervals->trace, record);

	return thread && thread->id ? thread : NULL;
}

/* When a thread that was ready from `since_ns` until `now_ns` could first have been run. */
static inline uint64_t intervals_runnable_ns(const struct intervals *intervals, uint64_t since_ns,
					     uint64_t now_ns)
{
	return later(since_ns, earlier(intervals->start_ns, now_ns));
}

/* A limit of 0 in an entry is unknown. */
static inline uint64_t limit_or_unknown(uint64_t limit)
{
	return limit ? limit : TB_UNKNOWN;
}

/* A reading at the entry being delivered. Its level is still to be set. */
static ALWAYS_INLINE void set_reading(struct interval *reading, const struct intervals *intervals,
				      enum interval_kind kind, struct subject subject,
				      const struct tb_record *record)
{
	set_interval(reading, kind, subject, record->time_ns, record->time_ns);
	reading->thread = logging_thread(intervals, record);
	reading->ip = record_ip(record);
	reading->cpu = record->cpu;
	reading->detail.level.capacity = TB_UNKNOWN;
	reading->detail.level.address = TB_UNKNOWN;
}

#endif
