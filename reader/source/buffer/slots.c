/* From raw slots to records: joins continuations, and puts every loss in its place. */
#include <stdlib.h>
#include <string.h>

#include "reader/event/payload.h"
#include "reader/source/queues.h"
#include "shared/drop_limit.h"

/* A TB_EV_RESUME may be this far behind the count of drops, if its writer was held up. */
#define STALE_DROPS (1u << 24)

static struct tb_gap *gap_at_end(const struct queue *queue)
{
	const struct batch *last = queue->last;

	if (!last || !last->count || (last == queue->first && queue->taken == last->count) ||
	    last->records[last->count - 1].kind != KIND_GAP)
		return NULL;
	return record_gap(&last->records[last->count - 1]);
}

static void push_loss(struct feed *feed, struct queue *queue, uint32_t cpu, uint64_t count,
		      enum tb_gap_cause cause)
{
	struct tb_gap *last = gap_at_end(queue);
	struct tb_gap gap = { .from_ns = TB_UNKNOWN,
			      .until_ns = TB_UNKNOWN,
			      .count = count,
			      .cpu = cpu,
			      .cause = cause,
			      .classes = TB_CLASS_ALL };

	if (last && last->cause == cause && last->count != TB_UNKNOWN && count != TB_UNKNOWN)
		last->count += count;
	else
		queue_push_gap(feed, queue, &gap);
}

static void lose(struct feed *feed, struct queue *queue, uint32_t cpu, uint64_t number,
		 uint64_t count, enum tb_gap_cause cause)
{
	push_loss(feed, queue, cpu, count, cause);
	queue->last_cause = cause;
	if (count != TB_UNKNOWN)
		table_names_note_loss(feed, cpu, number, number + count);
}

/* An entry is delivered whole or not at all. */
static void abandon(struct feed *feed, struct queue *queue, uint32_t cpu, enum tb_gap_cause cause)
{
	uint32_t slots = queue->assembly.slots;

	queue->assembly.slots = 0;
	if (slots)
		lose(feed, queue, cpu, queue->assembly.number, slots, cause);
}

void feed_loss(struct feed *feed, uint32_t cpu, uint64_t number, uint64_t count,
	       enum tb_gap_cause cause)
{
	struct queue *queue = feed_queue(feed, cpu);

	if (!queue || !count)
		return;
	abandon(feed, queue, cpu, cause);
	lose(feed, queue, cpu, number, count, cause);
	if (count != TB_UNKNOWN) {
		queue->next_number = number + count;
		queue->numbered = true;
	}
}

void feed_head(struct feed *feed, uint32_t cpu, uint64_t head)
{
	struct queue *queue = feed_queue(feed, cpu);

	if (queue)
		queue->head = head;
}

static void note_drops(struct feed *feed, struct queue *queue, uint32_t cpu, uint32_t dropped)
{
	if (queue->dropped - dropped < STALE_DROPS)
		return;
	push_loss(feed, queue, cpu, dropped - queue->dropped, TB_GAP_DROPPED);
	queue->dropped = dropped;
	if (!tb_counts_drops(dropped, queue->reported))
		push_loss(feed, queue, cpu, TB_UNKNOWN, TB_GAP_DROPPED);
}

void feed_dropped(struct feed *feed, uint32_t cpu, uint32_t dropped)
{
	struct queue *queue = feed_queue(feed, cpu);

	if (queue)
		note_drops(feed, queue, cpu, dropped);
}

void feed_end(struct feed *feed, uint32_t cpu)
{
	struct queue *queue = feed_queue(feed, cpu);

	if (!queue)
		return;
	abandon(feed, queue, cpu, TB_GAP_TORN);
	queue->ended = true;
}

void feed_loss_on_any_cpu(struct feed *feed)
{
	for (uint32_t cpu = 0; cpu < feed->meta->header.cpus; cpu++) {
		const struct queue *queue = feed_queue(feed, cpu);

		if (queue && !queue->ended)
			feed_loss(feed, cpu, queue->next_number, TB_UNKNOWN, TB_GAP_MISSING);
	}
}

void feed_cut_off(struct feed *feed)
{
	feed->meta->cut_short = true;
	feed_loss_on_any_cpu(feed);
}

static inline void decode(struct tb_record *restrict record, const struct tb_entry *restrict slot,
			  uint32_t cpu, uint64_t number, uint32_t slots)
{
	record->number = number;
	record->tsc = slot->tsc;
	record->ip = slot->ip;
	record->ctx = slot->ctx;
	record->kind = slot->kind & ~TB_ENTRY_MORE;
	memcpy(record->pmc, slot->pmc, sizeof(record->pmc));
	record->kclock = slot->kclock;
	record->cpu = cpu;
	record->flags = slot->seal & TB_SEAL_HIDDEN ? TB_RECORD_HIDDEN : 0;
	record->slots = slots;
	if (__builtin_expect(!slot->ip, false))
		record->flags |= TB_RECORD_NO_IP; /* BPF cannot tell it */
}

static void finish(struct feed *feed, struct queue *queue, uint32_t cpu)
{
	struct assembly *whole = &queue->assembly;
	uint32_t type = TB_KIND_TYPE(whole->first.kind);
	struct tb_record *record;
	uint64_t *words;

	if (type == TB_EV_RESUME) {
		uint32_t dropped = record_dropped(&(struct tb_record){ .words = whole->words });

		note_drops(feed, queue, cpu, dropped);
		queue->reported = dropped;
	}
	if (type == TB_EV_THREAD_CREATE || type == TB_EV_THREAD_NAME)
		free(map_remove(&queue->awaited, whole->first.number));

	record = queue_push(feed, queue, whole->word_count, &words);
	if (record) {
		decode(record, &whole->first, cpu, whole->number, whole->slots);
		memcpy(words, whole->words, whole->word_count * sizeof(*words));
	}
	whole->slots = 0;
	queue->has_entries = true;
	queue->in_gap = false;
}

static void assemble(struct feed *feed, struct queue *queue, uint32_t cpu, uint64_t number,
		     const struct tb_entry *slot)
{
	struct assembly *open = &queue->assembly;
	uint32_t more = TB_KIND_DETAIL(slot->kind);

	if (!(slot->kind & TB_ENTRY_CONTINUES)) {
		abandon(feed, queue, cpu, TB_GAP_TORN);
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
		abandon(feed, queue, cpu, TB_GAP_TORN);
		lose(feed, queue, cpu, number, 1, queue->last_cause);
		return;
	}

	open->slots++;
	if (!(slot->kind & TB_ENTRY_MORE))
		finish(feed, queue, cpu);
}

/* Whether a slot is a whole entry that the feed has no interest in. */
static inline bool is_plain(uint32_t kind)
{
	uint32_t type = TB_KIND_TYPE(kind);

	return !(kind & (TB_ENTRY_MORE | TB_ENTRY_CONTINUES)) && type != TB_EV_RESUME &&
	       type != TB_EV_THREAD_CREATE && type != TB_EV_THREAD_NAME;
}

/* The common case, straight into the last batch. Returns how many slots it took. */
static size_t take_plain(struct queue *queue, uint32_t cpu, uint64_t number,
			 const struct tb_entry *slots, size_t count)
{
	struct batch *batch = queue->last;
	struct tb_record *record;
	uint64_t *words;
	size_t room;
	size_t taken;

	if (!batch || queue->assembly.slots)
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
		memcpy(words, slots[taken].payload, sizeof(slots->payload));
		words += TB_FIRST_WORDS;
	}

	batch->count += (uint32_t)taken;
	batch->words_used += (uint32_t)taken * TB_FIRST_WORDS;
	queue->has_entries |= taken != 0;
	queue->in_gap &= !taken;
	return taken;
}

void feed_slots(struct feed *feed, uint32_t cpu, uint64_t number, const struct tb_entry *slots,
		size_t count)
{
	struct queue *queue = feed_queue(feed, cpu);

	if (!queue)
		return;
	if (!queue->numbered || queue->next_number != number) {
		abandon(feed, queue, cpu, TB_GAP_MISSING);
		table_names_note_loss(feed, cpu, 0, number);
	}

	for (size_t done = 0; done < count;) {
		size_t taken = take_plain(queue, cpu, number + done, slots + done, count - done);

		if (!taken)
			assemble(feed, queue, cpu, number + done, &slots[done]);
		done += taken ? taken : 1;
	}
	queue->next_number = number + count;
	queue->numbered = true;
}

void feed_string(struct feed *feed, uint32_t id, const struct tb_string *record, const char *text)
{
	uint32_t length = record->info >> 16;

	if ((uint16_t)record->info == TB_STRING_TEXT)
		meta_set_string(feed->meta, id, record->signature, text, length);
	else if ((uint16_t)record->info == TB_STRING_PROPERTY)
		meta_add_property(feed->meta, "%.*s", (int)length, text);
}
