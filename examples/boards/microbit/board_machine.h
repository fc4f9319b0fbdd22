/* The BBC micro:bit: an nRF51 with a Cortex-M0 and 16 KB of RAM. */
#ifndef BOARD_MACHINE_H
#define BOARD_MACHINE_H

#include "../cortex-m/cortex_m.h"

#define BOARD_CLOCK_HZ 16000000u

#define TIMER0_CAPTURE BOARD_REGISTER(0x40008040u)
#define TIMER0_CC BOARD_REGISTER(0x40008540u)

/* An interrupt that captures in between only makes the answer more recent. */
TB_INLINE uint32_t board_clock(void)
{
	TIMER0_CAPTURE = 1;
	return TIMER0_CC;
}

#endif
