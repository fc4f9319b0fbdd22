/*
 * A program for any machine, on the bare-metal port and arch/generic. It writes one of each kind of
 * event, and prints the RAM behind a write-back cache: only the bytes that the runtime has cleaned.
 */
#include <stdio.h>
#include <string.h>

#include <tbuf/baremetal.h>

TB_DEFINE_BUFFER(trace, 32, 16, 256);

uint64_t present_ns = 0x123456789a;
unsigned int present_cpu;

static char ram[sizeof(trace_region)];

void clean_cache(const void *start, size_t bytes)
{
	memcpy(ram + ((const char *)start - trace_region), start, bytes);
}

static int64_t read_counter(uintptr_t scale)
{
	return (uint32_t)(present_ns * scale);
}

static void step(unsigned int cpu)
{
	present_cpu = cpu;
	present_ns += 250000;
}

int main(void)
{
	static const struct tb_counter counter = { "thrice", read_counter, NULL, 3 };

	tb_start(&trace, 0);
	tb_name_irq(7, "timer");
	tb_name_object(0x1000, "bus");
	tb_name_event(5, "sample", "a:u b:i c:x d:f");
	tb_thread_create(1, "a name of more than one word", -3);
	tb_ready(1);

	step(1);
	tb_switch(0, 0, TB_PREEMPTED, 1, -3);
	tb_lock_acquire(0x1000);
	tb_event(5, 0x1122334455667788ull, -2, 0xcafe, 1.5);
	step(0);
	tb_set_counter(1, &counter);
	tb_irq_enter(7);
	TB_LOG("%s is %d, or %.2f", "the answer", -42, 0.25);
	tb_irq_exit(7);
	step(1);
	tb_span_begin("span");
	tb_value("level", -5000000000ll);
	tb_span_end("span");
	tb_switch(1, -3, TB_WAIT_LOCK, 0, 0);
	step(2); /* which has no ring */
	tb_switch(0, 0, TB_PREEMPTED, 9, 0);
	step(0);
	tb_hide(0, 0);
	tb_freeze(77);

	if (memcmp(ram, trace_region, sizeof(ram))) {
		fputs("some bytes were written and never cleaned\n", stderr);
		return 1;
	}
	return fwrite(ram, sizeof(ram), 1, stdout) != 1;
}
