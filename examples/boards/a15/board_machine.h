/* QEMU's 32-bit Arm "virt" machine: two Cortex-A15s with the MMU off, and a GICv2. */
#ifndef BOARD_MACHINE_H
#define BOARD_MACHINE_H

#include <tbuf/format.h>

#define BOARD_CPUS 2
#define BOARD_TIMER_IRQ 27u
#define BOARD_CLOCK_HZ board_clock_hz()
#define BOARD_TRACE_CLOCK tb_arch_time

TB_INLINE unsigned int board_cpu(void)
{
	uint32_t mpidr;

	__asm__ __volatile__("mrc p15, 0, %0, c0, c0, 5" : "=r"(mpidr));
	return (uint8_t)mpidr;
}

TB_INLINE uint64_t board_clock(void)
{
	uint32_t low, high;

	__asm__ __volatile__("mrrc p15, 1, %0, %1, c14" : "=r"(low), "=r"(high));
	return (uint64_t)high << 32 | low;
}

TB_INLINE uint32_t board_clock_hz(void)
{
	uint32_t cntfrq;

	__asm__("mrc p15, 0, %0, c14, c0, 0" : "=r"(cntfrq));
	return cntfrq;
}

#endif
