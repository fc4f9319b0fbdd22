/* What the commands for the tables of intervals share. */
#ifndef READER_CLI_COMMANDS_TABLES_RUN_H
#define READER_CLI_COMMANDS_TABLES_RUN_H

#include "reader/cli/command.h"
#include "reader/view/tables/tables.h"

/*
 * The run() of a command with `tables`. It serves --by and --deadline too, where they are options.
 */
int tables_run(struct cli *cli);

/* clang-format off */
#define TABLE_OPTIONS                                                                    \
	{ "each", NULL, "a row for each occurrence", false },                            \
	{ "histogram", NULL, "draw the distribution for each name", false },             \
	{ "name", "NAME", "only this name, glob or id; may be repeated", true },         \
	{ "every", "TIME", "with --follow: how often to refresh; 1s by default", false }, \
	{ 0 }
/* clang-format on */

/* The members of such a command. The first table is the default, and --by chooses another. */
#define TABLE_COMMAND(...)                                                        \
	.takes = TAKES_TABLE | TAKES_SELECTION | TAKES_FOLLOW, .run = tables_run, \
	.tables = (const struct interval_table *const[])                          \
	{                                                                         \
		__VA_ARGS__, NULL                                                 \
	}

#endif
