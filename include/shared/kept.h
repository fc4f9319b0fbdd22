/*
 * The state that outlives a history's blocks: how each thread last left the CPU or was woken, and
 * who holds each lock. The packer keeps it, in a buffer with one CPU. docs/format.md has the
 * layout.
 */
#ifndef TB_SHARED_KEPT_H
#define TB_SHARED_KEPT_H

#include <tbuf/format.h>

/*
 * The coarse clock is the kernel clock, or else the TSC, as tb_coarse_clock() gives it. `number`,
 * `wraps` and `clock` are stored in that order, once the entry at which it moved has been taken in.
 */
struct tb_kept {
	uint32_t number;
	uint32_t wraps;
	uint32_t clock;

	/* The packer's own. */
	uint32_t kclock_after; /* one more than the kernel clock at `number` */
	uint32_t dropped;
	uint32_t block_reason; /* of the running thread's tb_block(), or 0 */
	uint32_t now_wraps;    /* the time of the entry that is being taken in */
	uint32_t now_clock;
	uint32_t now_tsc;
	uint32_t reserved;
};

/*
 * After that come a word with the object of that tb_block(), and then the records. Each is this,
 * and two words: a thread and what it waits for, or a lock and its owner.
 */
struct tb_kept_record {
	uint32_t tag; /* TB_KEPT_TAG() | tb_kept_check(); 0 while the rest changes */
	uint32_t wraps;
	uint32_t clock;
	uint32_t tsc; /* the low half */
};

#define TB_KEPT_HEAD_BYTES(word_size) (sizeof(struct tb_kept) + (word_size))
#define TB_KEPT_RECORD_BYTES(word_size) (sizeof(struct tb_kept_record) + 2 * (size_t)(word_size))

enum tb_kept_kind {
	TB_KEPT_FREE = 0,
	TB_KEPT_RELEASED =
		1, /* a lock with no known owner, which keeps its place until that is needed */
	TB_KEPT_HELD = 2,    /* detail: how many times */
	TB_KEPT_CREATED = 4, /* from here on they are threads */
	TB_KEPT_WOKEN = 5,
	TB_KEPT_LEFT = 6, /* detail: its tb_thread_state. reason: that of its tb_block(), or 0 */
};

#define TB_KEPT_TAG(kind, detail, reason) \
	((uint32_t)(kind) | (uint32_t)(detail) << 4 | (uint32_t)(reason) << 12)
#define TB_KEPT_KIND(tag) (0xfu & (tag))
#define TB_KEPT_DETAIL(tag) (0xffu & (tag) >> 4)
#define TB_KEPT_REASON(tag) (0xffu & (tag) >> 12)
#define TB_KEPT_CHECK_MASK 0xfff00000u

/* `tag` has no check bits. */
TB_INLINE uint32_t tb_kept_check(uint32_t tag, uint32_t wraps, uint32_t clock, uint32_t tsc,
				 uint64_t id, uint64_t other)
{
	uint32_t hash = tb_seal_step32_(tb_seal_step32_(tag, wraps), clock);

	hash = tb_seal_step32_(tb_seal_step32_(tb_seal_step32_(hash, tsc), id), other);
	return hash * TB_SEAL_K32_ & TB_KEPT_CHECK_MASK;
}

/* The clock's highest bits, moved up so that it wraps at 2^32. */
TB_INLINE uint32_t tb_coarse_clock(const struct tb_header *header, uint32_t kclock, uint64_t tsc)
{
	if (header->kclock_hz)
		return kclock << (-header->kclock_bits & 31);
	return (uint32_t)(header->tsc_bits > 32 ? tsc >> 32 : tsc) << (-header->tsc_bits & 31);
}

#endif
