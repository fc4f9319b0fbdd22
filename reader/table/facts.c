/* A report that is lines for people, and named values for programs. */
#include "reader/table/facts.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "reader/base/must.h"
#include "reader/table/cell_text.h"
#include "reader/table/escape.h"
#include "reader/table/formatter.h"

#define LABEL_WIDTH 12
#define LINE_BYTES 2048

struct facts {
	struct writer *out;
	enum table_format format;
	struct tb_trace *trace;
	size_t keys;
	struct tb_error error;

	/* The rows that are open. */
	const char *rows_key;
	size_t rows;
	struct table *table;
	struct formatter formatter;
};

struct facts *facts_new(struct writer *out, enum table_format format, struct tb_trace *trace)
{
	struct facts *facts = must(calloc(1, sizeof(*facts)));

	facts->out = out;
	facts->format = format == FORMAT_PAGE ? FORMAT_JSON : format;
	facts->trace = trace;
	if (format != FORMAT_TABLE)
		writer_text(out, format == FORMAT_CSV ? "key,value\n" : "{");
	return facts;
}

int facts_end(struct facts *facts, struct tb_error *error)
{
	int status = facts->error.status;

	if (facts->format == FORMAT_JSON)
		writer_text(facts->out, "}\n");
	if (status && error)
		*error = facts->error;
	free(facts);
	return status;
}

void fact_line(struct facts *facts, const char *label, const char *format, ...)
{
	char line[LINE_BYTES];
	va_list arguments;

	if (facts->format != FORMAT_TABLE)
		return;
	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);

	writer_printf(facts->out, "%-*s ", LABEL_WIDTH, label);
	write_escaped(facts->out, line, ESCAPE_TERMINAL);
	writer_char(facts->out, '\n');
}

void fact_heading(struct facts *facts, const char *heading)
{
	if (facts->format == FORMAT_TABLE)
		writer_printf(facts->out, "\n%s%s", heading, *heading ? "\n" : "");
}

static void json_key(struct facts *facts, const char *key)
{
	writer_printf(facts->out, "%s\"%s\":", facts->keys++ ? "," : "", key);
}

/* The rest of a CSV row, after its key. */
static void csv_value(struct writer *out, enum column_type type, union cell value)
{
	writer_char(out, ',');
	if (type == COLUMN_TEXT && value.text)
		write_csv_cell(out, value.text);
	else if (cell_known(type, value))
		out->at = put_cell(writer_room(out, CELL_BYTES), type, value);
	writer_char(out, '\n');
}

static void json_value(struct writer *out, enum column_type type, union cell value)
{
	if (type == COLUMN_TEXT)
		write_json_string(out, value.text);
	else
		out->at = put_json_cell(writer_room(out, CELL_BYTES), type, value);
}

void fact(struct facts *facts, const char *key, enum column_type type, union cell value)
{
	if (facts->format == FORMAT_JSON) {
		json_key(facts, key);
		json_value(facts->out, type, value);
	} else if (facts->format == FORMAT_CSV) {
		writer_text(facts->out, key);
		csv_value(facts->out, type, value);
	}
}

void fact_list(struct facts *facts, const char *key, const char *label, const char *const *texts,
	       size_t count)
{
	if (facts->format != FORMAT_JSON) {
		for (size_t i = 0; i < count; i++) {
			fact_line(facts, label, "%s", texts[i]);
			fact_text(facts, key, texts[i]);
		}
		return;
	}

	json_key(facts, key);
	writer_char(facts->out, '[');
	for (size_t i = 0; i < count; i++) {
		writer_text(facts->out, i ? "," : "");
		write_json_string(facts->out, texts[i]);
	}
	writer_char(facts->out, ']');
}

void facts_begin_rows(struct facts *facts, const char *key, const struct column *columns,
		      size_t count, const char *readable)
{
	struct table_options options = { .columns = readable };

	facts->rows_key = key;
	facts->rows = 0;
	facts->formatter = (struct formatter){ .out = facts->out };
	if (facts->format == FORMAT_TABLE) {
		if (!table_new(columns, count, &options, &facts->table, &facts->error))
			table_start(facts->table, facts->out, facts->trace);
		return;
	}

	for (size_t i = 0; i < count; i++)
		if (!(columns[i].flags & COLUMN_UNLISTED))
			formatter_add_field(&facts->formatter, &columns[i], i);
	if (facts->format == FORMAT_JSON) {
		json_key(facts, key);
		writer_char(facts->out, '[');
	}
}

void facts_row(struct facts *facts, const union cell *row)
{
	if (facts->table)
		table_add(facts->table, row);
	if (facts->format == FORMAT_JSON) {
		writer_text(facts->out, facts->rows ? "," : "");
		json_object(&facts->formatter, row);
	}
	for (size_t i = 0; facts->format == FORMAT_CSV && i < facts->formatter.count; i++) {
		const struct output_field *field = &facts->formatter.fields[i];

		writer_printf(facts->out, "%s.%zu.%s", facts->rows_key, facts->rows,
			      field->column->name);
		csv_value(facts->out, field->type, row[field->cell]);
	}
	facts->rows++;
}

void facts_end_rows(struct facts *facts)
{
	if (facts->format == FORMAT_JSON)
		writer_char(facts->out, ']');
	if (facts->table)
		table_finish(facts->table, &facts->error);
	table_free(facts->table);
	facts->table = NULL;
}
