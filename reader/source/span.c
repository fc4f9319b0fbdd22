/* Parsing a range of addresses. */
#include "reader/source/span.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool take_number(const char **text, uint64_t *number)
{
	const char *start = *text;
	char *end;

	errno = 0;
	*number = strtoull(start, &end,
			   start[0] == '0' && tolower((uint8_t)start[1]) == 'x' ? 16 : 10);
	*text = end;
	return isdigit((uint8_t)start[0]) && !errno;
}

static bool parse(const char *text, struct span *span)
{
	static const char units[] = "KMG";
	const char *unit;

	if (!take_number(&text, &span->start) || *text++ != '+' || !take_number(&text, &span->size))
		return false;

	unit = *text ? strchr(units, toupper((uint8_t)*text)) : NULL;
	if (unit && __builtin_mul_overflow(span->size, 1024ull << 10 * (unit - units), &span->size))
		return false;
	return !text[unit != NULL] && span->size && span->size <= UINT64_MAX - span->start;
}

int span_to_scan(const struct meta *meta, struct span *span, struct tb_error *error)
{
	const char *text = meta_setting(meta, "scan");

	*span = (struct span){ 0 };
	if (text && !parse(text, span))
		return error_set(error, TB_E_USAGE,
				 "--scan takes START+SIZE, as in 0x20000000+64K, not \"%s\"", text);
	return TB_OK;
}
