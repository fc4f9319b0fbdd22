/* The entry points of the events that carry no text. */
#include "ring.h"

#define HEAP_WORDS 3u

/* Built for size, the events of two words but the switch share one copy of the fast path. */
#if defined(__OPTIMIZE_SIZE__) && TB_PORT_FAST_PATH
#define SHARED TB_APART
#else
#define SHARED TB_INLINE
#endif

/* The first four arguments lie where tb_put_switch_() gets them, and a kernel has the first two. */
TB_INLINE void put_here(uintptr_t ctx, uintptr_t a, uintptr_t b, uint32_t kind, uintptr_t ip,
			bool switches)
{
	tb_counted_writer *counted = tb_counted_path();

	if (tb_unlikely(counted))
		counted(kind, a, b, ip, ctx);
	else if (!tb_ring_try(kind, a, b, ip, ctx, switches))
		tb_ring_write_narrow(ctx, a, b, kind, ip);
}

SHARED void put(uintptr_t ctx, uintptr_t a, uintptr_t b, uint32_t kind, uintptr_t ip)
{
	put_here(ctx, a, b, kind, ip, false);
}

TB_ENTRY_POINT void tb_put_(uint32_t kind, uintptr_t a, uintptr_t b)
{
	uintptr_t held = tb_write_begin();

	put(tb_port_context(), a, b, kind, TB_CALLER());
	tb_write_end(held);
}

TB_ENTRY_POINT void tb_put_values_(uint32_t kind, uint64_t a, uint64_t b)
{
	tb_ring_put(kind, a, b, TB_CALLER());
}

TB_ENTRY_POINT void tb_put_at_(uint32_t kind, uintptr_t a, uintptr_t b, uintptr_t ip)
{
	uintptr_t held = tb_write_begin();

	put(tb_port_context(), a, b, kind, ip ? ip : TB_CALLER());
	tb_write_end(held);
}

TB_ENTRY_POINT void tb_put_values_at_(uint32_t kind, uintptr_t a, uint64_t b, uintptr_t ip)
{
	tb_ring_put(kind, a, b, ip ? ip : TB_CALLER());
}

TB_ENTRY_POINT void tb_put_words_(uint32_t kind, const uint64_t *words, uint32_t count)
{
	tb_ring_write(kind, words, count, TB_CALLER(), NULL);
}

TB_ENTRY_POINT void tb_put_alloc_(uintptr_t heap, uintptr_t address, size_t bytes, uintptr_t ip)
{
	const uint64_t words[HEAP_WORDS] = { heap, address, bytes };

	tb_ring_write(TB_EV_ALLOC, words, HEAP_WORDS, ip ? ip : TB_CALLER(), NULL);
}

TB_ENTRY_POINT void tb_put_heap_usage_(uint32_t kind, uintptr_t heap, size_t used, size_t capacity)
{
	const uint64_t words[HEAP_WORDS] = { heap, used, capacity };

	if (capacity)
		tb_ring_write(kind, words, HEAP_WORDS, TB_CALLER(), NULL);
	else
		tb_put_at_(kind, heap, used, TB_CALLER());
}

/* The general path, since these are rare and a second copy of the fast one would cost flash. */
TB_ENTRY_POINT void tb_put_level_(uint32_t kind, uintptr_t id, size_t level, size_t limit)
{
	uint32_t low = level == (uint32_t)level ? (uint32_t)level : ~0u;
	uint32_t high = limit == (uint32_t)limit ? (uint32_t)limit : 0;
	uintptr_t held = tb_write_begin();

	tb_ring_write_two(kind, id, TB_LEVEL(low, high), TB_CALLER());
	tb_write_end(held);
}

/* A port that keeps the depth of masked sections zeroes both depths with one store. */
#ifndef tb_port_masked_depth
#define tb_port_end_nesting() tb_port_set_irq_depth(0)
#endif

TB_INLINE void enter_context(uintptr_t thread)
{
	/* Else one missing tb_irq_exit() would flag every later entry. */
	tb_port_end_nesting();
	tb_port_set_context(thread);
}

TB_UNTRACED void tb_set_context(uintptr_t thread)
{
	enter_context(thread);
}

#if defined(TB_ARCH_ONE_CPU) && !TB_COUNTED_PATH && TB_PORT_FAST_PATH

/* Switches do not nest. As a fifth argument it would cost the fast path a frame and a branch. */
static uintptr_t switch_ip;

TB_APART void switch_slowly(uintptr_t prev, uintptr_t next, uint32_t priorities, uint32_t kind)
{
	tb_ring_write_narrow(prev, next, priorities, kind, switch_ip);
	enter_context(next);
	tb_pack_if_due();
}

TB_ENTRY_POINT void tb_put_switch_(uintptr_t prev, uintptr_t next, uint32_t priorities,
				   uint32_t kind)
{
	if (tb_ring_try(kind, next, priorities, TB_CALLER(), prev, true)) {
		enter_context(next);
		tb_pack_if_due();
	} else {
		switch_ip = TB_CALLER();
		switch_slowly(prev, next, priorities, kind);
	}
}

#else

TB_ENTRY_POINT void tb_put_switch_(uintptr_t prev, uintptr_t next, uint32_t priorities,
				   uint32_t kind)
{
	put_here(prev, next, priorities, kind, TB_CALLER(), true);
	enter_context(next);
	tb_pack_if_due();
}

#endif

/* Not atomic, and need not be: whatever interrupts this leaves the depth as it found it. */
TB_UNTRACED void tb_nest_(uint32_t type)
{
	uint32_t depth = tb_port_irq_depth();

	if (type == TB_EV_IRQ_ENTER)
		tb_port_set_irq_depth(depth + 1);
	else if (depth)
		tb_port_set_irq_depth(depth - 1);
}

TB_ENTRY_POINT void tb_put_irq_(uint32_t type, uintptr_t irq)
{
	uint32_t depth = tb_port_irq_depth();

	if (type == TB_EV_IRQ_ENTER)
		tb_port_set_irq_depth(++depth);
	else
		depth -= depth != 0;
	/* Hidden, or a port that stores 16 bits of it would cost a zero-extension. */
	__asm__("" : "+r"(depth));
	put(tb_port_context(), irq, 0, type, TB_CALLER());
	tb_port_set_irq_depth(depth);
	if (type == TB_EV_IRQ_EXIT)
		tb_pack_if_due();
}
