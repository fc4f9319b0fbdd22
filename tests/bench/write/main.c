/* One process of the write benchmark: the best of several rounds of each loop, and step counts. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <tbuf/hosted.h>

#include "loops.h"
#include "single_step.h"

#define ROUNDS 40
#define CALLS 20000
#define MAX_CHANGE_SLOTS 100ull
#define COUNTED_CALLS 1000
#define IDLE_NS 20000
#define LONG_IDLE_NS 1100000
#define IDLE_CALLS 200
#define UNINTERRUPTED_CALLS 196
#define COLD_BITS 24 /* of an index into 128 MiB, which no cache holds */

static volatile uint64_t sink;
volatile uint64_t calls = CALLS;
volatile struct machine machine;

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static uint64_t cold[1 << COLD_BITS];

static inline void miss_the_cache(void)
{
	static uint64_t position;

	position += 0x9e3779b97f4a7c15;
	((volatile uint64_t *)cold)[position >> (64 - COLD_BITS)] = position;
}

LOOP(empty_loop, (void)0)
LOOP(clock_loop, sink = read_clock())
LOOP(event_loop, tb_event(1, i, ~i))
LOOP(miss_loop, miss_the_cache())
LOOP(miss_and_event_loop, miss_the_cache(); tb_event(1, i, ~i))
LOOP(switch_loop, tb_switch(i, 1, TB_PREEMPTED, i + 1, 2))
LOOP(log_loop, TB_LOG("adc %d on channel %d", (int)i, 3))
LOOP(long_loop, tb_event(1, i, ~i, i, ~i, i, ~i, i, ~i))

static int64_t read_one_load(uintptr_t index)
{
	return machine.pmc[index];
}

static void set_counters(bool on)
{
	static const struct tb_counter counters[] = { { "first", read_one_load, NULL, 0 },
						      { "second", read_one_load, NULL, 1 } };

	for (unsigned int i = 0; i < 2; i++)
		tb_set_counter(i, on ? &counters[i] : NULL);
}

static struct timing {
	const char *key;
	void (*loop)(void);
	bool counters;
	double best_ns;
} timings[] = {
	{ "clock_ns", clock_loop },
	{ "write_ns", event_loop },
	{ "counters_write_ns", event_loop, true },
	{ "switch_ns", switch_loop },
	{ "log_ns", log_loop },
	{ "long_write_ns", long_loop },
	{ "barectf_ns", barectf_loop },
	{ "barectf_bare_ns", barectf_bare_loop },
	{ "lttng_ns", lttng_loop },
	{ "lttng_bare_ns", lttng_bare_loop },
};

#define TIMINGS (sizeof(timings) / sizeof(timings[0]))

static double call_ns(void (*loop)(void))
{
	uint64_t start = now_ns();

	loop();
	return (double)(now_ns() - start) / CALLS;
}

/* The loops take turns, so that a noisy spell falls on all of them. */
static void time_loops(void)
{
	for (int round = 0; round < ROUNDS; round++) {
		for (struct timing *timing = timings; timing < timings + TIMINGS; timing++) {
			double ns;

			if (timing->counters)
				set_counters(true);
			ns = call_ns(timing->loop);
			if (timing->counters)
				set_counters(false);
			if (!round || ns < timing->best_ns)
				timing->best_ns = ns;
		}
	}
	for (struct timing *timing = timings; timing < timings + TIMINGS; timing++)
		printf("%s %.3f\n", timing->key, timing->best_ns);
}

static int ascending(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

/*
 * The time of one call after a pause. A mean, since the clock moves in steps of several ns, and so
 * that the calls which read the system's clock count. It leaves out the few that were interrupted.
 */
static double after_pause_ns(void (*loop)(void), uint64_t pause_ns)
{
	uint64_t times[IDLE_CALLS];
	uint64_t sum = 0;

	calls = 1;
	for (int i = 0; i < IDLE_CALLS; i++) {
		uint64_t until = now_ns() + pause_ns;
		uint64_t start;

		while ((start = now_ns()) < until)
			;
		loop();
		times[i] = now_ns() - start;
	}
	qsort(times, IDLE_CALLS, sizeof(times[0]), ascending);
	for (int i = 0; i < UNINTERRUPTED_CALLS; i++)
		sum += times[i];
	return (double)sum / UNINTERRUPTED_CALLS;
}

static void time_pause(const char *key, uint64_t pause_ns)
{
	printf("%s_ns %.1f\n", key, after_pause_ns(event_loop, pause_ns));
	printf("empty_%s_ns %.1f\n", key, after_pause_ns(empty_loop, pause_ns));
}

/* A locked instruction waits for the program's own stores. Apart, since this empties the caches. */
static void time_misses(void)
{
	memset(cold, 1, sizeof(cold));
	calls = CALLS;
	for (int round = 0; round < ROUNDS / 4; round++) {
		printf("write_after_miss_ns %.1f\n", call_ns(miss_and_event_loop));
		printf("empty_write_after_miss_ns %.1f\n", call_ns(miss_loop));
	}
}

/* The difference of two lengths of loop leaves out all that is done once. */
static double steps_per_call(void (*loop)(void))
{
	long once;

	calls = COUNTED_CALLS;
	once = single_step(loop, NULL);
	calls = 2 * COUNTED_CALLS;
	return (double)(single_step(loop, NULL) - once) / COUNTED_CALLS;
}

static uint64_t slots_written(void)
{
	uint64_t total = 0;
	uint32_t first;
	uint32_t end;

	for (unsigned int cpu = 0; tb_range(cpu, &first, &end) == 0; cpu++)
		total += end;
	return total;
}

/* A ring that is not shared has seen no locked instruction since its CPU took it. */
static unsigned int shared_rings(void)
{
	const struct tb_header *header = tb_buffer();
	const char *ring = (const char *)header + header->ring_offset;
	unsigned int count = 0;

	for (uint32_t cpu = 0; cpu < header->cpus; cpu++, ring += TB_RING_BYTES(header->slots))
		count += !((const struct tb_ring *)(const void *)ring)->reserved_writer[0];
	return count;
}

static int fail(const char *message)
{
	fprintf(stderr, "write: %s\n", message);
	return 1;
}

int main(int argc, char **argv)
{
	if (argc < 2)
		return fail("usage: write BARECTF_STREAM [--count-instructions]");

	barectf_start();
	printf("calls_a_round %d\n", CALLS);
	time_loops();

	/* Each round: four loops of one slot a call, one of two, and changes of the counters. */
	if (slots_written() - 6ull * ROUNDS * CALLS > ROUNDS * MAX_CHANGE_SLOTS)
		return fail("tbuf did not record every event; is TBUF_BUFFER set?");
	if (!barectf_finish(argv[1], (uint64_t)ROUNDS * CALLS))
		return fail("barectf did not record every event, or its stream cannot be saved");
	if (!lttng_is_recording())
		return fail("no LTTng session has the events switched on");

	time_pause("write_after_pause", IDLE_NS);
	time_pause("write_after_long_pause", LONG_IDLE_NS);
	time_misses();
	printf("locked_rings %u\n", shared_rings());

	tb_disable(TB_CLASS_USER);
	if (argc > 2 && steps_per_call(empty_loop) > 0)
		printf("disabled_instructions %g\n",
		       steps_per_call(event_loop) - steps_per_call(empty_loop));
	return 0;
}
