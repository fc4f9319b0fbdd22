/* The general write path: long payloads, modes, counters and lost races. ring.h has the protocol.
 */
#include "ring.h"

/* Once for a copy that has aged, once for a preemption since. A stepped writer is always stale. */
#define MAX_REFRESHES 2

/* The slots that a write has won, and what all of them share. */
struct reservation {
	struct tb_ring *ring;
	struct tb_entry entry;
	bool resumes; /* the first slot is for a TB_EV_RESUME */
	uint32_t dropped;
	uint32_t control;
	uint32_t seen;
};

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

TB_UNTRACED uint32_t tb_pack_text(uint64_t *words, uint32_t limit, const char *text)
{
	uint32_t length = 0;
	uint64_t word = 0;

	for (uint32_t i = 0; i < limit; i++) {
		uint8_t byte = text ? (uint8_t)text[length] : 0;

		length += byte != 0;
		word = word >> 8 | (uint64_t)byte << 56;
		words[i / 8] = word;
	}
	return length;
}

/* Takes one event off an armed trigger's countdown. Returns false if none was left. */
static TB_UNTRACED bool count_down(struct tb_header *header)
{
	uint32_t left;

	do
		left = tb_arch_load(&header->countdown);
	while (left && !tb_arch_cas(&header->countdown, left, left - 1));

	if (left <= 1)
		tb_control_change(TB_CONTROL_ARMED, TB_CONTROL_FROZEN, false);
	return left != 0;
}

static TB_UNTRACED void read_counters(struct tb_entry *entry)
{
	entry->pmc[0] = 0;
	entry->pmc[1] = 0;
	entry->kind = tb_irq_flag();
	if (tb_state.read_counters)
		entry->kind |= tb_state.read_counters(entry->pmc);
}

static TB_UNTRACED bool reserve(struct reservation *r, struct tb_write *write, uint32_t slots)
{
	struct tb_header *header = tb_state.header;
	unsigned int refreshes = 0;
	struct tb_ring *ring;
	uintptr_t head;
	uintptr_t next;

	for (;;) {
		/* A writer that lost a race may have been preempted, and moved to another CPU. */
		tb_port_refresh();
		write->cpu = tb_port_cpu();
		if (write->cpu >= tb_state.cpus) {
			tb_count(&header->strays, 1);
			return false;
		}

		ring = tb_ring_of(write->cpu);
		head = tb_arch_load_acquire(TB_HEAD(ring)); /* A */
		r->entry.tsc = tb_port_tsc();
		r->entry.kclock = tb_port_kclock();
		if (tb_port_stale(r->entry.tsc) && refreshes++ < MAX_REFRESHES)
			continue;
		read_counters(&r->entry);

		/* Loaded after the clock, so that a drop not seen here came later than this entry.
		 */
		r->dropped = tb_arch_load_acquire(&ring->dropped);
		r->control = tb_arch_load(&header->control);
		r->seen = tb_arch_load(&ring->seen);
		r->resumes = r->dropped != tb_arch_load(&ring->reported) ||
			     r->seen != (r->control & ~TB_CONTROL_SLOW);
		next = head + r->resumes + slots;

		/* Signed: if the head is stale the tail may be past it, and B will fail. */
		if ((r->control & TB_CONTROL_DISCARD) &&
		    (int32_t)((uint32_t)next - tb_arch_load_acquire(&ring->tail)) > /* D */
			    (int32_t)(tb_state.mask + 1)) {
			tb_count(&ring->dropped, slots);
			return false;
		}
		if (tb_arch_cas(TB_HEAD(ring), head, next)) /* B */
			break;
	}

	if (tb_head_carries(head, next))
		tb_count(&ring->head.narrow[1], 1);
	r->ring = ring;
	r->entry.number = (uint32_t)head;
	return true;
}

/* Stores the reservation's entry in its next slot. */
static TB_UNTRACED void commit(struct reservation *r, uint32_t kind, uint64_t a, uint64_t b)
{
	struct tb_entry *slot = tb_slot_of(r->ring, r->entry.number);

	r->entry.kind = kind;
	r->entry.payload[0] = a;
	r->entry.payload[1] = b;
	slot->number = r->entry.number;
	tb_slot_store(slot, r->ring->salt, &r->entry);
	r->entry.number++;
}

/* Racing writers may each note the same thing, or note it again. Readers take it once. */
static TB_UNTRACED void commit_resume(struct reservation *r, uint32_t flags)
{
	commit(r, TB_EV_RESUME | flags, r->dropped, r->control | (uint64_t)r->seen << 32);
	tb_arch_store(&r->ring->reported, r->dropped);
	tb_arch_store(&r->ring->seen, r->control & ~TB_CONTROL_SLOW);
}

static TB_UNTRACED void commit_continuations(struct reservation *r, const struct tb_write *write)
{
	for (uint32_t done = TB_FIRST_WORDS; done < write->count; done += TB_MORE_WORDS) {
		uint32_t left = write->count - done;
		uint32_t kind = TB_KIND_TYPE(write->kind) | TB_ENTRY_CONTINUES;
		uint64_t words[TB_MORE_WORDS];

		for (uint32_t i = 0; i < TB_MORE_WORDS; i++)
			words[i] = i < left ? write->words[done + i] : 0;
		kind |= left > TB_MORE_WORDS ? TB_KIND(TB_ENTRY_MORE, TB_MORE_WORDS)
					     : TB_KIND(0, left);

		r->entry.tsc = words[0];
		r->entry.ip = words[1];
		r->entry.ctx = words[2];
		r->entry.pmc[0] = (uint32_t)words[3];
		r->entry.pmc[1] = (uint32_t)(words[3] >> 32);
		commit(r, kind, words[4], words[5]);
	}
}

TB_UNTRACED bool tb_ring_write(struct tb_write *write)
{
	struct tb_header *header = tb_buffer();
	struct reservation r;
	uint32_t slots = 1;
	uint32_t control;
	uint32_t flags;

	if (!header)
		return false;
	control = tb_arch_load_acquire(&header->control);
	if ((control & TB_CONTROL_FROZEN) || ((control & TB_CONTROL_ARMED) && !count_down(header)))
		return false;

	/* No division: the smallest cores would call a library for it. */
	for (uint32_t room = TB_FIRST_WORDS; room < write->count; room += TB_MORE_WORDS)
		slots++;
	if (!reserve(&r, write, slots))
		return false;

	flags = r.entry.kind;
	r.entry.ip = write->ip;
	r.entry.ctx = TB_KIND_TYPE(write->kind) == TB_EV_SWITCH ? write->prev : tb_port_context();
	if (r.resumes)
		commit_resume(&r, flags);

	write->number = r.entry.number;
	write->tsc = r.entry.tsc;
	commit(&r, write->kind | flags | (slots > 1 ? TB_ENTRY_MORE : 0), write->words[0],
	       write->words[1]);
	commit_continuations(&r, write);
	tb_port_publish(r.ring, offsetof(struct tb_ring, reserved_writer));
	return true;
}

TB_UNTRACED void tb_ring_write_two(uint32_t kind, uint64_t a, uint64_t b, uintptr_t ip,
				   uintptr_t prev)
{
	uint64_t words[TB_FIRST_WORDS] = { a, b };
	struct tb_write write;

	write.kind = kind;
	write.count = TB_FIRST_WORDS;
	write.words = words;
	write.ip = ip;
	write.prev = prev;
	tb_ring_write(&write);
}
