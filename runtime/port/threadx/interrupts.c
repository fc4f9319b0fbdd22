/* ThreadX's interrupts, its tick, which is the kernel clock, and its low-power sleep. */
#include "kernel.h"

void tb_threadx_assemble_the_tick_with_include_tbuf_threadx_h_(void);
void _tx_timer_interrupt(void);

static ULONG counted_ticks; /* the kernel's count, when the kernel clock last followed it */

#ifdef TB_RTOS_CLOCKS_

/* CMSIS has this. Without it the reader measures the rate against the tick. */
extern uint32_t SystemCoreClock __attribute__((weak));

volatile uint32_t tb_rtos_ticks;

TB_UNTRACED uint32_t tb_rtos_tick_hz_(void)
{
	return TX_TIMER_TICKS_PER_SECOND;
}

TB_UNTRACED uint32_t tb_rtos_cpu_hz_(void)
{
	return &SystemCoreClock ? SystemCoreClock : 0;
}

#endif

TB_UNTRACED bool tb_threadx_count_ticks(void)
{
	ULONG passed = _tx_timer_system_clock - counted_ticks;

	counted_ticks += passed;
#ifdef TB_RTOS_CLOCKS_
	tb_rtos_ticks += (uint32_t)passed;
#endif
	return passed;
}

/* tx_time_set() moves the kernel's count, and must not move the kernel clock. */
TB_UNTRACED void tb_threadx_time_set_(uintptr_t ticks)
{
	(void)tb_threadx_count_ticks();
	counted_ticks = (ULONG)ticks;
}

TB_UNTRACED void _tx_execution_isr_enter(void)
{
	tb_rtos_irq_enter(tb_rtos_irq());
}

TB_UNTRACED void _tx_execution_isr_exit(void)
{
	TX_INTERRUPT_SAVE_AREA
	bool has_ticked;

	TX_DISABLE
	has_ticked = tb_threadx_count_ticks();
	TX_RESTORE

	/* Levels come after the exit, so that tbuf's own work is no slow interrupt. */
	tb_rtos_irq_exit(tb_rtos_irq());
	if (has_ticked)
		tb_rtos_log_levels();

	TX_DISABLE
	if (!tb_rtos_here()->nesting)
		tb_threadx_after_irq();
	TX_RESTORE
}

TB_UNTRACED bool tb_threadx_enter_unhooked_irq(void)
{
	uint32_t irq = tb_rtos_irq();

	if (_tx_thread_system_state >= TX_INITIALIZE_IN_PROGRESS || !irq ||
	    tb_rtos_irq_is_open(irq))
		return false;

	tb_rtos_irq_enter(irq);
	return true;
}

#ifndef TX_NO_TIMER

/*
 * The tick's handler comes here unless it was assembled with the header, which enables its hooks.
 */
TB_UNTRACED void _tx_timer_interrupt(void)
{
	bool implied = imply_irq();

	tb_threadx_assemble_the_tick_with_include_tbuf_threadx_h_();
	end_implied_irq(implied);
}

#endif

#ifdef TX_LOW_POWER

void tx_low_power_enter(void);
void tx_low_power_exit(void);
void tb_threadx_low_power_enter_(void);
void tb_threadx_low_power_exit_(void);

/* The idle loop calls these two with interrupts masked. */
TB_UNTRACED void tb_threadx_low_power_enter_(void)
{
	tb_rtos_sleep_begin();
	tx_low_power_enter();
}

TB_UNTRACED void tb_threadx_low_power_exit_(void)
{
	tx_low_power_exit();
	(void)tb_threadx_count_ticks();
	tb_rtos_sleep_end();
}

#endif
