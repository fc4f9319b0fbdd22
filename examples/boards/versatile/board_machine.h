/* QEMU's Versatile/PB with a Cortex-R5 in place of its own CPU. */
#ifndef BOARD_MACHINE_H
#define BOARD_MACHINE_H

#include <tbuf/format.h>

#define BOARD_CPUS 1
#define BOARD_TIMER_IRQ 4u
#define BOARD_CLOCK_HZ 24000000u
#define BOARD_TRACE_CLOCK_HZ 1000000000u /* QEMU's PMU counts a cycle each nanosecond */

TB_INLINE unsigned int board_cpu(void)
{
	return 0;
}

TB_INLINE uint32_t board_clock(void)
{
	return *(volatile uint32_t *)0x1000005cu;
}

/* For the start-up code. */
void board_interrupt(void);

#endif
