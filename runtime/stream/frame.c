/* Building the stream's frames. docs/stream-format.md has the layout. */
#include "frame.h"

#define STRING_LEAD_BYTES 20u /* the most that the numbers in front of a string's text take */

static TB_UNTRACED void put_byte(struct tb_stream_frame *frame, uint32_t byte)
{
	if (frame->size < frame->room)
		frame->bytes[frame->size] = (uint8_t)byte;
	frame->size++;
}

/* Takes back what was added from `start` on, unless all of it fitted. */
static TB_UNTRACED bool fitted(struct tb_stream_frame *frame, uint32_t start)
{
	if (frame->size <= frame->room)
		return true;
	frame->size = start;
	return false;
}

TB_UNTRACED void tb_encode_number(struct tb_stream_frame *frame, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		put_byte(frame, (uint32_t)number | 0x80);
	put_byte(frame, (uint32_t)number);
}

TB_UNTRACED void tb_encode_word(struct tb_stream_frame *frame, uint32_t word)
{
	for (uint32_t i = 0; i < sizeof(word); i++, word >>= 8)
		put_byte(frame, word);
}

TB_UNTRACED void tb_encode_begin(struct tb_stream_frame *frame, uint32_t room, uint32_t type,
				 uint64_t sequence, const uint8_t *tag)
{
	frame->size = 0;
	frame->room = room - TB_WIRE_CHECK_BYTES;
	put_byte(frame, TB_WIRE_VERSION << TB_WIRE_VERSION_SHIFT | type);
	tb_encode_number(frame, sequence);
	for (uint32_t left = tb_wire_tag_bytes(sequence); left; left--)
		put_byte(frame, *tag++);
}

TB_UNTRACED uint32_t tb_encode_end(struct tb_stream_frame *frame, uint32_t flags)
{
	uint32_t check;

	fitted(frame, frame->room);
	frame->bytes[0] |= (uint8_t)flags;
	check = tb_wire_check(frame->bytes, frame->size);
	frame->room += TB_WIRE_CHECK_BYTES;
	tb_encode_word(frame, check);
	return check;
}

/* The header and the tables */

static TB_UNTRACED void put_bytes(struct tb_stream_frame *frame, const void *bytes, uint32_t size)
{
	tb_encode_number(frame, size);
	for (uint32_t i = 0; i < size; i++)
		put_byte(frame, ((const uint8_t *)bytes)[i]);
}

static TB_UNTRACED void put_unpadded(struct tb_stream_frame *frame, const void *bytes,
				     uint32_t size)
{
	while (size && !((const uint8_t *)bytes)[size - 1])
		size--;
	put_bytes(frame, bytes, size);
}

static TB_UNTRACED void put_fields(struct tb_stream_frame *frame, const struct tb_header *header,
				   size_t offset, uint32_t count)
{
	const volatile uint32_t *fields = header->magic;

	for (uint32_t i = 0; i < count; i++)
		tb_encode_number(frame, fields[offset / sizeof(*fields) + i]);
}

TB_UNTRACED void tb_encode_header(struct tb_stream_frame *frame, const struct tb_header *header,
				  uint32_t flags)
{
	if (*(const uint8_t *)header->magic != (uint8_t)TB_MAGIC_0)
		flags |= TB_WIRE_BIG_ENDIAN;

	put_byte(frame, flags);
	put_fields(frame, header, TB_WIRE_FIXED);
	put_fields(frame, header, TB_WIRE_IMAGE);
	put_fields(frame, header, TB_WIRE_CHANGING);
	tb_encode_number(frame, header->tsc_hz);
	tb_encode_number(frame, header->load_address);
	put_unpadded(frame, header->build_id, TB_BUILD_ID_MAX);
	put_unpadded(frame, header->counter_name[0], TB_NAME_BYTES);
	put_unpadded(frame, header->counter_name[1], TB_NAME_BYTES);
}

static TB_UNTRACED void unpack(uint8_t *bytes, uint64_t word)
{
	for (uint32_t i = 0; i < sizeof(word); i++, word >>= 8)
		bytes[i] = (uint8_t)word;
}

TB_UNTRACED bool tb_encode_name(struct tb_stream_frame *frame, uint32_t index,
				const struct tb_entry *record)
{
	uint32_t start = frame->size;
	uint8_t text[TB_NAME_BYTES];

	unpack(text, record->ctx);
	unpack(text + 8, record->pmc[0] | (uint64_t)record->pmc[1] << 32);
	unpack(text + 16, record->payload[0]);
	unpack(text + 24, record->payload[1]);

	tb_encode_number(frame, index);
	tb_encode_number(frame, record->number);
	tb_encode_number(frame, record->kind);
	tb_encode_number(frame, record->tsc);
	tb_encode_number(frame, record->kclock);
	tb_encode_number(frame, record->ip);
	put_unpadded(frame, text, TB_NAME_BYTES);
	return fitted(frame, start);
}

TB_UNTRACED bool tb_encode_string(struct tb_stream_frame *frame, uint32_t id,
				  const struct tb_string *record, uint32_t info, uint32_t *part)
{
	uint32_t left = (info >> 16) - *part;
	uint32_t size;

	if (frame->size + STRING_LEAD_BYTES >= frame->room)
		return false;
	size = frame->room - STRING_LEAD_BYTES - frame->size;
	if (size > left)
		size = left;

	tb_encode_number(frame, id);
	tb_encode_number(frame, info & 0xffff);
	tb_encode_number(frame, info >> 16);
	tb_encode_number(frame, record->signature);
	tb_encode_number(frame, *part);
	put_bytes(frame, (const char *)(record + 1) + *part, size);
	*part += size;
	return size == left;
}

/* Blocks */

static TB_UNTRACED void put_difference(struct tb_stream_frame *frame, uint32_t difference)
{
	tb_encode_number(frame, difference << 1 ^ -(difference >> 31));
}

TB_UNTRACED bool tb_encode_site(struct tb_stream_frame *frame, uint32_t first_byte,
				const struct tb_site *site, const struct tb_site *before)
{
	uint32_t start = frame->size;

	put_byte(frame, first_byte);
	tb_encode_number(frame, site->kind);
	put_difference(frame, site->ip - before->ip);
	put_difference(frame, site->first - before->first);
	tb_encode_number(frame, site->second);
	return fitted(frame, start);
}

TB_UNTRACED void tb_encode_records(struct tb_stream_frame *frame, uint32_t start, uint32_t end)
{
	/* Volatile, or the compiler would call memmove. */
	const volatile uint8_t *records = (const uint8_t *)frame->records;
	uint8_t *to = frame->bytes + frame->size;

	frame->size += end - start;
	for (uint32_t i = start; i < end; i++)
		*to++ = records[i];
}

/* Symbols */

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
