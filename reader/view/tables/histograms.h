/* A histogram for each subject of a table. */
#ifndef READER_VIEW_TABLES_HISTOGRAMS_H
#define READER_VIEW_TABLES_HISTOGRAMS_H

#include "reader/table/table.h"
#include "reader/view/tables/tables.h"

/* Starts zeroed, apart from the first two members. */
struct subject_histograms {
	const struct interval_table *table;
	const struct intervals *intervals;
	struct map by_name;
	ARRAY(struct subject_histogram *) list; /* in the order in which they were met */
	bool overflowed;
};

/* Takes an interval of the table's chief kind, and ignores any other. */
void histograms_add(struct subject_histograms *histograms, const struct interval *interval);

/* Subjects of one name share a histogram, as the lives of a thread do. */
int histograms_write(const struct subject_histograms *histograms, enum table_format format,
		     struct writer *out, struct tb_error *error);

void histograms_free(struct subject_histograms *histograms);

#endif
