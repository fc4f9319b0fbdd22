/*
 * The interrupts that are open on one CPU. On PREEMPT_RT a soft interrupt can be preempted, and
 * then stays open while other threads run. Nothing here is atomic, and need not be: whatever
 * interrupts a probe leaves the nesting as it found it.
 */
#ifndef TB_BPF_NESTING_H
#define TB_BPF_NESTING_H

#include <tbuf/format.h>

struct irq_nesting {
	uint32_t depth;
	uint32_t thread; /* that the outermost one interrupted */
};

TB_INLINE void nesting_enter(struct irq_nesting *nesting, uint32_t thread)
{
	if (!nesting->depth)
		nesting->thread = thread;
	nesting->depth++;
}

/* Only the outermost can have been preempted. */
TB_INLINE bool nesting_is_in_irq(const struct irq_nesting *nesting, uint32_t thread)
{
	return nesting->depth > 1 || (nesting->depth && nesting->thread == thread);
}

#endif
