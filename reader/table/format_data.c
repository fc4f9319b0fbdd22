/* Rows for programs: CSV, and JSON Lines. */
#include "reader/table/cell_text.h"
#include "reader/table/escape.h"
#include "reader/table/format_fields.h"
#include "reader/table/mixed.h"

/* Such a cell holds a number or a plain word, so it needs no escaping. */
static bool is_mixed(const struct column *column)
{
	return column->flags & COLUMN_MIXED;
}

static char *write_text(struct formatter *formatter, char *at, const char *text,
			void (*write)(struct writer *out, const char *text))
{
	formatter->out->at = at;
	write(formatter->out, text);
	return room_for_row(formatter);
}

void csv_heading(struct formatter *formatter)
{
	for (size_t i = 0; i < formatter->count; i++) {
		writer_text(formatter->out, formatter->fields[i].column->name);
		writer_char(formatter->out, formatter->fields[i].last ? '\n' : ',');
	}
}

static ALWAYS_INLINE char *format_csv(struct formatter *formatter, struct output_field *field,
				      union cell cell, char *at)
{
	if (field->type == COLUMN_TEXT && cell.text) {
		char *end = may_be_formula(cell.text) ? NULL
						      : put_plain(at, field, cell.text, '"', ',');

		at = end ? end
			 : write_text(formatter, at, cell.text,
				      is_mixed(field->column) ? writer_text : write_csv_cell);
	} else if (cell_known(field->type, cell)) {
		at = put_cell(at, field->type, cell);
	}
	*at = ',';
	return at + 1;
}

void csv_row(struct formatter *formatter, const union cell *row)
{
	char *end = put_fields(formatter, row, format_csv);

	end[-1] = '\n';
	formatter->out->at = end;
}

static ALWAYS_INLINE char *format_json(struct formatter *formatter, struct output_field *field,
				       union cell cell, char *at)
{
	char *end;

	memcpy(at, field->key, KEY_BYTES);
	at += field->key_length;
	if (field->type != COLUMN_TEXT || !cell.text)
		return put_json_cell(at, field->type, cell);

	end = put_plain(at + 1, field, cell.text, '"', '\\');
	if (!end)
		return write_text(formatter, at, cell.text,
				  is_mixed(field->column) && mixed_is_json_number(cell.text)
					  ? writer_text
					  : write_json_string);
	*at = *end = '"';
	return end + 1;
}

void json_heading(struct formatter *formatter, size_t main_count)
{
	static const char *const types[] = { "number", "id",	 "hex",	  "time", "duration",
					     "flag",   "signed", "float", "text" };

	for (size_t i = 0; i < formatter->count; i++) {
		const struct column *column = formatter->fields[i].column;
		bool detail = main_count ? i >= main_count : column->flags & COLUMN_DETAIL;

		writer_printf(formatter->out, "%c{\"name\":\"%s\",\"type\":\"%s\",\"detail\":%s}",
			      i ? ',' : '[', column->name,
			      is_mixed(column) ? "mixed" : types[column->type],
			      detail ? "true" : "false");
	}
	writer_text(formatter->out, "]\n");
}

void json_object(struct formatter *formatter, const union cell *row)
{
	char *end = put_fields(formatter, row, format_json);

	*end = '}';
	formatter->out->at = end + 1;
}

void json_row(struct formatter *formatter, const union cell *row)
{
	json_object(formatter, row);
	writer_char(formatter->out, '\n');
}
