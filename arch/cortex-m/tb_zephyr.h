/* Cortex-M under Zephyr: an interrupt's number is its exception's. */
#ifndef TB_ZEPHYR_H
#define TB_ZEPHYR_H

#include <cmsis_core.h>

/*
 * The interrupt being handled, or 0 if it is not to be traced. One of zero latency must not be
 * slowed, and would break into the system timer's driver, whose lock does not hold it off.
 */
TB_INLINE uint32_t tb_zephyr_irq(void)
{
	uint32_t irq = tb_arch_irq();

	if (IS_ENABLED(CONFIG_ZERO_LATENCY_IRQS) &&
	    NVIC_GetPriority((IRQn_Type)((int32_t)irq - 16)) < _IRQ_PRIO_OFFSET)
		return 0;
	return irq;
}

#define tb_zephyr_name_irqs() ((void)0)

#endif
