/* QEMU's PC with two CPUs, in 32-bit or 64-bit mode, started by multiboot. */
#ifndef BOARD_MACHINE_H
#define BOARD_MACHINE_H

#include <tbuf/format.h>

#define BOARD_CPUS 2
#define BOARD_TIMER_IRQ 32u
#define BOARD_CLOCK_HZ board_clock_hz

#define BOARD_APIC(offset) (*(volatile uint32_t *)(uintptr_t)(0xfee00000u + (offset)))
#define BOARD_APIC_ID BOARD_APIC(0x20)

/* Measured at start-up. */
extern uint64_t board_clock_hz;

TB_INLINE unsigned int board_cpu(void)
{
	return BOARD_APIC_ID >> 24;
}

TB_INLINE uint64_t board_clock(void)
{
	return __builtin_ia32_rdtsc();
}

/* Sends an interrupt or exception to `handler`, which ends with iret. */
void board_set_gate(unsigned int vector, uintptr_t handler);

/* Where the start-up code sends all CPUs but the first. */
_Noreturn void board_boot_other(void);

#endif
