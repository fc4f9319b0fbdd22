/* Adding numbers to a line of text. */
#include "reader/base/text.h"

#include <stdarg.h>
#include <stdio.h>

#include "reader/base/digits.h"

static inline void add_number(struct text *text, char *(*put)(char *, uint64_t), uint64_t value)
{
	char digits[DIGITS_BYTES];

	if (value < 10 && put != put_hex)
		text_char(text, (char)('0' + value));
	else if (text_room(text) >= DIGITS_BYTES)
		text->at = put(text->at, value);
	else
		text_bytes(text, digits, (size_t)(put(digits, value) - digits));
}

void text_decimal(struct text *text, uint64_t value)
{
	add_number(text, put_decimal, value);
}

void text_signed(struct text *text, int64_t value)
{
	if (value < 0)
		text_char(text, '-');
	text_decimal(text, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void text_hex(struct text *text, uint64_t value)
{
	add_number(text, put_hex, value);
}

void text_id(struct text *text, uint64_t id)
{
	add_number(text, put_id, id);
}

void text_repeat(struct text *text, char c, size_t count)
{
	if (count > text_room(text))
		count = text_room(text);
	memset(text->at, c, count);
	text->at += count;
}

void text_printf(struct text *text, const char *format, ...)
{
	size_t room = text_room(text);
	va_list arguments;
	int length;

	va_start(arguments, format);
	length = vsnprintf(text->at, room + 1, format, arguments);
	va_end(arguments);
	if (length > 0)
		text->at += (size_t)length < room ? (size_t)length : room;
}
