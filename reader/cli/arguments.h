/* From the words of a command line to a struct cli. */
#ifndef READER_CLI_ARGUMENTS_H
#define READER_CLI_ARGUMENTS_H

#include "reader/cli/command.h"

#define ARGUMENTS_WANT_HELP 1

/* Sets cli->command, or says which one may have been meant. */
int arguments_find_command(struct cli *cli, const char *name);

/* Takes the words after the command's name, ended by NULL. A status, or ARGUMENTS_WANT_HELP. */
int arguments_parse(struct cli *cli, char **words);

#endif
