/* The parts of tbuf check: reading its budgets, and printing its report. */
#ifndef READER_CLI_COMMANDS_CHECK_H
#define READER_CLI_COMMANDS_CHECK_H

#include "reader/analysis/check/check.h"
#include "reader/cli/command.h"

/* Gives the checker the budgets of the --max-* and --budgets options, in their order. */
int budgets_read(struct cli *cli, struct checker *checker);

/* Frees the checker, with what budgets_read() gave it. */
void budgets_free(struct checker *checker);

/* As sentences, or as the rows of cli->table if that is open. Gives the exit status. */
int check_report(struct cli *cli, const struct check *check);

/* `doubt` says why the trace may hide a finding, or is NULL. */
void check_write_junit(struct cli *cli, const struct check *check, const char *doubt);

#endif
