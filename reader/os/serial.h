/* A serial port, set up to pass every byte as it comes. */
#ifndef READER_OS_SERIAL_H
#define READER_OS_SERIAL_H

#include <termios.h>

#include "reader/event/meta.h"

/*
 * Opens "DEVICE[@BAUD]" as O_RDONLY or O_RDWR. Returns a descriptor that does not block, or a
 * status.
 */
int serial_open(struct meta *meta, const char *address, int access, struct termios *before,
		struct tb_error *error);

/* Puts the port's settings back. */
void serial_close(int fd, const struct termios *before);

#endif
