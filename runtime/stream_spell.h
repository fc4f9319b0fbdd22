/* Spelling a frame for the line. */
#ifndef TB_STREAM_SPELL_H
#define TB_STREAM_SPELL_H

#include "stream_encode.h"

/* Spells up to `room` bytes from `*position` on, which starts at 0. Returns 0 after the last. */
uint32_t tb_spell(const struct tb_stream_frame *frame, bool text, uint32_t *position,
		  uint8_t *symbols, uint32_t room);

#endif
