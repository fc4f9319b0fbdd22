/* A terminal's size, and putting it back if the process dies while it has the whole screen. */
#ifndef READER_OS_TERMINAL_H
#define READER_OS_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>

struct terminal_size {
	unsigned int rows;
	unsigned int columns;
};

/* Zeros if `fd` is no terminal. */
struct terminal_size terminal_size(int fd);

/* Whether `fd` is our terminal, and we are a job in its background. Safe in a signal handler. */
bool terminal_is_anothers(int fd);

/* Standard input if it is a terminal, or else the controlling terminal. NULL with errno set. */
FILE *terminal_open_keyboard(void);

/* Notes the modes of standard output's terminal. Call it before changing them. */
void terminal_save(void);

/*
 * Until terminal_unguard(), the first interrupt only sets terminal_was_interrupted(). Any other
 * fatal signal sends `reset`, restores the modes, and goes to its old handler. `reset` must last.
 */
void terminal_guard(const char *reset);
void terminal_unguard(void);
bool terminal_was_interrupted(void);

#endif
