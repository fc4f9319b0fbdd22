/*
 * The writer's scan of a printf format. It must give each conversion the same argument as the
 * reader's log_text.c does.
 */
#include "conversions.h"

struct format_scan {
	const char *at;
	const uint64_t *args;
	uint32_t count;
	uint32_t next; /* the argument that is next in turn */
};

TB_INLINE bool is_one_of(char c, const char *set)
{
	while (*set && *set != c)
		set++;
	return *set;
}

/* Saturates at TB_PRINTS_ALL. */
static TB_UNTRACED int32_t scan_number(struct format_scan *scan)
{
	int32_t number = 0;

	for (; *scan->at >= '0' && *scan->at <= '9'; scan->at++) {
		number = number * 10 + (*scan->at - '0');
		number = number < TB_PRINTS_ALL ? number : TB_PRINTS_ALL;
	}
	return number;
}

/* Steps over "3$" and returns 3. Returns 0 if there is no such position. */
static TB_UNTRACED uint32_t scan_position(struct format_scan *scan)
{
	const char *start = scan->at;
	int32_t position = scan_number(scan);

	if (position && *scan->at == '$') {
		scan->at++;
		return (uint32_t)position;
	}
	scan->at = start;
	return 0;
}

TB_INLINE uint32_t take_argument(struct format_scan *scan, uint32_t position)
{
	return position ? position - 1 : scan->next++;
}

/* A width or a precision. A negative precision counts as none. */
static TB_UNTRACED int32_t scan_size(struct format_scan *scan)
{
	uint32_t argument;
	uint32_t size;

	if (*scan->at != '*')
		return scan_number(scan);

	scan->at++;
	argument = take_argument(scan, scan_position(scan));
	size = argument < scan->count ? (uint32_t)scan->args[argument] : 0;
	return size < TB_PRINTS_ALL ? (int32_t)size : TB_PRINTS_ALL;
}

/* Steps over all that stands between a percent sign and its letter. Returns the precision. */
static TB_UNTRACED int32_t scan_modifiers(struct format_scan *scan, uint32_t *position)
{
	int32_t precision = TB_PRINTS_ALL;

	*position = scan_position(scan);
	while (is_one_of(*scan->at, "-0#+ '"))
		scan->at++;
	scan_size(scan);
	if (*scan->at == '.') {
		scan->at++;
		precision = scan_size(scan);
	}

	if (is_one_of(*scan->at, "hl") && scan->at[1] == *scan->at)
		scan->at += 2;
	else if (is_one_of(*scan->at, "hlztjqL"))
		scan->at++;
	return precision;
}

TB_UNTRACED void tb_scan_conversions(const char *format, const uint64_t *args, uint32_t count,
				     int16_t printed[TB_MAX_ARGS])
{
	struct format_scan scan = { format, args, count, 0 };

	/* Volatile, or the compiler would call memset. */
	for (uint32_t i = 0; i < count; i++)
		((volatile int16_t *)printed)[i] = TB_PRINTS_NO_TEXT;

	while (*format) {
		int32_t precision = TB_PRINTS_ALL;
		uint32_t position = 0;
		uint32_t argument;
		char letter;

		if (*format++ != '%')
			continue;

		/* The usual conversions have no modifiers. */
		letter = *format;
		if (letter != 's' && letter != 'd' && letter != 'u') {
			scan.at = format;
			precision = scan_modifiers(&scan, &position);
			format = scan.at;
			letter = *format;
		}
		format += letter != '\0';
		if (letter != 's' && !is_one_of(letter, "duxipcXofFeEgGaAbBnCS"))
			continue;

		argument = take_argument(&scan, position);
		if (letter == 's' && argument < count && precision > printed[argument])
			printed[argument] = (int16_t)precision;
	}
}
