/* Making a recording of made-up entries, and reading it back. */
#ifndef RECORDING_FIXTURE_H
#define RECORDING_FIXTURE_H

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "reader/os/scratch.h"
#include "reader/source/recording/recorder.h"
#include "reader/source/recording/scanner.h"
#include "reader/trace/trace.h"
#include "unit.h"

#define CPUS 3
#define MOST_WORDS 12
#define MOST_BLOCKS 96

#ifdef HAVE_ZSTD
#define FORMS 2 /* plain, and compressed */
#else
#define FORMS 1
#endif

struct item {
	bool is_gap;
	struct tb_gap gap;
	struct tb_record record;
	uint64_t words[MOST_WORDS];
};

struct items {
	struct item *items;
	size_t count;
	size_t capacity;
};

/* A recording in the making. */
static struct {
	char path[32];
	int fd;
	struct meta meta;
	struct sink *sink;
	struct recorder *recorder;
	struct items written;
	uint64_t time_ns;
	uint64_t numbers[CPUS];

	/* After each flush. */
	size_t blocks;
	uint64_t block_end[MOST_BLOCKS];
	size_t items_end[MOST_BLOCKS];

	uint8_t *bytes;
	size_t size;
} made;

/* What was last read. */
static struct items got;
static struct tb_trace *trace;

static struct item *new_item(struct items *items)
{
	struct item *item = array_push(items);

	if (!item)
		abort();
	return memset(item, 0, sizeof(*item));
}

static void keep_record(struct items *items, const struct tb_record *record)
{
	struct item *item = new_item(items);

	assert_true(record->word_count <= MOST_WORDS);
	item->record = *record;
	item->record.words = NULL;
	memcpy(item->words, record->words, record->word_count * sizeof(uint64_t));
}

static void keep_gap(struct items *items, const struct tb_gap *gap)
{
	struct item *item = new_item(items);

	item->is_gap = true;
	memcpy(&item->gap, gap, offsetof(struct tb_gap, classes) + sizeof(gap->classes));
}

static void end_block(void)
{
	assert_true(recorder_flush(made.recorder));
	made.block_end[made.blocks] = recorder_totals(made.recorder)->bytes;
	made.items_end[made.blocks++] = made.written.count;
}

static void start(bool compress)
{
	strcpy(made.path, "/tmp/tbuf-recording-XXXXXX");
	made.fd = mkstemp(made.path);
	made.sink = plain_sink_new(made.fd);
	made.time_ns = 1000;
	assert_true(meta_init(&made.meta, "made", NULL));
	made.meta.header.tsc_hz = 123456789;
	assert_int_equal(
		recorder_new(&made.meta, made.sink, made.path, compress, &made.recorder, NULL), 0);
	end_block();
}

static void finish(void)
{
	assert_int_equal(recorder_finish(made.recorder, NULL), 0);
	made.size = recorder_totals(made.recorder)->bytes;
	made.bytes = malloc(made.size);
	assert_true(read_at(made.fd, made.bytes, made.size, 0));
}

static void forget(void)
{
	tb_trace_close(trace);
	trace = NULL;
	recorder_free(made.recorder);
	made.sink->close(made.sink);
	meta_free(&made.meta);
	close(made.fd);
	unlink(made.path);
	free(made.written.items);
	free(made.bytes);
	free(got.items);
	memset(&made, 0, sizeof(made));
	memset(&got, 0, sizeof(got));
}

static void add(struct tb_record record)
{
	record.time_ns = made.time_ns;
	record.number = record.flags & TB_RECORD_NO_NUMBER ? 0 : made.numbers[record.cpu];
	made.numbers[record.cpu] += record.slots;
	keep_record(&made.written, &record);
	assert_true(recorder_add(made.recorder, &record));
}

static inline void add_gap(uint32_t cpu, uint64_t count)
{
	struct tb_gap gap = { made.time_ns, made.time_ns, TB_UNKNOWN,  count,
			      cpu,	    TB_GAP_TORN,  TB_CLASS_ALL };

	made.numbers[cpu] += count;
	keep_gap(&made.written, &gap);
	assert_true(recorder_add_gap(made.recorder, &gap));
}

/* Small mostly, so that it compresses, and now and then anything at all. */
static uint64_t some(uint64_t *seed)
{
	return random_below(seed, 8) ? random_below(seed, 4) : random_next(seed);
}

static void add_random(uint64_t *seed, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		bool is_long = !random_below(seed, 10);
		uint64_t words[MOST_WORDS];

		made.time_ns += random_below(seed, random_below(seed, 50) ? 5000 : 1ull << 35);
		for (size_t word = 0; word < MOST_WORDS; word++)
			words[word] = some(seed);
		add((struct tb_record){
			.tsc = made.time_ns * 3 + some(seed),
			.ip = some(seed),
			.ctx = some(seed),
			.words = words,
			.word_count = is_long ? 3 + random_below(seed, MOST_WORDS - 2) : 2,
			.kind = TB_KIND(random_below(seed, 2) ? TB_EV_SWITCH : TB_EV_USER,
					some(seed)),
			.pmc = { some(seed), some(seed) },
			.kclock = some(seed),
			.cpu = random_below(seed, CPUS),
			.flags = some(seed) & (TB_RECORD_HIDDEN | TB_RECORD_LATE | TB_RECORD_NO_IP),
			.slots = is_long ? 3 : 1,
		});
	}
}

static inline void add_thread_event(uint32_t type, uint64_t thread, const char *name)
{
	uint64_t words[4] = { thread };

	pack_bytes(words, 16, name, strlen(name));
	made.time_ns++;
	add((struct tb_record){ .words = words, .word_count = 4, .kind = type, .slots = 2 });
}

static enum tb_next take_record(void *user, const void *record)
{
	if (!(((const struct tb_record *)record)->flags & TB_RECORD_IMPLIED))
		keep_record(user, record);
	return TB_CONTINUE;
}

static enum tb_next take_gap(void *user, const struct tb_gap *gap)
{
	keep_gap(user, gap);
	return TB_CONTINUE;
}

static int read_back_through(enum tb_next (*take)(void *, const void *), uint32_t flags)
{
	struct tb_open_options options = { .size = sizeof(options), .flags = flags };
	struct tb_consumer consumer = {
		.size = sizeof(consumer), .user = &got, .event = take, .gap = take_gap
	};
	int status;

	got.count = 0;
	tb_trace_close(trace);
	trace = NULL;
	status = tb_trace_open(made.path, &options, &trace, NULL);
	if (status)
		return status;
	assert_int_equal(tb_trace_consume(trace, TB_STREAM_ENTRIES, &consumer, NULL), 0);
	return tb_trace_process(trace, NULL);
}

static inline int read_back(uint32_t flags)
{
	return read_back_through(take_record, flags);
}

static bool warned_of(const char *part)
{
	for (size_t i = 0; tb_trace_warning(trace, i); i++)
		if (strstr(tb_trace_warning(trace, i), part))
			return true;
	return false;
}

static void assert_same(size_t got_from, size_t written_from, size_t count)
{
	assert_true(got_from + count <= got.count);
	if (count)
		assert_memory_equal(got.items + got_from, made.written.items + written_from,
				    count * sizeof(struct item));
}

static void flip(uint64_t offset, uint8_t bits)
{
	uint8_t byte = made.bytes[offset] ^ bits;

	assert_true(write_at(made.fd, &byte, 1, offset));
}

static inline void make_small(bool compress)
{
	uint64_t seed = 2;

	start(compress);
	for (int block = 0; block < 3; block++) {
		add_random(&seed, 4);
		end_block();
	}
	finish();
}

#endif
