/* Why a thread was late, as the page reads it. page/types.js describes the members. */
#ifndef READER_WEB_CAUSES_JSON_H
#define READER_WEB_CAUSES_JSON_H

#include "reader/analysis/why/breakdown.h"
#include "reader/os/writer.h"

/*
 * A line of JSON, the sentences of `why`, and an empty line. The breakdown is settled, and is of
 * the dispatch's delay, or `with_wait` of the wait before it too.
 */
void causes_write_json(struct writer *out, struct tb_trace *trace, const struct dispatch *dispatch,
		       const struct breakdown *breakdown, bool with_wait);

#endif
