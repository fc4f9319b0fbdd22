/*
 * An entry keeps the low 32 bits of a counter. The reader takes a step of 2^31 or more between two
 * of them for unknown, which covers a fall too. A step that 32 bits would disguise can be seen only
 * by the writer, which then stores the reading without TB_ENTRY_PMC().
 */
#ifndef TB_SHARED_COUNTER_JUMP_H
#define TB_SHARED_COUNTER_JUMP_H

#include <tbuf/format.h>

/* Readings that both fit 32 bits may be those of a 32-bit counter, which wraps. */
TB_INLINE bool tb_counter_jumped(uint64_t from, uint64_t to)
{
	return (from | to) >> 32 && (int64_t)(to - from) != (int32_t)(to - from);
}

/* In tb_last_reading_.set: the slot before `after_jump` follows a jump. */
#define TB_COUNTER_JUMPED 0x80000000u

/*
 * Notes a reading for the slot `head` of `ring`, and returns whether it follows the last one. The
 * slot is remembered, so that whichever writer wins it marks the jump. A torn or stale state costs
 * one more unknown gain.
 */
TB_INLINE bool tb_counter_follows(volatile struct tb_last_reading_ *last, uint32_t set,
				  uint32_t head, uint64_t value)
{
	uint64_t from = last->low | (uint64_t)last->high << 32;
	bool jumped = false;

	/* An interrupt stores its mark before its reading, so the reading is loaded first. */
	if (__builtin_expect(last->set != set || (value - from) >> 31, 0)) {
		uint32_t change = last->set ^ set;

		jumped = (change == TB_COUNTER_JUMPED && last->after_jump == head + 1) ||
			 (!(change & ~TB_COUNTER_JUMPED) && tb_counter_jumped(from, value));
		last->after_jump = head + jumped;
		last->set = jumped ? set ^ TB_COUNTER_JUMPED : set;
	}
	last->low = (uint32_t)value;
	last->high = (uint32_t)(value >> 32);
	return !jumped;
}

#endif
