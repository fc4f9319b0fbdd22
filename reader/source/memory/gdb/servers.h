/* Telling GDB servers apart, and what each can say of the target's state. */
#ifndef READER_SOURCE_MEMORY_GDB_SERVERS_H
#define READER_SOURCE_MEMORY_GDB_SERVERS_H

#include "reader/source/memory/gdb/target.h"

/* What the server said first. */
struct gdb_greeting {
	bool announced;	    /* a stop, unasked */
	char features[256]; /* the start of its reply to qSupported */
};

/* The target's state before we connected. */
enum found_state {
	FOUND_RUNNING, /* and it still runs */
	FOUND_RAN,     /* connecting halted it */
	FOUND_HALTED,
	FOUND_LIKELY_RAN, /* the server cannot tell, and is known to halt a target on connecting */
	FOUND_LIKELY_HALTED, /* the server cannot tell, and nothing is known of it */
};

/*
 * Fills in what the server is like, and attaches to the target if that is needed. Returns an enum
 * found_state or a status.
 */
int gdb_identify_server(struct gdb_target *target, const struct gdb_greeting *greeting,
			struct tb_error *error);

#endif
