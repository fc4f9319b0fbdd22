/* Decoding an entry's fields by its row. */
#include "reader/event/fields.h"

#include <ctype.h>
#include <float.h>
#include <stdio.h>
#include <stdlib.h>

#include "reader/event/function.h"
#include "reader/event/names.h"
#include "reader/event/value.h"

#define TYPE_SUFFIX_BYTES 2u /* a user's field is declared as "name:u" */

struct field_value logged_number(uint32_t type, uint64_t bits)
{
	struct value_sample sample = decode_value(type, bits);
	struct field_value value = { .type = VALUE_UNKNOWN, .number = bits };

	if (sample.type == SAMPLE_FLOAT) {
		value.type = type == TB_VALUE_FLOAT ? VALUE_FLOAT : VALUE_DOUBLE;
		value.as_double = sample.as_double;
	} else if (sample.type != SAMPLE_UNKNOWN) {
		value.type = sample.type == SAMPLE_SIGNED ? VALUE_SIGNED : VALUE_UNSIGNED;
	}
	return value;
}

struct field_value field_number(const struct event_field *field, const struct tb_record *record)
{
	uint64_t bits = field_bits(field, record);
	uint64_t sign = field->bits ? 1ull << (field->bits - 1) : 0;
	struct field_value value = { field->name, VALUE_ID, .number = bits };

	switch (field->type) {
	case FIELD_UNSIGNED:
		value.type = VALUE_UNSIGNED;
		break;
	case FIELD_LIMIT:
		value.type = bits ? VALUE_UNSIGNED : VALUE_UNKNOWN;
		break;
	case FIELD_RESULT:
		value.type = TB_KIND_DETAIL(record->kind) == TB_SYSCALL_NO_RESULT ? VALUE_UNKNOWN
										  : VALUE_SIGNED;
		break;
	case FIELD_SIGNED:
		value.type = VALUE_SIGNED;
		value.number = (bits ^ sign) - sign;
		break;
	case FIELD_HEX:
		value.type = VALUE_HEX;
		break;
	case FIELD_DOUBLE:
		value.type = VALUE_DOUBLE;
		break;
	case FIELD_VALUE:
		value = logged_number(TB_KIND_DETAIL(record->kind), bits);
		value.name = field->name;
		break;
	case FIELD_PRIORITY:
		value.number = (uint64_t)(int64_t)decode_priority(bits);
		value.type =
			bits == RECORD_NO_PRIORITY || decode_priority(bits) == TB_UNKNOWN_PRIORITY
				? VALUE_UNKNOWN
				: VALUE_SIGNED;
		break;
	default:
		break;
	}
	return value;
}

static struct field_value text_value(const char *name, enum value_type type, const char *text)
{
	return (struct field_value){ name, text ? type : VALUE_UNKNOWN, .text = text };
}

static const char *unpack_label(const struct event_field *field, const struct tb_record *record,
				struct field_values *values)
{
	size_t offset = field->word * sizeof(uint64_t);
	size_t end = record->word_count * sizeof(uint64_t);
	size_t length = end > offset ? end - offset : 0;

	if (length >= sizeof(values->label))
		length = sizeof(values->label) - 1;
	record_bytes(record, offset, values->label, length);
	values->label[length] = '\0';
	return *values->label ? values->label : NULL;
}

static struct field_value read_field(const struct meta *meta, const struct event_field *field,
				     const struct tb_record *record, struct field_values *values)
{
	uint32_t code = (uint32_t)field_bits(field, record);
	const struct meta_string *string;

	if (field->word != IN_DETAIL && field->word >= record->word_count)
		return (struct field_value){ .type = VALUE_UNKNOWN };

	switch (field->type) {
	case FIELD_STATE:
		return text_value(field->name, VALUE_WORD, state_name(code));
	case FIELD_FREEZE_REASON:
		return text_value(field->name, VALUE_WORD, freeze_reason_name(code));
	case FIELD_STRING_ID:
		string = meta_string(meta, code);
		return text_value(field->name, VALUE_LABEL, string ? string->text : NULL);
	case FIELD_TEXT:
		return text_value(field->name, VALUE_LABEL, unpack_label(field, record, values));
	default:
		return field_number(field, record);
	}
}

static void add(struct field_values *values, struct field_value value)
{
	if (value.type != VALUE_UNKNOWN)
		values->items[values->count++] = value;
}

const char *argument_name(uint32_t index)
{
	static const char *const names[TB_MAX_ARGS] = { "arg0", "arg1", "arg2", "arg3",
							"arg4", "arg5", "arg6", "arg7" };

	return names[index];
}

const char *field_export_name(const struct field_value *value)
{
	bool is_taken = value->type != VALUE_LABEL &&
			(!strcmp(value->name, "text") || !strcmp(value->name, FIELD_LABEL));

	return is_taken ? argument_name(value->argument) : value->name;
}

static bool is_argument_name(const char *name)
{
	for (uint32_t i = 0; *name == 'a' && i < TB_MAX_ARGS; i++)
		if (!strcmp(name, argument_name(i)))
			return true;
	return false;
}

/*
 * Makes an identifier of a declaration's name, and returns its type's letter; or 0 if it has none.
 */
static char parse_declaration(const char *declaration, char name[FIELD_NAME_BYTES])
{
	size_t length = declaration ? strnlen(declaration, FIELD_NAME_BYTES) : 0;

	if (length <= TYPE_SUFFIX_BYTES)
		return 0;
	for (size_t i = 0; i < length - TYPE_SUFFIX_BYTES; i++)
		name[i] = isalnum((uint8_t)declaration[i]) ? declaration[i] : '_';
	name[length - TYPE_SUFFIX_BYTES] = '\0';
	return declaration[length - 1];
}

/* A name that an earlier argument has, or that another might need, is not used. */
static void apply_declaration(struct field_values *values, struct field_value *value,
			      const char *declaration)
{
	char *name = values->names[value->argument];
	char letter = parse_declaration(declaration, name);

	if (!letter)
		return;
	value->type = letter == 'u'   ? VALUE_UNSIGNED
		      : letter == 'i' ? VALUE_SIGNED
		      : letter == 'f' ? VALUE_DOUBLE
				      : VALUE_HEX;

	for (size_t i = 0; i < values->count; i++)
		if (!strcmp(values->items[i].name, name))
			return;
	if (!is_argument_name(name))
		value->name = name;
}

static void add_arguments(const struct meta *meta, const struct event_type *type,
			  const struct tb_record *record, struct field_values *values)
{
	uint32_t event = record_type(record) & TB_MAX_EVENT_ID;
	uint32_t count = TB_KIND_DETAIL(record->kind);
	uint32_t first = 0;

	if (type->role == EXPORT_CALL) {
		first = function_event(record).first_arg;
		count = function_event(record).arg_count;
	} else {
		for (const struct event_field *field = type->fields; field->name; field++)
			if (field->word != IN_DETAIL && field->word >= first)
				first = field->word + 1u;
	}

	for (uint32_t i = 0; i < count && i < TB_MAX_ARGS && first + i < record->word_count; i++) {
		struct field_value value = { argument_name(i), VALUE_ID, i,
					     .number = record->words[first + i] };

		if (type == &user_event_type)
			apply_declaration(values, &value,
					  meta_name(meta, TB_NAME_FIELD, TB_FIELD_ID(event, i)));
		add(values, value);
	}
	if (type == &user_event_type)
		add(values,
		    text_value(FIELD_LABEL, VALUE_LABEL, meta_name(meta, TB_NAME_EVENT, event)));
}

void record_fields(const struct meta *meta, const struct tb_record *record,
		   struct field_values *values)
{
	const struct event_type *type = event_type(record->kind);

	values->count = 0;
	for (const struct event_field *field = type->fields; field->name; field++)
		add(values, read_field(meta, field, record, values));
	if (type->has_arguments)
		add_arguments(meta, type, record, values);
}

bool field_is_built_in(const char *name)
{
	for (uint32_t type = 0; type < EVENT_TYPE_ROWS; type++)
		for (const struct event_field *field = event_type(type)->fields; field->name;
		     field++)
			if (!strcmp(field->name, name))
				return true;
	return is_argument_name(name);
}

bool field_is_declared(const struct meta *meta, const char *name)
{
	const struct meta_name *declaration;
	char declared[FIELD_NAME_BYTES];

	for (size_t cursor = 0; (declaration = map_next(&meta->names[TB_NAME_FIELD], &cursor));)
		if (parse_declaration(declaration->text, declared) && !strcmp(declared, name))
			return true;
	return false;
}

bool is_field_word(const char *word)
{
	for (uint32_t code = 0; code <= UINT8_MAX; code++)
		if ((state_name(code) && !strcmp(state_name(code), word)) ||
		    !strcmp(freeze_reason_name(code), word))
			return true;
	return false;
}

static void text_float(struct text *text, double value, bool single)
{
	int digits = single ? FLT_DIG : DBL_DIG;
	char buffer[FIELD_NUMBER_BYTES];

	do
		snprintf(buffer, sizeof(buffer), "%.*g", digits, value);
	while ((single ? (double)strtof(buffer, NULL) : strtod(buffer, NULL)) != value &&
	       ++digits <= DBL_DECIMAL_DIG);
	text_add(text, buffer);
}

void text_field_value(struct text *text, const struct field_value *value)
{
	switch (value->type) {
	case VALUE_UNKNOWN:
		text_char(text, '?');
		break;
	case VALUE_UNSIGNED:
		text_decimal(text, value->number);
		break;
	case VALUE_SIGNED:
		text_signed(text, (int64_t)value->number);
		break;
	case VALUE_HEX:
		text_hex(text, value->number);
		break;
	case VALUE_ID:
		text_id(text, value->number);
		break;
	case VALUE_FLOAT:
	case VALUE_DOUBLE:
		text_float(text, value->as_double, value->type == VALUE_FLOAT);
		break;
	case VALUE_WORD:
	case VALUE_LABEL:
		text_add(text, value->text);
		break;
	}
}
