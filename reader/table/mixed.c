/* Comparing integers of either sign and floats with each other, without rounding. */
#include "reader/table/mixed.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "reader/base/number.h"

#define TWO_TO_THE_64 0x1p64

/* Its magnitude is `whole` plus `rest`, which is below 1 unless `whole` is UINT64_MAX. */
struct exact_number {
	bool negative;
	uint64_t whole;
	double rest;
};

static bool parse_exact(const char *text, struct exact_number *number)
{
	double magnitude;
	char *end;

	*number = (struct exact_number){ .negative = *text == '-' };
	if (!parse_number(text + number->negative, &number->whole)) {
		magnitude = fabs(strtod(text, &end));
		if (end == text || *end || isnan(magnitude))
			return false;
		number->whole = magnitude < TWO_TO_THE_64 ? (uint64_t)magnitude : UINT64_MAX;
		number->rest =
			magnitude < TWO_TO_THE_64 ? magnitude - (double)number->whole : magnitude;
	}
	number->negative &= number->whole || number->rest > 0;
	return true;
}

bool mixed_is_number(const char *text)
{
	struct exact_number number;

	return parse_exact(text, &number);
}

bool mixed_is_json_number(const char *text)
{
	return is_digit(text[*text == '-']) && !hex_prefix(text);
}

int mixed_compare(const char *a, const char *b)
{
	struct exact_number left;
	struct exact_number right;
	bool left_is_number = parse_exact(a, &left);
	bool right_is_number = parse_exact(b, &right);
	int sign;

	if (left_is_number != right_is_number)
		return right_is_number - left_is_number;
	if (!left_is_number)
		return strcmp(a, b);
	if (left.negative != right.negative)
		return right.negative - left.negative;

	sign = left.whole != right.whole ? (left.whole > right.whole) - (left.whole < right.whole)
					 : (left.rest > right.rest) - (left.rest < right.rest);
	return left.negative ? -sign : sign;
}
