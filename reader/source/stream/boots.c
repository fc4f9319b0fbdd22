/*
 * A board with no entropy gives each boot the same identity, and the first frames after a reset are
 * the likeliest to be lost. So any sign will do: another tag, or a frame's or a slot's number that
 * goes back.
 */
#include "reader/source/stream/boots.h"

#include <inttypes.h>

static bool lead_of(const struct stream_frame *frame, struct slots_lead *lead)
{
	struct stream_frame copy = *frame;

	return frame->type == TB_WIRE_SLOTS && decode_slots_lead(&copy, lead);
}

/* A boot's tag only ever gains bytes. Version 1's is shorter than any other, and never does. */
static bool continues_tag(const struct boot_tag *earlier, const struct boot_tag *later)
{
	return earlier->size <= later->size &&
	       (earlier->size >= TB_WIRE_FIRST_TAG_BYTES || earlier->size == later->size) &&
	       !memcmp(earlier->bytes, later->bytes, earlier->size);
}

static void begin_boot(struct boots *boots, const struct stream_frame *frame, uint64_t offset)
{
	if (boots->count < BOOTS_LISTED)
		boots->listed[boots->count].offset = offset;
	boots->count++;
	boots->sequence = frame->sequence;
	boots->missing = 0;
	memset(boots->numbers, 0, boots->cpus * sizeof(boots->numbers[0]));
	boots->cpus = 0;
}

void boots_note(struct boots *boots, const struct stream_frame *frame, uint64_t offset)
{
	struct slots_lead lead;
	bool has_slots = lead_of(frame, &lead);

	if (!boots->count || !continues_tag(&boots->tag, &frame->tag) ||
	    frame->sequence < boots->sequence ||
	    (has_slots && !(frame->flags & TB_WIRE_AGAIN) && lead.reach < boots->numbers[lead.cpu]))
		begin_boot(boots, frame, offset);

	boots->tag = frame->tag;
	boots->missing += frame->sequence - boots->sequence;
	boots->sequence = frame->sequence + 1;
	if (boots->count <= BOOTS_LISTED)
		boots->listed[boots->count - 1].frames++;
	if (has_slots) {
		boots->numbers[lead.cpu] = lead.reach;
		if (lead.cpu >= boots->cpus)
			boots->cpus = lead.cpu + 1;
	}
}

void boots_list(const struct boots *boots, struct text *text)
{
	for (uint64_t i = 0; i < boots->count && i < BOOTS_LISTED; i++)
		text_printf(text, "%s%" PRIu64 " (%" PRIu64 " frames, at byte %" PRIu64 ")",
			    i ? ", " : "", i + 1, boots->listed[i].frames, boots->listed[i].offset);
	if (boots->count > BOOTS_LISTED)
		text_add(text, " ...");
}
