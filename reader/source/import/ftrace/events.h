/* Turning Linux's events into tbuf's records. */
#ifndef READER_SOURCE_IMPORT_FTRACE_EVENTS_H
#define READER_SOURCE_IMPORT_FTRACE_EVENTS_H

#include "reader/source/feed.h"
#include "reader/source/import/ftrace/survey.h"

/* Starts zeroed, but for the first two members. */
struct translator {
	struct meta *meta;
	const struct ftrace_survey *survey;
	struct map tasks; /* pid -> struct task */

	/* Of the event that is being translated. */
	struct feed *feed;
	const struct ftrace_line *line;
	uint32_t flags; /* TB_RECORD_* */
};

/* Feeds the event. False if it is one that the model needs, and its body is damaged. */
bool ftrace_translate(struct translator *translator);

void translator_free(struct translator *translator);

#endif
