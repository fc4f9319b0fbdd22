/*
 * A trace stored for random access: its entries and gaps, its switches and its ready events, each
 * in time order in a spool. Text is formatted only for the rows that are shown or searched.
 */
#ifndef READER_TUI_STORE_H
#define READER_TUI_STORE_H

#include "reader/base/array.h"
#include "reader/sched/counters.h"
#include "reader/tui/stored_entry.h"

/* About 30 GB of temporary files: the limit keeps a followed source from filling the disk. */
#define STORE_MOST_ENTRIES 200000000u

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
	uint32_t count; /* events whose entry is stored; their data can arrive just before that */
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
	struct entry_rows context_rows;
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
	return entry_at(&store->entries, row);
}

/* The first row at or after that time, or the count. */
uint32_t store_find_time(const struct store *store, uint64_t time_ns);

/* The record of a row that is no gap. Its payload is put in `words`. */
struct tb_record store_record(const struct store *store, uint32_t row,
			      uint64_t words[RECORD_MAX_WORDS]);

/* Fills in `rows->row` from a stored row. */
void store_fill(const struct store *store, uint32_t row, struct entry_rows *rows);

/* What counter `index` gained from one row with a reading to a later one, or unknown. */
uint64_t store_counter_gain(const struct store *store, uint32_t from, uint32_t to,
			    unsigned int index);

#endif
