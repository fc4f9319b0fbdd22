/*
 * The name table, and the thread events that feed it.
 *
 * A record is claimed by a compare-and-swap, filled, sealed and then marked live. A rename or an
 * exit retires it: it stays readable until it is the oldest retired record and a new name needs
 * room. An id's records lie in a window that starts at its hash, which bounds the work for any
 * table.
 *
 * Marking a record live releases its fields to retire(), which acquires the mark and has no other
 * check. The search for room is relaxed, since the swap checks what it found, and acquires: the
 * record is busy before any field changes. Readers go by the seal. The count of stored names is
 * released last, so a follower that sees it grow finds the record.
 */
#include "ring.h"
#include "shared/space_name.h"
#include "text.h"

#define WINDOW 64u

/* The entry after the latest deletion of an object. A name that is stored now holds from there. */
static struct {
	uint32_t number;
	uint16_t cpu;
	uint16_t stamp; /* deletion_stamp(), once this buffer has had one */
} last_deletion;

TB_INLINE uint16_t deletion_stamp(void)
{
	return (uint16_t)(tb_state.generation << 1 | 1);
}

TB_INLINE uint32_t window_size(void)
{
	return tb_state.name_count < WINDOW ? tb_state.name_count : WINDOW;
}

/* Scales the hash to the table with 32-bit products, since small cores have no divide. */
TB_INLINE uint32_t window_start(uintptr_t id)
{
	uint32_t folded = (uint32_t)id + (uint32_t)((uint64_t)id >> 32);

	return (folded * TB_SEAL_K32_ >> 20) * (tb_state.name_count - window_size()) >> 12;
}

/* Returns whether the id had a name. */
static TB_UNTRACED bool retire(uint32_t kind, uintptr_t id)
{
	struct tb_entry *record = tb_name_table() + window_start(id);
	bool named = false;

	for (uint32_t left = window_size(); left; left--, record++) {
		uint32_t order;

		if (tb_arch_load_acquire(&record->number) != TB_CLAIM_LIVE || record->ip != id ||
		    ((record->kind ^ kind) & TB_NAME_KIND_MASK))
			continue;

		order = tb_count(&tb_state.header->names_retired, 1);
		(void)tb_arch_cas(&record->number, TB_CLAIM_LIVE, TB_CLAIM_RETIRED | order);
		tb_port_publish(record, sizeof(*record));
		named = true;
	}
	return named;
}

/* Claims a free record, or else the one retired longest ago. NULL if all are live. */
static TB_UNTRACED struct tb_entry *claim(uintptr_t id)
{
	struct tb_entry *best;
	uint32_t best_claim = 0;

	do {
		struct tb_entry *record = tb_name_table() + window_start(id);
		uint32_t now = tb_arch_load(&tb_state.header->names_retired);
		uint32_t best_age = 0;

		best = NULL;
		for (uint32_t left = window_size(); left; left--, record++) {
			uint32_t found = tb_arch_load(&record->number);
			uint32_t age = (now - found) << 1 | 1;

			if (found == TB_CLAIM_FREE)
				age = UINT32_MAX;
			else if (!(found & TB_CLAIM_RETIRED))
				continue;
			if (age > best_age) {
				best = record;
				best_age = age;
				best_claim = found;
			}
		}
	} while (best && !tb_arch_cas(&best->number, best_claim, TB_CLAIM_BUSY));
	return best;
}

/* `logged` is the entry that announced the name, or NULL. */
static TB_UNTRACED int store(uint32_t kind, uintptr_t id, const uint64_t text[TB_NAME_WORDS],
			     const struct tb_place *logged)
{
	struct tb_entry *record;
	struct tb_entry entry;

	/* First, so that a full table can still take a rename. */
	retire(kind, id);
	record = claim(id);
	if (!record) {
		tb_count(&tb_state.header->names_refused, 1);
		return TB_ERR_NO_ROOM;
	}

	entry.number = (uint32_t)(record - tb_name_table());
	entry.kind = logged ? TB_NAME_KIND(kind | TB_NAME_LOGGED, logged->cpu) : kind;
	entry.tsc = logged ? logged->tsc : tb_port_tsc();
	entry.kclock = logged ? logged->number : 0;
	entry.ip = id;
	entry.ctx = text[0];
	entry.pmc[0] = (uint32_t)text[1];
	entry.pmc[1] = (uint32_t)(text[1] >> 32);
	entry.payload[0] = text[2];
	entry.payload[1] = text[3];
	tb_slot_store(record, tb_table_salt(), &entry);
	/* A swap, since an interrupted claim of this record may put back the last value swapped. */
	(void)tb_arch_cas(&record->number, TB_CLAIM_BUSY, TB_CLAIM_LIVE);
	tb_port_publish(record, sizeof(*record));
	tb_count(&tb_state.header->names_stored, 1);
	return 0;
}

TB_UNTRACED int tb_put_name_(uint32_t kind, uintptr_t id, const char *name)
{
	uint64_t text[TB_NAME_WORDS];

	if (!tb_buffer())
		return TB_ERR_NO_BUFFER;

	/* An empty name needs a record only to tell readers that an object's old name is void. */
	if (!tb_pack_name(text, name) && kind == TB_NAME_OBJECT && !retire(kind, id))
		return 0;
	if (kind != TB_NAME_OBJECT || last_deletion.stamp != deletion_stamp())
		return store(kind, id, text, NULL);
	return store(kind, id, text,
		     &(struct tb_place){ last_deletion.cpu, last_deletion.number, tb_port_tsc() });
}

/*
 * The empty name says that the old one is void, even if the entry is lost. It is retired at once,
 * and so outlasts the old one's record but holds no room.
 */
TB_ENTRY_POINT void tb_object_delete_(uintptr_t object)
{
	const uint64_t words[TB_FIRST_WORDS] = { object, 0 };
	struct tb_header *header = tb_buffer();
	struct tb_place place = { tb_port_cpu(), 0, 0 };

	if (!header || tb_stray(place.cpu))
		return;

	if ((tb_arch_load(&header->control) & TB_CLASS_ALL) &&
	    tb_ring_write(TB_EV_OBJECT_DELETE, words, TB_FIRST_WORDS, TB_CALLER(), &place))
		place.number++;
	else
		place.number = (uint32_t)tb_arch_load(TB_HEAD(tb_ring_of(place.cpu)));

	/* Numbers wrap, so only a deletion that has just overtaken this one counts as later. */
	if (last_deletion.stamp != deletion_stamp() || last_deletion.cpu != place.cpu ||
	    last_deletion.number - place.number > UINT16_MAX) {
		last_deletion.number = place.number;
		last_deletion.cpu = (uint16_t)place.cpu;
		last_deletion.stamp = deletion_stamp();
	}
	(void)tb_put_name_(TB_NAME_OBJECT, object, "");
	retire(TB_NAME_OBJECT, object);
}

TB_ENTRY_POINT void tb_put_thread_(uint32_t type, uintptr_t thread, const char *name,
				   uint16_t priority)
{
	uint64_t words[TB_FIRST_WORDS + TB_NAME_WORDS];
	struct tb_header *header = tb_buffer();
	struct tb_place place;
	uint32_t length;
	bool logged;

	if (!header)
		return;

	words[0] = thread;
	words[1] = priority;
	length = tb_pack_name(words + TB_FIRST_WORDS, name);
	logged = (tb_arch_load(&header->control) & TB_CLASS_SCHED) &&
		 tb_ring_write(type, words, TB_FIRST_WORDS + (length + 7) / 8, TB_CALLER(), &place);

	if (type == TB_EV_THREAD_EXIT) {
		retire(TB_NAME_THREAD, thread);
		retire(TB_NAME_SPACE, thread);
	} else {
		store(TB_NAME_THREAD | (type == TB_EV_THREAD_CREATE ? TB_NAME_CREATED : 0), thread,
		      words + TB_FIRST_WORDS, logged ? &place : NULL);
	}
}

TB_ENTRY_POINT void tb_put_space_(uintptr_t thread, uintptr_t space, const char *name)
{
	uint64_t words[TB_FIRST_WORDS + TB_NAME_WORDS];
	struct tb_header *header = tb_buffer();
	char text[TB_NAME_BYTES + 1];
	char *end;
	uint32_t length;

	if (!header)
		return;

	words[0] = thread;
	words[1] = space;
	end = tb_space_digits(text, space);
	while (name && end < text + TB_NAME_BYTES && *name)
		*end++ = *name++;
	*end = '\0';

	length = tb_pack_name(words + TB_FIRST_WORDS, text + TB_SPACE_ID_DIGITS);
	if (tb_arch_load(&header->control) & TB_CLASS_SCHED)
		tb_ring_write(TB_EV_THREAD_SPACE, words, TB_FIRST_WORDS + (length + 7) / 8,
			      TB_CALLER(), NULL);
	tb_put_name_(TB_NAME_SPACE, thread, text);
}
