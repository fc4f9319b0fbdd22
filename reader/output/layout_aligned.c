/* Rows for people, in columns that widen as they must. */
#include "reader/output/cell_text.h"
#include "reader/output/escape.h"
#include "reader/output/layout_fields.h"

#define GUTTER 2u

static inline void widen(struct layout *layout, struct field *field, size_t width)
{
	if (width <= field->width || field->width == WIDEST)
		return;
	field->width = width < WIDEST ? width : WIDEST;
	field->stamp = ++layout->stamps;
}

static size_t cell_width(const struct layout *layout, enum column_type type, union cell cell)
{
	char text[WIDEST * 4 + 1];
	size_t length;

	if (type != COLUMN_TEXT)
		return (size_t)(put_readable_cell(text, type, cell, layout->first_ns) - text);
	length = cell.text ? strlen(cell.text) : 0;
	if (cell.text && length < sizeof(text) && plain_copy(text, cell.text, length, 0, 0))
		return length;
	escape_into(text, sizeof(text), cell.text ? cell.text : "-", ESCAPE_TERMINAL);
	return text_width(text, strlen(text));
}

void aligned_measure(struct layout *layout, const union cell *row)
{
	static const uint8_t usual_width[] = {
		[COLUMN_TIME] = 12, [COLUMN_DURATION] = 8, [COLUMN_FLAG] = 3, [COLUMN_TEXT] = 12
	};

	for (struct field *field = layout->fields; field < layout->fields + layout->count; field++)
		widen(layout, field,
		      row ? cell_width(layout, field->type, row[field->cell])
			  : usual_width[field->type]);
}

void aligned_heading(struct layout *layout)
{
	struct writer *out = layout->out;
	size_t owed = 0;

	if (out->colour)
		writer_text(out, "\033[1m");
	for (struct field *field = layout->fields; field < layout->fields + layout->count;
	     field++) {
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
static void realign(struct layout *layout, struct field *field, char *at, const char *guess,
		    size_t length)
{
	widen(layout, field, length);
	memmove(at + field->width - length, guess, length);
	memset(at, ' ', field->width - length);
	field->last_length = length;
}

/* A number goes where it would if it were as long as the last, and moves only if it is not. */
static ALWAYS_INLINE char *put_right(struct layout *layout, struct field *field, union cell cell,
				     char *at)
{
	char *guess = at + field->width - field->last_length;
	size_t length;

	memset(at, ' ', PADDING_BYTES);
	length = (size_t)(put_readable_cell(guess, field->type, cell, layout->first_ns) - guess);
	if (length != field->last_length)
		realign(layout, field, at, guess, length);
	return at + field->width;
}

static ALWAYS_INLINE char *put_left(struct layout *layout, struct field *field, const char *text,
				    char *at)
{
	char *end = text ? put_plain(at, field, text, 0, 0) : NULL;
	size_t width;

	if (end) {
		width = (size_t)(end - at);
	} else {
		layout->out->at = at;
		width = write_escaped(layout->out, text ? text : "-", ESCAPE_TERMINAL);
		end = room_for_row(layout);
	}

	widen(layout, field, width);
	if (field->last || width >= field->width)
		return end;
	memset(end, ' ', PADDING_BYTES);
	return end + (field->width - width);
}

static ALWAYS_INLINE char *spell_aligned(struct layout *layout, struct field *field,
					 union cell cell, char *at)
{
	at = field->type == COLUMN_TEXT ? put_left(layout, field, cell.text, at)
					: put_right(layout, field, cell, at);
	memset(at, ' ', GUTTER);
	return at + GUTTER;
}

void aligned_row(struct layout *layout, const union cell *row)
{
	char *end = put_fields(layout, row, spell_aligned) - GUTTER;

	*end = '\n';
	layout->out->at = end + 1;
}
