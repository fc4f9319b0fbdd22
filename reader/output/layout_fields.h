/*
 * The loop over a row's fields, which every format shares.
 *
 * Most cells of a trace have been seen before: a CPU, a type, a name, an unknown. So the bytes
 * written for one are remembered, and the next like it is a copy of a fixed size. A format gives
 * the loop a function that spells a cell the first time.
 */
#ifndef READER_OUTPUT_LAYOUT_FIELDS_H
#define READER_OUTPUT_LAYOUT_FIELDS_H

#include "reader/output/layout.h"
#include "reader/output/plain.h"

#define WIDEST 40u /* a longer cell juts out, rather than widen every row */
#define PADDING_BYTES 48u

/* A text up to this long may be copied without asking the writer for room. */
#define SHORT_TEXT_BYTES 128u
#define FIELD_BYTES (KEY_BYTES + SHORT_TEXT_BYTES + 2 * PADDING_BYTES)

/* Writes a field at `at`, and returns its end. Before and after, there is room for a row. */
typedef char *speller(struct layout *layout, struct field *field, union cell cell, char *at);

/* For put_fields() alone. */
char *spell_and_remember(struct layout *layout, struct field *field, union cell cell, char *at,
			 speller *spell);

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

#endif
