/*
 * Each CPU does nothing but trace, under a timer interrupt that traces too, so nothing is ever
 * idle. Then comes a warm reset, after which the history is taken up and left for the host.
 */
#include <tbuf/baremetal.h>

#include "board.h"

#define LEAST_LOOPS 3000u
#define LEAST_TICKS 20u

static volatile uint32_t loops[BOARD_CPUS], ticks[BOARD_CPUS];
static volatile bool done[BOARD_CPUS];

/*
 * An emulator runs its CPUs in turns, and may deliver tick after tick to one that gets no further
 * with its write. So a tick traces only if the loop has moved on since the last.
 */
static void tick(void)
{
	static uint32_t loops_at_tick[BOARD_CPUS];

	if (loops_at_tick[board_cpu()] == loops[board_cpu()])
		return;
	loops_at_tick[board_cpu()] = loops[board_cpu()];

	tb_irq_enter(BOARD_TIMER_IRQ);
	tb_ipc_receive(1, ticks[board_cpu()]++);
	tb_irq_exit(BOARD_TIMER_IRQ);
}

static void run(void)
{
	unsigned int cpu = board_cpu();

	board_start_timer(tick);
	while (loops[cpu] < LEAST_LOOPS || ticks[cpu] < LEAST_TICKS) {
		uint32_t n = loops[cpu]++;

		if (n % 16)
			tb_ipc_send(2, n);
		else
			TB_LOG("%u %d %s", (unsigned int)n, -1, "is a long entry");
	}
	board_stop_timer();
	done[cpu] = true;
}

int main(void)
{
	if (tb_recover(&tb_history_buffer) == 0) {
		tb_ipc_send(3, 0);
		board_halt();
	}

	tb_start(&tb_history_buffer, 0);
	tb_thread_create(5, "loop", 1);
	board_start_cpus(run);
	run();
	for (unsigned int cpu = 0; cpu < BOARD_CPUS; cpu++) {
		while (!done[cpu])
			continue;
		board_report("loops", loops[cpu]);
		board_report("ticks", ticks[cpu]);
	}
	board_reset();
}
