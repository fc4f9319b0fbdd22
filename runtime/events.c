/* The entry points of the events that carry no text. */
#include "ring.h"

TB_ENTRY_POINT void tb_put(uint32_t kind, uintptr_t a, uintptr_t b)
{
	tb_ring_put(kind, a, b, TB_CALLER());
}

TB_ENTRY_POINT void tb_put_values(uint32_t kind, uint64_t a, uint64_t b)
{
	tb_ring_put(kind, a, b, TB_CALLER());
}

TB_ENTRY_POINT void tb_put_words(uint32_t kind, const uint64_t *words, uint32_t count)
{
	struct tb_write write;

	tb_ring_put_words(&write, kind, words, count, TB_CALLER());
}

TB_INLINE void enter_context(uintptr_t thread)
{
	tb_port_set_context(thread);
	/* Else one missing tb_irq_exit() would flag every later entry. */
	tb_port_set_irq_depth(0);
}

TB_UNTRACED void tb_set_context(uintptr_t thread)
{
	enter_context(thread);
}

TB_ENTRY_POINT void tb_put_switch(uint32_t kind, uintptr_t next, uint32_t priorities,
				  uintptr_t prev)
{
	if (!tb_ring_try(kind, next, priorities, TB_CALLER(), prev))
		tb_ring_write_two(kind, next, priorities, TB_CALLER(), prev);
	enter_context(next);
}

/* Not atomic, and need not be: whatever interrupts this leaves the depth as it found it. */
TB_UNTRACED void tb_nest(uint32_t type)
{
	uint32_t depth = tb_port_irq_depth();

	if (type == TB_EV_IRQ_ENTER)
		tb_port_set_irq_depth(depth + 1);
	else if (depth)
		tb_port_set_irq_depth(depth - 1);
}

TB_ENTRY_POINT void tb_put_irq(uint32_t type, uintptr_t irq)
{
	if (type == TB_EV_IRQ_ENTER)
		tb_nest(type);
	tb_ring_put(type, irq, 0, TB_CALLER());
	if (type == TB_EV_IRQ_EXIT)
		tb_nest(type);
}
