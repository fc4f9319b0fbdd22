/* Between the devices of QEMU's Arm "virt" machine and its CPU, which has 32 or 64 bits. */
#ifndef ARM_VIRT_H
#define ARM_VIRT_H

#include <stdint.h>

/* A call of the firmware that starts CPUs and resets the machine. */
void board_psci(uintptr_t function, uintptr_t cpu, uintptr_t address);

/* Has the virtual timer interrupt when board_clock() reaches `time`. */
void board_interrupt_at(uint64_t time);

/* Between the start-up code and the rest. */
void board_entry(void);
_Noreturn void board_boot_other(void);
void board_interrupt(void);

#endif
