/* Opening a serial port: eight bits, no parity, no flow control, no echo. */
#include "reader/os/connection.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <termios.h>
#include <unistd.h>

#include "reader/base/array.h"
#include "reader/base/number.h"
#include "reader/os/baud.h"

#define DEFAULT_BAUD "115200"
#define TOLERANCE_PERCENT 3u /* a character of ten bits is misread from about 5% */

struct saved_port {
	struct termios termios;
	uint32_t baud;
};

_Static_assert(sizeof(struct saved_port) <= sizeof(struct serial_settings), "the settings fit");

/* clang-format off */
#define RATE(baud) { baud, B##baud }
/* clang-format on */

/* These are set by their constants, which is the only form that programs such as stty can show. */
static const struct baud_rate {
	uint32_t baud;
	speed_t speed;
} rates[] = {
	RATE(1200),    RATE(2400),    RATE(4800),    RATE(9600),    RATE(19200),   RATE(38400),
	RATE(57600),   RATE(115200),  RATE(230400),
#ifdef B4000000
	RATE(460800),  RATE(500000),  RATE(576000),  RATE(921600),  RATE(1000000), RATE(1152000),
	RATE(1500000), RATE(2000000), RATE(2500000), RATE(3000000), RATE(3500000), RATE(4000000),
#endif
};

/* A rate of 0 would hang the line up, so one that has no constant is set by way of B9600. */
static speed_t speed_of(uint32_t baud)
{
	for (size_t i = 0; i < COUNT_OF(rates); i++)
		if (rates[i].baud == baud)
			return rates[i].speed;
	return B9600;
}

static bool apply(int fd, const struct termios *settings, uint32_t baud)
{
	return !tcsetattr(fd, TCSANOW, settings) &&
	       (!baud || port_baud(fd) == baud || port_set_baud(fd, baud));
}

/* A driver takes the nearest rate that its divider gives, or falls back to quite another. */
static int check_baud(const char *name, int fd, uint32_t baud, struct tb_error *error)
{
	uint32_t actual = port_baud(fd);
	uint64_t off = actual > baud ? actual - baud : baud - actual;

	if (off * 100 <= (uint64_t)baud * TOLERANCE_PERCENT)
		return TB_OK;
	return error_set(error, TB_E_UNSUPPORTED,
			 "%s: the port does not have that baud rate, and gives %" PRIu32
			 " in its place; try a lower one",
			 name, actual);
}

static int set_up(const char *name, int fd, uint32_t baud, struct saved_port *before,
		  struct tb_error *error)
{
	struct termios raw;
	int status;

	if (tcgetattr(fd, &before->termios))
		return error_set(error, TB_E_INPUT,
				 "%s: is not a serial port; name a file by its path alone", name);
	before->baud = port_baud(fd);

	/* Two readers would each get some of the bytes. Terminal programs take this lock too. */
	if (flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return error_set(error, TB_E_SYSTEM,
				 "%s: another program has the port; close it first", name);

	raw = before->termios;
	raw.c_iflag = IGNBRK;
	raw.c_oflag = 0;
	raw.c_lflag = 0;
	raw.c_cflag = CS8 | CREAD | CLOCAL | (raw.c_cflag & HUPCL);
	raw.c_cc[VMIN] = 1;
	raw.c_cc[VTIME] = 0;
	if (cfsetispeed(&raw, speed_of(baud)) || cfsetospeed(&raw, speed_of(baud)) ||
	    !apply(fd, &raw, baud))
		status = error_errno(error, "%s: cannot set the port to that baud rate", name);
	else
		status = check_baud(name, fd, baud, error);

	if (status)
		apply(fd, &before->termios, before->baud);
	return status;
}

int serial_open(const char *name, const char *address, bool writable,
		struct serial_settings *before, struct tb_error *error)
{
	const char *at = strrchr(address, '@');
	const char *digits = at ? at + 1 : DEFAULT_BAUD;
	uint64_t baud;
	char *device;
	int status, fd;

	if (!scan_decimal(&digits, &baud) || *digits || !baud || baud > UINT32_MAX)
		return error_set(error, TB_E_USAGE,
				 "%s: give the baud rate as a whole number, as in @921600", name);
	if (!*address || at == address)
		return error_set(error, TB_E_USAGE,
				 "%s: give a device, as in serial:/dev/ttyUSB0@%s", name,
				 DEFAULT_BAUD);

	device = strndup(address, at ? (size_t)(at - address) : strlen(address));
	if (!device)
		return error_memory(error);
	fd = file_open(device, (writable ? FILE_WRITE : FILE_READ) | FILE_NO_WAIT);
	free(device);
	if (fd < 0)
		return error_set(
			error, TB_E_SYSTEM, "%s: cannot open: %s; %s", name, strerror(errno),
			errno == EACCES ? "join the group that owns the device, often dialout"
					: "is the board plugged in?");

	status = set_up(name, fd, (uint32_t)baud, (struct saved_port *)before, error);
	if (status)
		close(fd);
	else if (writable)
		tcflush(fd, TCIFLUSH);
	return status ? status : fd;
}

void serial_close(int fd, const struct serial_settings *before)
{
	const struct saved_port *saved = (const struct saved_port *)before;

	apply(fd, &saved->termios, saved->baud);
	close(fd);
}
