/* What tbuf check prints. */
#ifndef READER_CLI_COMMANDS_CHECK_REPORT_H
#define READER_CLI_COMMANDS_CHECK_REPORT_H

#include "reader/analysis/check/budget.h"
#include "reader/analysis/check/findings.h"
#include "reader/cli/command.h"

struct report {
	const struct checker *checker;
	const struct findings *findings;
	uint64_t gaps;
	bool has_schedule; /* there were switches or interrupts in which to find something */
	enum exit_status status;
};

/* As sentences, or as the rows of call->table if that is open. */
int check_report(struct cli *cli, const struct report *report);

#endif
