/*
 * The rule for heaps: the blocks that each call site holds, and the bytes in use.
 *
 * The blocks that are seen to be live are the least that is in use. The level is exact from a
 * report of it, or in a trace that shows the kernel's boot, until a gap or the release of an unseen
 * block.
 */
#include <stdlib.h>

#include "reader/analysis/intervals/pairs.h"
#include "reader/base/must.h"

#define MOST_HEAPS 4096u

struct traced_heap {
	uint64_t id;
	uint64_t live;	   /* the bytes of the blocks that are known to be */
	uint64_t reported; /* the last report, with the changes since; or unknown */
	uint64_t capacity;
	bool is_whole; /* no block of it is known to be missing from the trace */
	bool listed;
};

struct traced_block {
	const struct tb_thread *thread;
	uint64_t address;
	uint64_t bytes; /* or unknown */
	uint64_t ip;
};

struct heap_state {
	struct intervals *intervals;
	struct pairing *pairing;
	struct map heaps;
	ARRAY(struct traced_heap *) active; /* those with entries since the last gap */
	ARRAY(struct traced_block) blocks;  /* by the pairing's slot */
	bool has_gaps;
	bool in_gap;
};

/* NULL if there are too many. */
static struct traced_heap *heap_of(struct heap_state *state, uint64_t id)
{
	struct traced_heap *heap = map_get(&state->heaps, id);

	if (!heap && state->heaps.count == MOST_HEAPS) {
		state->intervals->overflowed |= heap_rule.kinds;
		return NULL;
	}
	if (!heap) {
		heap = must(map_make(&state->heaps, id, sizeof(*heap)));
		*heap = (struct traced_heap){ .id = id,
					      .reported = TB_UNKNOWN,
					      .capacity = TB_UNKNOWN,
					      .is_whole = !state->has_gaps };
	}
	if (!heap->listed)
		*must(array_push(&state->active)) = heap;
	heap->listed = true;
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
	struct interval reading = reading_at(state->intervals, READING_HEAP,
					     object_subject(state->intervals, heap->id), record);

	reading.outcome = outcome;
	reading.amount = bytes;
	reading.least = heap->reported == TB_UNKNOWN ? heap->live : heap->reported;
	reading.most =
		heap->is_whole && state->intervals->start_ns ? reading.least : heap->reported;
	reading.detail.level.capacity = heap->capacity;
	if (outcome != OUTCOME_PLAIN)
		reading.detail.level.address = record_address(record);
	intervals_give(state->intervals, &reading);
}

static void give_block(const struct heap_state *state, const struct partner *alloc, uint64_t now_ns,
		       bool open)
{
	const struct traced_block *block = &state->blocks.items[alloc->slot];
	struct subject site = object_subject(state->intervals, alloc->object);
	struct interval interval;

	if (!intervals_want(state->intervals, INTERVAL_BLOCK))
		return;
	site.key = map_mix(alloc->object, block->ip);
	interval = paired_interval(INTERVAL_BLOCK, site, alloc, now_ns);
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
	uint64_t bytes = pairing_entry(state->pairing, record, 0, &alloc)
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
	if (!pairing_entry(state->pairing, &release, 0, &alloc))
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
	pairing_entry(state->pairing, record, 0, NULL);
	*must(array_at(&state->blocks, pairing_opened(state->pairing))) =
		(struct traced_block){ logging_thread(state->intervals, record),
				       record_address(record), bytes, record_ip(record) };
	if (pairing_forgotten(state->pairing))
		state->intervals->overflowed |= heap_rule.kinds;

	heap->reported = sum_or_unknown(heap->reported, bytes);
	if (state->in_gap || sum_or_unknown(heap->live, bytes) == TB_UNKNOWN)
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
			heap->capacity = record_heap_capacity(record);
		give_level(state, heap, record, OUTCOME_PLAIN, TB_UNKNOWN);
	}

	/* While another CPU is in a gap, it may allocate and free unseen. */
	if (state->in_gap)
		doubt_level(heap);
}

static void on_entry(void *user, const struct tb_record *record)
{
	struct heap_state *state = user;
	uint32_t type = record_type(record);

	if (state->in_gap) {
		pairing_pass(state->pairing, record);
		state->in_gap = pairing_in_gap(state->pairing);
	}
	if (type == TB_EV_ALLOC || type == TB_EV_FREE || type == TB_EV_HEAP_USAGE)
		on_heap_entry(state, record);
	if (state->in_gap)
		intervals_watch(state->intervals, INTERVAL_BLOCK);
}

static enum tb_next on_gap(void *user, const struct tb_gap *gap)
{
	struct heap_state *state = user;

	if (!(gap->classes & TB_CLASS_MEMORY))
		return TB_CONTINUE;
	pairing_gap(state->pairing, gap);
	state->in_gap = pairing_in_gap(state->pairing);
	state->has_gaps = true;

	for (size_t i = 0; i < state->active.count; i++) {
		struct traced_heap *heap = state->active.items[i];
		struct interval unknown =
			unknown_interval(READING_HEAP, object_subject(state->intervals, heap->id),
					 earlier(gap->from_ns, gap->time_ns));

		unknown.detail.level.capacity = heap->capacity;
		unknown.detail.level.address = TB_UNKNOWN;
		intervals_give(state->intervals, &unknown);
		doubt_level(heap);
		heap->live = 0;
		heap->listed = false;
	}
	state->active.count = 0;
	return TB_CONTINUE;
}

static void visit_open(void *user)
{
	const struct heap_state *state = user;
	uint64_t now_ns = intervals_now_ns(state->intervals);
	struct partner alloc;

	for (uint32_t cursor = 0; pairing_next_open(state->pairing, &cursor, now_ns, &alloc);)
		give_block(state, &alloc, now_ns, true);
}

static void pin(void *user)
{
	const struct heap_state *state = user;
	struct partner alloc;

	for (uint32_t cursor = 0; pairing_next_open(state->pairing, &cursor, 0, &alloc);)
		trace_pin(state->intervals->trace, state->blocks.items[alloc.slot].thread, NULL);
}

static int attach(void *user, struct tb_error *error)
{
	(void)error;
	((struct heap_state *)user)->pairing = pairing_new();
	return TB_OK;
}

static void free_state(void *user)
{
	struct heap_state *state = user;

	pairing_free(state->pairing);
	map_free(&state->heaps, free);
	free(state->active.items);
	free(state->blocks.items);
}

static void *carry_heap(struct carrier *carrier, void *user, uint64_t id, void *value)
{
	struct traced_heap *heap = must(carry_object(carrier, value, sizeof(*heap)));

	CARRIES(struct traced_heap);
	(void)user;
	heap->id = id;
	CARRY(carrier, heap->live, heap->reported, heap->capacity, heap->is_whole, heap->listed);
	return heap;
}

static void carry_state(struct carrier *carrier, void *user)
{
	struct heap_state *state = user;
	struct partner alloc;

	CARRIES(struct heap_state);
	CARRIES(struct traced_block);
	NOT_CARRIED(state->intervals);
	CARRY(carrier, state->has_gaps, state->in_gap);
	carry_map(carrier, &state->heaps, carry_heap, NULL, free);
	CARRY_LENGTH(carrier, &state->active);
	for (size_t i = 0; i < state->active.count; i++) {
		struct traced_heap **heap = &state->active.items[i];

		*heap = map_get(&state->heaps,
				carry_number(carrier, carrier->loading ? 0 : (*heap)->id));
		carry_require(carrier, *heap);
	}

	pairing_carry(carrier, state->pairing);
	for (uint32_t cursor = 0; pairing_next_open(state->pairing, &cursor, 0, &alloc);) {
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
