/* The views that have a row for each event: list, switches and ready. */
#include <string.h>

#include "trial.h"

static const struct simulation *const sim = &trial.sim;

/* Moves to the row of an event that must have one. */
static void expect_row(struct output *rows, size_t event)
{
	if (!next_row(rows))
		reject("the rows end before event %zu", event);
	cell_equals(rows, "time_ns", truth_time(sim, event));
	cell_equals(rows, "cpu", sim->events.items[event].cpu);
}

static void expect_no_more(struct output *rows)
{
	if (next_row(rows))
		reject("no event has this row");
}

static void compare_pair(const struct output *row, enum sim_kind kind, size_t end)
{
	for_intervals (sim, pair, kind) {
		if (pair->end != end)
			continue;
		expect_true_or_unknown("duration_ns", cell_number(row, "duration_ns"),
				       truth_length(sim, pair), truth_is_whole(sim, pair));
		if (truth_is_whole(sim, pair)) {
			cell_equals(row, "partner_cpu", pair->cpu);
			cell_equals(row, "partner",
				    sim->events.items[pair->begin].first_slot +
					    sim->events.items[pair->begin].resumes);
		}
	}
}

/* The exit of a thread has the length of the outermost span that it ends. */
static void compare_exit(const struct output *row, size_t end)
{
	const struct sim_interval *outermost = NULL;

	for_intervals (sim, span, SIM_SPAN)
		if (span->end == end && (!outermost || span->begin < outermost->begin))
			outermost = span;
	if (!outermost)
		cell_equals(row, "duration_ns", TB_UNKNOWN);
	else if (truth_is_whole(sim, outermost))
		cell_equals(row, "duration_ns", truth_length(sim, outermost));
}

void compare_list(void)
{
	struct output *rows =
		run_view(ENDS_WITH(0), "list --where 'type != lost and type != resume'");

	for (size_t i = sim->first; i <= sim->last; i++) {
		const struct sim_event *event = &sim->events.items[i];

		if (!in_window(i))
			continue;
		expect_row(rows, i);
		cell_equals(rows, "ctx", event->context_id);
		cell_equals(rows, "in_irq",
			    event->holders[event->cpu].irq_depth || event->type == TB_EV_IRQ_EXIT);
		if (event->type == TB_EV_SPAN_END)
			compare_pair(rows, SIM_SPAN, i);
		else if (event->type == TB_EV_LOCK_RELEASE)
			compare_pair(rows, SIM_HOLD, i);
		else if (event->type == TB_EV_SWITCH || event->type == TB_EV_THREAD_EXIT)
			compare_exit(rows, i);
		else
			cell_equals(rows, "duration_ns", TB_UNKNOWN);
	}
	expect_no_more(rows);
}

static uint64_t length_if_whole(const struct sim_interval *interval)
{
	return interval && truth_is_whole(sim, interval) ? truth_length(sim, interval) : TB_UNKNOWN;
}

static void compare_arrival(const struct output *row, const struct sim_interval *ready)
{
	const struct sim_interval *before = interval_at(ready->previous);
	bool whole = truth_is_whole(sim, ready);
	uint64_t wait_ns = before && before->kind == SIM_RUN ? 0 : length_if_whole(before);

	cell_equals(row, "ready_ns", length_if_whole(ready));
	cell_equals(row, "wait_ns", whole ? wait_ns : TB_UNKNOWN);
	cell_equals(row, "ready_by",
		    whole && ready->wake != SIM_NONE ? sim->events.items[ready->wake].context_id
						     : TB_UNKNOWN);
}

static void compare_run(const struct output *row, const struct sim_interval *run)
{
	uint64_t irq_ns =
		truth_really_held(sim, truth_extent(sim, run), run->cpu, TRUTH_ANY, TRUTH_SOME);
	bool whole = truth_is_whole(sim, run);

	cell_equals(row, "run_ns", length_if_whole(run));
	cell_equals(row, "irq_ns", whole ? irq_ns : TB_UNKNOWN);
	cell_equals(row, "pmc1", whole ? truth_length(sim, run) * SIM_COUNTS_PER_NS : TB_UNKNOWN);
	cell_equals(row, "pmc2", TB_UNKNOWN);
}

void compare_switches(void)
{
	struct output *rows = run_view(ENDS_WITH(0), "switches");

	for_intervals (sim, run, SIM_RUN) {
		if (!in_window(run->begin))
			continue;
		expect_row(rows, run->begin);
		cell_equals(rows, "prev_name",
			    sim->events.items[run->begin - 1].holders[run->cpu].thread);
		cell_equals(rows, "next_name", run->thread);
		compare_run(rows, run);
		if (run->thread)
			compare_arrival(rows, interval_at(run->previous));
		else
			cell_equals(rows, "ready_ns", TB_UNKNOWN);
	}
	expect_no_more(rows);
}

void compare_ready(void)
{
	struct output *rows = run_view(ENDS_WITH(0), "ready --all");

	for (size_t i = sim->first; i <= sim->last; i++) {
		const struct sim_event *event = &sim->events.items[i];
		const struct sim_interval *delay = NULL;

		if (!event->woken || !in_window(i))
			continue;
		for_intervals (sim, ready, SIM_READY) {
			delay = ready->wake == i ? ready : delay;
		}

		expect_row(rows, i);
		cell_equals(rows, "name", event->woken);
		cell_equals(rows, "by", event->context_id);
		cell_equals(rows, "in_irq", event->holders[event->cpu].irq_depth != 0);
		cell_equals(rows, "latency_ns", length_if_whole(delay));
	}
	expect_no_more(rows);
}
