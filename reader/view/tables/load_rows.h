/* The load in one step of time, as rows: for threads, for CPUs or for interrupts. */
#ifndef READER_VIEW_TABLES_LOAD_ROWS_H
#define READER_VIEW_TABLES_LOAD_ROWS_H

#include "reader/analysis/load.h"
#include "reader/table/table.h"

struct load_view {
	const char *name;
	const struct column *columns;
	size_t column_count;
	enum tb_next (*rows)(const struct load *load, const struct load_step *step,
			     struct table *table);
};

/* Ended by one with no name. */
extern const struct load_view load_views[];

#endif
