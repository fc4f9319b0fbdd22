/* Each row is selected, filtered, perhaps sorted, counted against the limit, and formatted. */
#include "reader/table/table.h"

#include <stdlib.h>

#include "reader/base/must.h"
#include "reader/table/filter.h"
#include "reader/table/formatter.h"
#include "reader/table/sorter.h"

/* The rows that are held back to find the columns' widths. After them a column can still widen. */
#define LOOK_AHEAD_ROWS 2000u

struct table {
	const struct column *columns;
	size_t count;
	struct table_options options;
	uint64_t used;	/* a bit for each column */
	bool selective; /* a filter or a selection may drop rows */
	struct filter *filter;
	struct sorter *sorted;
	struct sorter *held;

	struct tb_trace *trace; /* NULL once the time of its first event is known */
	struct formatter formatter;
	bool (*take)(void *user, const union cell *row);
	void *take_user;
	uint64_t rows;
	bool headed;
	void (*write_row)(struct formatter *formatter, const union cell *row);
	size_t named_count; /* of the columns that are shown, those that a list named */
	bool direct;	    /* nothing is left to do for a row but to write it */
	struct tb_error error;
};

static int find_column(const struct table *table, const char *option, const char *name,
		       size_t length, struct tb_error *error)
{
	struct tb_error cause;
	int column = table->options.set
			     ? column_set_obtain(table->options.set, option, name, length, &cause)
			     : column_find(table->columns, table->count, name, length, &cause);

	return column < 0 ? error_set(error, TB_E_USAGE, "%s: %s", option, cause.message) : column;
}

static void show(struct table *table, size_t column)
{
	formatter_add_field(&table->formatter, &table->columns[column], column);
	table->used |= 1ull << column;
}

static void show_others(struct table *table, uint32_t left_out)
{
	for (size_t i = 0; i < table->count; i++)
		if (!(table->columns[i].flags & left_out) && !table_uses(table, i))
			show(table, i);
}

static int choose_columns(struct table *table, struct tb_error *error)
{
	const char *list =
		table->options.columns ? table->options.columns : table->options.readable;

	if (!list || !strcmp(list, "all")) {
		show_others(table, !list && table->options.format == FORMAT_TABLE
					   ? COLUMN_UNLISTED | COLUMN_DETAIL
					   : COLUMN_UNLISTED);
		return TB_OK;
	}

	do {
		size_t length = strcspn(list, ",");
		int column = find_column(table, "--columns", list, length, error);

		if (column < 0)
			return column;
		if (table_uses(table, (size_t)column))
			return error_set(error, TB_E_USAGE, "--columns names %s twice",
					 table->columns[column].name);
		show(table, (size_t)column);
		list += length;
	} while (*list++);

	table->named_count = table->formatter.count;
	if (!table->options.columns)
		show_others(table, COLUMN_UNLISTED);
	return TB_OK;
}

static int choose_keys(struct table *table, struct sort_order *order, struct tb_error *error)
{
	const char *list = table->options.sort;
	uint64_t named = 0;

	do {
		bool descending = *list == '-';
		size_t length;
		int column;

		list += *list == '-' || *list == '+';
		length = strcspn(list, ",");
		column = find_column(table, "--sort", list, length, error);
		if (column < 0)
			return column;
		if (named >> column & 1)
			return error_set(error, TB_E_USAGE, "--sort names %s twice",
					 table->columns[column].name);
		named |= 1ull << column;
		order->keys[order->key_count++] = (struct sort_key){ (size_t)column, descending };
		list += length;
	} while (*list++);

	table->used |= named;
	return TB_OK;
}

/* With those that the options have added so far. */
static size_t count_columns(const struct table *table)
{
	return table->options.set ? table->options.set->count : table->count;
}

static int make_sorters(struct table *table, struct tb_error *error)
{
	struct sort_order order = { .columns = table->columns,
				    .column_count = count_columns(table),
				    .used = table->used,
				    .budget = SORTER_BUDGET };
	int status;

	table->held = sorter_new(&order);
	if (!table->options.sort)
		return TB_OK;

	status = choose_keys(table, &order, error);
	if (status)
		return status;
	order.column_count = count_columns(table);
	order.used = table->used;
	order.limit = table->options.limit;
	table->sorted = sorter_new(&order);
	return TB_OK;
}

static int make_filter(struct table *table, struct tb_error *error)
{
	const struct selection *selection = table->options.selection;
	struct tb_error cause;
	uint32_t roles = 0;
	int status;

	if (selection->cpus.count)
		roles |= COLUMN_IS_CPU;
	if (selection->threads.count)
		roles |= COLUMN_IS_THREAD;
	if (selection->since.given || selection->until.given)
		roles |= COLUMN_IS_WHEN;
	for (size_t i = 0; i < table->count; i++)
		if (table->columns[i].flags & roles)
			table->used |= 1ull << i;

	table->selective = roles || table->options.where;
	if (!table->options.where)
		return TB_OK;
	if (table->options.set)
		status = filter_new_in_set(table->options.where, table->options.set, &table->filter,
					   &cause);
	else
		status = filter_new(table->options.where, table->columns, table->count,
				    &table->filter, &cause);
	if (status)
		return error_set(error, status, "--where: %s", cause.message);
	table->used |= filter_columns(table->filter);
	return TB_OK;
}

int table_new(const struct column *columns, size_t count, const struct table_options *options,
	      struct table **made, struct tb_error *error)
{
	static const struct selection everything;
	struct table *table;
	int status;

	if (count > MAX_COLUMNS)
		return error_set(error, TB_E_USAGE, "a table has at most %d columns", MAX_COLUMNS);
	table = must(calloc(1, sizeof(*table)));
	table->columns = options->set ? options->set->columns : columns;
	table->count = count;
	table->options = *options;
	table->write_row = options->format == FORMAT_TABLE ? aligned_row
			   : options->format == FORMAT_CSV ? csv_row
							   : json_row;
	if (!options->selection)
		table->options.selection = &everything;

	status = choose_columns(table, error);
	if (!status)
		status = make_filter(table, error);
	if (!status)
		status = make_sorters(table, error);
	if (status) {
		table_free(table);
		return status;
	}
	*made = table;
	return TB_OK;
}

void table_free(struct table *table)
{
	if (!table)
		return;
	if (table->filter && table->options.spent_filter) {
		filter_free(*table->options.spent_filter);
		*table->options.spent_filter = table->filter;
	} else {
		filter_free(table->filter);
	}
	sorter_free(table->sorted);
	sorter_free(table->held);
	free(table);
}

void table_start(struct table *table, struct writer *out, struct tb_trace *trace)
{
	table->formatter.out = out;
	table->trace = trace;
	if (table->options.follow)
		aligned_measure(&table->formatter, NULL);
}

void table_divert(struct table *table, bool (*take)(void *user, const union cell *row), void *user)
{
	table->take = take;
	table->take_user = user;
}

uint64_t table_used(const struct table *table)
{
	return table->used;
}

bool table_uses(const struct table *table, size_t column)
{
	return table->used >> column & 1;
}

/* A row can come before the first event: a gap. It has that event's time, or an earlier one. */
static void learn_first_time(struct table *table, const union cell *row)
{
	table->formatter.first_ns = tb_trace_info(table->trace)->first_ns;
	if (table->formatter.first_ns != TB_UNKNOWN) {
		table->trace = NULL;
		return;
	}
	for (size_t i = 0; i < table->count; i++)
		if ((table->columns[i].flags & COLUMN_IS_WHEN) && table_uses(table, i))
			table->formatter.first_ns = row[i].number;
}

static bool has_thread_of(const struct selection *selection, const struct column *columns,
			  size_t count, const union cell *row)
{
	bool named = false;

	for (size_t i = 0; i < count; i++) {
		bool is_name = columns[i].type == COLUMN_TEXT;

		if (!(columns[i].flags & COLUMN_IS_THREAD) || !cell_known(columns[i].type, row[i]))
			continue;
		if (selection_has_thread(selection, is_name ? TB_UNKNOWN : row[i].number,
					 is_name ? row[i].text : NULL))
			return true;
		named = true;
	}
	return !named;
}

/* By the columns marked COLUMN_IS_*. A row that has no CPU, or no thread, passes that test. */
static bool selection_has_row(const struct selection *selection, const struct column *columns,
			      size_t count, const union cell *row, uint64_t first_ns)
{
	bool timed = selection_is_timed(selection);

	for (size_t i = 0; i < count; i++) {
		if (selection->cpus.count && (columns[i].flags & COLUMN_IS_CPU) &&
		    !selection_has_cpu(selection, (uint32_t)row[i].number))
			return false;
		if (timed && (columns[i].flags & COLUMN_IS_WHEN) &&
		    !selection_has_time(selection, first_ns, row[i].number))
			return false;
	}
	return !selection->threads.count || has_thread_of(selection, columns, count, row);
}

bool table_selects(struct table *table, const union cell *row)
{
	if (table->trace)
		learn_first_time(table, row);
	if (!table->selective)
		return true;
	return selection_has_row(table->options.selection, table->columns, table->count, row,
				 table->formatter.first_ns) &&
	       (!table->filter || filter_matches(table->filter, row, table->formatter.first_ns));
}

static bool write_held_row(void *user, const union cell *row)
{
	aligned_row(user, row);
	return true;
}

static void write_heading(struct table *table)
{
	table->headed = true;
	if (table->options.format == FORMAT_PAGE)
		json_heading(&table->formatter, table->named_count);
	if (table->options.format == FORMAT_CSV)
		csv_heading(&table->formatter);
	if (table->options.format == FORMAT_TABLE) {
		aligned_heading(&table->formatter);
		sorter_drain(table->held, write_held_row, &table->formatter, &table->error);
	}
	/* While following, a thread's name may take the address of a forgotten one. */
	formatter_trust_texts(&table->formatter, !table->sorted && !table->options.follow);
	table->direct = !table->sorted && !table->selective && !table->options.limit &&
			!table->trace && !table->error.status;
}

/* False once no more rows are wanted. */
static bool emit_row(void *user, const union cell *row)
{
	struct table *table = user;

	if (table->take)
		return table->take(table->take_user, row);
	if (!table->headed &&
	    (table->options.format != FORMAT_TABLE || table->rows == LOOK_AHEAD_ROWS))
		write_heading(table);

	if (table->headed) {
		table->write_row(&table->formatter, row);
	} else {
		aligned_measure(&table->formatter, row);
		sorter_add(table->held, row, &table->error);
	}
	return ++table->rows != table->options.limit && !table->formatter.out->failure &&
	       !table->error.status;
}

static NEVER_INLINE enum tb_next filter_and_emit(struct table *table, const union cell *row)
{
	if (table->error.status || table_is_full(table))
		return TB_STOP;
	if (!table_selects(table, row))
		return TB_CONTINUE;
	if (table->sorted)
		return sorter_add(table->sorted, row, &table->error) ? TB_STOP : TB_CONTINUE;
	return emit_row(table, row) ? TB_CONTINUE : TB_STOP;
}

enum tb_next table_add(struct table *table, const union cell *row)
{
	if (!table->direct)
		return filter_and_emit(table, row);
	table->write_row(&table->formatter, row);
	table->rows++;
	return table->formatter.out->failure ? TB_STOP : TB_CONTINUE;
}

void table_flush(struct table *table)
{
	if (!table->headed && table->rows)
		write_heading(table);
}

int table_finish(struct table *table, struct tb_error *error)
{
	if (table->sorted && !table->error.status)
		sorter_drain(table->sorted, emit_row, table, &table->error);
	if (!table->headed && !table->take)
		write_heading(table);
	table->headed = table->direct = false;
	formatter_trust_texts(&table->formatter, false);
	table->rows = 0;

	if (table->error.status && error)
		*error = table->error;
	return table->error.status;
}

bool table_is_full(const struct table *table)
{
	return table->options.limit && table->rows == table->options.limit;
}
