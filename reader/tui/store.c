/* Keeping a trace's entries, switches and ready events. */
#include "reader/tui/store.h"

#include <stdlib.h>

#include "reader/base/must.h"
#include "reader/trace/trace.h"
#include "reader/tui/links.h"

static struct stored_entry *add_row(struct store *store)
{
	if (store->entries.count < STORE_MOST_ENTRIES)
		return spool_push(&store->entries, &store->error);
	error_write(&store->error, TB_E_MEMORY,
		    "view holds at most %u entries, and read no further", STORE_MOST_ENTRIES);
	return NULL;
}

static void *event_at(struct store *store, struct event_spool *events, uint64_t index)
{
	while (events->spool.count <= index) {
		struct stored_event *event = spool_push(&events->spool, &store->error);

		if (!event)
			return NULL;
		event->complete = false;
	}
	return spool_at(&events->spool, (size_t)index);
}

static bool add_event(struct store *store, struct event_spool *events, uint32_t row)
{
	struct stored_event *event = event_at(store, events, events->count);

	if (event) {
		event->entry = row;
		events->count++;
	}
	return event;
}

static bool keep_words(struct store *store, const struct tb_record *record)
{
	for (uint32_t i = 0; i < record->word_count; i++) {
		uint64_t *word = spool_push(&store->words, &store->error);

		if (!word)
			return false;
		*word = record->words[i];
	}
	return true;
}

static void keep_entry(struct stored_entry *entry, const struct tb_record *record,
		       const struct entry_context *context)
{
	entry->time_ns = record->time_ns;
	entry->number = record->number;
	entry->tsc = record->tsc;
	entry->ip = record->ip;
	entry->ctx = record->ctx;
	memcpy(entry->words, record->words, sizeof(entry->words));
	entry->names = context->names;
	entry->kind = record->kind;
	entry->pmc[0] = record->pmc[0];
	entry->pmc[1] = record->pmc[1];
	entry->kclock = record->kclock;
	entry->partner = NO_ROW;
	entry->cpu = (uint16_t)record->cpu;
	entry->flags = (uint16_t)record->flags;
	entry->word_count = (uint16_t)record->word_count;
	entry->slots = (uint16_t)record->slots;

	entry->stored = 0;
	if (context->paired)
		entry->stored = STORED_CLOSES |
				(context->partner.duration_ns == TB_UNKNOWN ? 0 : STORED_TIMED);
}

/* Stores 64-bit counters for each row from the first reading on. A NULL record is a gap. */
static bool keep_counts(struct store *store, const struct tb_record *record)
{
	struct counter_reading *counts;
	struct counters *counters;

	if (!store->counts.count) {
		if (!record || !(record->kind & COUNTER_FLAGS))
			return true;
		store->first_counted = store_count(store) - 1;
	}
	counts = spool_push(&store->counts, &store->error);
	if (!counts || !record)
		return counts;

	counters = must(array_at(&store->counters, record->cpu));
	counters_advance(counters, record);
	*counts = counters->now;
	return true;
}

static const struct counter_reading *counts_of(const struct store *store, uint32_t row)
{
	return spool_at(&store->counts, row - store->first_counted);
}

uint64_t store_counter_gain(const struct store *store, uint32_t from, uint32_t to,
			    unsigned int index)
{
	const struct stored_entry *first = store_entry(store, from);
	const struct stored_entry *last = store_entry(store, to);

	/* Each CPU has counters of its own, and in a process so has each thread. */
	if (from < store->first_counted || first->cpu != last->cpu ||
	    (trace_meta(store->trace)->header.pid && first->ctx != last->ctx) ||
	    to - store->first_counted >= store->counts.count ||
	    counts_of(store, from)->breaks[index] != counts_of(store, to)->breaks[index])
		return TB_UNKNOWN;
	return counts_of(store, to)->total[index] - counts_of(store, from)->total[index];
}

static enum tb_next on_entry(void *user, const void *event)
{
	const struct tb_record *record = event;
	struct store *store = user;
	const struct entry_context *context = &store->context_rows.context;
	bool made = entry_rows_learn(&store->context_rows, record);
	size_t first_word = store->words.count;
	bool is_long = record->word_count > TB_FIRST_WORDS;
	uint32_t type = record_type(record);
	uint32_t row = store_count(store);
	struct stored_entry *entry;

	if (!made)
		return TB_CONTINUE;
	entry = !is_long || keep_words(store, record) ? add_row(store) : NULL;
	if (!entry)
		return TB_STOP;

	keep_entry(entry, record, context);
	if (is_long)
		entry->first_word = first_word;
	if (!keep_counts(store, record))
		return TB_STOP;
	links_entry(store->links, record, row);
	/* After the links: a switch that ends a span takes its duration from this partner. */
	if (context->paired)
		make_partners(&store->entries, (uint32_t)context->partner.tag, row);
	if ((tb_is_switch(type) && !add_event(store, &store->switches, row)) ||
	    (record_makes_ready(record) && !add_event(store, &store->readies, row)))
		return TB_STOP;
	return TB_CONTINUE;
}

static enum tb_next on_gap(void *user, const struct tb_gap *gap)
{
	struct store *store = user;
	struct stored_entry *entry = add_row(store);

	if (!entry)
		return TB_STOP;
	*entry = (struct stored_entry){
		.time_ns = gap->time_ns, .gap = *gap, .partner = NO_ROW, .stored = STORED_GAP
	};
	entry_rows_learn_gap(&store->context_rows, gap);
	links_gap(store->links, gap, store_count(store) - 1);

	/* A counter may have wrapped or been reset in the lost entries. */
	for (size_t cpu = 0; cpu < store->counters.count; cpu++)
		if (gap->cpu == cpu || gap->cpu == TB_ALL_CPUS)
			store->counters.items[cpu].last_flags = 0;
	return keep_counts(store, NULL) ? TB_CONTINUE : TB_STOP;
}

static enum tb_next on_switch(void *user, const void *event)
{
	const struct tb_switch_data *data = event;
	struct store *store = user;
	struct stored_switch *stored = event_at(store, &store->switches, data->index);

	if (!stored)
		return TB_STOP;
	stored->data = *data;
	stored->event.complete = true;
	return TB_CONTINUE;
}

static enum tb_next on_ready(void *user, const void *event)
{
	const struct tb_ready_data *data = event;
	struct store *store = user;
	struct stored_ready *stored = event_at(store, &store->readies, data->index);

	if (!stored)
		return TB_STOP;
	stored->data = *data;
	stored->event.complete = true;
	return TB_CONTINUE;
}

static int consume(struct store *store, enum tb_stream stream,
		   enum tb_next (*event)(void *, const void *), struct tb_error *error)
{
	struct tb_consumer consumer = { .size = sizeof(consumer),
					.user = store,
					.event = event,
					.gap = stream == TB_STREAM_ENTRIES ? on_gap : NULL };

	return tb_trace_consume(store->trace, stream, &consumer, error);
}

int store_start(struct store *store, struct tb_trace *trace, struct tb_error *error)
{
	int status;

	*store = (struct store){ .trace = trace,
				 .entries = SPOOL_OF(struct stored_entry),
				 .words = SPOOL_OF(uint64_t),
				 .counts = SPOOL_OF(struct counter_reading),
				 .switches.spool = SPOOL_OF(struct stored_switch),
				 .readies.spool = SPOOL_OF(struct stored_ready) };
	entry_rows_init(&store->context_rows, trace, UINT64_MAX);

	status = consume(store, TB_STREAM_ENTRIES, on_entry, error);
	if (!status)
		status = consume(store, TB_STREAM_SWITCH_DATA, on_switch, error);
	if (!status)
		status = consume(store, TB_STREAM_READY_DATA, on_ready, error);
	return status ? status
		      : links_new(trace, &store->entries, &store->error, &store->links, error);
}

void store_free(struct store *store)
{
	spool_free(&store->entries);
	spool_free(&store->words);
	spool_free(&store->counts);
	free(store->counters.items);
	spool_free(&store->switches.spool);
	spool_free(&store->readies.spool);
	entry_rows_free(&store->context_rows);
	links_free(store->links);
}

uint32_t store_find_time(const struct store *store, uint64_t time_ns)
{
	uint32_t low = 0;

	for (uint32_t high = store_count(store); low < high;) {
		uint32_t middle = low + (high - low) / 2;

		if (store_entry(store, middle)->time_ns < time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct tb_record store_record(const struct store *store, uint32_t row,
			      uint64_t words[RECORD_MAX_WORDS])
{
	const struct stored_entry *entry = store_entry(store, row);

	memcpy(words, entry->words, sizeof(entry->words));
	for (size_t i = 0; entry->word_count > TB_FIRST_WORDS && i < entry->word_count; i++)
		words[i] =
			*(const uint64_t *)spool_at(&store->words, (size_t)entry->first_word + i);

	return (struct tb_record){ .time_ns = entry->time_ns,
				   .number = entry->number,
				   .tsc = entry->tsc,
				   .ip = entry->ip,
				   .ctx = entry->ctx,
				   .words = words,
				   .word_count = entry->word_count,
				   .kind = entry->kind,
				   .pmc = { entry->pmc[0], entry->pmc[1] },
				   .kclock = entry->kclock,
				   .cpu = entry->cpu,
				   .flags = entry->flags,
				   .slots = entry->slots };
}

void store_fill(const struct store *store, uint32_t row, struct entry_rows *rows)
{
	const struct stored_entry *entry = store_entry(store, row);
	struct entry_context *context = &rows->context;
	uint64_t words[RECORD_MAX_WORDS];
	struct tb_record record;

	if (entry->stored & STORED_GAP) {
		entry_rows_fill_gap(rows, &entry->gap);
		return;
	}

	context->names = entry->names;
	context->paired = entry->stored & STORED_CLOSES;
	if (context->paired) {
		const struct stored_entry *first = store_entry(store, entry->partner);

		context->partner.cpu = first->cpu;
		context->partner.number =
			first->flags & TB_RECORD_NO_NUMBER ? TB_UNKNOWN : first->number;
		context->partner.duration_ns =
			entry->stored & STORED_TIMED ? entry->time_ns - first->time_ns : TB_UNKNOWN;
	}

	record = store_record(store, row, words);
	entry_rows_fill(rows, &record);
}
