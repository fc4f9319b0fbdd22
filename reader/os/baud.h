/* A serial port's baud rate as a number, where POSIX has only a few constants. */
#ifndef READER_OS_BAUD_H
#define READER_OS_BAUD_H

#include <stdbool.h>
#include <stdint.h>

/* The rate that the driver reports, or 0. */
uint32_t port_baud(int fd);

/* A driver may choose another rate, so read it back. Returns false with errno set. */
bool port_set_baud(int fd, uint32_t baud);

#endif
