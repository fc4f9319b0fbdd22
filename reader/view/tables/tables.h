/*
 * The tables of intervals. Each is a list of columns, and each column a figure of one kind, so a
 * table needs no code of its own to be summed, sorted, filtered or listed with --each.
 */
#ifndef READER_VIEW_TABLES_TABLES_H
#define READER_VIEW_TABLES_TABLES_H

#include "reader/view/tables/figures.h"

/* Beside the flags of a column: people are shown it only if some row has a value other than 0. */
#define COLUMN_IF_ANY 0x10000u

/* A list ends with one that has no figure. */
struct figure_column {
	struct column column;
	figure_function *figure;
	enum interval_kind kind; /* whose sums it reads; --each needs none */
};

struct interval_table {
	const char *name;
	const char *noun;  /* what a histogram counts */
	const char *calls; /* the tracing calls that it needs, for when it is empty */
	const char *order; /* the --sort that suits it */
	uint32_t kinds;	   /* KIND_BIT()s; their subjects have keys in common */
	enum interval_kind
		chief; /* the kind that a histogram draws, and whose worst `why` explains */
	const struct figure_column *columns;
	const struct figure_column *each_columns;
	/* Optional: whether --each has a row for it. */
	bool (*lists)(const struct interval *interval);
	/* Optional: what a histogram draws in place of a length. A NaN is left out. */
	double (*number)(const struct interval *interval);
};

extern const struct interval_table jobs_table, locks_table, spans_table, queues_table, values_table,
	heaps_table, sites_table, stacks_table, syscalls_table, faults_table, ipc_table, ipis_table;

/* All of them, ended by NULL. */
extern const struct interval_table *const interval_tables[];

/* Copies a list's columns for table_new(), and returns how many they are. */
size_t figure_columns(const struct figure_column *list, struct column columns[MAX_COLUMNS]);

#define FIGURE_TEXT_BYTES 4096

struct figure_row {
	union cell cells[MAX_COLUMNS];
	char text[FIGURE_TEXT_BYTES];
};

/* Calls `add` with each subject's row, until that says to stop. */
void interval_table_rows(const struct interval_table *table, const struct subject_sums *summary,
			 enum tb_next (*add)(void *user, const union cell *row), void *user);

/* Makes the row of --each, for the columns with a bit in `used`. False if it has none. */
bool interval_table_each(const struct interval_table *table, const struct intervals *intervals,
			 const struct interval *interval, uint64_t used, struct figure_row *row);

/* Whether it has no row. */
bool interval_table_is_empty(const struct interval_table *table,
			     const struct subject_sums *summary);

/* Adds the --columns for people. With no summary, they are those of --each. */
void interval_table_readable(const struct interval_table *table, const struct subject_sums *summary,
			     struct text *text);

/* The time by which `why --at` finds the longest of its chief kind; or unknown. */
uint64_t interval_table_worst_ns(const struct interval_table *table,
				 const struct subject_sums *summary);

#endif
