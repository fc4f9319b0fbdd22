/* The swaps of several CPUs with no atomic instruction. tb_no_atomics.h has their contracts. */
#include "../../state.h"

#if TB_ARCH_NO_ATOMICS

/* A holder keeps the lock for one swap, with interrupts masked. Each count outlasts that. */
#define WRITER_TRIES 64
#define NESTED_TRIES 1024

enum outcome {
	SWAPPED,
	DIFFERED,
	LOCK_TAKEN,
};

/* With interrupts masked. The fences make it acquire and release. */
static TB_UNTRACED bool swap_here(volatile uint32_t *word, uint32_t old, uint32_t value)
{
	bool swapped;

	tb_arch_order();
	swapped = tb_swap_while_masked(&tb_port_here()->swap, word, old, value);
	tb_arch_order();
	return swapped;
}

TB_UNTRACED bool tb_arch_cas_on(unsigned int cpu, volatile uint32_t *word, uint32_t old,
				uint32_t value)
{
	uintptr_t mask = tb_arch_mask();
	bool swapped = tb_port_cpu() == cpu && swap_here(word, old, value);

	tb_arch_unmask(mask);
	return swapped;
}

/*
 * An NMI may interrupt this function, and cannot tell whether it had got the lock by then. If the
 * lock stays taken it had, and the NMI swaps under it.
 */
static TB_UNTRACED enum outcome try_under_lock(volatile uint32_t *word, uint32_t old,
					       uint32_t value)
{
	uintptr_t mask = tb_arch_mask();
	volatile bool *locking = &tb_port_here()->locking;
	enum outcome outcome = LOCK_TAKEN;
	bool nested = *locking;
	bool locked = false;

	*locking = true;
	tb_arch_order();
	for (unsigned int tries = nested ? NESTED_TRIES : 1; tries && !locked; tries--)
		locked = TB_SPIN_TRYLOCK();

	if (locked || nested)
		outcome = swap_here(word, old, value) ? SWAPPED : DIFFERED;
	if (locked)
		TB_SPIN_UNLOCK();
	tb_arch_order();
	*locking = nested;
	tb_arch_unmask(mask);
	return outcome;
}

TB_UNTRACED bool tb_arch_cas(volatile uint32_t *word, uint32_t old, uint32_t value)
{
	enum outcome outcome;

	do
		outcome = try_under_lock(word, old, value);
	while (outcome == LOCK_TAKEN);
	return outcome == SWAPPED;
}

TB_UNTRACED bool tb_arch_cas_or_give_up(volatile uint32_t *word, uint32_t old, uint32_t value)
{
	enum outcome outcome = LOCK_TAKEN;

	for (unsigned int tries = WRITER_TRIES; tries && outcome == LOCK_TAKEN; tries--)
		outcome = try_under_lock(word, old, value);
	return outcome == SWAPPED;
}

/* A handler that comes between the first test and the store has let go again when it returns. */
TB_UNTRACED bool tb_arch_try_claim(uint32_t *word)
{
	volatile uint8_t *claims = (volatile uint8_t *)word;
	unsigned int cpu = tb_port_cpu();
	unsigned int claimants = 0;

	if (cpu >= sizeof(*word) || claims[cpu])
		return false;

	claims[cpu] = 1;
	tb_arch_order(); /* of two that get here, at least one sees the other's byte */
	for (size_t i = 0; i < sizeof(*word); i++)
		claimants += claims[i];
	tb_arch_order();

	if (claimants > 1)
		claims[cpu] = 0;
	return claimants == 1;
}

TB_UNTRACED void tb_arch_end_claim(uint32_t *word)
{
	tb_arch_order();
	((volatile uint8_t *)word)[tb_port_cpu()] = 0;
}

#endif
