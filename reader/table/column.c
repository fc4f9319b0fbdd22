/* Finding columns by name, and comparing their cells. */
#include "reader/table/column.h"

#include "reader/base/text.h"

#define SUFFIX "_ns"

size_t column_stem(const struct column *column)
{
	size_t length = strlen(column->name);
	size_t suffix = strlen(SUFFIX);

	return length > suffix && !strcmp(column->name + length - suffix, SUFFIX) ? length - suffix
										  : length;
}

int column_find(const struct column *columns, size_t count, const char *name, size_t length,
		struct tb_error *error)
{
	char buffer[sizeof(error->message)];
	struct text names = text_in(buffer, sizeof(buffer));

	for (size_t i = 0; i < count; i++)
		if (strlen(columns[i].name) == length && !memcmp(columns[i].name, name, length))
			return (int)i;
	for (size_t i = 0; i < count; i++)
		if (column_stem(&columns[i]) == length && !memcmp(columns[i].name, name, length))
			return (int)i;

	for (size_t i = 0; i < count; i++)
		text_printf(&names, " %s", columns[i].name);
	return error_set(error, TB_E_USAGE, "no column \"%.*s\"; there are:%s", (int)length, name,
			 text_string(&names));
}

int column_set_obtain(struct column_set *set, const char *option, const char *name, size_t length,
		      struct tb_error *error)
{
	int fixed = column_find(set->columns, set->fixed_count, name, length, error);

	if (fixed >= 0)
		return fixed;
	for (size_t i = set->fixed_count; i < set->count; i++)
		if (strlen(set->columns[i].name) == length &&
		    !memcmp(set->columns[i].name, name, length))
			return (int)i;

	if (set->count == MAX_COLUMNS)
		return error_set(error, TB_E_USAGE, "at most %zu fields can be named",
				 MAX_COLUMNS - set->fixed_count);
	if (!set->name_column(set, &set->columns[set->count], name, length))
		return fixed;
	set->options[set->count] = option;
	return (int)set->count++;
}

int cell_compare(enum column_type type, union cell a, union cell b)
{
	switch (type) {
	case COLUMN_TEXT:
		return strcmp(a.text, b.text);
	case COLUMN_FLOAT:
		return (a.floating > b.floating) - (a.floating < b.floating);
	case COLUMN_SIGNED:
		return (a.integer > b.integer) - (a.integer < b.integer);
	default:
		return (a.number > b.number) - (a.number < b.number);
	}
}
