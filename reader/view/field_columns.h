/*
 * Entries' fields as columns. A trace can declare new fields at any point, so a field gets a column
 * only when an option or a filter names it.
 */
#ifndef READER_VIEW_FIELD_COLUMNS_H
#define READER_VIEW_FIELD_COLUMNS_H

#include "reader/event/fields.h"
#include "reader/table/column.h"

/* In front of a name, it means the field even if a fixed column has that name. */
#define FIELD_PREFIX "field."

struct field_columns {
	struct column_set set;
	uint64_t seen; /* a bit for each column that has had a value */
	char names[MAX_COLUMNS][sizeof(FIELD_PREFIX) + TB_NAME_BYTES];

	/* What the cells of the last row point to. */
	struct field_values values;
	char numbers[MAX_COLUMNS][FIELD_NUMBER_BYTES];
};

/* Starts with copies of the fixed columns. It must not move afterwards. */
void field_columns_init(struct field_columns *columns, const struct column *fixed, size_t count);

/* Fills in the cells after the fixed ones. With no record they are all unknown. */
void field_columns_fill(struct field_columns *columns, struct meta *meta,
			const struct tb_record *record, union cell *row);

/* TB_E_USAGE if a column names a field that no event type has and `meta` does not declare. */
int field_columns_check(const struct field_columns *columns, const struct meta *meta,
			struct tb_error *error);

#endif
