/* An account in sentences, one a line. */
#ifndef READER_OUTPUT_STORY_H
#define READER_OUTPUT_STORY_H

#include "reader/base/text.h"
#include "reader/model/account.h"
#include "reader/output/writer.h"

/* How long the thread was ready, and what made it so. */
void story_of_delay(struct writer *out, struct tb_trace *trace, const struct turn *turn);

/* Who waited for whom, and the longest parts. */
void story_of_account(struct writer *out, struct tb_trace *trace, const struct account *account);

/* "for the lock bus (mutex.c:45)" and the like, after a space. */
void story_add_awaited(struct text *text, struct tb_trace *trace, const struct departure *left);

/* One part, as a sentence. */
void story_add_part(struct text *text, struct tb_trace *trace, const struct part *part);

/* The commands that show the spot. */
void story_of_spot(struct writer *out, struct tb_trace *trace, const struct window *window);

/* How an open turn ends, as a clause that follows the length of its delay. */
const char *story_of_no_run(const struct turn *turn);

#endif
