/* The feed's structures, and the merge's access to them. A source needs only feed.h. */
#ifndef READER_SOURCE_QUEUES_H
#define READER_SOURCE_QUEUES_H

#include "reader/source/feed.h"
#include "reader/source/object_lives.h"

#define BATCH_RECORDS FEED_RUN
#define BATCH_WORDS (RECORD_MAX_WORDS + 2 * BATCH_RECORDS)

/* A gap is queued as a record of this kind, with a struct tb_gap as its payload. */
#define KIND_GAP 0u

struct batch {
	struct batch *next;
	uint32_t count;
	uint32_t words_used;
	bool in_order; /* it is a run: not empty, with no gap, and with times that never fall */
	struct tb_record records[BATCH_RECORDS];
	uint64_t words[BATCH_WORDS];
};

struct queue_place {
	const struct batch *batch; /* NULL: the queue's end */
	uint32_t at;
};

/* An entry whose continuations are still to come. */
struct assembly {
	struct tb_entry first;
	uint64_t number;
	uint32_t slots; /* 0: there is none */
	uint32_t word_count;
	uint64_t words[TB_MAX_WORDS];
};

struct queue {
	struct batch *first;
	struct batch *last;
	uint32_t taken; /* records of `first` that the merge is done with */
	bool ended;
	bool quiet;   /* set by the source, cleared by the merge */
	bool touched; /* it is in the feed's `touched` list */

	bool numbered; /* next_number is known */
	bool has_entries;
	bool in_gap;   /* its last record is one */
	uint64_t head; /* as feed_head() gave it, or 0 */
	uint64_t next_number;
	uint32_t dropped;
	uint32_t reported; /* the count of drops in its last TB_EV_RESUME */
	enum tb_gap_cause last_cause;
	struct assembly assembly;
	struct map awaited; /* entry number -> the name record of an entry that is still to come */
};

/* A thread's name from the table, which is due when the merge reaches `tsc`. */
struct table_name {
	uint64_t tsc;
	uint64_t order;
	bool fallback;
	struct tb_entry record;
};

struct feed {
	struct meta *meta;
	ARRAY(struct queue) queues;
	ARRAY(uint32_t) touched;
	struct batch *spare;
	uint32_t batches; /* made so far */
	bool round;
	bool cut_round; /* set by the source with `whole`, cleared by the merge */
	struct feed_mark whole;

	ARRAY(struct table_name) names; /* if sorted, the next one due is last */
	bool names_sorted;
	uint64_t names_given;
	uint64_t name_due; /* the lowest `tsc` among them, or UINT64_MAX */
	struct object_lives lives;

	/* The first entry's time is to be at least the sum of these, since a state is that old. */
	uint64_t lead_ns;
	uint64_t lead_cycles;
};

void feed_init(struct feed *feed, struct meta *meta);
void feed_free(struct feed *feed);

/* The queue, made if need be and noted as touched. NULL if memory ran out. */
struct queue *feed_queue(struct feed *feed, uint32_t index);

/* Appends a zeroed record with room for its payload, which `*words` points to. NULL as above. */
struct tb_record *queue_push(struct feed *feed, struct queue *queue, uint32_t word_count,
			     uint64_t **words);

void queue_push_gap(struct feed *feed, struct queue *queue, const struct tb_gap *gap);

/* Releases the queue's first batch, all of whose records are taken. */
void queue_drop_batch(struct feed *feed, struct queue *queue);

static inline struct tb_gap *record_gap(const struct tb_record *record)
{
	return (struct tb_gap *)(uintptr_t)record->words;
}

static inline const struct tb_record *record_at(struct queue_place place)
{
	return place.batch ? &place.batch->records[place.at] : NULL;
}

/* The first record from `place` on that has a TSC. */
static inline struct queue_place next_with_tsc(struct queue_place place)
{
	for (; place.batch; place = (struct queue_place){ place.batch->next, 0 })
		for (; place.at < place.batch->count; place.at++)
			if (!(record_at(place)->flags & TB_RECORD_NO_TSC))
				return place;
	return place;
}

/* Thread names that only the name table still has: table_names.c. */

#define NAME_RECORD_WORDS (TB_FIRST_WORDS + TB_NAME_WORDS)

/* The queue has lost the numbers from `first` up to `end`, or begins at `end`. */
void table_names_note_loss(struct feed *feed, uint32_t cpu, uint64_t first, uint64_t end);

/* Takes the name at feed->name_due, as an implied record. */
void table_names_take(struct feed *feed, struct tb_record *record,
		      uint64_t words[NAME_RECORD_WORDS]);

#endif
