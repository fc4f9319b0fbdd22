/* Rows for programs: CSV, and JSON Lines. */
#include "reader/output/cell_text.h"
#include "reader/output/escape.h"
#include "reader/output/layout_fields.h"

static char *write_text(struct layout *layout, char *at, const char *text,
			void (*write)(struct writer *out, const char *text))
{
	layout->out->at = at;
	write(layout->out, text);
	return room_for_row(layout);
}

void csv_heading(struct layout *layout)
{
	for (size_t i = 0; i < layout->count; i++) {
		writer_text(layout->out, layout->fields[i].column->name);
		writer_char(layout->out, layout->fields[i].last ? '\n' : ',');
	}
}

static ALWAYS_INLINE char *spell_csv(struct layout *layout, struct field *field, union cell cell,
				     char *at)
{
	if (field->type == COLUMN_TEXT && cell.text) {
		char *end = may_be_formula(cell.text) ? NULL
						      : put_plain(at, field, cell.text, '"', ',');

		at = end ? end : write_text(layout, at, cell.text, write_csv_cell);
	} else if (cell_known(field->type, cell)) {
		at = put_cell(at, field->type, cell);
	}
	*at = ',';
	return at + 1;
}

void csv_row(struct layout *layout, const union cell *row)
{
	char *end = put_fields(layout, row, spell_csv);

	end[-1] = '\n';
	layout->out->at = end;
}

static ALWAYS_INLINE char *spell_json(struct layout *layout, struct field *field, union cell cell,
				      char *at)
{
	char *end;

	memcpy(at, field->key, KEY_BYTES);
	at += field->key_length;
	if (field->type != COLUMN_TEXT || !cell.text)
		return put_json_cell(at, field->type, cell);

	end = put_plain(at + 1, field, cell.text, '"', '\\');
	if (!end)
		return write_text(layout, at, cell.text, write_json_string);
	*at = *end = '"';
	return end + 1;
}

void json_object(struct layout *layout, const union cell *row)
{
	char *end = put_fields(layout, row, spell_json);

	*end = '}';
	layout->out->at = end + 1;
}

void json_row(struct layout *layout, const union cell *row)
{
	json_object(layout, row);
	writer_char(layout->out, '\n');
}
