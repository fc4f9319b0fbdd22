/* Intervals from pairs of entries that nest in a thread, or among a CPU's interrupts. */
#include "reader/analysis/intervals/pairs.h"

#include <stdlib.h>

#include "reader/base/must.h"

void nested_pairs_start(struct nested_pairs *pairs)
{
	pairs->pairing = pairing_new();
}

static void note_opening(struct nested_pairs *pairs, const struct tb_record *record)
{
	struct intervals *intervals = pairs->intervals;
	uint32_t slot = pairing_opened(pairs->pairing);
	struct nested_opening *opening = must(array_at(&pairs->openings, slot));

	opening->thread = trace_logging_thread(intervals->trace, record);
	opening->ip = record_ip(record);
	opening->reading =
		cpu_clocks_read(&intervals->clocks, opening->thread, record->cpu, record->time_ns);
	if (pairing_forgotten(pairs->pairing))
		intervals->overflowed |= KIND_BIT(pairs->kind);
}

/* `last` is the entry that closes it or its thread's exit, and NULL if it is still open. */
static void give_pair(struct nested_pairs *pairs, const struct partner *begin,
		      const struct tb_record *last, bool closed)
{
	struct intervals *intervals = pairs->intervals;
	const struct nested_opening *opening = &pairs->openings.items[begin->slot];
	struct interval interval;

	set_paired(&interval, pairs->kind, (struct subject){ 0 }, begin,
		   last ? last->time_ns : intervals_now_ns(intervals));
	interval.thread = opening->thread && opening->thread->id ? opening->thread : NULL;
	interval.ip = opening->ip;
	interval.open = !last;
	if (last)
		interval.far_cpu = last->cpu;
	if (begin->duration_ns != TB_UNKNOWN) {
		struct cpu_reading now = cpu_clocks_read(&intervals->clocks, opening->thread,
							 interval.far_cpu, interval.until_ns);

		set_cpu_time(&interval, &opening->reading, &now);
	}
	pairs->describe(pairs, &interval, begin->type, begin->object, closed ? last : NULL);
	intervals_give(intervals, &interval);
}

/* An end whose beginning is not in the trace. */
static void give_lone_end(struct nested_pairs *pairs, const struct event_type *row,
			  const struct tb_record *record)
{
	struct interval interval =
		unknown_interval(pairs->kind, (struct subject){ 0 }, record->time_ns);

	interval.thread = logging_thread(pairs->intervals, record);
	interval.cpu = record->cpu;
	pairs->describe(pairs, &interval, row->pairs_with,
			row->fields->name ? field_bits(row->fields, record) : 0, record);
	intervals_give(pairs->intervals, &interval);
}

static NEVER_INLINE void take_own_entry(struct nested_pairs *pairs, const struct event_type *row,
					const struct tb_record *record)
{
	struct partner begin;

	if (pairing_entry(pairs->pairing, record, 0, &begin))
		give_pair(pairs, &begin, record, true);
	else if (row->edge == EDGE_CLOSES)
		give_lone_end(pairs, row, record);
	else
		note_opening(pairs, record);
}

static NEVER_INLINE void take_other_entry(struct nested_pairs *pairs,
					  const struct tb_record *record)
{
	const struct partner *ended;

	pairing_pass(pairs->pairing, record);
	for (size_t i = 0; (ended = pairing_ended_span(pairs->pairing, i)); i++)
		give_pair(pairs, ended, record, false);
}

void nested_pairs_entry(void *state, const struct tb_record *record)
{
	struct nested_pairs *pairs = state;
	uint32_t type = record_type(record);
	const struct event_type *row = &event_types[type < EVENT_TYPE_ROWS ? type : 0];

	if (row->class == pairs->class && row->rule == PAIR_NESTED &&
	    !(record->flags & TB_RECORD_IMPLIED))
		take_own_entry(pairs, row, record);
	else if (tb_is_switch(type) || type == TB_EV_THREAD_EXIT || pairs->in_gap)
		take_other_entry(pairs, record);
	if (pairs->in_gap)
		pairs->in_gap = pairing_in_gap(pairs->pairing);
	if (pairs->in_gap)
		intervals_watch(pairs->intervals, pairs->kind);
}

enum tb_next nested_pairs_gap(void *state, const struct tb_gap *gap)
{
	struct nested_pairs *pairs = state;

	pairing_gap(pairs->pairing, gap);
	pairs->in_gap = pairing_in_gap(pairs->pairing);
	return TB_CONTINUE;
}

void nested_pairs_visit_open(void *state)
{
	struct nested_pairs *pairs = state;
	uint64_t now_ns = intervals_now_ns(pairs->intervals);
	struct partner begin;

	for (uint32_t cursor = 0; pairing_next_open(pairs->pairing, &cursor, now_ns, &begin);)
		give_pair(pairs, &begin, NULL, false);
}

void nested_pairs_carry(struct carrier *carrier, void *state)
{
	struct nested_pairs *pairs = state;
	struct partner begin;

	CARRIES(struct nested_pairs);
	CARRIES(struct nested_opening);
	NOT_CARRIED(pairs->kind, pairs->class, pairs->describe);
	CARRY(carrier, pairs->in_gap);
	pairing_carry(carrier, pairs->pairing);
	for (uint32_t cursor = 0; pairing_next_open(pairs->pairing, &cursor, 0, &begin);) {
		struct nested_opening *opening = must(array_at(&pairs->openings, begin.slot));

		CARRY_THREAD(carrier, opening->thread);
		CARRY(carrier, opening->ip);
		carry_cpu_reading(carrier, pairs->intervals, &opening->reading);
	}
}

void nested_pairs_pin(void *state)
{
	struct nested_pairs *pairs = state;
	struct partner begin;

	for (uint32_t cursor = 0; pairing_next_open(pairs->pairing, &cursor, 0, &begin);)
		trace_pin(pairs->intervals->trace, pairs->openings.items[begin.slot].thread, NULL);
}

void nested_pairs_free(void *state)
{
	struct nested_pairs *pairs = state;

	pairing_free(pairs->pairing);
	free(pairs->openings.items);
}
