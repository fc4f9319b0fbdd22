/* Escaping a trace's text for each kind of output. */
#include "reader/table/escape.h"

#include <wchar.h>

#include "reader/table/plain.h"

#define LONGEST_CHARACTER 4
#define PIECE_BYTES 4096u /* escaped at a time, so that the result fits a writer */

/* The length of the well-formed UTF-8 character at `text`, or 0. */
static size_t decode(const char *text, size_t length, uint32_t *code)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	uint8_t lead = (uint8_t)text[0];
	size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;

	*code = lead;
	if (lead < 0x80)
		return 1;
	if (lead < 0xc0 || lead > 0xf4 || size > length)
		return 0;

	*code &= 0x7fu >> size;
	for (size_t i = 1; i < size; i++) {
		if (((uint8_t)text[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | ((uint8_t)text[i] & 0x3fu);
	}
	if (*code < least[size] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return size;
}

/* Controls, line separators, overrides of the text's direction, and what XML and YAML forbid. */
static bool is_unsafe(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069) || code == 0xfeff || code == 0xfffe ||
	       code == 0xffff;
}

static char *put_hex_digits(char *at, uint32_t value, unsigned int count)
{
	while (count--)
		*at++ = "0123456789abcdef"[value >> count * 4 & 0xf];
	return at;
}

static char *put_word(char *at, const char *word)
{
	while (*word)
		*at++ = *word++;
	return at;
}

/* The escape sequence or entity of a character that has its own, or NULL. */
static const char *short_form(uint32_t code, enum escape escape)
{
	switch (code) {
	case '\n':
		return "\\n";
	case '\t':
		return "\\t";
	case '\r':
		return "\\r";
	case '\\':
		return escape == ESCAPE_JSON ? "\\\\" : NULL;
	case '"':
		if (escape == ESCAPE_XML)
			return "&quot;";
		return escape == ESCAPE_JSON ? "\\\"" : escape == ESCAPE_CSV ? "\"\"" : NULL;
	case '\'':
		return escape == ESCAPE_XML ? "&apos;" : NULL;
	case '&':
		return escape == ESCAPE_XML ? "&amp;" : NULL;
	case '<':
		return escape == ESCAPE_XML ? "&lt;" : NULL;
	case '>':
		return escape == ESCAPE_XML ? "&gt;" : NULL;
	default:
		return NULL;
	}
}

/* Escapes the character at `*text`, and steps past it. */
static char *put_character(char *at, const char **text, const char *end, enum escape escape)
{
	uint32_t code;
	const char *from = *text;
	size_t size = decode(from, (size_t)(end - from), &code);
	const char *word = size == 1 ? short_form(code, escape) : NULL;

	*text += size ? size : 1;
	if (word)
		return put_word(at, word);
	if (size && !is_unsafe(code) && (size == 1 || escape != ESCAPE_ASCII)) {
		memcpy(at, from, size);
		return at + size;
	}
	if (size && escape == ESCAPE_JSON)
		return put_hex_digits(put_word(at, "\\u"), code, 4);

	for (; from < *text; from++)
		at = put_hex_digits(put_word(at, escape == ESCAPE_JSON ? "\\\\x" : "\\x"),
				    (uint8_t)*from, 2);
	return at;
}

char *put_escaped(char *at, const char *text, size_t length, enum escape escape)
{
	if (escape != ESCAPE_XML && plain_copy(at, text, length, '"', '\\'))
		return at + length;
	for (const char *end = text + length; text < end;)
		at = put_character(at, &text, end, escape);
	return at;
}

char *escape_into(char *buffer, size_t size, const char *text, enum escape escape)
{
	size_t used = 0;

	for (const char *end = text + strlen(text); text < end;) {
		char one[LONGEST_CHARACTER * ESCAPE_GROWTH];
		size_t length = (size_t)(put_character(one, &text, end, escape) - one);

		if (used + length >= size)
			break;
		memcpy(buffer + used, one, length);
		used += length;
	}
	buffer[used] = '\0';
	return buffer;
}

/* Returns the width of what it wrote. */
static size_t write_slowly(struct writer *out, const char *text, size_t length, enum escape escape)
{
	size_t width = 0;

	for (const char *end = text + length; text < end;) {
		char *at = writer_room(out, LONGEST_CHARACTER * ESCAPE_GROWTH);

		out->at = put_character(at, &text, end, escape);
		width += text_width(at, (size_t)(out->at - at));
	}
	return width;
}

size_t write_escaped(struct writer *out, const char *text, enum escape escape)
{
	size_t length = strlen(text);

	if (escape > ESCAPE_ASCII || length > PIECE_BYTES ||
	    !plain_copy(writer_room(out, length), text, length, 0, 0))
		return write_slowly(out, text, length, escape);
	out->at += length;
	return length;
}

void write_json_string(struct writer *out, const char *text)
{
	size_t length;

	if (!text) {
		writer_text(out, "null");
		return;
	}

	length = strlen(text);
	writer_char(out, '"');
	if (length <= PIECE_BYTES && plain_copy(writer_room(out, length), text, length, '"', '\\'))
		out->at += length;
	else
		write_slowly(out, text, length, ESCAPE_JSON);
	writer_char(out, '"');
}

static bool is_formula(const char *text)
{
	while (*text == ' ')
		text++;
	return may_be_formula(text);
}

void write_csv_cell(struct writer *out, const char *text)
{
	size_t length = strlen(text);
	bool formula = is_formula(text);
	bool quoted;

	if (!formula && length <= PIECE_BYTES &&
	    plain_copy(writer_room(out, length), text, length, '"', ',')) {
		out->at += length;
		return;
	}

	quoted = strpbrk(text, "\",");
	if (quoted)
		writer_char(out, '"');
	if (formula)
		writer_char(out, '\'');
	if (length <= PIECE_BYTES && plain_copy(writer_room(out, length), text, length, '"', '"'))
		out->at += length;
	else
		write_slowly(out, text, length, ESCAPE_CSV);
	if (quoted)
		writer_char(out, '"');
}

/* Steps over characters until `*width` columns are full. Sets that to the columns used. */
static size_t measure(const char *text, size_t length, size_t *width)
{
	size_t used = 0;
	size_t at = 0;

	while (at < length) {
		uint32_t code;
		size_t size = decode(text + at, length - at, &code);
		int columns = size > 1 ? wcwidth((wchar_t)code) : 1;
		size_t after = used + (columns < 0 ? 1 : (size_t)columns);

		if (after > *width)
			break;
		used = after;
		at += size ? size : 1;
	}
	*width = used;
	return at;
}

size_t text_width(const char *text, size_t length)
{
	size_t width = SIZE_MAX;

	measure(text, length, &width);
	return width;
}

size_t text_fit(const char *text, size_t length, size_t width)
{
	return measure(text, length, &width);
}
