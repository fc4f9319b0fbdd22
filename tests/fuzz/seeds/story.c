/*
 * story NAME [binary|text|dump|history]: writes a small buffer, or that kind of stream, to standard
 * output, through the real runtime under the tests' port. The names are in the table at the end.
 */
#include <stdio.h>
#include <string.h>
#include <tbuf/stream.h>

#include "port/fake.h"

#define BUS 0x20001000
#define UART 7
#define PID 77
#define NS_A_TICK 1000

enum {
	LOW = 1,
	HIGH,
	OTHER
};

static bool streaming;
static bool with_history;
static struct tb_streamer streamer;
static struct tb_stream_cursor cursors[2];

static void on(unsigned int cpu)
{
	fake_at(cpu, fake.tsc + 7 * NS_A_TICK);
	fake.kclock = (uint32_t)(fake.tsc / NS_A_TICK);
	if (streaming && !(fake.kclock % 3))
		tb_stream_flush(&streamer);
}

/* Makes a call on that CPU, a little later than the last. */
#define ON(cpu, call)    \
	do {             \
		on(cpu); \
		call;    \
	} while (0)

static int64_t read_counter(uintptr_t argument)
{
	return (int64_t)(fake.tsc * argument);
}

static bool read_branch(uintptr_t argument, unsigned int index, struct tb_branch *branch)
{
	*branch = (struct tb_branch){ argument + index, argument + 64, 3, TB_BRANCH_PREDICTED };
	return index < 2;
}

static void start(struct tb_config config)
{
	config.boot = 1;
	config.tsc_hz = 1000000000;
	config.kclock_hz = 1000000;
	config.names += with_history ? 4 : 0;
	if (with_history)
		fake_start_history(config, 3, 16);
	else
		fake_start(config);
	tb_buffer()->pid = PID;
}

/* The smallest that is worth reading. */
static void tiny(void)
{
	start((struct tb_config){ .cpus = 1, .slots = 8, .names = 1, .string_bytes = 64 });
	tb_thread_create(LOW, "low", 1);
	ON(0, tb_switch(0, 0, TB_PREEMPTED, LOW, 1));
	ON(0, TB_LOG("n=%d", 5));
	ON(0, tb_switch(LOW, 1, TB_WAIT_SLEEP, 0, 0));
}

/* A priority inversion, and a wake-up by an interrupt. */
static void scheduling(void)
{
	start((struct tb_config){ .cpus = 2, .slots = 16, .names = 5, .string_bytes = 64 });
	tb_name_object(BUS, "bus");
	tb_name_irq(UART, "uart");
	tb_thread_create(LOW, "low", 1);
	ON(0, tb_switch(0, 0, TB_PREEMPTED, LOW, 1));
	ON(0, tb_lock_acquire(BUS));
	ON(1, tb_thread_create(HIGH, "high", 3));
	ON(1, tb_irq_enter(UART));
	ON(1, tb_ready(HIGH));
	ON(1, tb_irq_exit(UART));
	ON(1, tb_switch(0, 0, TB_PREEMPTED, HIGH, 3));
	ON(1, tb_block(BUS, TB_WAIT_LOCK));
	ON(1, tb_switch(HIGH, 3, TB_WAIT_LOCK, 0, 0));
	ON(0, tb_switch(LOW, 1, TB_PREEMPTED, OTHER, 2));
	ON(0, tb_ipc_send(BUS + 4, 1));
	ON(0, tb_thread_priority(LOW, 3));
	ON(0, tb_switch(OTHER, 2, TB_YIELDED, LOW, 3));
	ON(0, tb_lock_release(BUS));
	ON(0, tb_ready(HIGH));
	ON(1, tb_switch(0, 0, TB_PREEMPTED, HIGH, 3));
	ON(1, tb_lock_acquire(BUS));
	ON(1, tb_ipc_receive(BUS + 4, 1));
	ON(1, tb_thread_suspend(OTHER));
	ON(1, tb_thread_name(HIGH, "renamed"));
	ON(0, tb_thread_exit(LOW));
	ON(0, tb_switch(LOW, 1, TB_EXITED, 0, 0));
	ON(1, tb_switch(HIGH, 3, TB_WAIT_SLEEP, 0, 0));
}

/* What a program says of itself. */
static void calls(void)
{
	static const struct tb_counter counter = { "cycles", read_counter, NULL, 2 };
	static const struct tb_branch_reader branches = { read_branch, 0x1000 };

	start((struct tb_config){ .cpus = 1, .slots = 32, .names = 5, .string_bytes = 256 });
	tb_describe("board=bench");
	tb_set_build_id("\1\2\3\4", 4);
	tb_set_counter(0, &counter);
	tb_set_branch_reader(&branches);
	tb_name_function(0x1000, "_Z4workv");
	tb_name_event(3, "sample", "length:u offset:i gain:f");
	ON(0, tb_switch(0, 0, TB_PREEMPTED, LOW, 1));
	ON(0, tb_frame_begin("frame"));
	ON(0, tb_function_enter(0x1000));
	ON(0, tb_span_begin("span"));
	ON(0, tb_function_enter_args(0x2000, 1, 2));
	ON(0, tb_irq_enter(UART));
	ON(0, tb_function_enter(0x3000));
	ON(0, tb_function_exit(0x3000));
	ON(0, tb_irq_exit(UART));
	ON(0, tb_function_tail_exit(0x2000));
	ON(0, tb_switch(LOW, 1, TB_PREEMPTED, HIGH, 3));
	ON(0, tb_event(3, 4, -5, 0.5));
	ON(0, tb_value("depth", -2));
	ON(0, TB_LOG("%5d %s %.2f", 1, "text", 1.5));
	ON(0, tb_switch(HIGH, 3, TB_WAIT, LOW, 1));
	ON(0, tb_branches(0x1040));
	ON(0, tb_span_end("span"));
	ON(0, tb_function_exit(0x1000));
	ON(0, tb_frame_end("frame"));
}

/* A heap, a stack, a queue, masked sections, and spans that are named at run time. */
static void resources(void)
{
	start((struct tb_config){ .cpus = 1, .slots = 32, .names = 2, .string_bytes = 64 });
	tb_name_object(BUS, "heap");
	tb_masked_threshold(1);
	ON(0, tb_switch(0, 0, TB_PREEMPTED, LOW, 1));
	ON(0, tb_heap_usage(BUS, 100, 4096));
	ON(0, tb_alloc(BUS, BUS + 16, 24));
	ON(0, tb_alloc(BUS, NULL, 5000));
	ON(0, tb_object_span_begin(BUS));
	ON(0, tb_function_span_begin(0x1000));
	ON(0, tb_queue_depth(UART, 1, 2));
	ON(0, tb_ipc_send(UART, 0));
	ON(0, tb_queue_refused(UART));
	ON(0, tb_masked_begin());
	ON(0, tb_masked_end());
	ON(0, tb_function_span_end(0x1000));
	ON(0, tb_object_span_end(BUS));
	ON(0, tb_masked_begin());
	ON(0, tb_switch(LOW, 1, TB_PREEMPTED, HIGH, 3));
	ON(0, tb_masked_end());
	ON(0, tb_ipc_receive(UART, 0));
	ON(0, tb_free(BUS, BUS + 16));
	ON(0, tb_stack_free(LOW, 12, 512));
}

/* A call through two servers on a fast path, with a fault, lent time and a wake-up by an IPI. */
static void microkernel(void)
{
	start((struct tb_config){ .cpus = 2, .slots = 32, .names = 8 });
	tb_name_syscall(1, "call");
	tb_name_fault(14, "page");
	tb_name_label(2, "read");
	tb_thread_space(HIGH, 0x1000, "app");
	tb_thread_space(LOW, 0x2000, "server");
	tb_thread_space(OTHER, 0x2000, NULL);
	ON(0, tb_switch(0, 0, TB_PREEMPTED, HIGH, 3));
	ON(0, tb_syscall_enter(1, BUS, 2, 3));
	ON(0, tb_ipc_call(BUS, 2));
	ON(0, tb_ipc_deliver(HIGH, LOW));
	ON(0, tb_lend_time(HIGH, LOW));
	ON(0, tb_handoff(HIGH, 3, TB_WAIT_REPLY, LOW, 1));
	ON(0, tb_syscall_exit(0));
	ON(0, tb_fault_enter(14, 0x4000));
	ON(0, tb_ipc_call_thread(OTHER, 4));
	ON(0, tb_ipc_deliver(LOW, OTHER));
	ON(0, tb_ipi_send(1, UART));
	ON(0, tb_switch(LOW, 1, TB_WAIT_REPLY, 0, 0));
	ON(1, tb_irq_enter(UART));
	ON(1, tb_ready(OTHER));
	ON(1, tb_irq_exit(UART));
	ON(1, tb_switch(0, 0, TB_PREEMPTED, OTHER, 2));
	ON(1, tb_fault(13, 8));
	ON(1, tb_ipc_reply(LOW, -5));
	ON(1, tb_handoff(OTHER, 2, TB_WAIT_RECEIVE, LOW, 1));
	ON(1, tb_fault_exit());
	ON(1, tb_ipc_reply(HIGH, 0));
	ON(1, tb_handoff(LOW, 1, TB_EXITED, HIGH, 3));
	ON(1, tb_syscall_exit(-1));
}

/* Narrow clocks, a ring that wraps, and every kind of break. */
static void troubled(void)
{
	start((struct tb_config){
		.cpus = 2, .slots = 16, .names = 1, .tsc_bits = 16, .kclock_bits = 8 });
	ON(1, tb_thread_create(LOW, "low", 1));
	ON(1, tb_clear());
	ON(1, tb_thread_create(HIGH, "high", 3));
	for (uintptr_t i = 0; i < 20; i++)
		ON(0, tb_switch(LOW + i % 2, 1, TB_YIELDED, HIGH - i % 2, 1));
	ON(1, tb_disable(TB_CLASS_SCHED));
	ON(1, tb_enable(TB_CLASS_SCHED));
	ON(1, tb_clock_change(500000000));
	ON(0, tb_freeze(1));
	ON(0, tb_thaw());
	ON(1, tb_ready(LOW));
	ON(1, tb_freeze_fault(2));
}

static void discarding(void)
{
	start((struct tb_config){ .cpus = 1, .slots = 8, .flags = TB_CONFIG_DISCARD });
	for (uintptr_t i = 0; i < 12; i++)
		ON(0, tb_ready(LOW + i % 3));
}

static size_t print(void *user, const uint8_t *bytes, size_t size)
{
	return fwrite(bytes, 1, size, user);
}

static const struct {
	const char *name;
	void (*tell)(void);
} stories[] = {
	{ "tiny", tiny },
	{ "scheduling", scheduling },
	{ "calls", calls },
	{ "troubled", troubled },
	{ "discarding", discarding },
	{ "resources", resources },
	{ "microkernel", microkernel },
};

int main(int argc, char **argv)
{
	const struct tb_header *header;

	streaming = argc > 2;
	with_history = streaming && !strcmp(argv[2], "history");

	if (streaming)
		tb_stream_start(&streamer, cursors, 2, print, stdout,
				strcmp(argv[2], "text") ? 0 : TB_STREAM_TEXT);
	for (size_t i = 0; argc > 1 && i < sizeof(stories) / sizeof(*stories); i++)
		if (!strcmp(argv[1], stories[i].name))
			stories[i].tell();

	header = tb_buffer();
	if (!header)
		return 2;
	if (streaming)
		return strcmp(argv[2], "dump") ? tb_stream_flush(&streamer)
					       : tb_stream_dump(&streamer);
	print(stdout, (const uint8_t *)header,
	      TB_REGION_BYTES(header->cpus, header->slots, header->name_count,
			      header->string_bytes));
	return 0;
}
