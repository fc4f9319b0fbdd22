/* What signals do to a command: stop its trace, or end it with no half-written file left. */
#ifndef READER_CLI_SIGNALS_H
#define READER_CLI_SIGNALS_H

#include "reader/os/folder.h"

void signals_start(void);

/* The trace that the first SIGINT or SIGTERM stops; with NULL, it ends the program. */
void signals_stop_trace(struct tb_trace *trace);

/*
 * Even with no trace to stop, the first is only noted, and so is SIGHUP: the command watches
 * cli_interrupted().
 */
void signals_defer(void);

/*
 * For a command that has deferred them, and now waits for something that it can do without: the
 * second is only noted too, and the third ends the program.
 */
void signals_allow_hurrying(void);
bool signals_hurried(void);

/*
 * While standard input is being read to its end, one SIGINT is ignored. A Ctrl-C ends the process
 * that fills the pipe too, and what that has written can then be saved.
 */
void signals_await_producer(bool await);

/* The file to remove if a signal ends the program, or NULL. The path is copied. */
void signals_remove_file(const char *path);

/* Likewise, an unfinished folder. It must stay open until this is called with NULL. */
void signals_remove_folder(const struct folder *folder);

/* Removes that file and that folder now. Safe in a signal handler. */
void signals_discard_output(void);

#endif
