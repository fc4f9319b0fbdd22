/*
 * Pairing spans, messages and locks.
 *
 * Entries that may pair share a key, and those still open form a chain under it. A span or a lock
 * closes the newest, since they nest, and a receive the oldest.
 *
 * A gap on any CPU may hide a pair's true end and a later beginning, because threads move. Such a
 * pair has no duration, unless its thread is seen never to have left a CPU that lost nothing.
 * Messages numbered 0 pair by order alone, so after a gap their queue's depth is unknown until a
 * receiver waits on it, which shows it empty.
 */
#include "reader/model/pairing.h"

#include <stdlib.h>

#include "reader/base/array.h"
#include "reader/base/map.h"
#include "reader/base/record.h"

enum family {
	SPANS,
	LOCKS,
	MESSAGES,
	FAMILIES,
};

static const uint32_t family_class[FAMILIES] = { TB_CLASS_SPAN, TB_CLASS_LOCK, TB_CLASS_IPC };

struct key {
	enum family family;
	uint64_t object;
	uint64_t detail; /* the thread, or the message */
};

/* Openings link by index; 0 is none. */
struct opening {
	struct key key;
	struct partner partner;
	uint64_t step;
	uint32_t earlier; /* the chain of its hash is a ring, and the map holds the newest */
	uint32_t later;
	uint32_t older; /* all openings are a ring by age, through opening 0 */
	uint32_t newer;
};

struct lane {
	uint32_t open_classes; /* of a gap that lasts until this CPU's next entry */
	uint64_t switch_step;  /* of its last switch, or 0 */
	uint64_t gap_step;     /* when a gap on it was last open */
};

struct pairing {
	struct map chains;  /* hash -> index of an opening */
	struct map emptied; /* endpoint -> the step at which a receiver last waited */
	ARRAY(struct opening) openings;
	uint32_t spare; /* a list through `newer` */
	uint32_t open_count;
	uint64_t forgotten;

	uint64_t step; /* counts entries and gaps */
	ARRAY(struct lane) lanes;
	uint32_t open_gaps[FAMILIES];
	uint64_t gap_step[FAMILIES];
	uint64_t break_step; /* of the last gap on all CPUs */
	uint64_t forgot_step;
	bool out_of_memory;
};

struct pairing *pairing_new(void)
{
	struct pairing *pairing = calloc(1, sizeof(*pairing));

	if (pairing && array_reserve(&pairing->openings, 1)) {
		pairing->openings.count = 1;
		return pairing;
	}
	free(pairing);
	return NULL;
}

void pairing_free(struct pairing *pairing)
{
	if (!pairing)
		return;
	map_free(&pairing->chains, NULL);
	map_free(&pairing->emptied, free);
	free(pairing->openings.items);
	free(pairing->lanes.items);
	free(pairing);
}

uint64_t pairing_forgotten(const struct pairing *pairing)
{
	return pairing->forgotten;
}

static uint64_t hash_key(const struct key *key)
{
	return map_mix(map_mix(key->object, key->family), key->detail);
}

static uint32_t newest_of(const struct pairing *pairing, uint64_t hash)
{
	return (uint32_t)(uintptr_t)map_get(&pairing->chains, hash);
}

static uint32_t find(const struct pairing *pairing, const struct key *key)
{
	const struct opening *all = pairing->openings.items;
	uint32_t newest = newest_of(pairing, hash_key(key));
	bool oldest_first = key->family == MESSAGES;
	uint32_t first = newest && oldest_first ? all[newest].later : newest;

	for (uint32_t at = first; at;) {
		if (all[at].key.object == key->object && all[at].key.detail == key->detail &&
		    all[at].key.family == key->family)
			return at;
		at = oldest_first ? all[at].later : all[at].earlier;
		if (at == first)
			break;
	}
	return 0;
}

static void drop(struct pairing *pairing, uint32_t index)
{
	struct opening *all = pairing->openings.items;
	struct opening *opening = &all[index];
	uint64_t hash = hash_key(&opening->key);

	if (opening->earlier == index)
		map_remove(&pairing->chains, hash);
	else if (newest_of(pairing, hash) == index)
		map_find(&pairing->chains, hash)->value = (void *)(uintptr_t)opening->earlier;
	all[opening->earlier].later = opening->later;
	all[opening->later].earlier = opening->earlier;
	all[opening->older].newer = opening->newer;
	all[opening->newer].older = opening->older;

	opening->newer = pairing->spare;
	pairing->spare = index;
	pairing->open_count--;
}

/* An unused opening, or 0 if memory ran out. */
static uint32_t obtain(struct pairing *pairing)
{
	uint32_t index;

	if (pairing->open_count == PAIRING_MAX_OPEN) {
		index = pairing->openings.items->newer;
		if (pairing->openings.items[index].key.family == MESSAGES)
			pairing->forgot_step = pairing->step;
		drop(pairing, index);
		pairing->forgotten++;
	}

	index = pairing->spare;
	if (index)
		pairing->spare = pairing->openings.items[index].newer;
	else if (array_reserve(&pairing->openings, pairing->openings.count + 1))
		index = (uint32_t)pairing->openings.count++;
	return index;
}

static int open_pair(struct pairing *pairing, struct key key, const struct tb_record *record,
		     uint64_t tag)
{
	uint32_t index = obtain(pairing);
	struct opening *all = pairing->openings.items;
	uint32_t newest = newest_of(pairing, hash_key(&key));

	if (!index || !map_put(&pairing->chains, hash_key(&key), (void *)(uintptr_t)index))
		return TB_E_MEMORY;

	all[index] = (struct opening){
		.key = key,
		.partner = { .time_ns = record->time_ns,
			     .number = record_number(record),
			     .ctx = record->flags & TB_RECORD_NO_CTX ? TB_UNKNOWN : record->ctx,
			     .tag = tag,
			     .cpu = record->cpu },
		.step = pairing->step,
		.earlier = newest ? newest : index,
		.later = newest ? all[newest].later : index,
		.older = all->older,
	};
	all[all[index].later].earlier = index;
	all[all[index].earlier].later = index;
	all[all->older].newer = index;
	all->older = index;
	pairing->open_count++;
	return 0;
}

static bool stayed_in_sight(const struct pairing *pairing, const struct opening *opening,
			    uint32_t cpu)
{
	const struct lane *lane = &pairing->lanes.items[cpu];

	return opening->partner.cpu == cpu && lane->switch_step &&
	       lane->switch_step < opening->step && lane->gap_step <= opening->step &&
	       pairing->break_step < opening->step;
}

static bool is_certain(const struct pairing *pairing, const struct opening *opening, uint32_t cpu)
{
	enum family family = opening->key.family;
	uint64_t doubt = pairing->open_gaps[family] ? UINT64_MAX : pairing->gap_step[family];
	const uint64_t *emptied;

	if (family != MESSAGES)
		return doubt <= opening->step || stayed_in_sight(pairing, opening, cpu);
	if (opening->key.detail)
		return doubt <= opening->step;

	emptied = map_get(&pairing->emptied, opening->key.object);
	doubt = doubt > pairing->forgot_step ? doubt : pairing->forgot_step;
	return doubt <= (emptied ? *emptied : 0);
}

static int close_pair(struct pairing *pairing, struct key key, const struct tb_record *record,
		      struct partner *partner)
{
	uint32_t index = find(pairing, &key);
	const struct opening *opening = &pairing->openings.items[index];

	if (!index)
		return 0;
	*partner = opening->partner;
	partner->duration_ns = TB_UNKNOWN;
	if (is_certain(pairing, opening, record->cpu) && record->time_ns >= partner->time_ns &&
	    !(record->flags & TB_RECORD_LATE))
		partner->duration_ns = record->time_ns - partner->time_ns;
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
	return true;
}

/* Sends that are still open although a receiver must wait were received unseen, in a gap. */
static int note_empty(struct pairing *pairing, uint64_t endpoint)
{
	uint64_t doubt = pairing->gap_step[MESSAGES];
	struct key key = { MESSAGES, endpoint, 0 };
	uint64_t *emptied;

	doubt = doubt > pairing->forgot_step ? doubt : pairing->forgot_step;
	if (!doubt)
		return 0;
	if (pairing->emptied.count == PAIRING_MAX_OPEN)
		map_free(&pairing->emptied, free);
	emptied = map_obtain(&pairing->emptied, endpoint, sizeof(*emptied));
	if (!emptied)
		return TB_E_MEMORY;

	for (uint32_t index; *emptied < doubt && (index = find(pairing, &key));)
		drop(pairing, index);
	*emptied = pairing->step;
	return 0;
}

static void set_open_classes(struct pairing *pairing, struct lane *lane, uint32_t classes)
{
	for (enum family family = SPANS; family < FAMILIES; family++) {
		if ((lane->open_classes | classes) & family_class[family])
			pairing->gap_step[family] = pairing->step;
		pairing->open_gaps[family] -= !!(lane->open_classes & family_class[family]);
		pairing->open_gaps[family] += !!(classes & family_class[family]);
	}
	lane->open_classes = classes;
	lane->gap_step = pairing->step;
}

void pairing_gap(struct pairing *pairing, const struct tb_gap *gap)
{
	struct lane *lane;

	pairing->step++;
	if (!gap_lasts(gap)) {
		for (enum family family = SPANS; family < FAMILIES; family++)
			if (gap->classes & family_class[family])
				pairing->gap_step[family] = pairing->step;
		pairing->break_step = pairing->step;
		return;
	}

	lane = array_at(&pairing->lanes, gap->cpu);
	if (lane)
		set_open_classes(pairing, lane, lane->open_classes | gap->classes);
	else
		pairing->out_of_memory = true;
}

/* Idle is a thread of its own on each CPU. */
static struct key own_key(enum family family, const struct tb_record *record)
{
	return (struct key){ family, record->words[0],
			     record->ctx ? record->ctx : ~(uint64_t)record->cpu };
}

/* An interrupt's spans are its CPU's, whichever thread it interrupted. */
static struct key span_key(const struct tb_record *record)
{
	struct key key = own_key(SPANS, record);

	if (record->kind & TB_ENTRY_IN_IRQ)
		key.detail = ~(uint64_t)(TB_MAX_CPUS + record->cpu);
	return key;
}

static void take_step(struct pairing *pairing, struct lane *lane, const struct tb_record *record)
{
	pairing->step++;
	if (record_type(record) == TB_EV_SWITCH)
		lane->switch_step = pairing->step;
}

static NEVER_INLINE int take_entry(struct pairing *pairing, const struct tb_record *record,
				   uint64_t tag, struct partner *partner)
{
	struct key message = { MESSAGES, record->words[0], record->words[1] };
	struct lane *lane = array_at(&pairing->lanes, record->cpu);

	if (!lane || pairing->out_of_memory)
		return TB_E_MEMORY;
	if (record->flags & TB_RECORD_IMPLIED)
		return 0;
	take_step(pairing, lane, record);
	if (lane->open_classes)
		set_open_classes(pairing, lane, 0);

	switch (record_type(record)) {
	case TB_EV_BLOCK:
		return TB_KIND_DETAIL(record->kind) == TB_WAIT_RECEIVE
			       ? note_empty(pairing, record->words[0])
			       : 0;
	/* String id 0 stands for every name that the table had no room for. */
	case TB_EV_SPAN_BEGIN:
		return record->words[0] ? open_pair(pairing, span_key(record), record, tag) : 0;
	case TB_EV_SPAN_END:
		return close_pair(pairing, span_key(record), record, partner);
	case TB_EV_LOCK_ACQUIRE:
		return open_pair(pairing, own_key(LOCKS, record), record, tag);
	case TB_EV_LOCK_RELEASE:
		return close_pair(pairing, own_key(LOCKS, record), record, partner);
	case TB_EV_IPC_SEND:
		return open_pair(pairing, message, record, tag);
	case TB_EV_IPC_RECEIVE:
		return close_pair(pairing, message, record, partner);
	default:
		return 0;
	}
}

/* Most entries find their CPU known and in no gap, and are outside the types that take_entry()
 * pairs. */
int pairing_entry(struct pairing *pairing, const struct tb_record *record, uint64_t tag,
		  struct partner *partner)
{
	uint32_t type = record_type(record);

	if ((type >= TB_EV_BLOCK && type <= TB_EV_SPAN_END) ||
	    record->cpu >= pairing->lanes.count || pairing->lanes.items[record->cpu].open_classes ||
	    pairing->out_of_memory || (record->flags & TB_RECORD_IMPLIED))
		return take_entry(pairing, record, tag, partner);
	take_step(pairing, &pairing->lanes.items[record->cpu], record);
	return 0;
}
