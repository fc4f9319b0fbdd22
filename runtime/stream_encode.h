/* Building one frame of the stream. */
#ifndef TB_STREAM_ENCODE_H
#define TB_STREAM_ENCODE_H

#include "shared/wire.h"

struct tb_stream_frame {
	struct tb_wire_model model;
	uint32_t size; /* may pass the room, and then the bytes beyond it were not stored */
	uint8_t bytes[TB_WIRE_FRAME_BYTES];
};

void tb_encode_begin(struct tb_stream_frame *frame, uint32_t type, uint32_t tag, uint64_t sequence);
void tb_encode_number(struct tb_stream_frame *frame, uint64_t number);
void tb_encode_header(struct tb_stream_frame *frame, const struct tb_header *header,
		      uint32_t flags);

/* These return false if it does not fit, and then nothing more may be added. */
bool tb_encode_slot(struct tb_stream_frame *frame, const struct tb_entry *slot);
bool tb_encode_name(struct tb_stream_frame *frame, uint32_t index, const struct tb_entry *record);

/* Adds what fits of a string's text from `*part` on, and moves that on. True if that was all. */
bool tb_encode_string(struct tb_stream_frame *frame, uint32_t id, const struct tb_string *record,
		      uint32_t info, uint32_t *part);

/* Adds `flags` to the first byte, and the checksum to the end. */
void tb_encode_end(struct tb_stream_frame *frame, uint32_t flags);

#endif
