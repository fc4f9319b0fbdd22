/* The tables of queues, values and memory, and the load over time. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "trial.h"

static const struct simulation *const sim = &trial.sim;

#define for_events(event)                                         \
	for (const struct sim_event *(event) = sim->events.items; \
	     (event) < sim->events.items + sim->events.count; (event)++)

static bool is_inside(const struct sim_event *event)
{
	return in_window((size_t)(event - sim->events.items));
}

static uint64_t count_of(enum tb_event_type type, uint32_t key)
{
	uint64_t count = 0;

	for_events(event) count +=
		event->type == type && is_inside(event) && (key == TRUTH_ANY || event->key == key);
	return count;
}

static bool moves_queue(const struct sim_event *event, uint32_t queue)
{
	return event->key == queue &&
	       (event->type == TB_EV_IPC_SEND || event->type == TB_EV_IPC_RECEIVE ||
		event->type == TB_EV_QUEUE_REFUSED || event->type == TB_EV_QUEUE_DEPTH);
}

static bool moves_heap(const struct sim_event *event, uint32_t heap)
{
	(void)heap;
	return event->type == TB_EV_ALLOC || event->type == TB_EV_FREE ||
	       event->type == TB_EV_HEAP_USAGE;
}

struct levels {
	uint64_t max;
	uint64_t last;
};

/* Within the window, and with the level that stood when it began. */
static struct levels levels_of(bool (*moves)(const struct sim_event *event, uint32_t key),
			       uint32_t key)
{
	struct levels levels = { 0, 0 };

	for_events(event)
	{
		if (!moves(event, key) || event->time_ns > trial.window.until_ns)
			continue;
		levels.last = event->level;
		if (event->time_ns < trial.window.from_ns)
			levels.max = 0;
		raise_to(&levels.max, event->level);
	}
	return levels;
}

/* A level is true, or else is marked as an "at least" and is no more than the truth. */
static void compare_level(const struct output *row, const char *column, const char *mark,
			  uint64_t truth)
{
	if (truth_lost_nothing(sim) && !sim->tracing_began)
		cell_equals(row, mark, 0);
	cell_within(row, column, ((struct bounds){ cell_number(row, mark) ? 0 : truth, truth }));
}

void compare_queues(void)
{
	struct output *rows = run_view(ENDS_WITH(0), "queues");
	uint64_t sent = 0;

	while (next_row(rows)) {
		uint32_t queue = (uint32_t)cell_number(rows, "object");

		sent += cell_number(rows, "sent");
		cell_equals(rows, "sent", count_of(TB_EV_IPC_SEND, queue));
		cell_equals(rows, "received", count_of(TB_EV_IPC_RECEIVE, queue));
		expect_true_or_unknown("refused", cell_number(rows, "refused"),
				       count_of(TB_EV_QUEUE_REFUSED, queue),
				       count_of(TB_EV_QUEUE_REFUSED, queue));
		compare_level(rows, "depth_max", "depth_at_least",
			      levels_of(moves_queue, queue).max);
		compare_level(rows, "depth", "depth_at_least", levels_of(moves_queue, queue).last);
	}
	expect_equal("the sends of all queues", sent, count_of(TB_EV_IPC_SEND, TRUTH_ANY));
	compare_latencies();
}

void compare_values(void)
{
	struct output *rows = run_view(ENDS_WITH(0), "values");
	uint64_t count = count_of(TB_EV_VALUE, TRUTH_ANY);
	struct levels levels = { 0, 0 };
	uint64_t least = TB_UNKNOWN;
	uint64_t sum = 0;

	for_events(event)
	{
		if (event->type != TB_EV_VALUE || !is_inside(event))
			continue;
		least = event->level < least ? event->level : least;
		raise_to(&levels.max, event->level);
		levels.last = event->level;
		sum += event->level;
	}
	expect_equal("whether it has a row", next_row(rows), count > 0);
	if (!count)
		return;
	cell_equals(rows, "count", count);
	cell_equals(rows, "min", least);
	cell_equals(rows, "max", levels.max);
	cell_equals(rows, "last", levels.last);
	expect_equal("the mean times the count",
		     (uint64_t)(strtod(cell_text(rows, "mean"), NULL) * (double)count + 0.5), sum);
}

static void compare_sites(void)
{
	struct output *rows = run_view(ENDS_WITH(0), "memory --by site");
	struct bounds blocks[SIM_SITES + 1] = { 0 };
	struct bounds bytes[SIM_SITES + 1] = { 0 };

	for_intervals (sim, block, SIM_BLOCK) {
		uint64_t size = sim->events.items[block->begin].amount;
		bool proven = truth_is_unbroken(sim, block);

		if (!touches_window(block) ||
		    (block->end <= sim->last &&
		     truth_time(sim, block->end) <= trial.window.until_ns))
			continue;
		blocks[block->key].least += proven;
		blocks[block->key].most++;
		bytes[block->key].least += proven ? size : 0;
		bytes[block->key].most += size;
	}
	while (next_row(rows)) {
		uint64_t site = strtoull(cell_text(rows, "ip"), NULL, 0) % (SIM_SITES + 1);

		cell_within(rows, "live_blocks", blocks[site]);
		cell_within(rows, "live_bytes", bytes[site]);
		blocks[site].least = 0;
	}
	for (uint32_t site = 1; site <= SIM_SITES; site++)
		expect_equal("the live blocks of a site with no row", blocks[site].least, 0);
}

static void compare_stacks(void)
{
	struct output *rows = run_view(ENDS_WITH(0), "memory --by thread");
	uint64_t readings = 0;

	while (next_row(rows)) {
		uint64_t least = TB_UNKNOWN;

		readings += cell_number(rows, "count");
		if (*cell_text(rows, "name") != SIM_THREAD_LETTER)
			continue;
		for_events(event) if (event->type == TB_EV_STACK_FREE && event->survives &&
				      event->key == cell_number(rows, "name") &&
				      event->time_ns <= trial.window.until_ns &&
				      (event->level < least || !is_inside(event))) least =
			event->level;
		cell_equals(rows, "stack_free_min", least);
	}
	expect_equal("the readings of all stacks", readings, count_of(TB_EV_STACK_FREE, TRUTH_ANY));
}

void compare_memory(void)
{
	struct output *rows = run_view(ENDS_WITH(0), "memory");
	uint64_t failures = count_of(TB_EV_ALLOC, 0);

	if (next_row(rows)) {
		cell_equals(rows, "failures", failures);
		cell_equals(rows, "allocations", count_of(TB_EV_ALLOC, TRUTH_ANY) - failures);
		cell_equals(rows, "frees", count_of(TB_EV_FREE, TRUTH_ANY));
		compare_level(rows, "peak", "at_least", levels_of(moves_heap, 0).max);
		compare_level(rows, "in_use", "at_least", levels_of(moves_heap, 0).last);
	} else {
		expect_equal("the allocations of a heap with no row",
			     count_of(TB_EV_ALLOC, TRUTH_ANY), 0);
	}
	compare_sites();
	compare_stacks();
}

void compare_load(void)
{
	uint64_t step_ns = 1000 + (trial.window.until_ns - trial.window.from_ns) / 7;
	struct output *rows =
		run_view(ENDS_WITH(0), "threads --by cpu --every %" PRIu64 "ns", step_ns);
	uint64_t until_ns = trial.window.from_ns;

	while (next_row(rows)) {
		struct time_window step = { cell_number(rows, "time_ns"),
					    cell_number(rows, "until_ns") };
		uint32_t cpu = (uint32_t)cell_number(rows, "cpu");
		struct bounds known = truth_held(sim, step, cpu, TRUTH_ANY, TRUTH_ANY);
		uint64_t idle_ns = or_zero(cell_number(rows, "idle_ns"));

		if (!cpu)
			expect_equal("the step's beginning", step.from_ns, until_ns);
		until_ns = step.until_ns;
		expect_within("the known time", or_zero(cell_number(rows, "busy_ns")) + idle_ns,
			      known);
		if (known.least == step.until_ns - step.from_ns)
			expect_within("idle_ns", idle_ns, truth_held(sim, step, cpu, 0, 0));
	}
	expect_equal("the last step's end", until_ns, trial.window.until_ns);
}
