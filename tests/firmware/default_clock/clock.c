/*
 * Traces the board's clock, to compare tbuf's default one with: from a loop, from the tick, and
 * with the tick held pending. Each event names a "thread" whose id is the board's time.
 */
#include <tbuf/baremetal.h>

#include "board.h"

#define SAMPLES 96u
#define SAMPLE_COUNTS (BOARD_CLOCK_HZ / BOARD_TICK_HZ / 7)

TB_DEFINE_BUFFER(trace, 128, 0, 0);

static uint32_t start;

static void sample(void)
{
	uintptr_t before = board_mask();

	tb_ready(board_clock() - start);
	board_unmask(before);
}

#if defined(__arm__) && __ARM_ARCH_PROFILE == 'M'
void SysTick_Handler(void)
{
	/* As an interrupt would that came before the handler's first instruction. */
	sample();
	tb_systick();
	sample();
}
#endif

int main(void)
{
	tb_start(&trace, 0);
	board_start_timer(NULL);
	start = board_clock();

	for (uint32_t i = 1; i <= SAMPLES; i++) {
		uintptr_t before = board_mask();

		while (board_clock() - start < i * SAMPLE_COUNTS)
			continue;
		sample();
		board_unmask(before);
	}
	board_halt();
}
