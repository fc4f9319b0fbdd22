/*
 * writer SCENE FORM: the program that wrote the files here, through the runtime under the tests'
 * port. SCENE is "story" or "rough", and FORM "buffer", "stream" or "text". It needs no more of a C
 * library than write() and strcmp(), so that it runs on any word size and byte order.
 */
#include <string.h>
#include <unistd.h>

#include <tbuf/port.h>
#include <tbuf/stream.h>

#include "port/tb_port.h"

#define MOST_CPUS 3
#define SLOTS 64
#define NAMES 24
#define STRING_BYTES 384

#define START_NS 5000000000ull
#define BUS 0x20001000
#define QUEUE 0x20002000
#define UART 7
#define SAMPLE 3
#define LATER_TYPE 999

enum {
	LOW = 1,
	HIGH,
	LOGGER,
	SPARE
};
enum {
	OUTER = 0x1100,
	INNER = 0x1200,
	LEAF = 0x1300
};

struct fake_machine fake;

static char region[TB_REGION_BYTES(MOST_CPUS, SLOTS, NAMES, STRING_BYTES)]
	__attribute__((aligned(TB_REGION_ALIGN)));

static struct tb_ring *ring(unsigned int cpu)
{
	return (struct tb_ring *)(region + tb_buffer()->ring_offset +
				  cpu * TB_RING_BYTES(tb_buffer()->slots));
}

static uint32_t newest(unsigned int cpu)
{
	uint32_t first;
	uint32_t end;

	tb_range(cpu, &first, &end);
	return end - 1;
}

/* The story's TSC counts nanoseconds, and its kernel clock microseconds, wrapping at 50. */
static void at(unsigned int cpu, uint32_t us)
{
	fake.cpu = cpu;
	fake.tsc = START_NS + us * 1000;
	fake.kclock = us - 50;
}

/* Gains as much as its argument in each microsecond. */
static int64_t read_counter(uintptr_t scale)
{
	return (uint32_t)((fake.kclock + 50) * scale);
}

static bool read_branch(uintptr_t argument, unsigned int index, struct tb_branch *branch)
{
	(void)argument;
	branch->from = 0x4000 + 0x10 * index;
	branch->to = 0x5000 + 0x10 * index;
	branch->cycles = 3 + index;
	branch->flags = index ? TB_BRANCH_PREDICTED : TB_BRANCH_MISPREDICTED;
	return index < 3;
}

/* CPU 2 wraps before anything else happens: of 70 values, the first six are overwritten. */
static void prologue(void)
{
	static const struct tb_counter thrice = { "thrice", read_counter, NULL, 3 };
	static const struct tb_counter tenfold = { "tenfold", read_counter, NULL, 10 };

	for (uint32_t i = 0; i < SLOTS + 6; i++) {
		at(2, i);
		tb_value("flood", i);
	}

	at(0, 90);
	tb_set_build_id("\x01\x23\x45\x67\x89\xab\xcd\xef", 8);
	tb_describe("board=version 1");
	tb_name_object(BUS, "bus");
	tb_name_object(QUEUE, "queue");
	tb_name_irq(UART, "uart");
	tb_name_event(SAMPLE, "sample", "length:u offset:i flags:x gain:f");
	tb_name_function(OUTER, "outer");
	tb_name_function(INNER, "inner");
	tb_name_function(LEAF, "leaf");
	tb_set_counter(0, &thrice);
	tb_set_counter(1, &tenfold);
	tb_thread_create(LOW, "low", -1);
	tb_thread_create(HIGH, "a name of more than one slot", 3);
	tb_thread_create(LOGGER, "logger", 0);
	tb_thread_create(SPARE, "spare", 0);
}

/* HIGH wants a lock that LOW holds. */
static void contention(void)
{
	at(0, 100);
	tb_switch(0, 0, TB_PREEMPTED, LOW, -1);
	at(0, 110);
	tb_lock_acquire(BUS);
	at(0, 120);
	tb_ready(HIGH);
	at(0, 130);
	tb_switch(LOW, -1, TB_PREEMPTED, HIGH, 3);
	at(0, 140);
	tb_span_begin("step");
	at(0, 150);
	tb_block(BUS, TB_WAIT_LOCK);
	tb_thread_priority(LOW, 3);
	at(0, 160);
	tb_switch(HIGH, 3, TB_WAIT_LOCK, LOW, 3);
	at(0, 200);
	tb_lock_release(BUS);
	at(0, 205);
	tb_ready(HIGH);
	at(0, 220);
	tb_switch(LOW, -1, TB_YIELDED, HIGH, 3);
	tb_hide(0, newest(0));
	at(0, 230);
	tb_ipc_send(QUEUE, 42);
	at(0, 240);
	tb_span_end("step");
	at(0, 250);
	tb_thread_suspend(SPARE);
	tb_thread_name(SPARE, "r\xc3\xa9serve");
	tb_thread_exit(SPARE);
	at(0, 260);
	tb_switch(HIGH, 3, TB_EXITED, LOW, -1);
	at(0, 290);
	tb_switch(LOW, -1, TB_WAIT_SLEEP, 0, 0);
}

static void calls(void)
{
	static const struct tb_branch_reader branches = { read_branch, 0 };

	at(1, 400);
	tb_frame_begin("tick");
	tb_function_enter(OUTER);
	at(1, 410);
	tb_function_enter_args(INNER, 1, 0xfeed, 3);
	at(1, 430);
	tb_function_tail_exit(INNER);
	tb_function_enter(LEAF);
	at(1, 435);
	tb_function_exit(LEAF);
	at(1, 440);
	tb_function_enter(LEAF);
	at(1, 455);
	tb_function_exit(LEAF);
	at(1, 500);
	tb_function_exit(OUTER);
	tb_frame_end("tick");
	tb_set_branch_reader(&branches);
	tb_branches(0x4444);
}

/* An interrupt wakes LOGGER, which logs. */
static void logging(void)
{
	at(1, 300);
	tb_irq_enter(UART);
	at(1, 302);
	tb_ready(LOGGER);
	at(1, 315);
	tb_irq_exit(UART);
	at(1, 320);
	tb_switch(0, 0, TB_PREEMPTED, LOGGER, 0);
	at(1, 330);
	tb_ipc_receive(QUEUE, 42);
	at(1, 340);
	TB_LOG("plain");
	TB_LOG("adc %d on %s, %.2f V, %llx", -12, "a channel with a long name", 3.25,
	       0x1122334455667788ull);
	tb_hide(1, newest(1) - 1);
	at(1, 350);
	tb_event(SAMPLE, 512, -4, 0xbeef, 0.5);
	tb_event(9);
	at(1, 360);
	tb_value("depth", -5000000000ll);
	tb_put_(TB_KIND(LATER_TYPE, 4), 0xabc, 0xdef);
	calls();
	at(1, 520);
	tb_switch(LOGGER, 0, TB_WAIT_RECEIVE, 0, 0);
}

/* One of every type that a target writes. At the end the buffer is frozen. */
static void story(void)
{
	const struct tb_config config = { .cpus = MOST_CPUS,
					  .slots = SLOTS,
					  .names = NAMES,
					  .string_bytes = STRING_BYTES,
					  .boot = 0xb007,
					  .kclock_hz = 1000000,
					  .tsc_hz = 1000000000 };

	at(0, 0);
	tb_init(region, sizeof(region), &config);
	prologue();
	contention();
	logging();

	at(0, 610);
	tb_freeze(77);
}

static void mark(uint32_t tsc, int value)
{
	fake.tsc = tsc;
	tb_value("mark", value);
}

/*
 * Every other way to lose entries, in a ring that discards. The TSC has 32 bits, wraps, and slows
 * from 1 MHz to a half of that.
 */
static void rough(void)
{
	const struct tb_config config = { .cpus = 1,
					  .slots = 16,
					  .names = 2,
					  .string_bytes = 64,
					  .flags = TB_CONFIG_DISCARD | TB_CONFIG_LOW_IS_URGENT,
					  .boot = 0xb008,
					  .tsc_bits = 32,
					  .tsc_hz = 1000000 };

	tb_init(region, sizeof(region), &config);
	mark(-300u, 0);
	tb_clear();
	mark(-200u, 1);
	mark(100, 2);
	mark(150, -1);
	((struct tb_entry *)(ring(0) + 1))[newest(0)].payload[1] ^= 0x100; /* torn */
	fake.tsc = 200;
	tb_clock_change(500000);
	mark(250, 3);
	tb_freeze(5);
	tb_thaw();
	mark(300, 4);
	tb_disable(TB_CLASS_IRQ);
	for (int i = 5; i < 15; i++)
		mark(300 + 10 * (uint32_t)i, i);
}

static size_t send(void *user, const uint8_t *bytes, size_t size)
{
	(void)user;
	return write(STDOUT_FILENO, bytes, size) < 0 ? 0 : size;
}

/* The text form is a panic's dump, among what else a console shows. */
static int stream(bool text)
{
	static const char banner[] = "booting\r\npanic: ";
	static struct tb_stream_cursor cursors[MOST_CPUS];
	static struct tb_streamer streamer;

	tb_stream_start(&streamer, cursors, MOST_CPUS, send, NULL, text ? TB_STREAM_TEXT : 0);
	if (!text)
		return tb_stream_flush(&streamer);
	send(NULL, (const uint8_t *)banner, sizeof(banner) - 1);
	return tb_stream_dump(&streamer);
}

int main(int argc, char **argv)
{
	size_t size;

	if (argc != 3)
		return 2;
	(strcmp(argv[1], "rough") ? story : rough)();
	if (strcmp(argv[2], "buffer"))
		return stream(!strcmp(argv[2], "text")) != 0;

	size = (size_t)((char *)ring(tb_buffer()->cpus) - region);
	return write(STDOUT_FILENO, region, size) != (ssize_t)size;
}
