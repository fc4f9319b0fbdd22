/* Changing what is recorded: classes, freezing, clearing and the clock's rate. */
#include "ring.h"
#include "shared/rate_mark.h"

TB_UNTRACED void tb_control_change(uint32_t clear, uint32_t set, bool cleared)
{
	struct tb_header *header = tb_buffer();
	uint32_t old;

	if (!header)
		return;
	do
		old = tb_arch_load(&header->control);
	while (!tb_arch_cas(&header->control, old,
			    tb_control_next(old, (old & ~clear) | set, cleared)));
	tb_port_publish(header, sizeof(*header));
}

TB_UNTRACED void tb_enable(uint32_t classes)
{
	tb_control_change(0, classes & TB_CLASS_ALL, false);
}

TB_UNTRACED void tb_disable(uint32_t classes)
{
	tb_control_change(classes & TB_CLASS_ALL, 0, false);
}

TB_UNTRACED bool tb_may_freeze(uint32_t events)
{
	uint32_t control = tb_arch_load(&tb_state.header->control);

	return !(control & TB_CONTROL_FROZEN) && !(events && (control & TB_CONTROL_ARMED));
}

TB_UNTRACED void tb_begin_freeze(uint32_t reason, uint32_t code, uint32_t events)
{
	struct tb_header *header = tb_state.header;

	/* Relaxed: the swap of the control word releases all three, to admit() among others. */
	tb_arch_store(&header->freeze_reason, reason);
	tb_arch_store(&header->freeze_code, code);
	tb_arch_store(&header->countdown, events);
	tb_control_change(TB_CONTROL_ARMED, events ? TB_CONTROL_ARMED : TB_CONTROL_FROZEN, false);
}

static TB_UNTRACED void freeze(uint32_t reason, uint32_t code, uint32_t events, uintptr_t ip)
{
	if (!tb_buffer() || !tb_may_freeze(events))
		return;
	tb_ring_write_two(TB_KIND(TB_EV_FREEZE, reason), code, events, ip);
	tb_begin_freeze(reason, code, events);
}

TB_ENTRY_POINT void tb_freeze(uint32_t code)
{
	freeze(TB_FREEZE_CALL, code, 0, TB_CALLER());
}

TB_ENTRY_POINT void tb_freeze_after(uint32_t events, uint32_t code)
{
	freeze(TB_FREEZE_TRIGGER, code, events, TB_CALLER());
}

TB_ENTRY_POINT void tb_freeze_fault(uint32_t code)
{
	freeze(TB_FREEZE_FAULT, code, 0, TB_CALLER());
}

TB_UNTRACED void tb_thaw(void)
{
	tb_control_change(TB_CONTROL_FROZEN | TB_CONTROL_ARMED, 0, false);
}

/* Returns the new floor. The head never goes back, so writers under way need not know. */
static TB_UNTRACED uint64_t raise_floor(struct tb_ring *ring)
{
	uint64_t head = tb_ring_head(ring);

	tb_arch_store(&ring->floor[0], (uint32_t)head);
	tb_arch_store(&ring->floor[1], (uint32_t)(head >> 32));
	/* T, in ring.h: the floor is seen before a cleared slot is refilled. */
	tb_arch_store_release(&ring->tail, (uint32_t)head);
	tb_port_publish(ring, sizeof(*ring));
	return head;
}

/* Whether a writer has reserved the slot of `number` again. */
static TB_UNTRACED bool is_reused(struct tb_ring *ring, uint32_t number)
{
	return (uint32_t)tb_arch_load(TB_HEAD(ring)) - number > tb_state.mask + 1;
}

/*
 * Zeroes the cleared slots from the newest down, while writers overwrite them from the oldest up.
 * If the two meet in a slot, a new entry may be damaged. It was written during the clear, so the
 * floor is raised over it, and no reader finds it torn.
 */
static TB_UNTRACED void clear_ring(struct tb_ring *ring, uint64_t end)
{
	for (; end && !is_reused(ring, (uint32_t)end - 1); end--) {
		struct tb_entry *slot = tb_slot_of(ring, (uint32_t)end - 1);

		/* Volatile, or the compiler would call memset. */
		for (size_t i = 0; i < sizeof(*slot) / sizeof(uint32_t); i++)
			((volatile uint32_t *)slot)[i] = 0;
		tb_port_publish(slot, sizeof(*slot));

		/* A writer whose B, in ring.h, is not seen below stores after these zeros. */
		__atomic_thread_fence(__ATOMIC_SEQ_CST);
		if (is_reused(ring, (uint32_t)end - 1)) {
			raise_floor(ring);
			return;
		}
	}
}

TB_UNTRACED void tb_clear(void)
{
	if (!tb_buffer())
		return;

	for (uint32_t cpu = 0; cpu < tb_state.cpus; cpu++) {
		uint64_t floor;

		/* What outlives the blocks outlives a clear too, so it takes these slots in. */
		if (tb_history_of(cpu))
			(void)tb_pack_cpu(cpu);
		floor = raise_floor(tb_ring_of(cpu));
		tb_history_clear(cpu);
		clear_ring(tb_ring_of(cpu), floor);
	}
	tb_state.header->unlogged_hz[0] = 0;
	tb_state.header->unlogged_hz[1] = 0;
	tb_control_change(0, 0, true);
}

TB_ENTRY_POINT void tb_clock_change(uint64_t hz)
{
	struct tb_header *header = tb_buffer();
	uint64_t words[TB_FIRST_WORDS];

	if (!header)
		return;

	words[0] = header->tsc_hz;
	words[1] = hz;
	if (!tb_ring_write(TB_EV_CLOCK_CHANGE, words, TB_FIRST_WORDS, TB_CALLER(), NULL) &&
	    !(header->unlogged_hz[0] | header->unlogged_hz[1])) {
		header->unlogged_hz[0] = (uint32_t)words[0];
		header->unlogged_hz[1] = (uint32_t)(words[0] >> 32);
	}
	header->tsc_hz = hz;
	TB_RATE_MARK(header) = 1;
	tb_port_publish(header, sizeof(*header));
}
