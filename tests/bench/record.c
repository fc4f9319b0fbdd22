/*
 * The writers of `scripts/bench record`.
 *
 *   record RATE SECONDS   a scheduler's events at that rate, under `tbuf record`
 *   record COMMAND        single events, each timed until COMMAND prints its row
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <tbuf/tbuf.h>

#include "random.h"
#include "reader/os/monotonic.h"

#define THREADS 64
#define THREAD_SPACING 0x1c0
#define FIRST_THREAD 0xffff888004a00000
#define BATCH_NS (200 * NS_PER_US)
#define WATCH_NS (100 * NS_PER_MS)
#define LATENCY_ROUNDS 50

static uint64_t seed = 1;
static unsigned int running;

static uintptr_t thread_at(unsigned int index)
{
	return (uintptr_t)FIRST_THREAD + index * THREAD_SPACING;
}

/* Two events. Which thread comes next, and how this one leaves, is random: a hard case for zstd. */
static void wake_and_switch(void)
{
	uint64_t dice = random_next(&seed);
	unsigned int next = (running + 1 + dice % (THREADS - 1)) % THREADS;

	tb_ready(thread_at(next));
	tb_switch(thread_at(running), running % 8, TB_WAIT + (dice >> 62), thread_at(next),
		  next % 8);
	running = next;
}

static long status_number(long process, const char *format)
{
	char line[128];
	long number = -1;
	FILE *status;

	snprintf(line, sizeof(line), "/proc/%ld/status", process);
	status = fopen(line, "r");
	while (status && number < 0 && fgets(line, sizeof(line), status))
		sscanf(line, format, &number);
	if (status)
		fclose(status);
	return number;
}

/* The recorder's memory that is no file's. Our parent is its keeper. */
static long recorder_heap_kb(void)
{
	return status_number(status_number(getppid(), "PPid: %ld"), "RssAnon: %ld");
}

static void create_threads(void)
{
	char name[TB_NAME_BYTES];

	for (unsigned int i = 0; i < THREADS; i++) {
		snprintf(name, sizeof(name), "worker/%u", i);
		tb_thread_create(thread_at(i), name, i % 8);
	}
}

static int write_paced(double rate, double seconds)
{
	uint64_t total = (uint64_t)(rate * seconds);
	uint64_t start = monotonic_ns();
	uint64_t watched = start;
	uint64_t written = 0;
	long heap_kb = 0;

	create_threads();
	while (written < total) {
		uint64_t now = monotonic_ns();
		uint64_t due = (uint64_t)((double)(now - start) * rate / NS_PER_S);

		for (; written < due && written < total; written += 2)
			wake_and_switch();
		if (now - watched > WATCH_NS) {
			long kb = recorder_heap_kb();

			heap_kb = kb > heap_kb ? kb : heap_kb;
			watched = now;
		}
		sleep_ns(BATCH_NS);
	}

	printf("written %llu\n", (unsigned long long)written + THREADS);
	printf("rate %.0f\n", (double)written * NS_PER_S / (double)(monotonic_ns() - start));
	printf("cpu_s %.3f\n", (double)clock() / CLOCKS_PER_SEC);
	printf("heap_mb %.1f\n", (double)heap_kb / 1024);
	return 0;
}

static bool await_row(FILE *rows)
{
	char line[256];

	while (fgets(line, sizeof(line), rows))
		if (strstr(line, "ping"))
			return true;
	return false;
}

/* The first round pays for the command's start, and is not counted. */
static int time_rows(const char *command)
{
	FILE *rows = popen(command, "r");
	uint64_t worst = 0;

	for (int round = 0; round < LATENCY_ROUNDS; round++) {
		uint64_t start = monotonic_ns();

		TB_LOG("ping");
		if (!rows || !await_row(rows))
			return 1;
		if (round && monotonic_ns() - start > worst)
			worst = monotonic_ns() - start;
		sleep_ns(random_below(&seed, 20 * NS_PER_MS));
	}

	printf("%.1f\n", (double)worst / NS_PER_MS);
	return pclose(rows) != 0;
}

int main(int argc, char **argv)
{
	if (argc == 3)
		return write_paced(atof(argv[1]), atof(argv[2]));
	return argc == 2 ? time_rows(argv[1]) : 2;
}
