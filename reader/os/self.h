/* Running this program again, and the user's browser. Any thread may call these. */
#ifndef READER_OS_SELF_H
#define READER_OS_SELF_H

#include "reader/base/text.h"

/* The path by which the new process opens `source_fd` for itself. */
#define SELF_SOURCE_PATH "/dev/fd/3"

struct self_run {
	char *const *words; /* its arguments, from the program's name, ended by NULL */
	int source_fd;
	int output_fd;
	int watched_fd;	    /* a connection whose closing ends the process early; or -1 */
	struct text *notes; /* gets the beginning of its standard error */
};

/* Waits for it. Returns its exit status, 128 plus the signal that ended it, or a status. */
int self_run(const struct self_run *run, struct tb_error *error);

/* A run in the background, which no terminal's signal reaches. Starts zeroed. */
struct self_job {
	int process;
	int input_fd; /* the other end of its standard input */
};

/* Its standard error is dropped. False if it cannot be started. */
bool self_job_start(struct self_job *job, char *const *words, int source_fd, int output_fd);

void self_job_pause(const struct self_job *job, bool paused);

/* The bytes that it has in RAM, or 0 if it has ended. */
uint64_t self_job_memory(const struct self_job *job);

void self_job_close_input(struct self_job *job);

/* Does not wait. */
bool self_job_has_ended(struct self_job *job);

/* Kills it, unless it has ended. */
void self_job_end(struct self_job *job);

/* Has the desktop open an address, and does not wait. False if there is no way to. */
bool browser_open(const char *address);

/* Fills `text` with `size` - 1 hex digits that nobody can guess, and a terminator. */
int secret_make(char *text, size_t size, struct tb_error *error);

#endif
