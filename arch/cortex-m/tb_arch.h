/* Cortex-M, from the M0 up: atomics, and the DWT cycle counter or else SysTick. */
#ifndef TB_ARCH_H
#define TB_ARCH_H

#include <tbuf/format.h>

#if defined(__ARM_FEATURE_LDREX) && !defined(TB_NO_EXCLUSIVES)
#define TB_ARCH_EXCLUSIVES 1
#endif

#define TB_ARCH_HAS_MASK 1

/* PRIMASK holds off neither an NMI nor a fault, which tb_masked_cas.h allows for. */
TB_INLINE uint32_t tb_arch_mask(void)
{
	uint32_t primask;

	__asm__ __volatile__("mrs %0, primask\n\tcpsid i" : "=r"(primask) : : "memory");
	return primask;
}

TB_INLINE void tb_arch_unmask(uint32_t primask)
{
	__asm__ __volatile__("msr primask, %0" : : "r"(primask) : "memory");
}

#if __ARM_ARCH_ISA_THUMB >= 2

#define TB_ARCH_HOLDS_LOWEST 1

/* Holds off the lowest priority alone, at which PendSV switches threads. */
TB_INLINE uint32_t tb_arch_hold_lowest(void)
{
	uint32_t basepri;

	__asm__ __volatile__("mrs %0, basepri\n\tmsr basepri_max, %1"
			     : "=&r"(basepri)
			     : "r"(0xffu)
			     : "memory");
	return basepri;
}

TB_INLINE void tb_arch_release_lowest(uint32_t basepri)
{
	__asm__ __volatile__("msr basepri, %0" : : "r"(basepri) : "memory");
}

#endif

#ifdef TB_ARCH_ONE_CPU

#define TB_ARCH_MASKS 1

#ifdef TB_ARCH_EXCLUSIVES

/* A Cortex-M23 subtracts only low registers. */
#if __ARM_ARCH_ISA_THUMB >= 2
#define TB_ARCH_SUBTRAHEND "r"
#else
#define TB_ARCH_SUBTRAHEND "l"
#endif

/* By hand, since the compiler's has barriers that one CPU does not need, and retries for ever. */
TB_INLINE bool tb_arch_try_cas(volatile uint32_t *word, uint32_t old, uint32_t value)
{
	uint32_t failed;

	__asm__ __volatile__(".syntax unified\n"
			     "	ldrex %0, [%1]\n"
			     "	subs %0, %0, %2\n"
			     "	cbnz %0, 1f\n"
			     "	strex %0, %3, [%1]\n"
			     "1:"
			     : "=&l"(failed)
			     : "r"(word), TB_ARCH_SUBTRAHEND(old), "r"(value)
			     : "cc", "memory");
	return !failed;
}

#define tb_arch_try_cas tb_arch_try_cas

#endif

#if __ARM_ARCH_ISA_THUMB >= 2

/* Neighbouring words in one instruction, which the compiler manages only by chance. */
#define tb_arch_load_three(first, a, b, c)                                   \
	do {                                                                 \
		register uintptr_t tb_a_ __asm__("r4");                      \
		register uintptr_t tb_b_ __asm__("r5");                      \
		register uintptr_t tb_c_ __asm__("r6");                      \
		__asm__ __volatile__("ldm %3, {r4, r5, r6}"                  \
				     : "=r"(tb_a_), "=r"(tb_b_), "=r"(tb_c_) \
				     : "r"(first)                            \
				     : "memory");                            \
		(a) = (__typeof__(a))tb_a_;                                  \
		(b) = (__typeof__(b))tb_b_;                                  \
		(c) = (__typeof__(c))tb_c_;                                  \
	} while (0)

typedef uint64_t __attribute__((may_alias)) tb_arch_pair;

#define tb_arch_store_last(first, a, last, b)                         \
	__asm__ __volatile__("strd %1, %2, %0"                        \
			     : "=m"(*(tb_arch_pair *)(void *)(first)) \
			     : "r"(a), "r"(b)                         \
			     : "memory")

#endif

#include "../generic/tb_one_cpu.h"
#elif !defined(TB_ARCH_EXCLUSIVES)
#include "../generic/tb_no_atomics.h"
#else
#include "../generic/tb_atomics.h"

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
#define TB_ARCH_CHEAP_CLOCK 1
#define TB_ARCH_HAS_IRQ 1

/* The number of the exception being handled, or 0 in a thread. */
TB_INLINE uint32_t tb_arch_irq(void)
{
	uint32_t ipsr;

	__asm__ __volatile__("mrs %0, ipsr" : "=r"(ipsr));
	return ipsr;
}

/* Each core has a SysTick of its own, and the count that is pieced together from it is for one. */
#ifdef TB_ARCH_NO_ATOMICS
#define TB_ARCH_HAS_CYCLES 0
#else
#define TB_ARCH_HAS_CYCLES 1
#endif

#define TB_ARCH_CYCLE_BITS 32u

/* QEMU has no DWT, so a test puts a model of one here. */
#ifndef TB_ARCH_REGISTER
#define TB_ARCH_REGISTER(address) (*(volatile uint32_t *)(address))
#endif

#define TB_DWT_CYCCNT TB_ARCH_REGISTER(0xe0001004u)
#define TB_DEMCR TB_ARCH_REGISTER(0xe000edfcu)
#define TB_DEMCR_TRCENA (1u << 24) /* without it the DWT stands still */

/* Starts the DWT's cycle counter. Returns whether there is one, and it counts. */
bool tb_arch_start_dwt(void);

void tb_arch_start_cycles(void);

/* TB_DEMCR_TRCENA if the DWT is the clock, and else 0. */
extern uint32_t tb_arch_dwt_enable;

/* From SysTick, or from a DWT that has to be started again. */
uint32_t tb_arch_slow_cycles(void);

/* Stops the SysTick clock while a tickless kernel changes the period, as a DWT stops in sleep. */
void tb_arch_pause_systick(bool paused);

TB_INLINE uint32_t tb_arch_cycles(void)
{
	if (__ARM_ARCH_ISA_THUMB >= 2 && __builtin_expect(!!(TB_DEMCR & tb_arch_dwt_enable), 1))
		return TB_DWT_CYCCNT;
	return tb_arch_slow_cycles();
}

/* Whether a clock made from SysTick may have missed periods, in a time that read as `cycles`. */
bool tb_arch_systick_may_lag(uint64_t cycles);

#ifndef TB_CLOCK
#define tb_arch_cycles_may_lag tb_arch_systick_may_lag
#endif

TB_INLINE uint64_t tb_arch_cycle_hz(void)
{
	return 0;
}

#endif
