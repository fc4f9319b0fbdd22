/* Numbers as text: decimals three digits at a time, and hex eight. */
#include "reader/base/digits.h"

#define EACH_BYTE 0x0101010101010101ull

/* Every string that is `p` and one, two or three more digits, in order. */
#define UNITS(p) p "0" p "1" p "2" p "3" p "4" p "5" p "6" p "7" p "8" p "9"
#define EACH_DIGIT(f, p) \
	f(p "0") f(p "1") f(p "2") f(p "3") f(p "4") f(p "5") f(p "6") f(p "7") f(p "8") f(p "9")
#define TENS(p) EACH_DIGIT(UNITS, p)

const char digit_triples[TRIPLES_BYTES] = TENS("0") TENS("1") TENS("2") TENS("3") TENS("4")
	TENS("5") TENS("6") TENS("7") TENS("8") TENS("9");

char *put_long_decimal(char *at, uint64_t value)
{
	uint64_t high = value / BILLION;

	if (high < BILLION)
		at = put_short_decimal(at, (uint32_t)high);
	else
		at = put_nine(put_leading(at, (uint32_t)(high / BILLION)),
			      (uint32_t)(high % BILLION));
	return put_nine(at, (uint32_t)(value % BILLION));
}

char *put_signed(char *at, int64_t value)
{
	*at = '-';
	return put_decimal(at + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
}

char *put_padded(char *at, uint32_t value, unsigned int count)
{
	char digits[DIGITS_BYTES];

	memcpy(at, put_nine(digits, value) - count, count);
	return at + count;
}

/* The first digit is the most significant of `value`. */
static inline void store_eight_hex(char *at, uint32_t value)
{
	uint64_t digits = ((uint64_t)value << 16 | value) & 0x0000ffff0000ffffull;
	uint64_t letters;

	digits = (digits << 8 | digits) & 0x00ff00ff00ff00ffull;
	digits = (digits << 4 | digits) & 0x0f * EACH_BYTE;
	letters = (digits + 6 * EACH_BYTE) >> 4 & EACH_BYTE;
	digits += '0' * EACH_BYTE + letters * ('a' - '0' - 10);
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
	digits = __builtin_bswap64(digits);
#endif
	memcpy(at, &digits, sizeof(digits));
}

char *put_hex(char *at, uint64_t value)
{
	int zeros = __builtin_clzll(value | 1) / 4;
	uint64_t aligned = value << zeros * 4;

	at[0] = '0';
	at[1] = 'x';
	store_eight_hex(at + 2, (uint32_t)(aligned >> 32));
	if (zeros < 8)
		store_eight_hex(at + 10, (uint32_t)aligned);
	return at + 18 - zeros;
}
