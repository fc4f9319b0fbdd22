/*
 * Changes SysTick's period as a tickless kernel does, with the clock paused. It logs before that,
 * just after it, and two and a half ticks later.
 */
#include <tbuf/baremetal.h>

#include "board.h"
#include "tb_port.h"

#define TICK_COUNTS (BOARD_CLOCK_HZ / BOARD_TICK_HZ)
#define RELOAD BOARD_REGISTER(0xe000e014u)
#define CURRENT BOARD_REGISTER(0xe000e018u)

TB_DEFINE_BUFFER(trace, 16, 0, 0);

void SysTick_Handler(void)
{
	tb_systick();
}

static void spin(uint32_t counts)
{
	for (uint32_t start = board_clock(); board_clock() - start < counts;)
		continue;
}

static void set_period(uint32_t counts)
{
	RELOAD = counts - 1;
	CURRENT = 0;
}

int main(void)
{
	tb_start(&trace, 0);
	board_start_timer(NULL);
	spin(TICK_COUNTS * 7 / 4);
	tb_ready(1);

	tb_arch_pause_systick(true);
	set_period(3 * TICK_COUNTS);
	spin(4 * TICK_COUNTS);
	set_period(TICK_COUNTS);
	spin(TICK_COUNTS / 4);
	tb_arch_pause_systick(false);
	tb_ready(2);

	spin(TICK_COUNTS * 5 / 2);
	tb_ready(3);
	board_halt();
}
