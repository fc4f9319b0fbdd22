/* Why a delay or an interval took so long, as the page reads it. */
#ifndef READER_WEB_CAUSES_JSON_H
#define READER_WEB_CAUSES_JSON_H

#include "reader/analysis/intervals/interval.h"
#include "reader/analysis/why/breakdown.h"
#include "reader/os/writer.h"

struct explained_case {
	const char *kind; /* "delay", "wait" for a delay with the wait before it, or one of `why
			     --of` */
	struct dispatch dispatch; /* of the first two; else it has no thread */
	struct interval interval; /* of the others */
	struct breakdown breakdown;
};

/* A line of JSON, the sentences of `why`, and an empty line. The breakdown is settled. */
void causes_write_json(struct writer *out, struct tb_trace *trace,
		       const struct explained_case *item);

#endif
