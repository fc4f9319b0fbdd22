/*
 * A compare-and-swap for one CPU, made of plain loads and stores with interrupts masked.
 *
 * The mask does not hold off an NMI or a fault. If such a handler swaps the same word between our
 * compare and our store, the store undoes its work. So a swap announces its word in its CPU's
 * state, a handler that swaps that word notes there what it did, and the interrupted swap then puts
 * the handler's value back. Until it has, the word may hold a stale value for a few instructions.
 * That costs a later handler one retry, and readers never take a head that has gone back.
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

/* The swap of a handler that has interrupted another swap. */
TB_INLINE bool tb_swap_nested(volatile struct tb_masked_swap *swap, volatile uint32_t *word,
			      uint32_t old, uint32_t value)
{
	volatile uint32_t *announced = swap->word;

	/* Whatever word it is: a handler that freezes the buffer may never return. */
	if (swap->overtaken)
		*announced = swap->latest;
	if (*word != old)
		return false;

	*word = value;
	if (word == announced) {
		if (!swap->overtaken)
			swap->found = old;
		swap->latest = value;
		swap->overtaken = true;
	}
	return true;
}

TB_INLINE bool tb_swap_announced(volatile struct tb_masked_swap *swap, volatile uint32_t *word,
				 uint32_t old, uint32_t value)
{
	uint32_t latest;

	if (*word != old || swap->overtaken)
		return false;
	*word = value;
	if (!swap->overtaken)
		return true;

	do {
		latest = swap->latest;
		*word = latest;
	} while (latest != swap->latest);

	/* If the handler found our value, it came after our store, and built on it. */
	return swap->found == value;
}

TB_INLINE bool tb_swap_while_masked(volatile struct tb_masked_swap *swap, volatile uint32_t *word,
				    uint32_t old, uint32_t value)
{
	bool swapped;

	if (swap->word) {
		swapped = tb_swap_nested(swap, word, old, value);
	} else {
		swap->overtaken = false;
		swap->word = word;
		swapped = tb_swap_announced(swap, word, old, value);
		swap->word = 0;
	}
	return swapped;
}

#endif
