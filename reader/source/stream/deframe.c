/*
 * Two layers. The lower takes binary frames out of the bytes, and hands all else to the upper, even
 * from inside a frame. The upper gathers lines, takes text frames out of them, and passes on the
 * rest.
 */
#include "reader/source/stream/deframe.h"

#include <string.h>

#include "reader/base/integer.h"
#include "reader/base/number.h"

#define SHORTEST_FRAME (4 + TB_WIRE_CHECK_BYTES) /* an empty one of version 1 */
#define TEXT_OPEN_BYTES (sizeof(TB_WIRE_TEXT_OPEN) - 1)
#define XON 0x11
#define XOFF 0x13

static void restart(struct unspelled *frame)
{
	frame->size = 0;
	frame->bit_count = 0;
}

static void add_symbol(struct unspelled *frame, uint32_t symbol, uint32_t width)
{
	frame->bits = frame->bits << width | symbol;
	frame->bit_count += width;
	if (frame->bit_count < 8)
		return;

	frame->bit_count -= 8;
	if (frame->size < sizeof(frame->bytes))
		frame->bytes[frame->size] = (uint8_t)(frame->bits >> frame->bit_count);
	frame->size++;
}

static bool accept(struct deframer *deframer, const struct unspelled *frame)
{
	size_t size = frame->size - TB_WIRE_CHECK_BYTES;

	if (frame->size < SHORTEST_FRAME || frame->size > sizeof(frame->bytes))
		return false;
	if (integer_at(frame->bytes + size, TB_WIRE_CHECK_BYTES, false) !=
	    tb_wire_check(frame->bytes, size))
		return false;

	deframer->frame = frame->bytes;
	deframer->frame_size = size;
	return true;
}

/* Lines */

/* Whether a text frame could begin with these bytes. */
static bool may_begin_frame(const char *text, size_t length)
{
	if (length <= TEXT_OPEN_BYTES)
		return !memcmp(text, TB_WIRE_TEXT_OPEN, length);
	return !memcmp(text, TB_WIRE_TEXT_OPEN, TEXT_OPEN_BYTES) &&
	       strspn(text + TEXT_OPEN_BYTES, TB_WIRE_TEXT_SYMBOLS) == length - TEXT_OPEN_BYTES;
}

/* A damaged text frame is passed on too, since text that broke into it cannot be told from it. */
static void pass_on(struct deframer *deframer, const char *line)
{
	deframer->damaged += strstr(line, TB_WIRE_TEXT_OPEN) != NULL;
	if (*line && deframer->text)
		deframer->text(deframer->user, line);
}

/* Passes on the ended lines that were held back as the possible pieces of a frame. */
static void release_lines(struct deframer *deframer)
{
	char *line = deframer->line, *end;

	line[deframer->line_used] = '\0';
	for (; (end = strchr(line, '\n')); line = end + 1) {
		*end = '\0';
		pass_on(deframer, line);
	}
	deframer->line_used -= (size_t)(line - deframer->line);
	memmove(deframer->line, line, deframer->line_used + 1);
}

static void end_line(struct deframer *deframer)
{
	release_lines(deframer);
	pass_on(deframer, deframer->line);
	deframer->line_used = 0;
}

/* The last opening brace, if no closing one follows it. Terminates the line. */
static const char *open_brace(struct deframer *deframer)
{
	const char *brace = memrchr(deframer->line, TB_WIRE_TEXT_OPEN[0], deframer->line_used);

	deframer->line[deframer->line_used] = '\0';
	return brace && !strchr(brace, TB_WIRE_TEXT_CLOSE[0]) ? brace : NULL;
}

/* In `shape`, a 0 stands for any digit. */
static bool has_shape(const char *text, const char *shape)
{
	for (; *shape; shape++, text++)
		if (*shape == '0' ? !is_digit(*text) : *text != *shape)
			return false;
	return true;
}

/* The length of a timestamp or an escape sequence that a terminal put in at `text`, or 0. */
static size_t insertion_length(const char *text)
{
	size_t length;

	if (has_shape(text, "0000-00-00") || has_shape(text, "00:00:00"))
		return strcspn(text, " \t\n");
	if (has_shape(text, "\033["))
		length = 2 + strspn(text + 2, "0123456789;?");
	else if (*text == '[' || *text == '(' || *text == '<')
		length = strcspn(text, "])>");
	else
		return 0;
	return length + !!text[length];
}

/* Leaves out what is not base64, and so line breaks too. The checksum shows if that was right. */
static bool take_text_frame(struct deframer *deframer)
{
	static const char symbols[] = TB_WIRE_TEXT_SYMBOLS;
	const char *brace = open_brace(deframer);
	const char *opening = TB_WIRE_TEXT_OPEN;
	bool clean;

	if (!brace)
		return false;
	clean = may_begin_frame(brace, strlen(brace));

	restart(&deframer->base64);
	for (const char *at = brace; *at;) {
		size_t inserted = clean ? 0 : insertion_length(at);
		const char *symbol = inserted ? NULL : memchr(symbols, *at, sizeof(symbols) - 1);

		if (!inserted && *at == *opening)
			opening++;
		else if (symbol && *opening)
			return false;
		else if (symbol)
			add_symbol(&deframer->base64, (uint32_t)(symbol - symbols),
				   TB_WIRE_TEXT_BITS);
		at += inserted ? inserted : 1;
	}
	if (!accept(deframer, &deframer->base64))
		return false;

	deframer->line_used = (size_t)(brace - deframer->line);
	return true;
}

static bool take_text(struct deframer *deframer, uint8_t byte)
{
	if (byte == '\n' || byte == '\r') {
		/* A terminal may have wrapped a frame here, so its start is held back. */
		if (open_brace(deframer) && deframer->line_used < CONSOLE_LINE_BYTES)
			deframer->line[deframer->line_used++] = '\n';
		else
			end_line(deframer);
		return false;
	}
	if (!byte || byte == XON || byte == XOFF)
		return false;
	deframer->text_bytes++;
	if (byte == (uint8_t)TB_WIRE_TEXT_CLOSE[0] && take_text_frame(deframer))
		return true;

	if (deframer->line_used == CONSOLE_LINE_BYTES || byte == (uint8_t)TB_WIRE_TEXT_OPEN[0])
		release_lines(deframer);
	if (deframer->line_used == CONSOLE_LINE_BYTES)
		end_line(deframer);
	deframer->line[deframer->line_used++] = (char)byte;

	/* A long line ends before a frame, and not in the middle of it. */
	if (deframer->line_used > CONSOLE_LINE_BYTES / 2 && byte == (uint8_t)TB_WIRE_TEXT_OPEN[0]) {
		deframer->line_used--;
		end_line(deframer);
		deframer->line[deframer->line_used++] = (char)byte;
	}
	return false;
}

void deframe_flush_text(struct deframer *deframer)
{
	char *line = deframer->line;
	const char *last = memrchr(line, TB_WIRE_TEXT_OPEN[0], deframer->line_used);
	size_t held = last ? deframer->line_used - (size_t)(last - line) : 0;

	line[deframer->line_used] = '\0';
	if (!last || !may_begin_frame(last, held)) {
		end_line(deframer);
		return;
	}

	deframer->line_used -= held;
	end_line(deframer);
	memmove(line, last, held);
	line[0] = TB_WIRE_TEXT_OPEN[0]; /* end_line() put its zero there */
	deframer->line_used = held;
}

/* Binary frames */

static bool is_symbol(uint8_t byte)
{
	return byte >= TB_WIRE_SYMBOL || byte == TB_WIRE_FF;
}

/* The frame's opening never came, so its symbols were taken for text. */
static void drop_stray_symbols(struct deframer *deframer)
{
	size_t kept = 0;

	for (size_t i = 0; i < deframer->line_used; i++)
		if (!is_symbol((uint8_t)deframer->line[i]))
			deframer->line[kept++] = deframer->line[i];
	deframer->line_used = kept;
}

static bool close_binary(struct deframer *deframer)
{
	bool was_open = deframer->open;

	deframer->open = false;
	if (was_open && accept(deframer, &deframer->binary))
		return true;

	deframer->damaged++;
	if (was_open)
		deframer->hollow += deframer->binary.size < SHORTEST_FRAME;
	else
		drop_stray_symbols(deframer);
	return false;
}

bool deframe(struct deframer *deframer, const uint8_t **at, const uint8_t *end)
{
	const uint8_t *next = *at;
	bool found = false;

	while (!found && next < end) {
		uint8_t byte = *next++;

		if (deframer->open && is_symbol(byte)) {
			add_symbol(&deframer->binary,
				   (byte == TB_WIRE_FF ? 0xffu : byte) - TB_WIRE_SYMBOL,
				   TB_WIRE_SYMBOL_BITS);
		} else if (byte == TB_WIRE_OPEN) {
			deframer->damaged += deframer->open;
			deframer->open = true;
			restart(&deframer->binary);
		} else {
			found = byte == TB_WIRE_CLOSE ? close_binary(deframer)
						      : take_text(deframer, byte);
		}
	}
	*at = next;
	return found;
}

void deframe_end(struct deframer *deframer)
{
	deframer->damaged += deframer->open;
	deframer->open = false;
	end_line(deframer);
}
