/* Reads a whole trace through the public library, and keeps all that it delivers. */
#ifndef READING_H
#define READING_H

#include <tbuf/reader.h>

#include "reader/base/array.h"

struct reading {
	struct tb_trace *trace;
	ARRAY(struct tb_record) entries; /* not the implied ones, and without their payloads */
	ARRAY(struct tb_gap) gaps;
	ARRAY(struct tb_switch_data) switches; /* by index */
	ARRAY(struct tb_ready_data) readies;   /* by index */
	ARRAY(struct tb_irq_data) irqs;
};

/* `key` and `value` are a setting, or NULL. Aborts on an error. Good until the next call. */
const struct reading *read_trace_with(const char *path, const char *key, const char *value);

#define read_trace(path) read_trace_with(path, NULL, NULL)

/* Whether a warning or a property has `part` in it. */
bool reading_says(const struct reading *reading, const char *part);

#endif
