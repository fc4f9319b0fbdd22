/* A layout's fields, and which of their cells are remembered. */
#include "reader/base/text.h"
#include "reader/output/layout_fields.h"

#define REPEATING_NUMBERS 256u /* a greater number is most likely a count or a reading */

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

char *spell_and_remember(struct layout *layout, struct field *field, union cell cell, char *at,
			 speller *spell)
{
	uint64_t flushed = layout->out->flushed;
	char *end = spell(layout, field, cell, at);
	struct spelling *spelling = spelling_for(layout, field, cell);

	if (layout->out->flushed == flushed && end - at <= SPELLING_BYTES) {
		spelling->cell = cell.number;
		spelling->stamp = field->stamp;
		spelling->length = (uint32_t)(end - at);
		memcpy(spelling->bytes, at, SPELLING_BYTES);
	}
	return end;
}
