/* The GIC, the tick, the serial port, and starting and resetting by PSCI. */
#include "arm_virt.h"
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

#define PSCI_CPU_ON (sizeof(uintptr_t) == 8 ? 0xc4000003u : 0x84000003u)
#define PSCI_SYSTEM_RESET 0x84000009u

#define TICK_PERIOD (BOARD_CLOCK_HZ / BOARD_TICK_HZ)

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
		board_psci(PSCI_CPU_ON, cpu, (uintptr_t)board_entry);
}

/* On the grid of whole periods, so that the tick keeps its rate however late a handler runs. */
void board_arm_timer(void)
{
	board_interrupt_at((board_clock() / TICK_PERIOD + 1) * TICK_PERIOD);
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

void board_put(uint8_t byte)
{
	while (UART_FLAGS & UART_TX_FULL)
		continue;
	UART_DATA = byte;
}

void board_reset(void)
{
	board_psci(PSCI_SYSTEM_RESET, 0, 0);
	for (;;)
		board_idle();
}
