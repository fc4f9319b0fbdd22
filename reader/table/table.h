/*
 * Rows of cells. One array of columns drives a view's table, CSV and JSON, its filter and its sort.
 */
#ifndef READER_TABLE_TABLE_H
#define READER_TABLE_TABLE_H

#include "reader/analysis/selection.h"
#include "reader/os/writer.h"
#include "reader/table/column.h"

enum table_format {
	FORMAT_TABLE,
	FORMAT_CSV,
	FORMAT_JSON,
	FORMAT_PAGE, /* JSON for the web page: the rows follow a line with the columns' types */
};

struct filter;

/* Starts zeroed, which shows all rows as a table. What it points to must outlive the table. */
struct table_options {
	enum table_format format;
	const char *where;
	/* As in "cpu,-run_ns": a minus sign puts the greatest first. Unknown cells go last. */
	const char *sort;
	const char *columns; /* "time_ns,text", or "all" */
	uint64_t limit;	     /* 0: none */
	bool follow;
	const char *readable; /* with no `columns`: those that come first, before all others */
	/*
	 * Each part applies if a column is marked for it: COLUMN_IS_CPU, COLUMN_IS_THREAD,
	 * COLUMN_IS_WHEN. A view that sums things up applies the other parts to what it sums.
	 */
	const struct selection *selection;
	/* If set, table_free() stores the filter of `where` here, and frees the previous one. */
	struct filter **spent_filter;
	/* If set, it stands in for the columns, and gains any other that the options name. */
	struct column_set *set;
};

struct table;

/* Checks the options against the columns, which must outlive the table. Writes nothing yet. */
int table_new(const struct column *columns, size_t count, const struct table_options *options,
	      struct table **table, struct tb_error *error);

/* Says where rows go. Times count from the first event of `trace`, or from 0 if that is NULL. */
void table_start(struct table *table, struct writer *out, struct tb_trace *trace);

/* Instead of table_start(): gives the rows to `take` until it returns false, and writes nothing. */
void table_divert(struct table *table, bool (*take)(void *user, const union cell *row), void *user);

/*
 * Offers a row: a cell for each column. Texts need last only for the call. Returns TB_STOP once no
 * more are wanted: the limit is reached, the pipe is closed, or table_finish() has an error to
 * tell.
 */
enum tb_next table_add(struct table *table, const union cell *row);

/* Whether a row passes the filter and the selection. */
bool table_selects(struct table *table, const union cell *row);

/* Whether a column is shown, filtered or sorted on. A cell that is not need not be filled in. */
bool table_uses(const struct table *table, size_t column);

/* A bit for each such column. */
uint64_t table_used(const struct table *table);

/* Writes out the rows that were held back to find the widths. Sorted rows wait for the finish. */
void table_flush(struct table *table);

/* Writes what is left, and the heading if there was no row. The table can then be filled again. */
int table_finish(struct table *table, struct tb_error *error);

/* Whether it has as many rows as its limit allows. */
bool table_is_full(const struct table *table);

void table_free(struct table *table);

#endif
