/*
 * Three boots. The first traces until it faults. The second reads that buffer from inside, keeps
 * it, and traces in two others until it is reset. The third keeps one of those, and reuses one.
 */
#include <tbuf/baremetal.h>

#include "board.h"

#define FAULT_CODE 42

TB_DEFINE_BUFFER(crashed, 16, 0, 0);
TB_DEFINE_BUFFER(cut_off, 16, 0, 0);
TB_DEFINE_BUFFER(reused, 16, 0, 0);

static void make_ready(uintptr_t first, uintptr_t last)
{
	for (uintptr_t thread = first; thread <= last; thread++)
		tb_ready(thread);
}

void board_fault(uint32_t cause)
{
	(void)cause;
	tb_freeze_fault(FAULT_CODE);
	make_ready(9000, 9050);
	board_reset();
}

static void report_recovered(void)
{
	struct tb_entry entry;
	uint32_t whole = 0;
	uint32_t first = 0;
	uint32_t end = 0;

	make_ready(9000, 9050);
	tb_range(0, &first, &end);
	for (uint32_t number = first; number != end; number++)
		whole += tb_read(0, number, &entry) == 0;

	board_report("whole", whole);
	board_report("reason", tb_buffer()->freeze_reason);
	board_report("code", tb_buffer()->freeze_code);
	tb_detach();
}

int main(void)
{
	if (tb_recover(&cut_off) == 0) {
		report_recovered();
		tb_start(&reused, 0);
		make_ready(401, 402);
		board_halt();
	}

	if (tb_recover(&crashed) == 0) {
		report_recovered();
		tb_start(&reused, 0);
		make_ready(301, 310);
		tb_start(&cut_off, 0);
		make_ready(201, 205);
		board_reset();
	}

	tb_start(&crashed, 0);
	make_ready(1, 100);
	__builtin_trap();
}
