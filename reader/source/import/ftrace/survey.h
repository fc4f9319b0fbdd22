/* A first pass over a trace, for what its later lines say about its earlier ones. */
#ifndef READER_SOURCE_IMPORT_FTRACE_SURVEY_H
#define READER_SOURCE_IMPORT_FTRACE_SURVEY_H

#include "reader/source/import/ftrace/state.h"
#include "reader/source/import/ftrace/syscalls.h"
#include "reader/source/import/ftrace/text.h"

/* The text reports a loss at its end, but the feed takes a gap at its start. */
struct placed_gap {
	uint64_t after_line; /* a position in struct ftrace_text; 0: before all */
	struct tb_gap gap;
};

struct ftrace_survey {
	ARRAY(struct placed_gap) gaps; /* in the order of their places */
	struct state_dialect dialect;
	struct syscall_survey syscalls;
	uint64_t first_ns;
	uint64_t last_line; /* the last event's position: a file may grow between passes */
	uint64_t unread;    /* scheduler lines that were not understood */
	bool has_switches;
	bool has_waking;
	bool has_fork;
	bool page;
	bool nuttx;
};

/* Warns of damage, and may sort `text`. Free `survey->gaps.items`, even after an error. */
int ftrace_survey(struct ftrace_text *text, struct meta *meta, struct ftrace_survey *survey,
		  struct tb_error *error);

#endif
