/* Matching a line of another tool's output against the shape in which that tool prints it. */
#ifndef READER_SOURCE_PATTERN_H
#define READER_SOURCE_PATTERN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PATTERN_MAX_FIELDS 8u
#define PATTERN_MAX_NAME 64u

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

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline const char *skip_blanks(const char *text)
{
	while (*text == ' ' || *text == '\t')
		text++;
	return text;
}

/* Reads a decimal number and moves `*text` past it. False if there is none, or it is too large. */
bool scan_decimal(const char **text, uint64_t *value);

#endif
