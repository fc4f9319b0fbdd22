/* Loads an unsigned integer of up to 8 bytes, in either byte order and at any alignment. */
#ifndef READER_BASE_INTEGER_H
#define READER_BASE_INTEGER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline uint64_t integer_at(const uint8_t *bytes, size_t size, bool big_endian)
{
	uint64_t value = 0;

	for (size_t i = 0; i < size; i++)
		value = value << 8 | bytes[big_endian ? i : size - 1 - i];
	return value;
}

#endif
