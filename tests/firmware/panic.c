/* Logs more than its ring holds, faults, and dumps the buffer from the fault handler as text. */
#include <tbuf/baremetal.h>
#include <tbuf/stream.h>

#include "board.h"

#define ENTRIES 64
#define STEPS 100

TB_DEFINE_BUFFER(trace, ENTRIES, 4, 64);

static size_t put_one(void *user, const uint8_t *bytes, size_t size)
{
	(void)user;
	(void)size;
	board_put(bytes[0]);
	return 1;
}

void board_fault(uint32_t cause)
{
	static struct tb_streamer streamer;
	static struct tb_stream_cursor cursor;

	tb_freeze_fault(cause);
	board_print("panic\n");
	tb_stream_start(&streamer, &cursor, 1, put_one, NULL, TB_STREAM_TEXT);
	tb_stream_dump(&streamer);
	board_halt();
}

int main(void)
{
	tb_start(&trace, 0);
	for (int step = 1; step <= STEPS; step++)
		TB_LOG("step %d", step);
	__builtin_trap();
}
