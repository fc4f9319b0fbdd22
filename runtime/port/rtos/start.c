/* Starts the buffer for an application that does not, and holds what is known of each CPU. */
#include "rtos.h"

struct tb_rtos_cpu tb_rtos_cpus[TB_CPUS];
const void *tb_rtos_idle_threads[TB_CPUS];

TB_UNTRACED void tb_rtos_start(uint32_t flags)
{
	static uint32_t named_generation;

	(void)flags;
#if defined(TB_HISTORY_BYTES) && !defined(TB_SECTION)
	if (!tb_state.header) {
		(void)tb_start(&tb_history_buffer, flags);
#ifdef TB_RTOS_SYSTICK
		(void)tb_name_irq(TB_RTOS_SYSTICK, "SysTick");
#endif
#if defined(TB_RTOS_SYSTICK) && defined(TB_RTOS_CLOCKS_) && !defined(TB_CLOCK)
		if (!tb_arch_dwt_enable)
			(void)tb_describe("clock=SysTick");
#endif
	}
#endif

	if (tb_rtos_irq() == TB_RTOS_UNNUMBERED && named_generation != tb_state.generation) {
		named_generation = tb_state.generation;
		(void)tb_name_irq(TB_RTOS_UNNUMBERED, "unnumbered");
	}
}

TB_UNTRACED void tb_rtos_sleep_begin(void)
{
	tb_span_begin("low-power sleep");
}

TB_UNTRACED void tb_rtos_sleep_end(void)
{
	tb_span_end("low-power sleep");
}
