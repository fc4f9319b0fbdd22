/* A distribution of durations, drawn as bars over steps of 1, 2 and 5. Starts zeroed. */
#ifndef READER_VIEW_DISTRIBUTION_H
#define READER_VIEW_DISTRIBUTION_H

#include "reader/base/histogram.h"
#include "reader/table/table.h"

#define DISTRIBUTION_BUCKETS 59 /* 0, and then 1, 2, 5, 10 ... 10^19 */

struct distribution {
	uint64_t counts[DISTRIBUTION_BUCKETS]; /* exact */
	uint64_t unknown;
	uint64_t unfinished_ns;	 /* the greatest "at least" among those; the caller sets it */
	struct histogram values; /* for the percentiles */
};

/* `ns` may be unknown. False if memory ran out. */
void distribution_add(struct distribution *distribution, uint64_t ns);

/* A row for each bucket. For people, also bars, and a summary that counts in `noun`s. */
int distribution_write(const struct distribution *distribution, const char *noun,
		       enum table_format format, struct writer *out, struct tb_error *error);

void distribution_free(struct distribution *distribution);

#endif
