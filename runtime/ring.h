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
 * There are two paths. The fast one is for a single slot. It is open while the header's control
 * word equals the ring's `seen`, but for discard mode and counters, which it tests by themselves.
 * Everything else, a lost race and a full ring included, takes the general one, which also puts a
 * TB_EV_RESUME in front of the first write after a drop or a change of the control word. That is
 * how a freeze made by a debugger reaches every ring.
 *
 * Only writers change a head. If all of a ring's writers run on its CPU at B, the swap has to be
 * atomic on that CPU alone, and a port may use tb_arch_local_cas(). It orders like any load and
 * store on x86, which is enough: no step needs a store to be seen before a later load.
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

/* B, on the general path and on the fast one. A port's own may fail if the thread has moved. */
#ifndef tb_port_swap_head
#define tb_port_swap_head(cpu, ring, old, value) tb_arch_cas_on(cpu, TB_HEAD(ring), old, value)
#if !TB_ARCH_NO_ATOMICS
#define tb_port_try_swap_head(cpu, ring, old, value) tb_arch_try_cas(TB_HEAD(ring), old, value)
#endif
#endif

#ifndef tb_port_try_swap_head
#define tb_port_try_swap_head tb_port_swap_head
#endif

/* Such a clock is read before the fast path is known to be open, which spares a second test. */
#ifndef TB_ARCH_CHEAP_CLOCK
#define TB_ARCH_CHEAP_CLOCK 0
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

/*
 * A store, and a store-release to the word after it. One CPU can do both in one instruction, but
 * that costs stack where the general path is inlined.
 */
#if !defined(tb_arch_store_last) || !TB_PORT_FAST_PATH
#undef tb_arch_store_last
#define tb_arch_store_last(first, a, last, b) (*(first) = (a), tb_arch_store_release(last, b))
#endif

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
	tb_arch_store_last(&slot->kclock, entry->kclock, &slot->seal,
			   tb_own_seal(salt, entry)); /* C */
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

/* D. Signed: if the head is stale the tail may be past it, and B will fail. */
TB_INLINE bool tb_overruns_tail(struct tb_ring *ring, uintptr_t next, uint32_t mask)
{
	return (int32_t)((uint32_t)next - 1 - tb_arch_load_acquire(&ring->tail)) > (int32_t)mask;
}

/*
 * A write on the fast path: tb_fast_begin(), the counters, tb_fast_reserve() and tb_fast_commit().
 * If one of them fails, nothing is written and the general path takes over. Even the order of plain
 * loads counts on a Cortex-M: run `scripts/bench cortex-m` after a change.
 */
struct tb_fast_write {
	struct tb_entry entry;
	struct tb_header *header;
	struct tb_ring *ring;
	uintptr_t head;
	unsigned int cpu;
	uint32_t mask;
	uint32_t salt;
	bool discards;
};

/* E */
TB_INLINE bool tb_fast_is_open(struct tb_fast_write *w, uint32_t counting)
{
	uint32_t control = tb_arch_load(&w->header->control);
	uint32_t seen = tb_arch_load(&w->ring->seen) | counting;

	w->discards = control != seen;
	return !tb_unlikely(w->discards) || control == (seen | TB_CONTROL_DISCARD);
}

/* A, and the clocks. `counting` is TB_CONTROL_COUNTING if the caller will ask the readers. */
TB_INLINE bool tb_fast_begin(struct tb_fast_write *w, uint32_t counting)
{
	w->cpu = tb_port_cpu();
	tb_arch_acquire(); /* O */
	if (!TB_PORT_FAST_PATH || tb_stray(w->cpu))
		return false;

#ifdef tb_arch_load_three
	tb_arch_load_three(&tb_state, w->ring, w->mask, w->header);
#else
	w->header = tb_state.header;
	w->ring = tb_ring_of(w->cpu);
	if (TB_ARCH_LOADS_MANY)
		w->mask = tb_state.mask;
#endif
	w->head = tb_arch_load_acquire(TB_HEAD(w->ring)); /* A */
	if (!TB_ARCH_CHEAP_CLOCK && !tb_fast_is_open(w, counting))
		return false;

	w->entry.tsc = tb_port_tsc();
	if (tb_unlikely(tb_port_stale(w->entry.tsc)))
		return false;
	w->entry.kclock = tb_port_kclock();
	return !TB_ARCH_CHEAP_CLOCK || tb_fast_is_open(w, counting);
}

/* E and D, in discard mode. After the clock, so that a drop not seen here came later. */
TB_INLINE bool tb_fast_has_room(const struct tb_fast_write *w)
{
	return tb_arch_load(&w->ring->dropped) == tb_arch_load(&w->ring->reported) &&
	       !tb_overruns_tail(w->ring, w->head + 1,
				 TB_ARCH_LOADS_MANY ? w->mask : tb_state.mask);
}

TB_INLINE bool tb_fast_reserve(struct tb_fast_write *w)
{
	uintptr_t next;

	if (tb_unlikely(w->discards) && !tb_fast_has_room(w))
		return false;
	if (tb_unlikely(__builtin_add_overflow(w->head, 1, &next) && TB_HEAD_WRAPS))
		return false;
	if (tb_unlikely(!tb_port_try_swap_head(w->cpu, w->ring, w->head, next))) /* B */
		return false;

	if (!TB_ARCH_LOADS_MANY)
		w->mask = tb_state.mask;
	w->salt = w->ring->salt;
	w->entry.number = (uint32_t)w->head;
	return true;
}

TB_INLINE void tb_fast_commit(struct tb_fast_write *w, uint32_t kind, uint64_t a, uint64_t b,
			      uintptr_t ip, uintptr_t ctx)
{
	struct tb_entry *slot = tb_slot_at(w->ring, w->entry.number & w->mask);

	tb_look_ahead(slot);
	w->entry.kind = kind;
	w->entry.ip = ip;
	w->entry.ctx = ctx;
	w->entry.payload[0] = a;
	w->entry.payload[1] = b;

	slot->number = w->entry.number;
	tb_slot_fill(slot, w->salt, &w->entry);
	tb_port_publish(w->ring, sizeof(w->ring->head));
}

TB_INLINE uint32_t tb_with_irq_flag(uint32_t kind)
{
	if (tb_unlikely(tb_port_irq_depth()))
		kind |= TB_ENTRY_IN_IRQ;
	return kind;
}

/* The fast path for one slot. `ctx` is the present context, unless the entry `switches`. */
TB_INLINE bool tb_ring_try(uint32_t kind, uint64_t a, uint64_t b, uintptr_t ip, uintptr_t ctx,
			   bool switches)
{
	struct tb_fast_write w;
	uint32_t counted;

	if (!tb_fast_begin(&w, 0))
		return false;
	counted = tb_port_counters(w.ring, (uint32_t)w.head, w.entry.pmc);
	if (!tb_fast_reserve(&w))
		return false;

	/* A handler's refresh may have opened this path since `ctx` was read. */
	if (TB_PORT_LATE_CONTEXT && !switches)
		ctx = tb_port_context();
	tb_fast_commit(&w, tb_with_irq_flag(kind) | counted, a, b, ip, ctx);
	return true;
}

/* The fast path with the counters' readers, if any were set; see counters.c. Else NULL. */
TB_INLINE tb_counted_writer *tb_counted_path(void)
{
	return TB_COUNTED_PATH ? tb_arch_load(&tb_state.write_counted) : NULL;
}

/* Writes one slot in the present context. The caller has seen its class switched on. */
TB_INLINE void tb_ring_put(uint32_t kind, uint64_t a, uint64_t b, uintptr_t ip)
{
	uintptr_t held = tb_write_begin();
	tb_counted_writer *counted = tb_counted_path();

	if (tb_unlikely(counted))
		counted(kind, a, b, ip, 0);
	else if (!tb_ring_try(kind, a, b, ip, tb_port_context(), false))
		tb_ring_write_two(kind, a, b, ip);
	tb_write_end(held);
}

#endif
