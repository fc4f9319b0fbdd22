/* A trace's lines, picked out of headers, stack traces, a kernel log or a systrace page. */
#ifndef READER_SOURCE_IMPORT_FTRACE_TEXT_H
#define READER_SOURCE_IMPORT_FTRACE_TEXT_H

#include "reader/source/import/ftrace/runs.h"

/* Starts zeroed, but for `input`. */
struct ftrace_text {
	struct input *input;
	struct ftrace_runs *runs; /* once sorted, the lines come from here */
	struct lines *lines;
	struct meta *meta; /* gets the warnings; NULL after the first pass */
	struct line line;  /* the one last given */
	uint64_t position; /* how many have been given */

	bool page;
	bool outside; /* in the page's own markup or scripts */
	bool begun;   /* this block has had an event, so any other line is damage */
	bool in_log;  /* the last event had a logger's prefix, so other lines are the log's own */
	bool has_header;
	uint64_t first_stray; /* the first line after the header that is no part of a trace */
};

bool ftrace_owns_line(const struct line *line);

/* Starts a pass at the first line. */
int ftrace_text_rewind(struct ftrace_text *text, struct meta *meta, struct tb_error *error);

/* Makes all later passes give the lines in time order. */
int ftrace_text_sort(struct ftrace_text *text, struct tb_error *error);

/* Gives the next line that is not FTRACE_OTHER. Returns 1, 0 at the end, or a status. */
int ftrace_text_next(struct ftrace_text *text, struct ftrace_line *line, struct tb_error *error);

void ftrace_text_close(struct ftrace_text *text);

#endif
