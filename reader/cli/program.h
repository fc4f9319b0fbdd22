/* The COMMAND of `tbuf record -- COMMAND`, and the buffer that it is given. */
#ifndef READER_CLI_PROGRAM_H
#define READER_CLI_PROGRAM_H

#include <sys/types.h>

#include "reader/base/error.h"

/* Starts zeroed. */
struct program {
	const char *name;
	pid_t pid;
	bool ended;
	bool was_stopped; /* by us */
	int status;	  /* as from waitpid() */
	char *folder;
	char *buffer; /* a path in that folder, which TBUF_BUFFER names */
};

/* Makes a private folder, and points the environment at a buffer in it. */
int program_offer_buffer(struct program *program, struct tb_error *error);

/* With `quiet_output`, what it prints goes to our standard error. */
int program_start(struct program *program, char **words, bool quiet_output, struct tb_error *error);

/* Does not wait. False if none was started. */
bool program_has_ended(struct program *program);

/* Ends it if it still runs, tells if it failed, and removes the folder. */
void program_finish(struct program *program);

#endif
