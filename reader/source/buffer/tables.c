/* Reading a buffer's name table and string table. */
#include "reader/source/buffer/tables.h"

#include <stdlib.h>
#include <string.h>

#include "reader/event/muted.h"
#include "reader/source/queues.h"

#define NAMES_AT_ONCE 64u
#define FED 0x80000000u

static uint64_t name_address(const struct region *region, uint32_t index)
{
	return region->address + region->header.name_offset +
	       (uint64_t)index * sizeof(struct tb_entry);
}

/* A record that is being reused is marked busy first, so it never reads the same twice. */
static bool has_changed(const struct region *region, uint32_t index, const struct tb_entry *record)
{
	struct tb_entry again;

	return region->memory->live &&
	       (region_read_slots(region, name_address(region, index), &again, 1, NULL) != 1 ||
		memcmp(&again, record, sizeof(again)));
}

static void take_name(struct tables *tables, const struct region *region, struct meta *meta,
		      struct feed *feed, uint32_t index, struct tb_entry *record)
{
	uint32_t claim = record->number;

	if (claim == TB_CLAIM_FREE || claim == TB_CLAIM_BUSY ||
	    tables->name_seals[index] == (record->seal | FED))
		return;

	record->number = index;
	if (!region_sealed(region, TB_TABLE_CPU, record)) {
		record->number = claim;
		if (!has_changed(region, index, record))
			meta_warn(meta, "record %u of the name table is damaged", index);
		return;
	}

	record->number = claim;
	tables->name_seals[index] = record->seal | FED;
	feed_name(feed, record);
}

static int read_mutes(const struct region *region, struct meta *meta, struct tb_error *error)
{
	uint32_t mutes = header_mutes(&region->header);
	uint32_t slots = (mutes | tb_mutes_pending(mutes)) & TB_MUTE_ALL_SLOTS;
	uint32_t ids[2 * TB_MUTE_SLOTS];
	int found = slots ? region_read_muted(region, ids, error) : 0;

	for (size_t slot = 0; found > 0 && slot < TB_MUTE_SLOTS; slot++)
		if (slots & 1u << slot)
			meta_note_muted(meta, tb_mute_kind(mutes, (uint32_t)slot),
					ids[2 * slot] | (uint64_t)ids[2 * slot + 1] << 32);
	return found < 0 ? found : TB_OK;
}

int tables_read_names(struct tables *tables, const struct region *region, struct meta *meta,
		      struct feed *feed, struct tb_error *error)
{
	uint32_t count = region->header.name_count;
	uint32_t missing = 0;

	if (!tables->name_seals)
		tables->name_seals = calloc(count + 1, sizeof(*tables->name_seals));
	if (!tables->name_seals)
		return error_memory(error);

	for (uint32_t index = 0; index < count;) {
		struct tb_entry records[NAMES_AT_ONCE];
		uint64_t address = name_address(region, index);
		uint32_t left = count - index;
		ptrdiff_t got =
			region_read_slots(region, address, records,
					  left < NAMES_AT_ONCE ? left : NAMES_AT_ONCE, error);

		if (got < 0)
			return (int)got;
		if (!got) {
			left = (uint32_t)region_missing_slots(region, address, left);
			missing += left;
			index += left;
		}
		for (ptrdiff_t i = 0; i < got; i++)
			take_name(tables, region, meta, feed, index++, &records[i]);
	}

	if (missing)
		meta_warn(meta, "%u of the name table's %u records are missing", missing, count);
	return read_mutes(region, meta, error);
}

int tables_read_names_alone(const struct region *region, struct meta *meta, struct tb_error *error)
{
	struct tables tables = { 0 };
	struct feed feed;
	int status;

	feed_init(&feed, meta);
	status = tables_read_names(&tables, region, meta, &feed, error);
	feed_free(&feed);
	tables_free(&tables);
	return status;
}

enum string_state {
	STRING_WHOLE,
	STRING_UNFINISHED,
	STRING_DAMAGED,
	STRING_NONE,
};

/* Returns an enum string_state, or a status. */
static int read_string(const struct region *region, uint32_t offset, struct tb_string *record,
		       char text[TB_STRING_MAX], struct tb_error *error)
{
	uint64_t address = region->address + region->header.string_offset + offset;
	uint32_t salt = tb_salt(region->header.boot, TB_TABLE_CPU);
	struct memory *memory = region->memory;
	ptrdiff_t got = memory->read(memory, address, record, sizeof(*record), error);
	uint32_t length;

	if (got != sizeof(*record))
		return got < 0 ? (int)got : STRING_DAMAGED;

	record->info = region_word(region, record->info);
	record->signature = region_word(region, record->signature);
	record->seal = region_word(region, record->seal);
	length = record->info >> 16;
	if (!record->info)
		return STRING_NONE;
	if (length > TB_STRING_MAX || offset + TB_STRING_SIZE(length) > region->header.string_bytes)
		return STRING_DAMAGED;
	if (!record->seal)
		return STRING_UNFINISHED;

	got = length ? memory->read(memory, address + sizeof(*record), text, length, error) : 0;
	if (got != (ptrdiff_t)length)
		return got < 0 ? (int)got : STRING_DAMAGED;
	if (record->seal != tb_string_seal(salt, record->info, record->signature, text))
		return STRING_DAMAGED;
	return STRING_WHOLE;
}

int tables_read_strings(struct tables *tables, const struct region *region, struct meta *meta,
			struct feed *feed, struct tb_error *error)
{
	uint32_t offset = tables->string_offset;
	bool settled = true; /* all before `offset` are whole */
	bool astray = false; /* looking for the next record, after damage */

	while (offset + sizeof(struct tb_string) <= region->header.string_bytes) {
		char text[TB_STRING_MAX];
		struct tb_string record;
		int state = read_string(region, offset, &record, text, error);

		/* A record read while its writer sealed it is whole at the second look. */
		if (state == STRING_DAMAGED && !astray && region->memory->live)
			state = read_string(region, offset, &record, text, error);
		if (state < 0)
			return state;
		if (state == STRING_NONE && !astray)
			break;

		if (state == STRING_WHOLE) {
			feed_string(feed, TB_STRING_ID(offset), &record, text);
			astray = false;
		} else if (state == STRING_DAMAGED && !astray) {
			meta_warn(meta, "the string table is damaged or missing at its byte %u",
				  offset);
			astray = true;
		}

		settled &= state != STRING_UNFINISHED || astray;
		offset += astray ? (uint32_t)sizeof(uint32_t) : TB_STRING_SIZE(record.info >> 16);
		if (settled)
			tables->string_offset = offset;
	}
	return TB_OK;
}

void tables_free(struct tables *tables)
{
	free(tables->name_seals);
}
