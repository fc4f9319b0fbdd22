/* What tbuf check prints. */
#ifndef READER_CLI_CHECK_REPORT_H
#define READER_CLI_CHECK_REPORT_H

#include "reader/cli/command.h"
#include "reader/model/budget.h"
#include "reader/model/findings.h"

struct report {
	const struct judge *judge;
	const struct findings *findings;
	uint64_t gaps;
	bool has_schedule; /* there were switches or interrupts in which to find something */
	enum exit_status status;
};

/* As sentences, or as the rows of call->table if that is open. */
int check_report(struct call *call, const struct report *report);

#endif
