/* What the three kinds of span have in common: a key, and a name for it. */
#ifndef READER_SYMBOLS_SPAN_NAME_H
#define READER_SYMBOLS_SPAN_NAME_H

#include "reader/event/fields.h"

/* Entries with equal keys belong to spans of one name. A struct partner has the same two. */
struct span_key {
	uint32_t type; /* of the entry that begins it */
	uint64_t id;   /* a string id, an object or a function */
};

/* For either end of any span, which is a type whose role is EXPORT_SPAN. */
struct span_key span_key(const struct tb_record *record);

/* False for string id 0, which stands for every name that the table had no room for. */
bool span_is_told_apart(struct span_key key);

/*
 * Its name as far as the trace has been read, or else its id as text. Raw text that lasts until the
 * trace is closed; never NULL.
 */
const char *span_name(struct meta *meta, struct span_key key);

/* As record_fields(), and a span that is named at run time has its name for a label too. */
void record_labelled_fields(struct meta *meta, const struct tb_record *record,
			    struct field_values *values);

#endif
