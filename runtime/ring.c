/*
 * The general write path: long payloads, modes, counters and lost races. ring.h has the protocol.
 */
#include "ring.h"
#include "shared/drop_limit.h"

/* Once for a copy that has aged, once for a preemption since. A stepped writer is always stale. */
#define MAX_REFRESHES 2

/* The slots that a write has won. `entry` is the next of them, as far as all have it in common. */
struct reservation {
	struct tb_entry entry;
	struct tb_ring *ring;
	uint32_t flags; /* TB_ENTRY_* */
	uint32_t cpu;
};

/* The load is relaxed, since the swap checks it and gives the order. */
TB_UNTRACED uint32_t tb_count(uint32_t *count, uint32_t step)
{
	uint32_t old;

	do
		old = tb_arch_load(count);
	while (!tb_arch_cas(count, old, old + step));
	tb_port_publish(count, sizeof(*count));
	return old;
}

TB_UNTRACED void tb_slot_store(struct tb_entry *slot, uint32_t salt, const struct tb_entry *entry)
{
	tb_slot_fill(slot, salt, entry);
}

/*
 * For a count that writers on all CPUs change. Returns false if it was not `old`. Where the swap
 * needs a lock that stays taken, the event goes uncounted, since a writer must not wait.
 */
TB_INLINE bool recount(uint32_t *count, uint32_t old, uint32_t value)
{
	return tb_arch_cas_or_give_up(count, old, value) ||
	       (TB_ARCH_NO_ATOMICS && tb_arch_load(count) == old);
}

TB_INLINE void count_stray(struct tb_header *header)
{
	uint32_t old;

	if (!TB_ARCH_NO_ATOMICS) {
		tb_count(&header->strays, 1);
		return;
	}
	do
		old = tb_arch_load(&header->strays);
	while (!recount(&header->strays, old, old + 1));
	tb_port_publish(&header->strays, sizeof(header->strays));
}

/* G, in ring.h. Returns false if the write must start over, as it may have moved to another CPU. */
TB_INLINE bool count_drop(unsigned int cpu, uint32_t *dropped, uint32_t old, uint32_t slots)
{
	(void)cpu;
	if (!TB_ARCH_NO_ATOMICS) {
		tb_count(dropped, slots);
		return true;
	}
	if (!tb_arch_cas_on(cpu, dropped, old, old + slots))
		return false;
	tb_port_publish(dropped, sizeof(*dropped));
	return true;
}

/* One writer in 2^32 carries, so this needs no swap. commit() publishes it. */
TB_INLINE void carry_head(struct tb_ring *ring)
{
	tb_arch_store_release(&ring->head.narrow[1], tb_arch_load(&ring->head.narrow[1]) + 1);
}

/* Whether an event may be recorded. It is taken off the countdown of an armed trigger. */
TB_INLINE bool admit(struct tb_header *header)
{
	for (;;) {
		/* Acquires tb_control_change(), so an armed word comes with its countdown. */
		uint32_t control = tb_arch_load_acquire(&header->control);
		uint32_t left = tb_arch_load(&header->countdown);

		if (control & TB_CONTROL_FROZEN)
			return false;
		if (!(control & TB_CONTROL_ARMED))
			return true;
		if (left && !recount(&header->countdown, left, left - 1))
			continue;

		/* Hidden, or the compiler would copy what follows for a countdown of 0. */
		__asm__("" : "+r"(left));

		/*
		 * If this swap loses to another change, the next event finds none left and swaps.
		 */
		if (left <= 1) {
			(void)tb_arch_cas_or_give_up(
				&header->control, control,
				control ^ (TB_CONTROL_ARMED | TB_CONTROL_FROZEN));
			tb_port_publish(header, sizeof(*header));
		}
		return left != 0;
	}
}

TB_INLINE void sample_counters(struct reservation *r, struct tb_ring *ring, uint32_t head)
{
	uint32_t (*read)(struct tb_ring *, uint32_t, uint32_t[2]) =
		tb_arch_load(&tb_state.read_counters);

	r->flags = tb_with_irq_flag(read ? read(ring, head, r->entry.pmc)
					 : tb_port_counters(ring, head, r->entry.pmc));
}

/* Stores the reservation's entry in its next slot. */
static TB_UNTRACED void commit(struct reservation *r, uint32_t kind)
{
	struct tb_entry *slot = tb_slot_of(r->ring, r->entry.number);

	tb_look_ahead(slot);
	r->entry.kind = kind | r->flags;
	slot->number = r->entry.number;
	tb_slot_store(slot, r->ring->salt, &r->entry);
	tb_port_publish(r->ring, offsetof(struct tb_ring, reserved_writer));
	r->entry.number++;
}

/* Racing writers may each note the same thing, or note it again. Readers take it once. */
TB_INLINE void commit_resume(struct reservation *r, struct tb_header *header, uint32_t dropped,
			     uint32_t control, uint32_t seen)
{
	struct tb_ring *ring = r->ring;
	uint32_t stored = ~0u;
	uint32_t mark;

	r->entry.payload[0] = dropped;
	r->entry.payload[1] = control | (uint64_t)(seen & ~TB_CONTROL_SLOW) << 32;
	commit(r, TB_EV_RESUME);
	tb_arch_store(&ring->reported, dropped); /* F */

	if (!TB_PORT_FAST_PATH) {
		tb_arch_store(&ring->seen, control & ~TB_CONTROL_SLOW);
		return;
	}

	/* The mark is read again after the store, which must not undo a new trigger's. */
	for (; (mark = tb_filter_mark(header)) != stored; stored = mark) {
		tb_arch_store(&ring->seen, (control & ~TB_CONTROL_SLOW) | mark);
		__atomic_thread_fence(__ATOMIC_SEQ_CST);
	}
}

/*
 * Whether an entry whose kind, IP, context and first word are set has been muted. The filter may
 * write entries of its own, so it is called with as little on the stack as can be.
 */
static TB_UNTRACED bool is_muted(const struct tb_entry *entry)
{
	tb_entry_filter *filter = TB_PORT_FAST_PATH ? tb_filter : tb_state.filter;
	struct tb_header *header = tb_buffer_in_use();

	return filter && header && tb_unlikely(tb_filter_mark(header)) && !filter(header, entry);
}

/*
 * Wins `slots` for an entry, and reads its clocks and counters. Where a TB_EV_RESUME is due, it
 * wins one more and writes that first.
 */
static TB_UNTRACED bool reserve(struct reservation *r, uint32_t slots)
{
	struct tb_header *header = tb_buffer_in_use();
	unsigned int refreshes = 0;
	uint32_t dropped, control, seen;
	struct tb_ring *ring;
	uintptr_t head, next;
	unsigned int cpu;
	bool resumes;

	if (!header || !admit(header))
		return false;

	for (;;) {
		/* A writer that lost a race may have been preempted, and moved to another CPU. */
		tb_port_refresh();
		cpu = tb_port_cpu();
		if (tb_stray(cpu)) {
			count_stray(header);
			return false;
		}

		ring = tb_ring_of(cpu);
		head = tb_arch_load_acquire(TB_HEAD(ring)); /* A */
		r->entry.tsc = tb_port_tsc();
		if (tb_port_stale(r->entry.tsc) && refreshes++ < MAX_REFRESHES)
			continue;
		r->entry.kclock = tb_port_kclock();
		sample_counters(r, ring, (uint32_t)head);

		/* E. After the clock, so that a drop not seen here came later than this entry. */
		dropped = tb_arch_load(&ring->dropped);
		control = tb_arch_load(&header->control);
		seen = tb_arch_load(&ring->seen);
		resumes = ((dropped ^ tb_arch_load(&ring->reported)) |
			   ((seen ^ control) & ~TB_CONTROL_SLOW)) != 0;
		next = head + resumes + slots;

		if ((control & TB_CONTROL_DISCARD) && tb_overruns_tail(ring, next, tb_state.mask)) {
			if (tb_counts_drops(dropped, tb_arch_load(&ring->reported)) &&
			    !count_drop(cpu, &ring->dropped, dropped, slots))
				continue;
			return false;
		}
		if (tb_port_swap_head(cpu, ring, head, next)) /* B */
			break;
	}

	if (TB_HEAD_WRAPS && next < head)
		carry_head(ring);
	r->ring = ring;
	r->cpu = cpu;
	r->entry.number = (uint32_t)head;
	if (resumes)
		commit_resume(r, header, dropped, control, seen);
	return true;
}

TB_INLINE uintptr_t present_context(void)
{
	if (TB_PORT_LATE_CONTEXT)
		tb_port_refresh();
	return tb_port_context();
}

TB_INLINE void write_slot(uint32_t kind, uint64_t a, uint64_t b, uintptr_t ctx, uintptr_t ip)
{
	struct reservation r;

	r.entry.ip = ip;
	r.entry.ctx = ctx;
	r.entry.kind = kind;
	r.entry.payload[0] = a;
	if (is_muted(&r.entry) || !reserve(&r, 1))
		return;

	r.entry.payload[0] = a;
	r.entry.payload[1] = b;
	commit(&r, kind);
}

TB_UNTRACED void tb_ring_write_two(uint32_t kind, uint64_t a, uint64_t b, uintptr_t ip)
{
	write_slot(kind, a, b, present_context(), ip);
}

TB_UNTRACED void tb_ring_write_in(uintptr_t ctx, uint32_t kind, uint64_t a, uint64_t b,
				  uintptr_t ip)
{
	write_slot(kind, a, b, ctx, ip);
}

TB_UNTRACED void tb_ring_write_narrow(uintptr_t ctx, uintptr_t a, uintptr_t b, uint32_t kind,
				      uintptr_t ip)
{
	/* A switch names its context. Any other may have been read before the port knew it. */
	if (TB_PORT_LATE_CONTEXT && !tb_is_switch(kind))
		ctx = present_context();
	write_slot(kind, a, b, ctx, ip);
}

static TB_UNTRACED void commit_continuations(struct reservation *r, uint32_t type,
					     const uint64_t *payload, uint32_t count)
{
	r->flags = TB_ENTRY_CONTINUES;
	for (uint32_t done = TB_FIRST_WORDS; done < count; done += TB_MORE_WORDS) {
		uint32_t left = count - done;
		uint64_t words[TB_MORE_WORDS];

		for (uint32_t i = 0; i < TB_MORE_WORDS; i++)
			words[i] = i < left ? payload[done + i] : 0;

		r->entry.tsc = words[0];
		r->entry.ip = words[1];
		r->entry.ctx = words[2];
		r->entry.pmc[0] = (uint32_t)words[3];
		r->entry.pmc[1] = (uint32_t)(words[3] >> 32);
		r->entry.payload[0] = words[4];
		r->entry.payload[1] = words[5];
		commit(r, type | (left > TB_MORE_WORDS ? TB_KIND(TB_ENTRY_MORE, TB_MORE_WORDS)
						       : TB_KIND(0, left)));
	}
}

TB_INLINE bool write_slots(uint32_t kind, const uint64_t *words, uint32_t count, uintptr_t ip,
			   struct tb_place *place)
{
	struct reservation r;
	uint32_t slots = 1;

	/* No division: the smallest cores would call a library for it. */
	for (uint32_t room = TB_FIRST_WORDS; room < count; room += TB_MORE_WORDS)
		slots++;

	r.entry.ip = ip;
	r.entry.ctx = present_context();
	if (!reserve(&r, slots))
		return false;

	if (place) {
		place->cpu = r.cpu;
		place->number = r.entry.number;
		place->tsc = r.entry.tsc;
	}
	r.entry.payload[0] = words[0];
	r.entry.payload[1] = words[1];
	commit(&r, kind | (slots > 1 ? TB_ENTRY_MORE : 0));
	commit_continuations(&r, TB_KIND_TYPE(kind), words, count);
	return true;
}

/* With a history, this frame must be off the stack before the packer's are on it. */
TB_APART bool write_slots_apart(uint32_t kind, const uint64_t *words, uint32_t count, uintptr_t ip,
				struct tb_place *place)
{
	return write_slots(kind, words, count, ip, place);
}

/* Likewise, that frame must not lie below the filter's. */
TB_APART bool is_muted_apart(uint32_t kind, uint64_t first, uintptr_t ip)
{
	struct tb_entry entry;

	entry.ip = ip;
	entry.ctx = present_context();
	entry.kind = kind;
	entry.payload[0] = first;
	return is_muted(&entry);
}

TB_UNTRACED bool tb_ring_write(uint32_t kind, const uint64_t *words, uint32_t count, uintptr_t ip,
			       struct tb_place *place)
{
	uintptr_t held = tb_write_begin();
	bool written = !is_muted_apart(kind, words[0], ip) &&
		       (TB_HISTORY_STRIDE ? write_slots_apart(kind, words, count, ip, place)
					  : write_slots(kind, words, count, ip, place));

	tb_write_end(held);
	/* The longest entries leave more slots than are packed at once. */
	for (; TB_HISTORY_STRIDE && count > TB_PACK_LEAST * TB_MORE_WORDS;
	     count -= TB_PACK_LEAST * TB_MORE_WORDS)
		tb_pack_if_due();
	return written;
}
