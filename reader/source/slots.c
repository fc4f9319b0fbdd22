/* From raw slots to records: joins continuations, and puts every loss in its place. */
#include <stdlib.h>
#include <string.h>

#include "reader/source/lanes.h"

/* A TB_EV_RESUME may be this far behind the count of drops, if its writer was held up. */
#define STALE_DROPS (1u << 24)

static struct tb_gap *gap_at_end(const struct lane *lane)
{
	const struct batch *last = lane->last;

	if (!last || !last->count || (last == lane->first && lane->taken == last->count) ||
	    last->records[last->count - 1].kind != KIND_GAP)
		return NULL;
	return record_gap(&last->records[last->count - 1]);
}

static void push_loss(struct feed *feed, struct lane *lane, uint32_t cpu, uint64_t count,
		      enum tb_gap_cause cause)
{
	struct tb_gap *last = gap_at_end(lane);
	struct tb_gap gap = { .from_ns = TB_UNKNOWN,
			      .until_ns = TB_UNKNOWN,
			      .count = count,
			      .cpu = cpu,
			      .cause = cause,
			      .classes = TB_CLASS_ALL };

	if (last && last->cause == cause && last->count != TB_UNKNOWN && count != TB_UNKNOWN)
		last->count += count;
	else
		lane_push_gap(feed, lane, &gap);
}

static void lose(struct feed *feed, struct lane *lane, uint32_t cpu, uint64_t number,
		 uint64_t count, enum tb_gap_cause cause)
{
	push_loss(feed, lane, cpu, count, cause);
	lane->last_cause = cause;
	if (count != TB_UNKNOWN)
		dating_note_loss(feed, cpu, number, number + count);
}

/* An entry is delivered whole or not at all. */
static void abandon(struct feed *feed, struct lane *lane, uint32_t cpu, enum tb_gap_cause cause)
{
	uint32_t slots = lane->assembly.slots;

	lane->assembly.slots = 0;
	if (slots)
		lose(feed, lane, cpu, lane->assembly.number, slots, cause);
}

void feed_loss(struct feed *feed, uint32_t cpu, uint64_t number, uint64_t count,
	       enum tb_gap_cause cause)
{
	struct lane *lane = feed_lane(feed, cpu);

	if (!lane || !count)
		return;
	abandon(feed, lane, cpu, cause);
	lose(feed, lane, cpu, number, count, cause);
	if (count != TB_UNKNOWN) {
		lane->next_number = number + count;
		lane->numbered = true;
	}
}

static void note_drops(struct feed *feed, struct lane *lane, uint32_t cpu, uint32_t dropped)
{
	if (lane->dropped - dropped < STALE_DROPS)
		return;
	push_loss(feed, lane, cpu, dropped - lane->dropped, TB_GAP_DROPPED);
	lane->dropped = dropped;
}

void feed_dropped(struct feed *feed, uint32_t cpu, uint32_t dropped)
{
	struct lane *lane = feed_lane(feed, cpu);

	if (lane)
		note_drops(feed, lane, cpu, dropped);
}

void feed_end(struct feed *feed, uint32_t cpu)
{
	struct lane *lane = feed_lane(feed, cpu);

	if (!lane)
		return;
	abandon(feed, lane, cpu, TB_GAP_TORN);
	lane->ended = true;
}

void feed_cut_off(struct feed *feed)
{
	feed->meta->cut_short = true;
	for (uint32_t cpu = 0; cpu < feed->meta->header.cpus; cpu++) {
		const struct lane *lane = feed_lane(feed, cpu);

		if (lane && !lane->ended)
			feed_loss(feed, cpu, lane->next_number, TB_UNKNOWN, TB_GAP_MISSING);
	}
}

static inline void decode(struct tb_record *restrict record, const struct tb_entry *restrict slot,
			  uint32_t cpu, uint64_t number, uint32_t slots)
{
	record->number = number;
	record->tsc = slot->tsc;
	record->ip = slot->ip;
	record->ctx = slot->ctx;
	record->kind = slot->kind & ~TB_ENTRY_MORE;
	record->pmc[0] = slot->pmc[0];
	record->pmc[1] = slot->pmc[1];
	record->kclock = slot->kclock;
	record->cpu = cpu;
	record->flags = slot->seal & TB_SEAL_HIDDEN ? TB_RECORD_HIDDEN : 0;
	record->flags |= slot->ip ? 0 : TB_RECORD_NO_IP; /* BPF cannot tell it */
	record->slots = slots;
}

static void finish(struct feed *feed, struct lane *lane, uint32_t cpu)
{
	struct assembly *whole = &lane->assembly;
	uint32_t type = TB_KIND_TYPE(whole->first.kind);
	struct tb_record *record;
	uint64_t *words;

	if (type == TB_EV_RESUME)
		note_drops(feed, lane, cpu, (uint32_t)whole->words[0]);
	if (type == TB_EV_THREAD_CREATE || type == TB_EV_THREAD_NAME)
		free(map_remove(&lane->awaited, whole->first.number));

	record = lane_push(feed, lane, whole->word_count, &words);
	if (record) {
		decode(record, &whole->first, cpu, whole->number, whole->slots);
		memcpy(words, whole->words, whole->word_count * sizeof(*words));
	}
	whole->slots = 0;
	lane->has_entries = true;
}

static void assemble(struct feed *feed, struct lane *lane, uint32_t cpu, uint64_t number,
		     const struct tb_entry *slot)
{
	struct assembly *open = &lane->assembly;
	uint32_t more = TB_KIND_DETAIL(slot->kind);

	if (!(slot->kind & TB_ENTRY_CONTINUES)) {
		abandon(feed, lane, cpu, TB_GAP_TORN);
		open->first = *slot;
		open->number = number;
		open->word_count = TB_FIRST_WORDS;
		memcpy(open->words, slot->payload, sizeof(slot->payload));
	} else if (open->slots && more <= TB_MORE_WORDS &&
		   open->word_count + more <= TB_MAX_WORDS) {
		uint64_t words[] = { slot->tsc,	       slot->ip,
				     slot->ctx,	       slot->pmc[0] | (uint64_t)slot->pmc[1] << 32,
				     slot->payload[0], slot->payload[1] };

		memcpy(open->words + open->word_count, words, more * sizeof(*words));
		open->word_count += more;
	} else {
		/* The rest of an entry whose start is lost is lost the same way. */
		abandon(feed, lane, cpu, TB_GAP_TORN);
		lose(feed, lane, cpu, number, 1, lane->last_cause);
		return;
	}

	open->slots++;
	if (!(slot->kind & TB_ENTRY_MORE))
		finish(feed, lane, cpu);
}

/* Whether a slot is a whole entry that the feed has no interest in. */
static inline bool is_plain(uint32_t kind)
{
	uint32_t type = TB_KIND_TYPE(kind);

	return !(kind & (TB_ENTRY_MORE | TB_ENTRY_CONTINUES)) && type != TB_EV_RESUME &&
	       type != TB_EV_THREAD_CREATE && type != TB_EV_THREAD_NAME;
}

/* The common case, straight into the last batch. Returns how many slots it took. */
static size_t take_plain(struct lane *lane, uint32_t cpu, uint64_t number,
			 const struct tb_entry *slots, size_t count)
{
	struct batch *batch = lane->last;
	struct tb_record *record;
	uint64_t *words;
	size_t room;
	size_t taken;

	if (!batch || lane->assembly.slots)
		return 0;
	room = (BATCH_WORDS - batch->words_used) / TB_FIRST_WORDS;
	room = room < BATCH_RECORDS - batch->count ? room : BATCH_RECORDS - batch->count;
	count = count < room ? count : room;

	record = batch->records + batch->count;
	words = batch->words + batch->words_used;
	for (taken = 0; taken < count && is_plain(slots[taken].kind); taken++, record++) {
		decode(record, &slots[taken], cpu, number + taken, 1);
		record->words = words;
		record->word_count = TB_FIRST_WORDS;
		*words++ = slots[taken].payload[0];
		*words++ = slots[taken].payload[1];
	}

	batch->count += (uint32_t)taken;
	batch->words_used += (uint32_t)taken * TB_FIRST_WORDS;
	lane->has_entries |= taken != 0;
	return taken;
}

void feed_slots(struct feed *feed, uint32_t cpu, uint64_t number, const struct tb_entry *slots,
		size_t count)
{
	struct lane *lane = feed_lane(feed, cpu);

	if (!lane)
		return;
	if (!lane->numbered || lane->next_number != number) {
		abandon(feed, lane, cpu, TB_GAP_MISSING);
		dating_note_loss(feed, cpu, 0, number);
	}

	for (size_t done = 0; done < count;) {
		size_t taken = take_plain(lane, cpu, number + done, slots + done, count - done);

		if (!taken)
			assemble(feed, lane, cpu, number + done, &slots[done]);
		done += taken ? taken : 1;
	}
	lane->next_number = number + count;
	lane->numbered = true;
}

void feed_string(struct feed *feed, uint32_t id, const struct tb_string *record, const char *text)
{
	uint32_t length = record->info >> 16;

	if ((uint16_t)record->info == TB_STRING_TEXT)
		meta_set_string(feed->meta, id, record->signature, text, length);
	else if ((uint16_t)record->info == TB_STRING_PROPERTY)
		meta_add_property(feed->meta, "%.*s", (int)length, text);
}
