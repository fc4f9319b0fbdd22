/*
 * The expressions of --where.
 *
 *   expression   comparisons joined by and, or, not (or &&, ||, !), with parentheses
 *   comparison   COLUMN == != < <= > >= VALUE; COLUMN ~ !~ REGEX; COLUMN is [not] unknown;
 *                or the name of a flag column alone
 *
 * A comparison with an unknown cell is neither true nor false, and neither is its negation.
 */
#ifndef READER_TABLE_FILTER_H
#define READER_TABLE_FILTER_H

#include "reader/table/column.h"

struct filter;

/* The columns must outlive the filter. The message of a TB_E_USAGE points at the place. */
int filter_new(const char *expression, const struct column *columns, size_t count,
	       struct filter **filter, struct tb_error *error);

/* Likewise, but a name that `set` lacks is added to it. */
int filter_new_in_set(const char *expression, struct column_set *set, struct filter **filter,
		      struct tb_error *error);
void filter_free(struct filter *filter);

/* A bit for each column that it looks at. */
uint64_t filter_columns(const struct filter *filter);

/* A time with a unit counts from `first_ns`. */
bool filter_matches(struct filter *filter, const union cell *row, uint64_t first_ns);

/* Tells of each text and regular expression that was tried on some row, and matched none. */
void filter_each_unmatched(const struct filter *filter,
			   void (*tell)(const char *column, const char *text));

#endif
