/* OpenOCD's Tcl port: one script at a time, and its result. */
#ifndef READER_SOURCE_MEMORY_TCL_H
#define READER_SOURCE_MEMORY_TCL_H

#include "reader/base/error.h"

#define TCL_REPLY_BYTES 16384u

struct tcl_link {
	const char *path; /* for messages */
	int fd;
	int timeout_ms;
	bool broken; /* a reply may still be on its way, so no later one can be trusted */
	const char *result;
	char reply[TCL_REPLY_BYTES];
};

/*
 * Runs a short script, in a scope of its own. Returns 1 with what it gave in `link->result`, 0 with
 * its error message there, or a status.
 */
int tcl_run(struct tcl_link *link, struct tb_error *error, const char *format, ...)
	PRINTF_LIKE(3, 4);

#endif
