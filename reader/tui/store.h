/*
 * A trace kept for going back and forth in: its entries and gaps, its switches and its ready
 * events, each in time order in a temporary file. Text is made only for the rows that are looked
 * at.
 */
#ifndef READER_TUI_STORE_H
#define READER_TUI_STORE_H

#include "reader/base/array.h"
#include "reader/event/record.h"
#include "reader/os/spool.h"
#include "reader/sched/counters.h"
#include "reader/view/entry_rows.h"

#define NO_ROW UINT32_MAX

/* About 30 GB of temporary files: a followed source is not to fill the disk. */
#define STORE_MOST_ENTRIES 200000000u

#define STORED_GAP 0x01u
#define STORED_CLOSES 0x02u /* it ends a pair, which `partner` began */
#define STORED_TIMED 0x04u  /* and no gap puts that in doubt */

struct stored_entry {
	uint64_t time_ns;
	union {
		struct {
			uint64_t number;
			uint64_t tsc;
			uint64_t ip;
			uint64_t ctx;
			union {
				uint64_t words[TB_FIRST_WORDS];
				uint64_t first_word; /* of a longer payload, in the store's words */
			};
			struct entry_names names;
		};
		struct tb_gap gap;
	};
	uint32_t kind;
	uint32_t pmc[2];
	uint32_t kclock;
	uint32_t partner; /* an entry's row, or NO_ROW */
	uint16_t cpu;
	uint16_t flags; /* TB_RECORD_* */
	uint16_t word_count;
	uint16_t slots;
	uint8_t stored; /* STORED_* */
};

/* A switch or a ready event has its row from its entry on, and its data once that is complete. */
struct stored_event {
	uint32_t entry;
	bool complete;
};

struct stored_switch {
	struct stored_event event;
	struct tb_switch_data data;
};

struct stored_ready {
	struct stored_event event;
	struct tb_ready_data data;
};

struct event_spool {
	struct spool spool;
	uint32_t count; /* of those whose entry has come; data may come just before it */
};

struct store {
	struct tb_trace *trace;
	struct spool entries;
	struct spool words;
	struct spool counts; /* a counter_reading for each row from `first_counted` on */
	uint32_t first_counted;
	ARRAY(struct counters) counters; /* by CPU */
	struct event_spool switches;
	struct event_spool readies;
	struct entry_rows learner;
	struct links *links;
	struct tb_error error; /* what stopped the trace, if anything */
};

/* Registers its consumers. Free it whether or not this fails, and only after the processing. */
int store_start(struct store *store, struct tb_trace *trace, struct tb_error *error);
void store_free(struct store *store);

static inline uint32_t store_count(const struct store *store)
{
	return (uint32_t)store->entries.count;
}

static inline struct stored_entry *store_entry(const struct store *store, uint32_t row)
{
	return spool_at(&store->entries, row);
}

/* The first row at or after that time, or the count. */
uint32_t store_find_time(const struct store *store, uint64_t time_ns);

/* A record for the accessors of payload.h, from an entry with no more than TB_FIRST_WORDS. */
#define STORED_PAYLOAD(entry) (&(const struct tb_record){ .words = (entry)->words })

/* The record of a row that is no gap. Its payload is put in `words`. */
struct tb_record store_record(const struct store *store, uint32_t row,
			      uint64_t words[RECORD_MAX_WORDS]);

/* Makes `rows->row` of a stored row. */
void store_fill(const struct store *store, uint32_t row, struct entry_rows *rows);

/* What counter `index` gained from one row with a reading to a later one, or unknown. */
uint64_t store_counter_gain(const struct store *store, uint32_t from, uint32_t to,
			    unsigned int index);

/* Makes the two each other's partners. */
void store_join(struct store *store, uint32_t first, uint32_t second);

#endif
