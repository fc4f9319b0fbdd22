/*
 * Pairing spans, messages, a heap's blocks, and a thread's calls to the kernel and to servers.
 * Locks are the model's.
 *
 * Entries that may pair share a key, and those still open form a chain under it. A span closes the
 * newest, since they nest, and a receive the oldest. A second chain groups the spans of one thread,
 * which end when it exits, and the numbered messages of one queue, which end when it is reset.
 *
 * A gap on any CPU may hide a pair's true end and a later beginning, because threads move. Such a
 * pair has no duration, unless its thread is seen never to have left a CPU that lost nothing.
 * Messages numbered 0 pair by order alone, so after a gap their queue's depth is unknown until a
 * receiver waits on it, which shows it empty.
 */
#include "reader/analysis/pairing.h"

#include <stdlib.h>

#include "reader/analysis/pairing_state.h"
#include "reader/base/must.h"
#include "reader/event/types.h"

struct pairing *pairing_new(void)
{
	struct pairing *pairing = must(calloc(1, sizeof(*pairing)));

	must(array_push(&pairing->openings));
	pairing->chains.hot = true;
	return pairing;
}

void pairing_free(struct pairing *pairing)
{
	if (!pairing)
		return;
	map_free(&pairing->chains, NULL);
	map_free(&pairing->emptied, free);
	free(pairing->openings.items);
	free(pairing->lanes.items);
	free(pairing->ended.items);
	free(pairing);
}

uint64_t pairing_forgotten(const struct pairing *pairing)
{
	return pairing->forgotten;
}

uint32_t pairing_opened(const struct pairing *pairing)
{
	uint32_t newest = pairing->openings.items->older;

	return pairing->openings.items[newest].step == pairing->step ? newest : 0;
}

bool pairing_in_gap(const struct pairing *pairing)
{
	return pairing->lanes_in_gap;
}

static uint32_t class_index(uint32_t class)
{
	return (uint32_t)__builtin_ctz(class);
}

/* What the openings in one chain have in common. */
static ALWAYS_INLINE struct pair_key chain_key(struct pair_key key, enum chain chain)
{
	if (chain == BY_GROUP && key.rule == PAIR_NESTED)
		key.object = key.opener = 0;
	else if (chain == BY_GROUP)
		key.detail = 0;
	return key;
}

static bool has_group(const struct pair_key *key)
{
	return key->rule == PAIR_NESTED || (key->rule == PAIR_QUEUED && key->detail);
}

static ALWAYS_INLINE uint64_t hash_key(struct pair_key key, enum chain chain)
{
	key = chain_key(key, chain);
	return map_mix(map_mix(key.object, (uint64_t)key.opener * CHAINS + chain), key.detail);
}

static uint32_t newest_of(const struct pairing *pairing, uint64_t hash)
{
	return (uint32_t)(uintptr_t)map_get(&pairing->chains, hash);
}

static ALWAYS_INLINE uint32_t find(const struct pairing *pairing, struct pair_key key,
				   enum chain chain)
{
	const struct opening *all = pairing->openings.items;
	uint32_t newest = newest_of(pairing, hash_key(key, chain));
	bool oldest_first = key.rule == PAIR_QUEUED;
	uint32_t first = newest && oldest_first ? all[newest].later[chain] : newest;

	key = chain_key(key, chain);
	for (uint32_t at = first; at;) {
		struct pair_key its = chain_key(all[at].key, chain);

		if (its.object == key.object && its.detail == key.detail &&
		    its.opener == key.opener)
			return at;
		at = oldest_first ? all[at].later[chain] : all[at].earlier[chain];
		if (at == first)
			break;
	}
	return 0;
}

static ALWAYS_INLINE void chain_add(struct pairing *pairing, uint32_t index, enum chain chain)
{
	struct opening *all = pairing->openings.items;
	uint64_t hash = hash_key(all[index].key, chain);
	struct map_cell *cell = must(map_claim(&pairing->chains, hash));
	uint32_t newest = (uint32_t)(uintptr_t)cell->value;

	cell->value = (void *)(uintptr_t)index;
	all[index].hashes[chain] = hash;
	all[index].earlier[chain] = newest ? newest : index;
	all[index].later[chain] = newest ? all[newest].later[chain] : index;
	all[all[index].later[chain]].earlier[chain] = index;
	all[all[index].earlier[chain]].later[chain] = index;
}

static ALWAYS_INLINE void chain_remove(struct pairing *pairing, uint32_t index, enum chain chain)
{
	struct opening *all = pairing->openings.items;
	struct map_cell *cell = map_find(&pairing->chains, all[index].hashes[chain]);
	uint32_t earlier = all[index].earlier[chain];
	uint32_t later = all[index].later[chain];

	if (earlier == index)
		map_vacate(&pairing->chains, cell);
	else if ((uintptr_t)cell->value == index)
		cell->value = (void *)(uintptr_t)earlier;
	all[earlier].later[chain] = later;
	all[later].earlier[chain] = earlier;
}

void pairing_link(struct pairing *pairing, uint32_t index)
{
	struct opening *all = pairing->openings.items;

	chain_add(pairing, index, BY_KEY);
	if (has_group(&all[index].key))
		chain_add(pairing, index, BY_GROUP);
	all[index].partner.slot = index;
	all[index].older = all->older;
	all[index].newer = 0;
	all[all->older].newer = index;
	all->older = index;
	pairing->open_count++;
}

static void drop(struct pairing *pairing, uint32_t index)
{
	struct opening *all = pairing->openings.items;
	struct opening *opening = &all[index];

	chain_remove(pairing, index, BY_KEY);
	if (has_group(&opening->key))
		chain_remove(pairing, index, BY_GROUP);
	all[opening->older].newer = opening->newer;
	all[opening->newer].older = opening->older;

	opening->newer = pairing->spare;
	pairing->spare = index;
	pairing->open_count--;
}

/* An unused opening. At the limit, the oldest is dropped to make room. */
static ALWAYS_INLINE uint32_t obtain(struct pairing *pairing)
{
	uint32_t index;

	if (pairing->open_count == PAIRING_MAX_OPEN) {
		index = pairing->openings.items->newer;
		if (pairing->openings.items[index].key.rule == PAIR_QUEUED)
			pairing->forgot_step = pairing->step;
		drop(pairing, index);
		pairing->forgotten++;
	}

	index = pairing->spare;
	if (!index) {
		must(array_push(&pairing->openings));
		return (uint32_t)pairing->openings.count - 1;
	}
	pairing->spare = pairing->openings.items[index].newer;
	return index;
}

static bool is_certain(const struct pairing *pairing, const struct opening *opening, uint32_t cpu);

static ALWAYS_INLINE int open_pair(struct pairing *pairing, struct pair_key key,
				   const struct tb_record *record, uint64_t tag)
{
	bool knows_context = !(record->flags & TB_RECORD_NO_CTX) && !record_is_for_waiter(record);
	uint32_t index = obtain(pairing);
	struct opening *all = pairing->openings.items;

	all[index].key = key;
	all[index].partner = (struct partner){ .time_ns = record->time_ns,
					       .number = record_number(record),
					       .ctx = knows_context ? record->ctx : TB_UNKNOWN,
					       .object = key.object,
					       .tag = tag,
					       .cpu = record->cpu,
					       .type = key.opener,
					       .in_irq = (record->kind & TB_ENTRY_IN_IRQ) &&
							 !record_is_for_waiter(record) };
	all[index].step = pairing->step;
	all[index].in_gap = pairing->open_gaps[key.class_index];
	all[index].ambiguous = false;
	pairing_link(pairing, index);

	if (key.rule == PAIR_NESTED && all[index].earlier[BY_GROUP] != index) {
		const struct opening *outer = &all[all[index].earlier[BY_GROUP]];

		all[index].partner.depth =
			is_certain(pairing, outer, record->cpu) ? outer->partner.depth + 1 : 0;
	}
	return 0;
}

static bool stayed_in_sight(const struct pairing *pairing, const struct opening *opening,
			    uint32_t cpu)
{
	const struct pairing_cpu *lane = &pairing->lanes.items[cpu];

	return opening->partner.cpu == cpu && lane->switch_step &&
	       lane->switch_step < opening->step && lane->gap_step <= opening->step &&
	       pairing->break_step < opening->step;
}

static bool is_certain(const struct pairing *pairing, const struct opening *opening, uint32_t cpu)
{
	uint32_t index = opening->key.class_index;
	uint64_t doubt = pairing->open_gaps[index] ? UINT64_MAX : pairing->gap_step[index];
	const uint64_t *emptied;

	/* Only its own thread ends a system call or a fault, but any CPU may log a reply. */
	if (opening->key.rule == PAIR_NESTED || index == class_index(TB_CLASS_SYSCALL))
		return doubt <= opening->step || stayed_in_sight(pairing, opening, cpu);
	if (opening->key.detail)
		return doubt <= opening->step && !opening->ambiguous;

	emptied = map_get(&pairing->emptied, opening->key.object);
	doubt = doubt > pairing->forgot_step ? doubt : pairing->forgot_step;
	return doubt <= (emptied ? *emptied : 0);
}

static int close_pair(struct pairing *pairing, uint32_t index, const struct tb_record *record,
		      struct partner *partner)
{
	const struct opening *opening = &pairing->openings.items[index];

	if (!index)
		return 0;
	*partner = opening->partner;
	partner->duration_ns = TB_UNKNOWN;
	if (is_certain(pairing, opening, record->cpu) && record->time_ns >= partner->time_ns &&
	    !(record->flags & TB_RECORD_LATE))
		partner->least_ns = partner->duration_ns = record->time_ns - partner->time_ns;
	drop(pairing, index);
	return 1;
}

bool pairing_next_open(const struct pairing *pairing, uint32_t *cursor, uint64_t now_ns,
		       struct partner *partner)
{
	const struct opening *opening;

	*cursor = pairing->openings.items[*cursor].newer;
	if (!*cursor)
		return false;

	opening = &pairing->openings.items[*cursor];
	*partner = opening->partner;
	partner->duration_ns =
		is_certain(pairing, opening, partner->cpu) ? now_ns - partner->time_ns : TB_UNKNOWN;
	if (partner->duration_ns != TB_UNKNOWN)
		partner->least_ns = partner->duration_ns;
	return true;
}

static NEVER_INLINE void drop_all(struct pairing *pairing, struct pair_key key, enum chain chain)
{
	for (uint32_t index; (index = find(pairing, key, chain));)
		drop(pairing, index);
}

static struct pair_key send_key(uint64_t endpoint)
{
	return (struct pair_key){ PAIR_QUEUED, TB_EV_IPC_SEND, class_index(TB_CLASS_IPC), endpoint,
				  0 };
}

void pairing_drop_sends(struct pairing *pairing, uint64_t endpoint)
{
	drop_all(pairing, send_key(endpoint), BY_KEY);
}

static struct pair_key thread_key(uint16_t opener, uint64_t thread)
{
	return (struct pair_key){ PAIR_IN_THREAD, opener, class_index(event_types[opener].class), 0,
				  thread };
}

/* System calls do not nest, and a fault ends before the system call that it is in. */
static NEVER_INLINE int follow_thread_call(struct pairing *pairing, const struct tb_record *record,
					   uint64_t tag, struct partner *partner)
{
	uint32_t type = record_type(record);
	const struct event_type *row = &event_types[type];
	uint64_t thread = type == TB_EV_IPC_REPLY	     ? record_client(record)
			  : record->flags & TB_RECORD_NO_CTX ? 0
							     : record->ctx;
	uint32_t closer = row->edge == EDGE_CLOSES ? type : row->pairs_with;
	const struct pair_key key = thread_key(event_types[closer].pairs_with, thread);

	if (!thread || (row->class == TB_CLASS_SYSCALL && (record->kind & TB_ENTRY_IN_IRQ)))
		return 0;
	if (closer == TB_EV_SYSCALL_EXIT)
		drop_all(pairing, thread_key(TB_EV_FAULT_ENTER, thread), BY_KEY);
	if (type == TB_EV_SYSCALL_ENTER)
		drop_all(pairing, key, BY_KEY);
	return type == closer ? close_pair(pairing, find(pairing, key, BY_KEY), record, partner)
			      : open_pair(pairing, key, record, tag);
}

/* Whatever their numbers. */
static void drop_all_sends(struct pairing *pairing, uint64_t endpoint)
{
	pairing_drop_sends(pairing, endpoint);
	drop_all(pairing, send_key(endpoint), BY_GROUP);
}

/* Sends that are still open although a receiver must wait were received unseen, in a gap. */
static int note_empty(struct pairing *pairing, uint64_t endpoint)
{
	uint64_t doubt = pairing->gap_step[class_index(TB_CLASS_IPC)];
	uint64_t *emptied;

	doubt = doubt > pairing->forgot_step ? doubt : pairing->forgot_step;
	if (!doubt)
		return 0;
	if (pairing->emptied.count == PAIRING_MAX_OPEN)
		map_free(&pairing->emptied, free);
	emptied = must(map_obtain(&pairing->emptied, endpoint, sizeof(*emptied)));

	if (*emptied < doubt)
		pairing_drop_sends(pairing, endpoint);
	*emptied = pairing->step;
	return 0;
}

static void set_open_classes(struct pairing *pairing, struct pairing_cpu *lane, uint32_t classes)
{
	for (uint32_t i = 0; i < CLASS_BITS; i++) {
		if ((lane->open_classes | classes) & (1u << i))
			pairing->gap_step[i] = pairing->step;
		pairing->open_gaps[i] -= !!(lane->open_classes & (1u << i));
		pairing->open_gaps[i] += !!(classes & (1u << i));
	}
	pairing->lanes_in_gap += (uint32_t)(!!classes - !!lane->open_classes);
	lane->open_classes = classes;
	lane->gap_step = pairing->step;
}

/* Newest first, and no further than the gap before, so that each opening is visited once. */
static void note_least_durations(struct pairing *pairing, const struct tb_gap *gap)
{
	struct opening *all = pairing->openings.items;

	for (uint32_t at = all->older; at && all[at].step > pairing->any_gap_step;
	     at = all[at].older)
		if (!all[at].in_gap &&
		    (all[at].key.rule != PAIR_QUEUED || is_certain(pairing, &all[at], 0)) &&
		    gap->from_ns != TB_UNKNOWN && gap->from_ns > all[at].partner.time_ns)
			all[at].partner.least_ns = gap->from_ns - all[at].partner.time_ns;
	pairing->any_gap_step = pairing->step;
}

void pairing_gap(struct pairing *pairing, const struct tb_gap *gap)
{
	struct pairing_cpu *lane;

	pairing->step++;
	note_least_durations(pairing, gap);
	if (!gap_lasts(gap)) {
		for (uint32_t i = 0; i < CLASS_BITS; i++)
			if (gap->classes & (1u << i))
				pairing->gap_step[i] = pairing->step;
		pairing->break_step = pairing->step;
		return;
	}

	lane = must(array_at(&pairing->lanes, gap->cpu));
	set_open_classes(pairing, lane, lane->open_classes | gap->classes);
}

/*
 * Idle is a thread of its own on each CPU. An interrupt's spans belong to its CPU, not to a thread.
 */
static ALWAYS_INLINE struct pair_key key_of(const struct event_type *type,
					    const struct tb_record *record)
{
	const struct event_field *field = type->fields;
	struct pair_key key = {
		.rule = type->rule,
		.opener =
			type->edge == EDGE_OPENS ? (uint16_t)record_type(record) : type->pairs_with,
		.class_index = class_index(type->class),
		.object = field->name ? field_bits(field, record) : 0,
	};

	if (type->rule == PAIR_QUEUED || type->rule == PAIR_UNIQUE)
		key.detail = field_bits(field + 1, record);
	else if (record->kind & TB_ENTRY_IN_IRQ)
		key.detail = ~(uint64_t)(TB_MAX_CPUS + record->cpu);
	else
		key.detail = record->ctx ? record->ctx : ~(uint64_t)record->cpu;
	return key;
}

/* Its calls have no end, and the next thread with its id may begin with the exit of one. */
static NEVER_INLINE int end_thread(struct pairing *pairing, uint64_t thread,
				   const struct tb_record *record)
{
	const struct pair_key key = { .rule = PAIR_NESTED, .detail = thread };

	drop_all(pairing, thread_key(TB_EV_SYSCALL_ENTER, thread), BY_KEY);
	drop_all(pairing, thread_key(TB_EV_FAULT_ENTER, thread), BY_KEY);
	drop_all(pairing, thread_key(TB_EV_IPC_CALL, thread), BY_KEY);

	pairing->ended_step = pairing->step;
	for (uint32_t index; thread && (index = find(pairing, key, BY_GROUP));) {
		struct partner *begin = must(array_push(&pairing->ended));

		close_pair(pairing, index, record, begin);
	}
	return 0;
}

const struct partner *pairing_ended_span(const struct pairing *pairing, size_t index)
{
	return pairing->ended_step == pairing->step && index < pairing->ended.count
		       ? &pairing->ended.items[index]
		       : NULL;
}

/* A thread that is on a CPU when its exit is logged lives on until its last switch. */
static bool is_switched_in(const struct pairing *pairing, uint64_t thread)
{
	for (size_t cpu = 0; cpu < pairing->lanes.count; cpu++)
		if (pairing->lanes.items[cpu].running == thread)
			return true;
	return false;
}

static bool is_exit(const struct tb_record *record)
{
	return record_type(record) == TB_EV_THREAD_EXIT ||
	       (record_is_switch(record) && TB_KIND_DETAIL(record->kind) == TB_EXITED);
}

static void take_step(struct pairing *pairing, struct pairing_cpu *lane,
		      const struct tb_record *record)
{
	pairing->step++;
	if (record_is_switch(record)) {
		lane->switch_step = pairing->step;
		lane->running = record_thread(record);
	}
}

/*
 * Numbers are used again, as a queue's slots are. A send from before a gap was likely received in
 * it, and would else take this one's receive, and put each later pair of that number off by one.
 */
static NEVER_INLINE int open_numbered_message(struct pairing *pairing, struct pair_key key,
					      const struct tb_record *record, uint64_t tag)
{
	bool ambiguous = false;

	for (uint32_t stale;
	     (stale = find(pairing, key, BY_KEY)) &&
	     pairing->openings.items[stale].step < pairing->gap_step[key.class_index];) {
		drop(pairing, stale);
		ambiguous = true;
	}
	open_pair(pairing, key, record, tag);
	pairing->openings.items[pairing_opened(pairing)].ambiguous = ambiguous;
	return 0;
}

static int follow_row(struct pairing *pairing, const struct tb_record *record, uint64_t tag,
		      struct partner *partner)
{
	const struct event_type *type = event_type(record->kind);
	struct pair_key key;

	if (type->rule == PAIR_NONE || type->rule == PAIR_OWNED)
		return 0;
	if (type->rule == PAIR_IN_THREAD)
		return follow_thread_call(pairing, record, tag, partner);

	key = key_of(type, record);
	if (type->edge == EDGE_CLOSES)
		return close_pair(pairing, find(pairing, key, BY_KEY), record, partner);

	/* String id 0 stands for every name that the table had no room for. */
	if (!key.object && type->fields->type == FIELD_STRING_ID)
		return 0;

	/* A block that is given out again was freed unseen. */
	if (type->rule == PAIR_UNIQUE) {
		uint32_t earlier = find(pairing, key, BY_KEY);

		if (!key.detail)
			return 0;
		if (earlier)
			drop(pairing, earlier);
	}
	if (type->rule == PAIR_QUEUED && key.detail && pairing->gap_step[key.class_index])
		return open_numbered_message(pairing, key, record, tag);
	return open_pair(pairing, key, record, tag);
}

static NEVER_INLINE int take_entry(struct pairing *pairing, const struct tb_record *record,
				   uint64_t tag, struct partner *partner)
{
	struct pairing_cpu *lane = must(array_at(&pairing->lanes, record->cpu));

	pairing->ended.count = 0;
	if (record->flags & TB_RECORD_IMPLIED)
		return 0;
	take_step(pairing, lane, record);
	if (lane->open_classes)
		set_open_classes(pairing, lane, 0);

	switch (record_type(record)) {
	case TB_EV_SWITCH:
	case TB_EV_HANDOFF:
		return is_exit(record) ? end_thread(pairing, record->ctx, record) : 0;
	case TB_EV_THREAD_EXIT:
		return is_switched_in(pairing, record_thread(record))
			       ? 0
			       : end_thread(pairing, record_thread(record), record);
	case TB_EV_BLOCK:
		return TB_KIND_DETAIL(record->kind) == TB_WAIT_RECEIVE
			       ? note_empty(pairing, record_object(record))
			       : 0;
	case TB_EV_QUEUE_DEPTH:
		if (record_resets_queue(record))
			drop_all_sends(pairing, record_object(record));
		return record_queue_depth(record) ? 0 : note_empty(pairing, record_object(record));
	default:
		return follow_row(pairing, record, tag, partner);
	}
}

/* The fast path: most entries pair with nothing, and their CPU is known and in no gap. */
int pairing_entry(struct pairing *pairing, const struct tb_record *record, uint64_t tag,
		  struct partner *partner)
{
	uint32_t type = record_type(record);

	if ((tb_is_switch(type) ? is_exit(record) : event_edge(type) != EDGE_NONE) ||
	    type == TB_EV_QUEUE_DEPTH || record->cpu >= pairing->lanes.count ||
	    pairing->lanes.items[record->cpu].open_classes || (record->flags & TB_RECORD_IMPLIED))
		return take_entry(pairing, record, tag, partner);
	take_step(pairing, &pairing->lanes.items[record->cpu], record);
	return 0;
}

void pairing_pass(struct pairing *pairing, const struct tb_record *record)
{
	struct tb_record plain;
	struct partner none;

	if (event_type(record->kind)->rule == PAIR_NONE) {
		pairing_entry(pairing, record, 0, &none);
		return;
	}
	plain = *record;
	plain.kind = TB_EV_USER_NO_ID;
	pairing_entry(pairing, &plain, 0, &none);
}
