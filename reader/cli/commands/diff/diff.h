/* The parts of tbuf diff: reading two traces, and printing the report. */
#ifndef READER_CLI_COMMANDS_DIFF_DIFF_H
#define READER_CLI_COMMANDS_DIFF_DIFF_H

#include "reader/analysis/diff/causes.h"
#include "reader/cli/command.h"

/* One trace is read as a command of its own would read it. */
struct diff_source {
	struct cli cli;
	struct survey survey;
	struct history history; /* of a source that cannot be read again */
	struct chosen_cases *chosen;
	int status;
};

struct diff_run {
	struct cli *cli;
	struct selection names;
	struct diff_source sources[SIDES];
	struct comparison comparison;
	struct causes causes;
};

/* Opens both sources, and surveys them. */
int diff_read(struct diff_run *run);

/* After the comparison: finds the causes of `most` changes, and may read the sources again. */
int diff_explain(struct diff_run *run, size_t most);

/* Writes to cli->table, or as JUnit XML to cli->out. Gives the exit status. */
int diff_report(struct diff_run *run);

#endif
