/*
 * The minikernel on a board of examples/boards: all but the context switch. It runs for TICKS
 * ticks, or with 0 for ever, then prints its counts and halts with the trace in RAM. With STREAM
 * defined as the stream's flags, CPU 0 also sends the trace down the serial line when it is idle.
 */
#include <tbuf/baremetal.h>
#include <tbuf/stream.h>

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

#ifndef NAMES
#define NAMES 16
#endif

#ifdef TB_HISTORY_BYTES
#define trace tb_history_buffer
#else
TB_DEFINE_BUFFER(trace, ENTRIES, NAMES, 192);
#endif

static volatile enum {
	OFF,
	STARTED,
	FINISHED
} stages[BOARD_CPUS];

unsigned int machine_cpu(void)
{
	return board_cpu();
}

#ifdef STREAM

#define UART_FIFO_BYTES 16

static struct tb_streamer streamer;
static struct tb_stream_cursor cursors[BOARD_CPUS];

static size_t fill_uart(void *user, const uint8_t *bytes, size_t size)
{
	size_t taken = 0;

	(void)user;
	while (taken < size && taken < UART_FIFO_BYTES)
		board_put(bytes[taken++]);
	return taken;
}

#define stream_start() tb_stream_start(&streamer, cursors, BOARD_CPUS, fill_uart, NULL, STREAM)
#define stream_is_busy() (board_cpu() == 0 && tb_stream_poll(&streamer) > 0)
#define stream_flush() tb_stream_flush(&streamer)

#else

#define stream_start() ((void)0)
#define stream_is_busy() false
#define stream_flush() ((void)0)

#endif

void machine_idle(void)
{
	if (!stream_is_busy())
		board_idle();
}

void machine_print(const char *text)
{
	board_print(text);
}

static void await_all(unsigned int stage)
{
	for (unsigned int cpu = 1; cpu < BOARD_CPUS; cpu++)
		while (stages[cpu] < stage)
			board_idle();
}

/* A thread may take the CPU as soon as it has started, so its tick must be running by then. */
static void run_cpu(void)
{
	board_start_timer(kernel_tick);
	stages[board_cpu()] = STARTED;
	kernel_run();
	board_start_timer(NULL);
	stages[board_cpu()] = FINISHED;
}

int main(void)
{
	static const struct kernel_options options = { BOARD_CPUS, TICKS, INHERIT };

	tb_start(&trace, 0);
	stream_start();
	kernel_init(&options);

	/* A timer with no handler lets this CPU sleep while it waits for the others. */
	board_start_timer(NULL);
	board_start_cpus(run_cpu);
	await_all(STARTED);
	run_cpu();
	await_all(FINISHED);

	stream_flush();
	kernel_report();
	board_halt();
}
