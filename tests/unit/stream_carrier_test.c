/* The stream over a serial port, a TCP connection and a pipe, and how each of them ends. */
#include <fcntl.h>
#include <pthread.h>
#include <termios.h>

#include "captured.h"
#include "loopback.h"

#define PATIENT SETTINGS("timeout", "300")

static char source[SOURCE_BYTES];
static int far_end;
static int listener;
static uint64_t events_wanted;

static void prepare(void)
{
	capture_start(fake_config(2, 64), 0);
	capture_add("hello\r\n", 7);
	capture_workload(3);
	capture_tick();
	events_wanted = 2 * (1 + 3 * 6);
}

static void send_capture(void)
{
	if (write(far_end, capture.bytes, capture.size) != (ssize_t)capture.size)
		abort();
}

/* The pty starts as a login terminal would, but for what would harm bytes sent before it is set. */
static int open_pty(const char *suffix)
{
	struct termios settings;
	int port;

	far_end = posix_openpt(O_RDWR | O_NOCTTY);
	assert_true(far_end >= 0 && !grantpt(far_end) && !unlockpt(far_end));
	snprintf(source, sizeof(source), "serial:%s%s", ptsname(far_end), suffix);
	port = open(ptsname(far_end), O_RDWR | O_NOCTTY);
	assert_int_equal(tcgetattr(port, &settings), 0);
	settings.c_lflag &= ~(tcflag_t)ECHO;
	assert_int_equal(tcsetattr(port, TCSANOW, &settings), 0);
	return port;
}

static enum tb_next unplug_when_all_came(void *user)
{
	if (((struct reading *)user)->events == events_wanted && far_end >= 0) {
		close(far_end);
		far_end = -1;
	}
	return TB_CONTINUE;
}

static enum tb_next stop_when_all_came(void *user)
{
	if (((struct reading *)user)->events == events_wanted)
		tb_trace_stop(reading.trace);
	return TB_CONTINUE;
}

TEST(a_serial_port_is_set_up_followed_and_put_back)
{
	int port = open_pty("@9600");
	struct termios settings;

	prepare();
	send_capture();
	reading_open(source, TB_OPEN_FOLLOW, NULL);
	assert_int_equal(tcgetattr(port, &settings), 0);
	assert_int_equal(cfgetispeed(&settings), B9600);
	assert_int_equal(settings.c_lflag & ICANON, 0);

	reading_process(stop_when_all_came);
	assert_all_delivered();
	assert_string_equal(reading.console, "hello\n");
	reading_end();
	assert_int_equal(tcgetattr(port, &settings), 0);
	assert_int_equal(settings.c_lflag & ICANON, ICANON);
	close(port);
	close(far_end);
}

TEST(a_follower_shows_all_of_a_panic_dump_though_no_frame_comes_after_it)
{
	int port = open_pty("");

	capture_start(fake_config(2, 64), 0);
	capture_workload(3);
	tb_freeze_fault(1);
	capture_remember();
	assert_int_equal(tb_stream_dump(&capture.streamer), 0);
	events_wanted = 2 * (1 + 3 * 6) + 1;
	send_capture();

	reading_open(source, TB_OPEN_FOLLOW, NULL);
	reading_process(stop_when_all_came);
	assert_int_equal(reading.events, events_wanted);
	close(port);
	close(far_end);
}

TEST(an_unplugged_port_ends_the_trace_and_says_so)
{
	int port = open_pty("");

	prepare();
	send_capture();
	reading_open(source, TB_OPEN_FOLLOW, NULL);
	reading_process(unplug_when_all_came);
	assert_int_equal(reading.status, 0);
	assert_all_delivered();
	assert_says(reading.warnings, "unplugged");
	close(port);
}

TEST(a_port_that_never_speaks_is_given_up)
{
	int port = open_pty("");

	reading_open(source, 0, SETTINGS("timeout", "1"));
	assert_int_equal(reading.status, TB_E_INPUT);
	assert_says(reading.error.message, "no frame came for 1 s");
	assert_says(reading.error.message, "check the wiring");
	close(port);
	close(far_end);
}

TEST(a_port_that_goes_quiet_ends_the_trace_and_says_so)
{
	int port = open_pty("");

	prepare();
	send_capture();
	reading_open(source, 0, SETTINGS("timeout", "1"));
	reading_process(NULL);
	assert_all_delivered();
	assert_says(reading.warnings, "no frame came for 1 s");
	close(port);
	close(far_end);
}

TEST(a_reset_ends_a_live_trace_and_says_so)
{
	int port = open_pty("");

	prepare();
	capture_boot(fake_config(2, 64), 0);
	capture_workload(4);
	send_capture();
	reading_open(source, TB_OPEN_FOLLOW, NULL);
	reading_process(NULL);
	assert_int_equal(reading.events, events_wanted);
	assert_says(reading.warnings, "the target has reset");
	assert_int_equal(reading.events_before_gap, events_wanted);
	close(port);
	close(far_end);
}

static void *serve(void *unused)
{
	far_end = accept(listener, NULL, NULL);
	send_capture();
	close(far_end);
	return unused;
}

TEST(a_server_that_closes_ends_the_trace_and_says_so)
{
	pthread_t thread;

	prepare();
	listener = loopback_open("tcp", source, true);
	assert_int_equal(pthread_create(&thread, NULL, serve, NULL), 0);
	reading_open(source, 0, PATIENT);
	reading_process(NULL);
	pthread_join(thread, NULL);
	assert_all_delivered();
	assert_says(reading.warnings, "the server closed the connection");
	close(listener);
}

TEST(a_pipe_is_followed)
{
	int ends[2];

	prepare();
	assert_int_equal(pipe(ends), 0);
	far_end = ends[1];
	send_capture();
	snprintf(source, sizeof(source), "/proc/self/fd/%d", ends[0]);
	reading_open(source, TB_OPEN_FOLLOW, NULL);
	reading_process(unplug_when_all_came);
	assert_all_delivered();
	assert_string_equal(reading.warnings, "");
	close(ends[0]);
}

TEST(a_capture_file_is_followed_as_it_grows)
{
	prepare();
	far_end = memfd_create("capture", 0);
	send_capture();
	snprintf(source, sizeof(source), "/proc/self/fd/%d", far_end);
	reading_open(source, TB_OPEN_FOLLOW, NULL);

	capture.size = 0;
	tb_ready(9);
	capture_remember();
	capture_tick();
	capture_tick();
	send_capture();
	events_wanted++;
	reading_process(stop_when_all_came);
	assert_all_delivered();
	close(far_end);
}

static void assert_refused(const char *name, uint32_t flags, const char *message)
{
	reading_open(name, flags, PATIENT);
	assert_true(reading.status < 0);
	assert_says(reading.error.message, name);
	assert_says(reading.error.message, message);
}

TEST(what_cannot_be_opened_gets_a_clear_message)
{
	char file[300];
	int port = open_pty("@fast");

	assert_refused(source, 0, "baud rate as a whole number");
	assert_refused(source, TB_OPEN_WRITE, "cannot be written");
	close(port);
	close(far_end);

	snprintf(file, sizeof(file), "serial:%s", fake_start(fake_config(1, 8)));
	assert_refused(file, 0, "is not a serial port");
	snprintf(file, sizeof(file), "serial:%s-absent", fake_start(fake_config(1, 8)));
	assert_refused(file, 0, "plugged in");
	assert_refused("serial:", 0, "give a device");
	assert_refused("tcp:4444", 0, "give a host and a port");

	listener = loopback_open("tcp", source, false);
	assert_refused(source, 0, "refused; start the emulator");
	close(listener);
}

RUN_TESTS(cmocka_unit_test(a_serial_port_is_set_up_followed_and_put_back),
	  cmocka_unit_test(a_follower_shows_all_of_a_panic_dump_though_no_frame_comes_after_it),
	  cmocka_unit_test(an_unplugged_port_ends_the_trace_and_says_so),
	  cmocka_unit_test(a_port_that_never_speaks_is_given_up),
	  cmocka_unit_test(a_port_that_goes_quiet_ends_the_trace_and_says_so),
	  cmocka_unit_test(a_reset_ends_a_live_trace_and_says_so),
	  cmocka_unit_test(a_server_that_closes_ends_the_trace_and_says_so),
	  cmocka_unit_test(a_pipe_is_followed),
	  cmocka_unit_test(a_capture_file_is_followed_as_it_grows),
	  cmocka_unit_test(what_cannot_be_opened_gets_a_clear_message))
