/* The Cortex-M core: vectors, SysTick, masking, reset, and exit by semihosting. */
#include "board.h"

#define SYST_CSR BOARD_REGISTER(0xe000e010u)
#define SYST_RUN_ON_CORE_CLOCK 7u
#define SYST_RVR BOARD_REGISTER(0xe000e014u)
#define SYST_CVR BOARD_REGISTER(0xe000e018u)
#define ICSR BOARD_REGISTER(0xe000ed04u)
#define ICSR_PENDSTCLR (1u << 25)
#define AIRCR BOARD_REGISTER(0xe000ed0cu)
#define AIRCR_SYSRESETREQ 0x05fa0004u

#define SEMIHOSTING_EXIT 0x18u
#define EXIT_NORMAL 0x20026u
#define EXIT_ERROR 0x20023u

#define EXTERNAL_IRQS 32

extern char board_stack_top[];

void board_entry(void);

static void unexpected(void)
{
	board_fault(board_exception());
}

void NMI_Handler(void) __attribute__((weak, alias("unexpected")));
void HardFault_Handler(void) __attribute__((weak, alias("unexpected")));
void SVC_Handler(void) __attribute__((weak, alias("unexpected")));
void PendSV_Handler(void) __attribute__((weak, alias("unexpected")));
void External_Handler(void) __attribute__((weak, alias("unexpected")));

__attribute__((weak)) void SysTick_Handler(void)
{
	board_tick();
}

TB_UNTRACED void board_entry(void)
{
	board_boot();
}

__attribute__((used, section(".entry"))) static const struct {
	char *stack;
	void (*handlers[15 + EXTERNAL_IRQS])(void);
} vectors = {
	board_stack_top,
	{
		board_entry,
		NMI_Handler,
		HardFault_Handler,
		[3 ... 9] = unexpected,
		SVC_Handler,
		unexpected,
		unexpected,
		PendSV_Handler,
		SysTick_Handler,
		[15 ... 14 + EXTERNAL_IRQS] = External_Handler,
	},
};

void board_wake_cpus(void)
{
}

void board_arm_timer(void)
{
	SYST_RVR = BOARD_CLOCK_HZ / BOARD_TICK_HZ - 1;
	SYST_CVR = 0;
	SYST_CSR = SYST_RUN_ON_CORE_CLOCK;
}

void board_stop_timer(void)
{
	SYST_CSR = 0;
	ICSR = ICSR_PENDSTCLR;
}

uintptr_t board_mask(void)
{
	uintptr_t primask;

	__asm__ __volatile__("mrs %0, primask\n\tcpsid i" : "=r"(primask) : : "memory");
	return primask;
}

void board_unmask(uintptr_t before)
{
	__asm__ __volatile__("msr primask, %0\n\tisb" : : "r"(before) : "memory");
}

void board_idle(void)
{
	__asm__ __volatile__("wfi" : : : "memory");
}

void board_exit(int status)
{
	register uint32_t call __asm__("r0") = SEMIHOSTING_EXIT;
	register uint32_t reason __asm__("r1") = status ? EXIT_ERROR : EXIT_NORMAL;

	for (;;)
		__asm__ __volatile__("bkpt 0xab" : : "r"(call), "r"(reason) : "memory");
}

void board_reset(void)
{
	__asm__ __volatile__("dsb" : : : "memory");
	AIRCR = AIRCR_SYSRESETREQ;
	for (;;)
		board_idle();
}
