/* The bare-metal port's hooks: the macros of tbuf_config.h, with a default for each. */
#ifndef TB_PORT_H
#define TB_PORT_H

#include <tbuf/baremetal.h>

#if TB_CPUS == 1
#define TB_ARCH_ONE_CPU 1
#elif !defined(TB_CPU)
#error "tbuf_config.h: with TB_CPUS above 1, define TB_CPU() to give the present CPU"
#endif

#include "tb_arch.h"

#if !defined(TB_CLOCK) && !TB_ARCH_HAS_CYCLES
#error "tbuf_config.h: tbuf knows no cycle counter on this CPU, so define TB_CLOCK()"
#endif

#if !defined(TB_CLOCK) && defined(tb_arch_cycles_are_readable)
#define tb_port_clock_is_readable tb_arch_cycles_are_readable
#endif

#ifdef TB_ARCH_NO_ATOMICS
#if !defined(TB_SPIN_TRYLOCK) || !defined(TB_SPIN_UNLOCK)
#error "tbuf_config.h: these CPUs have no atomic instruction, so define TB_SPIN_TRYLOCK() and TB_SPIN_UNLOCK()"
#elif TB_CPUS > 4
#error "tbuf_config.h: with no atomic instruction, TB_CPUS is at most 4"
#endif
#endif

#if defined(TB_KERNEL_CLOCK) != defined(TB_KERNEL_CLOCK_HZ)
#error "tbuf_config.h: define both TB_KERNEL_CLOCK() and TB_KERNEL_CLOCK_HZ, or neither"
#endif

#if defined(TB_COUNTER_0) != defined(TB_COUNTER_0_NAME) || \
	defined(TB_COUNTER_1) != defined(TB_COUNTER_1_NAME)
#error "tbuf_config.h: define TB_COUNTER_0() with TB_COUNTER_0_NAME, and TB_COUNTER_1() with TB_COUNTER_1_NAME"
#endif

#ifdef TB_SMALL
#define TB_PORT_FAST_PATH 0
#endif

#define TB_PORT_CPU_ALIGN (TB_CPUS > 1 ? TB_REGION_ALIGN : sizeof(uintptr_t))

struct tb_port_cpu_state {
	uintptr_t context;
	union {
		struct {
			uint16_t irq_depth;
			uint16_t masked_depth;
		};
		uint32_t nesting;
	};
#ifdef TB_ARCH_NO_ATOMICS
	struct tb_masked_swap swap;
	bool locking; /* it is taking, holding or giving up the user's lock */
#endif
} __attribute__((aligned(TB_PORT_CPU_ALIGN)));

/* With several CPUs, the last is shared by those that have no ring. */
#define TB_PORT_CPU_STATES (TB_CPUS > 1 ? TB_CPUS + 1 : 1)

extern struct tb_port_cpu_state tb_port_cpus[TB_PORT_CPU_STATES];

TB_INLINE unsigned int tb_port_cpu(void)
{
#if TB_CPUS > 1
	return (unsigned int)TB_CPU();
#else
	return 0;
#endif
}

TB_INLINE struct tb_port_cpu_state *tb_port_here(void)
{
	unsigned int cpu = tb_port_cpu();

	return &tb_port_cpus[cpu < TB_CPUS ? cpu : TB_PORT_CPU_STATES - 1];
}

TB_INLINE uint64_t tb_port_tsc(void)
{
#ifdef TB_CLOCK
	/* By its size, so that a signed 32-bit clock is not extended. */
	return sizeof(TB_CLOCK()) <= sizeof(uint32_t) ? (uint32_t)TB_CLOCK() : (uint64_t)TB_CLOCK();
#else
	return tb_arch_cycles();
#endif
}

TB_INLINE uint32_t tb_port_kclock(void)
{
#ifdef TB_KERNEL_CLOCK
	return (uint32_t)TB_KERNEL_CLOCK();
#else
	return 0;
#endif
}

/* A thread that moves between finding its CPU and the load has read another's, and looks again. */
TB_INLINE uintptr_t tb_port_context(void)
{
#ifdef TB_CONTEXT
	return (uintptr_t)TB_CONTEXT();
#else
	struct tb_port_cpu_state *here;
	uintptr_t context;

	do {
		here = tb_port_here();
		context = tb_arch_load(&here->context);
	} while (here != tb_port_here());
	return context;
#endif
}

TB_INLINE void tb_port_set_context(uintptr_t thread)
{
#ifdef TB_CONTEXT
	(void)thread;
#else
	tb_port_here()->context = thread;
#endif
}

/* A plain load, since GCC extends a volatile half-word once more. Interrupts restore the depth. */
TB_INLINE uint32_t tb_port_irq_depth(void)
{
	struct tb_port_cpu_state *here;
	uint32_t depth;

	do {
		here = tb_port_here();
		depth = here->irq_depth;
		if (TB_CPUS > 1)
			__asm__ __volatile__("" : "+r"(depth));
	} while (here != tb_port_here());
	return depth;
}

TB_INLINE void tb_port_set_irq_depth(uint32_t depth)
{
	uint16_t *stored = &tb_port_here()->irq_depth;

	*stored = (uint16_t)depth;
	/* Hidden, or the compiler would narrow `depth` in a register for the next load. */
	__asm__("" : "+m"(*stored));
}

#if defined(tb_arch_local_cas) && (TB_CPUS == 1 || defined(TB_NO_MIGRATION))
#define tb_port_swap_head(cpu, ring, old, value) tb_arch_local_cas(&(ring)->head, old, value)
#endif

#if defined(TB_COUNTER_0) || defined(TB_COUNTER_1)
#include "tb_fixed_counters.h"
#endif

#define TB_PORT_MOST_CPUS TB_CPUS
#define tb_port_masked_depth() (&tb_port_here()->masked_depth)
#define tb_port_end_nesting() ((void)(tb_port_here()->nesting = 0))

#ifdef TB_HISTORY_BYTES

#ifndef TB_HISTORY_NAMES
#define TB_HISTORY_NAMES TB_PLAN_NAMES_(TB_HISTORY_BYTES)
#endif
#ifndef TB_HISTORY_STRING_BYTES
#define TB_HISTORY_STRING_BYTES TB_PLAN_STRING_BYTES_(TB_HISTORY_BYTES)
#endif
#ifndef TB_HISTORY_STATES
#define TB_HISTORY_STATES 1
#endif
#ifndef TB_HISTORY_SLOTS
#define TB_HISTORY_SLOTS TB_PLAN_SLOTS_((TB_HISTORY_BYTES) / TB_CPUS)
#endif

enum {
	TB_PORT_HISTORY_BYTES = TB_PLAN_HISTORY_BYTES_(TB_HISTORY_BYTES, TB_CPUS, TB_HISTORY_SLOTS,
						       TB_HISTORY_NAMES, TB_HISTORY_STRING_BYTES),
	TB_PORT_KEPT_BYTES =
		TB_CPUS == 1 && TB_HISTORY_STATES ? TB_KEPT_BYTES_(TB_HISTORY_NAMES) : 0,
	TB_PORT_SITES = TB_PLAN_SITES_((TB_HISTORY_BYTES) / TB_CPUS),
	TB_PORT_BLOCK_ROOM =
		TB_PLAN_BLOCK_ROOM_(TB_PORT_HISTORY_BYTES, TB_PORT_KEPT_BYTES, TB_PORT_SITES),
	TB_PORT_BLOCKS = TB_PORT_BLOCK_ROOM > 0 ? TB_PLAN_BLOCKS_(TB_PORT_BLOCK_ROOM) : 1,
};

#define TB_PORT_PACKERS TB_CPUS
#define TB_PORT_HISTORY                                                                       \
	((struct tb_history_plan_){ TB_PORT_HISTORY_BYTES, TB_PORT_KEPT_BYTES, TB_PORT_SITES, \
				    TB_PORT_BLOCKS, TB_PORT_BLOCK_ROOM / TB_PORT_BLOCKS / 4 * 4 })

#if defined(TB_PREEMPT_DISABLE)
#define TB_PORT_HOLD_MASKS 0
#define tb_port_hold() ((uintptr_t)TB_PREEMPT_DISABLE())
#define tb_port_release(held) ((void)(held), TB_PREEMPT_ENABLE(held))
#elif defined(TB_ARCH_HOLDS_LOWEST)
#define TB_PORT_HOLD_MASKS 0
#define tb_port_hold tb_arch_hold_lowest
#define tb_port_release tb_arch_release_lowest
#elif defined(TB_ARCH_HAS_MASK)
#define TB_PORT_HOLD_MASKS 1
#define tb_port_hold tb_arch_mask
#define tb_port_release tb_arch_unmask
#else
#error "tbuf_config.h: on this CPU the history needs TB_PREEMPT_DISABLE() and TB_PREEMPT_ENABLE()"
#endif

#endif

#define tb_port_stale(tsc) false
#define tb_port_refresh() ((void)0)

#ifdef TB_CLEAN_CACHE
#define tb_port_publish(start, bytes) TB_CLEAN_CACHE(start, bytes)
#else
#define tb_port_publish(start, bytes) ((void)0)
#endif

#endif
