/*
 * What the rules for queues and heaps share: objects by id, each with a level that a gap makes
 * unknown, and a pairing of what goes into them with what comes out.
 */
#ifndef READER_ANALYSIS_INTERVALS_GAUGES_H
#define READER_ANALYSIS_INTERVALS_GAUGES_H

#include <stdlib.h>

#include "reader/analysis/intervals/pairs.h"
#include "reader/base/must.h"

/* The first member of a queue or a heap. */
struct gauge {
	uint64_t id;
	uint64_t capacity; /* or unknown */
	bool listed;
};

/* Starts zeroed, apart from `pairing`. */
struct gauges {
	struct pairing *pairing;
	struct map by_id;
	ARRAY(struct gauge *) active; /* those with entries since the last gap */
	bool has_gaps;
	bool in_gap;
};

/* Adds an object of `bytes`, which is zeroed beyond its gauge. */
static inline void *gauges_add(struct gauges *gauges, uint64_t id, size_t bytes)
{
	struct gauge *gauge = must(map_make(&gauges->by_id, id, bytes));

	*gauge = (struct gauge){ .id = id, .capacity = TB_UNKNOWN };
	return gauge;
}

static inline void gauges_activate(struct gauges *gauges, struct gauge *gauge)
{
	if (!gauge->listed)
		*must(array_push(&gauges->active)) = gauge;
	gauge->listed = true;
}

/* With each entry that the rule of `kind` gets, before its own work. Any entry may end a gap. */
static inline void gauges_entry(struct gauges *gauges, struct intervals *intervals,
				enum interval_kind kind, const struct tb_record *record)
{
	if (!gauges->in_gap)
		return;
	pairing_pass(gauges->pairing, record);
	gauges->in_gap = pairing_in_gap(gauges->pairing);
	intervals_watch(intervals, kind);
}

/* Calls `lose` for each active one, and then gives an unknown reading of it. */
static inline void gauges_gap(struct gauges *gauges, struct intervals *intervals,
			      enum interval_kind kind, const struct tb_gap *gap,
			      void (*lose)(void *state, struct gauge *gauge), void *state)
{
	pairing_gap(gauges->pairing, gap);
	gauges->in_gap = pairing_in_gap(gauges->pairing);
	gauges->has_gaps = true;

	for (size_t i = 0; i < gauges->active.count; i++) {
		struct gauge *gauge = gauges->active.items[i];
		struct interval unknown =
			unknown_interval(kind, object_subject(intervals, gauge->id),
					 earlier(gap->from_ns, gap->time_ns));

		lose(state, gauge);
		unknown.detail.level.capacity = gauge->capacity;
		unknown.detail.level.address = TB_UNKNOWN;
		intervals_give(intervals, &unknown);
		gauge->listed = false;
	}
	gauges->active.count = 0;
}

/* For the function that carries an object in `by_id`. */
static inline void carry_gauge(struct carrier *carrier, struct gauge *gauge, uint64_t id)
{
	CARRIES(struct gauge);
	gauge->id = id;
	gauge->listed = false; /* until gauges_carry() */
	CARRY(carrier, gauge->capacity);
}

/* Once `by_id` has been carried. */
static inline void gauges_carry(struct carrier *carrier, struct gauges *gauges)
{
	CARRIES(struct gauges);
	CARRY(carrier, gauges->has_gaps, gauges->in_gap);
	CARRY_LENGTH(carrier, &gauges->active);
	for (size_t i = 0; i < gauges->active.count; i++) {
		struct gauge **gauge = &gauges->active.items[i];

		*gauge = map_get(&gauges->by_id,
				 carry_number(carrier, carrier->loading ? 0 : (*gauge)->id));
		if (carry_require(carrier, *gauge))
			(*gauge)->listed = true;
	}
	pairing_carry(carrier, gauges->pairing);
}

static inline void gauges_free(struct gauges *gauges, void (*release)(void *object))
{
	pairing_free(gauges->pairing);
	map_free(&gauges->by_id, release);
	free(gauges->active.items);
}

#endif
