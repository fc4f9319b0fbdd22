/* The memory of a target behind a GDB server. */
#ifndef READER_SOURCE_GDB_REMOTE_H
#define READER_SOURCE_GDB_REMOTE_H

#include "reader/base/meta.h"
#include "reader/source/memory.h"

/* Connects to "HOST:PORT". Closing the memory leaves the target as it was found. */
int remote_open(struct meta *meta, const char *address, bool writable, struct memory **memory,
		struct tb_error *error);

/* While it is set, memory that is not there is skipped a page at a time. */
void remote_set_scanning(struct memory *memory, bool scanning);

#endif
