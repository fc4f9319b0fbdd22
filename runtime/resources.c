/* The entry points of the events about heaps, stacks and the depths of queues. */
#include "ring.h"

#define HEAP_WORDS 3u

TB_ENTRY_POINT void tb_put_alloc_(uintptr_t heap, uintptr_t address, size_t bytes, uintptr_t ip)
{
	const uint64_t words[HEAP_WORDS] = { heap, address, bytes };

	tb_ring_write(TB_EV_ALLOC, words, HEAP_WORDS, ip ? ip : TB_CALLER(), NULL);
}

TB_ENTRY_POINT void tb_put_heap_usage_(uint32_t kind, uintptr_t heap, size_t used, size_t capacity)
{
	const uint64_t words[HEAP_WORDS] = { heap, used, capacity };

	tb_ring_write(kind, words, HEAP_WORDS, TB_CALLER(), NULL);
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
