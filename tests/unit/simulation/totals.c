/* The views that sum: threads, by thread, CPU and interrupt, and profile. */
#include <stdlib.h>
#include <string.h>

#include "trial.h"

#define MOST_LENGTHS 1024

static const struct simulation *const sim = &trial.sim;

/* Of the intervals of one kind that touch the window. */
struct tally {
	struct bounds count;
	struct bounds clipped_ns;
	struct bounds longest_ns;
	uint64_t whole_ns[MOST_LENGTHS]; /* of those seen whole inside it */
	size_t whole_count;
	bool some_cross; /* the window's ends */
	const struct sim_interval *longest;
};

static void tally_add(struct tally *tally, const struct sim_interval *interval)
{
	uint64_t inside_ns = truth_overlap(truth_extent(sim, interval), trial.window);
	uint64_t length_ns = truth_length(sim, interval);

	if (!touches_window(interval))
		return;

	tally->count.most++;
	tally->clipped_ns.most += inside_ns;
	tally->longest = length_ns > tally->longest_ns.most ? interval : tally->longest;
	raise_to(&tally->longest_ns.most, length_ns);
	tally->some_cross |= truth_is_whole(sim, interval) && !within_window(interval);
	if (!truth_is_unbroken(sim, interval))
		return;

	tally->clipped_ns.least += inside_ns;
	raise_to(&tally->longest_ns.least, inside_ns);
	if (truth_is_whole(sim, interval) && within_window(interval)) {
		if (tally->whole_count == MOST_LENGTHS)
			abort();
		tally->count.least++;
		tally->whole_ns[tally->whole_count++] = length_ns;
	}
}

static int ascending(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left;
	uint64_t b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

/* The nearest rank among those seen whole, within 1%. */
static void compare_percentile(const struct output *row, const char *column, struct tally *tally,
			       size_t percent)
{
	uint64_t exact;

	if (tally->some_cross)
		return;
	if (!tally->whole_count) {
		cell_equals(row, column, TB_UNKNOWN);
		return;
	}

	qsort(tally->whole_ns, tally->whole_count, sizeof(*tally->whole_ns), ascending);
	exact = tally->whole_ns[(tally->whole_count * percent + 99) / 100 - 1];
	cell_within(row, column, ((struct bounds){ exact - exact / 100, exact + exact / 100 }));
}

/* In hundredths of a percent. Doubtful time that counts for the part counts for the whole too. */
static void compare_percent(const struct output *row, const char *column, struct bounds part,
			    struct bounds whole)
{
	uint64_t others_least = whole.least - part.least;
	uint64_t others_most = whole.most - part.most;
	struct bounds percent = { 0, 0 };

	if (part.least)
		percent.least = part.least * 10000 / (part.least + others_most);
	if (part.most)
		percent.most = part.most * 10000 / (part.most + others_least) + 1;
	cell_within(row, column, percent);
}

static struct bounds held(uint32_t cpu, uint32_t thread, uint32_t irq)
{
	return truth_held(sim, trial.window, cpu, thread, irq);
}

/* The part of the window after the oldest entry of each ring that lost its beginning. */
static struct time_window common_window(void)
{
	struct time_window common = trial.window;
	bool begun[SIM_CPUS] = { false };
	bool lost[SIM_CPUS] = { false };

	for (size_t i = sim->tracing_began; i <= sim->last; i++) {
		const struct sim_event *event = &sim->events.items[i];

		if (event->survives && !begun[event->cpu] && lost[event->cpu])
			raise_to(&common.from_ns, event->time_ns);
		begun[event->cpu] |= event->survives;
		lost[event->cpu] |= !event->survives && event->end_slot > event->first_slot;
	}
	return common;
}

static uint64_t count_switches(uint32_t cpu, uint32_t next, uint32_t prev, uint32_t state)
{
	uint64_t count = 0;

	for_intervals (sim, run, SIM_RUN) {
		const struct sim_event *event = &sim->events.items[run->begin];

		count += in_window(run->begin) && (cpu == TRUTH_ANY || cpu == run->cpu) &&
			 (next == TRUTH_ANY || next == run->thread) &&
			 (prev == TRUTH_ANY ||
			  (prev == event[-1].holders[run->cpu].thread && state == event->key));
	}
	return count;
}

/* A counter is read only at entries, so what it gained elsewhere may be left out. */
static void compare_counter(const struct output *row, uint32_t cpu, uint32_t thread,
			    struct bounds time_ns)
{
	struct bounds gain = { 0, time_ns.most * SIM_COUNTS_PER_NS };

	for_intervals (sim, run, SIM_RUN) {
		if ((cpu == TRUTH_ANY || cpu == run->cpu) &&
		    (thread == TRUTH_ANY || thread == run->thread) && within_window(run) &&
		    truth_is_whole(sim, run))
			gain.least += truth_length(sim, run) * SIM_COUNTS_PER_NS;
	}
	if (cell_number(row, "pmc1") != TB_UNKNOWN || !trial.options[0])
		cell_within(row, "pmc1", gain);
	cell_equals(row, "pmc2", TB_UNKNOWN);
}

static void compare_delays(const struct output *row, uint32_t thread)
{
	struct tally delays = { 0 };

	for_intervals (sim, ready, SIM_READY) {
		if (ready->thread == thread)
			tally_add(&delays, ready);
	}
	cell_within(row, "ready_max_ns", delays.longest_ns);
	compare_percentile(row, "ready_median_ns", &delays, 50);
	compare_percentile(row, "ready_p99_ns", &delays, 99);
	if (delays.longest && delays.longest_ns.least == delays.longest_ns.most &&
	    truth_is_unbroken(sim, delays.longest))
		cell_equals(row, "max_unfinished", delays.longest->end > sim->last);
}

static void compare_waits(const struct output *row, const char *column, uint32_t thread,
			  uint32_t reason)
{
	struct tally waits = { 0 };

	for_intervals (sim, wait, SIM_WAIT) {
		const struct sim_interval *ready = interval_at(wait->next);

		if (wait->thread != thread || (reason != TRUTH_ANY && reason != wait->key))
			continue;
		tally_add(&waits, wait);
		/* Unless its return is seen, a thread that was woken early seems to wait. */
		if (ready && truth_woke_early(ready) && !truth_is_whole(sim, ready))
			waits.clipped_ns.most +=
				truth_overlap(truth_extent(sim, ready), trial.window);
	}
	cell_within(row, column, waits.clipped_ns);
}

static void compare_thread(const struct output *row, uint32_t thread, uint32_t cpu)
{
	struct time_window common = common_window();

	cell_within(row, "run_ns", held(cpu, thread, TRUTH_ANY));
	cell_within(row, "irq_ns", held(cpu, thread, TRUTH_SOME));
	compare_percent(row, "share", truth_held(sim, common, cpu, thread, TRUTH_ANY),
			truth_held(sim, common, TRUTH_ANY, TRUTH_ANY, TRUTH_ANY));
	cell_equals(row, "switches", count_switches(cpu, thread, TRUTH_ANY, 0));
	compare_counter(row, cpu, thread, held(cpu, thread, TRUTH_ANY));
	if (!thread)
		return;

	cell_equals(row, "preemptions", count_switches(cpu, TRUTH_ANY, thread, TB_PREEMPTED));
	cell_equals(row, "yields", count_switches(cpu, TRUTH_ANY, thread, TB_YIELDED));
	cell_equals(row, "waits_lock", count_switches(cpu, TRUTH_ANY, thread, TB_WAIT_LOCK));
	compare_delays(row, thread);
	compare_waits(row, "wait_ns", thread, TRUTH_ANY);
	compare_waits(row, "wait_lock_ns", thread, TB_WAIT_LOCK);
}

static void compare_threads_on(uint32_t cpu)
{
	struct output *rows = run_view(ENDS_WITH(0), "threads --cpu %u", cpu);
	uint64_t listed_ns = 0;

	while (next_row(rows)) {
		struct bounds run_ns = held(cpu, (uint32_t)cell_number(rows, "name"), TRUTH_ANY);

		cell_within(rows, "run_ns", run_ns);
		listed_ns += run_ns.least;
	}
	expect_equal("the time of the threads that have rows", listed_ns,
		     held(cpu, TRUTH_ANY, TRUTH_ANY).least);
}

void compare_threads(void)
{
	struct output *rows = run_view(ENDS_WITH(0), "threads");
	uint64_t listed_ns = 0;

	expect_loss_is_told(rows);
	while (next_row(rows)) {
		uint32_t thread = (uint32_t)cell_number(rows, "name");
		uint32_t cpu = thread ? TRUTH_ANY : (uint32_t)cell_number(rows, "cpu");

		if (thread > sim->serials)
			reject("there was no such thread");
		compare_thread(rows, thread, cpu);
		listed_ns += held(cpu, thread, TRUTH_ANY).least;
	}
	expect_equal("the time of the threads that have rows", listed_ns,
		     held(TRUTH_ANY, TRUTH_ANY, TRUTH_ANY).least);
	if (sim->cpu_count > 1 && trial.options[0])
		compare_threads_on(1);
}

void compare_cpus(void)
{
	struct output *rows = run_view(ENDS_WITH(0), "threads --by cpu");

	expect_loss_is_told(rows);
	for (uint32_t cpu = 0; cpu < sim->cpu_count; cpu++) {
		struct bounds all = held(cpu, TRUTH_ANY, TRUTH_ANY);
		struct bounds idle = held(cpu, 0, 0);
		struct bounds busy = { all.least - idle.least, all.most - idle.most };

		if (!next_row(rows))
			reject("CPU %u has no row", cpu);
		cell_equals(rows, "cpu", cpu);
		cell_within(rows, "busy_ns", busy);
		cell_within(rows, "idle_ns", idle);
		cell_within(rows, "irq_ns", held(cpu, TRUTH_ANY, TRUTH_SOME));
		compare_percent(rows, "load", busy, all);
		cell_equals(rows, "switches", count_switches(cpu, TRUTH_ANY, TRUTH_ANY, 0));
		compare_counter(rows, cpu, TRUTH_ANY, all);
		expect_equal("busy, idle and unknown time together",
			     or_zero(cell_number(rows, "busy_ns")) +
				     or_zero(cell_number(rows, "idle_ns")) +
				     cell_number(rows, "unknown_ns"),
			     trial.window.until_ns - trial.window.from_ns);
	}
	if (next_row(rows))
		reject("there was no such CPU");
}

/* Without the interrupts nested in it. */
static uint64_t own_time(const struct sim_interval *irq, struct time_window window)
{
	struct time_window extent = truth_extent(sim, irq);

	raise_to(&extent.from_ns, window.from_ns);
	extent.until_ns = extent.until_ns < window.until_ns ? extent.until_ns : window.until_ns;
	return truth_really_held(sim, extent, irq->cpu, TRUTH_ANY, irq->key);
}

static void compare_interrupt(const struct output *row, uint32_t number)
{
	struct bounds longest_ns = { 0, 0 };
	struct tally irqs = { 0 };

	for_intervals (sim, irq, SIM_IRQ) {
		size_t whole_before = irqs.whole_count;

		if (irq->key != number || !touches_window(irq))
			continue;
		tally_add(&irqs, irq);
		if (irqs.whole_count > whole_before)
			irqs.whole_ns[whole_before] = own_time(irq, trial.window);
		raise_to(&longest_ns.most, own_time(irq, truth_whole_trace(sim)));
		if (truth_is_unbroken(sim, irq))
			raise_to(&longest_ns.least, own_time(irq, trial.window));
	}

	cell_within(row, "count", irqs.count);
	cell_within(row, "self_ns", held(TRUTH_ANY, TRUTH_ANY, number));
	cell_within(row, "total_ns", irqs.clipped_ns);
	cell_within(row, "max_ns", longest_ns);
	compare_percentile(row, "median_ns", &irqs, 50);
	compare_percentile(row, "p99_ns", &irqs, 99);
}

void compare_interrupts(void)
{
	struct output *rows = run_view(ENDS_WITH(0), "threads --by irq");
	uint64_t listed_ns = 0;

	expect_loss_is_told(rows);
	while (next_row(rows)) {
		uint32_t number = (uint32_t)cell_number(rows, "irq");

		compare_interrupt(rows, number);
		listed_ns += held(TRUTH_ANY, TRUTH_ANY, number).least;
	}
	expect_equal("the time of the interrupts that have rows", listed_ns,
		     held(TRUTH_ANY, TRUTH_ANY, TRUTH_SOME).least);
}

static void compare_function(const struct output *row, uint32_t function)
{
	struct bounds cpu_ns = { 0, 0 };
	struct tally calls = { 0 };
	bool all_unbroken = true;

	for_intervals (sim, call, SIM_CALL) {
		struct time_window extent = truth_extent(sim, call);
		uint64_t ns;

		if (call->key != function || !touches_window(call))
			continue;
		tally_add(&calls, call);

		raise_to(&extent.from_ns, trial.window.from_ns);
		if (extent.until_ns > trial.window.until_ns)
			extent.until_ns = trial.window.until_ns;
		ns = truth_really_held(sim, extent, TRUTH_ANY, call->thread, 0);
		cpu_ns.most += ns;
		cpu_ns.least += truth_is_unbroken(sim, call) ? ns : 0;
		all_unbroken &= truth_is_unbroken(sim, call) || call->begin < sim->tracing_began;
	}

	cell_within(row, "calls", calls.count);
	cell_within(row, "total_ns", calls.clipped_ns);
	cell_within(row, "max_ns", calls.longest_ns);
	if (all_unbroken || cell_number(row, "cpu_ns") != TB_UNKNOWN)
		cell_within(row, "cpu_ns", cpu_ns);
}

void compare_profile(void)
{
	struct output *rows = run_view(ENDS_WITH(0), "profile");
	bool listed[SIM_FUNCTIONS + 1] = { false };

	if (rows->lines.count > 1)
		expect_loss_is_told(rows);
	while (next_row(rows)) {
		uint64_t function = cell_number(rows, "function");

		if (function > SIM_FUNCTIONS)
			reject("there was no such function");
		compare_function(rows, (uint32_t)function);
		listed[function] = true;
	}
	for_intervals (sim, call, SIM_CALL) {
		if (!listed[call->key] && truth_is_unbroken(sim, call) &&
		    truth_overlap(truth_extent(sim, call), trial.window))
			reject("function %u has no row", call->key);
	}
}
