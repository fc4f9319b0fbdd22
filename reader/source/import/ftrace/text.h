/* The lines of a trace, picked out of what surrounds them: headers, stack traces, a systrace page.
 */
#ifndef READER_SOURCE_IMPORT_FTRACE_TEXT_H
#define READER_SOURCE_IMPORT_FTRACE_TEXT_H

#include "reader/source/import/ftrace/line.h"
#include "reader/source/lines.h"

struct ftrace_text {
	struct lines *lines;
	struct meta *meta; /* hears of damage; NULL on a second pass */
	struct line line;  /* the one last given */

	bool page;
	bool outside; /* in the page's own markup or scripts */
	bool begun;   /* this block has had an event, so what is not one is damage */
	bool has_header;
};

bool ftrace_text_probe(struct meta *meta, const uint8_t *bytes, size_t size);

/* Starts from the input's beginning. Close `text->lines` when done. */
int ftrace_text_open(struct ftrace_text *text, struct input *input, struct meta *meta,
		     struct tb_error *error);

/* Gives the next line that is not FTRACE_OTHER. Returns 1, 0 at the end, or a status. */
int ftrace_text_next(struct ftrace_text *text, struct ftrace_line *line, struct tb_error *error);

#endif
