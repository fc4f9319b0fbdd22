/* Spelling a view's rows: as CSV, as JSON Lines, or in aligned columns for people. */
#include "reader/output/layout.h"

#include "reader/base/digits.h"
#include "reader/base/text.h"
#include "reader/output/escape.h"
#include "reader/output/units.h"

#define GUTTER 2u
#define WIDEST 40u /* a longer cell juts out, rather than widen every row */
#define PADDING_BYTES 48u

/* Room for all of a row but its texts. */
#define NUMBERS_BYTES (MAX_COLUMNS * (2 * PADDING_BYTES + CELL_BYTES))

#define PUT_WORD(at, word) ((char *)memcpy(at, word, sizeof(word)) + sizeof(word) - 1)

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
	if (type < COLUMN_SIGNED && type != COLUMN_HEX) {
		*at = (char)('0' + cell.number);
		if (cell.number < 10)
			return at + 1;
		if (type != COLUMN_ID)
			return put_decimal(at, cell.number);
	}
	return put_cell(at, type, cell);
}

/* Each way of writing a text returns its width, if that matters to it. */
typedef size_t text_writer(struct writer *out, const char *text);

static size_t write_for_csv(struct writer *out, const char *text)
{
	write_csv_cell(out, text);
	return 0;
}

static size_t write_for_json(struct writer *out, const char *text)
{
	write_json_string(out, text);
	return 0;
}

static size_t write_for_people(struct writer *out, const char *text)
{
	return write_escaped(out, text, ESCAPE_TERMINAL);
}

static size_t write_and_remember(struct writer *out, struct spelling *spelling, const char *text,
				 text_writer *write)
{
	const char *start;
	size_t width;

	if (strnlen(text, SPELLING_BYTES) == SPELLING_BYTES)
		return write(out, text);

	/* Room enough that no flush comes in between. */
	start = writer_room(out, 2 * SPELLING_BYTES * ESCAPE_GROWTH);
	width = write(out, text);
	if (out->at - start <= SPELLING_BYTES) {
		spelling->text = text;
		spelling->length = (uint8_t)(out->at - start);
		spelling->width = (uint8_t)width;
		memcpy(spelling->bytes, start, SPELLING_BYTES);
	}
	return width;
}

static inline size_t write_text(const struct layout *layout, struct field *field, const char *text,
				text_writer *write)
{
	struct spelling *spelling =
		&field->spellings[((uintptr_t)text * TB_SEAL_K64_ >> 32) % SPELLINGS];
	struct writer *out = layout->out;

	if (!(field->column->flags & COLUMN_LASTING) || !layout->as_given)
		return write(out, text);
	if (spelling->text != text)
		return write_and_remember(out, spelling, text, write);

	memcpy(writer_room(out, SPELLING_BYTES), spelling->bytes, SPELLING_BYTES);
	out->at += spelling->length;
	return spelling->width;
}

void csv_row(struct layout *layout, const union cell *row)
{
	struct field *end = layout->fields + layout->count;
	struct writer *out = layout->out;
	char *at = writer_room(out, NUMBERS_BYTES);

	for (struct field *field = layout->fields; field < end; field++) {
		union cell cell = row[field->cell];

		if (field->type != COLUMN_TEXT) {
			if (cell_known(field->type, cell))
				at = put_any_cell(at, field->type, cell);
		} else if (cell.text) {
			out->at = at;
			write_text(layout, field, cell.text, write_for_csv);
			at = writer_room(out, NUMBERS_BYTES);
		}
		*at++ = ',';
	}
	at[-1] = '\n';
	out->at = at;
}

/* Hex is a string: JSON has no such number, and an address would not fit a double. */
static inline char *put_json_number(char *at, enum column_type type, union cell cell)
{
	if (!cell_known(type, cell))
		return PUT_WORD(at, "null");
	if (type == COLUMN_FLAG)
		return cell.number ? PUT_WORD(at, "true") : PUT_WORD(at, "false");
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
	struct field *end = layout->fields + layout->count;
	struct writer *out = layout->out;
	char *at = writer_room(out, NUMBERS_BYTES);

	for (struct field *field = layout->fields; field < end; field++) {
		union cell cell = row[field->cell];

		memcpy(at, field->key, KEY_BYTES);
		at += field->key_length;
		if (field->type == COLUMN_TEXT && cell.text) {
			out->at = at;
			write_text(layout, field, cell.text, write_for_json);
			at = writer_room(out, NUMBERS_BYTES);
		} else {
			at = put_json_number(at, field->type, cell);
		}
	}
	*at = '}';
	out->at = at + 1;
}

static inline __attribute__((always_inline)) char *put_readable(char *at, enum column_type type,
								union cell cell, uint64_t first_ns)
{
	if (!cell_known(type, cell))
		return PUT_WORD(at, "-");
	/* Only a gap can lie before the first event. */
	if (type == COLUMN_TIME)
		return put_seconds(at, cell.number > first_ns ? cell.number - first_ns : 0);
	if (type == COLUMN_DURATION)
		return put_duration(at, cell.number);
	if (type == COLUMN_FLAG)
		return cell.number ? PUT_WORD(at, "yes") : PUT_WORD(at, "no");
	return put_any_cell(at, type, cell);
}

char *put_readable_cell(char *at, enum column_type type, union cell cell, uint64_t first_ns)
{
	return put_readable(at, type, cell, first_ns);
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

/* A number goes where it would if it were as long as the one above it, and moves only if it is not.
 */
static inline char *put_aligned(char *at, struct field *field, union cell cell, uint64_t first_ns)
{
	char *guess = at + field->width - field->last_length;
	size_t length;

	memset(at, ' ', PADDING_BYTES);
	length = (size_t)(put_readable(guess, field->type, cell, first_ns) - guess);
	if (length != field->last_length) {
		widen(field, length);
		memmove(at + field->width - length, guess, length);
		memset(at, ' ', field->width - length);
		field->last_length = length;
	}
	return at + field->width;
}

void aligned_row(struct layout *layout, const union cell *row)
{
	struct field *end = layout->fields + layout->count;
	struct writer *out = layout->out;
	char *at = writer_room(out, NUMBERS_BYTES);
	size_t owed = 0; /* spaces, which are not written after the last cell */

	for (struct field *field = layout->fields; field < end; field++) {
		union cell cell = row[field->cell];
		size_t width;

		memset(at, ' ', PADDING_BYTES);
		at += owed;
		owed = GUTTER;
		if (field->type != COLUMN_TEXT) {
			at = put_aligned(at, field, cell, layout->first_ns);
			continue;
		}

		out->at = at;
		width = write_text(layout, field, cell.text ? cell.text : "-", write_for_people);
		widen(field, width);
		owed += field->width > width ? field->width - width : 0;
		at = writer_room(out, NUMBERS_BYTES);
	}
	*at = '\n';
	out->at = at + 1;
}
