/* A first pass over a trace, for what its later lines say about its earlier ones. */
#ifndef READER_SOURCE_IMPORT_FTRACE_SURVEY_H
#define READER_SOURCE_IMPORT_FTRACE_SURVEY_H

#include "reader/source/import/ftrace/state.h"
#include "reader/source/input.h"

/* The text tells of a loss where it ends, and the model needs it where it begins. */
struct placed_gap {
	uint64_t after_line; /* 0: before all */
	struct tb_gap gap;
};

struct survey {
	ARRAY(struct placed_gap) gaps; /* in the order of their places */
	struct state_dialect dialect;
	uint64_t first_ns;
	uint64_t last_line; /* so that a growing file reads the same twice */
	uint64_t unread;    /* scheduler lines that were not understood */
	bool has_switches;
	bool has_waking;
	bool has_fork;
	bool page;
};

/* Warns of damage. Free `survey->gaps.items` when done, even after an error. */
int ftrace_survey(struct input *input, struct meta *meta, struct survey *survey,
		  struct tb_error *error);

#endif
