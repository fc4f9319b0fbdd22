/* Any baud rate, by termios2. The kernel's header for that cannot stand beside <termios.h>. */
#include "reader/os/baud.h"

#include <asm/termbits.h>
#include <sys/ioctl.h>

/* Where there is no termios2, the kernel's termios has the rates itself. */
#ifndef TCGETS2
#define termios2 termios
#define TCGETS2 TCGETS
#define TCSETS2 TCSETS
#endif

uint32_t port_baud(int fd)
{
	struct termios2 settings;

	return ioctl(fd, TCGETS2, &settings) ? 0 : settings.c_ospeed;
}

bool port_set_baud(int fd, uint32_t baud)
{
	struct termios2 settings;

	if (ioctl(fd, TCGETS2, &settings))
		return false;

	/* With no input rate, that is the output rate. */
	settings.c_cflag = (settings.c_cflag & ~(tcflag_t)(CBAUD | CIBAUD)) | BOTHER;
	settings.c_ispeed = baud;
	settings.c_ospeed = baud;
	return !ioctl(fd, TCSETS2, &settings);
}
