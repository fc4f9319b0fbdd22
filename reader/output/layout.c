/* Spelling a view's rows: as CSV, as JSON Lines, or in aligned columns for people. */
#include "reader/output/layout.h"

#include "reader/base/digits.h"
#include "reader/base/text.h"
#include "reader/output/escape.h"
#include "reader/output/units.h"

#define GUTTER 2u
#define WIDEST 40u /* a longer cell juts out, rather than widen every row */
#define PADDING_BYTES 48u

/* With room to copy a whole cell after the most padding. */
#define ALIGNED_CELL_BYTES (2 * PADDING_BYTES + CELL_BYTES)

void layout_add_field(struct layout *layout, const struct column *column, size_t cell)
{
	struct field *field = &layout->fields[layout->count];
	struct text key = text_in(field->key, sizeof(field->key));

	text_printf(&key, "%c\"%s\":", layout->count++ ? ',' : '{', column->name);
	field->key_length = (size_t)(key.at - key.start);
	field->column = column;
	field->cell = cell;
	field->type = column->type;
	field->width = column_stem(column) < WIDEST ? column_stem(column) : WIDEST;
}

void csv_heading(struct layout *layout)
{
	for (size_t i = 0; i < layout->count; i++) {
		writer_text(layout->out, layout->fields[i].column->name);
		writer_char(layout->out, i + 1 < layout->count ? ',' : '\n');
	}
}

/* Most cells are plain numbers, and many are one digit. */
static inline char *put_any_cell(char *at, enum column_type type, union cell cell)
{
	if (type == COLUMN_NUMBER || (type >= COLUMN_TIME && type <= COLUMN_FLAG)) {
		*at = (char)('0' + cell.number);
		return cell.number < 10 ? at + 1 : put_decimal(at, cell.number);
	}
	return put_cell(at, type, cell);
}

void csv_row(struct layout *layout, const union cell *row)
{
	const struct field *end = layout->fields + layout->count;
	struct writer *out = layout->out;

	for (const struct field *field = layout->fields; field < end; field++) {
		union cell cell = row[field->cell];
		char *at;

		if (field->type == COLUMN_TEXT && cell.text)
			write_csv_cell(out, cell.text);
		at = writer_room(out, CELL_BYTES + 1);
		if (field->type != COLUMN_TEXT && cell_known(field->type, cell))
			at = put_any_cell(at, field->type, cell);
		*at++ = ',';
		out->at = at;
	}
	out->at[-1] = '\n';
}

/* Hex is a string: JSON has no such number, and an address would not fit a double. */
static char *put_json_number(char *at, enum column_type type, union cell cell)
{
	if (!cell_known(type, cell))
		return stpcpy(at, "null");
	if (type == COLUMN_FLAG)
		return cell.number ? stpcpy(at, "true") : stpcpy(at, "false");
	if (type != COLUMN_HEX && (type != COLUMN_ID || cell.number < LEAST_HEX_ID))
		return put_any_cell(at, type, cell);

	*at = '"';
	at = put_hex(at + 1, cell.number);
	*at = '"';
	return at + 1;
}

void json_value(struct writer *out, enum column_type type, union cell cell)
{
	if (type == COLUMN_TEXT)
		write_json_string(out, cell.text);
	else
		out->at = put_json_number(writer_room(out, CELL_BYTES), type, cell);
}

void json_object(struct layout *layout, const union cell *row)
{
	const struct field *end = layout->fields + layout->count;
	struct writer *out = layout->out;

	for (const struct field *field = layout->fields; field < end; field++) {
		memcpy(writer_room(out, KEY_BYTES), field->key, KEY_BYTES);
		out->at += field->key_length;
		json_value(out, field->type, row[field->cell]);
	}
	writer_char(out, '}');
}

char *put_readable_cell(char *at, enum column_type type, union cell cell, uint64_t first_ns)
{
	if (!cell_known(type, cell))
		return stpcpy(at, "-");

	switch (type) {
	case COLUMN_TIME:
		/* Only a gap can lie before the first event. */
		return put_seconds(at, cell.number > first_ns ? cell.number - first_ns : 0);
	case COLUMN_DURATION:
		return put_duration(at, cell.number);
	case COLUMN_FLAG:
		return cell.number ? stpcpy(at, "yes") : stpcpy(at, "no");
	default:
		return put_any_cell(at, type, cell);
	}
}

static inline void widen(struct field *field, size_t width)
{
	if (width > field->width)
		field->width = width < WIDEST ? width : WIDEST;
}

static size_t cell_width(const struct layout *layout, enum column_type type, union cell cell)
{
	char text[WIDEST * 4 + 1];

	if (type != COLUMN_TEXT)
		return (size_t)(put_readable_cell(text, type, cell, layout->first_ns) - text);
	escape_into(text, sizeof(text), cell.text ? cell.text : "-", ESCAPE_TERMINAL);
	return text_width(text, strlen(text));
}

void aligned_measure(struct layout *layout, const union cell *row)
{
	static const uint8_t usual_width[] = {
		[COLUMN_TIME] = 12, [COLUMN_DURATION] = 8, [COLUMN_FLAG] = 3, [COLUMN_TEXT] = 12
	};

	for (struct field *field = layout->fields; field < layout->fields + layout->count; field++)
		widen(field, row ? cell_width(layout, field->type, row[field->cell])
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

/* Each of these writes the spaces `owed` and a cell, and returns the spaces owed after it. */

static inline size_t aligned_text(struct writer *out, struct field *field, const char *text,
				  size_t owed)
{
	size_t width;

	memset(writer_room(out, PADDING_BYTES), ' ', PADDING_BYTES);
	out->at += owed;
	width = write_escaped(out, text ? text : "-", ESCAPE_TERMINAL);
	widen(field, width);
	return GUTTER + (field->width > width ? field->width - width : 0);
}

static inline size_t aligned_number(struct layout *layout, struct field *field, union cell cell,
				    size_t owed)
{
	char *at = writer_room(layout->out, ALIGNED_CELL_BYTES);
	char text[CELL_BYTES];
	size_t length =
		(size_t)(put_readable_cell(text, field->type, cell, layout->first_ns) - text);

	widen(field, length);
	memset(at, ' ', 2 * PADDING_BYTES);
	at += owed + field->width - length;
	memcpy(at, text, UNIT_TEXT_BYTES);
	layout->out->at = at + length;
	return GUTTER;
}

void aligned_row(struct layout *layout, const union cell *row)
{
	struct field *end = layout->fields + layout->count;
	size_t owed = 0;

	for (struct field *field = layout->fields; field < end; field++) {
		if (field->type == COLUMN_TEXT)
			owed = aligned_text(layout->out, field, row[field->cell].text, owed);
		else
			owed = aligned_number(layout, field, row[field->cell], owed);
	}
	writer_char(layout->out, '\n');
}
