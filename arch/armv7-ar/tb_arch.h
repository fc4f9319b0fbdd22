/*
 * Armv7-A and Armv7-R, in Arm or Thumb state and a privileged mode: atomics, and the PMU's cycle
 * counter.
 */
#ifndef TB_ARCH_H
#define TB_ARCH_H

#include <tbuf/format.h>

#define TB_CPSR_I 0x80u

#define TB_ARCH_HAS_MASK 1

/* An FIQ stays on, and is like an NMI to tb_masked_cas.h. */
TB_INLINE uintptr_t tb_arch_mask(void)
{
	uintptr_t cpsr;

	__asm__ __volatile__("mrs %0, cpsr\n\tcpsid i" : "=r"(cpsr) : : "memory");
	return cpsr;
}

TB_INLINE void tb_arch_unmask(uintptr_t cpsr)
{
	if (!(cpsr & TB_CPSR_I))
		__asm__ __volatile__("cpsie i" : : : "memory");
}

/*
 * Ends a swap that found another value. An exception's return need not clear the monitor here, so
 * a handler that left it set would let the stale store of the swap that it interrupted succeed.
 */
TB_INLINE bool tb_arch_abandon_swap(void)
{
	__asm__ __volatile__("clrex" : : : "memory");
	return false;
}

#ifdef TB_ARCH_ONE_CPU

#define TB_ARCH_MASKS 1

#ifndef TB_NO_EXCLUSIVES

/* By hand, since the compiler's has barriers that one CPU does not need, and retries for ever. */
TB_INLINE bool tb_arch_try_cas(volatile uint32_t *word, uint32_t old, uint32_t value)
{
	uint32_t differs;

	__asm__ __volatile__("	ldrex %0, [%1]\n"
			     "	subs %0, %0, %2\n"
			     "	it eq\n"
			     "	strexeq %0, %3, [%1]"
			     : "=&r"(differs)
			     : "r"(word), "r"(old), "r"(value)
			     : "cc", "memory");
	return __builtin_expect(!differs, 1) || tb_arch_abandon_swap();
}

#define tb_arch_try_cas tb_arch_try_cas

#endif

#include "../generic/tb_one_cpu.h"
#elif defined(TB_NO_EXCLUSIVES)
#include "../generic/tb_no_atomics.h"
#else
#include "../generic/tb_atomics.h"

#undef tb_arch_cas
#define tb_arch_cas(pointer, old, value) \
	(__sync_bool_compare_and_swap(pointer, old, value) || tb_arch_abandon_swap())

/* One attempt to store what `*word` holds, by an exclusive load and store. */
TB_INLINE bool tb_arch_try_exclusive(volatile uint32_t *word)
{
	uint32_t value, failed;

	__asm__ __volatile__("ldrex %0, [%2]\n\tstrex %1, %0, [%2]"
			     : "=&r"(value), "=&r"(failed)
			     : "r"(word)
			     : "memory");
	return !failed;
}

#define tb_arch_try_exclusive tb_arch_try_exclusive

#endif

#define TB_ARCH_LOADS_MANY 1 /* ldm */

/* A system register is named by its CRn, CRm and opc2. */
#define TB_CP15_READ(name)                                                      \
	__extension__({                                                         \
		uint32_t tb_cp15_;                                              \
		__asm__ __volatile__("mrc p15, 0, %0, " name : "=r"(tb_cp15_)); \
		tb_cp15_;                                                       \
	})

#define TB_PMCCNTR "c9, c13, 0"

/* Each CPU's PMCCNTR starts and stops by itself, so it is a clock only where there is one CPU. */
#ifdef TB_ARCH_ONE_CPU
#define TB_ARCH_HAS_CYCLES 1
#else
#define TB_ARCH_HAS_CYCLES 0
#endif

#define TB_ARCH_CYCLE_BITS 32u

void tb_arch_start_cycles(void);

TB_INLINE uint32_t tb_arch_cycles(void)
{
	return TB_CP15_READ(TB_PMCCNTR);
}

TB_INLINE uint64_t tb_arch_cycle_hz(void)
{
	return 0;
}

/*
 * The generic timer's virtual count, which all CPUs share. The Cortex-A7, A15 and A17 have it.
 * Without the barrier it may be read long before the ring's head is.
 */
TB_INLINE uint64_t tb_arch_time(void)
{
	uint32_t low, high;

	__asm__ __volatile__("isb\n\tmrrc p15, 1, %0, %1, c14"
			     : "=r"(low), "=r"(high)
			     :
			     : "memory");
	return (uint64_t)high << 32 | low;
}

#endif
