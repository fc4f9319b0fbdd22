/*
 * Writing to a ring. The protocol:
 *
 *   1. Load the head (A).
 *   2. Read the clocks and counters.
 *   3. Compare-and-swap the head forward (B). If another writer got in since A, start over.
 *   4. Fill the slot, and store its seal (C).
 *
 * A writer that wins B read its clock after the writer before it had won, so time does not run
 * backwards in a ring. Nothing waits for anything. tests/model checks these steps.
 *
 * A reader loads the head (R), copies a slot and then checks the copy's number and seal. That needs
 * no ordering against the writer, since any mix of old and new bytes fails the seal. It also covers
 * what a sequence number cannot: a writer that sleeps between B and C while the ring laps it, and
 * then scribbles on a newer entry; a probe that sees one stale cache line; RAM left from the boot
 * before. In discard mode a writer also loads the tail (D), which the drain advances (T).
 *
 * The orders, and why each is enough on Arm and RISC-V. arch/generic/tb_atomics.h has the
 * instructions. Writers on one CPU see each other in program order, so among writers an order
 * matters only when a thread has moved to another CPU in mid-write.
 *
 *   A  Acquires B. The loads that decide what to reserve are then no older than the head. A stale
 *      head costs a retry, since B compares with the newest. The clock is no memory access, and
 *      A and B do not hold it in place: see tb_arch_cycles().
 *   B  Releases to A and R: whoever sees the head sees the strings that the entry refers to.
 *      Acquires too, so no store to the slot is seen before the head that covers it, and a reader
 *      who finds its slot overwritten finds a head that says so.
 *   C  Releases to S, the first load of a copy. It only spares a reader a second look. The other
 *      stores to the slot are plain, and may be split or reordered.
 *   D  Acquires T, which follows the drain's copying, so a slot is never refilled under the drain.
 *      A stale tail is a lower one, and at worst drops an entry, which is counted.
 *   E  Relaxed loads of `dropped`, `reported`, `seen` and the control word, between A and B. Stale
 *      values cause a second note, or leave the note to the next writer.
 *   F  Relaxed stores of `reported` and `seen`, after the note's B. A writer that sees them at E
 *      cannot win a slot in front of the note: E, its own B, the note's B and F would be a cycle.
 *   G  Counts a drop, and releases to Q, the reader's load of the count in front of R. So the head
 *      at R covers every slot that was reserved before the drop.
 *   O  Acquires tb_open(). The class test loads tb_control with no order, and a branch does not
 *      keep the later loads of tb_state behind it.
 *
 * There are two paths. The fast one is for a single slot in overwrite mode with no counters, and is
 * open while the header's control word equals the ring's `seen`. Everything else, a lost race
 * included, takes the general one, which also puts a TB_EV_RESUME in front of the first write after
 * a drop or a change of the control word. That is how a freeze made by a debugger reaches every
 * ring.
 *
 * Several CPUs with no atomic instruction follow the same steps. B then succeeds only on the ring's
 * own CPU, and arch/generic/tb_no_atomics.h says how the shared words are swapped.
 */
#ifndef TB_RING_H
#define TB_RING_H

#include "history.h"

/* A port may learn a thread's context only in its first refresh, and be stale until then. */
#ifndef TB_PORT_LATE_CONTEXT
#define TB_PORT_LATE_CONTEXT 0
#endif

/* Such a CPU loads the mask with its neighbours. Any other would spend a register on keeping it. */
#ifndef TB_ARCH_LOADS_MANY
#define TB_ARCH_LOADS_MANY 0
#endif

/* The fast path's swap may fail for no reason, since the general path then takes over. */
#ifndef tb_arch_try_cas
#define tb_arch_try_cas tb_arch_cas
#endif

#if TB_ARCH_NO_ATOMICS
#define tb_arch_try_cas_on tb_arch_cas_on
#else
#define tb_arch_try_cas_on(cpu, word, old, value) tb_arch_try_cas(word, old, value)
#endif

/* Where and when an entry was written. */
struct tb_place {
	uint32_t cpu;
	uint32_t number;
	uint64_t tsc;
};

/*
 * The general path, in the present context. `count` is up to TB_MAX_WORDS, and the first two words
 * are read in any case. `place` may be NULL. Returns false if the buffer is frozen, full or absent.
 */
bool tb_ring_write(uint32_t kind, const uint64_t *words, uint32_t count, uintptr_t ip,
		   struct tb_place *place);

/* The same for one slot, so that firmware with no long event links no code for one. */
void tb_ring_write_two(uint32_t kind, uint64_t a, uint64_t b, uintptr_t ip);

/* The same for machine words, which a small core passes in registers, and for a switch. */
void tb_ring_write_narrow(uintptr_t ctx, uintptr_t a, uintptr_t b, uint32_t kind, uintptr_t ip);

/* The same as tb_ring_write_two(), in the context of the event that is being filtered. */
void tb_ring_write_in(uintptr_t ctx, uint32_t kind, uint64_t a, uint64_t b, uintptr_t ip);

/*
 * Added to a ring's `seen` while events are filtered. No control word has it, so none equals that.
 */
TB_INLINE uint32_t tb_filter_mark(struct tb_header *header)
{
	return tb_arch_load(&TB_MUTES(header)) & TB_MUTES_FILTERING ? TB_CONTROL_SLOW : 0;
}

/* Seals `entry` into `slot`, all but its number, which a name record keeps apart. */
void tb_slot_store(struct tb_entry *slot, uint32_t salt, const struct tb_entry *entry);

/* The slot may be changing. Only the copy's seal tells whether it is whole. */
void tb_slot_load(struct tb_entry *copy, const volatile struct tb_entry *slot);

TB_INLINE void tb_slot_copy(struct tb_entry *copy, const volatile struct tb_entry *slot)
{
	copy->seal = tb_arch_load_acquire(&slot->seal); /* S */
	copy->number = slot->number;
	copy->kind = slot->kind;
	copy->tsc = slot->tsc;
	copy->ip = slot->ip;
	copy->ctx = slot->ctx;
	copy->pmc[0] = slot->pmc[0];
	copy->pmc[1] = slot->pmc[1];
	copy->payload[0] = slot->payload[0];
	copy->payload[1] = slot->payload[1];
	copy->kclock = slot->kclock;
}

/* Chosen here, so that even with no optimisation a small core gets no 64-bit product. */
#if __SIZEOF_POINTER__ == 8
#define tb_own_seal tb_seal64
#else
#define tb_own_seal tb_seal32
#endif

/* Whether the head can wrap. The general path then carries it into its high half. */
#define TB_HEAD_WRAPS (sizeof(uintptr_t) == 4)

/*
 * The high half lags for a moment at each carry. It is loaded first, and acquires the carry that
 * follows B, so that the sum may be too low but is never a head that the ring has not reached.
 */
TB_INLINE uint64_t tb_ring_narrow_head(struct tb_ring *ring)
{
	uint64_t high = tb_arch_load_acquire(&ring->head.narrow[1]);

	return high << 32 | tb_arch_load_acquire(&ring->head.narrow[0]); /* R */
}

/* All 64 bits of the head. */
TB_INLINE uint64_t tb_ring_head(struct tb_ring *ring)
{
	if (TB_HEAD_WRAPS)
		return tb_ring_narrow_head(ring);
	return tb_arch_load_acquire(TB_HEAD(ring)); /* R */
}

/* Relaxed: a floor guards no data, and a stale one shows entries that a clear is just removing. */
TB_INLINE uint64_t tb_ring_floor(struct tb_ring *ring)
{
	return tb_arch_load(&ring->floor[0]) | (uint64_t)tb_arch_load(&ring->floor[1]) << 32;
}

/* tb_sealed(), for this machine's own word size. */
TB_INLINE bool tb_own_sealed(uint32_t salt, const struct tb_entry *e)
{
	return TB_KIND_TYPE(e->kind) && tb_own_seal(salt, e) == (e->seal & ~TB_SEAL_HIDDEN);
}

TB_INLINE void tb_slot_fill(struct tb_entry *slot, uint32_t salt, const struct tb_entry *entry)
{
	slot->kind = entry->kind;
	slot->tsc = entry->tsc;
	slot->ip = entry->ip;
	slot->ctx = entry->ctx;
	slot->pmc[0] = entry->pmc[0];
	slot->pmc[1] = entry->pmc[1];
	slot->payload[0] = entry->payload[0];
	slot->payload[1] = entry->payload[1];
	slot->kclock = entry->kclock;
	tb_arch_store_release(&slot->seal, tb_own_seal(salt, entry)); /* C */
	tb_port_publish(slot, sizeof(*slot));
}

/*
 * A live reader leaves the ring's lines in another CPU's cache, and the swap at B waits for the
 * last entry's stores. Unless each line is asked for this early, that doubles an event's cost. Once
 * a lap this asks for lines past the ring's end, which cannot fault, and costs less than wrapping
 * would.
 */
#define TB_LOOK_AHEAD_BYTES (16 * sizeof(struct tb_entry))

TB_INLINE void tb_look_ahead(const struct tb_entry *slot)
{
#ifdef tb_arch_prefetch_to_write
	tb_arch_prefetch_to_write((const char *)((uintptr_t)slot + TB_LOOK_AHEAD_BYTES));
#endif
	(void)slot;
}

TB_INLINE uint32_t tb_irq_flag(void)
{
	return tb_port_irq_depth() ? TB_ENTRY_IN_IRQ : 0;
}

/*
 * The fast path. Returns false, with nothing written, where the general path must take over. `ctx`
 * is the present context, unless the entry `switches`. Even the order of its plain loads counts on
 * a Cortex-M: run `scripts/bench cortex-m` after a change.
 */
TB_INLINE bool tb_ring_try(uint32_t kind, uint64_t a, uint64_t b, uintptr_t ip, uintptr_t ctx,
			   bool switches)
{
	unsigned int cpu = tb_port_cpu();
	struct tb_entry entry;
	struct tb_entry *slot;
	struct tb_header *header;
	struct tb_ring *ring;
	uintptr_t head, next;
	uint32_t mask, salt;

	tb_arch_acquire(); /* O */
	if (!TB_PORT_FAST_PATH || tb_stray(cpu))
		return false;

	header = tb_state.header;
	ring = tb_ring_of(cpu);
	if (TB_ARCH_LOADS_MANY)
		mask = tb_state.mask;
	head = tb_arch_load_acquire(TB_HEAD(ring)); /* A */
	if (tb_unlikely(tb_arch_load(&header->control) != tb_arch_load(&ring->seen)))
		return false; /* E */

	entry.tsc = tb_port_tsc();
	entry.kclock = tb_port_kclock();
	if (tb_unlikely(tb_port_stale(entry.tsc)))
		return false;
	if (tb_unlikely(__builtin_add_overflow(head, 1, &next) && TB_HEAD_WRAPS))
		return false;
	if (tb_unlikely(!tb_arch_try_cas_on(cpu, TB_HEAD(ring), head, next))) /* B */
		return false;

	if (!TB_ARCH_LOADS_MANY)
		mask = tb_state.mask;
	salt = ring->salt;
	slot = tb_slot_at(ring, (uint32_t)head & mask);
	tb_look_ahead(slot);

	entry.number = (uint32_t)head;
	entry.kind = kind;
	if (tb_unlikely(tb_port_irq_depth()))
		entry.kind |= TB_ENTRY_IN_IRQ;
	entry.ip = ip;
	/* A handler's refresh may have opened this path since `ctx` was read. */
	entry.ctx = TB_PORT_LATE_CONTEXT && !switches ? tb_port_context() : ctx;
	entry.pmc[0] = 0;
	entry.pmc[1] = 0;
	entry.payload[0] = a;
	entry.payload[1] = b;

	slot->number = entry.number;
	tb_slot_fill(slot, salt, &entry);
	tb_port_publish(ring, sizeof(ring->head));
	return true;
}

/* Writes one slot in the present context. The caller has seen its class switched on. */
TB_INLINE void tb_ring_put(uint32_t kind, uint64_t a, uint64_t b, uintptr_t ip)
{
	uintptr_t held = tb_write_begin();

	if (!tb_ring_try(kind, a, b, ip, tb_port_context(), false))
		tb_ring_write_two(kind, a, b, ip);
	tb_write_end(held);
}

#endif
