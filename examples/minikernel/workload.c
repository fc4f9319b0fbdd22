/*
 * What runs on the minikernel: a priority inversion, a producer and its consumer, and a background
 * job.
 *
 * In each round `low` takes the bus and starts `high`, which starts `medium` and then wants the
 * bus. `medium` needs no bus at all, but it keeps `low` off the CPU, and so `high` waits for all of
 * its work. With priority inheritance `low` finishes first. The order comes from the messages and
 * not from timing, so it is the same in every round on any machine.
 */
#include <tbuf/tbuf.h>

#include "kernel.h"

enum priority {
	BACKGROUND = 1,
	LOW,
	MEDIUM,
	HIGH,
	PRODUCER,
	CONSUMER
};

#define ROUND_PAUSE_TICKS 12
#define BUS_TICKS 2
#define MEDIUM_TICKS 6
#define BURST_PAUSE_TICKS 5
#define BURST_MESSAGES (QUEUE_LENGTH + 2)
#define BACKGROUND_TICKS 2
#define BACKGROUND_PAUSE_TICKS 15

#define EVENT_SAMPLE 1

static struct mutex bus;
static struct queue high_start;
static struct queue medium_start;
static struct queue samples;
static struct pool reports;

static volatile bool high_wants_bus;
static uint32_t inverted_rounds;
static uint32_t orderly_rounds;
static uint32_t samples_in_order;
static uint32_t samples_out_of_order;

static void low(void)
{
	for (uint32_t round = 0;; round++) {
		thread_sleep(ROUND_PAUSE_TICKS);
		mutex_lock(&bus);
		queue_try_send(&high_start, round);
		thread_work(BUS_TICKS);
		mutex_unlock(&bus);
	}
}

static void medium(void)
{
	for (;;) {
		queue_receive(&medium_start);
		thread_work(MEDIUM_TICKS);
		if (high_wants_bus)
			inverted_rounds++;
		else
			orderly_rounds++;
	}
}

static void high(void)
{
	for (;;) {
		uint32_t round = queue_receive(&high_start);

		tb_span_begin("control step");
		queue_send(&medium_start, round);
		high_wants_bus = true;
		mutex_lock(&bus);
		high_wants_bus = false;
		mutex_unlock(&bus);
		tb_span_end("control step");
		TB_LOG("round %u done", (unsigned int)round);
	}
}

static void producer(void)
{
	for (uint32_t sample = 0;; sample++) {
		if (sample % BURST_MESSAGES == 0)
			thread_sleep(BURST_PAUSE_TICKS);
		queue_send(&samples, sample);
	}
}

static void consumer(void)
{
	for (uint32_t expected = 0;; expected++) {
		uint32_t sample = queue_receive(&samples);

		tb_event(EVENT_SAMPLE, sample);
		if (sample == expected)
			samples_in_order++;
		else
			samples_out_of_order++;
	}
}

static void summarize_samples(void)
{
	uint32_t *report = pool_alloc(&reports);

	tb_object_span_begin(&samples);
	thread_work(BACKGROUND_TICKS);
	if (report) {
		*report = samples_in_order;
		tb_value("samples", *report);
	}
	tb_object_span_end(&samples);
	pool_free(&reports, report);
}

static void trace_levels(void)
{
	queue_trace_depth(&samples);
	pool_trace_usage(&reports);
	thread_trace_stack();
}

static void background(void)
{
	static void (*const chores[])(void) = { summarize_samples, trace_levels };

	for (;;) {
		for (size_t i = 0; i < sizeof(chores) / sizeof(*chores); i++) {
			tb_function_span_begin(chores[i]);
			chores[i]();
			tb_function_span_end(chores[i]);
		}
		thread_sleep(BACKGROUND_PAUSE_TICKS);
	}
}

void workload_start(void)
{
	tb_name_object(&bus, "bus");
	tb_name_object(&high_start, "high_start");
	tb_name_object(&medium_start, "medium_start");
	tb_name_object(&samples, "samples");
	tb_name_object(&reports, "reports");
	tb_name_event(EVENT_SAMPLE, "sample", "number:u");

	thread_create("low", LOW, 0, low);
	thread_create("medium", MEDIUM, 0, medium);
	thread_create("high", HIGH, 0, high);
	thread_create("producer", PRODUCER, 1, producer);
	thread_create("consumer", CONSUMER, 2, consumer);
	thread_create("background", BACKGROUND, 3, background);
}

void workload_report(void)
{
	report_count("rounds", inverted_rounds + orderly_rounds);
	report_count("inversions", inverted_rounds);
	report_count("messages", samples_in_order + samples_out_of_order);
	report_count("messages_out_of_order", samples_out_of_order);
}
