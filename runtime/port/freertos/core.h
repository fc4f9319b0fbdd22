/* What the FreeRTOS hooks remember about each core, from one hook to the next. */
#ifndef TB_FREERTOS_CORE_H
#define TB_FREERTOS_CORE_H

#include <tbuf/baremetal.h>
#include <tbuf/freertos.h>

#include "tb_port.h"

#define TB_FREERTOS_MAX_NESTING 8u

/* The kernel calls the tasks' hooks with its scheduler locked, so a task cannot move meanwhile. */
struct tb_freertos_core {
	uintptr_t thread;     /* the one running, or being switched out */
	const void *requeued; /* a task whose next ready hook is no wake-up */
	uint16_t priority;    /* of the thread being switched out */
	uint8_t reason;	      /* why it will have left, if it is on no ready list then */
	bool runnable;
	bool preempted; /* something other than the thread has asked for the next switch */
	volatile uint8_t nesting;
	volatile uint32_t irqs[TB_FREERTOS_MAX_NESTING]; /* those open, and 0 above them */
};

extern struct tb_freertos_core tb_freertos_cores[TB_CPUS];

TB_INLINE struct tb_freertos_core *tb_freertos_here(void)
{
	unsigned int cpu = tb_port_cpu();

	return &tb_freertos_cores[cpu < TB_CPUS ? cpu : TB_CPUS - 1];
}

/* Gives the one number of all interrupts a name, on a CPU where tbuf cannot tell them apart. */
void tb_freertos_name_irqs(void);

#endif
