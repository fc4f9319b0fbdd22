/* Connecting to a server. */
#ifndef READER_OS_TCP_H
#define READER_OS_TCP_H

#include "reader/event/meta.h"

/*
 * Connects to "HOST:PORT", where HOST may be an IPv6 address in brackets. Returns a descriptor that
 * does not block, or a status. `advice` ends the message if nothing listens there.
 */
int tcp_connect(const struct meta *meta, const char *address, const char *advice,
		struct tb_error *error);

#endif
