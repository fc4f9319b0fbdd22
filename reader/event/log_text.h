/* The text of a TB_LOG entry. Its format comes from the trace, so it never reaches printf. */
#ifndef READER_EVENT_LOG_TEXT_H
#define READER_EVENT_LOG_TEXT_H

#include "reader/base/text.h"

/*
 * Formats as the target's printf would, where long and pointers have `word_size` bytes. A
 * conversion that has no argument, or that we do not know, is left as it stands. A final newline is
 * dropped.
 */
void log_text(struct text *text, const char *format, uint32_t signature, uint32_t word_size,
	      const struct tb_record *record);

#endif
