/* x86, 32 and 64 bit: the time-stamp counter and the performance counters. */
#ifndef TB_ARCH_H
#define TB_ARCH_H

#include "../generic/tb_atomics.h"

/* By name, since without -mprfchw the compiler fetches to read. A 32-bit CPU may fault on it. */
#ifdef __x86_64__
#define tb_arch_prefetch_to_write(address) __asm__("prefetchw %0" : : "m"(*(address)))
#endif

/*
 * A swap that is atomic on this CPU alone: no interrupt or NMI can split one instruction. Even when
 * it fails it stores what it has found, so no other CPU may store to the word.
 */
TB_INLINE bool tb_arch_local_cas(volatile void *word, uintptr_t old, uintptr_t value)
{
	bool swapped;

	__asm__ __volatile__("cmpxchg %3, %1"
			     : "=@ccz"(swapped), "+m"(*(volatile uintptr_t *)word), "+a"(old)
			     : "r"(value)
			     : "memory");
	return swapped;
}

#define tb_arch_local_cas tb_arch_local_cas

#define TB_ARCH_HAS_MASK 1

/* Bare metal only. */
TB_INLINE uintptr_t tb_arch_mask(void)
{
#ifdef __x86_64__
	uintptr_t flags = __builtin_ia32_readeflags_u64();
#else
	uintptr_t flags = __builtin_ia32_readeflags_u32();
#endif

	__asm__ __volatile__("cli" : : : "memory");
	return flags & 0x200; /* IF */
}

TB_INLINE void tb_arch_unmask(uintptr_t enabled)
{
	if (enabled)
		__asm__ __volatile__("sti" : : : "memory");
}

#define TB_ARCH_HAS_CYCLES 1
#define TB_ARCH_CYCLE_BITS 64u
#define TB_ARCH_CLOCKSOURCE "tsc"   /* what Linux calls this counter */
#define TB_ARCH_HAS_USER_COUNTERS 1 /* tb_arch_counter() can work in user mode */

/*
 * Not fenced: a fence would double the cost of an event, and the reader clamps the rare step back.
 */
TB_INLINE uint64_t tb_arch_cycles(void)
{
	return __builtin_ia32_rdtsc();
}

TB_INLINE void tb_arch_start_cycles(void)
{
}

/* What CPUID says of the rate, or 0. Bare metal only. */
uint64_t tb_arch_cycle_hz(void);

/* Faults if the counter does not exist, or if user mode may not read it. */
TB_INLINE uint64_t tb_arch_counter(uint32_t selector)
{
	uint32_t low;
	uint32_t high;

	__asm__ __volatile__("rdpmc" : "=a"(low), "=d"(high) : "c"(selector));
	return (uint64_t)high << 32 | low;
}

#endif
