/*
 * Serial ports and TCP connections. Opening gives a descriptor that does not block, or a status
 * whose message begins with `name`. Wait for it and read it as any file.
 */
#ifndef READER_OS_CONNECTION_H
#define READER_OS_CONNECTION_H

#include "reader/os/file.h"

/* Room for the host's own form of a port's settings. */
struct serial_settings {
	uint64_t opaque[16];
};

/*
 * Opens "DEVICE[@BAUD]", set up to pass every byte as it comes. If it is to be written too, what
 * it had received is dropped, since that answers an earlier program's requests.
 */
int serial_open(const char *name, const char *address, bool writable,
		struct serial_settings *before, struct tb_error *error);

/* Puts the port's settings back. */
void serial_close(int fd, const struct serial_settings *before);

/*
 * Connects to "HOST:PORT", where HOST may be an IPv6 address in brackets. `advice` ends the message
 * if nothing listens there.
 */
int tcp_connect(const char *name, const char *address, const char *advice, struct tb_error *error);

/* Listens on 127.0.0.1. If `*port` is 0, it becomes a free one. */
int tcp_listen_locally(uint16_t *port, struct tb_error *error);

/* Whether the system says that a user who is neither ours nor root made this local connection. */
bool tcp_is_from_other_user(int fd);

/* One transfer, which may be short. A closed connection raises no signal. */
ptrdiff_t tcp_send(int fd, const void *bytes, size_t size);
ptrdiff_t tcp_receive(int fd, void *bytes, size_t size);

/* Tells the server that no more will come. Its replies can still be read. */
bool tcp_stop_sending(int fd);

#endif
