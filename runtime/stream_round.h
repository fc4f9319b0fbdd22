/* The steps of a round of the stream. Each builds at most one frame, and says which comes next. */
#ifndef TB_STREAM_ROUND_H
#define TB_STREAM_ROUND_H

#include "ring.h"
#include "stream_state.h"

#define SETTLING_ROUNDS 2u /* the reader's merge needs an empty round after a busy one */

enum step {
	STEP_WAIT,
	STEP_HEADER,
	STEP_NAMES,
	STEP_STRINGS,
	STEP_TURN,
	STEP_SLOTS,
	STEP_CLOSE,
};

/* tb_stream_state.round, beside TB_WIRE_AGAIN. */
#define ROUND_DESCRIBES 0x100u
#define ROUND_HURRIED 0x200u /* a flush or a dump */
#define ROUND_STALLED 0x400u

void tb_stream_send_header(struct tb_stream_state *s);
void tb_stream_send_names(struct tb_stream_state *s);
void tb_stream_take_turn(struct tb_stream_state *s);
void tb_stream_send_slots(struct tb_stream_state *s);
void tb_stream_send_close(struct tb_stream_state *s);

/* Sends strings that have not been sent, in any step. Returns false if there were none. */
bool tb_stream_send_strings(struct tb_stream_state *s);

TB_INLINE void begin_frame(struct tb_stream_state *s, uint32_t type)
{
	tb_encode_begin(&s->frame, type, s->tag, s->sequence);
	s->position = 0;
}

TB_INLINE void end_frame(struct tb_stream_state *s, uint32_t flags)
{
	tb_encode_end(&s->frame, flags | (s->round & TB_WIRE_AGAIN));
	s->sequence++;
	if (s->step <= STEP_STRINGS && (s->round & ROUND_DESCRIBES))
		s->description_bytes += s->frame.size;
	else
		s->slot_bytes += s->frame.size;
}

TB_INLINE void go_to(struct tb_stream_state *s, enum step step)
{
	s->step = step;
	s->index = 0;
	s->part = 0;
}

#endif
