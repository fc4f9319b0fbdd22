/* The Cortex-A15's part of the machine: PSCI and the virtual timer. */
#include "arm_virt.h"
#include "board.h"

void board_psci(uintptr_t function, uintptr_t cpu, uintptr_t address)
{
	register uintptr_t r0 __asm__("r0") = function;
	register uintptr_t r1 __asm__("r1") = cpu;
	register uintptr_t r2 __asm__("r2") = address;

	__asm__ __volatile__("dsb sy\n\thvc #0" : "+r"(r0), "+r"(r1), "+r"(r2) : : "r3", "memory");
}

static void set_timer_control(uint32_t cntv_ctl)
{
	__asm__ __volatile__("mcr p15, 0, %0, c14, c3, 1\n\tisb" : : "r"(cntv_ctl) : "memory");
}

void board_interrupt_at(uint64_t time)
{
	__asm__ __volatile__("mcrr p15, 3, %0, %1, c14" /* CNTV_CVAL */
			     :
			     : "r"((uint32_t)time), "r"((uint32_t)(time >> 32)));
	set_timer_control(1);
}

void board_stop_timer(void)
{
	set_timer_control(0);
}
