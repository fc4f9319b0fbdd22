/* What runs around every command: their list, their options and help, and the caveats. */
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

/*
 * The list of commands in the help: each line begins a group or is a command. The last is neither.
 */
struct overview_line {
	const char *purpose;
	const struct command *command;
};

extern const struct overview_line overview_lines[];

/* Every command takes these. They reach the library as settings, under the same names. */
extern const struct cli_option source_options[];

#define ARGUMENTS_WANT_HELP 1

/* Sets cli->command, or says which one may have been meant. */
int arguments_find_command(struct cli *cli, const char *name);

/* Takes the words after the command's name, ended by NULL. A status, or ARGUMENTS_WANT_HELP. */
int arguments_parse(struct cli *cli, char **words);

/* For one command, or with NULL for the program. */
void help_write(struct writer *out, const struct command *command);

/* Refuses an -o that would replace a file which the command reads. */
int cli_check_output(struct cli *cli);

/* Has cli->loss counted while cli->trace is processed. */
int loss_watch(struct cli *cli);

/* Below a table for people. Any other output must stay parseable, so then it is a warning. */
void loss_tell(struct cli *cli);

/* `stopped_early`: the rest of the trace, which was not read, might have matched. */
void warn_of_unmatched(struct cli *cli, bool stopped_early);

#endif
