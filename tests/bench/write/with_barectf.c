/* The loops of barectf, which overwrites a ring of packets as large as tbuf's default ring. */
#include <stdio.h>

#include "barectf.h"
#include "loops.h"

#define PACKETS 64
#define PACKET_BYTES 65536

/* With the header of type and clock. A full event's padding comes at the next one's start. */
#define FULL_BYTES 60
#define BARE_BYTES 32

static uint8_t packets[PACKETS][PACKET_BYTES] __attribute__((aligned(64)));
static struct barectf_default_ctx context;
static uint64_t closed;

static uint64_t clock_value(void *data)
{
	(void)data;
	return read_clock();
}

static int is_full(void *data)
{
	(void)data;
	return 0;
}

static void open_packet(void *data)
{
	barectf_packet_set_buf(data, packets[closed % PACKETS], PACKET_BYTES);
	barectf_default_open_packet(data);
}

static void close_packet(void *data)
{
	barectf_default_close_packet(data);
	closed++;
}

LOOP(barectf_loop,
     barectf_default_trace_full(&context, (uintptr_t)barectf_loop, machine.context, machine.pmc[0],
				machine.pmc[1], i, ~i, machine.kclock))
LOOP(barectf_bare_loop, barectf_default_trace_bare(&context, i, ~i))

void barectf_start(void)
{
	const struct barectf_platform_callbacks callbacks = {
		.default_clock_get_value = clock_value,
		.is_backend_full = is_full,
		.open_packet = open_packet,
		.close_packet = close_packet,
	};

	barectf_init(&context, packets[0], PACKET_BYTES, callbacks, &context);
	open_packet(&context);
}

bool barectf_finish(const char *path, uint64_t events)
{
	FILE *file;

	if (barectf_packet_is_open(&context))
		close_packet(&context);
	if (barectf_packet_events_discarded(&context) ||
	    closed * PACKET_BYTES < events * (FULL_BYTES + BARE_BYTES))
		return false;

	file = fopen(path, "wb");
	if (!file)
		return false;
	for (uint64_t i = closed; i < closed + PACKETS; i++)
		fwrite(packets[i % PACKETS], PACKET_BYTES, 1, file);
	return fclose(file) == 0;
}
