/* Budgets as a user writes them, on the command line or in a file. */
#ifndef READER_CLI_COMMANDS_BUDGETS_H
#define READER_CLI_COMMANDS_BUDGETS_H

#include "reader/analysis/check/budget.h"
#include "reader/cli/command.h"

/* Gives the checker the budgets of the --max-* and --budgets options, in their order. */
int budgets_read(struct cli *cli, struct checker *checker);

/* Frees the checker, with what budgets_read() gave it. */
void budgets_free(struct checker *checker);

#endif
