/* The feed's queues, and what an ordered source puts into them. */
#include "reader/source/queues.h"

#include <stdlib.h>
#include <string.h>

void feed_init(struct feed *feed, struct meta *meta)
{
	*feed = (struct feed){ .meta = meta, .name_due = UINT64_MAX };
}

static void free_batches(struct batch *batch)
{
	while (batch) {
		struct batch *next = batch->next;

		free(batch);
		batch = next;
	}
}

void feed_free(struct feed *feed)
{
	for (size_t i = 0; i < feed->queues.count; i++) {
		free_batches(feed->queues.items[i].first);
		map_free(&feed->queues.items[i].awaited, free);
	}
	free_batches(feed->spare);
	free(feed->queues.items);
	free(feed->touched.items);
	free(feed->names.items);
	object_lives_free(&feed->lives);
}

struct queue *feed_queue(struct feed *feed, uint32_t index)
{
	struct queue *queue = index < TB_MAX_CPUS ? array_at(&feed->queues, index) : NULL;
	uint32_t *touched;

	if (queue && queue->touched)
		return queue;

	touched = queue ? array_push(&feed->touched) : NULL;
	if (!touched) {
		feed->meta->out_of_memory = true;
		return NULL;
	}
	*touched = index;
	queue->touched = true;
	return queue;
}

static struct batch *add_batch(struct feed *feed, struct queue *queue)
{
	struct batch *batch = feed->spare;

	if (batch) {
		feed->spare = batch->next;
	} else {
		batch = malloc(sizeof(*batch));
		feed->batches++;
	}
	if (!batch) {
		feed->meta->out_of_memory = true;
		return NULL;
	}

	batch->next = NULL;
	batch->count = 0;
	batch->words_used = 0;
	batch->in_order = false;
	*(queue->last ? &queue->last->next : &queue->first) = batch;
	queue->last = batch;
	return batch;
}

struct tb_record *queue_push(struct feed *feed, struct queue *queue, uint32_t word_count,
			     uint64_t **words)
{
	struct batch *batch = queue->last;
	struct tb_record *record;

	if (!batch || batch->count == BATCH_RECORDS || batch->in_order ||
	    batch->words_used + word_count > BATCH_WORDS)
		batch = add_batch(feed, queue);
	if (!batch)
		return NULL;

	*words = batch->words + batch->words_used;
	batch->words_used += word_count;
	record = &batch->records[batch->count++];
	*record = (struct tb_record){ .words = *words, .word_count = word_count };
	return record;
}

void queue_drop_batch(struct feed *feed, struct queue *queue)
{
	struct batch *batch = queue->first;

	queue->first = batch->next;
	queue->taken = 0;
	if (!queue->first)
		queue->last = NULL;
	batch->next = feed->spare;
	feed->spare = batch;
}

void feed_quiet(struct feed *feed, uint32_t cpu)
{
	struct queue *queue = feed_queue(feed, cpu);

	if (queue)
		queue->quiet = true;
}

void feed_round(struct feed *feed)
{
	feed->round = true;
}

void feed_cut_round(struct feed *feed, struct feed_mark whole)
{
	feed->cut_round = true;
	feed->whole = whole;
}

static void note_cpu(struct feed *feed, uint32_t cpu)
{
	if (cpu < TB_MAX_CPUS && cpu >= feed->meta->header.cpus)
		feed->meta->header.cpus = cpu + 1;
}

void feed_record(struct feed *feed, const struct tb_record *record)
{
	uint32_t count = record->word_count > TB_FIRST_WORDS ? record->word_count : TB_FIRST_WORDS;
	struct queue *queue = feed_queue(feed, 0);
	struct tb_record *copy;
	uint64_t *words;

	if (record->cpu >= TB_MAX_CPUS || count > RECORD_MAX_WORDS || !record_type(record)) {
		meta_warn(feed->meta,
			  "an entry has no type, or its CPU or length is over the limit");
		return;
	}
	copy = queue ? queue_push(feed, queue, count, &words) : NULL;
	if (!copy)
		return;

	*copy = *record;
	copy->words = words;
	copy->word_count = count;
	for (uint32_t i = 0; i < count; i++)
		words[i] = record_word(record, i);
	note_cpu(feed, record->cpu);
}

struct tb_record *feed_run_begin(struct feed *feed)
{
	struct queue *queue = feed_queue(feed, 0);
	struct batch *batch = queue ? add_batch(feed, queue) : NULL;

	return batch ? batch->records : NULL;
}

void feed_run_end(struct feed *feed, uint32_t count)
{
	struct batch *batch = feed->queues.items[0].last;
	const struct tb_record *records = batch->records;

	/* These steps add up to less than 2^64, so comparing the ends detects a wrap. */
	batch->count = count;
	batch->in_order = count && records[0].time_ns <= records[count - 1].time_ns &&
			  records[count - 1].time_ns != TB_UNKNOWN;
}

void queue_push_gap(struct feed *feed, struct queue *queue, const struct tb_gap *gap)
{
	uint64_t *words;
	struct tb_record *record = queue_push(feed, queue, (sizeof(*gap) + 7) / 8, &words);

	if (!record)
		return;
	queue->in_gap = true;
	record->kind = KIND_GAP;
	record->cpu = gap->cpu;
	record->flags = TB_RECORD_NO_TSC;
	memcpy(words, gap, sizeof(*gap));
}

void feed_gap(struct feed *feed, const struct tb_gap *gap)
{
	struct queue *queue = feed_queue(feed, 0);

	if (!queue || (gap->cpu >= TB_MAX_CPUS && gap->cpu != TB_ALL_CPUS))
		return;
	queue_push_gap(feed, queue, gap);
	note_cpu(feed, gap->cpu);
}

void feed_thread_name(struct feed *feed, uint32_t cpu, uint64_t time_ns, uint64_t thread,
		      const char *name, size_t length)
{
	enum {
		MAX_WORDS = 32
	};
	uint64_t words[TB_FIRST_WORDS + MAX_WORDS] = { thread };
	struct tb_record record = {
		.time_ns = time_ns,
		.words = words,
		.kind = TB_EV_THREAD_NAME,
		.cpu = cpu,
		.flags = TB_RECORD_IMPLIED | RECORD_IMPORTED | TB_RECORD_NO_CTX,
	};

	length = length < MAX_WORDS * sizeof(*words) ? length : MAX_WORDS * sizeof(*words);
	pack_bytes(words + TB_FIRST_WORDS, 0, name, length);
	record.word_count = TB_FIRST_WORDS + (uint32_t)(length + 7) / 8;
	feed_record(feed, &record);
}
