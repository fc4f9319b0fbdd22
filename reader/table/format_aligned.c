/* Rows for people, in aligned columns that widen when a cell does not fit. */
#include "reader/table/cell_text.h"
#include "reader/table/escape.h"
#include "reader/table/format_fields.h"

#define GUTTER 2u

static inline void widen(struct formatter *formatter, struct output_field *field, size_t width)
{
	if (width <= field->width || field->width == WIDEST)
		return;
	field->width = width < WIDEST ? width : WIDEST;
	field->stamp = ++formatter->stamps;
}

static size_t cell_width(const struct formatter *formatter, enum column_type type, union cell cell)
{
	char text[WIDEST * 4 + 1];
	size_t length;

	if (type != COLUMN_TEXT)
		return (size_t)(put_readable_cell(text, type, cell, formatter->first_ns) - text);
	length = cell.text ? strlen(cell.text) : 0;
	if (cell.text && length < sizeof(text) && plain_copy(text, cell.text, length, 0, 0))
		return length;
	escape_into(text, sizeof(text), cell.text ? cell.text : "-", ESCAPE_TERMINAL);
	return text_width(text, strlen(text));
}

void aligned_measure(struct formatter *formatter, const union cell *row)
{
	static const uint8_t usual_width[] = {
		[COLUMN_TIME] = 12, [COLUMN_DURATION] = 8, [COLUMN_FLAG] = 3, [COLUMN_TEXT] = 12
	};

	for (struct output_field *field = formatter->fields;
	     field < formatter->fields + formatter->count; field++)
		widen(formatter, field,
		      row ? cell_width(formatter, field->type, row[field->cell])
			  : usual_width[field->type]);
}

void aligned_heading(struct formatter *formatter)
{
	struct writer *out = formatter->out;
	size_t owed = 0;

	if (out->colour)
		writer_text(out, "\033[1m");
	for (struct output_field *field = formatter->fields;
	     field < formatter->fields + formatter->count; field++) {
		size_t length = column_stem(field->column);
		size_t spare = field->width > length ? field->width - length : 0;
		bool left = field->type == COLUMN_TEXT;

		writer_repeat(out, ' ', owed + (left ? 0 : spare));
		writer_bytes(out, field->column->name, length);
		owed = GUTTER + (left ? spare : 0);
	}
	writer_text(out, out->colour ? "\033[0m\n" : "\n");
}

/* Moves a number that was written at `guess` to the right of the field at `at`. */
static void realign(struct formatter *formatter, struct output_field *field, char *at,
		    const char *guess, size_t length)
{
	widen(formatter, field, length);
	memmove(at + field->width - length, guess, length);
	memset(at, ' ', field->width - length);
	field->last_length = length;
}

/* Right-aligns a number by assuming the previous row's length, and moves it if that is wrong. */
static ALWAYS_INLINE char *put_right(struct formatter *formatter, struct output_field *field,
				     union cell cell, char *at)
{
	char *guess = at + field->width - field->last_length;
	size_t length;

	memset(at, ' ', PADDING_BYTES);
	length = (size_t)(put_readable_cell(guess, field->type, cell, formatter->first_ns) - guess);
	if (length != field->last_length)
		realign(formatter, field, at, guess, length);
	return at + field->width;
}

static ALWAYS_INLINE char *put_left(struct formatter *formatter, struct output_field *field,
				    const char *text, char *at)
{
	char *end = text ? put_plain(at, field, text, 0, 0) : NULL;
	size_t width;

	if (end) {
		width = (size_t)(end - at);
	} else {
		formatter->out->at = at;
		width = write_escaped(formatter->out, text ? text : "-", ESCAPE_TERMINAL);
		end = room_for_row(formatter);
	}

	widen(formatter, field, width);
	if (field->last || width >= field->width)
		return end;
	memset(end, ' ', PADDING_BYTES);
	return end + (field->width - width);
}

static ALWAYS_INLINE char *format_aligned(struct formatter *formatter, struct output_field *field,
					  union cell cell, char *at)
{
	at = field->type == COLUMN_TEXT ? put_left(formatter, field, cell.text, at)
					: put_right(formatter, field, cell, at);
	memset(at, ' ', GUTTER);
	return at + GUTTER;
}

void aligned_row(struct formatter *formatter, const union cell *row)
{
	char *end = put_fields(formatter, row, format_aligned) - GUTTER;

	*end = '\n';
	formatter->out->at = end + 1;
}
