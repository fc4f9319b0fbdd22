/* The GIC, the virtual timer, PSCI, the serial port, and exit by semihosting. */
#include "board.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))

#define GICD_CTLR REGISTER(0x08000000u)
#define GICD_ISENABLER REGISTER(0x08000100u)
#define GICC_CTLR REGISTER(0x08010000u)
#define GICC_PMR REGISTER(0x08010004u)
#define GICC_IAR REGISTER(0x0801000cu)
#define GICC_EOIR REGISTER(0x08010010u)
#define ALL_PRIORITIES 0xffu

#define UART_DATA REGISTER(0x09000000u)
#define UART_FLAGS REGISTER(0x09000018u)
#define UART_TX_FULL 0x20u
#define UART_CONTROL REGISTER(0x09000030u)
#define UART_TX_ENABLE 0x101u

#define PSCI_CPU_ON 0xc4000003u
#define PSCI_SYSTEM_RESET 0x84000009u
#define SEMIHOSTING_EXIT 0x18u
#define EXIT_WITH_STATUS 0x20026u

#define TICK_PERIOD (BOARD_CLOCK_HZ / BOARD_TICK_HZ)

#define SET_SYSREG(name, value) \
	__asm__ __volatile__("msr " #name ", %0\n\tisb" : : "r"((uint64_t)(value)) : "memory")

static void psci(uint64_t function, uint64_t cpu, uint64_t address)
{
	register uint64_t x0 __asm__("x0") = function;
	register uint64_t x1 __asm__("x1") = cpu;
	register uint64_t x2 __asm__("x2") = address;

	__asm__ __volatile__("dsb sy\n\thvc #0" : "+r"(x0), "+r"(x1), "+r"(x2) : : "x3", "memory");
}

static void take_interrupts(void)
{
	GICD_ISENABLER = 1u << BOARD_TIMER_IRQ;
	GICC_PMR = ALL_PRIORITIES;
	GICC_CTLR = 1;
	board_unmask(0);
}

void board_set_up(void)
{
	UART_CONTROL = UART_TX_ENABLE;
	GICD_CTLR = 1;
	take_interrupts();
}

void board_boot_other(void)
{
	take_interrupts();
	board_run_other();
}

void board_wake_cpus(void)
{
	for (unsigned int cpu = 1; cpu < BOARD_CPUS; cpu++)
		psci(PSCI_CPU_ON, cpu, (uintptr_t)board_entry);
}

/* On the grid of whole periods, so that the tick keeps its rate however late a handler runs. */
void board_arm_timer(void)
{
	SET_SYSREG(cntv_cval_el0, (board_clock() / TICK_PERIOD + 1) * TICK_PERIOD);
	SET_SYSREG(cntv_ctl_el0, 1);
}

void board_stop_timer(void)
{
	SET_SYSREG(cntv_ctl_el0, 0);
}

void board_interrupt(void)
{
	uint32_t irq = GICC_IAR;

	/* The only other answer is that the interrupt has gone away. */
	if (irq != BOARD_TIMER_IRQ)
		return;
	board_arm_timer();
	board_tick();
	GICC_EOIR = irq;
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

void board_put(uint8_t byte)
{
	while (UART_FLAGS & UART_TX_FULL)
		continue;
	UART_DATA = byte;
}

void board_exit(int status)
{
	const uint64_t block[] = { EXIT_WITH_STATUS, status != 0 };
	register uint64_t call __asm__("x0") = SEMIHOSTING_EXIT;
	register const uint64_t *argument __asm__("x1") = block;

	for (;;)
		__asm__ __volatile__("hlt #0xf000" : : "r"(call), "r"(argument) : "memory");
}

void board_reset(void)
{
	psci(PSCI_SYSTEM_RESET, 0, 0);
	for (;;)
		board_idle();
}
