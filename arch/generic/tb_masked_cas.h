/*
 * A compare-and-swap for one CPU, made of plain loads and stores with interrupts masked.
 *
 * The mask does not hold off an NMI or a fault. If such a handler swaps the same word between our
 * compare and our store, the store undoes its work. So a swap announces its word in `tb_swap`, a
 * handler that swaps that word notes there what it did, and the interrupted swap then puts the
 * handler's value back. Until it has, the word may hold a stale value for a few instructions. That
 * costs a later handler one retry, and readers never take a head that has gone back.
 *
 * A handler that has interrupted a swap is taken not to be interrupted itself by one that traces.
 * tests/model/masked.pml restates these steps.
 */
#ifndef TB_MASKED_CAS_H
#define TB_MASKED_CAS_H

#include <tbuf/format.h>

struct tb_masked_swap {
	volatile uint32_t *word; /* of the swap in progress, or NULL */
	bool overtaken;		 /* a handler has swapped that word, and then: */
	uint32_t found;		 /* what the first such swap replaced */
	uint32_t latest;	 /* what the last one stored */
};

/* Weak, so that the runtime's files share one. */
__attribute__((weak)) volatile struct tb_masked_swap tb_swap;

/* The swap of a handler that has interrupted another swap. */
TB_INLINE bool tb_swap_nested(volatile uint32_t *word, uint32_t old, uint32_t value)
{
	volatile uint32_t *announced = tb_swap.word;

	/* Whatever word it is: a handler that freezes the buffer may never return. */
	if (tb_swap.overtaken)
		*announced = tb_swap.latest;
	if (*word != old)
		return false;

	*word = value;
	if (word == announced) {
		if (!tb_swap.overtaken)
			tb_swap.found = old;
		tb_swap.latest = value;
		tb_swap.overtaken = true;
	}
	return true;
}

TB_INLINE bool tb_swap_announced(volatile uint32_t *word, uint32_t old, uint32_t value)
{
	uint32_t latest;

	if (*word != old || tb_swap.overtaken)
		return false;
	*word = value;
	if (!tb_swap.overtaken)
		return true;

	do {
		latest = tb_swap.latest;
		*word = latest;
	} while (latest != tb_swap.latest);

	/* If the handler found our value, it came after our store, and built on it. */
	return tb_swap.found == value;
}

TB_INLINE bool tb_masked_cas(volatile uint32_t *word, uint32_t old, uint32_t value)
{
	uintptr_t mask = tb_arch_mask();
	bool swapped;

	if (tb_swap.word) {
		swapped = tb_swap_nested(word, old, value);
	} else {
		tb_swap.overtaken = false;
		tb_swap.word = word;
		swapped = tb_swap_announced(word, old, value);
		tb_swap.word = 0;
	}
	tb_arch_unmask(mask);
	return swapped;
}

#endif
