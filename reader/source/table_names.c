/*
 * Puts the name table's records in their place in time.
 *
 * A thread's name is logged in a ring too, and while that entry can be had the table's record is
 * not needed. If it is lost, the record stands in for it as an implied entry: at its own TSC, or
 * where the TSC is too narrow to say when that was, at the gap that swallowed it.
 */
#include <stdlib.h>

#include "reader/source/queues.h"

static bool tsc_is_wide(const struct feed *feed)
{
	return feed->meta->header.tsc_bits >= TB_WIDE_TSC_BITS;
}

static void imply(const struct tb_entry *name, bool fallback, struct tb_record *record,
		  uint64_t words[NAME_RECORD_WORDS])
{
	bool created = !fallback && (name->kind & TB_NAME_CREATED);

	*record = (struct tb_record){
		.words = words,
		.word_count = NAME_RECORD_WORDS,
		.kind = created ? TB_EV_THREAD_CREATE
				: TB_KIND(TB_EV_THREAD_NAME, fallback ? RECORD_FALLBACK_NAME : 0),
		.flags = TB_RECORD_IMPLIED | RECORD_IMPORTED | TB_RECORD_NO_CTX,
	};
	words[0] = name->ip;
	words[1] = created ? RECORD_NO_PRIORITY : 0;
	words[2] = name->ctx;
	words[3] = name->pmc[0] | (uint64_t)name->pmc[1] << 32;
	words[4] = name->payload[0];
	words[5] = name->payload[1];
}

static void schedule(struct feed *feed, const struct tb_entry *record, uint64_t tsc, bool fallback)
{
	struct table_name *name = array_push(&feed->names);

	if (!name) {
		feed->meta->out_of_memory = true;
		return;
	}
	*name = (struct table_name){ tsc, feed->names_given++, fallback, *record };
	feed->names_sorted = false;
	feed->name_due = tsc < feed->name_due ? tsc : feed->name_due;
}

static int later_first(const void *left, const void *right)
{
	const struct table_name *a = left;
	const struct table_name *b = right;

	if (a->tsc != b->tsc)
		return a->tsc < b->tsc ? 1 : -1;
	return a->order < b->order ? 1 : -1;
}

void table_names_take(struct feed *feed, struct tb_record *record,
		      uint64_t words[NAME_RECORD_WORDS])
{
	const struct table_name *name;

	if (!feed->names_sorted)
		qsort(feed->names.items, feed->names.count, sizeof(*name), later_first);
	feed->names_sorted = true;

	name = &feed->names.items[--feed->names.count];
	imply(&name->record, name->fallback, record, words);
	feed->name_due = feed->names.count ? name[-1].tsc : UINT64_MAX;
}

/* Numbers wrap, so "still to come" means within a ring's length of `position`, or of the head. */
static uint64_t reach_from(const struct feed *feed, const struct queue *queue, uint64_t position)
{
	return (queue->head > position ? queue->head - position : 0) + feed->meta->header.slots;
}

static bool is_ahead(const struct feed *feed, const struct queue *queue, uint32_t number,
		     uint64_t position)
{
	return number - (uint32_t)position <= reach_from(feed, queue, position);
}

static void stand_in(struct feed *feed, uint32_t cpu, const struct tb_entry *name)
{
	struct queue *queue = &feed->queues.items[cpu];
	struct tb_record *record;
	uint64_t *words;

	if (tsc_is_wide(feed) || !queue->has_entries) {
		schedule(feed, name, tsc_is_wide(feed) ? name->tsc : 0, false);
		return;
	}

	record = queue_push(feed, queue, NAME_RECORD_WORDS, &words);
	if (record) {
		imply(name, false, record, words);
		record->cpu = cpu;
	}
}

struct lost_name {
	uint32_t age;
	uint32_t number;
};

static int older_first(const void *left, const void *right)
{
	const struct lost_name *a = left;
	const struct lost_name *b = right;

	return (a->age < b->age) - (a->age > b->age);
}

static void release(struct feed *feed, uint32_t cpu, uint32_t number)
{
	struct tb_entry *name = map_remove(&feed->queues.items[cpu].awaited, number);

	if (name)
		stand_in(feed, cpu, name);
	free(name);
}

void table_names_note_loss(struct feed *feed, uint32_t cpu, uint64_t first, uint64_t end)
{
	struct queue *queue = &feed->queues.items[cpu];
	const struct tb_entry *name;
	struct lost_name *lost;
	size_t cursor = 0;
	size_t count = 0;

	if (!queue->has_entries)
		object_lives_start(&feed->lives, cpu, (uint32_t)end, reach_from(feed, queue, end));
	if (queue->numbered && end - first <= queue->awaited.count) {
		for (uint64_t number = first; number < end; number++)
			release(feed, cpu, (uint32_t)number);
		return;
	}
	if (!queue->awaited.count)
		return;

	lost = calloc(queue->awaited.count, sizeof(*lost));
	if (!lost) {
		feed->meta->out_of_memory = true;
		return;
	}
	while ((name = map_next(&queue->awaited, &cursor)))
		if (!is_ahead(feed, queue, name->kclock, end))
			lost[count++] =
				(struct lost_name){ (uint32_t)end - name->kclock, name->kclock };

	qsort(lost, count, sizeof(*lost), older_first);
	for (size_t i = 0; i < count; i++)
		release(feed, cpu, lost[i].number);
	free(lost);
}

static void feed_thread(struct feed *feed, const struct tb_entry *record)
{
	uint32_t cpu = record->kind >> 16;
	bool logged = (record->kind & TB_NAME_LOGGED) && cpu < feed->meta->header.cpus;
	struct queue *queue = logged ? feed_queue(feed, cpu) : NULL;
	struct tb_entry *awaited;

	if (!logged && tsc_is_wide(feed)) {
		schedule(feed, record, record->tsc, false);
		return;
	}

	/* Its entry has passed, delivered or not: it can only help a thread that has no name. */
	if (!queue ||
	    (queue->numbered && (int32_t)(record->kclock - (uint32_t)queue->next_number) < 0)) {
		if (record->number == TB_CLAIM_LIVE)
			schedule(feed, record, tsc_is_wide(feed) ? record->tsc : 0, true);
		return;
	}

	awaited = map_obtain(&queue->awaited, record->kclock, sizeof(*awaited));
	if (awaited)
		*awaited = *record;
	feed->meta->out_of_memory |= !awaited;
}

void feed_name(struct feed *feed, const struct tb_entry *record)
{
	uint32_t kind = record->kind & TB_NAME_KIND_MASK;
	uint64_t words[NAME_RECORD_WORDS];
	struct tb_record implied;
	char text[TB_NAME_BYTES];

	if (kind == TB_NAME_THREAD) {
		feed_thread(feed, record);
		return;
	}

	imply(record, true, &implied, words);
	record_bytes(&implied, TB_FIRST_WORDS * sizeof(*words), text, sizeof(text));
	if (kind == TB_NAME_OBJECT)
		object_lives_name(&feed->lives, feed->meta, record,
				  meta_text(feed->meta, text, sizeof(text)));
	else if (record->number == TB_CLAIM_LIVE)
		meta_set_name(feed->meta, kind, record->ip, text, sizeof(text));
}
