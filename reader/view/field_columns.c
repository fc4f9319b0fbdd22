/* Adding a column for a field, and filling in its cells. */
#include "reader/view/field_columns.h"

#include "reader/symbols/span_name.h"
#include <ctype.h>

static const char *field_of(const struct column *column)
{
	size_t prefix = strlen(FIELD_PREFIX);

	return strncmp(column->name, FIELD_PREFIX, prefix) ? column->name : column->name + prefix;
}

static bool may_name_field(const char *name, size_t length)
{
	size_t prefix = strlen(FIELD_PREFIX);
	size_t start = length > prefix && !memcmp(name, FIELD_PREFIX, prefix) ? prefix : 0;

	for (size_t i = start; i < length; i++)
		if (!isalnum((uint8_t)name[i]) && name[i] != '_')
			return false;
	return length > start && length - start <= TB_NAME_BYTES;
}

/* The label is text from the trace, so it is never read as a number. */
static bool name_column(struct column_set *set, struct column *column, const char *name,
			size_t length)
{
	struct field_columns *columns = (struct field_columns *)set;
	char *copy = columns->names[set->count];

	if (!may_name_field(name, length))
		return false;
	memcpy(copy, name, length);
	copy[length] = '\0';
	*column =
		(struct column){ copy, COLUMN_TEXT,
				 COLUMN_UNLISTED | (strcmp(copy, FIELD_LABEL) ? COLUMN_MIXED : 0) };
	return true;
}

void field_columns_init(struct field_columns *columns, const struct column *fixed, size_t count)
{
	memcpy(columns->set.columns, fixed, count * sizeof(*fixed));
	columns->set.count = columns->set.fixed_count = count;
	columns->set.name_column = name_column;
	columns->set.is_word = is_field_word;
	columns->seen = 0;
}

static const char *cell_text(const struct field_value *value, char number[FIELD_NUMBER_BYTES])
{
	struct text text = text_in(number, FIELD_NUMBER_BYTES);

	if (value->type == VALUE_LABEL)
		return value->text;
	text_field_value(&text, value);
	return strcmp(text_string(&text), "-nan") ? number : "nan";
}

void field_columns_fill(struct field_columns *columns, struct meta *meta,
			const struct tb_record *record, union cell *row)
{
	struct field_values *values = &columns->values;

	values->count = 0;
	if (record && columns->set.count > columns->set.fixed_count)
		record_labelled_fields(meta, record, values);

	for (size_t i = columns->set.fixed_count; i < columns->set.count; i++) {
		const struct column *column = &columns->set.columns[i];
		bool wants_label = !(column->flags & COLUMN_MIXED);

		row[i].text = NULL;
		for (const struct field_value *value = values->items;
		     value < values->items + values->count; value++)
			if ((value->type == VALUE_LABEL) == wants_label &&
			    !strcmp(value->name, field_of(column)))
				row[i].text = cell_text(value, columns->numbers[i]);
		columns->seen |= (uint64_t)(row[i].text != NULL) << i;
	}
}

int field_columns_check(const struct field_columns *columns, const struct meta *meta,
			struct tb_error *error)
{
	const struct column_set *set = &columns->set;

	for (size_t i = set->fixed_count; i < set->count; i++) {
		const struct column *column = &set->columns[i];
		struct tb_error cause;

		if (field_is_built_in(field_of(column)) ||
		    field_is_declared(meta, field_of(column)))
			continue;
		(void)column_find(set->columns, set->fixed_count, column->name,
				  strlen(column->name), &cause);
		return error_set(error, TB_E_USAGE,
				 "%s: %s; and no event of the trace has such a field",
				 set->options[i], cause.message);
	}
	return TB_OK;
}
