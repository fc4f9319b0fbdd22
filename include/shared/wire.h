/* The bytes of the stream. docs/stream-format.md gives the layout of each frame. */
#ifndef TB_SHARED_WIRE_H
#define TB_SHARED_WIRE_H

#include "shared/history.h"

/*
 * On the line. A binary frame is seven bits to a byte and holds no printable ASCII, line end or
 * flow control, so console text can be taken out of the middle of it. A text frame is base64.
 */
#define TB_WIRE_OPEN 0x1eu
#define TB_WIRE_CLOSE 0x1fu
#define TB_WIRE_SYMBOL 0x80u /* plus seven bits */
#define TB_WIRE_FF 0x1du     /* in place of 0xff, which telnet doubles */
#define TB_WIRE_SYMBOL_BITS 7u

#define TB_WIRE_TEXT_OPEN "{tb:"
#define TB_WIRE_TEXT_CLOSE "}"
#define TB_WIRE_TEXT_SYMBOLS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
#define TB_WIRE_TEXT_BITS 6u

/* A frame: first byte, sequence number, boot tag, body, CRC-32C. */

#define TB_WIRE_VERSION 2u
#define TB_WIRE_FRAME_BYTES 320u
#define TB_WIRE_CHECK_BYTES 4u

/*
 * A board with no entropy starts each boot alike, so the tag grows as the boot goes on: frames 4,
 * 16, 64 and so on each add a byte of a digest of the frames before them.
 */
#define TB_WIRE_FIRST_TAG_BYTES 4u
#define TB_WIRE_MAX_TAG_BYTES 10u

TB_INLINE uint32_t tb_wire_tag_bytes(uint64_t sequence)
{
	uint32_t bytes = TB_WIRE_FIRST_TAG_BYTES;

	while ((sequence >>= 2) && bytes < TB_WIRE_MAX_TAG_BYTES)
		bytes++;
	return bytes;
}

#define TB_WIRE_TYPE 0x07u
#define TB_WIRE_ROUND 0x08u /* all that was written before this round began has been sent */
#define TB_WIRE_AGAIN 0x10u /* part of a dump, whose slots may have been sent before */
#define TB_WIRE_VERSION_SHIFT 5

enum tb_wire_type {
	TB_WIRE_EMPTY = 0,
	TB_WIRE_HEADER = 1,
	TB_WIRE_NAMES = 2,
	TB_WIRE_STRINGS = 3,
	TB_WIRE_SLOTS = 4,
	TB_WIRE_SITES = 5,
};

/* A header frame's flags. */
#define TB_WIRE_TABLES_FOLLOW 0x1u
#define TB_WIRE_BIG_ENDIAN 0x2u
#define TB_WIRE_FLUSH 0x4u /* this round is a flush or a dump */

/* The header's three rows of 32-bit fields: where each starts, and how many it has. */
#define TB_WIRE_FIXED offsetof(struct tb_header, version), 14u
#define TB_WIRE_IMAGE offsetof(struct tb_header, pid), 4u
#define TB_WIRE_CHANGING offsetof(struct tb_header, control), 16u

/* A site's first byte has its index, and this if it is part of a description. */
#define TB_WIRE_SITE_STANDING 0x80u

/* Which table of sites a block uses: the streamer's own, or that of one CPU's history. */
#define TB_WIRE_OWN_TABLE 0u
#define TB_WIRE_HISTORY_TABLE(cpu) ((cpu) + 1u)

#define TB_WIRE_BLOCK_BYTES 256u /* the most that a block has, with its head */

/* CRC-32C, four bits at a time: "123456789" gives 0xe3069283. */
TB_INLINE uint32_t tb_wire_check(const uint8_t *bytes, size_t size)
{
	static const uint32_t table[16] = {
		0x00000000, 0x105ec76f, 0x20bd8ede, 0x30e349b1, 0x417b1dbc, 0x5125dad3,
		0x61c69362, 0x7198540d, 0x82f63b78, 0x92a8fc17, 0xa24bb5a6, 0xb21572c9,
		0xc38d26c4, 0xd3d3e1ab, 0xe330a81a, 0xf36e6f75,
	};
	uint32_t crc = 0xffffffffu;

	while (size--) {
		crc ^= *bytes++;
		crc = crc >> 4 ^ table[crc & 15];
		crc = crc >> 4 ^ table[crc & 15];
	}
	return ~crc;
}

#endif
