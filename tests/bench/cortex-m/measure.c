/*
 * A kernel's four hooks, filled by the tracer that TRACER names, and what a switch costs in
 * instructions and stack. It needs QEMU's -icount shift=7, where an instruction takes 128 ns.
 */
#include "board.h"

struct task {
	uint16_t priority;
	uint8_t state;
};

#include TRACER

#define HOOK __attribute__((noipa))
#define SWITCHES 4096u
#define NS_PER_INSTRUCTION 128u
#define NS_PER_COUNT (1000000000u / BOARD_CLOCK_HZ)
#define PAINT 0x5a5aa5a5u
#define PAINTED_WORDS 256

static struct task tasks[2] = { { 1, 0 }, { 2, 17 } };

HOOK void on_switch(const struct task *prev, const struct task *next)
{
	TRACE_SWITCH(prev, next);
}

HOOK void on_ready(const struct task *task)
{
	TRACE_READY(task);
}

HOOK void on_irq_enter(uint32_t irq)
{
	TRACE_IRQ_ENTER(irq);
}

HOOK void on_irq_exit(uint32_t irq)
{
	TRACE_IRQ_EXIT(irq);
}

static HOOK uint32_t instructions(void)
{
	uint32_t start = board_clock();

	for (uint32_t i = 0; i < SWITCHES; i++)
		on_switch(&tasks[i % 2], &tasks[1 - i % 2]);
	return ((board_clock() - start) * NS_PER_COUNT / NS_PER_INSTRUCTION + SWITCHES / 2) /
	       SWITCHES;
}

static HOOK uint32_t stack_bytes(void)
{
	volatile uint32_t *top;
	uint32_t depth = PAINTED_WORDS;

	__asm__ __volatile__("mov %0, sp" : "=r"(top));
	for (int i = 1; i <= PAINTED_WORDS; i++)
		top[-i] = PAINT;
	for (uint32_t i = 0; i < SWITCHES; i++) {
		on_irq_enter(BOARD_TIMER_IRQ);
		on_ready(&tasks[1]);
		on_irq_exit(BOARD_TIMER_IRQ);
		on_switch(&tasks[i % 2], &tasks[1 - i % 2]);
	}

	while (depth && *(top - depth) == PAINT)
		depth--;
	return depth * sizeof(*top);
}

/* The board's own would link some of tbuf into every image. */
void board_fault(uint32_t cause)
{
	board_exit((int)cause);
}

int main(void)
{
	TRACE_START();
	board_report("instructions", instructions());
	board_report("stack", stack_bytes());
	board_halt();
}
