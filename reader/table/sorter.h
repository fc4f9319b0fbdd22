/* Rows kept for later, and given back in order. Beyond a budget they go to a temporary file. */
#ifndef READER_TABLE_SORTER_H
#define READER_TABLE_SORTER_H

#include "reader/table/column.h"

#define SORTER_BUDGET (32u << 20)

struct sort_key {
	size_t column;
	bool descending;
};

struct sort_order {
	const struct column *columns;
	size_t column_count;
	uint64_t used; /* a bit for each column whose cells are filled in */
	struct sort_key keys[MAX_COLUMNS];
	size_t key_count; /* rows that no key tells apart stay as they came */
	uint64_t limit;	  /* only so many first rows are wanted; 0: all */
	size_t budget;	  /* bytes */
};

struct sorter;

/* Copies `order`. */
struct sorter *sorter_new(const struct sort_order *order);
void sorter_free(struct sorter *sorter);

/* Copies the row and its texts. */
int sorter_add(struct sorter *sorter, const union cell *row, struct tb_error *error);

/* Gives the rows to `take` until it returns false, and leaves the sorter empty. */
int sorter_drain(struct sorter *sorter, bool (*take)(void *user, const union cell *row), void *user,
		 struct tb_error *error);

#endif
