/* Reading and hiding entries from inside the traced system. */
#include "ring.h"

TB_UNTRACED void tb_slot_load(struct tb_entry *copy, const volatile struct tb_entry *slot)
{
	tb_slot_copy(copy, slot);
}

TB_UNTRACED int tb_range(unsigned int cpu, uint32_t *first, uint32_t *end)
{
	struct tb_ring *ring;
	uint64_t floor;
	uint64_t head;
	uint64_t held;

	if (!tb_buffer())
		return TB_ERR_NO_BUFFER;
	if (cpu >= tb_state.cpus)
		return TB_ERR_ARGUMENT;

	ring = tb_ring_of(cpu);
	floor = tb_ring_floor(ring);
	head = tb_ring_head(ring);
	held = head - floor > tb_state.mask ? tb_state.mask + 1 : head - floor;
	*first = (uint32_t)(head - held);
	*end = (uint32_t)head;
	return 0;
}

TB_UNTRACED int tb_read(unsigned int cpu, uint32_t number, struct tb_entry *entry)
{
	uint32_t first;
	uint32_t end;
	int error = tb_range(cpu, &first, &end);

	if (error)
		return error;
	if (number - first >= end - first)
		return TB_ERR_NO_ENTRY;

	tb_slot_load(entry, tb_slot_of(tb_ring_of(cpu), number));
	if (entry->number != number || !tb_own_sealed(tb_ring_of(cpu)->salt, entry))
		return TB_ERR_NO_ENTRY;
	return 0;
}

/*
 * The seal names the entry, so the swap fails if another has taken the slot. It needs to be atomic
 * but not ordered: all CPUs agree on the order of the stores to one word.
 */
static TB_UNTRACED int mark(unsigned int cpu, uint32_t number, uint32_t hidden)
{
	struct tb_entry entry;
	uint32_t *seal;

	do {
		int error = tb_read(cpu, number, &entry);

		if (error)
			return error;
		seal = &tb_slot_of(tb_ring_of(cpu), number)->seal;
	} while (!tb_arch_cas(seal, entry.seal, (entry.seal & ~TB_SEAL_HIDDEN) | hidden));

	tb_port_publish(seal, sizeof(*seal));
	return 0;
}

TB_UNTRACED int tb_hide(unsigned int cpu, uint32_t number)
{
	return mark(cpu, number, TB_SEAL_HIDDEN);
}

TB_UNTRACED int tb_unhide(unsigned int cpu, uint32_t number)
{
	return mark(cpu, number, 0);
}
