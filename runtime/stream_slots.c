/* Sending each ring's slots, and saying which were lost. */
#include "stream_round.h"

#define STALL_TICKS 3u	  /* an unfinished slot is waited for so long, */
#define STALL_LOOKS 4096u /* or, with no clock to go by, so often */

/* Whether the slot at the cursor, which is not whole, has been waited for long enough. */
static TB_UNTRACED bool gives_up(struct tb_stream_state *s, struct tb_stream_cursor *cursor)
{
	struct tb_entry slot;

	if (s->round & ROUND_HURRIED) {
		for (uint32_t look = 0; look < STALL_LOOKS; look++)
			if (!tb_read(s->index, (uint32_t)cursor->next_, &slot))
				return false;
		return true;
	}

	if (!cursor->stalled_)
		cursor->stalled_ = s->ticks + 1;
	if (s->ticks + 1 - cursor->stalled_ >= STALL_TICKS)
		return true;
	s->round |= ROUND_STALLED;
	s->end = cursor->next_;
	return false;
}

/* Moves the cursor past slots that cannot be sent. Returns their count and cause, as sent. */
static TB_UNTRACED uint64_t skip_lost(struct tb_stream_state *s, struct tb_stream_cursor *cursor,
				      uint64_t head)
{
	struct tb_ring *ring = tb_ring_of(s->index);
	uint64_t floor = tb_ring_floor(ring);
	uint64_t from = cursor->next_;
	struct tb_entry slot;
	uint32_t cause;

	if (from >= head ||
	    (head - from <= tb_state.mask + 1 && !tb_read(s->index, (uint32_t)from, &slot)))
		return 0;

	/* The head again: the slot may have been overwritten a moment ago. */
	head = tb_ring_head(ring);
	if (floor > from && floor <= head) {
		cursor->next_ = floor;
		cause = TB_WIRE_CLEARED;
	} else if (head > from + tb_state.mask + 1) {
		cursor->next_ = head - tb_state.mask - 1;
		cause = TB_WIRE_OVERWRITTEN;
	} else if (gives_up(s, cursor)) {
		cursor->next_++;
		cause = TB_WIRE_TORN;
	} else {
		return 0;
	}
	cursor->stalled_ = 0;
	return (cursor->next_ - from) << TB_WIRE_LOSS_BITS | cause;
}

/*
 * T, in ring.h: the swap releases the copies to D. The tail never goes back, though tb_clear() may
 * have moved it on.
 */
static TB_UNTRACED void free_slots(struct tb_ring *ring, uint32_t next)
{
	uint32_t tail;

	if (!(tb_arch_load(&tb_state.header->control) & TB_CONTROL_DISCARD))
		return;
	do
		tail = tb_arch_load(&ring->tail);
	while ((int32_t)(next - tail) > 0 && !tb_arch_cas(&ring->tail, tail, next));
	tb_port_publish(&ring->tail, sizeof(ring->tail));
}

/* A round that left a slot behind promises nothing. */
static TB_UNTRACED uint32_t closing_flag(const struct tb_stream_state *s)
{
	return s->round & ROUND_STALLED ? 0 : TB_WIRE_ROUND;
}

TB_UNTRACED void tb_stream_send_slots(struct tb_stream_state *s)
{
	struct tb_stream_cursor *cursor = &s->cursors[s->index];
	struct tb_ring *ring = tb_ring_of(s->index);
	uint32_t dropped = tb_arch_load_acquire(&ring->dropped); /* Q, in ring.h */
	uint64_t head = tb_ring_head(ring);
	struct tb_entry slot;
	uint64_t lost;
	bool closing;
	bool done;
	bool last;

	/* After the head was read, so that no slot goes out ahead of its string. */
	if (tb_stream_send_strings(s))
		return;

	lost = skip_lost(s, cursor, head);
	closing = cursor->next_ >= s->end;

	/* Drops lie behind all that the ring held, so only a frame at its head tells of them. */
	if (cursor->next_ >= head)
		cursor->dropped_ = dropped;

	begin_frame(s, TB_WIRE_SLOTS);
	tb_encode_number(&s->frame, s->index);
	tb_encode_number(&s->frame, cursor->next_);
	tb_encode_number(&s->frame, lost);
	tb_encode_number(&s->frame, cursor->dropped_);
	while (cursor->next_ < head && !tb_read(s->index, (uint32_t)cursor->next_, &slot) &&
	       tb_encode_slot(&s->frame, &slot)) {
		cursor->next_++;
		cursor->stalled_ = 0;
		s->idle_rounds = 0;
	}
	free_slots(ring, (uint32_t)cursor->next_);

	done = closing || (cursor->next_ >= s->end && cursor->dropped_ == dropped);
	last = done && s->index + 1 == tb_state.cpus;
	end_frame(s, last ? closing_flag(s) : 0);
	if (done) {
		s->step = last ? STEP_WAIT : STEP_TURN;
		s->index++;
	}
}

/* A description includes a frame for each CPU, if only to say how far its ring has come. */
TB_UNTRACED void tb_stream_take_turn(struct tb_stream_state *s)
{
	for (; s->index < tb_state.cpus; s->index++) {
		struct tb_stream_cursor *cursor = &s->cursors[s->index];
		struct tb_ring *ring = tb_ring_of(s->index);

		s->end = tb_ring_head(ring);
		if (cursor->next_ < s->end || (s->round & ROUND_DESCRIBES) ||
		    cursor->dropped_ != tb_arch_load(&ring->dropped)) {
			s->step = STEP_SLOTS;
			return;
		}
	}
	s->step = STEP_CLOSE;
}

TB_UNTRACED void tb_stream_send_close(struct tb_stream_state *s)
{
	if (s->idle_rounds < SETTLING_ROUNDS) {
		begin_frame(s, TB_WIRE_EMPTY);
		end_frame(s, closing_flag(s));
	}
	s->step = STEP_WAIT;
}
