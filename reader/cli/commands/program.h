/* The COMMAND of `tbuf record -- COMMAND`, and the buffer that it is given. */
#ifndef READER_CLI_COMMANDS_PROGRAM_H
#define READER_CLI_COMMANDS_PROGRAM_H

#include <sys/types.h>

#include "reader/base/error.h"
#include "reader/cli/commands/keeper.h"

/* Starts zeroed. */
struct program {
	const char *name;
	pid_t keeper; /* 0 until it is started */
	int socket;
	int reports[KEEPER_REPORTS];
	unsigned int report_count;

	uint64_t active_ns; /* when the command, or what it left running, was last seen at work */
	bool left_tracer;   /* it has ended, and what it left running traces on */
	char *folder;
	char *buffer; /* a path in that folder, which TBUF_BUFFER names */
};

/* Makes a private folder, and points the environment at a buffer in it. */
int program_offer_buffer(struct program *program, struct tb_error *error);

/* Has the command's processes share each buffer at `path`, but for the one of `stale_boot`. */
int program_await_buffer(const char *path, uint32_t stale_boot, struct tb_error *error);

/* With `quiet_output`, what it prints goes to our standard error. */
int program_start(struct program *program, char **words, bool quiet_output, struct tb_error *error);

/* The command itself. Does not wait. False if none was started. */
bool program_has_ended(struct program *program);

/* Whether it has ended, and not with status 0. */
bool program_has_failed(const struct program *program);

/* Whether it had ended at the last look, and a process that it started had not. */
bool program_has_left_processes(const struct program *program);

/*
 * Whether the command has ended, and what it left running has ended too or has not traced for a
 * while. `tracing`: something traces into its buffer now.
 */
bool program_is_over(struct program *program, bool tracing);

/* Ends it if it, or a tracer that it left, still runs. Tells if it failed. Removes the folder. */
void program_finish(struct program *program);

#endif
