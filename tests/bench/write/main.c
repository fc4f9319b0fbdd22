/* One process of the write benchmark: the best of several rounds of each loop, and step counts. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <tbuf/hosted.h>

#include "loops.h"
#include "single_step.h"

#define ROUNDS 40
#define CALLS 20000
#define COUNTED_CALLS 1000
#define IDLE_NS 20000
#define IDLE_CALLS 201
enum {
	MEDIAN = IDLE_CALLS / 2
};

static volatile uint64_t sink;
volatile uint64_t calls = CALLS;
volatile struct machine machine;

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

LOOP(empty_loop, (void)0)
LOOP(clock_loop, sink = read_clock())
LOOP(event_loop, tb_event(1, i, ~i))
LOOP(switch_loop, tb_switch(i, 1, TB_PREEMPTED, i + 1, 2))
LOOP(log_loop, TB_LOG("adc %d on channel %d", (int)i, 3))
LOOP(long_loop, tb_event(1, i, ~i, i, ~i, i, ~i, i, ~i))

static struct timing {
	const char *key;
	void (*loop)(void);
	double best_ns;
} timings[] = {
	{ "clock_ns", clock_loop },
	{ "write_ns", event_loop },
	{ "switch_ns", switch_loop },
	{ "log_ns", log_loop },
	{ "long_write_ns", long_loop },
	{ "barectf_ns", barectf_loop },
	{ "barectf_bare_ns", barectf_bare_loop },
	{ "lttng_ns", lttng_loop },
	{ "lttng_bare_ns", lttng_bare_loop },
};

#define TIMINGS (sizeof(timings) / sizeof(timings[0]))

/* The loops take turns, so that a noisy spell falls on all of them. */
static void time_loops(void)
{
	for (int round = 0; round < ROUNDS; round++) {
		for (struct timing *timing = timings; timing < timings + TIMINGS; timing++) {
			uint64_t start = now_ns();
			double ns;

			timing->loop();
			ns = (double)(now_ns() - start) / CALLS;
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

/* The median time of one call after a pause that outlasts the thread's copy of the kernel clock. */
static double after_pause_ns(void (*loop)(void))
{
	uint64_t times[IDLE_CALLS];

	calls = 1;
	for (int i = 0; i < IDLE_CALLS; i++) {
		uint64_t until = now_ns() + IDLE_NS;
		uint64_t start;

		while ((start = now_ns()) < until)
			;
		loop();
		times[i] = now_ns() - start;
	}
	qsort(times, IDLE_CALLS, sizeof(times[0]), ascending);
	return (double)times[MEDIAN];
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

	/* Each round: three loops of one slot a call, and one of two. */
	if (slots_written() != 5ull * ROUNDS * CALLS)
		return fail("tbuf did not record every event; is TBUF_BUFFER set?");
	if (!barectf_finish(argv[1], (uint64_t)ROUNDS * CALLS))
		return fail("barectf did not record every event, or its stream cannot be saved");
	if (!lttng_is_recording())
		return fail("no LTTng session has the events switched on");

	printf("write_after_pause_ns %.1f\n",
	       after_pause_ns(event_loop) - after_pause_ns(empty_loop));

	tb_disable(TB_CLASS_USER);
	if (argc > 2 && steps_per_call(empty_loop) > 0)
		printf("disabled_instructions %g\n",
		       steps_per_call(event_loop) - steps_per_call(empty_loop));
	return 0;
}
