/* The COMMAND of `tbuf record -- COMMAND`, and the buffer that it is given. */
#ifndef READER_CLI_RECORD_PROGRAM_H
#define READER_CLI_RECORD_PROGRAM_H

#include "reader/os/process.h"

/* Starts zeroed. */
struct program {
	struct child child;
	uint64_t active_ns; /* when the command, or what it left running, was last seen at work */
	bool left_tracer;   /* it has ended, and what it left running traces on */
	char *folder;
	char *buffer; /* a path in that folder, which TBUF_BUFFER names */
};

/* Makes a private folder, and points the environment at a buffer in it. */
int program_offer_buffer(struct program *program, struct tb_error *error);

/* Has the command's processes share each buffer at `path`, but for the one of `stale_boot`. */
int program_await_buffer(const char *path, uint32_t stale_boot, struct tb_error *error);

/*
 * Whether the command has ended, and what it left running has ended too or has not traced for a
 * while. `tracing`: something traces into its buffer now.
 */
bool program_is_over(struct program *program, bool tracing);

/* Ends it if it, or a tracer that it left, still runs. Tells if it failed. Removes the folder. */
void program_finish(struct program *program);

#endif
