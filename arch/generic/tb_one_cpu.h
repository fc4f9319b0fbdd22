/*
 * The atomics of a system with one CPU, which sees its own accesses in order: only the compiler
 * needs a barrier. An architecture whose atomic instructions are missing, or do not work in all
 * memory, defines TB_ARCH_MASKS, with tb_arch_mask() and tb_arch_unmask(). In the second case it
 * also defines tb_arch_try_cas(), one attempt with those instructions.
 */
#ifndef TB_ONE_CPU_H
#define TB_ONE_CPU_H

#include <tbuf/format.h>

#include "tb_plain_access.h"

#define TB_ARCH_STARTS_A_LINE

#define tb_arch_order() __atomic_signal_fence(__ATOMIC_SEQ_CST)

#ifdef TB_ARCH_MASKS

#include "tb_masked_cas.h"

/*
 * An exclusive store fails after an interrupt, and every time in memory that has no exclusive
 * monitor. This many failures in a row are taken for the latter.
 */
#define TB_EXCLUSIVE_TRIES 16

bool tb_arch_cas(volatile uint32_t *word, uint32_t old, uint32_t value);

/* Weak, so that the runtime's files share one of each. */
__attribute__((weak)) volatile struct tb_masked_swap tb_swap;

__attribute__((weak)) TB_UNTRACED bool tb_arch_cas(volatile uint32_t *word, uint32_t old,
						   uint32_t value)
{
	uintptr_t mask;
	bool swapped;

#ifdef tb_arch_try_cas
	for (unsigned int tries = TB_EXCLUSIVE_TRIES; tries; tries--) {
		if (tb_arch_try_cas(word, old, value))
			return true;
		if (*word != old)
			return false;
	}
#endif
	mask = tb_arch_mask();
	swapped = tb_swap_while_masked(&tb_swap, word, old, value);
	tb_arch_unmask(mask);
	return swapped;
}

#else

#define tb_arch_cas(pointer, old, value) __sync_bool_compare_and_swap(pointer, old, value)

#endif

#endif
