/* A formatter's fields, and its cache of formatted cells. */
#include "reader/base/text.h"
#include "reader/table/format_fields.h"

#define REPEATING_NUMBERS 256u /* a greater number is most likely a count or a reading */

static uint64_t repeats_of(const struct column *column, bool trusted)
{
	switch (column->type) {
	case COLUMN_TIME:
	case COLUMN_FLOAT:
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

void formatter_add_field(struct formatter *formatter, const struct column *column, size_t cell)
{
	struct output_field *field = &formatter->fields[formatter->count];
	struct text key = text_in(field->key, sizeof(field->key));

	*field = (struct output_field){
		.column = column,
		.cell = cell,
		.type = column->type,
		.last = true,
		.stamp = ++formatter->stamps,
		.repeats = repeats_of(column, false),
		.width = column_stem(column) < WIDEST ? column_stem(column) : WIDEST,
	};
	text_printf(&key, "%c\"%s\":", formatter->count ? ',' : '{', column->name);
	field->key_length = (size_t)(key.at - key.start);
	if (formatter->count++)
		field[-1].last = false;
}

void formatter_trust_texts(struct formatter *formatter, bool trusted)
{
	for (size_t i = 0; i < formatter->count; i++) {
		struct output_field *field = &formatter->fields[i];

		field->repeats = repeats_of(field->column, trusted);
		field->padded = trusted && (field->column->flags & COLUMN_PADDED);
	}
}

char *format_and_cache(struct formatter *formatter, struct output_field *field, union cell cell,
		       char *at, cell_formatter *format_cell)
{
	uint64_t flushed = formatter->out->flushed;
	char *end = format_cell(formatter, field, cell, at);
	struct cached_cell *cached_cell = cached_cell_for(formatter, field, cell);

	if (formatter->out->flushed == flushed && end - at <= CACHED_CELL_BYTES) {
		cached_cell->cell = cell.number;
		cached_cell->stamp = field->stamp;
		cached_cell->length = (uint32_t)(end - at);
		memcpy(cached_cell->bytes, at, CACHED_CELL_BYTES);
	}
	return end;
}
