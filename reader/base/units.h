/* Numbers, durations and times as people write and read them. */
#ifndef READER_BASE_UNITS_H
#define READER_BASE_UNITS_H

#include "reader/base/digits.h"
#include "reader/base/error.h"
#include "reader/base/number.h"

/* A time that a user gave. */
struct moment {
	bool given;
	bool absolute; /* on the trace's clock; else from its first event */
	uint64_t ns;
};

/* Each takes the whole text, and is false if that is anything else, or does not fit. */

/* "1.5ms": a decimal and one of ns, us, ms, s, min, h. A whole number alone is nanoseconds. */
bool parse_duration(const char *text, uint64_t *ns);

/* Likewise, but only 0 may lack its unit: for a limit or a wait, which nobody means in ns. */
bool parse_duration_with_unit(const char *text, uint64_t *ns);

/* A duration from the first event, or after "@" on the trace's clock. */
bool parse_moment(const char *text, struct moment *moment);

/* On the trace's clock, given the time of its first event. */
uint64_t moment_ns(struct moment moment, uint64_t first_ns);

/* Room for the text of any one number, duration or time, and a terminator. */
#define UNIT_TEXT_BYTES 32

struct unit_text {
	char text[UNIT_TEXT_BYTES];
};

/* "870 ns", "12.35 us", "1.500 s": four figures. "-" if unknown. Use as duration_text(ns).text. */
struct unit_text duration_text(uint64_t ns);

/* "3.2 MiB". */
struct unit_text size_text(uint64_t bytes);

/* "1.234567ms": exact, and what parse_duration() reads. For a command that a user is to run. */
struct unit_text exact_duration_text(uint64_t ns);

/* As duration_text(), for a known duration. Writes no terminator, and returns the end. */
char *put_duration(char *at, uint64_t ns);

/* Seconds with nine decimals, as in "0.001234567", likewise with no terminator. */
static inline char *put_seconds(char *at, uint64_t ns)
{
	at = put_decimal(at, ns / BILLION);
	*at = '.';
	return put_nine(at + 1, (uint32_t)(ns % BILLION));
}

#endif
