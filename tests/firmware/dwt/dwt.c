/* A DWT that counts the board's clock while it is enabled, and a probe that disconnects. */
#include <tbuf/baremetal.h>

#define DEMCR 0xe000edfcu
#define DEMCR_TRCENA (1u << 24)
#define DWT_CTRL 0xe0001000u
#define DWT_CYCCNT 0xe0001004u
#define READY_COUNTS (BOARD_CLOCK_HZ / 5000) /* 200 us */

TB_DEFINE_BUFFER(trace, 32, 0, 0);

static volatile uint32_t demcr, control, cycles, other;
static uint32_t last_clock;

static void wait(uint32_t counts)
{
	for (uint32_t start = board_clock(); board_clock() - start < counts;)
		continue;
}

volatile uint32_t *modelled_register(uint32_t address)
{
	uint32_t now;

	/* The board's clock is slower than the core's, and two readings must differ. */
	wait(1);
	now = board_clock();
	if ((demcr & DEMCR_TRCENA) && (control & 1))
		cycles += now - last_clock;
	last_clock = now;

	if (address == DEMCR)
		return &demcr;
	return address == DWT_CTRL ? &control : address == DWT_CYCCNT ? &cycles : &other;
}

int main(void)
{
	tb_start(&trace, 0);
	for (int round = 0; round < 4; round++) {
		tb_ready(1);
		if (round == 2)
			*modelled_register(DEMCR) = 0;
		wait(READY_COUNTS);
		tb_switch(0, 0, TB_PREEMPTED, 1, 0);
		wait(READY_COUNTS);
		tb_switch(1, 0, TB_WAIT, 0, 0);
	}
	board_halt();
}
