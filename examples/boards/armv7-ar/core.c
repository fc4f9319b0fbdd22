/* What Armv7-A and R boards do alike: mask, sleep, and exit by semihosting. */
#include "board.h"

#define CPSR_I 0x80u

#define SEMIHOSTING_EXIT 0x18u
#define EXIT_NORMALLY 0x20026u
#define EXIT_WITH_ERROR 0x20023u

#ifdef __thumb__
#define SEMIHOSTING_CALL "svc #0xab"
#else
#define SEMIHOSTING_CALL "svc #0x123456"
#endif

uintptr_t board_mask(void)
{
	uintptr_t cpsr;

	__asm__ __volatile__("mrs %0, cpsr\n\tcpsid i" : "=r"(cpsr) : : "memory");
	return cpsr & CPSR_I;
}

void board_unmask(uintptr_t before)
{
	if (!before)
		__asm__ __volatile__("cpsie i" : : : "memory");
}

void board_idle(void)
{
	__asm__ __volatile__("wfi" : : : "memory");
}

void board_exit(int status)
{
	register uint32_t call __asm__("r0") = SEMIHOSTING_EXIT;
	register uint32_t reason __asm__("r1") = status ? EXIT_WITH_ERROR : EXIT_NORMALLY;

	for (;;)
		__asm__ __volatile__(SEMIHOSTING_CALL : : "r"(call), "r"(reason) : "memory");
}
