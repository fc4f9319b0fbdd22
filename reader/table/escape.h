/*
 * Text from a trace stays text. In every form a byte that is not well-formed UTF-8 becomes \xNN, so
 * that the output is always valid.
 */
#ifndef READER_TABLE_ESCAPE_H
#define READER_TABLE_ESCAPE_H

#include "reader/os/writer.h"

enum escape {
	/* Control characters, and those that reorder text, become \n, \t, \r or \xNN. */
	ESCAPE_TERMINAL,
	ESCAPE_ASCII, /* as for a terminal, and every non-ASCII byte too */
	ESCAPE_XML,   /* as for a terminal, with entities; it suits an attribute too */
	ESCAPE_JSON,  /* the inside of a string of JSON, or of a double-quoted one of YAML */
	ESCAPE_CSV,   /* as for a terminal, with quotes doubled */
};

/* The most bytes that escaping makes of one byte. */
#define ESCAPE_GROWTH 6

/* Escapes `length` bytes, and returns the end. `at` has room for ESCAPE_GROWTH times as many. */
char *put_escaped(char *at, const char *text, size_t length, enum escape escape);

/* Escapes as much as fits `size` bytes with a terminator, and returns `buffer`. */
char *escape_into(char *buffer, size_t size, const char *text, enum escape escape);

/* Returns how many columns of a terminal it took. */
size_t write_escaped(struct writer *out, const char *text, enum escape escape);

/* A whole value, with its quotes; null for NULL. */
void write_json_string(struct writer *out, const char *text);

/* False if the first byte rules out a spreadsheet formula. A leading space does not. */
static inline bool may_be_formula(const char *text)
{
	return *text == '=' || *text == '+' || *text == '-' || *text == '@' || *text == ' ';
}

/* A whole cell: quoted if need be, and after an apostrophe if a spreadsheet would run it. */
void write_csv_cell(struct writer *out, const char *text);

/* How many columns of a terminal `length` bytes of escaped text take. */
size_t text_width(const char *text, size_t length);

/* How many of the bytes of escaped text fit `width` columns. */
size_t text_fit(const char *text, size_t length, size_t width);

#endif
