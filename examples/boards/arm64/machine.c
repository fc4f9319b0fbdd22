/* AArch64's part of the machine: PSCI, the virtual timer, masking, and exit by semihosting. */
#include "arm_virt.h"
#include "board.h"

#define SEMIHOSTING_EXIT 0x18u
#define EXIT_WITH_STATUS 0x20026u

#define SET_SYSREG(name, value) \
	__asm__ __volatile__("msr " #name ", %0\n\tisb" : : "r"((uint64_t)(value)) : "memory")

void board_psci(uintptr_t function, uintptr_t cpu, uintptr_t address)
{
	register uint64_t x0 __asm__("x0") = function;
	register uint64_t x1 __asm__("x1") = cpu;
	register uint64_t x2 __asm__("x2") = address;

	__asm__ __volatile__("dsb sy\n\thvc #0" : "+r"(x0), "+r"(x1), "+r"(x2) : : "x3", "memory");
}

void board_interrupt_at(uint64_t time)
{
	SET_SYSREG(cntv_cval_el0, time);
	SET_SYSREG(cntv_ctl_el0, 1);
}

void board_stop_timer(void)
{
	SET_SYSREG(cntv_ctl_el0, 0);
}

uintptr_t board_mask(void)
{
	uintptr_t before = BOARD_SYSREG(daif);

	__asm__ __volatile__("msr daifset, #2" : : : "memory");
	return before;
}

void board_unmask(uintptr_t before)
{
	SET_SYSREG(daif, before);
}

void board_idle(void)
{
	__asm__ __volatile__("wfi" : : : "memory");
}

void board_exit(int status)
{
	const uint64_t block[] = { EXIT_WITH_STATUS, status != 0 };
	register uint64_t call __asm__("x0") = SEMIHOSTING_EXIT;
	register const uint64_t *argument __asm__("x1") = block;

	for (;;)
		__asm__ __volatile__("hlt #0xf000" : : "r"(call), "r"(argument) : "memory");
}
