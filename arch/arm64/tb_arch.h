/* AArch64: the generic timer's virtual counter, which all CPUs share and which runs in sleep. */
#ifndef TB_ARCH_H
#define TB_ARCH_H

#include "../generic/tb_atomics.h"

/* One attempt to store what `*word` holds, by an exclusive load and store. */
TB_INLINE bool tb_arch_try_exclusive(volatile uint32_t *word)
{
	uint32_t value, failed;

	__asm__ __volatile__("ldxr %w0, [%2]\n\tstxr %w1, %w0, [%2]"
			     : "=&r"(value), "=&r"(failed)
			     : "r"(word)
			     : "memory");
	return !failed;
}

#define tb_arch_try_exclusive tb_arch_try_exclusive

#define tb_arch_prefetch_to_write(address) __builtin_prefetch(address, 1)

#define TB_ARCH_HAS_MASK 1

TB_INLINE uintptr_t tb_arch_mask(void)
{
	uintptr_t daif;

	__asm__ __volatile__("mrs %0, daif\n\tmsr daifset, #2" : "=r"(daif) : : "memory");
	return daif;
}

TB_INLINE void tb_arch_unmask(uintptr_t daif)
{
	__asm__ __volatile__("msr daif, %0" : : "r"(daif) : "memory");
}

#define TB_ARCH_HAS_CYCLES 1
#define TB_ARCH_CYCLE_BITS 64u

#define TB_SYSREG_READ(name)                                              \
	__extension__({                                                   \
		uint64_t tb_sysreg_;                                      \
		__asm__ __volatile__("mrs %0, " name : "=r"(tb_sysreg_)); \
		tb_sysreg_;                                               \
	})

/*
 * Without the barrier the counter may be read long before the ring's head is. With it, readings on
 * one CPU are in program order, which is all that nested and preempted writers need. It does not
 * wait for the load of the head, nor hold the swap back, so a thread that has moved to another CPU
 * in mid-write can step back a little, as on x86. The reader clamps that.
 */
TB_INLINE uint64_t tb_arch_cycles(void)
{
	__asm__ __volatile__("isb" : : : "memory");
	return TB_SYSREG_READ("cntvct_el0");
}

TB_INLINE void tb_arch_start_cycles(void)
{
}

TB_INLINE uint64_t tb_arch_cycle_hz(void)
{
	return (uint32_t)TB_SYSREG_READ("cntfrq_el0");
}

#endif
