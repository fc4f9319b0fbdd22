/*
 * The history as the stream's backlog. The packer may preempt any of this, so a block is copied and
 * then looked at again: one that is recycled has another first number, and one that is wiped no
 * fill.
 */
#include "round.h"

#ifdef TB_PORT_HISTORY

TB_INLINE uint32_t next_block(uint32_t index)
{
	return index < TB_PORT_HISTORY.block_count - 1 ? index + 1 : 0;
}

/* Whether a block has records, and the number of its first slot. */
static TB_UNTRACED bool is_in_use(uint32_t cpu, uint32_t index, uint32_t *first)
{
	const struct tb_block_head *block = tb_history_block(cpu, index);

	*first = tb_arch_load_acquire(&block->first);
	return tb_arch_load_acquire(&block->fill);
}

/* All 64 bits of the number of a slot that is not past `head`. */
TB_INLINE uint64_t widen(uint32_t number, uint64_t head)
{
	return head - ((uint32_t)head - number);
}

/* A block, as it stood at one moment. */
struct found_block {
	uint32_t index;
	uint64_t first;
	uint64_t end; /* it holds at least the slots before this one */
};

/*
 * Finds the last block that begins at or before the slot `wanted`, or else the oldest. The search
 * starts from `found->index` if that is still such a block. Returns false if all are empty.
 */
static TB_UNTRACED bool find_block(uint32_t cpu, uint64_t wanted, struct found_block *found)
{
	const struct tb_history *history = tb_history_of(cpu);
	uint32_t packed = tb_arch_load_acquire(&history->packed);
	uint32_t newest = tb_arch_load_acquire(&tb_packers[cpu].newest);
	uint64_t head = tb_ring_head(tb_ring_of(cpu));
	uint32_t index = found->index;
	bool any = false;
	uint32_t first;

	if (!is_in_use(cpu, index, &first) || widen(first, head) > wanted)
		index = next_block(newest);

	found->first = 0;
	for (found->end = widen(packed, head);; index = next_block(index)) {
		if (is_in_use(cpu, index, &first)) {
			if (any && widen(first, head) > wanted) {
				found->end = widen(first, head);
				break;
			}
			any = true;
			found->index = index;
			found->first = widen(first, head);
		}
		if (index == newest)
			break;
	}
	return any;
}

/* Returns false if the block was recycled or wiped meanwhile. */
static TB_UNTRACED bool copy_block(struct tb_stream_frame *frame, uint32_t cpu,
				   const struct found_block *found)
{
	const struct tb_block_head *block = tb_history_block(cpu, found->index);
	const volatile uint32_t *records = (const uint32_t *)(block + 1);
	uint32_t first, fill;

	/* The fill may be one record ahead of the check, and no more. */
	do {
		frame->block.check = tb_arch_load_acquire(&block->check);
		fill = tb_arch_load_acquire(&block->fill);
	} while (frame->block.check != tb_arch_load_acquire(&block->check));

	frame->block.first = (uint32_t)found->first;
	frame->block.fill = TB_FILL_BYTES(fill) <= sizeof(frame->records) ? fill : 0;
	for (uint32_t i = 0; i * sizeof(*records) < TB_FILL_BYTES(frame->block.fill); i++)
		frame->records[i] = records[i];

	tb_arch_acquire();
	return is_in_use(cpu, found->index, &first) && first == frame->block.first;
}

TB_UNTRACED bool tb_stream_copy_block(struct tb_stream_state *s, struct tb_stream_cursor *cursor)
{
	const uint32_t *opened = &tb_history_of(s->index)->opened;
	uint64_t floor = tb_ring_floor(tb_ring_of(s->index));
	uint64_t wanted = floor > cursor->next_ ? floor : cursor->next_;
	struct found_block found;
	uint32_t before;
	bool any;

	do {
		do {
			before = tb_arch_load_acquire(opened);
			found.index = cursor->block_;
			any = find_block(s->index, wanted, &found);
		} while (before != tb_arch_load_acquire(opened));
		if (!any || found.end < wanted)
			return false;
	} while (!copy_block(&s->frame, s->index, &found));

	s->lead.number = found.first > floor ? found.first : floor;
	s->lead.lost = 0;
	if (s->lead.number > cursor->next_)
		s->lead.lost = (s->lead.number - cursor->next_) << TB_LOSS_BITS |
			       (floor >= found.first ? TB_LOSS_CLEARED : TB_LOSS_OVERWRITTEN);

	/* Only a block that began before the cursor can have been sent in part. */
	s->lead.offset = found.index == cursor->block_ && found.first < cursor->next_ &&
					 cursor->sent_ <= TB_FILL_BYTES(s->frame.block.fill)
				 ? cursor->sent_
				 : 0;
	cursor->block_ = found.index;
	cursor->sent_ = TB_FILL_BYTES(s->frame.block.fill);
	cursor->next_ = found.end > s->lead.number ? found.end : s->lead.number;
	return true;
}

TB_UNTRACED uint32_t tb_stream_backlog(uint32_t cpu, const struct tb_stream_cursor *cursor)
{
	uint32_t first;

	if (!is_in_use(cpu, tb_arch_load_acquire(&tb_packers[cpu].newest), &first) ||
	    (int32_t)(first - (uint32_t)cursor->next_) < 0)
		return 0;
	return first - (uint32_t)cursor->next_;
}

#endif
