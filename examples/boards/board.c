/* What all boards do alike: set C up, print, count ticks and halt. */
#include <tbuf/tbuf.h>

#include "board.h"

/* From the linker script. */
extern const uint32_t board_data_image[];
extern uint32_t board_data[], board_data_end[], board_bss[], board_bss_end[];

volatile uint32_t board_ticks;

static void (*volatile other_entry)(void);
static void (*volatile timer_handlers[BOARD_CPUS])(void);

TB_UNTRACED void board_boot(void)
{
	const uint32_t *from = board_data_image;

	for (volatile uint32_t *to = board_data; to < board_data_end; to++)
		*to = *from++;
	for (volatile uint32_t *to = board_bss; to < board_bss_end; to++)
		*to = 0;

	board_set_up();
	board_exit(main());
}

void board_start_cpus(void (*entry)(void))
{
	other_entry = entry;
	board_wake_cpus();
}

void board_run_other(void)
{
	other_entry();
	for (;;)
		board_idle();
}

void board_print(const char *text)
{
	while (*text)
		board_put((uint8_t)*text++);
}

void board_print_number(uint32_t number)
{
	char digits[10];
	unsigned int count = 0;

	do {
		digits[count++] = (char)('0' + number % 10);
		number /= 10;
	} while (number);
	while (count)
		board_put((uint8_t)digits[--count]);
}

void board_report(const char *key, uint32_t value)
{
	board_print(key);
	board_put(' ');
	board_print_number(value);
	board_put('\n');
}

void board_start_timer(void (*handler)(void))
{
	timer_handlers[board_cpu()] = handler;
	board_arm_timer();
}

void board_tick(void)
{
	void (*handler)(void) = timer_handlers[board_cpu()];

	if (board_cpu() == 0)
		board_ticks++;
	if (handler)
		handler();
}

void board_halt(void)
{
	board_mask();
	board_stop_timer();
	board_print("halted\n");
	for (;;)
		board_idle();
}

__attribute__((weak)) void board_fault(uint32_t cause)
{
	tb_freeze_fault(cause);
	board_report("fault", cause);
	board_halt();
}
