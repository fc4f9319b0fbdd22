/* The RTT sink, against a probe that knows only the published layout. */
#include "unit.h"

#include <string.h>
#include <tbuf/rtt.h>

#include "port/fake.h"

#define SECOND 1000000000ull
#define MS 1000000ull
#define UP 3

struct probe_channel {
	const char *name;
	uint8_t *ring;
	uint32_t size, write, read, flags;
};

struct probe_block {
	char id[16];
	int32_t up_count, down_count;
	struct probe_channel up[UP], down[2];
};

static struct tb_rtt rtt;
static struct {
	uint8_t before[8], bytes[61], after[8];
} ring;
static struct probe_block application;
static uint8_t console[16];
static const uint8_t filler[100];

static void initialise_application(void)
{
	application = (struct probe_block){ "SEGGER RTT", UP, 2 };
	application.up[0] = (struct probe_channel){ "Terminal", console, sizeof(console), 3, 1 };
}

static struct probe_channel *start_alone(void)
{
	struct probe_block *block;

	fake_start(fake_config(1, 16));
	memset(&rtt, 0xa5, sizeof(rtt));
	assert_int_equal(tb_rtt_start(&rtt, ring.bytes, sizeof(ring.bytes)), 0);
	block = memmem(&rtt, sizeof(rtt), "SEGGER RTT\0\0\0\0\0", 16);
	assert_non_null(block);
	assert_int_equal(block->up_count, 1);
	assert_int_equal(block->down_count, 0);
	return block->up;
}

static int start_beside(void)
{
	fake_start(fake_config(1, 16));
	return tb_rtt_start_in(&rtt, &application, ring.bytes, sizeof(ring.bytes));
}

static size_t drain(struct probe_channel *channel, uint8_t *bytes, size_t most)
{
	size_t count = 0;

	for (; count < most && channel->read != channel->write; count++) {
		bytes[count] = channel->ring[channel->read];
		channel->read = (channel->read + 1) % channel->size;
	}
	return count;
}

static void carries(struct probe_channel *channel, const char *text)
{
	uint8_t got[64] = { 0 };

	assert_int_equal(tb_rtt_sink(&rtt, (const uint8_t *)text, strlen(text)), strlen(text));
	assert_string_equal(channel->name, "tbuf");
	drain(channel, got, sizeof(got) - 1);
	assert_string_equal((char *)got, text);
}

/* Offers ten bytes each millisecond. Returns the first at which they are taken, or `until`. */
static uint64_t first_taken(uint64_t from, uint64_t until)
{
	for (; from < until; from++) {
		fake_at(0, from * MS);
		if (tb_rtt_sink(&rtt, filler, 10))
			break;
	}
	return from;
}

static void fill(void)
{
	assert_int_equal(tb_rtt_sink(&rtt, filler, sizeof(filler)), sizeof(ring.bytes) - 1);
}

TEST(every_byte_arrives_once_and_in_order)
{
	struct probe_channel *channel = start_alone();
	uint64_t seed = 1;
	size_t sent = 0, received = 0;

	while (received < 100000) {
		uint8_t bytes[80];
		size_t size = random_below(&seed, sizeof(bytes));
		size_t room = sizeof(ring.bytes) - 1 - (sent - received);

		for (size_t i = 0; i < size; i++)
			bytes[i] = (uint8_t)((sent + i) % 251);
		assert_int_equal(tb_rtt_sink(&rtt, bytes, size), size < room ? size : room);
		sent += size < room ? size : room;

		size = drain(channel, bytes, random_below(&seed, sizeof(bytes)));
		for (size_t i = 0; i < size; i++)
			assert_int_equal(bytes[i], received++ % 251);
	}
	assert_memory_equal(ring.before, filler, sizeof(ring.before));
	assert_memory_equal(ring.after, filler, sizeof(ring.after));
}

TEST(offsets_outside_the_ring_cause_no_store_outside_it)
{
	struct probe_channel *channel = start_alone();

	channel->write = sizeof(ring.bytes);
	assert_int_equal(tb_rtt_sink(&rtt, (const uint8_t *)"lost", 4), 0);
	carries(channel, "one");
	channel->read = 1000;
	assert_int_equal(tb_rtt_sink(&rtt, (const uint8_t *)"lost", 4), 0);
	carries(channel, "two");
	assert_memory_equal(ring.after, filler, sizeof(ring.after));
}

TEST(beside_an_application_it_takes_the_last_free_channel_and_changes_nothing_else)
{
	struct probe_block expected;

	initialise_application();
	expected = application;
	memset(&rtt, 0, sizeof(rtt));
	assert_int_equal(start_beside(), 2);
	carries(&application.up[2], "hello");
	expected.up[2] = application.up[2];
	assert_memory_equal(&application, &expected, sizeof(expected));
	assert_null(memmem(&rtt, sizeof(rtt), "SEGGER", 6));
}

TEST(after_a_warm_reset_it_takes_the_same_channel)
{
	initialise_application();
	application.up[2].ring = console;
	assert_int_equal(start_beside(), 1);
	application.up[2].ring = NULL;
	assert_int_equal(start_beside(), 1);
	assert_null(application.up[2].ring);
}

TEST(it_waits_for_the_application_to_initialise_its_block_and_survives_a_second_time)
{
	static const struct probe_block untouched;

	application = untouched;
	assert_int_equal(start_beside(), TB_ERR_NO_BUFFER);
	assert_int_equal(tb_rtt_sink(&rtt, filler, 1), 0);
	assert_memory_equal(&application, &untouched, sizeof(untouched));

	initialise_application();
	carries(&application.up[2], "first");
	initialise_application();
	carries(&application.up[2], "second");
}

TEST(it_yields_a_channel_that_the_application_takes)
{
	const struct probe_channel taken = { "theirs", console, sizeof(console) };

	initialise_application();
	start_beside();
	application.up[2] = taken;
	carries(&application.up[1], "moved");

	application.up[1] = taken;
	application.up[0].ring = NULL;
	assert_int_equal(tb_rtt_sink(&rtt, filler, 1), 0);
	assert_int_equal(start_beside(), TB_ERR_NO_ROOM);
	assert_memory_equal(&application.up[1], &taken, sizeof(taken));
	assert_memory_equal(&application.up[2], &taken, sizeof(taken));
}

TEST(a_ring_that_holds_nothing_is_refused)
{
	assert_int_equal(tb_rtt_start(&rtt, ring.bytes, 1), TB_ERR_ARGUMENT);
	assert_int_equal(tb_rtt_start(&rtt, NULL, 64), TB_ERR_ARGUMENT);
	assert_int_equal(tb_rtt_sink(&rtt, filler, 7), 7);
}

TEST(with_no_probe_it_drops_after_two_seconds_and_until_one_reads)
{
	struct probe_channel *channel = start_alone();

	fill();
	assert_int_equal(first_taken(500, 9000), 2500);
	assert_int_equal(first_taken(2501, 9000), 2501);
	assert_int_equal(channel->write, sizeof(ring.bytes) - 1);

	channel->read = channel->write;
	carries(channel, "back");
	fill();
	assert_int_equal(first_taken(3000, 9000), 5000);
}

TEST(a_channel_that_the_probe_set_to_block_drops_nothing)
{
	start_alone()->flags = 2;
	fill();
	assert_int_equal(first_taken(0, 9000), 9000);
}

TEST(a_clock_that_steps_back_does_not_cut_the_wait_short)
{
	start_alone();
	fill();
	for (int i = 0; i < 1000; i++)
		assert_int_equal(first_taken(10, 12), 12);
}

TEST(a_dump_returns_with_no_probe_and_a_stopped_clock)
{
	static struct tb_streamer streamer;
	struct tb_config config = fake_config(1, 64);
	struct tb_stream_cursor cursor;
	struct probe_channel *channel = start_alone();

	config.tsc_hz = 32768;
	fake_start(config);
	for (uint32_t i = 0; i < 64; i++)
		tb_irq_enter(i * 1000);
	tb_stream_start(&streamer, &cursor, 1, tb_rtt_sink, &rtt, 0);
	assert_int_equal(tb_stream_dump(&streamer), 0);
	assert_int_equal(channel->write, sizeof(ring.bytes) - 1);
}

RUN_TESTS(cmocka_unit_test(every_byte_arrives_once_and_in_order),
	  cmocka_unit_test(offsets_outside_the_ring_cause_no_store_outside_it),
	  cmocka_unit_test(
		  beside_an_application_it_takes_the_last_free_channel_and_changes_nothing_else),
	  cmocka_unit_test(after_a_warm_reset_it_takes_the_same_channel),
	  cmocka_unit_test(
		  it_waits_for_the_application_to_initialise_its_block_and_survives_a_second_time),
	  cmocka_unit_test(it_yields_a_channel_that_the_application_takes),
	  cmocka_unit_test(a_ring_that_holds_nothing_is_refused),
	  cmocka_unit_test(with_no_probe_it_drops_after_two_seconds_and_until_one_reads),
	  cmocka_unit_test(a_channel_that_the_probe_set_to_block_drops_nothing),
	  cmocka_unit_test(a_clock_that_steps_back_does_not_cut_the_wait_short),
	  cmocka_unit_test(a_dump_returns_with_no_probe_and_a_stopped_clock))
