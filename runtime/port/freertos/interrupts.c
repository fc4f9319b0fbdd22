/*
 * FreeRTOS's interrupt hooks, its tick, and the clocks that the default configuration takes from
 * it.
 */
#include <tbuf/freertos_port.h>

#include "../rtos/rtos.h"

volatile uint32_t tb_freertos_ticks;

#ifdef TB_RTOS_CLOCKS_

#if __has_include("freertos/FreeRTOS.h")
#include "freertos/FreeRTOS.h"
#else
#include "FreeRTOS.h"
#endif

extern volatile uint32_t tb_rtos_ticks __attribute__((alias("tb_freertos_ticks")));

TB_UNTRACED uint32_t tb_rtos_tick_hz_(void)
{
	return (uint32_t)(configTICK_RATE_HZ);
}

/*
 * Only on a Cortex-M is configCPU_CLOCK_HZ the core's rate. Other ports give their timer's there.
 */
TB_UNTRACED uint32_t tb_rtos_cpu_hz_(void)
{
#if defined(TB_RTOS_SYSTICK) && defined(configSYSTICK_CLOCK_HZ)
	return (uint32_t)(tb_arch_dwt_enable ? configCPU_CLOCK_HZ : configSYSTICK_CLOCK_HZ);
#elif defined(TB_RTOS_SYSTICK)
	return (uint32_t)(configCPU_CLOCK_HZ);
#else
	return (uint32_t)tb_arch_cycle_hz();
#endif
}

#endif

TB_UNTRACED void tb_freertos_isr_enter_(void)
{
	tb_rtos_irq_enter(tb_rtos_irq());
}

/* The interrupt that has counted a tick and not yet ended, or 0. */
static uint32_t ticking[TB_CPUS];

/* Levels are logged after the tick's exit, so that tbuf's own work is no slow interrupt. */
TB_UNTRACED void tb_freertos_isr_exit_(void)
{
	uint32_t irq = tb_rtos_irq();

	tb_rtos_irq_exit(irq);
	if (irq && irq == ticking[tb_rtos_cpu_number()]) {
		ticking[tb_rtos_cpu_number()] = 0;
		tb_rtos_log_levels();
	}
}

/* Enters the present interrupt unless its handler has, and returns whether an exit is then due. */
TB_UNTRACED bool tb_freertos_isr_imply_(void)
{
	uint32_t irq = tb_rtos_irq();

	if (tb_rtos_irq_is_open(irq))
		return false;

	tb_rtos_irq_enter(irq);
	return true;
}

/*
 * The tick that ends a tickless sleep comes before the kernel has added those that it skipped. The
 * clock waits for the whole step, since one tick for so long a time would mislead the reader.
 */
static volatile bool asleep;

/* `count` wraps at `mask`, and lies in the past while the kernel catches up. */
TB_UNTRACED void tb_freertos_count_(uint32_t count, uint32_t mask)
{
	uint32_t ahead = (count - tb_freertos_ticks) & mask;

	if (!asleep && ahead <= mask / 2)
		tb_freertos_ticks += ahead;
}

/* The wake-ups of a tick that comes again are an interrupt's, though no handler runs. */
TB_UNTRACED enum tb_freertos_tick_place_ tb_freertos_tick_begin_(bool again)
{
	if (again) {
		tb_nest_(TB_EV_IRQ_ENTER);
		return TB_FREERTOS_TICK_AGAIN_;
	}
	return tb_freertos_isr_imply_() ? TB_FREERTOS_TICK_IMPLIED_ : TB_FREERTOS_TICK_IN_HANDLER_;
}

TB_UNTRACED void tb_freertos_tick_end_(enum tb_freertos_tick_place_ place, bool preempts)
{
	if (preempts)
		tb_freertos_preempt_();
	if (place == TB_FREERTOS_TICK_AGAIN_) {
		tb_nest_(TB_EV_IRQ_EXIT);
		return;
	}

	ticking[tb_rtos_cpu_number()] = tb_rtos_irq();
	if (place == TB_FREERTOS_TICK_IMPLIED_)
		tb_freertos_isr_exit_();
}

TB_INLINE void pause_tick_timer(bool paused)
{
	(void)paused;
#if defined(TB_RTOS_SYSTICK) && !defined(TB_CLOCK)
	if (!tb_arch_dwt_enable)
		tb_arch_pause_systick(paused);
#endif
}

TB_UNTRACED void tb_freertos_sleep_(void)
{
	tb_rtos_sleep_begin();
	pause_tick_timer(true);
	asleep = true;
}

TB_UNTRACED void tb_freertos_wake_(uint32_t count, uint32_t mask)
{
	tb_freertos_ticks += (count - tb_freertos_ticks) & mask;
	asleep = false;
	pause_tick_timer(false);
	tb_rtos_sleep_end();
}
