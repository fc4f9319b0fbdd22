/* A serial port's baud rate, as the kernel holds it for a pty. */
#include "unit.h"

#include <asm/termbits.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "reader/os/connection.h"

static int far_end, port;
static struct serial_settings before;
static struct tb_error error;
static uint32_t wanted_baud, given_baud;

/* A pty takes every rate, so this stands in for a driver that rounds one. */
int ioctl(int fd, unsigned long request, ...)
{
	struct termios2 *settings, rounded;
	va_list arguments;

	va_start(arguments, request);
	settings = va_arg(arguments, void *);
	va_end(arguments);
	if (request == TCSETS2 && settings->c_ospeed == wanted_baud) {
		rounded = *settings;
		rounded.c_ospeed = given_baud;
		settings = &rounded;
	}
	return (int)syscall(SYS_ioctl, fd, request, settings);
}

static struct termios2 settings_now(void)
{
	struct termios2 settings;

	assert_int_equal(ioctl(port, TCGETS2, &settings), 0);
	return settings;
}

/* The port starts at a rate that has no constant, as another program may have left it. */
static int open_at(const char *baud)
{
	struct termios2 settings;
	char address[64];

	if (port) {
		close(port);
		close(far_end);
	}
	far_end = posix_openpt(O_RDWR | O_NOCTTY);
	assert_true(far_end >= 0 && !grantpt(far_end) && !unlockpt(far_end));
	port = open(ptsname(far_end), O_RDWR | O_NOCTTY);
	settings = settings_now();
	settings.c_cflag = (settings.c_cflag & ~CBAUD) | BOTHER;
	settings.c_ospeed = 31250;
	assert_int_equal(ioctl(port, TCSETS2, &settings), 0);

	snprintf(address, sizeof(address), "%s@%s", ptsname(far_end), baud);
	return serial_open("port", address, false, &before, &error);
}

TEST(any_rate_is_set_both_ways_and_the_old_one_put_back)
{
	static const char *const rates[] = { "300", "74880", "250000", "921600", "12000000" };

	for (size_t i = 0; i < sizeof(rates) / sizeof(*rates); i++) {
		int fd = open_at(rates[i]);

		assert_true(fd >= 0);
		assert_int_equal(settings_now().c_ospeed, strtoul(rates[i], NULL, 10));
		assert_int_equal(settings_now().c_ispeed, strtoul(rates[i], NULL, 10));
		serial_close(fd, &before);
		assert_int_equal(settings_now().c_ospeed, 31250);
	}
}

TEST(a_rate_that_the_driver_rounds_is_taken_only_if_a_uart_can_bear_it)
{
	int fd;

	wanted_baud = 1843200;
	given_baud = 1846153;
	fd = open_at("1843200");
	assert_true(fd >= 0);
	serial_close(fd, &before);

	given_baud = 2000000;
	assert_int_equal(open_at("1843200"), TB_E_UNSUPPORTED);
	assert_non_null(strstr(error.message, "gives 2000000 in its place"));
	assert_int_equal(settings_now().c_ospeed, 31250);
	assert_true(settings_now().c_lflag & ICANON);
}

TEST(what_is_no_rate_is_refused)
{
	static const char *const rates[] = { "", "0", "-9600", "1.5M", "9600,8N1", "4294967296" };

	for (size_t i = 0; i < sizeof(rates) / sizeof(*rates); i++) {
		assert_int_equal(open_at(rates[i]), TB_E_USAGE);
		assert_non_null(strstr(error.message, "as a whole number"));
	}
}

RUN_TESTS(cmocka_unit_test(any_rate_is_set_both_ways_and_the_old_one_put_back),
	  cmocka_unit_test(a_rate_that_the_driver_rounds_is_taken_only_if_a_uart_can_bear_it),
	  cmocka_unit_test(what_is_no_rate_is_refused))
