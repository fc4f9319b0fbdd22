/*
 * Keeps the entries and exits of interrupts in pairs, at any depth.
 *
 * A handler may have an exit hook and no entry hook, or two exits, and may nest in one that has
 * both. So each CPU has the set of the numbers that are open. Nothing here masks: a handler that
 * interrupts a change of the set has undone its own change when it returns.
 */
#include "rtos.h"

TB_INLINE volatile uint32_t *irq_word(struct tb_rtos_cpu *cpu, uint32_t irq)
{
	return &cpu->open[irq / 32 % TB_RTOS_IRQ_WORDS];
}

TB_INLINE uint32_t irq_bit(uint32_t irq)
{
	return 1u << irq % 32;
}

TB_UNTRACED bool tb_rtos_irq_is_open(uint32_t irq)
{
	return irq && (*irq_word(tb_rtos_here(), irq) & irq_bit(irq));
}

TB_UNTRACED void tb_rtos_irq_enter(uint32_t irq)
{
	struct tb_rtos_cpu *cpu = tb_rtos_here();
	volatile uint32_t *word = irq_word(cpu, irq);
	uint32_t open = *word;

	if (!irq)
		return;

#if defined(TB_RTOS_CLOCKS_) && defined(TB_RTOS_SYSTICK) && !defined(TB_CLOCK)
	if (irq == TB_RTOS_SYSTICK)
		tb_systick();
#endif

	/* The count goes first, so that a switch which never returns here still clears the set. */
	cpu->nesting++;
	if (open & irq_bit(irq))
		cpu->repeats++;
	*word = open | irq_bit(irq);
	tb_irq_enter(irq);
}

TB_UNTRACED void tb_rtos_irq_exit(uint32_t irq)
{
	struct tb_rtos_cpu *cpu = tb_rtos_here();
	volatile uint32_t *word = irq_word(cpu, irq);

	if (!irq || !(*word & irq_bit(irq)))
		return;

	tb_irq_exit(irq);
	if (cpu->repeats)
		cpu->repeats--;
	else
		*word &= ~irq_bit(irq);
	cpu->nesting--;
}

TB_ENTRY_POINT void tb_rtos_switch_slowly(uintptr_t prev, uintptr_t next, uint32_t priorities,
					  uint32_t kind)
{
	struct tb_rtos_cpu *cpu = tb_rtos_here();

	for (unsigned int i = 0; i < TB_RTOS_IRQ_WORDS; i++)
		cpu->open[i] = 0;
	cpu->repeats = 0;
	cpu->nesting = 0;

	TB_CALL_OR_(TB_CLASS_SCHED, tb_put_switch_(prev, next, priorities, kind),
		    tb_set_context(next));
}
