/* What tbuf check prints. */
#ifndef READER_CLI_COMMANDS_CHECK_REPORT_H
#define READER_CLI_COMMANDS_CHECK_REPORT_H

#include "reader/analysis/check/check.h"
#include "reader/cli/command.h"

/* As sentences, or as the rows of cli->table if that is open. Gives the exit status. */
int check_report(struct cli *cli, const struct check *check);

#endif
