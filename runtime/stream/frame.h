/* Building one frame of the stream, and turning it into symbols for the line. */
#ifndef TB_STREAM_FRAME_H
#define TB_STREAM_FRAME_H

#include "shared/wire.h"

/* A block waits at the end of the frame, while its sites are sent in the room before it. */
#define TB_FRAME_BLOCK_AT (TB_WIRE_FRAME_BYTES - TB_WIRE_BLOCK_BYTES)

struct tb_stream_frame {
	uint32_t size; /* may pass the room, and then the bytes beyond it were not stored */
	uint32_t room; /* for all but the checksum */
	union {
		uint8_t bytes[TB_WIRE_FRAME_BYTES];
		struct {
			uint8_t before_block[TB_FRAME_BLOCK_AT];
			struct tb_block_head block;
			uint32_t records[(TB_WIRE_BLOCK_BYTES - sizeof(struct tb_block_head)) / 4];
		};
	};
};

/* `room` is for the whole frame. */
void tb_encode_begin(struct tb_stream_frame *frame, uint32_t room, uint32_t type, uint64_t sequence,
		     const uint8_t *tag);
void tb_encode_word(struct tb_stream_frame *frame, uint32_t word);
void tb_encode_number(struct tb_stream_frame *frame, uint64_t number);
void tb_encode_header(struct tb_stream_frame *frame, const struct tb_header *header,
		      uint32_t flags);

/* These return false if it does not fit, and then nothing more may be added. */
bool tb_encode_site(struct tb_stream_frame *frame, uint32_t first_byte, const struct tb_site *site,
		    const struct tb_site *before);
bool tb_encode_name(struct tb_stream_frame *frame, uint32_t index, const struct tb_entry *record);

/* Adds what fits of a string's text from `*part` on, and moves that on. True if that was all. */
bool tb_encode_string(struct tb_stream_frame *frame, uint32_t id, const struct tb_string *record,
		      uint32_t info, uint32_t *part);

/* Adds the waiting block's records from `start` up to `end`, by moving them down. */
void tb_encode_records(struct tb_stream_frame *frame, uint32_t start, uint32_t end);

/* Adds `flags` to the first byte, and the checksum to the end. Returns the checksum. */
uint32_t tb_encode_end(struct tb_stream_frame *frame, uint32_t flags);

/* Spells up to `room` bytes from `*position` on, which starts at 0. Returns 0 after the last. */
uint32_t tb_spell(const struct tb_stream_frame *frame, bool text, uint32_t *position,
		  uint8_t *symbols, uint32_t room);

#endif
