/*
 * A loop that does little but trace, under a timer interrupt that traces too, so that interrupts
 * land on every instruction of a write. After each batch the loop checks what the ring holds.
 */
#include <tbuf/baremetal.h>

#include "board.h"

#define TICKS 3000u
#define BATCH 32u

TB_DEFINE_BUFFER(trace, 128, 0, 0);

struct writer {
	volatile uint32_t written;
	uint32_t found;
};

static struct writer loop, timer;
static volatile bool writing;
static volatile uint32_t interrupted;

static void tick(void)
{
	if (timer.written == TICKS)
		return;
	interrupted += writing;
	tb_lock_acquire(timer.written++);
}

/* An irregular pause, or an emulator's timer would fall into step with the loop. */
static void dawdle(void)
{
	static uint32_t state = 1;

	state = state * 1664525u + 1013904223u;
	for (volatile uint32_t turns = state >> 30; turns; turns--)
		continue;
}

/* Each writer's entries must all be there and in order, and time must not run backwards. */
static bool check_new_entries(void)
{
	static uint32_t number;
	static uint32_t time;
	struct tb_entry entry;
	uint32_t first;
	uint32_t end;

	for (tb_range(0, &first, &end); number != end; number++) {
		struct writer *writer;

		if (tb_read(0, number, &entry) || (number && (int32_t)(entry.tsc - time) < 0))
			return false;
		writer = TB_KIND_TYPE(entry.kind) == TB_EV_READY ? &loop : &timer;
		if (entry.payload[0] != writer->found++)
			return false;
		time = (uint32_t)entry.tsc;
	}
	return true;
}

int main(void)
{
	bool last = false;

	tb_start(&trace, 0);
	board_start_timer(tick);

	while (!last) {
		last = timer.written == TICKS;
		for (uint32_t i = 0; i < BATCH; i++) {
			writing = true;
			tb_ready(loop.written++);
			writing = false;
			dawdle();
		}
		if (!check_new_entries())
			break;
	}

	board_report("interrupted", interrupted);
	board_report("written", loop.written + timer.written);
	board_report("found", loop.found + timer.found);
	board_report("ticks_found", timer.found);
	board_halt();
}
