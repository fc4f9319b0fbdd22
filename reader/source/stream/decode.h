/* Decoding a frame of the stream. Each function returns false if the frame is not of that form. */
#ifndef READER_SOURCE_STREAM_DECODE_H
#define READER_SOURCE_STREAM_DECODE_H

#include "shared/wire.h"

#define V1_MAX_SLOTS (TB_WIRE_FRAME_BYTES / 2) /* a slot takes two bytes at the least */
#define BLOCK_RECORD_BYTES ((uint32_t)(TB_WIRE_BLOCK_BYTES - sizeof(struct tb_block_head)))

struct boot_tag {
	uint32_t size;
	uint8_t bytes[TB_WIRE_MAX_TAG_BYTES];
};

struct stream_frame {
	uint32_t version;
	uint32_t type;
	uint32_t flags; /* TB_WIRE_ROUND, TB_WIRE_AGAIN */
	struct boot_tag tag;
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
	uint64_t reach;	 /* all slots before this one have been sent, or lost on the target */
	uint64_t head;	 /* of the ring, which a backlog lags far behind */
	uint32_t cause;	 /* tb_loss_cause */
	uint32_t cpu;
	uint32_t dropped;
};

/* Records of a block, and the block's head as of their end. */
struct block_part {
	uint64_t first;
	uint32_t table; /* of sites */
	uint32_t echoes;
	uint32_t check;
	uint32_t offset;
	uint32_t size;
	const uint8_t *records;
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

static inline bool stream_version_is_known(uint32_t version)
{
	return version >= 1 && version <= TB_WIRE_VERSION;
}

/* Copies a checked frame, and decodes what all types have. Of another version, only `version`. */
bool decode_frame(struct stream_frame *frame, const uint8_t *bytes, size_t size);

static inline bool frame_has_more(const struct stream_frame *frame)
{
	return frame->at < frame->size;
}

static inline bool frame_has_text(const struct stream_frame *frame)
{
	return frame->type == TB_WIRE_NAMES || frame->type == TB_WIRE_STRINGS;
}

/* The next field. If there is none, or it is out of range, they give 0 and set `broken`. */
uint32_t frame_byte(struct stream_frame *frame);
uint64_t frame_number(struct stream_frame *frame);
uint32_t frame_up_to(struct stream_frame *frame, uint32_t most);
uint32_t frame_word(struct stream_frame *frame);
uint64_t frame_difference(struct stream_frame *frame);

/* A difference `d` is sent as 2d, or as -2d - 1 if it is negative. */
static inline uint64_t unfold_difference(uint64_t folded)
{
	return folded >> 1 ^ (0 - (folded & 1));
}

static inline void slot_set_pmc_word(struct tb_entry *slot, uint64_t word)
{
	slot->pmc[0] = (uint32_t)word;
	slot->pmc[1] = (uint32_t)(word >> 32);
}

/* Gives the header in our byte order, unchecked, and its TB_WIRE_* flags. */
bool decode_header(struct stream_frame *frame, struct tb_header *header, uint32_t *flags);

/* The record has its claim in `number`, and no seal. */
bool decode_name(struct stream_frame *frame, uint32_t *index, struct tb_entry *record);

bool decode_string(struct stream_frame *frame, struct string_part *part);
bool decode_slots_lead(struct stream_frame *frame, struct slots_lead *lead);
bool decode_block_part(struct stream_frame *frame, const struct slots_lead *lead,
		       struct block_part *part);

/* `site` holds the one before it in the frame, or zeros. */
bool decode_site(struct stream_frame *frame, uint32_t *index, bool *standing, struct tb_site *site);

/* All that follow the lead of a version 1 frame. Their seals hold only the hidden bit. */
bool decode_v1_slots(struct stream_frame *frame, uint64_t number,
		     struct tb_entry slots[V1_MAX_SLOTS], size_t *count);

#endif
