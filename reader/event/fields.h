/* The typed fields of any entry, as its row in the table of event types and the trace name them. */
#ifndef READER_EVENT_FIELDS_H
#define READER_EVENT_FIELDS_H

#include "reader/base/text.h"
#include "reader/event/meta.h"
#include "reader/event/types.h"

#define FIELD_NAME_BYTES (TB_NAME_BYTES + 1)
#define FIELD_NUMBER_BYTES 32u /* room for text_field_value() of all but a VALUE_LABEL */

enum value_type {
	VALUE_UNKNOWN,
	VALUE_UNSIGNED,
	VALUE_SIGNED,
	VALUE_HEX,
	VALUE_ID,
	VALUE_FLOAT,
	VALUE_DOUBLE,
	VALUE_WORD,  /* one of the reader's own, such as "sleep" */
	VALUE_LABEL, /* raw text from the trace */
};

struct field_value {
	const char *name;
	enum value_type type;
	uint32_t argument; /* which of the entry's arguments it is, if it is one */
	union {
		uint64_t number; /* cast it for VALUE_SIGNED */
		double as_double;
		const char *text;
	};
};

/* Only a label may have the name of another field. Names are made of letters, digits and "_". */
struct field_values {
	size_t count;
	struct field_value items[EVENT_MAX_FIELDS + TB_MAX_ARGS];
	char names[TB_MAX_ARGS][FIELD_NAME_BYTES];
	char label[TB_MAX_WORDS * sizeof(uint64_t) + 1];
};

/* Leaves out the fields whose values are unknown. */
void record_fields(const struct meta *meta, const struct tb_record *record,
		   struct field_values *values);

/* Its name in an export, where a user's field named "text" or "label" goes by argument_name(). */
const char *field_export_name(const struct field_value *value);

/* The number in a field of a numeric type. */
struct field_value field_number(const struct event_field *field, const struct tb_record *record);

/* The same for the bits of a tb_value() of that tb_value_type. It has no name. */
struct field_value logged_number(uint32_t type, uint64_t bits);

/* "arg0" and so on, for an index below TB_MAX_ARGS. */
const char *argument_name(uint32_t index);

/* Whether any trace may have a field of that name. */
bool field_is_built_in(const char *name);

/* Whether tb_name_event() has named such a field, in as much of the trace as has been read. */
bool field_is_declared(const struct meta *meta, const char *name);

/* Whether a VALUE_WORD can be this one. */
bool is_field_word(const char *word);

/* A float has as many digits as it takes to read back as the same. An unknown value is "?". */
void text_field_value(struct text *text, const struct field_value *value);

#endif
