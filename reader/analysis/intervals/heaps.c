/*
 * The rule for heaps: the blocks that each call site holds, and the bytes in use.
 *
 * The blocks that are seen to be live are the least that is in use. The level is exact from a
 * report of it, or in a trace that shows the kernel's boot, until a gap or the release of an unseen
 * block.
 */
#include <stdlib.h>

#include "reader/analysis/intervals/gauges.h"

#define MOST_HEAPS 4096u

struct traced_heap {
	struct gauge gauge;
	uint64_t live;	   /* the bytes of the blocks that are known to be */
	uint64_t reported; /* the last report, with the changes since; or unknown */
	bool is_whole;	   /* no block of it is known to be missing from the trace */
};

struct traced_block {
	const struct tb_thread *thread;
	uint64_t address;
	uint64_t bytes; /* or unknown */
	uint64_t ip;
};

struct heap_state {
	struct intervals *intervals;
	struct gauges gauges;
	ARRAY(struct traced_block) blocks; /* by the pairing's slot */
};

/* NULL if there are too many. */
static struct traced_heap *heap_of(struct heap_state *state, uint64_t id)
{
	struct traced_heap *heap = map_get(&state->gauges.by_id, id);

	if (!heap && state->gauges.by_id.count == MOST_HEAPS) {
		state->intervals->overflowed |= heap_rule.kinds;
		return NULL;
	}
	if (!heap) {
		heap = gauges_add(&state->gauges, id, sizeof(*heap));
		heap->reported = TB_UNKNOWN;
		heap->is_whole = !state->gauges.has_gaps;
	}
	gauges_activate(&state->gauges, &heap->gauge);
	return heap;
}

static void doubt_level(struct traced_heap *heap)
{
	heap->reported = TB_UNKNOWN;
	heap->is_whole = false;
}

static void give_level(struct heap_state *state, const struct traced_heap *heap,
		       const struct tb_record *record, enum outcome outcome, uint64_t bytes)
{
	struct interval reading;

	set_reading(&reading, state->intervals, READING_HEAP,
		    object_subject(state->intervals, heap->gauge.id), record);
	reading.outcome = outcome;
	reading.amount = bytes;
	reading.least = heap->reported == TB_UNKNOWN ? heap->live : heap->reported;
	reading.most =
		heap->is_whole && state->intervals->start_ns ? reading.least : heap->reported;
	reading.detail.level.capacity = heap->gauge.capacity;
	if (outcome != OUTCOME_PLAIN)
		reading.detail.level.address = record_address(record);
	intervals_give(state->intervals, &reading);
}

static void give_block(const struct heap_state *state, const struct partner *alloc, uint64_t now_ns,
		       bool open)
{
	const struct traced_block *block = &state->blocks.items[alloc->slot];
	struct subject site;
	struct interval interval;

	if (!intervals_want(state->intervals, INTERVAL_BLOCK))
		return;
	site = object_subject(state->intervals, alloc->object);
	site.key = map_mix(alloc->object, block->ip);
	set_paired(&interval, INTERVAL_BLOCK, site, alloc, now_ns);
	interval.thread = block->thread;
	interval.ip = block->ip;
	interval.amount = block->bytes;
	interval.far_cpu = TB_ALL_CPUS;
	interval.open = open;
	interval.detail.level.capacity = TB_UNKNOWN;
	interval.detail.level.address = block->address;
	intervals_give(state->intervals, &interval);
}

/* Gives the bytes of the block, or unknown. One from before a gap is no longer among the live. */
static uint64_t end_block(struct heap_state *state, struct traced_heap *heap,
			  const struct partner *alloc, uint64_t now_ns)
{
	uint64_t bytes = state->blocks.items[alloc->slot].bytes;

	give_block(state, alloc, now_ns, false);
	if (alloc->duration_ns == TB_UNKNOWN || bytes == TB_UNKNOWN)
		return TB_UNKNOWN;
	heap->live -= earlier(heap->live, bytes);
	return bytes;
}

static void on_free(struct heap_state *state, struct traced_heap *heap,
		    const struct tb_record *record)
{
	struct partner alloc;
	uint64_t bytes = pairing_entry(state->gauges.pairing, record, 0, &alloc)
				 ? end_block(state, heap, &alloc, record->time_ns)
				 : TB_UNKNOWN;

	if (bytes == TB_UNKNOWN)
		doubt_level(heap);
	else if (heap->reported != TB_UNKNOWN)
		heap->reported -= earlier(heap->reported, bytes);
	give_level(state, heap, record, OUTCOME_REMOVED, bytes);
}

/* A block that is given out again was freed unseen, at a time that is not known. */
static void end_former_block(struct heap_state *state, struct traced_heap *heap,
			     const struct tb_record *record)
{
	struct tb_record release = *record;
	struct partner alloc;

	release.kind = TB_EV_FREE;
	if (!pairing_entry(state->gauges.pairing, &release, 0, &alloc))
		return;
	if (alloc.duration_ns != TB_UNKNOWN) {
		uint64_t bytes = state->blocks.items[alloc.slot].bytes;

		heap->live -= bytes == TB_UNKNOWN ? 0 : earlier(heap->live, bytes);
		doubt_level(heap);
		alloc.least_ns = 0;
		alloc.duration_ns = TB_UNKNOWN;
	}
	give_block(state, &alloc, record->time_ns, false);
}

static void on_alloc(struct heap_state *state, struct traced_heap *heap,
		     const struct tb_record *record)
{
	uint64_t bytes = record_alloc_bytes(record);

	if (!record_address(record)) {
		give_level(state, heap, record, OUTCOME_FAILED, bytes);
		return;
	}

	end_former_block(state, heap, record);
	pairing_entry(state->gauges.pairing, record, 0, NULL);
	*must(array_at(&state->blocks, pairing_opened(state->gauges.pairing))) =
		(struct traced_block){ logging_thread(state->intervals, record),
				       record_address(record), bytes, record_ip(record) };
	if (pairing_forgotten(state->gauges.pairing))
		state->intervals->overflowed |= heap_rule.kinds;

	heap->reported = sum_or_unknown(heap->reported, bytes);
	if (state->gauges.in_gap || sum_or_unknown(heap->live, bytes) == TB_UNKNOWN)
		doubt_level(heap);
	else
		heap->live += bytes;
	give_level(state, heap, record, OUTCOME_ADDED, bytes);
}

static NEVER_INLINE void on_heap_entry(struct heap_state *state, const struct tb_record *record)
{
	struct traced_heap *heap = heap_of(state, record_heap(record));

	if (!heap)
		return;
	if (record_type(record) == TB_EV_ALLOC) {
		on_alloc(state, heap, record);
	} else if (record_type(record) == TB_EV_FREE) {
		on_free(state, heap, record);
	} else {
		heap->reported = record_heap_used(record);
		if (record_heap_capacity(record))
			heap->gauge.capacity = record_heap_capacity(record);
		give_level(state, heap, record, OUTCOME_PLAIN, TB_UNKNOWN);
	}

	/* While another CPU is in a gap, it may allocate and free unseen. */
	if (state->gauges.in_gap)
		doubt_level(heap);
}

static void on_entry(void *user, const struct tb_record *record)
{
	struct heap_state *state = user;
	uint32_t type = record_type(record);

	gauges_entry(&state->gauges, state->intervals, INTERVAL_BLOCK, record);
	if (type == TB_EV_ALLOC || type == TB_EV_FREE || type == TB_EV_HEAP_USAGE)
		on_heap_entry(state, record);
}

static void lose_level(void *state, struct gauge *gauge)
{
	struct traced_heap *heap = (struct traced_heap *)gauge;

	(void)state;
	doubt_level(heap);
	heap->live = 0;
}

static enum tb_next on_gap(void *user, const struct tb_gap *gap)
{
	struct heap_state *state = user;

	if (gap->classes & TB_CLASS_MEMORY)
		gauges_gap(&state->gauges, state->intervals, READING_HEAP, gap, lose_level, state);
	return TB_CONTINUE;
}

static void visit_open(void *user)
{
	const struct heap_state *state = user;
	uint64_t now_ns = intervals_now_ns(state->intervals);
	struct partner alloc;

	for (uint32_t cursor = 0;
	     pairing_next_open(state->gauges.pairing, &cursor, now_ns, &alloc);)
		give_block(state, &alloc, now_ns, true);
}

static void pin(void *user)
{
	const struct heap_state *state = user;
	struct partner alloc;

	for (uint32_t cursor = 0; pairing_next_open(state->gauges.pairing, &cursor, 0, &alloc);)
		trace_pin(state->intervals->trace, state->blocks.items[alloc.slot].thread, NULL);
}

static int attach(void *user, struct tb_error *error)
{
	(void)error;
	((struct heap_state *)user)->gauges.pairing = pairing_new();
	return TB_OK;
}

static void free_state(void *user)
{
	struct heap_state *state = user;

	gauges_free(&state->gauges, free);
	free(state->blocks.items);
}

static void *carry_heap(struct carrier *carrier, void *user, uint64_t id, void *value)
{
	struct traced_heap *heap = must(carry_object(carrier, value, sizeof(*heap)));

	CARRIES(struct traced_heap);
	(void)user;
	carry_gauge(carrier, &heap->gauge, id);
	CARRY(carrier, heap->live, heap->reported, heap->is_whole);
	return heap;
}

static void carry_state(struct carrier *carrier, void *user)
{
	struct heap_state *state = user;
	struct partner alloc;

	CARRIES(struct heap_state);
	CARRIES(struct traced_block);
	NOT_CARRIED(state->intervals);
	carry_map(carrier, &state->gauges.by_id, carry_heap, NULL, free);
	gauges_carry(carrier, &state->gauges);
	for (uint32_t cursor = 0; pairing_next_open(state->gauges.pairing, &cursor, 0, &alloc);) {
		struct traced_block *block = must(array_at(&state->blocks, alloc.slot));

		CARRY_THREAD(carrier, block->thread);
		CARRY(carrier, block->address, block->bytes, block->ip);
	}
}

const struct interval_rule heap_rule = {
	.kinds = KIND_BIT(INTERVAL_BLOCK) | KIND_BIT(READING_HEAP),
	.classes = TB_CLASS_MEMORY,
	.state_bytes = sizeof(struct heap_state),
	.attach = attach,
	.entry = on_entry,
	.entry_types = { TB_EV_ALLOC, TB_EV_FREE, TB_EV_HEAP_USAGE },
	.gap = on_gap,
	.visit_open = visit_open,
	.pin = pin,
	.free = free_state,
	.name = "heaps",
	.carry = carry_state,
};
