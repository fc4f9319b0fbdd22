/* The tracing calls for heaps and stacks, in TB_CLASS_MEMORY. "tbuf.h" includes this file. */
#ifndef TBUF_MEMORY_H
#define TBUF_MEMORY_H

#include "tbuf.h"

#ifdef __cplusplus
extern "C" {
#endif

/*
 * `heap` is an id that tb_name_object() names. Call both while the block is yours: after it is
 * allocated, and before it is freed. A null `address` is an allocation that failed, and a free that
 * records nothing. A realloc is a free and an allocation.
 */
#define tb_alloc(heap, address, bytes) tb_alloc_at(0, heap, address, bytes)
#define tb_free(heap, address) tb_free_at(0, heap, address)

/* The same from inside an allocator; see TB_RETURN_ADDRESS(). */
#define tb_alloc_at(ip, heap, address, bytes)                                      \
	do {                                                                       \
		TB_CHECK_ID_(heap);                                                \
		TB_CHECK_ID_(address);                                             \
		TB_CALL_OR_(TB_CLASS_MEMORY,                                       \
			    tb_put_alloc_((uintptr_t)(heap), (uintptr_t)(address), \
					  (size_t)(bytes), (uintptr_t)(ip)),       \
			    (void)0);                                              \
	} while (0)

#define tb_free_at(ip, heap, address)                                                  \
	do {                                                                           \
		TB_CHECK_ID_(heap);                                                    \
		TB_CHECK_ID_(address);                                                 \
		if (tb_enabled(TB_CLASS_MEMORY)) {                                     \
			uintptr_t tb_address_ = (uintptr_t)(address);                  \
			if (tb_address_)                                               \
				tb_put_at_(TB_EV_FREE, (uintptr_t)(heap), tb_address_, \
					   (uintptr_t)(ip));                           \
			TB_NO_TAIL_CALL_();                                            \
		}                                                                      \
	} while (0)

/*
 * The bytes of `heap` that are in use now, so that a trace which began later than the heap knows
 * its level. A `capacity` of 0 saves a slot, and readers then keep the last one, if any.
 */
#define tb_heap_usage(heap, used, capacity) \
	TB_LEVEL_(TB_CLASS_MEMORY, tb_put_heap_usage_, TB_EV_HEAP_USAGE, heap, used, capacity)

/* The bytes of `thread`'s stack that are free: now, or at its fullest. A size of 0 is unknown. */
#define tb_stack_free(thread, free_bytes, size_bytes) \
	TB_LEVEL_(TB_CLASS_MEMORY, tb_put_level_, TB_EV_STACK_FREE, thread, free_bytes, size_bytes)

/* Internal: what the macros above are made of. */

void tb_put_alloc_(uintptr_t heap, uintptr_t address, size_t bytes, uintptr_t ip);
void tb_put_heap_usage_(uint32_t kind, uintptr_t heap, size_t used, size_t capacity);

#ifdef __cplusplus
}
#endif

#endif
