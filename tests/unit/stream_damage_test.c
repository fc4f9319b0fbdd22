/*
 * What a line, a console or a reset does to a stream. Every reading checks each entry against what
 * was written, so no test here can pass with a made-up one.
 */
#include "captured.h"
#include "reader/source/stream/decode.h"
#include "reader/source/stream/deframe.h"

#define MOST_SLOTS_A_FRAME 16 /* in capture_workload() */

static uint8_t changed[CAPTURE_BYTES];

/* Beside TB_STREAM_TEXT. */
#define WITH_HISTORY 0x2u
#define ALL_FORMS (TB_STREAM_TEXT | WITH_HISTORY)

static void short_stream(uint32_t form)
{
	capture_blocks = form & WITH_HISTORY ? 4 : 0;
	capture_start(fake_config(2, 64), form & TB_STREAM_TEXT);
	capture_blocks = 0;
	capture_workload(3);
	assert_int_equal(tb_stream_flush(&capture.streamer), 0);
}

/* Reads the capture with `removed` bytes at `at` replaced by others. */
static void read_spliced(size_t at, size_t removed, const void *added, size_t count)
{
	memcpy(changed, capture.bytes, at);
	memcpy(changed + at, added, count);
	memcpy(changed + at + count, capture.bytes + at + removed, capture.size - at - removed);
	read_bytes(changed, capture.size - removed + count, NULL);
}

/* The description comes twice, so one fault costs two frames at the most, and all are counted. */
static void assert_little_lost(void)
{
	assert_int_equal(reading.status, 0);
	assert_int_equal(reading.delivered + reading.lost, slots_written());
	assert_in_range(reading.lost, 0, 2 * MOST_SLOTS_A_FRAME);
	if (reading.lost)
		assert_says(reading.warnings, "damaged");
}

TEST(a_stream_cut_at_any_byte_gives_what_came_before_or_after)
{
	for (uint32_t flags = 0; flags <= ALL_FORMS; flags++) {
		uint64_t before = 0, after = UINT64_MAX, joined = 0;

		short_stream(flags);
		for (size_t cut = 0; cut <= capture.size; cut++) {
			read_bytes(capture.bytes, cut, NULL);
			assert_true(reading.events >= before);
			before = reading.events;

			read_bytes(capture.bytes + cut, capture.size - cut, NULL);
			assert_true(reading.events <= after);
			after = reading.events;
			if (reading.events) {
				assert_int_equal(reading.delivered + reading.lost, slots_written());
				joined++;
			}
		}
		assert_int_equal(before, 2 * (1 + 3 * 6));
		assert_true(joined > capture.size / 2);
	}
}

TEST(a_byte_flipped_dropped_or_inserted_anywhere_costs_only_its_frame)
{
	uint64_t seed = 1;

	for (uint32_t flags = 0; flags <= ALL_FORMS; flags++) {
		uint64_t harmed = 0;

		short_stream(flags);
		for (size_t at = 0; at < capture.size; at++) {
			uint8_t flipped =
				capture.bytes[at] ^ (uint8_t)(1 << random_below(&seed, 8));
			uint8_t inserted = (uint8_t)random_next(&seed);

			read_spliced(at, 1, &flipped, 1);
			assert_little_lost();
			harmed += reading.lost > 0;
			read_spliced(at, 1, "", 0);
			assert_little_lost();
			read_spliced(at, 0, &inserted, 1);
			assert_little_lost();
		}

		/* The flush sends a history's open blocks again. */
		if (!(flags & WITH_HISTORY))
			assert_true(harmed > capture.size / 4);
	}
}

TEST(a_reader_that_joins_late_gets_names_strings_and_clocks_and_keeps_what_came_first)
{
	size_t joined;
	uint64_t missed;

	capture_start(fake_config(1, 64), 0);
	capture_workload(1);
	missed = slots_written();
	joined = capture.size - 3;
	for (int i = 0; i < 140; i++) {
		tb_ready(0x20001000);
		capture_remember();
		capture_tick();
	}

	read_bytes(capture.bytes + joined, capture.size - joined, NULL);
	assert_int_equal(reading.events, 140);
	assert_int_equal(reading.lost_by[TB_GAP_MISSING], missed);
	assert_int_equal(tb_trace_info(reading.trace)->last_ns, newest(0).tsc);
	assert_string_equal(tb_trace_thread(reading.trace, 0, 0x20001000)->name, "worker");
	assert_string_equal(tb_trace_name(reading.trace, TB_NAME_IRQ, 5), "uart");
	assert_string_equal(tb_trace_string(reading.trace, 1), "tick %u of %s");
	assert_string_equal(reading.console, "");

	read_bytes(capture.bytes + joined, 100, NULL);
	assert_int_equal(reading.status, TB_E_INPUT);
	assert_says(reading.error.message, "none with the header");
}

TEST(text_anywhere_in_a_binary_stream_is_passed_on_and_costs_nothing)
{
	static const char text[] = "U-Boot {2.0}\r\nadc: 17\n";

	short_stream(0);
	for (size_t at = 0; at <= capture.size; at += 3) {
		read_spliced(at, 0, text, sizeof(text) - 1);
		assert_all_delivered();
		assert_string_equal(reading.console, "U-Boot {2.0}\nadc: 17\n");
		assert_string_equal(reading.warnings, "");
	}
}

TEST(text_anywhere_in_a_text_stream_is_passed_on_and_costs_at_most_its_frame)
{
	static const char text[] = "adc: 17 \xc2\xb5V\n";

	short_stream(TB_STREAM_TEXT);
	for (size_t at = 0; at <= capture.size; at += 3) {
		read_spliced(at, 0, text, sizeof(text) - 1);
		assert_little_lost();
		assert_says(reading.console, text);
	}
}

TEST(a_dump_is_found_after_a_long_boot_log)
{
	capture_start(fake_config(1, 64), TB_STREAM_TEXT);
	while (capture.size < 200000)
		capture_add("[    1.000000] a driver has started\n", 36);
	capture_workload(2);

	read_capture();
	assert_all_delivered();
}

/* Adds a CR to each LF, eats XON, XOFF and NUL, doubles 0xff, and sends flow control of its own. */
static size_t pass_through_console(uint8_t mask)
{
	size_t size = 0;

	for (size_t i = 0; i < capture.size; i++) {
		uint8_t byte = capture.bytes[i] & mask;

		if (i % 50 == 0)
			changed[size++] = i % 100 ? 0x11 : 0x13;
		if (byte == '\n' || byte == 0xff)
			changed[size++] = byte == '\n' ? '\r' : byte;
		if (byte && byte != 0x11 && byte != 0x13)
			changed[size++] = byte;
	}
	return size;
}

TEST(both_forms_survive_a_console_that_changes_line_ends_and_eats_flow_control)
{
	for (uint32_t flags = 0; flags <= TB_STREAM_TEXT; flags++) {
		capture_start(fake_config(4, 64), flags);
		capture_workload(100);
		read_bytes(changed, pass_through_console(0xff), NULL);
		assert_all_delivered();
		assert_string_equal(reading.warnings, "");
	}
}

TEST(a_seven_bit_console_is_diagnosed_and_the_text_form_survives_it)
{
	short_stream(0);
	read_bytes(changed, pass_through_console(0x7f), NULL);
	assert_int_equal(reading.status, TB_E_INPUT);
	assert_says(reading.error.message, "TB_STREAM_TEXT");

	short_stream(TB_STREAM_TEXT);
	read_bytes(changed, pass_through_console(0x7f), NULL);
	assert_all_delivered();
}

/* Puts `inserted` in at that column of every line, and again at each multiple of it. */
static void read_with_insertions(size_t columns, const char *inserted)
{
	size_t size = 0, column = 0;

	for (size_t i = 0; i < capture.size; i++) {
		column = capture.bytes[i] == '\n' ? 0 : column + 1;
		if (column && column % columns == 0)
			for (const char *at = inserted; *at; at++)
				changed[size++] = (uint8_t)*at;
		changed[size++] = capture.bytes[i];
	}
	read_bytes(changed, size, NULL);
}

TEST(line_breaks_and_timestamps_within_text_frames_cost_nothing)
{
	static const char *const insertions[] = {
		"\n",
		"\r\n",
		" \r",
		"[10:15:01.001] ",
		"\r\n[Tue Dec 29 10:15:01 2026] ",
		"10:15:01.001 -> ",
		"\n2026-12-29 10:15:01,001 ",
		"\n2026-12-29T10:15:01Z ",
		"\033[0m\033[K",
	};

	short_stream(TB_STREAM_TEXT);
	for (size_t i = 0; i < sizeof(insertions) / sizeof(*insertions); i++) {
		for (size_t columns = 40; columns < 140; columns += 9) {
			read_with_insertions(columns, insertions[i]);
			assert_all_delivered();
			assert_string_equal(reading.warnings, "");
		}
	}
	read_with_insertions(2, "\n");
	assert_all_delivered();
}

TEST(a_terminal_that_spoils_every_long_line_is_diagnosed)
{
	capture_start(fake_config(1, 64), TB_STREAM_TEXT);
	capture_workload(8);
	capture_tick();
	read_with_insertions(60, "\nmore ");
	assert_int_equal(reading.status, TB_E_INPUT);
	assert_says(reading.error.message, "wraps or shortens long lines");
}

/* Two boots alike in identity, clock and tag. The second writes the same and more. */
static size_t two_boots(unsigned int first_ticks, unsigned int second_ticks)
{
	size_t first_size;

	capture_start(fake_config(1, 64), 0);
	capture_workload(first_ticks);
	first_size = capture.size;
	capture_boot(fake_config(1, 64), 0);
	capture_workload(second_ticks);
	return first_size;
}

TEST(two_boots_are_two_traces)
{
	two_boots(3, 5);
	read_capture();
	assert_int_equal(reading.events, 1 + 3 * 6);
	assert_says(reading.warnings, "holds 2 boots, and this is boot 1; --boot chooses");

	read_bytes(capture.bytes, capture.size, "2");
	assert_int_equal(reading.events, 1 + 5 * 6);
	assert_says(reading.warnings, "this is boot 2");

	read_bytes(capture.bytes, capture.size, "3");
	assert_int_equal(reading.status, TB_E_USAGE);
	assert_says(reading.error.message, "from 1 to 2");
}

TEST(a_reset_is_seen_though_the_first_frames_after_it_are_lost)
{
	size_t reset = two_boots(20, 40);

	for (size_t lost = 1; lost < reset - 100; lost += 37) {
		read_spliced(reset, lost, "", 0);
		assert_int_equal(reading.events, 1 + 20 * 6);
		assert_says(reading.warnings, "holds 2 boots");
	}
}

/* A board with no entropy starts each boot alike, to the cycle, until some input differs. */
TEST(a_reset_is_seen_though_the_boots_begin_alike_and_the_line_loses_more_than_the_first_sent)
{
	for (uint64_t delay = 1; delay <= 20; delay++) {
		size_t reset = 0;
		size_t kept;

		capture_start(fake_config(1, 64), 0);
		for (unsigned int boot = 0; boot < 2; boot++) {
			reset = capture.size;
			capture_boot(fake_config(1, 64), 0);
			capture_tick();
			fake.tsc += boot * delay;
			capture_workload(boot ? 260 : 70);
		}

		/* Half of the second boot is long enough for its header to come round. */
		kept = (capture.size - reset) / 2;
		assert_true(kept > reset);
		memmove(capture.bytes + reset, capture.bytes + capture.size - kept, kept);
		read_bytes(capture.bytes, reset + kept, "2");
		assert_says(reading.warnings, "holds 2 boots");
		assert_true(reading.events > 0 && reading.lost_by[TB_GAP_MISSING] > 70 * 6);
	}
}

TEST(only_a_flush_proves_that_every_cpu_has_sent_all)
{
	size_t described;

	capture_start(fake_config(2, 64), 0);
	capture_workload(2);
	described = capture.size;
	tb_name_object(7, "calls for a description");
	capture_workload(1);
	assert_true(capture.size - described > 200);
	read_capture();
	assert_all_delivered();
	assert_true(reading.open_ends > 0);

	assert_int_equal(tb_stream_flush(&capture.streamer), 0);
	read_capture();
	assert_int_equal(reading.open_ends, 0);
}

TEST(starting_the_buffer_again_is_a_new_boot)
{
	capture_start(fake_config(1, 64), 0);
	capture_workload(2);
	fake_start(fake_config(1, 64));
	capture_workload(3);

	read_bytes(capture.bytes, capture.size, "2");
	assert_all_delivered();
}

TEST(the_undescribed_tail_of_an_earlier_boot_is_passed_over)
{
	size_t reset = two_boots(6, 3);

	read_bytes(capture.bytes + reset - 200, capture.size - reset + 200, NULL);
	assert_all_delivered();
	assert_says(reading.warnings, "boot 1 ends before its header");
}

/* Adds a text frame with a good checksum, spelled here as the documentation has it. */
static void add_frame(const uint8_t *body, size_t size)
{
	uint8_t frame[TB_WIRE_FRAME_BYTES + 1] = { 0 };
	uint32_t check = tb_wire_check(body, size);

	memcpy(frame, body, size);
	for (int i = 0; i < 4; i++)
		frame[size++] = (uint8_t)(check >> 8 * i);
	capture_add("{tb:", 4);
	for (size_t bit = 0; bit < size * 8; bit += 6) {
		unsigned int pair = (unsigned int)frame[bit / 8] << 8 | frame[bit / 8 + 1];

		capture_add(&TB_WIRE_TEXT_SYMBOLS[pair >> (10 - bit % 8) & 63], 1);
	}
	capture_add("}\n", 2);
}

TEST(another_version_is_refused_by_name)
{
	capture_start(fake_config(1, 64), 0);
	add_frame((const uint8_t[]){ 3 << 5, 0, 0, 0 }, 4);
	read_bytes(capture.bytes, capture.size, NULL);
	assert_int_equal(reading.status, TB_E_UNSUPPORTED);
	assert_says(reading.error.message, "version 3");
}

/* Adds a frame of either version, with a tag of zeros. */
static void add_body(uint32_t first_byte, uint32_t sequence, const uint8_t *body, size_t size)
{
	uint8_t frame[TB_WIRE_FRAME_BYTES] = { (uint8_t)first_byte };
	bool version_1 = first_byte >> TB_WIRE_VERSION_SHIFT == 1;
	size_t at = version_1 ? 3 : 1;

	frame[at++] = (uint8_t)(sequence | 0x80);
	frame[at++] = (uint8_t)(sequence >> 7);
	at += version_1 ? 0 : tb_wire_tag_bytes(sequence);
	memcpy(frame + at, body, size);
	add_frame(frame, at + size);
}

/* Starts a capture with the runtime's header, whose body is the same in both versions. */
static void start_with_header(uint32_t cpus, uint32_t version)
{
	static struct deframer deframer;
	const uint8_t *at = capture.bytes;
	struct stream_frame frame;

	capture_start(fake_config(cpus, 64), 0);
	capture_tick();
	assert_true(deframe(&deframer, &at, at + capture.size));
	assert_true(decode_frame(&frame, deframer.frame, deframer.frame_size));
	capture.size = 0;
	add_body(version << TB_WIRE_VERSION_SHIFT | TB_WIRE_HEADER, 0, frame.bytes + frame.at,
		 frame.size - frame.at);
}

/* The two entries of the examples in docs/stream-format.md. Returns the check of their block. */
static uint32_t expect_two_ready_events(void)
{
	struct tb_entry ready = { .kind = TB_EV_READY, .ip = 0x100, .kclock = 7 };
	uint32_t check = fake_ring(0)->salt;

	for (int i = 0; i < 2; i++) {
		ready.tsc = i ? 1020 : 1000;
		ready.payload[0] = i ? 6 : 5;
		ready.number = (uint32_t)i;
		capture.written[0][i] = ready;
		check = tb_block_check(check,
				       tb_seal(sizeof(uintptr_t), fake_ring(0)->salt, &ready));
	}
	return check;
}

/* Each after a frame of a type that its version does not have. */
TEST(the_documented_examples_decode)
{
	const uint8_t slots[] = { 0x00, 0x00, 0x00, 0x00, 0xd0, 0x01, 0x11, 0x0e,
				  0x80, 0x04, 0xd0, 0x0f, 0x15, 0x10, 0x28, 0x16 };
	const uint8_t sites[] = { 0x00, 0x00, 0x11, 0x80, 0x04, 0x0a, 0x00 };
	uint8_t block[] = {
		0x00, 0x00, 0x00, 0x00, 0x02, 0x00, 0x00, 0x00, 0x00, 0x00, 0,	  0,
		0,    0,    0x80, 0xa0, 0x0f, 0x40, 0x0e, 0x80, 0x50, 0x00, 0x04, 0x02
	};
	uint32_t check;

	start_with_header(1, 1);
	expect_two_ready_events();
	add_body(0x25, 1, sites, sizeof(sites) - 1);
	add_body(0x2c, 2, slots, sizeof(slots));
	read_capture();
	assert_int_equal(reading.events, 2);
	assert_string_equal(reading.warnings, "");

	start_with_header(1, 2);
	check = expect_two_ready_events();
	for (int i = 0; i < 4; i++)
		block[10 + i] = (uint8_t)(check >> 8 * i);
	add_body(0x47, 1, slots, sizeof(slots));
	add_body(0x45, 2, sites, sizeof(sites));
	add_body(0x4c, 3, block, sizeof(block));
	read_capture();
	assert_int_equal(reading.events, 2);
	assert_string_equal(reading.warnings, "");
}

static void read_nonsense(uint32_t version)
{
	uint64_t seed = 7;
	char path[64];
	int fd = memfd_create("nonsense", 0);

	start_with_header(2, version);
	add_body(version << TB_WIRE_VERSION_SHIFT | TB_WIRE_ROUND, 1, changed, 0);
	for (unsigned int i = 128; i < 4000; i++) {
		uint8_t body[256];

		for (size_t at = 0; at < sizeof(body); at++)
			body[at] = (uint8_t)(random_next(&seed) >> random_below(&seed, 8) & 0xff) >>
				   random_below(&seed, 8);
		body[0] &= 1;
		add_body(version << TB_WIRE_VERSION_SHIFT | TB_WIRE_AGAIN | (1 + i % 5), i, body,
			 random_below(&seed, i % 3 ? 24 : sizeof(body)));
	}

	assert_int_equal(write(fd, capture.bytes, capture.size), capture.size);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	reading_open(path, 0, NULL);
	assert_int_equal(tb_trace_process(reading.trace, NULL), 0);
	assert_says(reading.warnings, "frames were damaged");
	close(fd);
}

TEST(frames_of_nonsense_with_good_checksums_are_counted_and_do_no_harm)
{
	read_nonsense(1);
	read_nonsense(2);
}

RUN_TESTS(
	cmocka_unit_test(a_stream_cut_at_any_byte_gives_what_came_before_or_after),
	cmocka_unit_test(a_byte_flipped_dropped_or_inserted_anywhere_costs_only_its_frame),
	cmocka_unit_test(
		a_reader_that_joins_late_gets_names_strings_and_clocks_and_keeps_what_came_first),
	cmocka_unit_test(text_anywhere_in_a_binary_stream_is_passed_on_and_costs_nothing),
	cmocka_unit_test(text_anywhere_in_a_text_stream_is_passed_on_and_costs_at_most_its_frame),
	cmocka_unit_test(a_dump_is_found_after_a_long_boot_log),
	cmocka_unit_test(both_forms_survive_a_console_that_changes_line_ends_and_eats_flow_control),
	cmocka_unit_test(a_seven_bit_console_is_diagnosed_and_the_text_form_survives_it),
	cmocka_unit_test(line_breaks_and_timestamps_within_text_frames_cost_nothing),
	cmocka_unit_test(a_terminal_that_spoils_every_long_line_is_diagnosed),
	cmocka_unit_test(two_boots_are_two_traces),
	cmocka_unit_test(a_reset_is_seen_though_the_first_frames_after_it_are_lost),
	cmocka_unit_test(
		a_reset_is_seen_though_the_boots_begin_alike_and_the_line_loses_more_than_the_first_sent),
	cmocka_unit_test(only_a_flush_proves_that_every_cpu_has_sent_all),
	cmocka_unit_test(starting_the_buffer_again_is_a_new_boot),
	cmocka_unit_test(the_undescribed_tail_of_an_earlier_boot_is_passed_over),
	cmocka_unit_test(another_version_is_refused_by_name),
	cmocka_unit_test(the_documented_examples_decode),
	cmocka_unit_test(frames_of_nonsense_with_good_checksums_are_counted_and_do_no_harm))
