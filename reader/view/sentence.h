/* The pieces of sentences about a trace. The text is raw until sentence_line() writes it. */
#ifndef READER_VIEW_SENTENCE_H
#define READER_VIEW_SENTENCE_H

#include "reader/base/text.h"
#include "reader/os/writer.h"

#define SENTENCE_BYTES 4096

/* "control:7", and with a priority that is known, " (priority 3)". */
void sentence_thread(struct text *text, const struct tb_thread *thread, const char *name,
		     int32_t priority);

/* "interrupt tick", or "an interrupt" if it is not known which. */
void sentence_irq(struct text *text, struct tb_trace *trace, uint64_t irq);

/* " (mutex.c:45)", or nothing if that is not known. */
void sentence_source(struct text *text, struct tb_trace *trace, uint64_t ip);

/* From the first event, exactly, as --at takes it. */
void sentence_time(struct text *text, struct tb_trace *trace, uint64_t time_ns);

/* "at 1.5ms", or "2.000 s before the trace begins". */
void sentence_when(struct text *text, struct tb_trace *trace, uint64_t time_ns);

/* " --since 1ms --until 2ms", which is never an empty range. */
void sentence_range(struct text *text, struct tb_trace *trace, uint64_t from_ns, uint64_t until_ns);

/* "tbuf COMMAND SOURCE", and the options that the source was opened with, quoted for a shell. */
void sentence_command(struct text *text, struct tb_trace *trace, const char *command);

/* Writes the text as a line, escaped, and empties it. */
void sentence_line(struct writer *out, struct text *text);

#endif
