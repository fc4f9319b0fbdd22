/*
 * Numbers FreeRTOS's interrupt hooks, and keeps their entries and exits in pairs.
 *
 * A handler may have an exit hook and no entry hook, or two exits, and may nest in one that has
 * both. Nothing here masks: whatever interrupts it leaves the core's stack as it found it.
 */
#include "core.h"

#define UNNUMBERED 0xffffu

/* 0 in a task. Where that cannot be told, the kernel's word for it is taken. */
TB_INLINE uint32_t present_irq(void)
{
#if defined(TB_FREERTOS_IRQ)
	return (uint32_t)TB_FREERTOS_IRQ();
#elif defined(TB_ARCH_HAS_IRQ)
	return tb_arch_irq();
#else
	return UNNUMBERED;
#endif
}

TB_INLINE bool is_innermost(const struct tb_freertos_core *core, uint32_t irq)
{
	return core->nesting && core->irqs[core->nesting - 1] == irq;
}

TB_UNTRACED void tb_freertos_name_irqs(void)
{
	if (present_irq() == UNNUMBERED)
		(void)tb_name_irq(UNNUMBERED, "unnumbered");
}

TB_UNTRACED void tb_freertos_isr_enter_(void)
{
	struct tb_freertos_core *core = tb_freertos_here();
	uint32_t irq = present_irq();
	uint8_t level = core->nesting;

	if (!irq || level == TB_FREERTOS_MAX_NESTING)
		return;

	/* The place is claimed first, or a nested handler would take it too. */
	core->nesting = (uint8_t)(level + 1);
	core->irqs[level] = irq;
	tb_irq_enter(irq);
}

TB_UNTRACED void tb_freertos_isr_exit_(void)
{
	struct tb_freertos_core *core = tb_freertos_here();
	uint32_t irq = present_irq();

	if (!is_innermost(core, irq))
		return;

	tb_irq_exit(irq);
	core->irqs[core->nesting - 1] = 0;
	core->nesting--;
}

/* Enters the present interrupt unless its handler has, and returns whether an exit is then due. */
TB_UNTRACED bool tb_freertos_isr_imply_(void)
{
	if (is_innermost(tb_freertos_here(), present_irq()))
		return false;

	tb_freertos_isr_enter_();
	return true;
}
