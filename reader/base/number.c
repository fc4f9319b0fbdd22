/* Reading numbers out of text. */
#include "reader/base/number.h"

#include <ctype.h>
#include <string.h>

static inline bool scan_in(const char **text, unsigned int radix, uint64_t *value)
{
	const char *at = *text;
	uint64_t sum = 0;

	for (; radix == 10 ? is_digit(*at) : hex_value(*at) < radix; at++)
		if (__builtin_mul_overflow(sum, radix, &sum) ||
		    __builtin_add_overflow(sum, hex_value(*at), &sum))
			return false;

	*value = sum;
	if (at == *text)
		return false;
	*text = at;
	return true;
}

bool scan_digits(const char **text, unsigned int radix, uint64_t *value)
{
	return scan_in(text, radix, value);
}

bool scan_decimal(const char **text, uint64_t *value)
{
	return scan_in(text, 10, value);
}

bool scan_number(const char **text, uint64_t *value)
{
	const char *at = *text + hex_prefix(*text);

	if (!scan_digits(&at, at == *text ? 10 : 16, value))
		return false;
	*text = at;
	return true;
}

bool scan_seconds(const char **text, uint64_t *ns)
{
	const char *at = *text;
	uint64_t seconds, fraction = 0;

	if (!scan_decimal(&at, &seconds) || *at++ != '.')
		return false;
	for (uint64_t unit = NS_PER_S / 10; is_digit(*at); unit /= 10)
		fraction += unit * (uint64_t)(*at++ - '0');

	if (__builtin_mul_overflow(seconds, NS_PER_S, ns) ||
	    __builtin_add_overflow(*ns, fraction, ns))
		return false;
	*text = at;
	return true;
}

bool parse_number(const char *text, uint64_t *value)
{
	return scan_number(&text, value) && !*text;
}

bool parse_size(const char *text, uint64_t *bytes)
{
	static const char prefixes[] = SIZE_PREFIXES;
	const char *prefix;

	if (!scan_number(&text, bytes))
		return false;
	if (!*text)
		return true;

	prefix = strchr(prefixes, toupper((uint8_t)*text++));
	return prefix && (!*text || !strcmp(text, "B") || !strcmp(text, "iB")) &&
	       !__builtin_mul_overflow(*bytes, 1ull << 10 * (prefix - prefixes + 1), bytes);
}
