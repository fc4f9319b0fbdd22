/* Times the streamer, with a sink that does nothing, over a ring full of scheduler events. */
#include <tbuf/baremetal.h>
#include <tbuf/stream.h>

#include "board.h"

#define ENTRIES 4096
#define THREADS 6

TB_DEFINE_BUFFER(trace, ENTRIES, 0, 0);

static size_t take_all(void *user, const uint8_t *bytes, size_t size)
{
	(void)user;
	(void)bytes;
	return size;
}

int main(void)
{
	static struct tb_streamer streamer;
	static struct tb_stream_cursor cursor;
	uint32_t start;

	tb_start(&trace, 0);
	for (uint32_t i = 0, prev = 0; i < ENTRIES / 2; i++) {
		uint32_t next = 1 + i % THREADS;

		tb_ready(next);
		tb_switch(prev, prev, TB_WAIT_SLEEP, next, next);
		prev = next;
	}

	tb_stream_start(&streamer, &cursor, 1, take_all, NULL, 0);
	start = board_clock();
	tb_stream_flush(&streamer);
	board_report("ticks", board_clock() - start);
	board_report("events", ENTRIES);
	return 0;
}
