/* Sending the description: the header, the names and the strings. */
#include "stream_round.h"

TB_UNTRACED void tb_stream_send_header(struct tb_stream_state *s)
{
	bool describes = s->round & ROUND_DESCRIBES;

	begin_frame(s, TB_WIRE_HEADER);
	tb_encode_header(&s->frame, tb_state.header, describes ? TB_WIRE_TABLES_FOLLOW : 0);
	end_frame(s, 0);
	go_to(s, describes ? STEP_NAMES : STEP_TURN);
}

static TB_UNTRACED bool copy_name(uint32_t index, struct tb_entry *record)
{
	uint32_t claim;
	bool whole;

	tb_slot_load(record, tb_name_table() + index);
	claim = record->number;
	record->number = index;
	whole = claim > TB_CLAIM_BUSY && tb_own_sealed(tb_table_salt(), record);
	record->number = claim;
	return whole;
}

TB_UNTRACED void tb_stream_send_names(struct tb_stream_state *s)
{
	struct tb_entry record;

	begin_frame(s, TB_WIRE_NAMES);
	while (s->index < tb_state.name_count &&
	       (!copy_name(s->index, &record) || tb_encode_name(&s->frame, s->index, &record)))
		s->index++;
	end_frame(s, 0);

	if (s->index == tb_state.name_count) {
		go_to(s, STEP_STRINGS);
		s->strings_sent = 0;
	}
}

/* The record at `offset`, or NULL where the table ends. */
static TB_UNTRACED const struct tb_string *string_at(uint32_t offset, uint32_t *info)
{
	const struct tb_string *record = (const void *)(tb_string_table() + offset);

	if (offset + sizeof(*record) > tb_state.string_bytes)
		return NULL;
	*info = tb_arch_load(&record->info);
	return *info && offset + TB_STRING_SIZE(*info >> 16) <= tb_state.string_bytes ? record
										      : NULL;
}

/*
 * The next whole string that has not been sent, or NULL. An unfinished one is waited for until
 * another follows it, and is then left to the next description.
 */
static TB_UNTRACED const struct tb_string *next_string(struct tb_stream_state *s, uint32_t *info)
{
	for (uint32_t offset = s->strings_sent;; offset += TB_STRING_SIZE(*info >> 16)) {
		const struct tb_string *record = string_at(offset, info);
		uint32_t seal;

		if (!record)
			return NULL;
		if (offset != s->strings_sent || s->part > *info >> 16)
			s->part = 0;
		s->strings_sent = offset;
		seal = tb_arch_load_acquire(&record->seal);
		if (seal == tb_string_seal(tb_table_salt(), *info, record->signature,
					   (const char *)(record + 1)))
			return record;
	}
}

TB_UNTRACED bool tb_stream_send_strings(struct tb_stream_state *s)
{
	uint32_t info;
	const struct tb_string *record = next_string(s, &info);

	if (!record)
		return false;

	begin_frame(s, TB_WIRE_STRINGS);
	while (record &&
	       tb_encode_string(&s->frame, TB_STRING_ID(s->strings_sent), record, info, &s->part)) {
		s->strings_sent += TB_STRING_SIZE(info >> 16);
		s->part = 0;
		record = next_string(s, &info);
	}
	end_frame(s, 0);
	return true;
}
