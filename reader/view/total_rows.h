/* The totals as rows: one kind each for threads, groups of them, CPUs and interrupts. */
#ifndef READER_VIEW_TOTAL_ROWS_H
#define READER_VIEW_TOTAL_ROWS_H

#include "reader/analysis/totals.h"
#include "reader/table/column.h"

struct total_view {
	const char *name;
	const struct column *columns;
	size_t column_count;
	const char *order; /* the --sort that suits it */
	/* Calls `add` for each row, until that says to stop. */
	void (*rows)(const struct totals *totals,
		     enum tb_next (*add)(void *user, const union cell *row), void *user);
};

enum {
	TOTALS_BY_THREAD,
	TOTALS_BY_SPACE,
	TOTALS_BY_NAME,
	TOTALS_BY_CPU,
	TOTALS_BY_IRQ,
	TOTAL_VIEWS
};

#define THREAD_TOTAL_COLUMNS (31 + 2 * WAIT_REASONS)

static inline bool totals_are_of_threads(size_t by)
{
	return by <= TOTALS_BY_NAME;
}

/* For people: each thread or group without the interrupts in its runs, and one row for those. */
void net_thread_rows(const struct totals *totals, size_t by,
		     enum tb_next (*add)(void *user, const union cell *row), void *user);

extern const struct total_view total_views[TOTAL_VIEWS];
extern const struct column thread_total_columns[THREAD_TOTAL_COLUMNS];

#endif
