/* Reading numbers out of text: no sign, no blanks in front, no locale, and no overflow. */
#ifndef READER_BASE_NUMBER_H
#define READER_BASE_NUMBER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NS_PER_US 1000ull
#define NS_PER_MS 1000000ull
#define NS_PER_S 1000000000ull

#define NOT_HEX 16u
#define SIZE_PREFIXES "KMGT" /* each is 2^10 times the one before */

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

/* 0 to 15, or NOT_HEX. */
static inline unsigned int hex_value(char c)
{
	unsigned int digit = (unsigned int)c - '0';
	unsigned int letter = ((unsigned int)c | 0x20) - 'a';

	return digit < 10 ? digit : letter < 6 ? letter + 10 : NOT_HEX;
}

/* How many hex digits the text begins with. */
static inline size_t hex_span(const char *text)
{
	size_t length = 0;

	while (hex_value(text[length]) != NOT_HEX)
		length++;
	return length;
}

/* The value of two hex digits, or -1. */
static inline int hex_byte(const char *digits)
{
	if (hex_value(digits[0]) == NOT_HEX || hex_value(digits[1]) == NOT_HEX)
		return -1;
	return (int)(hex_value(digits[0]) << 4 | hex_value(digits[1]));
}

/* 2 if the text begins with "0x" in either case, else 0. */
static inline size_t hex_prefix(const char *text)
{
	return text[0] == '0' && (text[1] == 'x' || text[1] == 'X') ? 2 : 0;
}

/* Each scan moves `*text` past a number. False if there is none, or it is too large. */

/* In any radix up to 16. */
bool scan_digits(const char **text, unsigned int radix, uint64_t *value);
bool scan_decimal(const char **text, uint64_t *value);

/* Decimal, or hex after 0x. */
bool scan_number(const char **text, uint64_t *value);

/* "12.345678", where the point is required. Decimals beyond the ninth are dropped. */
bool scan_seconds(const char **text, uint64_t *ns);

/* Each parse takes the whole text, and is false if that is anything else. */

bool parse_number(const char *text, uint64_t *value);

/* "500k", "64MiB", "0x4000": a number of bytes, or of a power of 1024 of them. */
bool parse_size(const char *text, uint64_t *bytes);

#endif
