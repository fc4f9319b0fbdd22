/*
 * The string table. It only grows. A record is claimed by swapping its length into the first free
 * word, so the table can be walked past a record whose writer never finished.
 */
#include "intern.h"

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

TB_UNTRACED uint32_t tb_intern(uint32_t kind, const char *text, uint32_t signature)
{
	uint32_t length = 0;
	uint32_t offset = 0;
	uint32_t info;
	uint32_t seal;

	while (length < TB_STRING_MAX && text[length])
		length++;
	info = kind | length << 16;
	seal = tb_string_seal(tb_table_salt(), info, signature, text);

	while (offset + TB_STRING_SIZE(length) <= tb_state.string_bytes) {
		struct tb_string *record = (struct tb_string *)(void *)(tb_string_table() + offset);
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
