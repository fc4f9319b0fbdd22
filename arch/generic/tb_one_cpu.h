/*
 * The atomics of a system with one CPU, which sees its own accesses in order: only the compiler
 * needs a barrier. An architecture that has no atomic instruction defines TB_ARCH_MASKS, with
 * tb_arch_mask() and tb_arch_unmask().
 */
#ifndef TB_ONE_CPU_H
#define TB_ONE_CPU_H

#include <tbuf/format.h>

#define TB_ARCH_STARTS_A_LINE

#define tb_arch_order() __atomic_signal_fence(__ATOMIC_SEQ_CST)
#define tb_arch_acquire() tb_arch_order()

#define tb_arch_load(pointer) (*(const volatile __typeof__(*(pointer)) *)(pointer))
#define tb_arch_store(pointer, value) \
	((void)(*(volatile __typeof__(*(pointer)) *)(pointer) = (value)))

#define tb_arch_load_acquire(pointer)                                      \
	__extension__({                                                    \
		__typeof__(*(pointer)) tb_loaded_ = tb_arch_load(pointer); \
		tb_arch_order();                                           \
		tb_loaded_;                                                \
	})

#define tb_arch_store_release(pointer, value) (tb_arch_order(), tb_arch_store(pointer, value))

#ifdef TB_ARCH_MASKS

TB_INLINE bool tb_arch_cas(volatile uint32_t *word, uint32_t old, uint32_t value)
{
	uintptr_t mask = tb_arch_mask();
	bool same = *word == old;

	if (same)
		*word = value;
	tb_arch_unmask(mask);
	return same;
}

#elif !defined(tb_arch_cas)

#define tb_arch_cas(pointer, old, value) __sync_bool_compare_and_swap(pointer, old, value)

#endif

#endif
