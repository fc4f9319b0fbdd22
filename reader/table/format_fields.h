/*
 * The loop over a row's fields, which every format shares.
 *
 * Most cells of a trace have been seen before: a CPU, a type, a name, an unknown. So the bytes
 * written for a cell are cached, and a repeat costs one copy of a fixed size. Each format gives the
 * loop a function that formats a cell on a cache miss.
 */
#ifndef READER_TABLE_FORMAT_FIELDS_H
#define READER_TABLE_FORMAT_FIELDS_H

#include "reader/table/formatter.h"
#include "reader/table/plain.h"

#define WIDEST 40u /* a longer cell overflows its column and does not widen it */
#define PADDING_BYTES 48u

/* A text up to this long may be copied without asking the writer for room. */
#define SHORT_TEXT_BYTES 128u
#define FIELD_BYTES (KEY_BYTES + SHORT_TEXT_BYTES + 2 * PADDING_BYTES)

/* Writes a field at `at`, and returns its end. There is room for a row on entry and on return. */
typedef char *cell_formatter(struct formatter *formatter, struct output_field *field,
			     union cell cell, char *at);

/* For put_fields() alone. */
char *format_and_cache(struct formatter *formatter, struct output_field *field, union cell cell,
		       char *at, cell_formatter *format_cell);

static inline char *room_for_row(const struct formatter *formatter)
{
	return writer_room(formatter->out, formatter->count * FIELD_BYTES);
}

static inline struct cached_cell *cached_cell_for(struct formatter *formatter,
						  const struct output_field *field, union cell cell)
{
	return &formatter->cached_cells[(cell.number + ((uint64_t)field->stamp << 20)) *
						TB_SEAL_K64_ >>
					(64 - CACHED_CELL_BITS)];
}

/* Returns the end of the last field. */
static ALWAYS_INLINE char *put_fields(struct formatter *formatter, const union cell *row,
				      cell_formatter *format_cell)
{
	struct output_field *end = formatter->fields + formatter->count;
	char *at = room_for_row(formatter);

	for (struct output_field *field = formatter->fields; field < end; field++) {
		union cell cell = row[field->cell];
		const struct cached_cell *cached_cell = cached_cell_for(formatter, field, cell);

		if (cell.number + 1 > field->repeats) {
			at = format_cell(formatter, field, cell, at);
		} else if (cached_cell->cell == cell.number && cached_cell->stamp == field->stamp) {
			memcpy(at, cached_cell->bytes, CACHED_CELL_BYTES);
			at += cached_cell->length;
		} else {
			at = format_and_cache(formatter, field, cell, at, format_cell);
		}
	}
	return at;
}

/* The end of the text if it could be copied as it is, having no `a` or `b`; else NULL. */
static ALWAYS_INLINE char *put_plain(char *at, const struct output_field *field, const char *text,
				     char a, char b)
{
	return field->padded ? plain_copy_padded(at, text, SHORT_TEXT_BYTES, a, b) : NULL;
}

#endif
