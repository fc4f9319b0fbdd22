/*
 * The atomics of a system with one CPU, which sees its own accesses in order: only the compiler
 * needs a barrier. An architecture whose atomic instructions are missing, or do not work in all
 * memory, defines TB_ARCH_MASKS, with tb_arch_mask() and tb_arch_unmask(). In the second case it
 * also defines tb_arch_try_cas(), one attempt with those instructions.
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

#include "tb_masked_cas.h"

/*
 * An exclusive store fails after an interrupt, and every time in memory that has no exclusive
 * monitor. This many failures in a row are taken for the latter.
 */
#define TB_EXCLUSIVE_TRIES 16

bool tb_arch_cas(volatile uint32_t *word, uint32_t old, uint32_t value);

/* Weak, so that the runtime's files share one. */
__attribute__((weak)) TB_UNTRACED bool tb_arch_cas(volatile uint32_t *word, uint32_t old,
						   uint32_t value)
{
#ifdef tb_arch_try_cas
	for (unsigned int tries = TB_EXCLUSIVE_TRIES; tries; tries--) {
		if (tb_arch_try_cas(word, old, value))
			return true;
		if (*word != old)
			return false;
	}
#endif
	return tb_masked_cas(word, old, value);
}

#else

#define tb_arch_cas(pointer, old, value) __sync_bool_compare_and_swap(pointer, old, value)

#endif

#endif
