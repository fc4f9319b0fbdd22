/*
 * The trace and the floor of `scripts/bench read`.
 *
 *   read write FILE ENTRIES   a buffer with that many entries of a simulated kernel
 *   read sum FILE             maps the file and sums its words
 *   read decode FILE          reads, checks and decodes its entries, and only counts them
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "port/fake.h"
#include "random.h"
#include "reader/trace/trace.h"

#define CPUS 4
#define THREADS 64
#define IRQS 4
#define FIRST_THREAD 0xffff888004a00000
#define THREAD_SPACING 0x1c0
#define TSC_HZ 2450000000u
#define TICK_HZ 1000u
#define CYCLES_PER_US (TSC_HZ / 1000000)

/* A round is a wake-up and a switch. At random, half of the wake-ups come from an interrupt. */
enum step {
	ENTER,
	WAKE,
	LEAVE,
	SWITCH
};

struct core {
	uint64_t due;
	enum step step;
	bool in_irq;
	unsigned int irq;
	unsigned int running;
	unsigned int woken;
};

static struct core cores[CPUS];
static bool taken[THREADS]; /* running or ready */
static uint64_t seed = 1;

static uintptr_t thread_at(unsigned int index)
{
	return (uintptr_t)FIRST_THREAD + index * THREAD_SPACING;
}

static unsigned int take_thread(void)
{
	unsigned int index;

	do
		index = random_below(&seed, THREADS);
	while (taken[index]);
	taken[index] = true;
	return index;
}

static void start_round(struct core *core)
{
	core->in_irq = random_below(&seed, 2);
	core->irq = random_below(&seed, IRQS);
	core->step = core->in_irq ? ENTER : WAKE;
	core->due += 5 * CYCLES_PER_US + random_below(&seed, 95 * CYCLES_PER_US);
}

static void take_step(struct core *core)
{
	core->due += CYCLES_PER_US / 4 + random_below(&seed, 2 * CYCLES_PER_US);
	if (core->step == ENTER) {
		tb_irq_enter(core->irq);
		core->step = WAKE;
	} else if (core->step == WAKE) {
		core->woken = take_thread();
		tb_ready(thread_at(core->woken));
		core->step = core->in_irq ? LEAVE : SWITCH;
	} else if (core->step == LEAVE) {
		tb_irq_exit(core->irq);
		core->step = SWITCH;
	} else {
		tb_switch(thread_at(core->running), core->running % 8,
			  TB_WAIT + random_below(&seed, 4), thread_at(core->woken),
			  core->woken % 8);
		taken[core->running] = false;
		core->running = core->woken;
		start_round(core);
	}
}

static void go_to(unsigned int cpu)
{
	fake_at(cpu, cores[cpu].due);
	fake.kclock = cores[cpu].due / (TSC_HZ / TICK_HZ);
}

static void boot(void)
{
	char name[TB_NAME_BYTES];

	for (unsigned int i = 0; i < THREADS; i++) {
		snprintf(name, sizeof(name), "worker/%u", i);
		tb_thread_create(thread_at(i), name, i % 8);
	}
	for (unsigned int cpu = 0; cpu < CPUS; cpu++) {
		cores[cpu].running = take_thread();
		cores[cpu].due = cpu + 1;
		go_to(cpu);
		tb_ready(thread_at(cores[cpu].running));
		tb_switch(0, 0, TB_PREEMPTED, thread_at(cores[cpu].running), 0);
		start_round(&cores[cpu]);
	}
}

/* FILE must be in the same file system as $TMPDIR. No ring wraps. */
static int write_trace(const char *path, unsigned long entries)
{
	struct tb_config config = fake_config(CPUS, TB_MIN_SLOTS);
	const char *made;

	while (config.slots < entries / CPUS + entries / 64 + 1024)
		config.slots *= 2;
	config.names = 4 * THREADS;
	config.tsc_hz = TSC_HZ;
	config.kclock_hz = TICK_HZ;
	made = fake_start(config);

	boot();
	for (unsigned long written = THREADS + 2 * CPUS; written < entries; written++) {
		unsigned int next = 0;

		for (unsigned int cpu = 1; cpu < CPUS; cpu++)
			next = cores[cpu].due < cores[next].due ? cpu : next;
		go_to(next);
		take_step(&cores[next]);
	}
	return link(made, path) ? perror(path), 1 : 0;
}

static int sum_file(const char *path)
{
	int fd = open(path, O_RDONLY);
	const uint64_t *words;
	struct stat file;
	uint64_t sums[4] = { 0 };

	if (fd < 0 || fstat(fd, &file))
		return perror(path), 1;
	words = mmap(NULL, file.st_size, PROT_READ, MAP_SHARED, fd, 0);
	if (words == MAP_FAILED)
		return perror(path), 1;

	for (size_t i = 0; i + 4 <= file.st_size / sizeof(*words); i += 4) {
		sums[0] += words[i];
		sums[1] += words[i + 1];
		sums[2] += words[i + 2];
		sums[3] += words[i + 3];
	}
	printf("%" PRIx64 "\n", sums[0] + sums[1] + sums[2] + sums[3]);
	return 0;
}

static enum tb_next count_entry(void *count, const void *record)
{
	(void)record;
	++*(unsigned long *)count;
	return TB_CONTINUE;
}

static enum tb_next pass_gap(void *count, const struct tb_gap *gap)
{
	(void)count;
	(void)gap;
	return TB_CONTINUE;
}

static enum tb_next pass_idle(void *count)
{
	(void)count;
	return TB_CONTINUE;
}

static int decode_file(const char *path)
{
	unsigned long count = 0;
	struct tb_consumer tap = {
		.user = &count, .event = count_entry, .gap = pass_gap, .idle = pass_idle
	};
	struct tb_trace *trace;
	struct tb_error error;

	if (tb_trace_open(path, NULL, &trace, &error) || trace_tap(trace, &tap, &error))
		return fprintf(stderr, "%s\n", error.message), 1;
	tb_trace_close(trace);
	printf("%lu\n", count);
	return 0;
}

int main(int argc, char **argv)
{
	if (argc == 4 && !strcmp(argv[1], "write"))
		return write_trace(argv[2], strtoul(argv[3], NULL, 10));
	if (argc == 3 && !strcmp(argv[1], "decode"))
		return decode_file(argv[2]);
	return argc == 3 && !strcmp(argv[1], "sum") ? sum_file(argv[2]) : 2;
}
