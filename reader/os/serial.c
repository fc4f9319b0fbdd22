/* Opening a serial port: eight bits, no parity, no flow control, no echo. */
#include "reader/os/serial.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "reader/base/text.h"

#define DEFAULT_BAUD "115200"
/* clang-format off */
#define RATE(baud) { #baud, B##baud }
/* clang-format on */

static const struct rate {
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

static int find_speed(const struct meta *meta, const char *baud, speed_t *speed,
		      struct tb_error *error)
{
	char buffer[256];
	struct text known = text_in(buffer, sizeof(buffer));

	for (size_t i = 0; i < COUNT_OF(rates); i++) {
		*speed = rates[i].speed;
		if (!strcmp(rates[i].baud, baud))
			return TB_OK;
		text_printf(&known, " %s", rates[i].baud);
	}
	return error_set(error, TB_E_USAGE, "%s: the baud rate must be one of%s", meta->path,
			 text_string(&known));
}

static int set_up(const struct meta *meta, int fd, speed_t speed, struct termios *before,
		  struct tb_error *error)
{
	struct termios raw;

	if (tcgetattr(fd, before))
		return error_set(error, TB_E_INPUT,
				 "%s: is not a serial port; name a file by its path alone",
				 meta->path);

	/* Two readers would each get some of the bytes. Terminal programs take this lock too. */
	if (flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return error_set(error, TB_E_SYSTEM,
				 "%s: another program has the port; close it first", meta->path);

	raw = *before;
	raw.c_iflag = IGNBRK;
	raw.c_oflag = 0;
	raw.c_lflag = 0;
	raw.c_cflag = CS8 | CREAD | CLOCAL | (before->c_cflag & HUPCL);
	raw.c_cc[VMIN] = 1;
	raw.c_cc[VTIME] = 0;
	if (cfsetispeed(&raw, speed) || cfsetospeed(&raw, speed) || tcsetattr(fd, TCSANOW, &raw))
		return error_errno(error, "%s: cannot set the port up", meta->path);
	if (tcgetattr(fd, &raw) || cfgetospeed(&raw) != speed) {
		tcsetattr(fd, TCSANOW, before);
		return error_set(error, TB_E_UNSUPPORTED,
				 "%s: the port does not have that baud rate; try a lower one",
				 meta->path);
	}
	return TB_OK;
}

int serial_open(struct meta *meta, const char *address, int access, struct termios *before,
		struct tb_error *error)
{
	const char *at = strrchr(address, '@');
	const char *device = meta_text(meta, address, at ? (size_t)(at - address) : SIZE_MAX);
	speed_t speed;
	int status = find_speed(meta, at ? at + 1 : DEFAULT_BAUD, &speed, error);
	int fd;

	if (status)
		return status;
	if (!*device)
		return error_set(error, TB_E_USAGE,
				 "%s: give a device, as in serial:/dev/ttyUSB0@%s", meta->path,
				 DEFAULT_BAUD);

	fd = open(device, access | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return error_set(
			error, TB_E_SYSTEM, "%s: cannot open: %s; %s", meta->path, strerror(errno),
			errno == EACCES ? "join the group that owns the device, often dialout"
					: "is the board plugged in?");

	status = set_up(meta, fd, speed, before, error);
	if (status)
		close(fd);
	return status ? status : fd;
}

void serial_close(int fd, const struct termios *before)
{
	tcsetattr(fd, TCSANOW, before);
	close(fd);
}
