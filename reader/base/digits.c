/* Numbers as text, eight digits at a time. */
#include "reader/base/digits.h"

#include <string.h>

#define E8 100000000u
#define EACH_BYTE 0x0101010101010101ull

/* Stores the lowest byte first. */
static inline void store(char *at, uint64_t bytes)
{
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
	bytes = __builtin_bswap64(bytes);
#endif
	memcpy(at, &bytes, sizeof(bytes));
}

/*
 * A digit in each byte, the first lowest. The value is halved three times, into lanes of 32, 16 and
 * 8 bits, and one multiplication divides all lanes: 10486 / 2^20 for 100, and 103 / 2^10 for 10.
 */
static inline uint64_t eight_digits(uint32_t value)
{
	uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
	uint64_t high = fours * 10486 >> 20 & 0x0000007f0000007full;
	uint64_t twos = high | (fours - high * 100) << 16;
	uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000full;

	return tens | (twos - tens * 10) << 8;
}

static inline char *put_eight(char *at, uint32_t value)
{
	store(at, eight_digits(value) + '0' * EACH_BYTE);
	return at + 8;
}

/* `value` is not 0. */
static inline char *put_leading(char *at, uint32_t value)
{
	uint64_t digits = eight_digits(value);
	int zeros = __builtin_ctzll(digits) / 8;

	store(at, (digits + '0' * EACH_BYTE) >> zeros * 8);
	return at + 8 - zeros;
}

char *put_decimal(char *at, uint64_t value)
{
	uint64_t high = value / E8;

	if (value < 10) {
		*at = (char)('0' + value);
		return at + 1;
	}
	if (!high)
		return put_leading(at, (uint32_t)value);

	if (high < E8)
		at = put_leading(at, (uint32_t)high);
	else
		at = put_eight(put_leading(at, (uint32_t)(high / E8)), (uint32_t)(high % E8));
	return put_eight(at, (uint32_t)(value % E8));
}

char *put_signed(char *at, int64_t value)
{
	*at = '-';
	return put_decimal(at + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
}

char *put_padded(char *at, uint32_t value, unsigned int count)
{
	if (count > 8) {
		*at = (char)('0' + value / E8);
		return put_eight(at + 1, value % E8);
	}
	store(at, (eight_digits(value) + '0' * EACH_BYTE) >> (8 - count) * 8);
	return at + count;
}

/* Eight hex digits, the first lowest. */
static inline uint64_t eight_hex(uint32_t value)
{
	uint64_t spread = ((uint64_t)value << 16 | value) & 0x0000ffff0000ffffull;
	uint64_t letters;

	spread = (spread << 8 | spread) & 0x00ff00ff00ff00ffull;
	spread = __builtin_bswap64((spread << 4 | spread) & 0x0f * EACH_BYTE);
	letters = (spread + 6 * EACH_BYTE) >> 4 & EACH_BYTE;
	return spread + '0' * EACH_BYTE + letters * ('a' - '0' - 10);
}

char *put_hex(char *at, uint64_t value)
{
	int zeros = __builtin_clzll(value | 1) / 4;
	uint64_t aligned = value << zeros * 4;

	at[0] = '0';
	at[1] = 'x';
	store(at + 2, eight_hex((uint32_t)(aligned >> 32)));
	if (zeros < 8)
		store(at + 10, eight_hex((uint32_t)aligned));
	return at + 18 - zeros;
}
