/*
 * The bytes of the stream, and the guesses about the next slot that its two ends make alike.
 * docs/stream-format.md gives the layout of each frame.
 */
#ifndef TB_SHARED_WIRE_H
#define TB_SHARED_WIRE_H

#include <tbuf/format.h>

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

/* A frame: first byte, boot tag (2), sequence number, body, CRC-32C (4). */

#define TB_WIRE_VERSION 1u
#define TB_WIRE_FRAME_BYTES 256u
#define TB_WIRE_TAG_BYTES 2u
#define TB_WIRE_CHECK_BYTES 4u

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
};

/* A header frame's flags. */
#define TB_WIRE_TABLES_FOLLOW 0x1u
#define TB_WIRE_BIG_ENDIAN 0x2u

/* The header's three rows of 32-bit fields: where each starts, and how many it has. */
#define TB_WIRE_FIXED offsetof(struct tb_header, version), 14u
#define TB_WIRE_IMAGE offsetof(struct tb_header, pid), 4u
#define TB_WIRE_CHANGING offsetof(struct tb_header, control), 16u

/* Why the slots just before a frame's first were not sent. */
enum tb_wire_loss {
	TB_WIRE_OVERWRITTEN = 0,
	TB_WIRE_TORN = 1,
	TB_WIRE_CLEARED = 2,
};

#define TB_WIRE_LOSS_BITS 2u

/* A slot's first byte: its site, and which guesses were wrong. */
#define TB_WIRE_SITES 16u
#define TB_WIRE_PAYLOAD(index) (0x10u << (index))
#define TB_WIRE_KCLOCK 0x40u
#define TB_WIRE_EXTRA 0x80u

/* Its extra byte. */
#define TB_WIRE_NEW_SITE 0x01u
#define TB_WIRE_WORDS 0x02u /* a continuation: it has no site, and six words */
#define TB_WIRE_FLAGS 0x04u
#define TB_WIRE_DETAIL 0x08u
#define TB_WIRE_CTX 0x10u
#define TB_WIRE_PMC(index) (0x20u << (index))
#define TB_WIRE_HIDDEN 0x80u

/* A value's first byte: an index of the recent values, a small number, or a length. */
#define TB_WIRE_RECENT 16u
#define TB_WIRE_LONG 0xf8u
#define TB_WIRE_SMALL (TB_WIRE_LONG - TB_WIRE_RECENT)

/* A tracing call with one kind, and the payload that it last had. */
struct tb_wire_site {
	uint64_t ip;
	uint64_t payload[TB_FIRST_WORDS];
	uint32_t kind;
};

/* It starts afresh in each frame, so that no frame needs another. */
struct tb_wire_model {
	struct tb_wire_site sites[TB_WIRE_SITES];
	uint64_t recent[TB_WIRE_RECENT];
	uint64_t tsc;
	uint64_t ip; /* of the newest site */
	uint64_t ctx;
	uint32_t pmc[2];
	uint32_t kclock;
	uint32_t priority;     /* of the last switch's incoming thread */
	uint32_t site_count;   /* made so far; the next replaces the oldest */
	uint32_t recent_count; /* likewise */
};

TB_INLINE void tb_wire_reset(struct tb_wire_model *model)
{
	/* Volatile, or the compiler would call memset. */
	volatile struct tb_wire_model *fresh = model;

	fresh->tsc = 0;
	fresh->ip = 0;
	fresh->ctx = 0;
	fresh->pmc[0] = 0;
	fresh->pmc[1] = 0;
	fresh->kclock = 0;
	fresh->priority = 0;
	fresh->site_count = 0;
	fresh->recent_count = 0;
}

TB_INLINE struct tb_wire_site *tb_wire_add_site(struct tb_wire_model *model, uint32_t kind,
						uint64_t ip)
{
	struct tb_wire_site *site = &model->sites[model->site_count++ % TB_WIRE_SITES];

	site->kind = kind;
	site->ip = ip;
	site->payload[0] = 0;
	site->payload[1] = 0;
	model->ip = ip;
	return site;
}

TB_INLINE void tb_wire_remember(struct tb_wire_model *model, uint64_t value)
{
	model->recent[model->recent_count++ % TB_WIRE_RECENT] = value;
}

/* Takes in a slot that is not a continuation. */
TB_INLINE void tb_wire_learn(struct tb_wire_model *model, const struct tb_entry *slot)
{
	model->tsc = slot->tsc;
	model->ctx = slot->ctx;
	model->pmc[0] = slot->pmc[0];
	model->pmc[1] = slot->pmc[1];
	if (TB_KIND_TYPE(slot->kind) == TB_EV_SWITCH) {
		model->ctx = slot->payload[0];
		model->priority = (uint32_t)slot->payload[1] >> 16;
	}
}

/* Exchanges a switch's two priorities, so that the one that cannot be guessed is the low one. */
TB_INLINE uint64_t tb_wire_turn(uint64_t word)
{
	return word >> 32 << 32 | (uint32_t)word << 16 | (uint32_t)word >> 16;
}

/* A difference, as a number that is small if the difference is small either way. */
TB_INLINE uint64_t tb_wire_fold(uint64_t difference)
{
	return difference << 1 ^ (0 - (difference >> 63));
}

TB_INLINE uint64_t tb_wire_unfold(uint64_t folded)
{
	return folded >> 1 ^ (0 - (folded & 1));
}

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
