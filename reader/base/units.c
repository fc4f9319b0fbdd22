/* Numbers, durations and times as people write and read them. */
#include "reader/base/units.h"

#include <stdio.h>
#include <string.h>

#include "reader/base/array.h"

static const struct time_unit {
	const char *name;
	uint64_t ns;
} units[] = {
	{ "ns", 1 },
	{ "us", NS_PER_US },
	{ "ms", NS_PER_MS },
	{ "s", NS_PER_S },
	{ "min", 60 * NS_PER_S },
	{ "h", 3600 * NS_PER_S },
	{ "\xc2\xb5s", NS_PER_US }, /* the micro sign */
	{ "\xce\xbcs", NS_PER_US }, /* the Greek letter */
};

#define UNIT_SECONDS 3

/* Rounded to the nearest nanosecond. From the last digit back, so that nothing overflows. */
static uint64_t fraction_ns(const char *digits, size_t count, uint64_t unit_ns)
{
	uint64_t halves = 0;

	while (count--)
		halves = (halves + (uint64_t)(digits[count] - '0') * unit_ns * 2) / 10;
	return (halves + 1) / 2;
}

bool parse_duration(const char *text, uint64_t *ns)
{
	uint64_t whole = 0;
	const char *at = text;
	const char *fraction = NULL;
	size_t places = 0;

	if (*at != '.' && !scan_decimal(&at, &whole))
		return false;
	if (!*at) {
		*ns = whole;
		return true;
	}

	if (*at == '.') {
		fraction = at + 1;
		places = strspn(fraction, "0123456789");
		at = fraction + places;
		if (!places)
			return false;
	}
	at += *at == ' ';

	for (const struct time_unit *unit = units; unit < units + COUNT_OF(units); unit++)
		if (!strcmp(at, unit->name))
			return !__builtin_mul_overflow(whole, unit->ns, ns) &&
			       !__builtin_add_overflow(*ns, fraction_ns(fraction, places, unit->ns),
						       ns);
	return false;
}

bool parse_duration_with_unit(const char *text, uint64_t *ns)
{
	return parse_duration(text, ns) && (!*ns || !is_digit(text[strlen(text) - 1]));
}

bool parse_moment(const char *text, struct moment *moment)
{
	moment->absolute = *text == '@';
	moment->given = parse_duration(text + moment->absolute, &moment->ns);
	return moment->given;
}

uint64_t moment_ns(struct moment moment, uint64_t first_ns)
{
	uint64_t ns;

	if (moment.absolute || first_ns == TB_UNKNOWN)
		return moment.ns;
	return __builtin_add_overflow(first_ns, moment.ns, &ns) ? UINT64_MAX : ns;
}

/* From 1.000 us to 999.9 s. Branchless, because the size of a duration is unpredictable. */
static char *put_figures(char *at, uint64_t ns)
{
	static const struct scale {
		uint32_t last_figure_ns;
		uint8_t whole_figures;
		uint8_t length;
		char unit[4];
	} scales[] = {
		{ 1, 1, 8, " us" },	 { 10, 2, 8, " us" },	   { 100, 3, 8, " us" },
		{ 1000, 1, 8, " ms" },	 { 10000, 2, 8, " ms" },   { 100000, 3, 8, " ms" },
		{ 1000000, 1, 7, " s" }, { 10000000, 2, 7, " s" }, { 100000000, 3, 7, " s" }
	};
	/* 1233 / 2^12 approximates log10(2). That gives the right scale, or the one below it. */
	int power_of_ten = (63 - __builtin_clzll(ns | 1024)) * 1233 >> 12;
	const struct scale *scale = &scales[power_of_ten - 3];
	uint32_t figures;
	const char *rest;

	scale += ns + scale->last_figure_ns / 2 >= 10000ull * scale->last_figure_ns;
	figures = (uint32_t)((ns + scale->last_figure_ns / 2) / scale->last_figure_ns);
	rest = three_digits(figures % THOUSAND);

	at[0] = (char)('0' + figures / THOUSAND);
	memcpy(at + 1, rest, 2);
	at[scale->whole_figures] = '.';
	memcpy(at + scale->whole_figures + 1, rest + scale->whole_figures - 1, 4);
	memcpy(at + 5, scale->unit, sizeof(scale->unit));
	return at + scale->length;
}

char *put_duration(char *at, uint64_t ns)
{
	if (ns < NS_PER_US)
		return stpcpy(put_leading(at, (uint32_t)ns), " ns");
	if (ns < 1000 * NS_PER_S - 50 * NS_PER_MS)
		return put_figures(at, ns);
	return stpcpy(put_decimal(at, ns / NS_PER_S + (ns % NS_PER_S >= NS_PER_S / 2)), " s");
}

struct unit_text duration_text(uint64_t ns)
{
	struct unit_text result = { "-" };

	if (ns != TB_UNKNOWN)
		*put_duration(result.text, ns) = '\0';
	return result;
}

struct unit_text size_text(uint64_t bytes)
{
	const char *prefix = SIZE_PREFIXES;
	double size = (double)bytes / 1024;
	struct unit_text result;

	for (; size >= 1024 && prefix[1]; prefix++)
		size /= 1024;
	snprintf(result.text, sizeof(result.text), "%.1f %ciB", size, *prefix);
	return result;
}

struct unit_text exact_duration_text(uint64_t ns)
{
	struct unit_text result;
	unsigned int unit = UNIT_SECONDS;
	char *at;

	while (unit && ns < units[unit].ns)
		unit--;

	at = put_decimal(result.text, ns / units[unit].ns);
	if (ns % units[unit].ns) {
		*at++ = '.';
		at = put_padded(at, (uint32_t)(ns % units[unit].ns), 3 * unit);
		while (at[-1] == '0')
			at--;
	}
	stpcpy(at, units[unit].name);
	return result;
}
