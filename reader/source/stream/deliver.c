/* From frames to the feed. The seals do not travel, and are worked out again here. */
#include "reader/source/stream/deliver.h"

#include <stdlib.h>
#include <string.h>

#define FIXED_BYTES offsetof(struct tb_header, tsc_hz)

static uint32_t seal_of(const struct delivery *delivery, uint32_t cpu, const struct tb_entry *slot)
{
	const struct tb_header *header = &delivery->meta->header;

	return tb_seal(header->word_size, tb_salt(header->boot, cpu), slot);
}

static bool deliver_header(struct delivery *delivery, struct stream_frame *frame)
{
	struct tb_header header;
	uint32_t flags;

	if (!decode_header(frame, &header, &flags) ||
	    memcmp(&header, &delivery->meta->header, FIXED_BYTES))
		return false;
	delivery->meta->header = header;
	delivery->describes = flags & TB_WIRE_TABLES_FOLLOW;
	return true;
}

/* Whether `key` had another seal until now, or none. */
static bool is_news(struct delivery *delivery, struct map *given, uint32_t key, uint32_t seal)
{
	uint64_t *known = map_obtain(given, key, sizeof(*known));

	delivery->meta->out_of_memory |= !known;
	if (!known || *known == seal + 1ull)
		return false;
	*known = seal + 1ull;
	return true;
}

static bool deliver_names(struct delivery *delivery, struct feed *feed, struct stream_frame *frame)
{
	while (frame_has_more(frame)) {
		struct tb_entry record, sealed;
		uint32_t index;

		if (!decode_name(frame, &index, &record) ||
		    index >= delivery->meta->header.name_count)
			return false;

		sealed = record;
		sealed.number = index;
		record.seal = seal_of(delivery, TB_TABLE_CPU, &sealed);
		if (is_news(delivery, &delivery->names, index, record.seal))
			feed_name(feed, &record);
	}
	return true;
}

static void give_string(struct delivery *delivery, struct feed *feed)
{
	const struct string_part *string = &delivery->string;
	struct tb_string record = { string->kind | string->length << 16, string->signature, 0 };

	delivery->text[string->length] = '\0';
	record.seal = tb_string_seal(tb_salt(delivery->meta->header.boot, TB_TABLE_CPU),
				     record.info, record.signature, delivery->text);
	if (is_news(delivery, &delivery->strings, string->id, 0))
		feed_string(feed, string->id, &record, delivery->text);
}

static bool deliver_strings(struct delivery *delivery, struct feed *feed,
			    struct stream_frame *frame)
{
	struct string_part *string = &delivery->string;

	while (frame_has_more(frame)) {
		struct string_part part;

		if (!decode_string(frame, &part))
			return false;
		if (!part.offset)
			*string = part;
		if (part.id != string->id || part.offset != string->offset ||
		    part.length != string->length)
			continue;

		memcpy(delivery->text + part.offset, part.text, part.size);
		string->offset += part.size;
		if (string->offset == string->length)
			give_string(delivery, feed);
	}
	return true;
}

static void lose_until(struct delivery *delivery, struct feed *feed, uint32_t cpu, uint64_t end,
		       enum tb_gap_cause cause)
{
	uint64_t *next = &delivery->next[cpu];

	if (*next < end) {
		feed_loss(feed, cpu, *next, end - *next, cause);
		*next = end;
	}
}

static bool deliver_slots(struct delivery *delivery, struct feed *feed, struct stream_frame *frame)
{
	static const enum tb_gap_cause causes[1u << TB_WIRE_LOSS_BITS] = {
		[TB_WIRE_OVERWRITTEN] = TB_GAP_OVERWRITTEN,
		[TB_WIRE_TORN] = TB_GAP_TORN,
		[TB_WIRE_CLEARED] = TB_GAP_CLEARED,
		TB_GAP_MISSING,
	};
	struct tb_entry slots[FRAME_MAX_SLOTS];
	struct slots_lead lead;
	uint64_t known;
	size_t count;

	if (!decode_slots_lead(frame, &lead) || lead.cpu >= delivery->meta->header.cpus ||
	    !decode_slots(frame, lead.number, slots, &count))
		return false;

	lose_until(delivery, feed, lead.cpu, lead.number - lead.lost, TB_GAP_MISSING);
	lose_until(delivery, feed, lead.cpu, lead.number, causes[lead.cause]);

	/* A dump repeats slots that the stream had sent. */
	known = delivery->next[lead.cpu] - lead.number;
	if (known < count) {
		for (size_t i = known; i < count; i++)
			slots[i].seal |= seal_of(delivery, lead.cpu, &slots[i]);
		feed_slots(feed, lead.cpu, lead.number + known, slots + known, count - known);
		delivery->next[lead.cpu] = lead.number + count;
		delivery->busy = true;
		delivery->settled = false;
		delivery->flushed = false;
		delivery->sent = (struct feed_mark){ lead.number + count, lead.cpu };
	}
	feed_dropped(feed, lead.cpu, lead.dropped);
	return true;
}

static void end_round(struct delivery *delivery, struct feed *feed)
{
	feed_round(feed);
	delivery->settled = !delivery->busy;
	delivery->flushed = delivery->describes;
	delivery->busy = false;
	delivery->describes = false;
	delivery->whole = delivery->at_round;
	delivery->at_round = delivery->sent;
}

void deliver(struct delivery *delivery, struct feed *feed, struct stream_frame *frame)
{
	bool sound = true;

	if (frame->type == TB_WIRE_HEADER)
		sound = deliver_header(delivery, frame);
	else if (frame->type == TB_WIRE_NAMES)
		sound = deliver_names(delivery, feed, frame);
	else if (frame->type == TB_WIRE_STRINGS)
		sound = deliver_strings(delivery, feed, frame);
	else if (frame->type == TB_WIRE_SLOTS)
		sound = deliver_slots(delivery, feed, frame);

	delivery->malformed += !sound;
	if (frame->flags & TB_WIRE_ROUND)
		end_round(delivery, feed);
}

void deliver_silence(struct delivery *delivery, struct feed *feed)
{
	if (delivery->settled)
		feed_round(feed);
}

void deliver_end(const struct delivery *delivery, struct feed *feed)
{
	if (!delivery->settled && !delivery->flushed)
		feed_cut_round(feed, delivery->whole);
}

void delivery_free(struct delivery *delivery)
{
	map_free(&delivery->names, free);
	map_free(&delivery->strings, free);
}
