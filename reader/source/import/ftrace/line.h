/* One line of ftrace text, as tracefs, systrace, `trace-cmd report` or `perf script` prints it. */
#ifndef READER_SOURCE_IMPORT_FTRACE_LINE_H
#define READER_SOURCE_IMPORT_FTRACE_LINE_H

#include <string.h>

#include "reader/source/pattern.h"

enum ftrace_line_kind {
	FTRACE_OTHER,
	FTRACE_EVENT,
	FTRACE_LOST,	 /* `lost` events are missing before the next one of `cpu` */
	FTRACE_STARTED,	 /* `cpu`'s ring had wrapped, and its oldest event comes next */
	FTRACE_LOG_LOST, /* the kernel log that carries the trace has dropped lines */
	FTRACE_UNREAD,	 /* it names a switch or a wake-up, in a layout that is not known */
};

/* Its texts point into the line. */
struct ftrace_line {
	enum ftrace_line_kind kind;
	uint32_t cpu;
	uint64_t lost; /* or unknown */

	uint64_t time_ns;
	bool unitless; /* the clock is a count, such as x86-tsc */
	bool in_irq;
	bool in_log;   /* a logger's prefix came before the task */
	bool nuttx;    /* the CPU has one digit, which Linux pads to three */
	uint64_t pid;  /* or unknown */
	uint64_t tgid; /* or 0 */
	struct field comm;
	struct field event; /* without its subsystem */
	const char *body;
};

void ftrace_parse(const char *text, struct ftrace_line *line);

/* For an FTRACE_EVENT: whether it is a switch or a wake-up. */
bool ftrace_is_scheduler_event(const struct ftrace_line *line);

static inline bool field_is(const struct field *field, const char *text)
{
	return field->length == strlen(text) && !memcmp(field->text, text, field->length);
}

/* False if the first column only stands in for a name that was not kept. */
bool ftrace_has_comm(const struct ftrace_line *line);

#endif
