/* Puts per-CPU traces that were concatenated back in time order, by way of a temporary file. */
#ifndef READER_SOURCE_IMPORT_FTRACE_RUNS_H
#define READER_SOURCE_IMPORT_FTRACE_RUNS_H

#include "reader/source/import/ftrace/line.h"
#include "reader/source/lines.h"

/* A run is a stretch of lines whose times never fall. A CPU's file may begin with a loss. */
#define FTRACE_MAX_RUNS (2 * TB_MAX_CPUS)

struct ftrace_runs;

int ftrace_runs_open(struct ftrace_runs **runs, struct tb_error *error);
void ftrace_runs_close(struct ftrace_runs *runs);

/* Add the lines in the file's order. */
int ftrace_runs_add(struct ftrace_runs *runs, const struct line *line,
		    const struct ftrace_line *parsed, struct tb_error *error);

/* Call it before the first ftrace_runs_next(), and to start again. */
void ftrace_runs_rewind(struct ftrace_runs *runs);

/* Gives the earliest line left; of equal ones, the first in the file. As lines_next(). */
int ftrace_runs_next(struct ftrace_runs *runs, struct line *line, struct tb_error *error);

#endif
