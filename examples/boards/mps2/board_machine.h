/* Arm's MPS2 with a Cortex-M3 (AN385) or a Cortex-M4 (AN386). */
#ifndef BOARD_MACHINE_H
#define BOARD_MACHINE_H

#include "../cortex-m/cortex_m.h"

#define BOARD_CLOCK_HZ 25000000u

/* The FPGA's own counter, which costs one load. */
TB_INLINE uint32_t board_clock(void)
{
	return BOARD_REGISTER(0x40028018u);
}

#endif
