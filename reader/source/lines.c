/* Turning bytes into clean lines: the encoding first, then the endings, then each line. */
#include "reader/source/lines.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#define BLOCK_BYTES 65536u
#define OPENING_BYTES 16u
#define DOS_END '\032'
#define ESCAPE '\033'
#define BELL '\a'

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

struct lines {
	struct input *input; /* or else: */
	const uint8_t *sample;
	size_t sample_size;

	bool started; /* the first bytes have been checked for a byte-order mark */
	bool utf16;
	iconv_t from_utf16;
	bool in_line;  /* something has come since the last ending */
	bool after_cr; /* the last ending was a CR, so an LF now is part of it */
	bool skipping; /* the rest of an overlong line */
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

static bool has_zero_in_every_other_byte(const uint8_t *bytes)
{
	for (size_t i = 1; i < OPENING_BYTES; i++)
		if (!bytes[i] == !bytes[i - 1])
			return false;
	return true;
}

static int read_mark(struct lines *lines, struct tb_error *error)
{
	bool little = !memcmp(lines->raw, "\xff\xfe", 2);

	lines->started = true;
	if (lines->raw_size >= OPENING_BYTES && has_zero_in_every_other_byte(lines->raw))
		return error_set(error, TB_E_INPUT,
				 "the text is UTF-16 with no byte-order mark; save it as UTF-8, or "
				 "pipe it through `iconv -f UTF-16%s -t UTF-8`",
				 *lines->raw ? "LE" : "BE");
	if (!little && memcmp(lines->raw, "\xfe\xff", 2))
		return TB_OK;

	lines->from_utf16 = iconv_open("UTF-8", little ? "UTF-16LE" : "UTF-16BE");
	lines->utf16 = (intptr_t)lines->from_utf16 != -1;
	return lines->utf16 ? TB_OK : error_errno(error, "cannot convert the text from UTF-16");
}

/* Moves the raw bytes to `start` as UTF-8. Returns how many that makes, or a status. */
static ssize_t decode(struct lines *lines, char *start, struct tb_error *error)
{
	char *from = (char *)lines->raw, *to = start;
	size_t room = 2 * BLOCK_BYTES;

	if (!lines->utf16) {
		to = mempcpy(to, from, lines->raw_size);
		lines->raw_size = 0;
	} else if (iconv(lines->from_utf16, &from, &lines->raw_size, &to, &room) == (size_t)-1 &&
		   errno != EINVAL) {
		return error_set(
			error, TB_E_INPUT,
			"the text begins as UTF-16, but is damaged; `iconv -c -f UTF-16 -t "
			"UTF-8` gives what is left of it");
	}
	memmove(lines->raw, from, lines->raw_size); /* a character that the block's end has cut */
	return to - start;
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

	if (!lines->started) {
		int status;

		if (got && lines->raw_size < OPENING_BYTES)
			return TB_OK;
		status = read_mark(lines, error);
		if (status)
			return status;
	}

	lines->end -= lines->at;
	memmove(lines->text, lines->text + lines->at, lines->end);
	lines->at = 0;
	added = lines->text + lines->end;
	got = decode(lines, added, error);
	if (got < 0)
		return (int)got;
	lines->end += unify_endings(lines, added, (size_t)got);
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

/* Mail programs and web pages turn spaces into U+00A0. */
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

/* Drops trailing blanks, unless the line may be cut short: there they show its last word whole. */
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

	/* A mark may begin any line, where files were concatenated. */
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
	if (lines && lines->utf16)
		iconv_close(lines->from_utf16);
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
