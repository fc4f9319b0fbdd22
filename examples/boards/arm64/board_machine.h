/* QEMU's AArch64 "virt" machine: four CPUs at EL1 with the MMU off, and a GICv2. */
#ifndef BOARD_MACHINE_H
#define BOARD_MACHINE_H

#include <tbuf/format.h>

#define BOARD_CPUS 4
#define BOARD_TIMER_IRQ 27u
#define BOARD_CLOCK_HZ board_clock_hz()
#define BOARD_CLOCK_KNOWS_ITS_RATE 1

#define BOARD_SYSREG(name)                                              \
	__extension__({                                                 \
		uint64_t sysreg_;                                       \
		__asm__ __volatile__("mrs %0, " #name : "=r"(sysreg_)); \
		sysreg_;                                                \
	})

TB_INLINE unsigned int board_cpu(void)
{
	return (uint8_t)BOARD_SYSREG(mpidr_el1);
}

TB_INLINE uint64_t board_clock(void)
{
	return BOARD_SYSREG(cntvct_el0);
}

TB_INLINE uint32_t board_clock_hz(void)
{
	return (uint32_t)BOARD_SYSREG(cntfrq_el0);
}

#endif
