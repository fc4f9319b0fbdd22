/* Opening a serial port: eight bits, no parity, no flow control, no echo. */
#include "reader/os/connection.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <termios.h>
#include <unistd.h>

#include "reader/base/array.h"
#include "reader/base/text.h"

_Static_assert(sizeof(struct termios) <= sizeof(struct serial_settings), "the settings fit");

#define DEFAULT_BAUD "115200"
/* clang-format off */
#define RATE(baud) { #baud, B##baud }
/* clang-format on */

static const struct baud_rate {
	const char *baud;
	speed_t speed;
} rates[] = {
	RATE(1200),    RATE(2400),    RATE(4800),    RATE(9600),    RATE(19200),   RATE(38400),
	RATE(57600),   RATE(115200),  RATE(230400),
#ifdef B4000000
	RATE(460800),  RATE(500000),  RATE(576000),  RATE(921600),  RATE(1000000), RATE(1152000),
	RATE(1500000), RATE(2000000), RATE(2500000), RATE(3000000), RATE(3500000), RATE(4000000),
#endif
};

static int find_speed(const char *name, const char *baud, speed_t *speed, struct tb_error *error)
{
	char buffer[256];
	struct text known = text_in(buffer, sizeof(buffer));

	for (size_t i = 0; i < COUNT_OF(rates); i++) {
		*speed = rates[i].speed;
		if (!strcmp(rates[i].baud, baud))
			return TB_OK;
		text_printf(&known, " %s", rates[i].baud);
	}
	return error_set(error, TB_E_USAGE, "%s: the baud rate must be one of%s", name,
			 text_string(&known));
}

static int set_up(const char *name, int fd, speed_t speed, struct termios *before,
		  struct tb_error *error)
{
	struct termios raw;

	if (tcgetattr(fd, before))
		return error_set(error, TB_E_INPUT,
				 "%s: is not a serial port; name a file by its path alone", name);

	/* Two readers would each get some of the bytes. Terminal programs take this lock too. */
	if (flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return error_set(error, TB_E_SYSTEM,
				 "%s: another program has the port; close it first", name);

	raw = *before;
	raw.c_iflag = IGNBRK;
	raw.c_oflag = 0;
	raw.c_lflag = 0;
	raw.c_cflag = CS8 | CREAD | CLOCAL | (before->c_cflag & HUPCL);
	raw.c_cc[VMIN] = 1;
	raw.c_cc[VTIME] = 0;
	if (cfsetispeed(&raw, speed) || cfsetospeed(&raw, speed) || tcsetattr(fd, TCSANOW, &raw))
		return error_errno(error, "%s: cannot set the port up", name);
	if (tcgetattr(fd, &raw) || cfgetospeed(&raw) != speed) {
		tcsetattr(fd, TCSANOW, before);
		return error_set(error, TB_E_UNSUPPORTED,
				 "%s: the port does not have that baud rate; try a lower one",
				 name);
	}
	return TB_OK;
}

int serial_open(const char *name, const char *address, bool writable,
		struct serial_settings *before, struct tb_error *error)
{
	const char *at = strrchr(address, '@');
	char *device;
	speed_t speed;
	int status = find_speed(name, at ? at + 1 : DEFAULT_BAUD, &speed, error);
	int fd;

	if (status)
		return status;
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

	status = set_up(name, fd, speed, (struct termios *)before, error);
	if (status)
		close(fd);
	else if (writable)
		tcflush(fd, TCIFLUSH);
	return status ? status : fd;
}

void serial_close(int fd, const struct serial_settings *before)
{
	tcsetattr(fd, TCSANOW, (const struct termios *)before);
	close(fd);
}
