/* Running a command so that nothing that it starts outlives tbuf, even if tbuf is killed. */
#ifndef READER_OS_PROCESS_H
#define READER_OS_PROCESS_H

#include "reader/base/error.h"

/* Starts zeroed. Only `name` is for the caller to read. */
struct child {
	const char *name; /* NULL until it is started */
	int keeper;
	int socket;
	int reports[3];
	unsigned int report_count;
};

/*
 * With `quiet_output`, what it prints goes to our standard error. `folder` is NULL, or is from
 * shared_folder_make() and is removed however tbuf ends.
 */
int child_start(struct child *child, char **words, bool quiet_output, const char *folder,
		struct tb_error *error);

/* The command itself. Does not wait. False if none was started. */
bool child_has_ended(struct child *child);

/* These tell what child_has_ended() last saw. The status and the signal are 0 if there is none. */
bool child_has_left_processes(const struct child *child);
bool child_has_failed(const struct child *child);
int child_exit_status(const struct child *child);
int child_exit_signal(const struct child *child);

/* Ends the command and its descendants, unless they are to be left running. */
void child_finish(struct child *child, bool leave_running);

/* How many CPUs this machine has, online or not; at least 1. */
uint32_t host_cpu_count(void);

/* The caller frees it. NULL with errno set. */
char *working_folder(void);

#endif
