/*
 * Logs "step 1" to "step STEPS" for a debug probe, at most one a tick, each once the host has
 * raised `allowed` that far. With RTT it streams them; with CONSOLE too, beside its own RTT
 * console.
 */
#include <tbuf/baremetal.h>
#include <tbuf/rtt.h>

#include "board.h"

#define STEPS 300

#ifndef TB_HISTORY_BYTES
TB_DEFINE_BUFFER(trace, 512, 4, 64);
#else
#define trace tb_history_buffer
#endif

static volatile uint32_t allowed;
static volatile uint32_t passed;

#ifdef CONSOLE

struct console_channel {
	const char *name;
	char *ring;
	uint32_t size, write, read, flags;
};

static char console_ring[32] = "the application's\n";

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
struct {
	char id[16];
	int up_count, down_count;
	struct console_channel up[3], down[3];
} _SEGGER_RTT = { "SEGGER RTT", 3, 3, { { "Terminal", console_ring, sizeof(console_ring), 18 } } };

#endif

#ifdef RTT

static struct tb_streamer streamer;
static struct tb_stream_cursor cursors[TB_CPUS];
static struct tb_rtt rtt;
static uint8_t ring[256];

static void start_stream(void)
{
	board_report("channel", (uint32_t)tb_rtt_start(&rtt, ring, sizeof(ring)));
	tb_stream_start(&streamer, cursors, TB_CPUS, tb_rtt_sink, &rtt, 0);
}

#define poll_stream() tb_stream_poll(&streamer)
#define flush_stream() tb_stream_flush(&streamer)

#else

#define start_stream() ((void)0)
#define poll_stream() ((void)0)
#define flush_stream() ((void)0)

#endif

int main(void)
{
	tb_start(&trace, 0);
	tb_disable(TB_CLASS_IRQ);
	start_stream();
	board_start_timer(NULL);
	board_print("started\n");

	for (; passed < STEPS; board_idle()) {
		if (passed < allowed) {
			TB_LOG("step %d", (int)passed + 1);
			passed++;
		}
		if (allowed)
			poll_stream();
	}

	flush_stream();
	board_print("done\n");
	for (;;)
		board_idle();
}
