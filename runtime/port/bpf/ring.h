/*
 * Writing to a ring from BPF, by the protocol in runtime/ring.h. The core itself cannot run here:
 * the verifier wants each address looked up and each loop bounded. So a writer that keeps losing
 * the race for the head gives up, and counts its slots as dropped.
 *
 * A capture has one reader, which changes nothing, so there are no classes or modes to obey.
 * A probe stays on its CPU, so writers need no order among themselves. The swap is B. There is no
 * release at C: a reader on another CPU who sees the seal early refuses the slot, and looks again.
 * Include maps.h first, or a test's stand-ins for it.
 */
#ifndef TB_BPF_RING_H
#define TB_BPF_RING_H

#include "shared/counter_jump.h"

/* A probe cannot be preempted, so each lost race is one interrupt within a few instructions. */
#define ATTEMPTS 4

#define RING_CELLS (sizeof(struct tb_ring) / sizeof(struct tb_entry))
#define FRESH(place) (*(volatile __typeof__(place) *)&(place))

/* The slots that a write has won, and what all of them share. */
struct bpf_reservation {
	uint32_t first_cell;
	uint32_t salt;
	struct tb_entry entry;
};

TB_INLINE void read_clocks(struct tb_entry *entry, struct tb_ring *ring, uint32_t head,
			   uint32_t cpu)
{
	for (uint32_t i = 0; i < 2; i++) {
		int64_t value = settings.counters & 1u << i ? read_counter(cpu, i) : -1;

		entry->pmc[i] = value < 0 ? 0 : (uint32_t)value;
		if (value >= 0 &&
		    tb_counter_follows(&ring->last_reading_[i], 1, head, (uint64_t)value))
			entry->kind |= TB_ENTRY_PMC(i);
	}
	entry->tsc = bpf_ktime_get_ns();
	entry->kclock = (uint32_t)bpf_jiffies64();
}

/* Stores the reservation's entry in its next slot. */
TB_INLINE void commit(struct bpf_reservation *r, uint32_t kind, uint64_t a, uint64_t b)
{
	struct tb_entry *slot = cell(r->first_cell + (r->entry.number & (settings.slots - 1)));
	struct tb_entry entry = r->entry;

	r->entry.number++;
	if (!slot)
		return;

	entry.kind = kind;
	entry.payload[0] = a;
	entry.payload[1] = b;
	entry.seal = tb_seal64(r->salt, &entry);
	*slot = entry;
}

/* Wins `slots` in this CPU's ring, and one more in front of them to tell of drops, if need be. */
TB_INLINE bool reserve(struct bpf_reservation *r, uint32_t cpu, uint32_t slots, uint64_t ctx,
		       bool in_irq)
{
	uint32_t ring_cell = settings.ring_cell + cpu * (settings.slots + (uint32_t)RING_CELLS);
	struct tb_ring *ring = cell(ring_cell);

	if (!ring)
		return false;

	r->first_cell = ring_cell + RING_CELLS;
	r->salt = ring->salt;
	r->entry.ip = 0;
	r->entry.ctx = ctx;
	for (uint32_t attempt = 0; attempt < ATTEMPTS; attempt++) {
		uint64_t head = FRESH(ring->head.wide);
		uint32_t dropped;
		bool resumes;

		r->entry.kind = in_irq ? TB_ENTRY_IN_IRQ : 0;
		read_clocks(&r->entry, ring, (uint32_t)head, cpu);
		dropped = FRESH(ring->dropped);
		resumes = dropped != FRESH(ring->reported);
		if (!__sync_bool_compare_and_swap(&ring->head.wide, head, head + slots + resumes))
			continue;

		r->entry.number = (uint32_t)head;
		if (resumes) {
			commit(r, TB_EV_RESUME | r->entry.kind, dropped,
			       ring->seen | (uint64_t)ring->seen << 32);
			ring->reported = dropped;
		}
		return true;
	}

	__sync_fetch_and_add(&ring->dropped, slots);
	return false;
}

TB_INLINE void put(uint32_t cpu, uint32_t kind, uint64_t ctx, bool in_irq, uint64_t a, uint64_t b)
{
	struct bpf_reservation r;

	if (reserve(&r, cpu, 1, ctx, in_irq))
		commit(&r, kind | r.entry.kind, a, b);
}

/* The continuation of an entry with TB_ENTRY_MORE: two more words. */
TB_INLINE void commit_two_more(struct bpf_reservation *r, uint32_t type, const uint64_t words[2])
{
	r->entry.tsc = words[0];
	r->entry.ip = words[1];
	r->entry.ctx = 0;
	r->entry.pmc[0] = 0;
	r->entry.pmc[1] = 0;
	commit(r, TB_KIND(type, 2) | TB_ENTRY_CONTINUES, 0, 0);
}

#endif
