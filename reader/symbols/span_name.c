/* Naming a span from the string table, the name table or the ELF file. */
#include "reader/symbols/span_name.h"

#include "reader/event/types.h"
#include "reader/symbols/symbols.h"

#define SPAN_NAME_BYTES 512

struct span_key span_key(const struct tb_record *record)
{
	const struct event_type *row = event_type(record->kind);

	return (struct span_key){ row->edge == EDGE_OPENS ? record_type(record) : row->pairs_with,
				  field_bits(row->fields, record) };
}

bool span_is_told_apart(struct span_key key)
{
	return key.id || key.type != TB_EV_SPAN_BEGIN;
}

const char *span_name(struct meta *meta, struct span_key key)
{
	bool is_function = key.type == TB_EV_FUNCTION_SPAN_BEGIN;
	const struct symbol *symbol = is_function ? symbol_of_function(meta, key.id) : NULL;
	const char *name = is_function ? meta_name(meta, TB_NAME_FUNCTION, key.id)
			   : key.type == TB_EV_SPAN_BEGIN ? NULL
							  : symbols_object_name(meta, key.id);
	char buffer[SPAN_NAME_BYTES];
	struct text text = text_in(buffer, sizeof(buffer));

	if (key.type == TB_EV_SPAN_BEGIN) {
		const struct meta_string *string = meta_string(meta, (uint32_t)key.id);

		if (string)
			return string->text;
		text_printf(&text, "(unknown name %u)", (uint32_t)key.id);
	} else if (symbol && symbol->image) {
		text_symbol(&text, symbol);
	} else if (name && *name) {
		return name;
	} else if (is_function) {
		text_hex(&text, key.id);
	} else {
		text_id(&text, key.id);
	}
	return meta_text(meta, buffer, strlen(text_string(&text)));
}

void record_labelled_fields(struct meta *meta, const struct tb_record *record,
			    struct field_values *values)
{
	const struct event_type *row = event_type(record->kind);

	record_fields(meta, record, values);
	if (row->role == EXPORT_SPAN && row->fields->type != FIELD_STRING_ID)
		values->items[values->count++] =
			(struct field_value){ FIELD_LABEL, VALUE_LABEL,
					      .text = span_name(meta, span_key(record)) };
}
