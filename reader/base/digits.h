/* Numbers as text, without printf. Each writes no terminator, and returns the end. */
#ifndef READER_BASE_DIGITS_H
#define READER_BASE_DIGITS_H

#include <stdint.h>

/* The room that each needs. It may scribble on what it does not use of that. */
#define DIGITS_BYTES 24

#define LEAST_HEX_ID (1u << 24)

char *put_decimal(char *at, uint64_t value);
char *put_signed(char *at, int64_t value);

/* Exactly `count` digits, from 1 to 9, of a value that has no more. */
char *put_padded(char *at, uint32_t value, unsigned int count);

/* With "0x". */
char *put_hex(char *at, uint64_t value);

/* A small id is a number, and a large one an address. */
static inline char *put_id(char *at, uint64_t id)
{
	return id < LEAST_HEX_ID ? put_decimal(at, id) : put_hex(at, id);
}

#endif
