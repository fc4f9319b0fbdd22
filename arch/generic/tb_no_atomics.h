/*
 * Several CPUs that share memory and have no atomic instruction, as the RP2040's two do. Loads and
 * stores are ordered by fences. How a word is swapped depends on who else swaps it:
 *
 *   a ring's head and drops   only that ring's CPU, so masking interrupts is enough
 *   a packer's lock           nobody: each CPU has a byte of it, and gives way if another's is set
 *   tables, the control word  any CPU, under the one lock that the user supplies
 *
 * So only a call that changes a table or the control word waits for another CPU, and then for one
 * swap. runtime/port/baremetal/swap.c has these functions. The architecture gives tb_arch_mask().
 */
#ifndef TB_NO_ATOMICS_H
#define TB_NO_ATOMICS_H

#include "tb_masked_cas.h"
#include "tb_plain_access.h"

#define TB_ARCH_NO_ATOMICS 1
#define TB_ARCH_STARTS_A_LINE

#define tb_arch_order() __atomic_thread_fence(__ATOMIC_SEQ_CST)

/* Waits for the lock. */
bool tb_arch_cas(volatile uint32_t *word, uint32_t old, uint32_t value);

/* For the write path: it also fails if the lock is not free within a few tries. */
bool tb_arch_cas_or_give_up(volatile uint32_t *word, uint32_t old, uint32_t value);

/* For a word that only `cpu` swaps. It also fails if the caller has since moved to another CPU. */
bool tb_arch_cas_on(unsigned int cpu, volatile uint32_t *word, uint32_t old, uint32_t value);

/*
 * A lock that nobody waits for, in a word that is 0 while it is free. Two CPUs that try at once may
 * both fail. The holder must stay on its CPU.
 */
bool tb_arch_try_claim(uint32_t *word);
void tb_arch_end_claim(uint32_t *word);

#endif
