/* Spelling a finished frame in the symbols that go down the line. */
#include "stream_spell.h"

/* `width` bits of the frame from bit `at` on, highest first, and zeros past its end. */
static TB_UNTRACED uint32_t bits_at(const struct tb_stream_frame *frame, uint32_t at,
				    uint32_t width)
{
	uint32_t pair = (uint32_t)frame->bytes[at / 8] << 8;

	if (at / 8 + 1 < frame->size)
		pair |= frame->bytes[at / 8 + 1];
	return (uint32_t)(uint16_t)(pair << at % 8) >> (16 - width);
}

static TB_UNTRACED uint32_t copy_mark(uint8_t *symbols, const char *mark)
{
	uint32_t count = 0;

	/* Volatile, or the compiler would call strlen. */
	for (const volatile char *at = mark; *at; at++)
		symbols[count++] = (uint8_t)*at;
	return count;
}

/* The position counts bits. */
TB_UNTRACED uint32_t tb_spell(const struct tb_stream_frame *frame, bool text, uint32_t *position,
			      uint8_t *symbols, uint32_t room)
{
	static const char open[] = { TB_WIRE_OPEN, 0 };
	static const char close[] = { TB_WIRE_CLOSE, 0 };
	static const char text_close[] = TB_WIRE_TEXT_CLOSE "\r\n";
	uint32_t width = text ? TB_WIRE_TEXT_BITS : TB_WIRE_SYMBOL_BITS;
	uint32_t end = frame->size * 8;
	uint32_t at = *position;
	uint32_t count = 0;

	if (at >= end)
		return 0;
	if (!at)
		count = copy_mark(symbols, text ? TB_WIRE_TEXT_OPEN : open);

	for (; at < end && count + sizeof(text_close) <= room; at += width) {
		uint32_t bits = bits_at(frame, at, width);
		uint32_t symbol =
			text ? (uint8_t)TB_WIRE_TEXT_SYMBOLS[bits] : TB_WIRE_SYMBOL | bits;

		symbols[count++] = (uint8_t)(symbol == 0xff ? TB_WIRE_FF : symbol);
	}

	if (at >= end)
		count += copy_mark(symbols + count, text ? text_close : close);
	*position = at;
	return count;
}
