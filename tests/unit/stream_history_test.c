/* The stream of a buffer with a history, which is then its backlog. */
#include "captured.h"
#include "shared/history.h"

#define BLOCKS_IN_8K 17
#define SLOTS_IN_8K 16
#define CLOCK_HZ 168000000u
#define CYCLES_A_US (CLOCK_HZ / 1000000)
#define BAUD 921600u
#define FIFO_BYTES 16u

static uint64_t seed;

/* CPU 0's. */
static struct tb_history *history(void)
{
	return (void *)((char *)tb_buffer() + tb_buffer()->string_offset +
			tb_buffer()->string_bytes);
}

static struct tb_block_head *block_at(uint32_t index)
{
	return (void *)((char *)history() + tb_history_blocks_offset(history()) +
			index * history()->block_bytes);
}

static void start_history(uint32_t cpus, uint32_t blocks, uint32_t config_flags, uint32_t flags)
{
	struct tb_config config = fake_config(cpus, SLOTS_IN_8K);

	config.flags = config_flags;
	capture_blocks = blocks;
	capture_start(config, flags);
	seed = 1;
}

#define REMEMBERED(call)            \
	do {                        \
		call;               \
		capture_remember(); \
	} while (0)

static void write_events(unsigned int count)
{
	while (count--) {
		fake.tsc += 10;
		REMEMBERED(tb_event(1, fake.tsc % 7));
	}
}

/* A UART with 8N1 framing, whose FIFO empties by the fake clock. */
static uint64_t line_free_at; /* in cycles, times the baud rate */

static size_t take_as_uart(size_t offered)
{
	const uint64_t byte_time = 10ull * CLOCK_HZ;
	uint64_t now = fake.tsc * BAUD;
	size_t taken = 0;

	if (line_free_at < now)
		line_free_at = now;
	for (; taken < offered && line_free_at - now < FIFO_BYTES * byte_time; taken++)
		line_free_at += byte_time;
	return taken;
}

static void pass_cycles(uint64_t least)
{
	fake.tsc += least + random_below(&seed, least / 4);
}

/*
 * Twelve events in each millisecond: a tick, and two conversions that each wake one of six tasks.
 */
static void run_motor_step(uint64_t us, uintptr_t background)
{
	uintptr_t task = 0x20001000 + 0x80 * (us / 500 % 6);

	if (us % 1000 == 0) {
		REMEMBERED(tb_irq_enter(15));
		pass_cycles(200);
		REMEMBERED(tb_irq_exit(15));
	}
	if (us % 500 == 100) {
		REMEMBERED(tb_irq_enter(34));
		pass_cycles(300);
		REMEMBERED(tb_ready(task));
		pass_cycles(100);
		REMEMBERED(tb_irq_exit(34));
		pass_cycles(100);
		REMEMBERED(tb_switch(background, 0, TB_PREEMPTED, task, 4));
		pass_cycles(1500);
		REMEMBERED(tb_switch(task, 4, TB_WAIT_SLEEP, background, 0));
	}
}

/*
 * For 2.2 s, which takes in two descriptions. Idle, which sends, is starved for 10 ms in each 70.
 */
static void stream_motor(uint32_t slots, uint32_t blocks, uint32_t config_flags)
{
	struct tb_config config = fake_config(1, slots);

	config.tsc_hz = CLOCK_HZ;
	config.names = 12;
	config.flags = config_flags;
	capture_blocks = blocks;
	capture_start(config, 0);
	capture.appetite = take_as_uart;
	line_free_at = 0;
	seed = 1;
	for (uintptr_t i = 0; i < 12; i++)
		tb_name_object(0x20001000 + 0x80 * i, "a task or a queue");

	for (uint64_t us = 0; us < 2200000; us += 20) {
		bool starved = us % 70000 >= 60000;

		assert_true(fake.tsc <= us * CYCLES_A_US);
		fake.tsc = us * CYCLES_A_US;
		run_motor_step(us, starved ? 0x20002000 : 0);
		while (!starved && tb_stream_poll(&capture.streamer) > 0 &&
		       line_free_at < fake.tsc * BAUD + (FIFO_BYTES - 1) * 10ull * CLOCK_HZ)
			continue;
	}
	capture.appetite = NULL;
	assert_int_equal(tb_stream_flush(&capture.streamer), 0);
	read_capture();
}

TEST(at_921600_baud_12000_events_a_second_survive_10_ms_with_no_poll_in_8_kb)
{
	for (int discard = 0; discard < 2; discard++) {
		stream_motor(SLOTS_IN_8K, BLOCKS_IN_8K, discard ? TB_CONFIG_DISCARD : 0);
		assert_int_equal(reading.events, 12 * 2200);
		assert_all_delivered();
		assert_int_equal(reading.lost_by[TB_GAP_DROPPED], 0);
		assert_null(strstr(reading.warnings, "frames"));
	}

	/*
	 * The greatest ring that fits 8 KB holds 64 of the 120 events of each of the 31 episodes.
	 */
	stream_motor(64, 0, 0);
	assert_true(reading.lost_by[TB_GAP_OVERWRITTEN] >= 31 * (120 - 64));
	assert_int_equal(reading.delivered + reading.lost, 12 * 2200);
}

TEST(a_block_that_is_not_full_goes_out_at_each_tick_and_no_byte_of_it_twice)
{
	size_t first_size = 0;

	start_history(1, 4, 0, 0);
	capture_tick();
	for (uint64_t i = 1; i <= 25; i++) {
		size_t before = capture.size;

		write_events(1);
		capture_tick();
		read_capture();
		assert_int_equal(reading.events, i);
		first_size = i == 3 ? capture.size - before : first_size;
		assert_true(i <= 3 || capture.size - before <= first_size + 4);
	}
	assert_int_equal(history()->opened, 1);
}

TEST(a_full_block_does_not_wait_for_the_tick)
{
	start_history(1, 4, 0, 0);
	capture_tick();
	while (history()->opened < 2)
		write_events(1);
	while (tb_stream_poll(&capture.streamer) > 0)
		continue;

	read_capture();
	assert_int_equal(reading.events, block_at(1)->first);
}

static size_t take_some(size_t offered)
{
	return random_below(&seed, offered + 1);
}

static void write_mixed(uint32_t cpus, unsigned int ids)
{
	uintptr_t id = 0x20000000 + 64 * random_below(&seed, ids);

	fake_at((unsigned int)random_below(&seed, cpus), fake.tsc + random_below(&seed, 300000));
	switch (random_below(&seed, 5)) {
	case 0:
		tb_switch(fake.context[fake.cpu], 1, TB_PREEMPTED, id, 1);
		break;
	case 1:
		TB_LOG("%u of %s", (unsigned int)id, "a line that needs several slots");
		break;
	case 2:
		tb_irq_enter(15);
		tb_irq_exit(15);
		break;
	default:
		tb_ready(id);
	}
	capture_remember();
}

/* The ids outnumber the sites, so sites are replaced while blocks wait. */
TEST(every_slot_of_several_cpus_arrives_while_sites_come_and_go)
{
	for (uint32_t round = 0; round < 8; round++) {
		uint32_t cpus = 1 + round % 4;

		start_history(cpus, round < 4 ? 5 : 0, 0, round % 2 ? TB_STREAM_TEXT : 0);
		capture.appetite = take_some;
		for (int i = 0; i < 4000; i++) {
			write_mixed(cpus, 200);
			for (int polls = 0; polls < 400 && tb_stream_poll(&capture.streamer);
			     polls++)
				continue;
		}
		assert_int_equal(tb_stream_flush(&capture.streamer), 0);

		read_capture();
		assert_all_delivered();
		assert_null(strstr(reading.warnings, "frames"));
	}
}

TEST(a_line_that_falls_behind_loses_the_oldest_blocks_or_in_discard_mode_the_newest_events)
{
	uint64_t oldest;

	start_history(1, 4, 0, 0);
	write_events(5);
	capture_tick();
	write_events(1000);
	while (tb_pack() > 0)
		continue;
	oldest = block_at((history()->newest + 1) % 4)->first;
	capture_tick();
	read_capture();
	assert_int_equal(reading.lost_by[TB_GAP_OVERWRITTEN], oldest - 5);
	assert_int_equal(reading.events_before_gap, 5);
	assert_int_equal(reading.events, 5 + 1005 - oldest);

	start_history(1, 4, TB_CONFIG_DISCARD, 0);
	for (int i = 0; i < 3; i++) {
		write_events(1000);
		capture_tick();
	}
	read_capture();
	assert_int_equal(reading.delivered, slots_written());
	assert_true(reading.events > 3 * 3 * 50);
	assert_int_equal(reading.lost_by[TB_GAP_DROPPED], 3000 - (slots_written() - 2));
	assert_int_equal(reading.events_before_gap, reading.events);
}

TEST(a_slow_line_under_overload_still_delivers_and_counts_the_rest)
{
	start_history(2, 3, 0, 0);
	capture.appetite = take_some;
	for (int i = 0; i < 12000; i++) {
		write_mixed(2, 12);
		if (i % 4 == 0)
			tb_stream_poll(&capture.streamer);
	}
	assert_int_equal(tb_stream_flush(&capture.streamer), 0);

	read_capture();
	assert_int_equal(reading.delivered + reading.lost, slots_written());
	assert_in_range(reading.delivered, 1000, slots_written() - 1000);
}

TEST(a_thread_created_in_the_backlog_behind_a_loss_is_created_once)
{
	start_history(1, 4, 0, 0);
	write_events(1000);
	REMEMBERED(tb_thread_create(0x20001000, "late", 1));
	write_events(1);
	capture_tick();

	read_capture();
	assert_true(reading.lost_by[TB_GAP_OVERWRITTEN] > 0);
	assert_int_equal(reading.delivered + reading.lost, slots_written());
	assert_int_equal(reading.implied, 0);
}

TEST(cleared_entries_are_not_delivered)
{
	start_history(1, 4, 0, 0);
	write_events(2);
	capture_tick();
	write_events(101);
	tb_clear();
	write_events(1);
	capture_tick();

	read_capture();
	assert_int_equal(reading.delivered, 2 + 1 + 1); /* with the TB_EV_RESUME */
	assert_int_equal(reading.lost_by[TB_GAP_CLEARED], 101);
}

TEST(a_slot_that_holds_the_packer_up_delays_the_rest_for_a_few_ticks_only)
{
	start_history(1, 4, 0, 0);
	write_events(5);
	fake_slot(0, 4)->seal ^= 1;
	write_events(3);
	for (int i = 0; i < 5; i++)
		capture_tick();
	read_capture();
	assert_int_equal(reading.events, 7);

	write_events(100);
	capture_tick();
	read_capture();
	assert_int_equal(reading.events, 107);
	assert_int_equal(reading.lost_by[TB_GAP_TORN], 1);
	assert_int_equal(reading.lost, 1);
}

TEST(a_dump_has_the_history_and_what_waits_in_the_ring_behind_a_torn_slot)
{
	size_t before;

	start_history(1, 8, 0, 0);
	write_events(100);
	capture_tick();
	write_events(101);
	fake_slot(0, 200)->seal ^= 1;
	write_events(10);
	before = capture.size;
	assert_int_equal(tb_stream_dump(&capture.streamer), 0);

	read_capture();
	assert_int_equal(reading.events, 210);
	assert_int_equal(reading.lost_by[TB_GAP_TORN], 1);
	assert_string_equal(reading.warnings, "");
	read_bytes(capture.bytes + before, capture.size - before, NULL);
	assert_int_equal(reading.events, 210);
	assert_int_equal(reading.lost_by[TB_GAP_TORN], 1);
}

/* Drops what a tick sends from the capture. */
static void lose_tick(void)
{
	size_t size = capture.size;

	capture_tick();
	capture.size = size;
}

TEST(a_lost_part_of_an_open_block_comes_again_with_the_description)
{
	start_history(2, 4, 0, 0);
	for (int tick = 0; tick < 140; tick++) {
		fake.cpu = tick / 4 % 2;
		write_events(tick % 4 == 0);
		if (tick == 8)
			lose_tick();
		capture_tick();

		/* Until then, the slots that cannot be read are counted. */
		if (tick == 17) {
			read_capture();
			assert_int_equal(reading.lost_by[TB_GAP_MISSING], 2);
		}
	}

	read_capture();
	assert_all_delivered();
}

TEST(a_lost_site_costs_none_of_the_later_blocks_that_use_it)
{
	for (uint32_t blocks = 0; blocks <= 4; blocks += 4) {
		start_history(1, blocks, 0, 0);
		capture_tick();
		for (int tick = 0; tick < 140; tick++) {
			for (int i = 0; i < 12; i++) {
				fake.tsc += 10;
				REMEMBERED(tb_ready(0x20001000));
			}
			if (tick)
				capture_tick();
			else
				lose_tick();
		}

		read_capture();
		assert_int_equal(reading.delivered + reading.lost, 140 * 12);
		assert_in_range(reading.lost_by[TB_GAP_MISSING], 12, blocks ? 244 / 3 : 12);
	}
}

RUN_TESTS(
	cmocka_unit_test(at_921600_baud_12000_events_a_second_survive_10_ms_with_no_poll_in_8_kb),
	cmocka_unit_test(a_block_that_is_not_full_goes_out_at_each_tick_and_no_byte_of_it_twice),
	cmocka_unit_test(a_full_block_does_not_wait_for_the_tick),
	cmocka_unit_test(every_slot_of_several_cpus_arrives_while_sites_come_and_go),
	cmocka_unit_test(
		a_line_that_falls_behind_loses_the_oldest_blocks_or_in_discard_mode_the_newest_events),
	cmocka_unit_test(a_slow_line_under_overload_still_delivers_and_counts_the_rest),
	cmocka_unit_test(a_thread_created_in_the_backlog_behind_a_loss_is_created_once),
	cmocka_unit_test(cleared_entries_are_not_delivered),
	cmocka_unit_test(a_slot_that_holds_the_packer_up_delays_the_rest_for_a_few_ticks_only),
	cmocka_unit_test(a_dump_has_the_history_and_what_waits_in_the_ring_behind_a_torn_slot),
	cmocka_unit_test(a_lost_part_of_an_open_block_comes_again_with_the_description),
	cmocka_unit_test(a_lost_site_costs_none_of_the_later_blocks_that_use_it))
