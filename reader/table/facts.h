/*
 * A report of labelled lines for people, and of named values for programs: one JSON object, or CSV
 * rows of key and value. Callers give each fact in both forms, and the format picks one.
 */
#ifndef READER_TABLE_FACTS_H
#define READER_TABLE_FACTS_H

#include "reader/table/table.h"

struct facts;

/* Times for people count from the first event of `trace`. */
struct facts *facts_new(struct writer *out, enum table_format format, struct tb_trace *trace);

/* Ends the report and frees it. Returns the first error that any call below met. */
int facts_end(struct facts *facts, struct tb_error *error);

/* For people. The text is escaped. A heading has a blank line before it. */
void fact_line(struct facts *facts, const char *label, const char *format, ...) PRINTF_LIKE(3, 4);
void fact_heading(struct facts *facts, const char *heading);

/* For programs. A value may be unknown. */
void fact(struct facts *facts, const char *key, enum column_type type, union cell value);

static inline void fact_number(struct facts *facts, const char *key, uint64_t number)
{
	fact(facts, key, COLUMN_NUMBER, (union cell){ .number = number });
}

static inline void fact_flag(struct facts *facts, const char *key, bool flag)
{
	fact(facts, key, COLUMN_FLAG, (union cell){ .number = flag });
}

static inline void fact_text(struct facts *facts, const char *key, const char *text)
{
	fact(facts, key, COLUMN_TEXT, (union cell){ .text = text });
}

/* For both: a line for each text, or an array. */
void fact_list(struct facts *facts, const char *key, const char *label, const char *const *texts,
	       size_t count);

/* For both: a table, or an array of objects. `readable` is the table's --columns, or NULL. */
void facts_begin_rows(struct facts *facts, const char *key, const struct column *columns,
		      size_t count, const char *readable);
void facts_row(struct facts *facts, const union cell *row);
void facts_end_rows(struct facts *facts);

#endif
