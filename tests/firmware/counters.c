/*
 * Asks for counters, and says which it got. Two threads then each run a loop of known length, and
 * the second CPU traces before and after it opens counter 1 for itself.
 */
#include <tbuf/baremetal.h>

#include "board.h"

enum {
	SHORT = 1,
	LONG
};
enum {
	UNOPENED_EVENT = 1,
	OPENED_EVENT
};

#ifdef __riscv
#define INSTRUCTIONS_EVENT 2 /* in QEMU */
#define LOOP "1: addi %0, %0, -1\n\tbnez %0, 1b"
#elif defined(__aarch64__) || (defined(__arm__) && __ARM_ARCH_PROFILE != 'M')
#define INSTRUCTIONS_EVENT 8
#define LOOP "1: subs %0, %0, #1\n\tbne 1b"
#else
#define INSTRUCTIONS_EVENT 0xc0
#define LOOP ""
#endif

TB_DEFINE_BUFFER(trace, 32, 4, 0);

static const struct tb_counter programmed = TB_PMC_EVENT("programmed", 1, INSTRUCTIONS_EVENT);
static const struct tb_counter missing = TB_PMC_EVENT("missing", 28, INSTRUCTIONS_EVENT);
static volatile bool other_done;

static void ask_for(unsigned int index, const struct tb_counter *counter)
{
	int error = tb_set_counter(index, counter);

	board_print(counter->name);
	board_print(!error			  ? " granted\n"
		    : error == TB_ERR_UNSUPPORTED ? " refused\n"
						  : " failed\n");
}

/* Two instructions a turn. One function, so that all else is the same for both threads. */
static __attribute__((noipa)) void run_thread(uintptr_t thread, uintptr_t turns)
{
	tb_switch(0, 0, TB_PREEMPTED, thread, 1);
	__asm__ __volatile__(LOOP : "+r"(turns) : : "cc");
	tb_switch(thread, 1, TB_WAIT_SLEEP, 0, 0);
}

static void run_other(void)
{
	if (board_cpu() != 1)
		return;
	tb_event(UNOPENED_EVENT);
	tb_pmc_open(programmed.argument);
	tb_event(OPENED_EVENT);
	other_done = true;
}

int main(void)
{
	tb_start(&trace, 0);
	ask_for(0, &missing);
	ask_for(0, &tb_pmc_cycles);
	ask_for(0, &tb_pmc_instructions);
	ask_for(1, &programmed);

	tb_thread_create(SHORT, "short", 1);
	tb_thread_create(LONG, "long", 1);
	run_thread(SHORT, 50000);
	run_thread(LONG, 350000);

	board_start_timer(NULL);
	board_start_cpus(run_other);
	while (BOARD_CPUS > 1 && !other_done)
		board_idle();
	board_halt();
}
