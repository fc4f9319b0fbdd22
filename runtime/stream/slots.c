/*
 * Sending each CPU's slots in blocks, and saying which were lost.
 *
 * The blocks are those of the CPU's history. Where there is none, or its packer is held up or was
 * interrupted by a panic, the streamer encodes the ring's slots itself.
 */
#include "round.h"

#define STALL_TICKS 3u	  /* an unfinished slot is waited for so long, */
#define STALL_LOOKS 4096u /* or, with no clock to go by, so often */

/* Whether the slot at the cursor has been waited for long enough. If not, the CPU's turn ends. */
static TB_UNTRACED bool has_waited(struct tb_stream_state *s, struct tb_stream_cursor *cursor)
{
	if (!cursor->stalled_)
		cursor->stalled_ = s->ticks + 1;
	if (s->ticks + 1 - cursor->stalled_ >= STALL_TICKS)
		return true;
	s->round |= ROUND_PARTIAL;
	s->end = cursor->next_;
	return false;
}

/* Whether the slot at the cursor, which is not whole, counts as torn. */
static TB_UNTRACED bool gives_up(struct tb_stream_state *s, struct tb_stream_cursor *cursor)
{
	struct tb_entry slot;

	if (!(s->round & ROUND_HURRIED))
		return has_waited(s, cursor);
	for (uint32_t look = 0; look < STALL_LOOKS; look++)
		if (!tb_read(s->index, (uint32_t)cursor->next_, &slot))
			return false;
	return true;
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
		cause = TB_LOSS_CLEARED;
	} else if (head > from + tb_state.mask + 1) {
		cursor->next_ = head - tb_state.mask - 1;
		cause = TB_LOSS_OVERWRITTEN;
	} else if (gives_up(s, cursor)) {
		cursor->next_++;
		cause = TB_LOSS_TORN;
	} else {
		return 0;
	}
	cursor->stalled_ = 0;
	return (cursor->next_ - from) << TB_LOSS_BITS | cause;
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
	return s->round & ROUND_PARTIAL ? 0 : TB_WIRE_ROUND;
}

/* For a slot past the ring's floor. Returns false if it is not whole, or the block is full. */
static TB_UNTRACED bool encode_slot(struct tb_stream_state *s, struct tb_ring *ring,
				    uint32_t number)
{
	uint32_t site_changes = s->encoder.site_changes;
	struct tb_entry slot;
	bool put;

	tb_slot_load(&slot, tb_slot_of(ring, number));
	put = slot.number == number && tb_own_sealed(ring->salt, &slot) &&
	      tb_encoder_put(&s->encoder, &slot);
	if (s->encoder.site_changes != site_changes)
		s->unsent_sites |= (uintptr_t)1 << s->encoder.defined;
	return put;
}

/* Makes a block in the frame from the ring's slots below `head`, and moves the cursor past them. */
static TB_UNTRACED void encode_block(struct tb_stream_state *s, struct tb_stream_cursor *cursor,
				     uint64_t head)
{
	struct tb_ring *ring = tb_ring_of(s->index);

	if (!s->encodes)
		tb_stream_choose_sites(s, true);
	s->lead.lost = skip_lost(s, cursor, head);
	s->lead.number = cursor->next_;
	s->lead.offset = 0;
	s->lead.closing = cursor->next_ >= s->end;
	cursor->sent_ = 0;

	if (cursor->next_ < head)
		tb_encoder_open(&s->encoder, &s->frame.block, (uint32_t)cursor->next_, ring->salt);

	while (cursor->next_ < head && encode_slot(s, ring, (uint32_t)cursor->next_))
		cursor->next_++;
	if (!tb_history_of(s->index))
		free_slots(ring, (uint32_t)cursor->next_);
}

/* Returns false if the history lacks slots that are due, so that they must come from the ring. */
static TB_UNTRACED bool take_from_history(struct tb_stream_state *s,
					  struct tb_stream_cursor *cursor)
{
	uint64_t next = cursor->next_;

	/* A dump leaves the history as it is, since packing may cost the oldest block. */
	while (!(s->round & TB_WIRE_AGAIN) && tb_history_of(s->index) &&
	       (int32_t)(tb_arch_load(&tb_history_of(s->index)->packed) - (uint32_t)s->end) < 0 &&
	       tb_pack_cpu(s->index))
		continue;

	if (!tb_stream_copy_block(s, cursor)) {
		s->frame.block.fill = 0;
		s->lead.number = next;
		s->lead.lost = 0;
	}
	if (cursor->next_ == next && next < s->end &&
	    ((s->round & ROUND_HURRIED) || has_waited(s, cursor)))
		return false;

	s->lead.closing = next >= s->end;
	if (s->encodes)
		tb_stream_choose_sites(s, false);
	return true;
}

TB_UNTRACED void tb_stream_take_block(struct tb_stream_state *s)
{
	struct tb_stream_cursor *cursor = &s->cursors[s->index];
	struct tb_history *history = tb_history_of(s->index);
	struct tb_ring *ring = tb_ring_of(s->index);
	uint32_t dropped = tb_arch_load_acquire(&ring->dropped); /* Q, in ring.h */
	uint64_t head = tb_ring_head(ring);
	uint64_t next = cursor->next_;

	/* After the head was read, so that no slot goes out ahead of its string. */
	if (tb_stream_send_strings(s))
		return;

	if (!history || !take_from_history(s, cursor)) {
		s->frame.block.fill = 0;
		encode_block(s, cursor, head);
	}
	if (cursor->next_ > s->lead.number && cursor->next_ > next) {
		cursor->stalled_ = 0;
		s->idle_rounds = 0;
	}
	if (history) {
		tb_arch_store_release(&history->tail, (uint32_t)cursor->next_);
		tb_port_publish(&history->tail, sizeof(history->tail));
	}

	/*
	 * Drops lie behind all that the ring held, so only a block that ends there tells of them.
	 */
	if (cursor->next_ >= head)
		cursor->dropped_ = dropped;
	s->lead.closing |= cursor->next_ >= s->end && cursor->dropped_ == dropped;
	s->part = 0;
	s->step = STEP_NEW_SITES;
}

TB_UNTRACED void tb_stream_send_block(struct tb_stream_state *s)
{
	const struct tb_stream_cursor *cursor = &s->cursors[s->index];
	struct tb_stream_frame *frame = &s->frame;
	bool last = s->lead.closing && s->index + 1 == tb_state.cpus;
	uint64_t head = tb_ring_head(tb_ring_of(s->index));
	uint32_t first = frame->block.first;
	uint32_t fill = frame->block.fill;
	uint32_t check = frame->block.check;

	tb_stream_begin_frame(s, TB_WIRE_SLOTS);
	tb_encode_number(frame, s->index);
	tb_encode_number(frame, s->lead.number);
	tb_encode_number(frame, s->lead.lost);
	tb_encode_number(frame, cursor->dropped_);
	tb_encode_number(frame, cursor->next_ - s->lead.number);
	tb_encode_number(frame, head > cursor->next_ ? (uint32_t)(head - cursor->next_) : 0);
	if (fill) {
		tb_encode_number(frame, (uint32_t)s->lead.number - first);
		tb_encode_number(frame,
				 s->encodes ? TB_WIRE_OWN_TABLE : TB_WIRE_HISTORY_TABLE(s->index));
		tb_encode_number(frame, s->lead.offset);
		tb_encode_number(frame, TB_FILL_ECHOES(fill));
		tb_encode_word(frame, check);
		tb_encode_records(frame, s->lead.offset, TB_FILL_BYTES(fill));
	}
	tb_stream_end_frame(s, last ? closing_flag(s) : 0);

	s->step = last ? STEP_WAIT : s->lead.closing ? STEP_TURN : STEP_TAKE;
	s->index += s->lead.closing;
}

/* A description includes a frame for each CPU, if only to say how far its ring has come. */
TB_UNTRACED void tb_stream_take_turn(struct tb_stream_state *s)
{
	for (; s->index < tb_state.cpus; s->index++) {
		struct tb_stream_cursor *cursor = &s->cursors[s->index];
		struct tb_ring *ring = tb_ring_of(s->index);

		s->end = s->round & ROUND_EARLY
				 ? cursor->next_ + tb_stream_backlog(s->index, cursor)
				 : tb_ring_head(ring);
		if (cursor->next_ < s->end || (s->round & ROUND_DESCRIBES) ||
		    cursor->dropped_ != tb_arch_load(&ring->dropped)) {
			if (s->encodes && tb_history_of(s->index))
				tb_stream_choose_sites(s, false);
			s->part = 0;
			s->step = STEP_OLD_SITES;
			return;
		}
	}
	s->step = STEP_CLOSE;
}

TB_UNTRACED void tb_stream_send_close(struct tb_stream_state *s)
{
	if (s->idle_rounds < SETTLING_ROUNDS && closing_flag(s)) {
		tb_stream_begin_frame(s, TB_WIRE_EMPTY);
		tb_stream_end_frame(s, closing_flag(s));
	}
	s->step = STEP_WAIT;
}
