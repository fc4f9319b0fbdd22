/*
 * Text, a line at a time, however a terminal or an editor saved it. Lines come as UTF-8, without a
 * byte-order mark, colour codes, no-break spaces, blanks at their end, or their ending, which may
 * be LF, CR LF or CR. UTF-16 needs its mark. Bytes that are not UTF-8 stay as they are.
 */
#ifndef READER_SOURCE_LINES_H
#define READER_SOURCE_LINES_H

#include "reader/source/input.h"

#define LINE_MAX_BYTES 65536u

struct line {
	char *text; /* ends in a zero, and is yours to change until the next call */
	size_t length;
	uint64_t number; /* from 1 */
	bool overlong;	 /* it has more than LINE_MAX_BYTES, and this is only its start */
	bool unended;	 /* the input ended within it, so it may have been cut short */
};

struct lines;

/* Reads from where `input` stands, which is taken for the start of the text. */
int lines_open(struct input *input, struct lines **lines, struct tb_error *error);
void lines_close(struct lines *lines);

/* Returns 1, 0 at the end, or a status. */
int lines_next(struct lines *lines, struct line *line, struct tb_error *error);

/* For a source's probe: whether `test` holds for any line in the first bytes of an input. */
bool lines_any(struct meta *meta, const uint8_t *bytes, size_t size,
	       bool (*test)(const struct line *line));

#endif
