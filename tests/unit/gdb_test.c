/* The source gdb:, against a server of the test's own. */
#include <signal.h>

#include "gdb_fixture.h"

TEST(reads_the_same_whatever_the_servers_habits)
{
	for (unsigned int habits = 0; habits < 16; habits++) {
		static const size_t sizes[] = { 0, 0x47, 0x1000 };

		prepare();
		server.run_lengths = habits & 1;
		server.binary = habits & 2;
		server.short_reads = habits & 4;
		server.noisy = habits & 8;
		server.packet_size = server.binary ? 0x200 : sizes[habits % 3];
		read_target(SETTINGS(AT_ADDRESS));

		assert_string_equal(reading.error.message, "");
		assert_all_delivered();
		assert_true(server.running);
		assert_int_equal(server.runs_sent > 0, server.run_lengths);
		assert_int_equal(server.escapes_sent > 0, server.binary);
	}
}

TEST(a_scan_passes_over_memory_that_is_not_there)
{
	prepare();
	read_target(SETTINGS(PATIENT, "scan", "0x20000000+1M"));
	assert_all_delivered();

	prepare();
	read_target(SETTINGS(PATIENT, "scan", "0x10000000+64K"));
	assert_int_equal(reading.status, TB_E_INPUT);
	assert_says(reading.error.message, "no trace buffer");
	assert_true(server.running);
}

TEST(an_error_reply_costs_only_the_slots_that_it_covers)
{
	prepare();
	server.hole = ADDRESS + (uint64_t)((uint8_t *)fake_slot(0, 3) - server.memory);
	server.hole_size = sizeof(struct tb_entry);
	read_target(SETTINGS(AT_ADDRESS));
	assert_int_equal(reading.lost, 1);
	assert_int_equal(reading.delivered, slots_written() - 1);
}

TEST(a_halted_target_stays_halted_unless_it_is_said_to_have_run)
{
	prepare();
	server.running = false;
	read_target(SETTINGS(AT_ADDRESS));
	assert_all_delivered();
	assert_int_equal(server.resumes, 0);
	assert_says(reading.warnings, "--target running");

	prepare();
	server.announces = false;
	read_target(SETTINGS(AT_ADDRESS, "target", "running"));
	assert_true(server.running);
}

TEST(a_target_that_connecting_interrupted_runs_on_unless_it_is_said_to_be_halted)
{
	for (int said = 0; said < 2; said++) {
		prepare();
		server.announces = false;
		server.signal = SIGINT;
		read_target(SETTINGS(AT_ADDRESS, said ? "target" : NULL, "halted"));
		assert_all_delivered();
		assert_int_equal(server.running, !said);
		assert_int_equal(strstr(reading.warnings, "it is left running") != NULL, !said);
	}
}

TEST(a_target_said_to_be_halted_is_written_with_no_halt_though_its_server_gives_no_signal)
{
	struct tb_record record = { .cpu = 1, .number = 4, .slots = 1 };

	prepare();
	server.running = false;
	server.signal = 0;
	gdb_server_start(&server);
	reading_open(server.source, TB_OPEN_WRITE, SETTINGS(AT_ADDRESS, "target", "halted"));
	assert_int_equal(tb_trace_hide(reading.trace, &record, true, NULL), 0);
	hang_up();
	assert_true(entry_at(1, 4).seal & TB_SEAL_HIDDEN);
	assert_int_equal(server.resumes, 0);
}

TEST(a_qemu_that_announces_nothing_is_asked_through_its_monitor)
{
	static const struct {
		const char *version, *status;
		bool ran;
	} cases[] = {
		{ "10.0.2\r\n", "VM status: paused\r\n", true },
		{ "8.2.2\r\n", "VM status: paused (prelaunch)\r\n", false },
		{ "8.0.4\r\n", "VM status: paused\r\n", false },
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
		prepare();
		server.announces = false;
		server.personality = &gdb_qemu;
		server.qemu_version = cases[i].version;
		server.qemu_status = cases[i].status;
		read_target(SETTINGS(AT_ADDRESS));
		assert_all_delivered();
		assert_int_equal(server.running, cases[i].ran);
	}
}

TEST(a_server_that_reads_a_running_target_never_has_it_halted)
{
	prepare();
	server.announces = false;
	server.reads_running = true;
	server.signal = 0;
	read_target(SETTINGS(AT_ADDRESS));
	assert_all_delivered();
	assert_true(server.running);
	assert_int_equal(server.resumes, 0);
}

#define RUNS 5
#define EVENTS_A_RUN 10

static uint64_t bytes_before_runs;
static uint64_t events_wanted;

static void run_a_while(struct gdb_server *resumed)
{
	if (resumed->resumes == 1)
		bytes_before_runs = resumed->bytes_read;
	for (int i = 0; i < EVENTS_A_RUN && resumed->resumes <= RUNS; i++) {
		fake.tsc += 10;
		tb_event(2, i);
	}
	if (resumed->resumes <= RUNS)
		capture_remember();
}

static void run_to_a_breakpoint(struct gdb_server *resumed)
{
	run_a_while(resumed);
	if (resumed->resumes == RUNS)
		gdb_server_break(resumed);
}

static enum tb_next stop_when_all_came(void *user)
{
	if (((struct reading *)user)->events >= events_wanted)
		tb_trace_stop(reading.trace);
	return TB_CONTINUE;
}

static void follow_target(void (*on_resume)(struct gdb_server *resumed))
{
	prepare();
	events_wanted = 2 * (1 + 8 * 6) + 1 + RUNS * EVENTS_A_RUN;
	server.on_resume = on_resume;
	gdb_server_start(&server);
	reading_open(server.source, TB_OPEN_FOLLOW, SETTINGS(AT_ADDRESS));
	reading_process(stop_when_all_came);
	hang_up();
	assert_int_equal(reading.events, events_wanted);
}

TEST(following_lets_the_target_run_and_reads_only_what_is_new)
{
	follow_target(run_a_while);
	assert_true(server.running);

	/* A look may take the header, the heads and the tables; the rings are four times those. */
	assert_true(server.bytes_read - bytes_before_runs < server.resumes * server.size / 4);
}

static unsigned int events_while_halted;

/* The server acknowledges "c" before it acts on it, hence the wait. */
static enum tb_next wait_for_the_target_to_run(void *user, const void *event)
{
	for (int ms = 0;
	     !events_while_halted && !__atomic_load_n(&server.running, __ATOMIC_RELAXED); ms++) {
		events_while_halted += ms == 30000;
		usleep(1000);
	}
	return reading_event(user, event);
}

TEST(a_consumer_that_blocks_never_keeps_the_target_halted)
{
	struct tb_consumer consumer = { .size = sizeof(consumer),
					.user = &reading,
					.event = wait_for_the_target_to_run,
					.idle = stop_when_all_came };

	prepare();
	events_wanted = 2 * (1 + 8 * 6) + 1 + RUNS * EVENTS_A_RUN;
	server.on_resume = run_a_while;
	gdb_server_start(&server);
	reading_open(server.source, TB_OPEN_FOLLOW, SETTINGS(AT_ADDRESS));
	assert_int_equal(tb_trace_consume(reading.trace, TB_STREAM_ENTRIES, &consumer, NULL), 0);
	assert_int_equal(tb_trace_process(reading.trace, NULL), 0);
	hang_up();
	assert_int_equal(reading.events, events_wanted);
	assert_int_equal(events_while_halted, 0);
}

static void finish_the_write(struct gdb_server *resumed)
{
	if (resumed->resumes == 2)
		fake_slot(0, 5)->seal ^= 1;
}

TEST(a_writer_that_was_halted_in_mid_write_is_let_finish)
{
	prepare();
	fake_slot(0, 5)->seal ^= 1;
	server.on_resume = finish_the_write;
	read_target(SETTINGS(AT_ADDRESS));
	assert_all_delivered();
}

TEST(a_target_that_stops_by_itself_is_not_resumed)
{
	follow_target(run_to_a_breakpoint);
	assert_false(server.running);
	assert_says(reading.warnings, "stopped by itself");
}

TEST(an_entry_is_hidden_through_the_server)
{
	struct tb_record record = { .cpu = 1, .number = 4, .slots = 1 };

	prepare();
	gdb_server_start(&server);
	reading_open(server.source, TB_OPEN_WRITE, SETTINGS(AT_ADDRESS));
	assert_int_equal(tb_trace_hide(reading.trace, &record, true, NULL), 0);
	hang_up();
	assert_true(entry_at(1, 4).seal & TB_SEAL_HIDDEN);
	assert_true(server.running);
}

static void hang_up_soon(struct gdb_server *resumed)
{
	resumed->lifetime = resumed->lifetime ? resumed->lifetime : resumed->reads + 200;
}

TEST(what_came_before_the_server_hung_up_is_kept)
{
	prepare();
	server.on_resume = hang_up_soon;
	gdb_server_start(&server);
	reading_open(server.source, TB_OPEN_FOLLOW, SETTINGS(AT_ADDRESS));
	reading_process(NULL);
	hang_up();
	assert_all_delivered();
	assert_says(reading.status ? reading.error.message : reading.warnings,
		    "closed the connection");
}

TEST(a_mute_server_a_refusal_and_wrong_settings_get_clear_messages)
{
	char source[SOURCE_BYTES];
	int refusing = loopback_open("gdb", source, false);

	prepare();
	server.mute = true;
	server.announces = false;
	read_target(SETTINGS("address", "0", "timeout", "1"));
	assert_says(reading.error.message, "does not answer");
	assert_says(reading.error.message, "if connecting halted the target, it is left halted");

	reading_open(source, 0, SETTINGS(AT_ADDRESS));
	assert_says(reading.error.message, "refused; start the GDB server");
	reading_open(source, 0, NULL);
	assert_says(reading.error.message, "say where the buffer is");
	reading_open(source, 0, SETTINGS("scan", "16+0xffffffffffffffff"));
	assert_says(reading.error.message, "--scan takes START+SIZE");
	reading_open(source, 0, SETTINGS(AT_ADDRESS, "target", "asleep"));
	assert_says(reading.error.message, "running or halted");
	close(refusing);
}

RUN_TESTS(
	cmocka_unit_test(reads_the_same_whatever_the_servers_habits),
	cmocka_unit_test(a_scan_passes_over_memory_that_is_not_there),
	cmocka_unit_test(an_error_reply_costs_only_the_slots_that_it_covers),
	cmocka_unit_test(a_halted_target_stays_halted_unless_it_is_said_to_have_run),
	cmocka_unit_test(
		a_target_that_connecting_interrupted_runs_on_unless_it_is_said_to_be_halted),
	cmocka_unit_test(
		a_target_said_to_be_halted_is_written_with_no_halt_though_its_server_gives_no_signal),
	cmocka_unit_test(a_qemu_that_announces_nothing_is_asked_through_its_monitor),
	cmocka_unit_test(a_server_that_reads_a_running_target_never_has_it_halted),
	cmocka_unit_test(following_lets_the_target_run_and_reads_only_what_is_new),
	cmocka_unit_test(a_consumer_that_blocks_never_keeps_the_target_halted),
	cmocka_unit_test(a_writer_that_was_halted_in_mid_write_is_let_finish),
	cmocka_unit_test(a_target_that_stops_by_itself_is_not_resumed),
	cmocka_unit_test(an_entry_is_hidden_through_the_server),
	cmocka_unit_test(what_came_before_the_server_hung_up_is_kept),
	cmocka_unit_test(a_mute_server_a_refusal_and_wrong_settings_get_clear_messages))
