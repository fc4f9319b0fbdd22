/* Matching a line of another tool's output against the shape in which that tool prints it. */
#ifndef READER_SOURCE_PATTERN_H
#define READER_SOURCE_PATTERN_H

#include "reader/base/number.h"

#define PATTERN_MAX_FIELDS 8u
#define PATTERN_MAX_NAME 64u
#define LONGEST_COMM 15u

struct field {
	const char *text;
	size_t length;
	int64_t number; /* for %d */
};

/*
 * Whether all of `text` has the shape of `pattern`, whose conversions fill `fields` in turn:
 *
 *   %d   a decimal number, perhaps negative
 *   %w   a word: up to the next space
 *   %n   a name: any characters, as few as will do, and at most PATTERN_MAX_NAME
 *   %s   any characters, as few as will do. A pattern has no more than one.
 *   %*   the rest of the text
 */
bool pattern_match(const char *text, const char *pattern, struct field *fields);

/*
 * Cuts a logger's prefix off a task's name of at most `columns`, and returns whether there was one.
 * The name is right-aligned, so its padding or the end of the prefix shows its start.
 */
bool comm_drop_prefix(struct field *comm, size_t columns);

static inline const char *skip_blanks(const char *text)
{
	while (*text == ' ' || *text == '\t')
		text++;
	return text;
}

#endif
