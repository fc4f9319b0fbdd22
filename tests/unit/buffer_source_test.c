/* Reading a buffer that is live, stale, shrinking or scribbled on. */
#include <string.h>
#include <unistd.h>

#include "port/fake.h"
#include "reader/trace/trace_state.h"
#include "reading.h"
#include "unit.h"

static const char *path;

static void write_at_ns(unsigned int cpu, uint64_t from_ns, uint64_t count)
{
	for (uint64_t i = 0; i < count; i++) {
		fake_at(cpu, from_ns + i);
		tb_event(1, from_ns + i);
	}
}

TEST(a_stale_head_is_overruled_by_the_numbers)
{
	const struct reading *r;

	path = fake_start(fake_config(1, 16));
	write_at_ns(0, 0, 50);
	fake_ring(0)->head.wide = 21;
	r = read_trace(path);
	assert_int_equal(r->entries.count, 16);
	assert_int_equal(r->entries.items[15].number, 49);
	assert_true(reading_says(r, "data cache"));
}

TEST(half_a_stale_slot_costs_that_entry_alone)
{
	const struct reading *r;
	struct tb_entry old;

	path = fake_start(fake_config(1, 16));
	write_at_ns(0, 0, 16);
	old = *fake_slot(0, 3);
	write_at_ns(0, 16, 8);
	memcpy(fake_slot(0, 19)->pmc, old.pmc, sizeof(old) / 2);
	r = read_trace(path);
	assert_int_equal(r->entries.count, 15);
	assert_int_equal(r->gaps.items[1].cause, TB_GAP_TORN);
	assert_int_equal(r->gaps.items[1].from_ns, 18);
	assert_int_equal(r->gaps.items[1].until_ns, 20);
}

TEST(drops_are_counted_in_their_place)
{
	struct tb_config config = fake_config(1, 8);
	const struct reading *r;

	config.flags = TB_CONFIG_DISCARD;
	path = fake_start(config);
	write_at_ns(0, 0, 13);
	fake_ring(0)->tail = 3;
	write_at_ns(0, 100, 4);

	/*
	 * 8 fit and 5 are dropped. Three slots then take the note of that and 2 more; 2 are
	 * dropped.
	 */
	r = read_trace(path);
	assert_int_equal(r->gaps.count, 3);
	assert_int_equal(r->gaps.items[1].count, 5);
	assert_int_equal(r->gaps.items[1].from_ns, 7);
	assert_int_equal(r->gaps.items[1].until_ns, 100);
	assert_int_equal(r->gaps.items[2].count, 2);
	assert_int_equal(r->gaps.items[2].until_ns, TB_UNKNOWN);
}

TEST(a_count_of_drops_stops_before_it_wraps_and_is_then_a_lower_bound)
{
	struct tb_config config = fake_config(1, 8);
	const uint32_t limit = 1u << 31;
	const struct reading *r;

	config.flags = TB_CONFIG_DISCARD;
	path = fake_start(config);
	write_at_ns(0, 0, 8);
	fake_ring(0)->dropped = limit - 2;
	write_at_ns(0, 100, 1);
	assert_int_equal(read_trace(path)->gaps.count, 1);

	write_at_ns(0, 200, 5);
	r = read_trace(path);
	assert_int_equal(r->gaps.count, 2);
	assert_int_equal(r->gaps.items[0].count, limit);
	assert_int_equal(r->gaps.items[1].count, TB_UNKNOWN);

	/*
	 * Once the ring has noted them it counts again: 3 slots take the note and 2 of 6 entries.
	 */
	fake_ring(0)->tail = 3;
	write_at_ns(0, 300, 6);
	r = read_trace(path);
	assert_int_equal(r->gaps.items[r->gaps.count - 1].count, 4);
}

struct follower {
	struct tb_trace *trace;
	void (*act)(struct follower *follower);
	int rests;
	uint64_t times[8];
	size_t count;
	uint32_t flags;
};

static enum tb_next note(void *user, const void *event)
{
	const struct tb_record *record = event;
	struct follower *follower = user;

	follower->times[follower->count++ % COUNT_OF(follower->times)] = record->time_ns;
	follower->flags |= record->flags;
	return TB_CONTINUE;
}

static enum tb_next rest(void *user)
{
	struct follower *follower = user;

	follower->act(follower);
	if (++follower->rests == 6)
		tb_trace_stop(follower->trace);
	return TB_CONTINUE;
}

static int follow(struct follower *follower, struct tb_error *error)
{
	struct tb_open_options options = { .size = sizeof(options), .flags = TB_OPEN_FOLLOW };
	struct tb_consumer consumer = {
		.size = sizeof(consumer), .user = follower, .event = note, .idle = rest
	};
	int status;

	assert_int_equal(tb_trace_open(path, &options, &follower->trace, error), TB_OK);
	assert_int_equal(tb_trace_consume(follower->trace, TB_STREAM_ENTRIES, &consumer, error),
			 TB_OK);
	status = tb_trace_process(follower->trace, error);
	tb_trace_close(follower->trace);
	return status;
}

static void write_on_both(struct follower *follower)
{
	if (follower->rests == 1) {
		write_at_ns(0, 30, 1);
		write_at_ns(1, 40, 1);
		write_at_ns(0, 50, 1);
	}
}

TEST(a_cpu_that_writes_just_after_it_was_drained_is_merged_in_order)
{
	static const uint64_t expected[] = { 10, 20, 30, 40, 50 };
	struct follower follower = { .act = write_on_both };

	path = fake_start(fake_config(3, 16));
	write_at_ns(0, 10, 1);
	write_at_ns(1, 20, 1);
	assert_int_equal(follow(&follower, NULL), TB_OK);
	assert_int_equal(follower.count, 5);
	assert_memory_equal(follower.times, expected, sizeof(expected));
	assert_int_equal(follower.flags & TB_RECORD_LATE, 0);
}

static void write_behind(struct follower *follower)
{
	if (follower->count == 1 && !fake_ring(1)->head.wide)
		write_at_ns(1, 5, 1);
}

TEST(an_entry_behind_the_merge_is_delivered_and_flagged_late)
{
	struct follower follower = { .act = write_behind };

	path = fake_start(fake_config(2, 16));
	write_at_ns(0, 10, 1);
	assert_int_equal(follow(&follower, NULL), TB_OK);
	assert_int_equal(follower.count, 2);
	assert_int_equal(follower.times[1], 5);
	assert_true(follower.flags & TB_RECORD_LATE);
}

#define BURST 4000

static void write_a_burst(struct follower *follower)
{
	if (follower->rests == 1)
		write_at_ns(0, 100, BURST);
	/* One rest may come before the silent CPU is known to have nothing older. */
	if (follower->rests == 3)
		assert_int_equal(follower->count, 1 + BURST);
}

TEST(a_follower_does_not_rest_on_a_backlog_beside_a_silent_cpu)
{
	struct follower follower = { .act = write_a_burst };

	path = fake_start(fake_config(2, 4096));
	write_at_ns(0, 10, 1);
	assert_int_equal(follow(&follower, NULL), TB_OK);
	assert_int_equal(follower.count, 1 + BURST);
}

#define CHASED_SLOTS 1024
#define CHASED_READS 2000

static ssize_t (*read_at_rest)(struct memory *, uint64_t, void *, size_t, struct tb_error *);
static struct tb_trace *chased;
static int chased_reads;
static uint64_t got_while_chased;

/* A writer that gets a few entries in before each of the reader's looks. */
static ssize_t read_behind_a_writer(struct memory *memory, uint64_t address, void *bytes,
				    size_t size, struct tb_error *error)
{
	if (++chased_reads < CHASED_READS)
		write_at_ns(0, fake_ring(0)->head.wide, 4);
	else
		tb_trace_stop(chased);
	return read_at_rest(memory, address, bytes, size, error);
}

static enum tb_next lap_the_reader(void *user, const struct tb_record *record)
{
	struct memory *memory = chased->source->region->memory;

	(void)user;
	if (record->number == 0) {
		write_at_ns(0, 1, 2 * CHASED_SLOTS);
		read_at_rest = memory->read;
		memory->read = read_behind_a_writer;
	}
	got_while_chased += chased_reads && chased_reads < CHASED_READS;
	return TB_CONTINUE;
}

TEST(a_lapped_follower_gets_away_from_the_writer_at_its_heels)
{
	struct tb_open_options options = { .size = sizeof(options), .flags = TB_OPEN_FOLLOW };
	const struct tb_cpu_info *cpu;

	path = fake_start(fake_config(1, CHASED_SLOTS));
	write_at_ns(0, 0, 1);
	assert_int_equal(tb_trace_open(path, &options, &chased, NULL), TB_OK);
	assert_int_equal(tb_trace_on_entries(chased, TB_FIRST_PASS, lap_the_reader, NULL, NULL),
			 TB_OK);
	assert_int_equal(tb_trace_process(chased, NULL), TB_OK);

	cpu = tb_trace_cpu(chased, 0);
	assert_int_equal(cpu->delivered + cpu->lost, fake_ring(0)->head.wide);
	assert_in_range(got_while_chased, 3 * CHASED_READS, UINT32_MAX);
	tb_trace_close(chased);
}

static void cut_the_file(struct follower *follower)
{
	(void)follower;
	assert_int_equal(truncate(path, 0), 0);
}

static void scribble_on_the_header(struct follower *follower)
{
	(void)follower;
	tb_buffer()->slots = 1u << 27;
}

TEST(a_buffer_that_shrinks_or_changes_shape_ends_with_a_message)
{
	void (*const acts[])(struct follower *) = { cut_the_file, scribble_on_the_header };

	for (size_t i = 0; i < COUNT_OF(acts); i++) {
		struct follower follower = { .act = acts[i] };
		struct tb_error error;

		path = fake_start(fake_config(2, 16));
		write_at_ns(0, 10, 3);
		assert_int_equal(follow(&follower, &error), TB_E_INPUT);
		assert_non_null(strstr(error.message, "while it was being read"));
		assert_int_equal(follower.count, 3);
	}
}

TEST(a_damaged_name_is_reported)
{
	struct tb_entry *record;

	path = fake_start(fake_config(1, 16));
	tb_name_irq(5, "uart");
	record = (struct tb_entry *)(tb_buffer() + 1);
	assert_int_equal(record->number, TB_CLAIM_LIVE);
	record->ctx ^= 1;
	assert_true(reading_says(read_trace(path), "record 0 of the name table is damaged"));
}

TEST(events_from_a_cpu_with_no_ring_are_reported)
{
	path = fake_start(fake_config(2, 16));
	write_at_ns(1, 10, 1);
	write_at_ns(2, 20, 3);
	assert_true(reading_says(read_trace(path), "3 events came from a CPU that has no ring"));
}

static void write_at_second(unsigned int cpu, uint32_t second)
{
	fake.kclock = second * 1000;
	write_at_ns(cpu, second * 1000000ull, 1);
}

static void write_seconds_apart(struct follower *follower)
{
	if (follower->rests == 1) {
		/* The ring with the later entry is read first. */
		write_at_second(2, 2);
		write_at_second(1, 6);
	}
}

TEST(a_cpu_that_starts_while_the_follower_lags_is_placed_in_the_past)
{
	static const uint64_t expected[] = { 1000000000, 2000000000, 6000000000 };
	struct follower follower = { .act = write_seconds_apart };
	struct tb_config config = fake_config(3, 16);

	config.tsc_bits = 32;
	config.tsc_hz = 1000000;
	config.kclock_hz = 1000;
	path = fake_start(config);
	write_at_second(0, 1);
	assert_int_equal(follow(&follower, NULL), TB_OK);
	assert_int_equal(follower.count, 3);
	assert_memory_equal(follower.times, expected, sizeof(expected));
}

RUN_TESTS(cmocka_unit_test(a_stale_head_is_overruled_by_the_numbers),
	  cmocka_unit_test(half_a_stale_slot_costs_that_entry_alone),
	  cmocka_unit_test(drops_are_counted_in_their_place),
	  cmocka_unit_test(a_cpu_that_writes_just_after_it_was_drained_is_merged_in_order),
	  cmocka_unit_test(an_entry_behind_the_merge_is_delivered_and_flagged_late),
	  cmocka_unit_test(a_follower_does_not_rest_on_a_backlog_beside_a_silent_cpu),
	  cmocka_unit_test(a_lapped_follower_gets_away_from_the_writer_at_its_heels),
	  cmocka_unit_test(a_buffer_that_shrinks_or_changes_shape_ends_with_a_message),
	  cmocka_unit_test(a_damaged_name_is_reported),
	  cmocka_unit_test(a_count_of_drops_stops_before_it_wraps_and_is_then_a_lower_bound),
	  cmocka_unit_test(events_from_a_cpu_with_no_ring_are_reported),
	  cmocka_unit_test(a_cpu_that_starts_while_the_follower_lags_is_placed_in_the_past))
