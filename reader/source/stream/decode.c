/* The decoder of the stream's frames. docs/stream-format.md has the layout. */
#include "reader/source/stream/decode.h"

#include <string.h>

#include "reader/event/record.h"

static uint32_t get(struct stream_frame *frame)
{
	if (frame_has_more(frame))
		return frame->bytes[frame->at++];
	frame->broken = true;
	return 0;
}

static uint64_t get_number(struct stream_frame *frame)
{
	uint64_t number = 0;

	for (unsigned int shift = 0; shift < 64; shift += 7) {
		uint32_t byte = get(frame);

		number |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return number;
	}
	frame->broken = true;
	return 0;
}

static uint32_t get_up_to(struct stream_frame *frame, uint32_t most)
{
	uint64_t number = get_number(frame);

	frame->broken |= number > most;
	return number > most ? 0 : (uint32_t)number;
}

static uint32_t get_word(struct stream_frame *frame)
{
	return get_up_to(frame, UINT32_MAX);
}

static uint64_t get_difference(struct stream_frame *frame)
{
	return tb_wire_unfold(get_number(frame));
}

static const uint8_t *get_bytes(struct stream_frame *frame, uint32_t most, uint32_t *size)
{
	*size = get_up_to(frame, most);
	if (*size > frame->size - frame->at) {
		frame->broken = true;
		*size = 0;
	}
	frame->at += *size;
	return frame->bytes + frame->at - *size;
}

/* Into `room` bytes that are zero already. */
static void get_unpadded(struct stream_frame *frame, void *bytes, uint32_t room)
{
	uint32_t size;
	const uint8_t *found = get_bytes(frame, room, &size);

	memcpy(bytes, found, size);
}

bool decode_frame(struct stream_frame *frame, const uint8_t *bytes, size_t size)
{
	uint32_t first;

	memcpy(frame->bytes, bytes, size);
	frame->size = (uint32_t)size;
	frame->at = 0;
	frame->broken = false;

	first = get(frame);
	frame->version = first >> TB_WIRE_VERSION_SHIFT;
	frame->type = first & TB_WIRE_TYPE;
	frame->flags = first & (TB_WIRE_ROUND | TB_WIRE_AGAIN);
	frame->tag = get(frame);
	frame->tag |= get(frame) << 8;
	frame->sequence = get_number(frame);
	return !frame->broken && frame->version == TB_WIRE_VERSION;
}

/* The header and the tables */

static void get_fields(struct stream_frame *frame, struct tb_header *header, size_t offset,
		       uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		uint32_t field = get_word(frame);

		memcpy((char *)header + offset + i * sizeof(field), &field, sizeof(field));
	}
}

bool decode_header(struct stream_frame *frame, struct tb_header *header, uint32_t *flags)
{
	*header = (struct tb_header){ .magic = { TB_MAGIC_0, TB_MAGIC_1 } };
	*flags = get(frame);
	get_fields(frame, header, TB_WIRE_FIXED);
	get_fields(frame, header, TB_WIRE_IMAGE);
	get_fields(frame, header, TB_WIRE_CHANGING);
	header->tsc_hz = get_number(frame);
	header->load_address = get_number(frame);
	get_unpadded(frame, header->build_id, TB_BUILD_ID_MAX);
	get_unpadded(frame, header->counter_name[0], TB_NAME_BYTES);
	get_unpadded(frame, header->counter_name[1], TB_NAME_BYTES);
	return !frame->broken && header->build_id_bytes <= TB_BUILD_ID_MAX;
}

static void set_pmc_word(struct tb_entry *slot, uint64_t word)
{
	slot->pmc[0] = (uint32_t)word;
	slot->pmc[1] = (uint32_t)(word >> 32);
}

bool decode_name(struct stream_frame *frame, uint32_t *index, struct tb_entry *record)
{
	uint64_t words[TB_NAME_WORDS] = { 0 };
	char text[TB_NAME_BYTES] = { 0 };

	*index = get_up_to(frame, TB_MAX_NAMES - 1);
	record->number = get_word(frame);
	record->kind = get_word(frame);
	record->tsc = get_number(frame);
	record->kclock = get_word(frame);
	record->ip = get_number(frame);

	get_unpadded(frame, text, sizeof(text));
	pack_bytes(words, 0, text, sizeof(text));
	record->ctx = words[0];
	set_pmc_word(record, words[1]);
	record->payload[0] = words[2];
	record->payload[1] = words[3];
	record->seal = 0;
	return !frame->broken;
}

bool decode_string(struct stream_frame *frame, struct string_part *part)
{
	part->id = get_up_to(frame, TB_STRING_ID(TB_MAX_STRING_BYTES));
	part->kind = get_up_to(frame, UINT16_MAX);
	part->length = get_up_to(frame, TB_STRING_MAX);
	part->signature = get_word(frame);
	part->offset = get_up_to(frame, part->length);
	part->text = get_bytes(frame, part->length - part->offset, &part->size);
	return !frame->broken && part->id;
}

/* Slots */

bool decode_slots_lead(struct stream_frame *frame, struct slots_lead *lead)
{
	uint64_t loss;

	lead->cpu = get_up_to(frame, TB_MAX_CPUS - 1);
	lead->number = get_number(frame);
	loss = get_number(frame);
	lead->lost = loss >> TB_WIRE_LOSS_BITS;
	lead->cause = (uint32_t)loss & ((1u << TB_WIRE_LOSS_BITS) - 1);
	lead->dropped = get_word(frame);
	return !frame->broken && lead->lost <= lead->number && lead->number <= INT64_MAX;
}

static uint64_t get_value(struct stream_frame *frame, struct tb_wire_model *model, uint64_t guess)
{
	uint32_t first = get(frame);
	uint64_t folded = 0;

	if (first < TB_WIRE_RECENT) {
		frame->broken |= first >= model->recent_count;
		return first < model->recent_count ? model->recent[first] : 0;
	}
	if (first < TB_WIRE_LONG)
		return first - TB_WIRE_RECENT;

	for (uint32_t i = 0; i <= first - TB_WIRE_LONG; i++)
		folded |= (uint64_t)get(frame) << 8 * i;
	tb_wire_remember(model, guess + tb_wire_unfold(folded));
	return guess + tb_wire_unfold(folded);
}

static uint32_t get_kind(struct stream_frame *frame, uint32_t extra)
{
	uint32_t kind = get_up_to(frame, UINT16_MAX);

	frame->broken |= !kind;
	if (extra & TB_WIRE_FLAGS)
		kind |= get(frame) << 16;
	if (extra & TB_WIRE_DETAIL)
		kind |= get(frame) << 24;
	frame->broken |= !(kind & TB_ENTRY_CONTINUES) != !(extra & TB_WIRE_WORDS);
	return kind;
}

static void get_continuation(struct stream_frame *frame, struct tb_wire_model *model,
			     struct tb_entry *slot)
{
	slot->tsc = get_value(frame, model, 0);
	slot->ip = get_value(frame, model, 0);
	slot->ctx = get_value(frame, model, 0);
	set_pmc_word(slot, get_value(frame, model, 0));
	slot->payload[0] = get_value(frame, model, 0);
	slot->payload[1] = get_value(frame, model, 0);
}

static void get_entry(struct stream_frame *frame, struct tb_wire_model *model,
		      struct tb_entry *slot, uint32_t lead, uint32_t extra)
{
	struct tb_wire_site *site = &model->sites[lead % TB_WIRE_SITES];

	if (extra & TB_WIRE_NEW_SITE) {
		site = tb_wire_add_site(model, slot->kind, model->ip + get_difference(frame));
	} else if (lead % TB_WIRE_SITES >= model->site_count) {
		frame->broken = true;
		return;
	}

	slot->kind = site->kind;
	slot->ip = site->ip;
	slot->tsc = model->tsc + get_difference(frame);
	slot->ctx = extra & TB_WIRE_CTX ? get_value(frame, model, model->ctx) : model->ctx;
	for (uint32_t i = 0; i < 2; i++) {
		slot->pmc[i] = model->pmc[i] + (extra & TB_WIRE_PMC(i) ? get_word(frame) : 0);
		if (lead & TB_WIRE_PAYLOAD(i))
			site->payload[i] = get_value(frame, model, site->payload[i]);
		slot->payload[i] = site->payload[i];
	}

	if (TB_KIND_TYPE(slot->kind) == TB_EV_SWITCH)
		slot->payload[1] = tb_wire_turn(slot->payload[1]) ^ model->priority;
	tb_wire_learn(model, slot);
}

static void get_slot(struct stream_frame *frame, struct tb_wire_model *model, struct tb_entry *slot)
{
	uint32_t lead = get(frame);
	uint32_t extra = lead & TB_WIRE_EXTRA ? get(frame) : 0;

	if (extra & (TB_WIRE_NEW_SITE | TB_WIRE_WORDS))
		slot->kind = get_kind(frame, extra);
	if (lead & TB_WIRE_KCLOCK)
		model->kclock += (uint32_t)get_difference(frame);
	slot->kclock = model->kclock;
	slot->seal = extra & TB_WIRE_HIDDEN ? TB_SEAL_HIDDEN : 0;

	if (extra & TB_WIRE_WORDS)
		get_continuation(frame, model, slot);
	else
		get_entry(frame, model, slot, lead, extra);
}

bool decode_slots(struct stream_frame *frame, uint64_t number,
		  struct tb_entry slots[FRAME_MAX_SLOTS], size_t *count)
{
	struct tb_wire_model model;

	tb_wire_reset(&model);
	for (*count = 0; frame_has_more(frame) && !frame->broken; ++*count) {
		slots[*count].number = (uint32_t)(number + *count);
		get_slot(frame, &model, &slots[*count]);
	}
	return !frame->broken;
}
