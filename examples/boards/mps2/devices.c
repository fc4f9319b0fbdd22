/* The MPS2's first serial port. */
#include "board.h"

#define UART_DATA BOARD_REGISTER(0x40004000u)
#define UART_STATE BOARD_REGISTER(0x40004004u)
#define UART_TX_FULL 1u
#define UART_CTRL BOARD_REGISTER(0x40004008u)
#define UART_TX_ENABLE 1u
#define UART_BAUDDIV BOARD_REGISTER(0x40004010u)
#define BAUD 115200u

void board_set_up(void)
{
	UART_BAUDDIV = BOARD_CLOCK_HZ / BAUD;
	UART_CTRL = UART_TX_ENABLE;
}

void board_put(uint8_t byte)
{
	while (UART_STATE & UART_TX_FULL)
		continue;
	UART_DATA = byte;
}
