/* Sending the description: the header, the names, the strings and the sites. */
#include "round.h"

TB_UNTRACED void tb_stream_send_header(struct tb_stream_state *s)
{
	bool describes = s->round & ROUND_DESCRIBES;

	tb_stream_begin_frame(s, TB_WIRE_HEADER);
	tb_encode_header(&s->frame, tb_state.header,
			 (describes ? TB_WIRE_TABLES_FOLLOW : 0) |
				 (s->round & ROUND_HURRIED ? TB_WIRE_FLUSH : 0));
	tb_stream_end_frame(s, 0);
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

	tb_stream_begin_frame(s, TB_WIRE_NAMES);
	while (s->index < tb_state.name_count &&
	       (!copy_name(s->index, &record) || tb_encode_name(&s->frame, s->index, &record)))
		s->index++;
	tb_stream_end_frame(s, 0);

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

	tb_stream_begin_frame(s, TB_WIRE_STRINGS);
	while (record &&
	       tb_encode_string(&s->frame, TB_STRING_ID(s->strings_sent), record, info, &s->part)) {
		s->strings_sent += TB_STRING_SIZE(info >> 16);
		s->part = 0;
		record = next_string(s, &info);
	}
	tb_stream_end_frame(s, 0);
	return true;
}

/* Sites */

/* CPUs two apart share digests, so a table that changes may go out whole. */
#define DIGEST_CPU_STRIDE 64u

/* A site that was used this lately stays, so that a full table is not sent over and over. */
#define OWN_BLOCKS_KEPT 8u

TB_UNTRACED void tb_stream_forget_sites(struct tb_stream_state *s)
{
	if (s->encodes)
		s->unsent_sites = UINTPTR_MAX;

	/* Volatile, or the compiler would call memset. */
	for (uint32_t i = 0; !s->encodes && i < TB_STREAM_DIGESTS; i++)
		((volatile uint32_t *)s->digests)[i] = 0;
	for (uint32_t cpu = 0; cpu < tb_state.cpus; cpu++) {
		s->cursors[cpu].site_changes_ = 0;
		s->cursors[cpu].sent_ = 0;
	}
}

TB_UNTRACED void tb_stream_choose_sites(struct tb_stream_state *s, bool own)
{
	s->encodes = own;
	tb_stream_forget_sites(s);
	if (!own)
		return;

	for (size_t i = 0; i * sizeof(uint32_t) < sizeof(s->sites); i++)
		((volatile uint32_t *)s->sites)[i] = 0;
	tb_encoder_start(&s->encoder, s->sites, TB_STREAM_OWN_SITES, TB_WIRE_BLOCK_BYTES,
			 OWN_BLOCKS_KEPT);
}

TB_INLINE uint32_t copy_site(struct tb_site *copy, const volatile struct tb_site *site,
			     uint32_t table)
{
	uint32_t digest;

	copy->kind = site->kind;
	copy->ip = site->ip;
	copy->first = site->first;
	copy->second = site->second;
	digest = tb_block_check(tb_block_check(copy->kind, copy->ip), copy->first);
	return tb_block_check(digest, copy->second | table << 16);
}

/* Sends the sites that differ from what was last sent of them, from the site `part` on. */
static TB_UNTRACED void send_changed_sites(struct tb_stream_state *s,
					   const struct tb_encoder *encoder)
{
	uint32_t table = s->encodes ? TB_WIRE_OWN_TABLE : TB_WIRE_HISTORY_TABLE(s->index);
	uint32_t base = s->index * DIGEST_CPU_STRIDE;
	uint32_t standing = s->step == STEP_OLD_SITES && (s->round & ROUND_DESCRIBES)
				    ? TB_WIRE_SITE_STANDING
				    : 0;
	struct tb_site site, before;

	before.ip = 0;
	before.first = 0;
	for (; s->part < encoder->site_count; s->part++) {
		uint32_t *sent = &s->digests[(base + s->part) % TB_STREAM_DIGESTS];
		uint32_t digest = copy_site(&site, &encoder->sites[s->part], table);
		uintptr_t bit = s->encodes ? (uintptr_t)1 << s->part : 0;

		if (!site.kind || (bit ? !(s->unsent_sites & bit) : digest == *sent))
			continue;
		if (!s->frame.size) {
			tb_stream_begin_frame(s, TB_WIRE_SITES);
			tb_encode_number(&s->frame, table);
		}
		if (!tb_encode_site(&s->frame, s->part | standing, &site, &before))
			break;
		if (bit)
			s->unsent_sites &= ~bit;
		else
			*sent = digest;
		before.ip = site.ip;
		before.first = site.first;
	}
	if (s->frame.size)
		tb_stream_end_frame(s, 0);
}

/* One pass over the table. It has all that the waiting block needs, however fast others change. */
TB_UNTRACED void tb_stream_send_sites(struct tb_stream_state *s)
{
	const struct tb_encoder *encoder = tb_stream_encoder(s);
	struct tb_stream_cursor *cursor = &s->cursors[s->index];

	if (!s->part) {
		uint32_t changes = tb_arch_load_acquire(&encoder->site_changes) + 1;

		if (changes == cursor->site_changes_)
			s->part = encoder->site_count;
		cursor->site_changes_ = changes;
	}

	send_changed_sites(s, encoder);
	if (s->part == encoder->site_count) {
		s->part = 0;
		s->step++;
	}
}
