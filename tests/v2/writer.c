/*
 * writer FORM: the program that wrote the "backlog" and "history" files, through the runtime under
 * the tests' port. FORM is "stream", "text" or "buffer". Like tests/v1/writer.c, it needs only
 * write() and strcmp().
 */
#include <string.h>
#include <unistd.h>

#include <tbuf/port.h>
#include <tbuf/stream.h>

#include "port/tb_port.h"

#define CPUS 2
#define SLOTS 16
#define NAMES 4
#define STRING_BYTES 64
#define HISTORY_BYTES 2048

#define TICK 15
#define WORKER 0x20001000
#define NS_A_MS 1000000ull

struct fake_machine fake;

static char region[TB_REGION_BYTES(CPUS, SLOTS, NAMES, STRING_BYTES) + CPUS * HISTORY_BYTES]
	__attribute__((aligned(TB_REGION_ALIGN)));
static struct tb_stream_cursor cursors[CPUS];
static struct tb_streamer streamer;

static size_t send(void *user, const uint8_t *bytes, size_t size)
{
	(void)user;
	return write(STDOUT_FILENO, bytes, size) < 0 ? 0 : size;
}

static void at(unsigned int cpu, uint32_t ms, uint32_t ns)
{
	fake.cpu = cpu;
	fake.tsc = ms * NS_A_MS + ns;
	fake.kclock = ms;
}

/* CPU 0 has a tick in each millisecond. In each tenth, CPU 1 runs the worker for 5 us. */
static void run(uint32_t ms)
{
	at(0, ms, ms % 16 ? 0 : 3);
	tb_irq_enter(TICK);
	at(0, ms, 100);
	tb_irq_exit(TICK);
	if (ms % 10)
		return;

	at(1, ms, 1000);
	tb_ready(WORKER);
	at(1, ms, 3000);
	tb_switch(0, 0, TB_PREEMPTED, WORKER, 2);
	TB_LOG("%s at %u ms", "a line of several slots", (unsigned int)ms);
	at(1, ms, 8000);
	tb_switch(WORKER, 2, TB_WAIT_SLEEP, 0, 0);
}

int main(int argc, char **argv)
{
	const struct tb_config config = { .cpus = CPUS,
					  .slots = SLOTS,
					  .names = NAMES,
					  .string_bytes = STRING_BYTES,
					  .boot = 0xb009,
					  .kclock_hz = 1000,
					  .tsc_hz = 1000 * NS_A_MS };
	bool streams;

	if (argc != 2)
		return 2;
	fake.history.bytes = HISTORY_BYTES;
	fake.history.kept_bytes = TB_KEPT_BYTES_(NAMES);
	fake.history.site_count = 16;
	fake.history.block_count = 4;
	fake.history.block_bytes = 256;
	tb_init(region, sizeof(region), &config);
	streams = strcmp(argv[1], "buffer") != 0;
	if (streams)
		tb_stream_start(&streamer, cursors, CPUS, send, NULL,
				strcmp(argv[1], "text") ? 0 : TB_STREAM_TEXT);
	tb_name_irq(TICK, "tick");
	tb_thread_create(WORKER, "worker", 2);

	/* Nothing is sent from 80 ms to 140 ms, which is longer than a ring lasts. */
	for (uint32_t ms = 1; ms <= 200; ms++) {
		run(ms);
		while (streams && (ms < 80 || ms > 140) && tb_stream_poll(&streamer) > 0)
			continue;
	}
	if (!streams)
		return write(STDOUT_FILENO, region, sizeof(region)) != sizeof(region);
	return tb_stream_flush(&streamer) != 0;
}
