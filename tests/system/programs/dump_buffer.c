/*
 * Writes a small buffer as a crash leaves it: CPU 0's ring has wrapped, and CPU 1 faulted in an
 * interrupt.
 *
 *   dump_buffer FILE [EVENTS]
 */
#include <stdio.h>
#include <stdlib.h>
#include <tbuf/hosted.h>

enum {
	SENSOR = 1,
	LOGGER,
	MOTOR,
	BUS_LOCK = 0x50,
	UART_IRQ = 7,
	FAULT_CODE = 3,
};

TB_HOSTED_MANUAL_START;

/* Where a debugger can stop. */
static __attribute__((noinline)) void crashed(void)
{
	tb_freeze_fault(FAULT_CODE);
	__asm__ __volatile__("");
}

int main(int argc, char **argv)
{
	const struct tb_hosted_options options = {
		.size = sizeof(options), .cpus = 2, .slots = 32, .names = 16
	};
	long events = argc > 2 ? strtol(argv[2], NULL, 0) : 40;

	if (argc < 2 || tb_hosted_open(argv[1], &options)) {
		fprintf(stderr, "dump_buffer: %s\n", argc < 2 ? "no file" : tb_hosted_error());
		return 2;
	}

	tb_hosted_bind_cpu(0);
	tb_name_irq(UART_IRQ, "uart");
	tb_name_object(BUS_LOCK, "bus");
	tb_thread_create(SENSOR, "sensor", 3);
	tb_thread_create(LOGGER, "logger", 1);
	tb_thread_create(MOTOR, "motor", 5);
	tb_switch(0, 0, TB_PREEMPTED, SENSOR, 3);
	for (long i = 0; i < events; i++)
		TB_LOG("sample %ld", i);
	tb_block(BUS_LOCK, TB_WAIT_LOCK);
	tb_switch(SENSOR, 3, TB_WAIT_LOCK, LOGGER, 1);

	tb_hosted_bind_cpu(1);
	tb_switch(0, 0, TB_PREEMPTED, MOTOR, 5);
	tb_irq_enter(UART_IRQ);
	TB_LOG("overrun on %s", "uart");
	crashed();
	tb_hosted_close();
	return 0;
}
