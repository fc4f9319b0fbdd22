/*
 * Every CPU traces numbered events from a loop and from its timer interrupt, and says how many. The
 * loop goes on until it has been interrupted often enough, but never fills the ring.
 */
#include <tbuf/baremetal.h>

#include "board.h"

#ifndef ENTRIES
#define ENTRIES 2048
#endif

#define TICKS 8u
#define LOOPS (ENTRIES - 8 * TICKS)

enum {
	LOOP_EVENT = 1,
	TICK_EVENT
};

TB_DEFINE_BUFFER(trace, ENTRIES, 16, 128);

static volatile struct {
	uint32_t loops;
	uint32_t ticks;
	bool done;
} counts[BOARD_CPUS];

static void tick(void)
{
	unsigned int cpu = board_cpu();

	if (counts[cpu].ticks == TICKS)
		return;
	tb_irq_enter(BOARD_TIMER_IRQ);
	tb_event(TICK_EVENT, cpu, counts[cpu].ticks);
	counts[cpu].ticks++;
	tb_irq_exit(BOARD_TIMER_IRQ);
}

static void run(void)
{
	static const char *const names[] = { "first", "second", "third", "fourth" };
	unsigned int cpu = board_cpu();

	tb_thread_create(cpu + 1, names[cpu], 1);
	tb_switch(0, 0, TB_PREEMPTED, cpu + 1, 1);
	board_start_timer(tick);

	for (; counts[cpu].loops < LOOPS; counts[cpu].loops++) {
		while (counts[cpu].ticks < counts[cpu].loops * TICKS / LOOPS)
			board_idle();
		tb_event(LOOP_EVENT, cpu, counts[cpu].loops);
	}
	while (counts[cpu].ticks < TICKS)
		board_idle();

	tb_switch(cpu + 1, 1, TB_WAIT_SLEEP, 0, 0);
	counts[cpu].done = true;
}

int main(void)
{
	tb_start(&trace, 0);
	tb_name_event(LOOP_EVENT, "loop", "cpu:u n:u");
	tb_name_event(TICK_EVENT, "tick", "cpu:u n:u");
	tb_name_irq(BOARD_TIMER_IRQ, "timer");
	TB_LOG("%d CPUs on %s", BOARD_CPUS, "a board");

	board_start_cpus(run);
	run();

	for (unsigned int cpu = 0; cpu < BOARD_CPUS; cpu++) {
		while (!counts[cpu].done)
			board_idle();
		board_report("loops", counts[cpu].loops);
		board_report("ticks", counts[cpu].ticks);
	}
	board_halt();
}
