/* Faults in an interrupt handler, resets, and then leaves its buffer for whoever dumps the RAM. */
#include <tbuf/baremetal.h>

#include "board.h"

#define FATAL_TICK 20u

enum {
	WORKER = 1,
	READER,
	QUEUE = 0x40,
};

TB_DEFINE_BUFFER(trace, 32, 8, 128);

static void tick(void)
{
	static uint32_t ticks;

	if (++ticks == FATAL_TICK) {
		tb_ready(READER);
		tb_switch(WORKER, 1, TB_PREEMPTED, READER, 2);
		tb_block(QUEUE, TB_WAIT_RECEIVE);
		tb_switch(READER, 2, TB_WAIT_RECEIVE, WORKER, 1);
	}

	tb_irq_enter(BOARD_TIMER_IRQ);
	TB_LOG("tick %u", (unsigned int)ticks);
	if (ticks == FATAL_TICK)
		__builtin_trap();
	tb_irq_exit(BOARD_TIMER_IRQ);
}

void board_fault(uint32_t cause)
{
	tb_freeze_fault(cause);
	board_reset();
}

int main(void)
{
	if (tb_recover(&trace) == 0) {
		tb_detach();
		board_print("was reset\n");
		board_halt();
	}

	tb_start(&trace, 0);
	tb_name_irq(BOARD_TIMER_IRQ, "timer");
	tb_name_object(QUEUE, "inbox");
	tb_thread_create(WORKER, "worker", 1);
	tb_thread_create(READER, "reader", 2);
	tb_switch(0, 0, TB_PREEMPTED, WORKER, 1);
	board_start_timer(tick);
	for (;;)
		board_idle();
}
