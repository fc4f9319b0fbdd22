/* Turning bytes into clean lines: the encoding first, then the endings, then each line. */
#include "reader/source/lines.h"

#include <stdlib.h>
#include <string.h>

#define BLOCK_BYTES 65536u
#define SNIFF_BYTES 16u
#define DOS_END '\032'
#define ESCAPE '\033'
#define BELL '\a'

#define HIGH_SURROGATE 0xd800u
#define LOW_SURROGATE 0xdc00u
#define SURROGATE_MASK 0xfc00u
#define REPLACEMENT 0xfffdu
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

enum encoding {
	UNDECIDED,
	BYTES,
	UTF16_LITTLE,
	UTF16_BIG
};

struct lines {
	struct input *input; /* or else: */
	const uint8_t *sample;
	size_t sample_size;

	enum encoding encoding;
	uint32_t surrogate; /* a high one that waits for its partner */
	bool in_line;	    /* something has come since the last ending */
	bool after_cr;	    /* the last ending was a CR, so an LF now is part of it */
	bool skipping;	    /* the rest of an overlong line */
	bool ended;
	uint64_t number;

	size_t raw_size;
	size_t at;
	size_t end;
	uint8_t raw[BLOCK_BYTES];
	char text[LINE_MAX_BYTES + 2 * BLOCK_BYTES]; /* UTF-8 is at most 1.5 times its UTF-16 */
};

static ptrdiff_t read_raw(struct lines *lines, struct tb_error *error)
{
	uint8_t *to = lines->raw + lines->raw_size;
	size_t size = BLOCK_BYTES - lines->raw_size;

	if (lines->input)
		return input_read(lines->input, to, size, error);

	if (size > lines->sample_size)
		size = lines->sample_size;
	memcpy(to, lines->sample, size);
	lines->sample += size;
	lines->sample_size -= size;
	return (ptrdiff_t)size;
}

/* Without a mark, UTF-16 shows by the zero in every other byte. */
static enum encoding sniff(const uint8_t *bytes, size_t size)
{
	size_t zeros[2] = { 0, 0 };

	if (size >= 2 && bytes[0] == 0xff && bytes[1] == 0xfe)
		return UTF16_LITTLE;
	if (size >= 2 && bytes[0] == 0xfe && bytes[1] == 0xff)
		return UTF16_BIG;
	if (size < SNIFF_BYTES)
		return BYTES;

	for (size_t i = 0; i < SNIFF_BYTES; i++)
		zeros[i % 2] += !bytes[i];
	if (zeros[0] + zeros[1] != SNIFF_BYTES / 2 || (zeros[0] && zeros[1]))
		return BYTES;
	return zeros[0] ? UTF16_BIG : UTF16_LITTLE;
}

static char *put_utf8(char *to, uint32_t code)
{
	static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	*to++ = (char)(leads[more] | code >> 6 * more);
	while (more--)
		*to++ = (char)(0x80 | (code >> 6 * more & 0x3f));
	return to;
}

static char *put_utf16(struct lines *lines, char *to, uint32_t unit)
{
	uint32_t high = lines->surrogate;
	bool is_low = (unit & SURROGATE_MASK) == LOW_SURROGATE;

	lines->surrogate = (unit & SURROGATE_MASK) == HIGH_SURROGATE ? unit : 0;
	if (high && is_low)
		return put_utf8(to,
				0x10000 + ((high - HIGH_SURROGATE) << 10) + unit - LOW_SURROGATE);
	if (high || is_low)
		to = put_utf8(to, REPLACEMENT);
	return lines->surrogate || is_low ? to : put_utf8(to, unit);
}

/* Moves the raw bytes to `start` as UTF-8, and returns how many that makes. */
static size_t decode(struct lines *lines, char *start)
{
	size_t size = lines->raw_size;
	size_t high = lines->encoding == UTF16_LITTLE;
	const uint8_t *raw = lines->raw;
	char *to = start;

	if (lines->encoding == BYTES) {
		memcpy(start, raw, size);
		lines->raw_size = 0;
		return size;
	}

	for (size_t i = 0; i + 1 < size; i += 2)
		to = put_utf16(lines, to, (uint32_t)raw[i + high] << 8 | raw[i + !high]);
	lines->raw_size = size % 2;
	if (lines->raw_size)
		lines->raw[0] = raw[size - 1];
	return (size_t)(to - start);
}

/* Makes every ending one LF. Consoles also write CR CR LF and LF CR. */
static size_t unify_endings(struct lines *lines, char *text, size_t size)
{
	size_t kept = 0;

	if (size && !lines->after_cr && !memchr(text, '\r', size)) {
		lines->in_line = text[size - 1] != '\n';
		return size;
	}

	for (size_t i = 0; i < size; i++) {
		char c = text[i];

		if (c == '\r' && !lines->in_line)
			continue;
		if (c != '\n' || !lines->after_cr)
			text[kept++] = (char)(c == '\r' ? '\n' : c);
		lines->after_cr = c == '\r';
		lines->in_line = c != '\r' && c != '\n';
	}
	return kept;
}

static int refill(struct lines *lines, struct tb_error *error)
{
	ptrdiff_t got = read_raw(lines, error);
	char *added;

	if (got < 0)
		return (int)got;
	lines->raw_size += (size_t)got;
	lines->ended = !got;

	if (lines->encoding == UNDECIDED) {
		if (got && lines->raw_size < SNIFF_BYTES)
			return TB_OK;
		lines->encoding = sniff(lines->raw, lines->raw_size);
	}

	lines->end -= lines->at;
	memmove(lines->text, lines->text + lines->at, lines->end);
	lines->at = 0;
	added = lines->text + lines->end;
	lines->end += unify_endings(lines, added, decode(lines, added));
	return TB_OK;
}

/* The index after the escape sequence whose ESC is just before `at`. */
static size_t skip_escape(const char *text, size_t at, size_t length)
{
	if (at < length && text[at] == ']') { /* a window title, up to BEL or ESC \ */
		while (at < length && text[at] != BELL && text[at] != ESCAPE)
			at++;
		return at + (at < length && text[at] == BELL);
	}

	if (at < length && text[at] == '[') {
		for (at++; at < length && text[at] >= '0' && text[at] <= '?';)
			at++;
	}
	while (at < length && text[at] >= ' ' && text[at] <= '/')
		at++;
	return at + (at < length);
}

static size_t strip_escapes(char *text, size_t length)
{
	size_t kept = 0;

	if (!memchr(text, ESCAPE, length))
		return length;

	for (size_t at = 0; at < length;) {
		if (text[at] == ESCAPE)
			at = skip_escape(text, at + 1, length);
		else
			text[kept++] = text[at++];
	}
	return kept;
}

/* Text that came by mail or a web page has them. */
static size_t replace_no_break_spaces(char *text, size_t length)
{
	size_t kept = 0;

	if (!memchr(text, NO_BREAK_SPACE[0], length))
		return length;

	for (size_t at = 0; at < length; at++) {
		bool space = at + 1 < length && !memcmp(text + at, NO_BREAK_SPACE, 2);

		text[kept++] = (char)(space ? ' ' : text[at]);
		at += space;
	}
	return kept;
}

/* In a line that may be cut short, a blank shows that the last word is whole, and so it stays. */
static size_t trim(const struct line *line, size_t length)
{
	size_t kept = length;

	if (line->unended && length == 1 && *line->text == DOS_END)
		return 0;
	while (kept && (line->text[kept - 1] == ' ' || line->text[kept - 1] == '\t'))
		kept--;
	return kept && (line->unended || line->overlong) ? length : kept;
}

static void give(struct lines *lines, char *text, size_t length, struct line *line)
{
	size_t mark = strlen(BYTE_ORDER_MARK);

	line->number = ++lines->number;
	line->overlong = length > LINE_MAX_BYTES;
	if (line->overlong)
		length = LINE_MAX_BYTES;

	/* On any line, since files get joined. */
	if (length >= mark && !memcmp(text, BYTE_ORDER_MARK, mark)) {
		text += mark;
		length -= mark;
	}

	line->text = text;
	line->length = trim(line, replace_no_break_spaces(text, strip_escapes(text, length)));
	text[line->length] = 0;
}

int lines_next(struct lines *lines, struct line *line, struct tb_error *error)
{
	for (;;) {
		char *start = lines->text + lines->at;
		size_t left = lines->end - lines->at;
		char *ending = memchr(start, '\n', left);
		size_t length = ending ? (size_t)(ending - start) : left;
		bool skipped = lines->skipping;

		if (!ending && left <= LINE_MAX_BYTES && !lines->ended) {
			int status = refill(lines, error);

			if (status)
				return status;
			continue;
		}
		if (!left)
			return 0;

		lines->at += length + !!ending;
		lines->skipping = !ending;
		if (!skipped) {
			line->unended = !ending && lines->ended;
			give(lines, start, length, line);
			return 1;
		}
	}
}

int lines_open(struct input *input, struct lines **lines, struct tb_error *error)
{
	*lines = calloc(1, sizeof(**lines));
	if (!*lines)
		return error_memory(error);

	(*lines)->input = input;
	return TB_OK;
}

void lines_close(struct lines *lines)
{
	free(lines);
}

bool lines_any(struct meta *meta, const uint8_t *bytes, size_t size,
	       bool (*test)(const struct line *line))
{
	struct lines *lines;
	struct line line;
	bool found = false;

	if (!size)
		return false;
	if (lines_open(NULL, &lines, NULL)) {
		meta->out_of_memory = true;
		return false;
	}

	lines->sample = bytes;
	lines->sample_size = size;
	while (!found && lines_next(lines, &line, NULL) > 0)
		found = test(&line);
	lines_close(lines);
	return found;
}
