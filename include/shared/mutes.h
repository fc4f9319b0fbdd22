/*
 * The table of muted interrupts and objects, which the target and a host both change.
 *
 * One word of the header has four bits for each slot, and is changed only by compare-and-swap. To
 * mute, claim a free slot, store its id, and mark it wanted. To unmute, clear that mark. The next
 * writer logs each change and copies the wanted bits to the noted ones, which frees an unmuted
 * slot.
 */
#ifndef TB_SHARED_MUTES_H
#define TB_SHARED_MUTES_H

#include <tbuf/format.h>

/* In tb_header.flags: the writers obey the table. */
#define TB_HEADER_MUTES 0x8u

#define TB_MUTE_SLOTS 6u
#define TB_MUTES(header) ((header)->reserved_state[0])
#define TB_MUTES_OFFSET offsetof(struct tb_header, reserved_state[0])

/* In the first ring: each slot's id, as its low half and its high half. */
#define TB_MUTED_IDS(ring) (&(ring)->reserved_drain[1])
#define TB_MUTED_IDS_OFFSET offsetof(struct tb_ring, reserved_drain[1])

#define TB_MUTE_ALL_SLOTS ((1u << TB_MUTE_SLOTS) - 1)
#define TB_MUTE_WANTED(slots) (slots)
#define TB_MUTE_NOTED(slots) ((slots) << TB_MUTE_SLOTS)
#define TB_MUTE_CLAIMED(slots) ((slots) << 2 * TB_MUTE_SLOTS)
#define TB_MUTE_OBJECT(slots) ((slots) << 3 * TB_MUTE_SLOTS) /* else an interrupt */

/* One of that kind has been muted since the buffer was set up. */
#define TB_MUTES_EVER(kind) ((kind) == TB_NAME_IRQ ? 1u << 24 : 1u << 25)
#define TB_MUTES_WATCHING (1u << 26) /* tb_freeze_when_late() has set a trigger */

/* With any of these, each event takes the general path, and passes the filter there. */
#define TB_MUTES_FILTERING \
	(TB_MUTE_NOTED(TB_MUTE_ALL_SLOTS) | TB_MUTE_ALL_SLOTS | TB_MUTES_WATCHING)

TB_INLINE uint32_t tb_mute_kind(uint32_t mutes, uint32_t slot)
{
	return mutes & TB_MUTE_OBJECT(1u << slot) ? TB_NAME_OBJECT : TB_NAME_IRQ;
}

/* The slots whose change no writer has logged yet. */
TB_INLINE uint32_t tb_mutes_pending(uint32_t mutes)
{
	return (mutes ^ mutes >> TB_MUTE_SLOTS) & TB_MUTE_ALL_SLOTS;
}

/* The first free slot, or TB_MUTE_SLOTS. */
TB_INLINE uint32_t tb_mutes_free_slot(uint32_t mutes)
{
	uint32_t taken = mutes | mutes >> TB_MUTE_SLOTS | mutes >> 2 * TB_MUTE_SLOTS;
	uint32_t slot = 0;

	while (slot < TB_MUTE_SLOTS && (taken & 1u << slot))
		slot++;
	return slot;
}

/* The word once a slot that the caller has claimed, and given its id, is in use. */
TB_INLINE uint32_t tb_mutes_with(uint32_t mutes, uint32_t slot, uint32_t kind)
{
	uint32_t bit = 1u << slot;

	mutes &= ~(TB_MUTE_CLAIMED(bit) | TB_MUTE_OBJECT(bit));
	return mutes | TB_MUTE_WANTED(bit) | TB_MUTES_EVER(kind) |
	       (kind == TB_NAME_OBJECT ? TB_MUTE_OBJECT(bit) : 0);
}

/* The slots that mute `id`. */
TB_INLINE uint32_t tb_mutes_matching(uint32_t mutes, const volatile uint32_t *ids, uint32_t kind,
				     uint64_t id)
{
	uint32_t objects = mutes >> 3 * TB_MUTE_SLOTS;
	uint32_t left = mutes & (kind == TB_NAME_OBJECT ? objects : ~objects) & TB_MUTE_ALL_SLOTS;
	uint32_t found = 0;

	for (uint32_t bit = 1; bit <= left; bit <<= 1, ids += 2)
		if ((left & bit) && ids[0] == (uint32_t)id && ids[1] == (uint32_t)(id >> 32))
			found |= bit;
	return found;
}

/*
 * The control word that tells each ring of a change of the table: one more masking, with the same
 * classes. No switching of classes looks like that.
 */
TB_INLINE uint32_t tb_control_after_muting(uint32_t old)
{
	return (old & ~TB_CONTROL_MASKINGS) | ((old + (1u << 16)) & TB_CONTROL_MASKINGS);
}

/* Such a clock relies on regular events to show its wraps, so none may be muted. */
TB_INLINE bool tb_needs_regular_events(const struct tb_header *header)
{
	return header->tsc_bits < TB_WIDE_TSC_BITS && !header->kclock_hz;
}

#endif
