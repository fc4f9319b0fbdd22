/* From frames to the feed. The seals do not travel, and are worked out again. */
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
	delivery->frozen = header.control & TB_CONTROL_FROZEN;
	delivery->drained &= delivery->frozen;

	/* Version 1 does not tell a flush from any other round that sends the tables. */
	delivery->flushing = flags & (frame->version == 1 ? TB_WIRE_TABLES_FOLLOW : TB_WIRE_FLUSH);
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

static enum tb_gap_cause gap_cause(uint32_t cause)
{
	static const enum tb_gap_cause causes[1u << TB_LOSS_BITS] = {
		[TB_LOSS_OVERWRITTEN] = TB_GAP_OVERWRITTEN,
		[TB_LOSS_TORN] = TB_GAP_TORN,
		[TB_LOSS_CLEARED] = TB_GAP_CLEARED,
		TB_GAP_MISSING,
	};

	return causes[cause];
}

static void lose_before(struct delivery *delivery, struct feed *feed, const struct slots_lead *lead)
{
	lose_until(delivery, feed, lead->cpu, lead->number - lead->lost, TB_GAP_MISSING);
	lose_until(delivery, feed, lead->cpu, lead->number, gap_cause(lead->cause));
}

/* A dump or a description repeats slots that the stream had sent, and those are passed over. */
static void give_slot(struct delivery *delivery, struct feed *feed, uint32_t cpu, uint64_t number,
		      const struct tb_entry *slot)
{
	if (number < delivery->next[cpu])
		return;

	feed_slots(feed, cpu, number, slot, 1);
	delivery->next[cpu] = number + 1;
	delivery->busy = true;
	delivery->settled = false;
	delivery->flushed = false;
	delivery->cut = false;
	delivery->sent = (struct feed_mark){ number + 1, cpu };
}

static bool deliver_v1_slots(struct delivery *delivery, struct feed *feed,
			     struct stream_frame *frame, const struct slots_lead *lead)
{
	struct tb_entry slots[V1_MAX_SLOTS];
	size_t count;

	if (!decode_v1_slots(frame, lead->number, slots, &count))
		return false;

	lose_before(delivery, feed, lead);
	for (size_t i = 0; i < count; i++) {
		slots[i].seal |= seal_of(delivery, lead->cpu, &slots[i]);
		give_slot(delivery, feed, lead->cpu, lead->number + i, &slots[i]);
	}
	return true;
}

/* Gives a block that is whole up to the slot `end`. */
static void give_block(struct delivery *delivery, struct feed *feed, uint32_t cpu, uint64_t first,
		       const struct tb_block_source *block, uint32_t end)
{
	struct tb_decoder decoder;
	struct tb_entry slot;

	for (tb_decoder_start(&decoder, block); decoder.number != end;) {
		enum tb_decoded decoded = tb_decoder_next(&decoder, &slot);
		uint64_t after = first + (decoder.number - block->head.first);

		if (decoded == TB_DECODED_SLOT)
			give_slot(delivery, feed, cpu, after - 1, &slot);
		else
			lose_until(delivery, feed, cpu, after, gap_cause(decoder.cause));
	}
}

/*
 * The slots of a block that cannot be read are not counted as lost until a later one can, since the
 * next description sends a block that is still open again from its start.
 */
static bool deliver_block(struct delivery *delivery, struct feed *feed, struct stream_frame *frame,
			  const struct slots_lead *lead, bool *needs_sites)
{
	struct tb_block_source block;
	struct block_part part;
	uint32_t end = 0;
	bool whole;

	feed_head(feed, lead->cpu, lead->head);
	if (!frame_has_more(frame)) {
		lose_before(delivery, feed, lead);
		return true;
	}
	if (!decode_block_part(frame, lead, &part))
		return false;

	whole = blocks_add_part(&delivery->blocks, delivery->meta, lead->cpu, &part, &block);
	*needs_sites = whole && !tb_block_verify(&block, &end);
	whole &= !*needs_sites;
	if (whole || lead->lost)
		lose_before(delivery, feed, lead);
	if (whole)
		give_block(delivery, feed, lead->cpu, part.first, &block, end);
	return true;
}

static bool is_behind(const struct delivery *delivery, uint32_t cpu)
{
	return delivery->next[cpu] < delivery->reach[cpu];
}

static bool deliver_slots(struct delivery *delivery, struct feed *feed, struct stream_frame *frame,
			  bool *needs_sites)
{
	struct slots_lead lead;
	bool sound;

	if (!decode_slots_lead(frame, &lead) || lead.cpu >= delivery->meta->header.cpus)
		return false;

	delivery->cpus_behind -= is_behind(delivery, lead.cpu);
	sound = frame->version == 1 ? deliver_v1_slots(delivery, feed, frame, &lead)
				    : deliver_block(delivery, feed, frame, &lead, needs_sites);
	if (sound && lead.reach > delivery->reach[lead.cpu])
		delivery->reach[lead.cpu] = lead.reach;
	delivery->cpus_behind += is_behind(delivery, lead.cpu);

	if (sound)
		feed_dropped(feed, lead.cpu, lead.dropped);
	return sound;
}

static void end_round(struct delivery *delivery, struct feed *feed)
{
	delivery->flushed = delivery->flushing;
	delivery->flushing = false;

	/* The merge must not pass the slots that may yet come. */
	if (delivery->cpus_behind) {
		delivery->settled = false;
		return;
	}

	feed_round(feed);
	delivery->settled = !delivery->busy;
	delivery->drained |= delivery->frozen && (delivery->settled || delivery->flushed);
	delivery->busy = false;
	delivery->whole = delivery->at_round;
	delivery->at_round = delivery->sent;
}

static bool has_sites(const struct stream_frame *frame)
{
	return frame->type == TB_WIRE_SITES && frame->version != 1;
}

bool deliver(struct delivery *delivery, struct feed *feed, struct stream_frame *frame)
{
	bool needs_sites = false;
	bool sound = true;

	if (frame->type == TB_WIRE_HEADER)
		sound = deliver_header(delivery, frame);
	else if (frame->type == TB_WIRE_NAMES)
		sound = deliver_names(delivery, feed, frame);
	else if (frame->type == TB_WIRE_STRINGS)
		sound = deliver_strings(delivery, feed, frame);
	else if (frame->type == TB_WIRE_SLOTS)
		sound = deliver_slots(delivery, feed, frame, &needs_sites);
	else if (has_sites(frame))
		sound = blocks_add_sites(&delivery->blocks, delivery->meta, frame, false);

	delivery->malformed += !sound;
	if (frame->flags & TB_WIRE_ROUND)
		end_round(delivery, feed);
	return !needs_sites;
}

void deliver_early(struct delivery *delivery, struct feed *feed, struct stream_frame frame)
{
	if (frame_has_text(&frame))
		deliver(delivery, feed, &frame);
	else if (has_sites(&frame))
		blocks_add_sites(&delivery->blocks, delivery->meta, &frame, true);
}

void deliver_unread(struct delivery *delivery, struct feed *feed)
{
	for (uint32_t cpu = 0; cpu < delivery->meta->header.cpus; cpu++)
		lose_until(delivery, feed, cpu, delivery->reach[cpu], TB_GAP_MISSING);
}

void deliver_silence(struct delivery *delivery, struct feed *feed, enum silence silence)
{
	/* A flush has sent all that there was, and a lone CPU has no other to wait for. */
	bool is_whole =
		(delivery->flushed && !delivery->cpus_behind) || delivery->meta->header.cpus == 1;

	if (delivery->settled || delivery->drained || delivery->cut ||
	    (is_whole && silence != SILENCE_BRIEF)) {
		feed_round(feed);
	} else if (silence == SILENCE_LONG) {
		/* The target has stopped with slots unsent, as if the stream had ended here. */
		delivery->cut = true;
		feed_cut_round(feed, delivery->whole);
	}
}

void deliver_end(const struct delivery *delivery, struct feed *feed)
{
	if (!delivery->settled && !delivery->flushed)
		feed_cut_round(feed, delivery->whole);
}

void delivery_free(struct delivery *delivery)
{
	blocks_free(&delivery->blocks);
	map_free(&delivery->names, free);
	map_free(&delivery->strings, free);
}
