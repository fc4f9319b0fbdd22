/* The streamer: what it sends and when, as the reader sees it. */
#include "captured.h"
#include "shared/wire.h"

static uint64_t seed;

/* Small, large, repeated and extreme values, so that each form of a value is used. */
static uint64_t any_word(void)
{
	static const uint64_t edges[] = { 0,	      1,	 231,	     232,
					  255,	      256,	 UINT32_MAX, 1ull << 32,
					  1ull << 63, INT64_MAX, UINT64_MAX };

	if (random_below(&seed, 2))
		return edges[random_below(&seed, sizeof(edges) / sizeof(edges[0]))];
	return random_next(&seed) >> random_below(&seed, 64);
}

/* Writes a slot, and then gives it fields that no call of today would. */
static void write_any_slot(unsigned int cpu)
{
	static const uint32_t types[] = { TB_EV_SWITCH, TB_EV_READY, 0x123, 0x3fff, 0x4001 };
	struct tb_entry *slot;
	uint32_t flags =
		(uint32_t)random_next(&seed) & 0xffff0000 & ~(TB_ENTRY_MORE | TB_ENTRY_CONTINUES);

	fake_at(cpu, fake.tsc + (any_word() >> 24));
	tb_event(1);
	slot = fake_slot(cpu, head_of(cpu) - 1);
	slot->kind = types[random_below(&seed, 5)] | (random_below(&seed, 8) ? 0 : flags);
	slot->ip = random_below(&seed, 4) ? 0x8000 + random_below(&seed, 4) : any_word();
	slot->ctx = any_word();
	slot->kclock = (uint32_t)any_word();
	for (int i = 0; i < 2; i++) {
		slot->pmc[i] = (uint32_t)any_word();
		slot->payload[i] = any_word();
	}
	slot->seal = tb_seal(sizeof(uintptr_t), fake_ring(cpu)->salt, slot);
	slot->seal |= random_below(&seed, 8) ? 0 : TB_SEAL_HIDDEN;
}

static size_t take_some(size_t offered)
{
	return random_below(&seed, offered + 1);
}

static size_t take_none(size_t offered)
{
	return offered * 0;
}

static void write_events(unsigned int count)
{
	while (count--) {
		fake.tsc += 10;
		tb_event(1, fake.tsc);
		capture_remember();
	}
}

TEST(the_checksum_is_crc32c)
{
	assert_int_equal(tb_wire_check((const uint8_t *)"123456789", 9), 0xe3069283);
}

TEST(every_field_of_any_slot_arrives_through_a_sink_that_takes_what_it_likes)
{
	for (seed = 1; seed <= 6;) {
		uint64_t round = seed;

		capture_start(fake_config(3, 1024), round % 2 ? TB_STREAM_TEXT : 0);
		capture.appetite = take_some;
		for (int i = 0; i < 900; i++) {
			unsigned int cpu = (unsigned int)random_below(&seed, 3);

			write_any_slot(cpu);
			if (!random_below(&seed, 10))
				tb_event(2, any_word(), any_word(), any_word(), any_word(),
					 any_word(), any_word(), any_word(), any_word());
			assert_in_range(tb_stream_poll(&capture.streamer), 0, 1);
		}
		capture_remember();
		assert_int_equal(tb_stream_flush(&capture.streamer), 0);

		read_capture();
		assert_all_delivered();
		seed = round + 1;
	}
}

TEST(the_header_names_and_strings_arrive)
{
	struct tb_config config = fake_config(2, 64);
	char longest[TB_STRING_MAX + 1] = "key=";

	config.flags = TB_CONFIG_LOW_IS_URGENT;
	capture_start(config, 0);
	memset(longest + 4, 'x', TB_STRING_MAX - 4);
	assert_int_equal(tb_describe(longest), 0);
	tb_name_object(UINTPTR_MAX, "a name that fills all of its room");
	capture_workload(2);

	read_capture();
	assert_true(tb_trace_info(reading.trace)->low_is_urgent);
	assert_int_equal(tb_trace_info(reading.trace)->cpus, 2);
	assert_string_equal(tb_trace_name(reading.trace, TB_NAME_IRQ, 5), "uart");
	assert_string_equal(tb_trace_name(reading.trace, TB_NAME_OBJECT, UINTPTR_MAX),
			    "a name that fills all of its roo");
	assert_string_equal(
		tb_trace_string(reading.trace, TB_STRING_ID(TB_STRING_SIZE(TB_STRING_MAX))),
		"tick %u of %s");
	assert_string_equal(reading.warnings, "");
}

TEST(a_format_longer_than_a_frame_arrives_whole)
{
#define TEN "0123456789"
#define HUNDRED TEN TEN TEN TEN TEN TEN TEN TEN TEN TEN
#define LONG_FORMAT HUNDRED HUNDRED HUNDRED HUNDRED HUNDRED HUNDRED "%d"
	capture_start(fake_config(1, 64), 0);
	capture_tick();
	TB_LOG(LONG_FORMAT, 1);
	capture_remember();
	capture_tick();

	read_capture();
	assert_string_equal(tb_trace_string(reading.trace, 1), LONG_FORMAT);
}

TEST(a_name_given_later_is_sent_at_the_next_tick)
{
	capture_start(fake_config(1, 64), 0);
	capture_workload(2);
	tb_name_object(7, "late");
	capture_tick();

	read_capture();
	assert_string_equal(tb_trace_name(reading.trace, TB_NAME_OBJECT, 7), "late");
}

TEST(entries_gather_until_the_tick_unless_the_ring_is_filling)
{
	size_t size;

	capture_start(fake_config(1, 64), 0);
	capture_tick();
	size = capture.size;
	write_events(15);
	assert_int_equal(tb_stream_poll(&capture.streamer), 0);
	assert_int_equal(capture.size, size);

	write_events(1);
	while (tb_stream_poll(&capture.streamer) > 0)
		continue;
	read_capture();
	assert_int_equal(reading.events, 16);
}

TEST(a_full_sink_holds_up_neither_the_poll_nor_a_writer_and_the_overwritten_are_counted)
{
	capture_start(fake_config(1, 16), 0);
	capture.appetite = take_none;
	for (int i = 0; i < 100; i++) {
		write_events(1);
		assert_int_equal(tb_stream_poll(&capture.streamer), 1);
	}
	capture.appetite = NULL;
	capture_tick();

	read_capture();
	assert_int_equal(reading.events, 16);
	assert_int_equal(reading.lost_by[TB_GAP_OVERWRITTEN], 84);
}

TEST(in_discard_mode_it_frees_the_ring_and_tells_of_drops)
{
	struct tb_config config = fake_config(1, 16);

	config.flags = TB_CONFIG_DISCARD;
	capture_start(config, 0);
	for (int i = 0; i < 10; i++) {
		write_events(16);
		capture_tick();
	}
	write_events(16 + 5);
	capture_tick();

	read_capture();
	assert_int_equal(reading.events, 11 * 16);
	assert_int_equal(reading.lost_by[TB_GAP_DROPPED], 5);
}

TEST(drops_come_after_the_entries_that_filled_the_ring_however_many_frames_those_take)
{
	struct tb_config config = fake_config(1, 512);

	config.flags = TB_CONFIG_DISCARD;
	capture_start(config, 0);
	write_events(512 + 5);
	assert_int_equal(tb_stream_flush(&capture.streamer), 0);

	read_capture();
	assert_int_equal(reading.lost_by[TB_GAP_DROPPED], 5);
	assert_int_equal(reading.events_before_gap, 512);
}

TEST(a_slow_writer_is_waited_for_and_a_dead_one_is_not)
{
	capture_start(fake_config(1, 64), 0);
	write_events(10);
	fake_slot(0, 3)->seal ^= 1;
	fake_slot(0, 6)->seal ^= 1;
	capture_tick();
	capture_tick();
	read_capture();
	assert_int_equal(reading.events, 3);
	assert_int_equal(reading.lost, 0);

	fake_slot(0, 3)->seal ^= 1;
	for (int i = 0; i < 5; i++)
		capture_tick();
	read_capture();
	assert_int_equal(reading.events, 9);
	assert_int_equal(reading.lost_by[TB_GAP_TORN], 1);
}

TEST(cleared_entries_are_not_sent)
{
	capture_start(fake_config(1, 64), 0);
	write_events(2);
	capture_tick();
	write_events(5);
	tb_clear();
	write_events(1);
	capture_tick();

	read_capture();
	assert_int_equal(reading.delivered, 2 + 1 + 1); /* with the TB_EV_RESUME */
	assert_int_equal(reading.lost, 5);
}

TEST(numbers_pass_32_bits)
{
	capture_start(fake_config(1, 64), 0);
	capture.first = (1ull << 32) - 20;
	fake_ring(0)->head.wide = capture.first;
	fake_ring(0)->floor[0] = (uint32_t)capture.first;
	for (int i = 0; i < 4; i++) {
		write_events(10);
		capture_tick();
	}

	read_capture();
	assert_int_equal(reading.events, 40);
	assert_int_equal(reading.next[0], (1ull << 32) + 20);
}

TEST(a_dump_needs_no_clock_and_loses_only_the_torn_entry)
{
	capture_start(fake_config(1, 32), TB_STREAM_TEXT);
	write_events(50);
	fake_slot(0, 40)->tsc++;
	assert_int_equal(tb_stream_dump(&capture.streamer), 0);

	read_capture();
	assert_int_equal(reading.events, 31);
	assert_int_equal(reading.lost_by[TB_GAP_OVERWRITTEN], 18);
	assert_int_equal(reading.lost_by[TB_GAP_TORN], 1);
}

TEST(a_dump_that_interrupts_the_stream_adds_to_it_and_stands_alone_too)
{
	size_t before;

	seed = 3;
	capture_start(fake_config(2, 256), 0);
	capture_workload(4);
	write_events(100);
	capture.appetite = take_some;
	assert_int_equal(tb_stream_poll(&capture.streamer), 1);
	before = capture.size;
	assert_int_equal(tb_stream_dump(&capture.streamer), 0);

	read_capture();
	assert_all_delivered();
	assert_null(strstr(reading.warnings, "boot"));
	read_bytes(capture.bytes + before, capture.size - before, NULL);
	assert_all_delivered();
}

TEST(it_refuses_no_buffer_and_too_few_cursors)
{
	capture_start(fake_config(CAPTURE_CPUS + 1, 8), 0);
	assert_int_equal(tb_stream_poll(&capture.streamer), TB_ERR_NO_ROOM);
	assert_int_equal(tb_stream_dump(&capture.streamer), TB_ERR_NO_ROOM);
	tb_detach();
	assert_int_equal(tb_stream_poll(&capture.streamer), TB_ERR_NO_BUFFER);
	assert_int_equal(tb_stream_flush(&capture.streamer), TB_ERR_NO_BUFFER);
	assert_int_equal(capture.size, 0);
}

RUN_TESTS(
	cmocka_unit_test(the_checksum_is_crc32c),
	cmocka_unit_test(every_field_of_any_slot_arrives_through_a_sink_that_takes_what_it_likes),
	cmocka_unit_test(the_header_names_and_strings_arrive),
	cmocka_unit_test(a_format_longer_than_a_frame_arrives_whole),
	cmocka_unit_test(a_name_given_later_is_sent_at_the_next_tick),
	cmocka_unit_test(entries_gather_until_the_tick_unless_the_ring_is_filling),
	cmocka_unit_test(
		a_full_sink_holds_up_neither_the_poll_nor_a_writer_and_the_overwritten_are_counted),
	cmocka_unit_test(in_discard_mode_it_frees_the_ring_and_tells_of_drops),
	cmocka_unit_test(
		drops_come_after_the_entries_that_filled_the_ring_however_many_frames_those_take),
	cmocka_unit_test(a_slow_writer_is_waited_for_and_a_dead_one_is_not),
	cmocka_unit_test(cleared_entries_are_not_sent), cmocka_unit_test(numbers_pass_32_bits),
	cmocka_unit_test(a_dump_needs_no_clock_and_loses_only_the_torn_entry),
	cmocka_unit_test(a_dump_that_interrupts_the_stream_adds_to_it_and_stands_alone_too),
	cmocka_unit_test(it_refuses_no_buffer_and_too_few_cursors))
