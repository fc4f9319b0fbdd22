/* What the source gdb: leaves behind, against a mock with the habits of each real server. */
#include "gdb_fixture.h"

#define PAGE_BYTES 4096u
#define VIRTUAL 0xffffffc000200000u
#define LATE_EVENTS 10

static const struct gdb_personality *const probes[] = { &gdb_pyocd, &gdb_probe_rs, &gdb_st_util,
							&gdb_black_magic };

#define PROBES (sizeof(probes) / sizeof(probes[0]))

static void prepare_as(const struct gdb_personality *personality)
{
	prepare();
	server.personality = personality;
	server.announces = personality == &gdb_qemu;
	server.packet_size = personality == &gdb_qemu ? 0x1000 : 0;
	server.on_pty = personality == &gdb_black_magic;
	server.scan = "swdp_scan";
}

static void assert_unharmed(void)
{
	assert_string_equal(reading.error.message, "");
	assert_false(server.exited);
	assert_false(server.demcr_cleared);
	assert_false(server.attached);
	assert_false(server.physical);
}

TEST(a_running_target_runs_on_behind_each_probe_and_a_warning_says_so)
{
	static const size_t read_bytes[] = { 1016, 2040, 8184, 504 };

	for (size_t i = 0; i < PROBES; i++) {
		prepare_as(probes[i]);
		read_target(SETTINGS(AT_ADDRESS));
		assert_unharmed();
		assert_all_delivered();
		assert_true(server.running);
		assert_says(reading.warnings, "so it is left running");
		if (probes[i] == &gdb_st_util)
			assert_says(reading.warnings, "unless it has --no-reset");
		assert_int_equal(server.no_ack,
				 probes[i] == &gdb_pyocd || probes[i] == &gdb_probe_rs);
		assert_in_range(server.longest_read, 504, read_bytes[i]);
	}
}

TEST(a_target_said_to_be_halted_stays_so_or_a_warning_says_who_resumes_it)
{
	for (size_t i = 0; i < PROBES; i++) {
		prepare_as(probes[i]);
		read_target(SETTINGS(AT_ADDRESS, "target", "halted"));
		assert_unharmed();
		assert_all_delivered();
		assert_int_equal(server.running, probes[i] != &gdb_probe_rs);
		assert_int_equal(strstr(reading.warnings, "resumes it when tbuf disconnects") !=
					 NULL,
				 server.running);
	}
}

TEST(a_pyocd_that_persists_keeps_its_options)
{
	prepare_as(&gdb_pyocd);
	server.persists = true;
	read_target(SETTINGS(AT_ADDRESS));
	assert_unharmed();
	assert_false(server.keeps_debug_on);
}

static void log_more(struct gdb_server *resumed)
{
	for (int i = 0; i < LATE_EVENTS && resumed->resumes == 1; i++) {
		fake.tsc += 10;
		tb_event(2, i);
	}
	if (resumed->resumes == 1)
		capture_remember();
}

static uint64_t events_wanted;

static enum tb_next stop_when_all_came(void *user)
{
	if (((struct reading *)user)->events >= events_wanted)
		tb_trace_stop(reading.trace);
	return TB_CONTINUE;
}

static void follow_until_more_came(const char *const *settings)
{
	events_wanted = 2 * (1 + 8 * 6) + 1 + LATE_EVENTS;
	gdb_server_start(&server);
	reading_open(server.source, TB_OPEN_FOLLOW, settings);
	reading_process(stop_when_all_came);
	hang_up();
	assert_unharmed();
	assert_int_equal(reading.events, events_wanted);
	assert_true(server.running);
}

TEST(following_sees_new_events_behind_each_probe)
{
	for (size_t i = 0; i < PROBES; i++) {
		prepare_as(probes[i]);
		server.on_resume = log_more;
		follow_until_more_came(SETTINGS(AT_ADDRESS));
		if (probes[i] == &gdb_pyocd)
			assert_int_equal(server.resumes, 1);
	}
}

TEST(a_write_after_the_target_has_run_halts_it_behind_each_probe)
{
	struct tb_record record = { .cpu = 1, .number = 4, .slots = 1 };

	for (size_t i = 0; i < PROBES; i++) {
		prepare_as(probes[i]);
		gdb_server_start(&server);
		reading_open(server.source, TB_OPEN_WRITE, SETTINGS(AT_ADDRESS));
		reading_process(NULL);
		assert_int_equal(tb_trace_hide(reading.trace, &record, true, NULL), 0);
		hang_up();
		assert_unharmed();
		assert_true(entry_at(1, 4).seal & TB_SEAL_HIDDEN);
		assert_true(server.running);
	}
}

TEST(a_black_magic_probe_tries_jtag_after_swd_and_says_if_there_is_no_target)
{
	prepare_as(&gdb_black_magic);
	server.scan = "jtag_scan";
	read_target(SETTINGS(AT_ADDRESS));
	assert_unharmed();
	assert_all_delivered();

	prepare_as(&gdb_black_magic);
	server.scan = NULL;
	read_target(SETTINGS(AT_ADDRESS));
	assert_says(reading.error.message, "finds no target by SWD or JTAG");

	reading_open("gdb:/dev/null", 0, SETTINGS(AT_ADDRESS));
	assert_says(reading.error.message, "is not a serial port");
}

TEST(a_reply_after_the_timeout_fails_and_leaves_all_as_it_was)
{
	const struct gdb_personality *const kinds[] = { &gdb_probe_rs, &gdb_qemu };

	for (size_t i = 0; i < 2; i++) {
		prepare_as(kinds[i]);
		server.slow_read = 4;
		server.slow_ms = 1500;
		read_target(SETTINGS("address", "0x20004000", "timeout", "1"));
		assert_says(reading.error.message, "took over 1 s to answer");
		assert_null(strstr(reading.error.message, "halted"));
		assert_true(server.running);
		assert_false(server.physical || server.exited);
	}
}

TEST(a_reply_that_outlasts_the_grace_too_finds_a_resume_behind_it)
{
	prepare();
	server.slow_read = 2;
	server.slow_ms = 12500;
	read_target(SETTINGS("address", "0x20004000", "timeout", "1"));
	assert_says(reading.error.message, "the target may be left halted");
	assert_true(server.running);
}

TEST(a_server_that_hangs_up_on_a_held_target_gets_a_word_on_its_state)
{
	prepare();
	server.lifetime = 2;
	read_target(SETTINGS(AT_ADDRESS));
	assert_says(reading.error.message, "the target may be left halted");
}

static uint8_t frames[16 * PAGE_BYTES];

static void copy_into_frames(void)
{
	const uint8_t *buffer = (const uint8_t *)tb_buffer();
	size_t size = TB_REGION_BYTES(2, SLOTS, fake_config(2, SLOTS).names,
				      fake_config(2, SLOTS).string_bytes);

	assert_true(size <= sizeof(frames));
	for (size_t i = 0; i < size; i++)
		frames[i ^ PAGE_BYTES] = buffer[i];
}

static void log_more_into_frames(struct gdb_server *resumed)
{
	log_more(resumed);
	copy_into_frames();
}

TEST(under_qemu_scattered_pages_are_followed_after_they_are_unmapped)
{
	prepare_as(&gdb_qemu);
	copy_into_frames();
	server.memory = frames;
	server.size = sizeof(frames);
	server.virtual_address = VIRTUAL;
	server.on_resume = log_more_into_frames;
	follow_until_more_came(SETTINGS(PATIENT, "address", "0xffffffc000200000"));
}

TEST(under_qemu_a_search_of_physical_memory_touches_only_ram)
{
	prepare_as(&gdb_qemu);
	server.virtual_address = VIRTUAL;
	read_target(SETTINGS(PATIENT, "scan", "0x20000000+1M"));
	assert_unharmed();
	assert_all_delivered();

	prepare_as(&gdb_qemu);
	server.virtual_address = VIRTUAL;
	read_target(SETTINGS(PATIENT, "address", "0x10000000"));
	assert_says(reading.error.message, "give its physical RAM with --scan");
	assert_true(server.running);
	assert_false(server.physical);
}

RUN_TESTS(cmocka_unit_test(a_running_target_runs_on_behind_each_probe_and_a_warning_says_so),
	  cmocka_unit_test(a_target_said_to_be_halted_stays_so_or_a_warning_says_who_resumes_it),
	  cmocka_unit_test(a_pyocd_that_persists_keeps_its_options),
	  cmocka_unit_test(following_sees_new_events_behind_each_probe),
	  cmocka_unit_test(a_write_after_the_target_has_run_halts_it_behind_each_probe),
	  cmocka_unit_test(a_black_magic_probe_tries_jtag_after_swd_and_says_if_there_is_no_target),
	  cmocka_unit_test(a_reply_after_the_timeout_fails_and_leaves_all_as_it_was),
	  cmocka_unit_test(a_reply_that_outlasts_the_grace_too_finds_a_resume_behind_it),
	  cmocka_unit_test(a_server_that_hangs_up_on_a_held_target_gets_a_word_on_its_state),
	  cmocka_unit_test(under_qemu_scattered_pages_are_followed_after_they_are_unmapped),
	  cmocka_unit_test(under_qemu_a_search_of_physical_memory_touches_only_ram))
