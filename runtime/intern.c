/*
 * The string table. It only grows. A record is claimed by swapping its length into the first free
 * word, so the table can be walked past a record whose writer never finished.
 */
#include "intern.h"

/*
 * A port with room for it keeps a hash index of the table, by seal, so that a look-up need not walk
 * it. The number of slots is a power of two. Strings that find no slot are still found by walking.
 */
#ifndef TB_STRING_INDEX_SLOTS
#define TB_STRING_INDEX_SLOTS 0
#endif

static TB_UNTRACED bool holds(const struct tb_string *record, uint32_t seal, const char *text,
			      uint32_t length)
{
	const char *stored = (const char *)(record + 1);

	/* Acquires the seal from fill(), and with it the text. */
	if (tb_arch_load_acquire(&record->seal) != seal)
		return false;
	while (length && stored[length - 1] == text[length - 1])
		length--;
	return !length;
}

static TB_UNTRACED void fill(struct tb_string *record, uint32_t signature, uint32_t seal,
			     const char *text, uint32_t length)
{
	/* Volatile, or the compiler would call memcpy. */
	volatile char *stored = (char *)(record + 1);

	for (uint32_t i = 0; i < length; i++)
		stored[i] = text[i];
	record->signature = signature;
	tb_arch_store_release(&record->seal, seal);
	tb_port_publish(record, TB_STRING_SIZE(length));
}

TB_INLINE struct tb_string *record_at(uint32_t offset)
{
	return (struct tb_string *)(void *)(tb_string_table() + offset);
}

#if TB_STRING_INDEX_SLOTS

#define MAX_PROBES 64u
#define ID_BITS 22 /* above a slot's id lie the low bits of its generation */

_Static_assert(!(TB_STRING_INDEX_SLOTS & (TB_STRING_INDEX_SLOTS - 1)),
	       "tbuf_config.h: TB_STRING_INDEX_SLOTS is 0 or a power of two");

/* Private, like tb_state. Other processes add strings too, so each look-up first catches up. */
static struct {
	uint32_t generation;
	uint32_t end; /* every record before this offset has a slot */
	uint32_t slots[TB_STRING_INDEX_SLOTS];
} string_index;

TB_INLINE uint32_t *index_slot(uint32_t seal, uint32_t probe)
{
	uint32_t home = tb_seal_fold32_(seal);

	return &string_index.slots[(home + probe) & (TB_STRING_INDEX_SLOTS - 1)];
}

/* 0 if the slot is free, as those of an earlier buffer are. */
TB_INLINE uint32_t id_in_slot(uint32_t word)
{
	word ^= tb_state.generation << ID_BITS;
	return word >> ID_BITS ? 0 : word;
}

static TB_UNTRACED bool add_to_index(uint32_t seal, uint32_t id)
{
	for (uint32_t probe = 0; probe < MAX_PROBES;) {
		uint32_t *slot = index_slot(seal, probe);
		uint32_t word = tb_arch_load(slot);

		if (id_in_slot(word) == id)
			return true;
		if (id_in_slot(word))
			probe++;
		else if (tb_arch_cas(slot, word, id | tb_state.generation << ID_BITS))
			return true;
	}
	return false;
}

/*
 * Indexes the records up to the first that is unfinished, and returns that one's offset. Racing
 * writers may set `end` back, which only repeats work. Its release and acquire carry the slots.
 */
static TB_UNTRACED uint32_t update_index(void)
{
	uint32_t offset;

	if (tb_arch_load_acquire(&string_index.generation) != tb_state.generation) {
		tb_arch_store(&string_index.end, 0);
		tb_arch_store_release(&string_index.generation, tb_state.generation);
	}

	offset = tb_arch_load_acquire(&string_index.end);
	while (offset + sizeof(struct tb_string) <= tb_state.string_bytes) {
		uint32_t seal = tb_arch_load_acquire(&record_at(offset)->seal);

		if (!seal || !add_to_index(seal, TB_STRING_ID(offset)))
			break;
		offset += TB_STRING_SIZE(tb_arch_load(&record_at(offset)->info) >> 16);
	}
	tb_arch_store_release(&string_index.end, offset);
	return offset;
}

/* The offset from which to walk: that of the string if it is indexed, or else the index's end. */
static TB_UNTRACED uint32_t first_candidate(uint32_t info, uint32_t seal, const char *text)
{
	uint32_t end = update_index();

	for (uint32_t probe = 0; probe < MAX_PROBES; probe++) {
		uint32_t id = id_in_slot(tb_arch_load(index_slot(seal, probe)));
		uint32_t offset = (id - 1) * 4;

		if (!id)
			break;
		if (offset + TB_STRING_SIZE(info >> 16) <= tb_state.string_bytes &&
		    tb_arch_load(&record_at(offset)->info) == info &&
		    holds(record_at(offset), seal, text, info >> 16))
			return offset;
	}
	return end;
}

#else
#define first_candidate(info, seal, text) 0
#endif

TB_UNTRACED uint32_t tb_intern(uint32_t kind, const char *text, uint32_t signature)
{
	uint32_t length = 0;
	uint32_t offset;
	uint32_t info;
	uint32_t seal;

	while (length < TB_STRING_MAX && text[length])
		length++;
	info = kind | length << 16;
	seal = tb_string_seal(tb_table_salt(), info, signature, text);

	offset = first_candidate(info, seal, text);
	while (offset + TB_STRING_SIZE(length) <= tb_state.string_bytes) {
		struct tb_string *record = record_at(offset);
		uint32_t found = tb_arch_load(&record->info);

		if (!found) {
			if (!tb_arch_cas(&record->info, 0, info))
				continue;
			fill(record, signature, seal, text, length);
			return TB_STRING_ID(offset);
		}
		if (found == info && holds(record, seal, text, length))
			return TB_STRING_ID(offset);
		offset += TB_STRING_SIZE(found >> 16);
	}

	tb_count(&tb_state.header->strings_refused, 1);
	return 0;
}

TB_UNTRACED int tb_describe(const char *property)
{
	if (!tb_buffer())
		return TB_ERR_NO_BUFFER;
	return tb_intern(TB_STRING_PROPERTY, property, 0) ? 0 : TB_ERR_NO_ROOM;
}
