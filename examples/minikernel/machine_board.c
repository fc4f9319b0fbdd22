/*
 * The minikernel on a board of examples/boards: all but the context switch. It runs for TICKS
 * ticks, or with 0 for ever, then prints its counts and halts with the trace in RAM.
 */
#include <tbuf/baremetal.h>

#include "board.h"
#include "machine.h"

#ifndef TICKS
#define TICKS 200
#endif

#ifndef INHERIT
#define INHERIT false
#endif

#ifndef ENTRIES
#define ENTRIES 4096
#endif

TB_DEFINE_BUFFER(trace, ENTRIES, 16, 192);

static volatile enum {
	OFF,
	STARTED,
	FINISHED
} stages[BOARD_CPUS];

unsigned int machine_cpu(void)
{
	return board_cpu();
}

void machine_idle(void)
{
	board_idle();
}

void machine_print(const char *text)
{
	board_print(text);
}

static void meet_at(unsigned int stage)
{
	stages[board_cpu()] = stage;
	for (unsigned int cpu = 0; cpu < BOARD_CPUS; cpu++)
		while (stages[cpu] < stage)
			board_idle();
}

static void run_cpu(void)
{
	/* The timer runs from the start, so that a CPU can sleep while it waits for the others. */
	board_start_timer(NULL);
	meet_at(STARTED);
	board_start_timer(kernel_tick);
	kernel_run();
	board_start_timer(NULL);
	meet_at(FINISHED);
}

int main(void)
{
	static const struct kernel_options options = { BOARD_CPUS, TICKS, INHERIT };

	tb_start(&trace, 0);
	kernel_init(&options);
	board_start_cpus(run_cpu);
	run_cpu();
	kernel_report();
	board_halt();
}
