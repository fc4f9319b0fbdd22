/*
 * Masks interrupts for less and for more than a tick, from several places within the tick. After
 * each section it readies a "thread" whose id is the section's length by the board's own clock.
 */
#include <tbuf/baremetal.h>

#include "board.h"
#include "tb_port.h"

#define TICK_COUNTS (BOARD_CLOCK_HZ / BOARD_TICK_HZ)
#define SHORT_SECTIONS 1000u

TB_DEFINE_BUFFER(trace, 128, 0, 0);

void SysTick_Handler(void)
{
	tb_systick();
	board_ticks++;
}

/* Events inside read the clock, as a kernel's would. */
static void spin(uint32_t counts, bool reads_clock)
{
	for (uint32_t start = board_clock(); board_clock() - start < counts;)
		if (reads_clock)
			(void)tb_port_tsc();
}

static void mask_for(uint32_t offset, uint32_t counts, bool reads_clock)
{
	uint32_t ticks = board_ticks;
	uintptr_t before;
	uint32_t start;

	while (board_ticks == ticks)
		board_idle();
	spin(offset, false);

	before = board_mask();
	start = board_clock();
	tb_masked_begin();
	spin(counts, reads_clock);
	tb_masked_end();
	start = board_clock() - start;
	board_unmask(before);
	tb_ready(start);
}

int main(void)
{
	static const uint8_t tenths[] = { 3, 9, 16, 27, 42 };

	tb_start(&trace, 0);
	tb_buffer()->tsc_hz = BOARD_CLOCK_HZ;
	board_start_timer(NULL);

	for (uint32_t i = 0; i < SHORT_SECTIONS; i++) {
		uintptr_t before = board_mask();

		tb_masked_begin();
		tb_masked_end();
		board_unmask(before);
	}
	for (uint32_t i = 0; i < 4 * sizeof(tenths); i++)
		mask_for(i & 1 ? TICK_COUNTS / 2 : 0, tenths[i / 4] * (TICK_COUNTS / 10), i & 2);
	board_halt();
}
