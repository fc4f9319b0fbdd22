/* The encoder of the stream's frames. docs/stream-format.md has the layout. */
#include "stream_encode.h"

#define ROOM (TB_WIRE_FRAME_BYTES - TB_WIRE_CHECK_BYTES)
#define STRING_LEAD_BYTES 20u /* the most that the numbers in front of a string's text take */

static TB_UNTRACED void put_byte(struct tb_stream_frame *frame, uint32_t byte)
{
	if (frame->size < ROOM)
		frame->bytes[frame->size] = (uint8_t)byte;
	frame->size++;
}

/* Takes back what was added from `start` on, unless all of it fitted. */
static TB_UNTRACED bool fitted(struct tb_stream_frame *frame, uint32_t start)
{
	if (frame->size <= ROOM)
		return true;
	frame->size = start;
	return false;
}

TB_UNTRACED void tb_encode_number(struct tb_stream_frame *frame, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		put_byte(frame, (uint32_t)number | 0x80);
	put_byte(frame, (uint32_t)number);
}

static TB_UNTRACED void put_difference(struct tb_stream_frame *frame, uint64_t difference)
{
	tb_encode_number(frame, tb_wire_fold(difference));
}

TB_UNTRACED void tb_encode_begin(struct tb_stream_frame *frame, uint32_t type, uint32_t tag,
				 uint64_t sequence)
{
	frame->size = 0;
	put_byte(frame, TB_WIRE_VERSION << TB_WIRE_VERSION_SHIFT | type);
	put_byte(frame, tag);
	put_byte(frame, tag >> 8);
	tb_encode_number(frame, sequence);
	tb_wire_reset(&frame->model);
}

TB_UNTRACED void tb_encode_end(struct tb_stream_frame *frame, uint32_t flags)
{
	uint32_t check;

	fitted(frame, ROOM);
	frame->bytes[0] |= (uint8_t)flags;
	check = tb_wire_check(frame->bytes, frame->size);
	for (uint32_t i = 0; i < TB_WIRE_CHECK_BYTES; i++, check >>= 8)
		frame->bytes[frame->size++] = (uint8_t)check;
}

/* The header and the tables */

static TB_UNTRACED void put_bytes(struct tb_stream_frame *frame, const void *bytes, uint32_t size)
{
	tb_encode_number(frame, size);
	for (uint32_t i = 0; i < size; i++)
		put_byte(frame, ((const uint8_t *)bytes)[i]);
}

static TB_UNTRACED void put_unpadded(struct tb_stream_frame *frame, const void *bytes,
				     uint32_t size)
{
	while (size && !((const uint8_t *)bytes)[size - 1])
		size--;
	put_bytes(frame, bytes, size);
}

static TB_UNTRACED void put_fields(struct tb_stream_frame *frame, const struct tb_header *header,
				   size_t offset, uint32_t count)
{
	const volatile uint32_t *fields = header->magic;

	for (uint32_t i = 0; i < count; i++)
		tb_encode_number(frame, fields[offset / sizeof(*fields) + i]);
}

TB_UNTRACED void tb_encode_header(struct tb_stream_frame *frame, const struct tb_header *header,
				  uint32_t flags)
{
	if (*(const uint8_t *)header->magic != (uint8_t)TB_MAGIC_0)
		flags |= TB_WIRE_BIG_ENDIAN;

	put_byte(frame, flags);
	put_fields(frame, header, TB_WIRE_FIXED);
	put_fields(frame, header, TB_WIRE_IMAGE);
	put_fields(frame, header, TB_WIRE_CHANGING);
	tb_encode_number(frame, header->tsc_hz);
	tb_encode_number(frame, header->load_address);
	put_unpadded(frame, header->build_id, TB_BUILD_ID_MAX);
	put_unpadded(frame, header->counter_name[0], TB_NAME_BYTES);
	put_unpadded(frame, header->counter_name[1], TB_NAME_BYTES);
}

static TB_UNTRACED void unpack(uint8_t *bytes, uint64_t word)
{
	for (uint32_t i = 0; i < sizeof(word); i++, word >>= 8)
		bytes[i] = (uint8_t)word;
}

TB_UNTRACED bool tb_encode_name(struct tb_stream_frame *frame, uint32_t index,
				const struct tb_entry *record)
{
	uint32_t start = frame->size;
	uint8_t text[TB_NAME_BYTES];

	unpack(text, record->ctx);
	unpack(text + 8, record->pmc[0] | (uint64_t)record->pmc[1] << 32);
	unpack(text + 16, record->payload[0]);
	unpack(text + 24, record->payload[1]);

	tb_encode_number(frame, index);
	tb_encode_number(frame, record->number);
	tb_encode_number(frame, record->kind);
	tb_encode_number(frame, record->tsc);
	tb_encode_number(frame, record->kclock);
	tb_encode_number(frame, record->ip);
	put_unpadded(frame, text, TB_NAME_BYTES);
	return fitted(frame, start);
}

TB_UNTRACED bool tb_encode_string(struct tb_stream_frame *frame, uint32_t id,
				  const struct tb_string *record, uint32_t info, uint32_t *part)
{
	uint32_t left = (info >> 16) - *part;
	uint32_t size;

	if (frame->size + STRING_LEAD_BYTES >= ROOM)
		return false;
	size = ROOM - STRING_LEAD_BYTES - frame->size;
	if (size > left)
		size = left;

	tb_encode_number(frame, id);
	tb_encode_number(frame, info & 0xffff);
	tb_encode_number(frame, info >> 16);
	tb_encode_number(frame, record->signature);
	tb_encode_number(frame, *part);
	put_bytes(frame, (const char *)(record + 1) + *part, size);
	*part += size;
	return size == left;
}

/* Slots */

static TB_UNTRACED void put_value(struct tb_stream_frame *frame, uint64_t value, uint64_t guess)
{
	struct tb_wire_model *model = &frame->model;
	uint64_t folded = tb_wire_fold(value - guess);
	uint32_t more = 0;

	if (value < TB_WIRE_SMALL) {
		put_byte(frame, TB_WIRE_RECENT + (uint32_t)value);
		return;
	}
	for (uint32_t i = 0; i < model->recent_count && i < TB_WIRE_RECENT; i++) {
		if (model->recent[i] == value) {
			put_byte(frame, i);
			return;
		}
	}

	for (uint64_t rest = folded >> 8; rest; rest >>= 8)
		more++;
	put_byte(frame, TB_WIRE_LONG + more);
	for (uint32_t i = 0; i <= more; i++, folded >>= 8)
		put_byte(frame, (uint32_t)folded);
	tb_wire_remember(model, value);
}

/* The first byte, the extra one and the kind, as far as they are needed, and the kernel clock. */
static TB_UNTRACED void put_lead(struct tb_stream_frame *frame, const struct tb_entry *slot,
				 uint32_t lead, uint32_t extra)
{
	bool has_kind = extra & (TB_WIRE_NEW_SITE | TB_WIRE_WORDS);
	uint8_t flags = (uint8_t)(slot->kind >> 16);
	int32_t ticks = (int32_t)(slot->kclock - frame->model.kclock);

	if (has_kind && flags)
		extra |= TB_WIRE_FLAGS;
	if (has_kind && TB_KIND_DETAIL(slot->kind))
		extra |= TB_WIRE_DETAIL;
	if (slot->seal & TB_SEAL_HIDDEN)
		extra |= TB_WIRE_HIDDEN;

	put_byte(frame, lead | (ticks ? TB_WIRE_KCLOCK : 0) | (extra ? TB_WIRE_EXTRA : 0));
	if (extra)
		put_byte(frame, extra);
	if (has_kind)
		tb_encode_number(frame, TB_KIND_TYPE(slot->kind));
	if (extra & TB_WIRE_FLAGS)
		put_byte(frame, flags);
	if (extra & TB_WIRE_DETAIL)
		put_byte(frame, TB_KIND_DETAIL(slot->kind));
	if (ticks)
		put_difference(frame, (uint64_t)ticks);
	frame->model.kclock = slot->kclock;
}

static TB_UNTRACED void put_continuation(struct tb_stream_frame *frame, const struct tb_entry *slot)
{
	put_lead(frame, slot, 0, TB_WIRE_WORDS);
	put_value(frame, slot->tsc, 0);
	put_value(frame, slot->ip, 0);
	put_value(frame, slot->ctx, 0);
	put_value(frame, slot->pmc[0] | (uint64_t)slot->pmc[1] << 32, 0);
	put_value(frame, slot->payload[0], 0);
	put_value(frame, slot->payload[1], 0);
}

static TB_UNTRACED struct tb_wire_site *find_site(struct tb_wire_model *model,
						  const struct tb_entry *slot)
{
	for (uint32_t i = 0; i < model->site_count && i < TB_WIRE_SITES; i++)
		if (model->sites[i].kind == slot->kind && model->sites[i].ip == slot->ip)
			return &model->sites[i];
	return NULL;
}

static TB_UNTRACED void put_entry(struct tb_stream_frame *frame, const struct tb_entry *slot)
{
	struct tb_wire_model *model = &frame->model;
	struct tb_wire_site *site = find_site(model, slot);
	uint64_t payload[TB_FIRST_WORDS] = { slot->payload[0], slot->payload[1] };
	uint32_t extra = slot->ctx != model->ctx ? TB_WIRE_CTX : 0;
	uint64_t last_ip = model->ip;
	uint32_t lead;

	if (!site) {
		site = tb_wire_add_site(model, slot->kind, slot->ip);
		extra |= TB_WIRE_NEW_SITE;
	}
	if (TB_KIND_TYPE(slot->kind) == TB_EV_SWITCH)
		payload[1] = tb_wire_turn(payload[1] ^ model->priority);

	lead = (uint32_t)(site - model->sites);
	for (uint32_t i = 0; i < 2; i++) {
		lead |= payload[i] != site->payload[i] ? TB_WIRE_PAYLOAD(i) : 0;
		extra |= slot->pmc[i] != model->pmc[i] ? TB_WIRE_PMC(i) : 0;
	}

	put_lead(frame, slot, lead, extra);
	if (extra & TB_WIRE_NEW_SITE)
		put_difference(frame, slot->ip - last_ip);
	put_difference(frame, slot->tsc - model->tsc);
	if (extra & TB_WIRE_CTX)
		put_value(frame, slot->ctx, model->ctx);
	for (uint32_t i = 0; i < 2; i++) {
		if (extra & TB_WIRE_PMC(i))
			tb_encode_number(frame, slot->pmc[i] - model->pmc[i]);
		if (lead & TB_WIRE_PAYLOAD(i))
			put_value(frame, payload[i], site->payload[i]);
		site->payload[i] = payload[i];
	}
	tb_wire_learn(model, slot);
}

TB_UNTRACED bool tb_encode_slot(struct tb_stream_frame *frame, const struct tb_entry *slot)
{
	uint32_t start = frame->size;

	if (slot->kind & TB_ENTRY_CONTINUES)
		put_continuation(frame, slot);
	else
		put_entry(frame, slot);
	return fitted(frame, start);
}
