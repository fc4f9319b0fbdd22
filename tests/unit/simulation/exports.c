/*
 * The exports, read back by protoc and babeltrace2 and replayed as a viewer would: each state lasts
 * until the next event that changes it.
 */
#include <stdlib.h>
#include <string.h>

#include "trial.h"

#define MOST_THREADS 256
#define STAND_IN 2000000000 /* the first tid of the threads that mean "unknown" */
#define UNSHOWN UINT32_MAX
#define LEFT_RUNNABLE 0
#define LEFT_UNSHOWN 8
#define LEFT_DEAD 16 /* or more */

static const struct simulation *const sim = &trial.sim;

enum shown {
	SHOWN_NOTHING,
	SHOWN_RUNNING,
	SHOWN_READY,
	SHOWN_WAITING,
};

static struct viewer {
	size_t event; /* the steps before it have been compared */
	uint32_t running[SIM_CPUS];
	uint32_t irqs[SIM_CPUS][SIM_NESTING];
	uint32_t irq_depth[SIM_CPUS];
	enum shown states[MOST_THREADS];
	const struct sim_interval *truths[MOST_THREADS];
	uint64_t tids[MOST_THREADS];
} viewer;

static void compare_cpu(uint32_t cpu, size_t event)
{
	const struct sim_holder *holder = &sim->events.items[event].holders[cpu];
	enum sim_sight sight = sim->events.items[event].sight[cpu];
	uint32_t depth = viewer.irq_depth[cpu];
	uint32_t irq = depth ? viewer.irqs[cpu][depth - 1] : 0;

	if (sight == SIM_LOST && (viewer.running[cpu] != UNSHOWN || irq))
		reject("CPU %u is drawn in a gap, from @%lluns", cpu,
		       (unsigned long long)truth_time(sim, event));
	if (sight == SIM_SEEN || viewer.running[cpu] != UNSHOWN)
		expect_equal("the running thread", viewer.running[cpu], holder->thread);
	if (sight == SIM_SEEN || irq)
		expect_equal("the innermost interrupt", irq, holder->irq);
}

static void compare_thread(uint32_t thread, size_t event)
{
	static const enum shown of_kind[] = {
		[SIM_RUN] = SHOWN_RUNNING, [SIM_READY] = SHOWN_READY, [SIM_WAIT] = SHOWN_WAITING
	};
	const struct sim_interval *state = viewer.truths[thread];
	enum shown shown = viewer.states[thread];

	if (!state || event >= state->end)
		state = viewer.truths[thread] = truth_state(sim, thread, event);
	if (shown == (state ? of_kind[state->kind] : SHOWN_NOTHING))
		return;
	if (shown == SHOWN_NOTHING && !truth_is_unbroken(sim, state))
		return;
	/* The events are the trace's own, and there a wake-up that came early precedes the wait. */
	if (shown == SHOWN_WAITING && state && state->kind == SIM_READY && truth_woke_early(state))
		return;
	reject("t%u is drawn in state %d from @%lluns, and was in %d", thread, shown,
	       (unsigned long long)truth_time(sim, event), state ? of_kind[state->kind] : 0);
}

static void advance(uint64_t time_ns)
{
	for (; viewer.event < sim->last && truth_time(sim, viewer.event) < time_ns;
	     viewer.event++) {
		for (uint32_t cpu = 0; cpu < sim->cpu_count; cpu++)
			compare_cpu(cpu, viewer.event);
		for (uint32_t thread = 1; thread <= sim->serials; thread++)
			compare_thread(thread, viewer.event);
	}
	expect_equal("the time of an event", time_ns, truth_time(sim, viewer.event));
}

/* Until the trace names a thread, its name is its id. */
static void learn_tid(const struct output *line, const char *tid_column, const char *name_column)
{
	uint64_t tid = cell_number(line, tid_column);
	uint64_t thread;

	if (*cell_text(line, name_column) != SIM_THREAD_LETTER)
		return;
	thread = cell_number(line, name_column);
	if (thread > sim->serials)
		reject("there was no such thread");
	if (viewer.tids[thread])
		expect_equal("a thread's tid", tid, viewer.tids[thread]);
	viewer.tids[thread] = tid;
}

static uint32_t thread_at(const struct output *line, const char *column)
{
	uint64_t tid = cell_number(line, column);

	if (!tid || tid >= STAND_IN)
		return tid ? UNSHOWN : 0;
	for (uint32_t thread = 1; thread <= sim->serials; thread++)
		if (viewer.tids[thread] == tid)
			return thread;
	reject("that thread never has a name");
}

static void take_switch(uint32_t cpu, uint32_t prev, uint64_t state, uint32_t next)
{
	if (prev && prev != UNSHOWN)
		viewer.states[prev] = state == LEFT_RUNNABLE			    ? SHOWN_READY
				      : state == LEFT_UNSHOWN || state >= LEFT_DEAD ? SHOWN_NOTHING
										    : SHOWN_WAITING;
	if (next && next != UNSHOWN)
		viewer.states[next] = SHOWN_RUNNING;
	viewer.running[cpu] = next;
}

static void take_waking(uint32_t thread)
{
	if (viewer.states[thread] != SHOWN_RUNNING)
		viewer.states[thread] = SHOWN_READY;
}

static void take_irq(uint32_t cpu, uint64_t irq)
{
	if (irq ? viewer.irq_depth[cpu] == SIM_NESTING : !viewer.irq_depth[cpu])
		reject("the interrupts do not balance");
	if (irq)
		viewer.irqs[cpu][viewer.irq_depth[cpu]++] = (uint32_t)irq;
	else
		viewer.irq_depth[cpu]--;
}

/* The lines are those of exports.awk. */
static void replay(struct output *lines)
{
	viewer = (struct viewer){ .event = sim->first };
	if (sim->serials >= MOST_THREADS)
		abort();
	for (uint32_t cpu = 0; cpu < SIM_CPUS; cpu++)
		viewer.running[cpu] = UNSHOWN;

	while (next_row(lines)) {
		learn_tid(lines, "tid", "name");
		learn_tid(lines, "next_tid", "next_name");
	}

	for (lines->line = 0; next_row(lines);) {
		uint32_t cpu = (uint32_t)cell_number(lines, "cpu") % SIM_CPUS;
		uint64_t number = cell_number(lines, "number");

		advance(cell_number(lines, "time"));
		if (!strcmp(cell_text(lines, "event"), "switch"))
			take_switch(cpu, thread_at(lines, "tid"), number,
				    thread_at(lines, "next_tid"));
		else if (!strcmp(cell_text(lines, "event"), "waking"))
			take_waking(thread_at(lines, "tid") % MOST_THREADS);
		else
			take_irq(cpu, number);
	}
	advance(trial.window.until_ns);
}

/* A slice that is not whole may end early. */
static const struct sim_interval *interval_of_slice(const struct output *slice)
{
	enum sim_kind kind = *cell_text(slice, "name") == SIM_FUNCTION_LETTER ? SIM_CALL : SIM_SPAN;
	uint64_t begin_ns = cell_number(slice, "begin");
	uint64_t end_ns = cell_number(slice, "end");

	for_intervals (sim, interval, kind) {
		struct time_window extent = truth_extent(sim, interval);

		if (extent.from_ns != begin_ns || interval->begin > sim->last)
			continue;
		cell_equals(slice, "name", interval->key);
		if (*cell_text(slice, "thread") == SIM_THREAD_LETTER)
			cell_equals(slice, "thread", interval->thread);
		expect_within("the slice's end", end_ns,
			      (struct bounds){ truth_is_unbroken(sim, interval) ? extent.until_ns
										: begin_ns,
					       extent.until_ns });
		return interval;
	}
	reject("nothing began then");
}

/* A span that the trace ends in is an instant. */
static bool must_be_drawn(const struct sim_interval *interval)
{
	return interval->kind == SIM_SPAN ? truth_is_whole(sim, interval)
					  : truth_is_unbroken(sim, interval);
}

static void compare_slices(struct output *slices)
{
	uint64_t drawn = 0;
	uint64_t due = 0;

	while (next_row(slices))
		drawn += must_be_drawn(interval_of_slice(slices));
	for_intervals (sim, span, SIM_SPAN)
		due += must_be_drawn(span);
	for_intervals (sim, call, SIM_CALL)
		due += must_be_drawn(call);
	expect_equal("the count of spans and calls", drawn, due);
}

void compare_perfetto(void)
{
	run_shell(
		"rm -rf \"$EXPORT\" && \"$TBUF\" export \"$TRACE\" --to perfetto -o \"$EXPORT\" && "
		"protoc -I tests/exports --decode Trace tests/exports/perfetto.proto <\"$EXPORT\" "
		">\"$EXPORT.text\"");
	replay(run_shell(
		"awk -f tests/unit/simulation/exports.awk \"$EXPORT.text\" | sort -s -n -k1,1"));
	compare_slices(run_shell(
		"awk -f tests/exports/packets.awk \"$EXPORT.text\" | sort -s -n -k1,1 | awk -f tests/unit/simulation/slices.awk"));
}

void compare_ctf(void)
{
	run_shell("rm -rf \"$EXPORT\" && \"$TBUF\" export \"$TRACE\" --to ctf -o \"$EXPORT\" && "
		  "babeltrace2 --clock-cycles --no-delta \"$EXPORT\" >\"$EXPORT.text\"");
	replay(run_shell("awk -f tests/unit/simulation/exports.awk \"$EXPORT.text\""));
}
