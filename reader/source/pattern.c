/* A small backtracking matcher: names may hold anything, so only what follows shows their end. */
#include "reader/source/pattern.h"

#include <string.h>

static bool take_number(struct field *field)
{
	bool negative = *field->text == '-';
	const char *at = field->text + negative;
	uint64_t size;

	if (!scan_decimal(&at, &size) || size > (uint64_t)INT64_MAX + negative)
		return false;

	field->number = (int64_t)(negative ? 0 - size : size);
	field->length = (size_t)(at - field->text);
	return true;
}

static bool take_shortest(struct field *field, size_t limit, const char *rest)
{
	for (field->length = 0; field->length <= limit; field->length++) {
		const char *after = field->text + field->length;

		if ((*after == *rest || *rest == '%') && pattern_match(after, rest, field + 1))
			return true;
		if (!*after)
			break;
	}
	return false;
}

bool pattern_match(const char *text, const char *pattern, struct field *fields)
{
	for (; *pattern; pattern++) {
		if (*pattern != '%') {
			if (*text++ != *pattern)
				return false;
			continue;
		}

		fields->text = text;
		switch (*++pattern) {
		case 'n':
			return take_shortest(fields, PATTERN_MAX_NAME, pattern + 1);
		case 's':
			return take_shortest(fields, SIZE_MAX, pattern + 1);
		case 'd':
			if (!take_number(fields))
				return false;
			break;
		case 'w':
			fields->length = strcspn(text, " ");
			if (!fields->length)
				return false;
			break;
		default:
			fields->length = strlen(text);
		}
		text += fields++->length;
	}
	return !*text;
}

bool comm_drop_prefix(struct field *comm, size_t columns)
{
	const char *end = comm->text + comm->length;
	const char *at = end;

	while (at - comm->text >= 2 && (size_t)(end - at) < columns && at[-1] != ';' &&
	       at[-1] != '\t' && !(at[-1] == ' ' && strchr(" ]:>", at[-2])))
		at--;
	if (at - comm->text < 2)
		return false;

	at += at < end && *at == ' ';
	*comm = (struct field){ .text = at, .length = (size_t)(end - at) };
	return true;
}
