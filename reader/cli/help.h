/* The help, from the tables of commands and options. */
#ifndef READER_CLI_HELP_H
#define READER_CLI_HELP_H

#include "reader/cli/command.h"

/* For one command, or with NULL for the program. */
void help_write(struct writer *out, const struct command *command);

#endif
