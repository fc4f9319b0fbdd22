/*
 * scene NAME FILE [ROUNDS]: writes a trace whose every time is known, through the real runtime
 * under the tests' port. A tick is a nanosecond, and the clock reads 5 s when the scene begins.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "port/fake.h"

#define START_NS 5000000000ull
#define BUS 0x20001000
#define QUEUE 0x20002000
#define UART 7

enum {
	LOW = 1,
	MEDIUM,
	HIGH,
	LOGGER
};

static unsigned long rounds;

static void at(unsigned int cpu, uint64_t us)
{
	fake_at(cpu, START_NS + us * 1000);
	fake.kclock = (uint32_t)us - 50; /* it wraps early on */
}

static void start(uint32_t cpus, uint32_t slots)
{
	struct tb_config config = fake_config(cpus, slots);

	config.kclock_hz = 1000000;
	fake_start(config);
	at(0, 0);
}

static void fresh(void)
{
	start(2, 8);
}

/* A priority inversion on CPU 0, while on CPU 1 an interrupt wakes a logger. */
static void story(void)
{
	start(2, 64);
	tb_name_object(BUS, "bus");
	tb_name_object(QUEUE, "queue");
	tb_name_irq(UART, "uart");
	tb_name_event(3, "sample", "length:u offset:i flags:x gain:f");
	tb_describe("board=test bench");
	tb_thread_create(LOW, "low", 1);
	tb_thread_create(MEDIUM, "medium", 2);
	tb_thread_create(HIGH, "high", 3);
	tb_thread_create(LOGGER, "logger", 0);

	at(0, 10);
	tb_switch(0, 0, TB_PREEMPTED, LOW, 1);
	at(0, 20);
	tb_lock_acquire(BUS);
	at(0, 100);
	tb_ready(HIGH);
	at(0, 105);
	tb_ready(HIGH);
	at(0, 110);
	tb_switch(LOW, 1, TB_PREEMPTED, HIGH, 3);
	at(0, 120);
	tb_span_begin("step");
	at(0, 130);
	tb_ready(MEDIUM);
	at(0, 190);
	tb_block(BUS, TB_WAIT_LOCK);
	at(0, 200);
	tb_switch(HIGH, 3, TB_WAIT_LOCK, MEDIUM, 2);
	at(0, 250);
	tb_ipc_send(QUEUE, 42);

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
	TB_LOG("adc %d on channel %s", -12, "left");
	at(1, 350);
	tb_event(3, 512, -4, 0xbeef, 0.5);
	at(1, 360);
	tb_value("depth", -3);
	at(1, 400);
	tb_switch(LOGGER, 0, TB_WAIT_SLEEP, 0, 0);

	at(0, 700);
	tb_switch(MEDIUM, 2, TB_WAIT_SLEEP, LOW, 1);
	at(0, 790);
	tb_lock_release(BUS);
	at(0, 795);
	tb_ready(HIGH);
	at(0, 800);
	tb_switch(LOW, 1, TB_PREEMPTED, HIGH, 3);
	at(0, 900);
	tb_span_end("step");
	at(0, 1000);
	tb_switch(HIGH, 3, TB_EXITED, LOW, 1);
}

static void odd(void)
{
	static const char *const names[] = {
		"a,\"b\"",
		"\033[2Jwipe\n",
		"=1+2",
		"<&>\xff\xc3\xa9",
		"0123456789abcdef0123456789abcdefCUT",
	};

	start(1, 64);
	for (uintptr_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
		at(0, 100 * i);
		tb_thread_create(0x20000000 + i, names[i], 1);
		tb_switch(i ? 0x20000000 + i - 1 : 0, 1, TB_YIELDED, 0x20000000 + i, 1);
	}
	at(0, 500);
	tb_put_(TB_KIND(999, 4), 0xabc, 0xdef);
	TB_LOG("%s", "after \033]0;title\a");
}

/* Of two spans, the first has five torn entries in it. */
static void gap(void)
{
	start(1, 32);
	tb_switch(0, 0, TB_PREEMPTED, LOW, 1);
	at(0, 10);
	tb_span_begin("work");
	for (uint32_t i = 0; i < 5; i++) {
		at(0, 20 + i);
		tb_value("lost", i);
		fake_slot(0, 2 + i)->payload[1] ^= 0x100;
	}
	at(0, 60);
	tb_span_end("work");
	at(0, 70);
	tb_span_begin("work");
	at(0, 100);
	tb_span_end("work");
}

/* CPU 0 logs every 10 us and keeps its last eight, from 120 us on; CPU 1 keeps all. */
static void wrapped(void)
{
	start(2, 8);
	for (int i = 0; i < 20; i++) {
		at(0, 10 * i);
		tb_value("often", i);
		at(1, 10 * i);
		if (i % 5 == 0)
			tb_value("seldom", i);
	}
}

/* Rings that discard. CPU 0 logs every 10 us and CPU 1 every 20, until full; CPU 2 keeps all. */
static void full(void)
{
	struct tb_config config = fake_config(3, 8);

	config.flags = TB_CONFIG_DISCARD;
	fake_start(config);
	for (int i = 0; i < 20; i++) {
		for (unsigned int cpu = 0; cpu < 3; cpu++) {
			at(cpu, 10 * i);
			if (i % (1 << cpu) == 0)
				tb_switch(i >> cpu & 1 ? cpu + 1 : 0, 1, TB_YIELDED,
					  i >> cpu & 1 ? 0 : cpu + 1, 1);
		}
	}
}

static int64_t read_fickle(uintptr_t argument)
{
	(void)argument;
	return fake.tsc == START_NS + 30000 ? -1 : (int64_t)(fake.tsc - START_NS) / 100;
}

static int64_t level;

static int64_t read_level(uintptr_t argument)
{
	(void)argument;
	return level;
}

/* A counter that rises, falls, jumps by 5,000,000,000, and then gains 6,000,000,000 in steps. */
static void jumps(void)
{
	static const struct tb_counter counter = { "level", read_level, NULL, 0 };
	static const int64_t steps[] = { 2, -2, 5000000000, 2000000000, 2000000000, 2000000000 };

	start(1, 32);
	level = 3;
	tb_set_counter(0, &counter);
	for (size_t i = 0; i < sizeof(steps) / sizeof(steps[0]); i++) {
		at(0, 10 + i * 1000000);
		level += steps[i];
		tb_value("step", i);
	}
	at(0, 5000000000); /* the kernel clock has wrapped */
	tb_value("late", 0);
}

static void counters(void)
{
	static const struct tb_counter fickle = { "fickle", read_fickle, NULL, 0 };

	start(1, 32);
	tb_value("before", 0);
	at(0, 10);
	tb_set_counter(0, &fickle);
	at(0, 20);
	tb_value("answered", 0);
	at(0, 30);
	tb_value("silent", 0);
	at(0, 40);
	tb_freeze(77);
}

static void calls(void)
{
	start(1, 32);
	tb_name_function(1, "outer");
	tb_name_function(2, "inner");
	tb_function_enter(1);
	at(0, 10);
	tb_function_enter(2);
	at(0, 30);
	tb_function_exit(2);
	at(0, 100);
	tb_function_exit(1);
}

/* Five entries a round on CPU 0, behind one run on CPU 1 that lasts the whole trace. */
static void busy(void)
{
	uint32_t slots = 64;

	while (slots < 5 * rounds + 32)
		slots *= 2;
	start(2, slots);
	tb_name_irq(UART, "uart");
	tb_thread_create(LOW, "low", 1);
	tb_thread_create(MEDIUM, "medium", 2);
	tb_thread_create(LOGGER, "logger", 0);
	at(1, 1);
	tb_switch(0, 0, TB_PREEMPTED, LOGGER, 0);
	at(0, 2);
	tb_switch(0, 0, TB_PREEMPTED, LOW, 1);

	for (unsigned long round = 0; round < rounds; round++) {
		uintptr_t running = round % 2 ? MEDIUM : LOW;
		uintptr_t next = round % 2 ? LOW : MEDIUM;

		at(0, 10 * round + 10);
		tb_irq_enter(UART);
		tb_ready(next);
		at(0, 10 * round + 11);
		tb_irq_exit(UART);
		TB_LOG("round %lu", round);
		at(0, 10 * round + 13);
		tb_switch(running, running, TB_WAIT_SLEEP, next, next);
	}
	at(1, 10 * rounds + 10);
	tb_switch(LOGGER, 0, TB_EXITED, 0, 0);
}

/* What a viewer cannot take as it comes. Two threads live at one address, and two at the id LOW. */
static void rough(void)
{
	const uintptr_t task = 0x80001000;

	start(2, 64);
	tb_name_irq(UART, "uart");
	tb_thread_create(LOW, "low", -1);
	tb_thread_create(task, "net", 2);
	at(0, 10);
	tb_switch(0, 0, TB_PREEMPTED, task, 2);
	at(0, 11);
	tb_span_begin("first");
	at(0, 12);
	tb_span_begin("crossing");
	at(0, 13);
	tb_span_end("first");
	at(0, 14);
	tb_span_end("crossing");
	at(0, 15);
	tb_span_begin("endless");
	at(0, 20);
	tb_switch(task, 2, TB_EXITED, LOW, -1);
	tb_thread_create(task, "usb", 2);

	/* An exit with no entry, and two entries with no exit. */
	at(0, 30);
	tb_irq_exit(9);
	at(0, 31);
	tb_irq_enter(5);
	at(0, 32);
	tb_irq_enter(UART);
	at(0, 33);
	tb_irq_enter(6);
	at(0, 34);
	tb_irq_exit(UART);
	at(0, 40);
	tb_switch(LOW, -1, TB_WAIT_UNINTERRUPTIBLE, task, 2);

	/* An entry is torn in the middle of a run and of a call. */
	at(0, 45);
	tb_put_(TB_KIND(TB_EV_FUNCTION_EXIT, 0), 7, 0);
	tb_put_(TB_KIND(TB_EV_FUNCTION_ENTER, 0), 8, 0);
	at(0, 50);
	tb_value("depth", 0);
	at(0, 55);
	tb_value("depth", 1);
	fake_slot(0, fake_ring(0)->head.narrow[0] - 1)->payload[1] ^= 0x100;
	at(0, 60);
	tb_put_(TB_KIND(TB_EV_FUNCTION_EXIT, 0), 8, 0);
	at(0, 70);
	tb_switch(task, 2, TB_YIELDED, LOW, -1);

	/* The switch from LOW to MEDIUM is not hooked. */
	at(0, 75);
	tb_ready(HIGH);
	at(0, 90);
	tb_switch(MEDIUM, 2, TB_WAIT_SLEEP, LOW, -1);
	at(0, 100);
	tb_switch(LOW, -1, TB_EXITED, 0, 0);
	tb_thread_create(LOW, "heir", 1);

	at(1, 110);
	tb_switch(0, 0, TB_PREEMPTED, LOW, 1);
	at(1, 120);
	tb_freeze(0);
	tb_thaw();
	at(1, 150);
	tb_switch(LOW, 1, TB_WAIT_SLEEP, 0, 0);
}

/* A delay of 100,000 ticks and a span in a run of 400,000, of a clock whose rate nothing gives. */
static void rateless(void)
{
	struct tb_config config = fake_config(1, 8);

	config.tsc_hz = 0;
	fake_start(config);
	fake_at(0, START_NS);
	tb_ready(LOW);
	fake_at(0, START_NS + 100000);
	tb_switch(0, 0, TB_PREEMPTED, LOW, 1);
	tb_span_begin("work");
	fake_at(0, START_NS + 500000);
	tb_span_end("work");
	tb_switch(LOW, 1, TB_WAIT_SLEEP, 0, 0);
}

/* LOW runs 10 us after its wake-up, and once more on a CPU that has no ring. */
static void stray(void)
{
	start(1, 8);
	tb_ready(LOW);
	at(0, 10);
	tb_switch(0, 0, TB_PREEMPTED, LOW, 1);
	at(0, 20);
	tb_switch(LOW, 1, TB_WAIT_SLEEP, 0, 0);
	at(1, 900);
	tb_switch(0, 0, TB_PREEMPTED, LOW, 1);
}

/* LOW and MEDIUM each hold a lock, and from 40 us on each waits for the other's. */
static void deadlock(void)
{
	start(1, 16);
	tb_switch(0, 0, TB_PREEMPTED, LOW, 1);
	tb_lock_acquire(BUS);
	at(0, 10);
	tb_ready(MEDIUM);
	tb_switch(LOW, 1, TB_PREEMPTED, MEDIUM, 2);
	tb_lock_acquire(QUEUE);
	at(0, 20);
	tb_block(BUS, TB_WAIT_LOCK);
	tb_switch(MEDIUM, 2, TB_WAIT_LOCK, LOW, 1);
	at(0, 40);
	tb_block(QUEUE, TB_WAIT_LOCK);
	tb_switch(LOW, 1, TB_WAIT_LOCK, 0, 0);
	at(0, 100);
	tb_value("stuck", 1);
}

/* LOW is ready, suspended and ready again. Then HIGH, never switched in, wakes LOGGER. */
static void suspended(void)
{
	start(1, 16);
	tb_switch(0, 0, TB_PREEMPTED, MEDIUM, 2);
	at(0, 10);
	tb_ready(LOW);
	at(0, 20);
	tb_thread_suspend(LOW);
	at(0, 30);
	tb_ready(LOW);
	at(0, 40);
	tb_switch(MEDIUM, 2, TB_WAIT_SLEEP, LOW, 1);

	at(0, 50);
	tb_port_set_context(HIGH);
	tb_ready(LOGGER);
}

/* Values of each type, and then values and spans whose names find the string table full. */
static void samples(void)
{
	struct tb_config config = fake_config(1, 16);

	config.string_bytes = TB_REGION_ALIGN;
	fake_start(config);
	at(0, 0);
	tb_value("volts", 3.7);
	at(0, 1);
	tb_value("volts", 0.5f);
	at(0, 2);
	tb_value("big", UINT64_MAX);
	at(0, 3);
	tb_value("big", -3);
	at(0, 4);
	tb_value("volts", __builtin_inf());

	at(0, 5);
	tb_value("the length of the first of the queues", 1);
	at(0, 6);
	tb_value("the length of the second of the queues", 1000);
	at(0, 7);
	tb_span_begin("the first of the two spans that cross");
	at(0, 8);
	tb_span_begin("the second of the two spans that cross");
	at(0, 9);
	tb_span_end("the first of the two spans that cross");
	at(0, 10);
	tb_span_end("the second of the two spans that cross");
}

/* From 10 us on the TSC stands still, while the kernel clock goes on. */
static void stopped(void)
{
	start(1, 128);
	tb_switch(0, 0, TB_PREEMPTED, LOW, 1);
	for (uint32_t round = 0; round < 100; round++) {
		at(0, 10);
		fake.kclock += round * 1000;
		tb_value("round", round);
	}
}

static void torn(void)
{
	start(1, 8);
	tb_ready(LOW);
	fake_slot(0, 0)->payload[1] ^= 0x100;
}

/* Pages of zeros are left as holes, since the second CPU's ring is mostly that. */
static int save(const char *path)
{
	static const char zeros[4096];
	const struct tb_header *header = tb_buffer();
	size_t size = header->ring_offset + header->cpus * TB_RING_BYTES(header->slots);
	FILE *file = fopen(path, "w");
	bool good = file;

	for (size_t done = 0; good && done < size; done += sizeof(zeros)) {
		const char *page = (const char *)header + done;
		bool last = size - done <= sizeof(zeros);

		if (!last && !memcmp(page, zeros, sizeof(zeros)))
			good = !fseeko(file, sizeof(zeros), SEEK_CUR);
		else
			good = fwrite(page, last ? size - done : sizeof(zeros), 1, file);
	}
	if (file && fclose(file))
		good = false;
	if (!good)
		perror(path);
	return !good;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*write)(void);
	} scenes[] = {
		{ "fresh", fresh },	  { "story", story },	    { "odd", odd },
		{ "gap", gap },		  { "counters", counters }, { "jumps", jumps },
		{ "busy", busy },	  { "rough", rough },	    { "wrapped", wrapped },
		{ "calls", calls },	  { "torn", torn },	    { "suspended", suspended },
		{ "rateless", rateless }, { "stray", stray },	    { "full", full },
		{ "deadlock", deadlock }, { "samples", samples },   { "stopped", stopped }
	};

	rounds = argc > 3 ? strtoul(argv[3], NULL, 10) : 0;
	for (size_t i = 0; argc > 2 && i < sizeof(scenes) / sizeof(*scenes); i++) {
		if (!strcmp(argv[1], scenes[i].name)) {
			scenes[i].write();
			return save(argv[2]);
		}
	}
	fputs("usage: scene NAME FILE [ROUNDS]\n", stderr);
	return 2;
}
