/*
 * Spelling a view's rows: as CSV, as JSON Lines, or in aligned columns for people.
 *
 * Most cells of a trace have been seen before: a CPU, a type, a name, an unknown. So the bytes
 * written for one are remembered, and the next like it is a copy of a fixed size. One loop does
 * that for all formats, each of which gives it a function that spells a cell the first time.
 */
#include "reader/output/layout.h"

#include "reader/base/text.h"
#include "reader/output/cell_text.h"
#include "reader/output/escape.h"
#include "reader/output/plain.h"

#define GUTTER 2u
#define WIDEST 40u /* a longer cell juts out, rather than widen every row */
#define PADDING_BYTES 48u
#define REPEATING_NUMBERS 256u /* a greater number is most likely a count or a reading */

/* A text up to this long may be copied without asking the writer for room. */
#define SHORT_TEXT_BYTES 128u
#define FIELD_BYTES (KEY_BYTES + SHORT_TEXT_BYTES + 2 * PADDING_BYTES)

/* Writes a field at `at`, and returns its end. Before and after, there is room for a row. */
typedef char *speller(struct layout *layout, struct field *field, union cell cell, char *at);

static uint64_t repeats_of(const struct column *column, bool trusted)
{
	switch (column->type) {
	case COLUMN_TIME:
	case COLUMN_REAL:
		return 0;
	case COLUMN_NUMBER:
	case COLUMN_DURATION:
		return REPEATING_NUMBERS;
	case COLUMN_TEXT:
		return trusted && (column->flags & COLUMN_LASTING) ? UINT64_MAX
								   : 1; /* NULL alone */
	default:
		return UINT64_MAX;
	}
}

void layout_add_field(struct layout *layout, const struct column *column, size_t cell)
{
	struct field *field = &layout->fields[layout->count];
	struct text key = text_in(field->key, sizeof(field->key));

	*field = (struct field){
		.column = column,
		.cell = cell,
		.type = column->type,
		.last = true,
		.stamp = ++layout->stamps,
		.repeats = repeats_of(column, false),
		.width = column_stem(column) < WIDEST ? column_stem(column) : WIDEST,
	};
	text_printf(&key, "%c\"%s\":", layout->count ? ',' : '{', column->name);
	field->key_length = (size_t)(key.at - key.start);
	if (layout->count++)
		field[-1].last = false;
}

void layout_trust_texts(struct layout *layout, bool trusted)
{
	for (size_t i = 0; i < layout->count; i++) {
		struct field *field = &layout->fields[i];

		field->repeats = repeats_of(field->column, trusted);
		field->roomy = trusted && (field->column->flags & COLUMN_ROOMY);
	}
}

static inline char *room_for_row(const struct layout *layout)
{
	return writer_room(layout->out, layout->count * FIELD_BYTES);
}

static inline struct spelling *spelling_for(struct layout *layout, const struct field *field,
					    union cell cell)
{
	return &layout->spellings[(cell.number + ((uint64_t)field->stamp << 20)) * TB_SEAL_K64_ >>
				  (64 - SPELLING_BITS)];
}

static NEVER_INLINE char *spell_and_remember(struct layout *layout, struct field *field,
					     union cell cell, char *at, speller *spell)
{
	uint64_t flushes = layout->out->flushes;
	char *end = spell(layout, field, cell, at);
	struct spelling *spelling = spelling_for(layout, field, cell);

	if (layout->out->flushes == flushes && end - at <= SPELLING_BYTES) {
		spelling->cell = cell.number;
		spelling->stamp = field->stamp;
		spelling->length = (uint32_t)(end - at);
		memcpy(spelling->bytes, at, SPELLING_BYTES);
	}
	return end;
}

/* Returns the end of the last field. */
static ALWAYS_INLINE char *put_fields(struct layout *layout, const union cell *row, speller *spell)
{
	struct field *end = layout->fields + layout->count;
	char *at = room_for_row(layout);

	for (struct field *field = layout->fields; field < end; field++) {
		union cell cell = row[field->cell];
		const struct spelling *spelling = spelling_for(layout, field, cell);

		if (cell.number + 1 > field->repeats) {
			at = spell(layout, field, cell, at);
		} else if (spelling->cell == cell.number && spelling->stamp == field->stamp) {
			memcpy(at, spelling->bytes, SPELLING_BYTES);
			at += spelling->length;
		} else {
			at = spell_and_remember(layout, field, cell, at, spell);
		}
	}
	return at;
}

/* The end of the text if it could be copied as it is, having no `a` or `b`; else NULL. */
static ALWAYS_INLINE char *put_plain(char *at, const struct field *field, const char *text, char a,
				     char b)
{
	return field->roomy ? plain_copy_roomy(at, text, SHORT_TEXT_BYTES, a, b) : NULL;
}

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
