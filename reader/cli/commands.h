/* The list of commands, and the tables of the options that they share. */
#ifndef READER_CLI_COMMANDS_H
#define READER_CLI_COMMANDS_H

#include "reader/cli/command.h"

struct common_option {
	uint32_t taken_by; /* a TAKES_* */
	struct cli_option option;
};

/* Ended by NULL, or by one with no name. */
extern const struct command *const commands[];
extern const struct common_option common_options[];

/* Every command takes these. They reach the library as settings, under the same names. */
extern const struct cli_option source_options[];

#endif
