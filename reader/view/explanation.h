/* A delay's breakdown in sentences, one on each line. */
#ifndef READER_VIEW_EXPLANATION_H
#define READER_VIEW_EXPLANATION_H

#include "reader/analysis/why/breakdown.h"
#include "reader/base/text.h"
#include "reader/os/writer.h"

/* How long the thread was ready, and what made it so. */
void explain_delay(struct writer *out, struct tb_trace *trace, const struct dispatch *dispatch);

/* Who waited for whom, and the longest parts. */
void explain_breakdown(struct writer *out, struct tb_trace *trace,
		       const struct breakdown *breakdown);

/* "for the lock bus (mutex.c:45)" and the like, after a space. */
void explain_awaited(struct text *text, struct tb_trace *trace, const struct departure *left);

/* One part, as a sentence. */
void explain_part(struct text *text, struct tb_trace *trace, const struct part *part);

/* The commands that show this part of the trace. */
void explain_commands(struct writer *out, struct tb_trace *trace, const struct window *window);

/* Why an unfinished delay has no end, as a clause that follows its length. */
const char *explain_no_run(const struct dispatch *dispatch);

#endif
