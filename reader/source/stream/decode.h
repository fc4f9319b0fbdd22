/* Decoding a frame of the stream. Each function returns false if the frame is not of that form. */
#ifndef READER_SOURCE_STREAM_DECODE_H
#define READER_SOURCE_STREAM_DECODE_H

#include "shared/wire.h"

/* A slot takes two bytes at the least. */
#define FRAME_MAX_SLOTS (TB_WIRE_FRAME_BYTES / 2)

struct stream_frame {
	uint32_t version;
	uint32_t type;
	uint32_t flags; /* TB_WIRE_ROUND, TB_WIRE_AGAIN */
	uint32_t tag;
	uint64_t sequence;

	uint32_t at; /* how far it has been decoded */
	uint32_t size;
	bool broken;
	uint8_t bytes[TB_WIRE_FRAME_BYTES];
};

/* What stands in front of a frame's slots. */
struct slots_lead {
	uint64_t number; /* of the first */
	uint64_t lost;	 /* just before that */
	uint32_t cause;	 /* tb_wire_loss */
	uint32_t cpu;
	uint32_t dropped;
};

struct string_part {
	uint32_t id;
	uint32_t kind;
	uint32_t length;
	uint32_t signature;
	uint32_t offset;
	uint32_t size;
	const uint8_t *text;
};

/* Copies a checked frame, and decodes what all types have. Of another version, only `version`. */
bool decode_frame(struct stream_frame *frame, const uint8_t *bytes, size_t size);

static inline bool frame_has_more(const struct stream_frame *frame)
{
	return frame->at < frame->size;
}

/* Gives the header in our byte order, unchecked, and its TB_WIRE_* flags. */
bool decode_header(struct stream_frame *frame, struct tb_header *header, uint32_t *flags);

/* The record has its claim in `number`, and no seal. */
bool decode_name(struct stream_frame *frame, uint32_t *index, struct tb_entry *record);

bool decode_string(struct stream_frame *frame, struct string_part *part);
bool decode_slots_lead(struct stream_frame *frame, struct slots_lead *lead);

/* All that follow the lead. Their seals hold only the hidden bit. */
bool decode_slots(struct stream_frame *frame, uint64_t number,
		  struct tb_entry slots[FRAME_MAX_SLOTS], size_t *count);

#endif
