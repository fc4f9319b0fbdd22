/* The interrupt controller, the first timer, the serial port and the reset register. */
#include "board.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))

#define VIC_ENABLE REGISTER(0x10140010u)
#define VIC_DISABLE REGISTER(0x10140014u)

#define TIMER_LOAD REGISTER(0x101e2000u)
#define TIMER_CONTROL REGISTER(0x101e2008u)
#define TIMER_CLEAR REGISTER(0x101e200cu)
#define TIMER_PERIODIC_32_BITS 0xe2u /* also enabled, with its interrupt */
#define TIMER_HZ 1000000u

#define UART_DATA REGISTER(0x101f1000u)
#define UART_FLAGS REGISTER(0x101f1018u)
#define UART_TX_FULL 0x20u
#define UART_CONTROL REGISTER(0x101f1030u)
#define UART_TX_ENABLE 0x101u

#define SYS_LOCK REGISTER(0x10000020u)
#define SYS_UNLOCKED 0xa05fu
#define SYS_RESETCTL REGISTER(0x10000040u)
#define SYS_RESET_NOW 0x105u

/* A reset leaves QEMU's timer running. */
void board_set_up(void)
{
	UART_CONTROL = UART_TX_ENABLE;
	board_stop_timer();
	board_unmask(0);
}

void board_wake_cpus(void)
{
}

void board_arm_timer(void)
{
	TIMER_LOAD = TIMER_HZ / BOARD_TICK_HZ;
	TIMER_CONTROL = TIMER_PERIODIC_32_BITS;
	VIC_ENABLE = 1u << BOARD_TIMER_IRQ;
}

void board_stop_timer(void)
{
	VIC_DISABLE = 1u << BOARD_TIMER_IRQ;
	TIMER_CONTROL = 0;
	TIMER_CLEAR = 1;
}

void board_interrupt(void)
{
	TIMER_CLEAR = 1;
	board_tick();
}

void board_put(uint8_t byte)
{
	while (UART_FLAGS & UART_TX_FULL)
		continue;
	UART_DATA = byte;
}

void board_reset(void)
{
	board_mask();
	SYS_LOCK = SYS_UNLOCKED;
	SYS_RESETCTL = SYS_RESET_NOW;
	for (;;)
		board_idle();
}
