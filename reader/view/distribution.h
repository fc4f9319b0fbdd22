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

/* Its parts, for several histograms in one table. The last column names each. */

#define DISTRIBUTION_COLUMNS 6

extern const struct column distribution_columns[DISTRIBUTION_COLUMNS];

struct histogram_bar {
	union cell from;
	union cell below;
	uint64_t count;
};

void distribution_summary(const struct distribution *distribution, const char *noun,
			  struct writer *out);
void distribution_rows(const struct distribution *distribution, const char *name,
		       struct table *table);

/* `so_far` is the fraction of all values that are in this bar or before it. */
void histogram_bar_row(struct histogram_bar bar, uint64_t tallest, double so_far, const char *name,
		       struct table *table);

void distribution_free(struct distribution *distribution);

#endif
