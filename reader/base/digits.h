/* Numbers as text, without printf. Each writes no terminator, and returns the end. */
#ifndef READER_BASE_DIGITS_H
#define READER_BASE_DIGITS_H

#include <stdint.h>
#include <string.h>

/* The room that each function needs. It may overwrite the bytes after the end that it returns. */
#define DIGITS_BYTES 24

#define LEAST_HEX_ID (1u << 24)

#define THOUSAND 1000u
#define MILLION 1000000u
#define BILLION 1000000000u

/* "000", "001" and so on to "999", with room to load four bytes from any digit. */
#define TRIPLES_BYTES (3 * THOUSAND + 4)
extern const char digit_triples[TRIPLES_BYTES] __attribute__((visibility("hidden")));

/* The digits of a value below a thousand, with leading zeros and no terminator. */
static inline const char *three_digits(uint32_t value)
{
	return digit_triples + (size_t)value * 3;
}

/* Exactly three digits, of a value that has no more. */
static inline char *put_three(char *at, uint32_t value)
{
	memcpy(at, three_digits(value), 4);
	return at + 3;
}

/* Exactly nine digits, of a value below a billion. */
static inline char *put_nine(char *at, uint32_t value)
{
	uint32_t thousands = value / THOUSAND;
	uint32_t millions = value / MILLION;

	at = put_three(at, millions);
	at = put_three(at, thousands - millions * THOUSAND);
	return put_three(at, value - thousands * THOUSAND);
}

/* A value below a thousand. */
static inline char *put_leading(char *at, uint32_t value)
{
	size_t zeros = (size_t)(value < 100) + (value < 10);

	memcpy(at, three_digits(value) + zeros, 4);
	return at + 3 - zeros;
}

/* A value below a billion. */
static inline char *put_short_decimal(char *at, uint32_t value)
{
	uint32_t thousands = value / THOUSAND;

	if (value < THOUSAND)
		return put_leading(at, value);
	if (value < MILLION)
		at = put_leading(at, thousands);
	else
		at = put_three(put_leading(at, value / MILLION), thousands % THOUSAND);
	return put_three(at, value - thousands * THOUSAND);
}

/* A value from a billion up. */
char *put_long_decimal(char *at, uint64_t value);

static inline char *put_decimal(char *at, uint64_t value)
{
	return value < BILLION ? put_short_decimal(at, (uint32_t)value)
			       : put_long_decimal(at, value);
}

char *put_signed(char *at, int64_t value);

/* Exactly `count` digits, from 1 to 9, of a value that has no more. */
char *put_padded(char *at, uint32_t value, unsigned int count);

/* With "0x". */
char *put_hex(char *at, uint64_t value);

/* In decimal if the id is small, and in hex if it is large enough to be an address. */
static inline char *put_id(char *at, uint64_t id)
{
	return id < LEAST_HEX_ID ? put_short_decimal(at, (uint32_t)id) : put_hex(at, id);
}

#endif
