/* Copying text that needs no escaping, many bytes at a time. Plain means printable ASCII. */
#ifndef READER_TABLE_PLAIN_H
#define READER_TABLE_PLAIN_H

#include <string.h>

#include "arch/x86/vector.h"
#include "reader/table/column.h"

#define EACH_BYTE 0x0101010101010101ull

/*
 * Sets the top bit of each byte that is not plain or is `a` or `b`, which may both be 0. A byte
 * above such a one may be marked wrongly.
 */
static inline uint64_t odd_bytes(uint64_t bytes, char a, char b)
{
	uint64_t odd = (bytes - ' ' * EACH_BYTE) | (bytes + EACH_BYTE) | bytes;

	if (a)
		odd |= ((bytes ^ (uint8_t)a * EACH_BYTE) - EACH_BYTE) |
		       ((bytes ^ (uint8_t)b * EACH_BYTE) - EACH_BYTE);
	return odd & 0x80 * EACH_BYTE;
}

/* Copies the text, and says whether it is plain ASCII with no `a` or `b`. Those may both be 0. */
static ALWAYS_INLINE bool plain_copy(char *at, const char *text, size_t length, char a, char b)
{
	uint64_t odd = 0;
	uint64_t bytes = 'a' * EACH_BYTE;
	uint32_t halves[2];

	if (length >= sizeof(bytes)) {
		for (size_t i = 0; i + sizeof(bytes) < length; i += sizeof(bytes)) {
			memcpy(&bytes, text + i, sizeof(bytes));
			memcpy(at + i, &bytes, sizeof(bytes));
			odd |= odd_bytes(bytes, a, b);
		}
		memcpy(&bytes, text + length - sizeof(bytes), sizeof(bytes));
		memcpy(at + length - sizeof(bytes), &bytes, sizeof(bytes));
	} else if (length >= sizeof(*halves)) {
		memcpy(&halves[0], text, sizeof(*halves));
		memcpy(&halves[1], text + length - sizeof(*halves), sizeof(*halves));
		memcpy(at, &halves[0], sizeof(*halves));
		memcpy(at + length - sizeof(*halves), &halves[1], sizeof(*halves));
		bytes = halves[0] | (uint64_t)halves[1] << 32;
	} else {
		for (size_t i = 0; i < length; i++) {
			at[i] = text[i];
			bytes = bytes << 8 | (uint8_t)text[i];
		}
	}
	return !(odd | odd_bytes(bytes, a, b));
}

/* Copies a word. Returns how many of its first bytes are plain. */
static ALWAYS_INLINE size_t plain_word(char *at, const char *text, char a, char b)
{
	uint64_t bytes;

	memcpy(&bytes, text, sizeof(bytes));
	memcpy(at, &bytes, sizeof(bytes));
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
	bytes = __builtin_bswap64(bytes);
#endif
	bytes = odd_bytes(bytes, a, b);
	return bytes ? (size_t)__builtin_ctzll(bytes) / 8 : sizeof(bytes);
}

/* Likewise for PADDED_BYTES. */
static ALWAYS_INLINE size_t plain_block_portable(char *at, const char *text, char a, char b)
{
	size_t done = 0;

	for (size_t count = sizeof(uint64_t); count == sizeof(uint64_t) && done < PADDED_BYTES;
	     done += count)
		count = plain_word(at + done, text + done, a, b);
	return done;
}

#if VECTOR_BYTES
_Static_assert(PADDED_BYTES == 2 * VECTOR_BYTES, "a block is two vectors");

/* Two vectors cover most texts, which avoids an unpredictable branch on the length. */
static ALWAYS_INLINE size_t plain_block(char *at, const char *text, char a, char b)
{
	uint64_t first = vector_copy_odd(at, text, a, b);
	uint64_t second = vector_copy_odd(at + VECTOR_BYTES, text + VECTOR_BYTES, a, b);

	return (size_t)__builtin_ctzll(first | second << VECTOR_BYTES | 1ull << PADDED_BYTES);
}
#else
#define plain_block plain_block_portable
#endif

/*
 * Copies a text of a COLUMN_PADDED, and returns its end; or NULL if it is not plain, or not shorter
 * than `most`, a multiple of PADDED_BYTES. It may overwrite `most` bytes.
 */
static ALWAYS_INLINE char *plain_copy_padded(char *at, const char *text, size_t most, char a,
					     char b)
{
	for (size_t done = 0; done < most; done += PADDED_BYTES) {
		size_t count = plain_block(at + done, text + done, a, b);

		if (count < PADDED_BYTES)
			return text[done + count] ? NULL : at + done + count;
	}
	return NULL;
}

#endif
