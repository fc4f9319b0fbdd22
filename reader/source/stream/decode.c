/* The decoder of the stream's frames. docs/stream-format.md has the layout. */
#include "reader/source/stream/decode.h"

#include <string.h>

#include "reader/event/record.h"

uint32_t frame_byte(struct stream_frame *frame)
{
	if (frame_has_more(frame))
		return frame->bytes[frame->at++];
	frame->broken = true;
	return 0;
}

uint64_t frame_number(struct stream_frame *frame)
{
	uint64_t number = 0;

	for (unsigned int shift = 0; shift < 64; shift += 7) {
		uint32_t byte = frame_byte(frame);

		number |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return number;
	}
	frame->broken = true;
	return 0;
}

uint32_t frame_up_to(struct stream_frame *frame, uint32_t most)
{
	uint64_t number = frame_number(frame);

	frame->broken |= number > most;
	return number > most ? 0 : (uint32_t)number;
}

uint32_t frame_word(struct stream_frame *frame)
{
	return frame_up_to(frame, UINT32_MAX);
}

uint64_t frame_difference(struct stream_frame *frame)
{
	return unfold_difference(frame_number(frame));
}

static const uint8_t *get_bytes(struct stream_frame *frame, uint32_t most, uint32_t *size)
{
	*size = frame_up_to(frame, most);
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

	first = frame_byte(frame);
	frame->version = first >> TB_WIRE_VERSION_SHIFT;
	frame->type = first & TB_WIRE_TYPE;
	frame->flags = first & (TB_WIRE_ROUND | TB_WIRE_AGAIN);

	/* Version 1 has its tag, of two bytes, in front of the sequence number. */
	if (frame->version != 1)
		frame->sequence = frame_number(frame);
	frame->tag.size = frame->version == 1 ? 2 : tb_wire_tag_bytes(frame->sequence);
	for (uint32_t i = 0; i < frame->tag.size; i++)
		frame->tag.bytes[i] = (uint8_t)frame_byte(frame);
	if (frame->version == 1)
		frame->sequence = frame_number(frame);
	return !frame->broken && stream_version_is_known(frame->version);
}

/* The header and the tables */

static void get_fields(struct stream_frame *frame, struct tb_header *header, size_t offset,
		       uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		uint32_t field = frame_word(frame);

		memcpy((char *)header + offset + i * sizeof(field), &field, sizeof(field));
	}
}

bool decode_header(struct stream_frame *frame, struct tb_header *header, uint32_t *flags)
{
	*header = (struct tb_header){ .magic = { TB_MAGIC_0, TB_MAGIC_1 } };
	*flags = frame_byte(frame);
	get_fields(frame, header, TB_WIRE_FIXED);
	get_fields(frame, header, TB_WIRE_IMAGE);
	get_fields(frame, header, TB_WIRE_CHANGING);
	header->tsc_hz = frame_number(frame);
	header->load_address = frame_number(frame);
	get_unpadded(frame, header->build_id, TB_BUILD_ID_MAX);
	get_unpadded(frame, header->counter_name[0], TB_NAME_BYTES);
	get_unpadded(frame, header->counter_name[1], TB_NAME_BYTES);
	return !frame->broken && header->build_id_bytes <= TB_BUILD_ID_MAX;
}

bool decode_name(struct stream_frame *frame, uint32_t *index, struct tb_entry *record)
{
	uint64_t words[TB_NAME_WORDS] = { 0 };
	char text[TB_NAME_BYTES] = { 0 };

	*index = frame_up_to(frame, TB_MAX_NAMES - 1);
	record->number = frame_word(frame);
	record->kind = frame_word(frame);
	record->tsc = frame_number(frame);
	record->kclock = frame_word(frame);
	record->ip = frame_number(frame);

	get_unpadded(frame, text, sizeof(text));
	pack_bytes(words, 0, text, sizeof(text));
	record->ctx = words[0];
	slot_set_pmc_word(record, words[1]);
	record->payload[0] = words[2];
	record->payload[1] = words[3];
	record->seal = 0;
	return !frame->broken;
}

bool decode_string(struct stream_frame *frame, struct string_part *part)
{
	part->id = frame_up_to(frame, TB_STRING_ID(TB_MAX_STRING_BYTES));
	part->kind = frame_up_to(frame, UINT16_MAX);
	part->length = frame_up_to(frame, TB_STRING_MAX);
	part->signature = frame_word(frame);
	part->offset = frame_up_to(frame, part->length);
	part->text = get_bytes(frame, part->length - part->offset, &part->size);
	return !frame->broken && part->id;
}

/* Slots */

bool decode_slots_lead(struct stream_frame *frame, struct slots_lead *lead)
{
	uint64_t loss;

	lead->cpu = frame_up_to(frame, TB_MAX_CPUS - 1);
	lead->number = frame_number(frame);
	loss = frame_number(frame);
	lead->lost = loss >> TB_LOSS_BITS;
	lead->cause = (uint32_t)loss & ((1u << TB_LOSS_BITS) - 1);
	lead->dropped = frame_word(frame);
	lead->reach = lead->number + (frame->version == 1 ? 0 : frame_word(frame));
	lead->head = lead->reach + (frame->version == 1 ? 0 : frame_word(frame));
	return !frame->broken && lead->lost <= lead->number && lead->number <= INT64_MAX;
}

/* Reads what follows the lead of a version 2 frame, if it has a block. */
bool decode_block_part(struct stream_frame *frame, const struct slots_lead *lead,
		       struct block_part *part)
{
	uint32_t skipped = frame_word(frame);

	part->first = lead->number - skipped;
	part->table = frame_up_to(frame, TB_MAX_CPUS);
	part->offset = frame_up_to(frame, BLOCK_RECORD_BYTES);
	part->echoes = frame_up_to(frame, UINT16_MAX);
	part->check = 0;
	for (uint32_t i = 0; i < sizeof(part->check); i++)
		part->check |= frame_byte(frame) << 8 * i;
	part->records = frame->bytes + frame->at;
	part->size = frame->size - frame->at;
	return !frame->broken && skipped <= lead->number &&
	       part->offset + part->size <= BLOCK_RECORD_BYTES;
}

bool decode_site(struct stream_frame *frame, uint32_t *index, bool *standing, struct tb_site *site)
{
	uint32_t first = frame_byte(frame);

	*index = first & ~TB_WIRE_SITE_STANDING;
	*standing = first & TB_WIRE_SITE_STANDING;
	site->kind = frame_word(frame);
	site->ip += (uint32_t)frame_difference(frame);
	site->first += (uint32_t)frame_difference(frame);
	site->second = (uint16_t)frame_up_to(frame, UINT16_MAX);
	return !frame->broken && *index < TB_MAX_SITES;
}
