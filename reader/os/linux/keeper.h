/*
 * The process between tbuf and the command that it records. It adopts whatever the command leaves
 * running, and it outlives tbuf, so that it can clean up even after a SIGKILL.
 */
#ifndef READER_OS_LINUX_KEEPER_H
#define READER_OS_LINUX_KEEPER_H

#include <stdbool.h>

/* The keeper sends an int for each of these, in this order. */
enum keeper_report {
	KEEPER_STARTED,	 /* 0, or the errno of a failure to run the command */
	KEEPER_ENDED,	 /* the command's status, as from waitpid() */
	KEEPER_ALL_GONE, /* 0: nothing that the command started still runs */
	KEEPER_REPORTS,
};

/*
 * For a child of fork() with all signals blocked. Runs `words`, and reports on `socket` until the
 * other end is closed, and then ends all that still runs; or until a byte comes, and then leaves it
 * running. Last, it removes `folder`, which may be NULL.
 */
void keeper_run(int socket, char **words, bool quiet_output, const char *folder);

#endif
