/* Budgets as a user writes them, on the command line or in a file. */
#ifndef READER_CLI_BUDGETS_H
#define READER_CLI_BUDGETS_H

#include "reader/cli/command.h"
#include "reader/model/budget.h"

/* Gives the judge the budgets of the --max-* and --budgets options, in their order. */
int budgets_read(struct call *call, struct judge *judge);

/* Frees the judge, with what budgets_read() gave it. */
void budgets_free(struct judge *judge);

#endif
