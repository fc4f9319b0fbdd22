/* The runtime's settings, from Kconfig. */
#ifndef TBUF_CONFIG_H
#define TBUF_CONFIG_H

#include <zephyr/kernel.h>

#define TB_RTOS 1
#define TB_HISTORY_BYTES CONFIG_TBUF_BYTES
#if CONFIG_TBUF_NAMES
#define TB_HISTORY_NAMES CONFIG_TBUF_NAMES
#endif

#ifdef CONFIG_SMP
#define TB_CPUS CONFIG_MP_MAX_NUM_CPUS
#define TB_CPU() (arch_curr_cpu()->id)
#endif

/*
 * Most hooks run under a spinlock, and so pack with interrupts masked. The others do the same, and
 * then no write is ever preempted.
 */
#define TB_PREEMPT_DISABLE() arch_irq_lock()
#define TB_PREEMPT_ENABLE(saved) arch_irq_unlock((unsigned int)(saved))

/*
 * Zephyr works its ticks out from the system timer, and a tickless kernel does so only on demand.
 * So that timer is the one clock, with 64 bits.
 */
#ifdef CONFIG_TBUF_CPU_CLOCK
#define TB_CLOCK_HZ DT_PROP_OR(DT_PATH(cpus, cpu_0), clock_frequency, 0)
#define TB_KERNEL_CLOCK() k_cycle_get_32()
#define TB_KERNEL_CLOCK_HZ sys_clock_hw_cycles_per_sec()
#else
#ifndef CONFIG_TIMER_HAS_64BIT_CYCLE_COUNTER
#define TB_ZEPHYR_WIDENS_CLOCK_ 1
#endif
#if defined(TB_ZEPHYR_WIDENS_CLOCK_) || defined(CONFIG_TBUF_COUNTER_ADDRESS)
#define TB_CLOCK() tb_zephyr_cycles_()
#else
#define TB_CLOCK() k_cycle_get_64()
#endif
#define TB_CLOCK_HZ sys_clock_hw_cycles_per_sec()
#define TB_LONGEST_SILENCE_MS 0
#endif

#endif
