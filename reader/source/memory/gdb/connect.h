/* The start and the end of a session with a GDB server. */
#ifndef READER_SOURCE_MEMORY_GDB_CONNECT_H
#define READER_SOURCE_MEMORY_GDB_CONNECT_H

#include "reader/source/memory/gdb/target.h"

/*
 * Connects to "HOST:PORT", or to "DEVICE[@BAUD]" if the address has a slash. `target` is zeroed.
 * Call gdb_disconnect() even if this fails.
 */
int gdb_connect(struct gdb_target *target, struct meta *meta, const char *address,
		struct tb_error *error);

/* Leaves the target as it was found, or as a warning has said. */
void gdb_disconnect(struct gdb_target *target);

#endif
