/* The views that judge: why, and check with its budgets and deadlocks. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "trial.h"

static const struct simulation *const sim = &trial.sim;

bool may_be_boot(const struct sim_interval *interval)
{
	size_t first = sim->first;

	while (first < sim->last && !(sim->events.items[first].survives &&
				      sim->events.items[first].type == TB_EV_SWITCH))
		first++;
	return (interval->kind == SIM_READY || interval->kind == SIM_JOB) &&
	       interval->begin < first;
}

/* What `why` may have chosen. Of a delay at the kernel's start, it tells only the later part. */
static const struct sim_interval *delay_at(uint32_t thread, struct time_window told)
{
	for_intervals (sim, ready, SIM_READY) {
		struct time_window extent = truth_extent(sim, ready);

		if (ready->thread == thread && truth_contains(extent, told) &&
		    (extent.from_ns == told.from_ns || may_be_boot(ready)) &&
		    (extent.until_ns == told.until_ns || !truth_is_unbroken(sim, ready)))
			return ready;
	}
	reject("t%u had no such delay", thread);
}

/* A thread has a row for each priority that it is known to have had. */
static uint64_t sum_of_like_rows(const struct output *row)
{
	struct output other = *row;
	uint64_t holder = cell_number(row, "name");
	uint64_t sum_ns = 0;

	for (other.line = 0; next_row(&other);)
		if (!strcmp(cell_text(&other, "cause"), "thread") &&
		    cell_number(&other, "name") == holder)
			sum_ns += cell_number(&other, "time_ns");
	return sum_ns;
}

/* A delay that the trace ends in has no CPU on which it ends, so any is taken on trust. */
static void compare_cause(const struct output *row, const struct sim_interval *delay,
			  struct time_window told)
{
	bool whole = truth_is_whole(sim, delay);
	uint32_t cpu = whole ? interval_at(delay->next)->cpu : (uint32_t)cell_number(row, "cpu");
	uint64_t seen_ns = truth_held(sim, told, cpu, TRUTH_ANY, TRUTH_ANY).least;

	if (!strcmp(cell_text(row, "cause"), "unknown")) {
		if (whole)
			cell_within(row, "time_ns",
				    ((struct bounds){ 0, told.until_ns - told.from_ns - seen_ns }));
		return;
	}

	cell_equals(row, "cpu", cpu);
	if (!strcmp(cell_text(row, "cause"), "thread"))
		expect_within("the thread's time", sum_of_like_rows(row),
			      truth_held(sim, told, cpu, (uint32_t)cell_number(row, "name"), 0));
	else if (!strcmp(cell_text(row, "cause"), "irq"))
		cell_within(
			row, "time_ns",
			truth_held(sim, told, cpu, TRUTH_ANY, (uint32_t)cell_number(row, "id")));
	else
		cell_within(row, "time_ns", truth_held(sim, told, cpu, 0, 0));
}

static struct time_window told_window(const struct output *row)
{
	return (struct time_window){ cell_number(row, "from_ns"), cell_number(row, "until_ns") };
}

static void compare_wait_before(const struct sim_interval *delay)
{
	const struct sim_interval *wait = interval_at(delay->previous);
	uint64_t sums[2] = { 0, 0 };
	struct output *rows;

	if (trial.options[0] || !truth_is_whole(sim, delay) || !wait || wait->kind != SIM_WAIT ||
	    !truth_is_whole(sim, wait))
		return;

	rows = run_view(ENDS_WITH(0), "why --with-wait --thread t%u --at @%" PRIu64 "ns",
			delay->thread, truth_time(sim, delay->end) - 1);
	while (next_row(rows))
		sums[!strcmp(cell_text(rows, "phase"), "ready")] += cell_number(rows, "time_ns");
	expect_equal("the sum of the wait's rows", sums[0], truth_length(sim, wait));
	expect_equal("the sum of the delay's rows", sums[1], truth_length(sim, delay));
}

void compare_why(void)
{
	struct output *rows = run_view(ENDS_WITH(0) | ENDS_WITH(2), "why");
	const struct sim_interval *delay = NULL;
	struct bounds worst_ns = { 0, 0 };
	struct time_window told = { 0, 0 };
	uint64_t sum_ns = 0;

	for_intervals (sim, ready, SIM_READY) {
		if (!touches_window(ready))
			continue;
		raise_to(&worst_ns.most, truth_length(sim, ready));
		if (truth_is_unbroken(sim, ready) && !may_be_boot(ready))
			raise_to(&worst_ns.least, truth_length(sim, ready));
	}

	while (next_row(rows)) {
		told = told_window(rows);
		delay = delay_at((uint32_t)cell_number(rows, "awaited_name"), told);
		if (truth_is_unbroken(sim, delay))
			cell_equals(rows, "unfinished", delay->end > sim->last);
		compare_cause(rows, delay, told);
		sum_ns += cell_number(rows, "time_ns");
	}
	expect_within("the worst delay", delay ? told.until_ns - told.from_ns : TB_UNKNOWN,
		      worst_ns);
	if (!delay)
		return;
	expect_loss_is_told(rows);
	expect_equal("the sum of the rows", sum_ns, told.until_ns - told.from_ns);
	compare_wait_before(delay);
}

static const struct budget {
	const char *name;
	enum sim_kind kind;
} budgets[] = { { "max-ready", SIM_READY },
		{ "max-response", SIM_JOB },
		{ "max-irq", SIM_IRQ },
		{ "max-span", SIM_SPAN },
		{ "max-function", SIM_CALL } };

static uint64_t value_of(const struct sim_interval *interval)
{
	if (interval->kind == SIM_IRQ)
		return truth_really_held(sim, truth_extent(sim, interval), interval->cpu, TRUTH_ANY,
					 interval->key);
	return truth_length(sim, interval);
}

struct judgement {
	struct bounds worst_ns;
	struct bounds breaches;
	uint64_t worst_inside_ns; /* of those that began in the window while tracing, seen or not */
};

static struct judgement checker(enum sim_kind kind, uint64_t limit_ns)
{
	struct judgement truth = { 0 };

	for_intervals (sim, interval, kind) {
		uint64_t ns = value_of(interval);

		if (!touches_window(interval))
			continue;
		raise_to(&truth.worst_ns.most, ns);
		truth.breaches.most += ns > limit_ns;
		if (truth_time(sim, interval->begin) < trial.window.from_ns ||
		    may_be_boot(interval))
			continue;

		raise_to(&truth.worst_inside_ns, ns);
		if (truth_is_unbroken(sim, interval)) {
			raise_to(&truth.worst_ns.least, ns);
			truth.breaches.least += ns > limit_ns;
		}
	}
	return truth;
}

static void compare_budget(const struct output *row, enum sim_kind kind, uint64_t limit_ns)
{
	struct judgement truth = checker(kind, limit_ns);
	bool holds = !strcmp(cell_text(row, "result"), "holds");
	bool broken = !strcmp(cell_text(row, "result"), "broken");
	bool all_seen = truth_lost_nothing(sim) && !sim->tracing_began && !trial.options[0];

	cell_equals(row, "limit_ns", limit_ns);
	cell_within(row, "worst_ns", truth.worst_ns);
	cell_within(row, "breaches", truth.breaches);
	expect_equal("whether it is broken", broken, cell_number(row, "breaches") > 0);
	if (holds && truth.worst_inside_ns > limit_ns)
		reject("it holds, and a value was %" PRIu64, truth.worst_inside_ns);
	if (all_seen && !truth.breaches.most && !holds)
		reject("the trace proves that it holds");
}

/* Each has three limits: the worst value itself, a nanosecond less, and a tenth of it. */
void compare_budgets(void)
{
	enum {
		LIMITS = 3
	};
	uint64_t limits_ns[COUNT_OF(budgets) * LIMITS];
	unsigned int results = 0;
	struct output *rows;
	char options[700];
	size_t judged = 0;
	int used = 0;

	for (size_t i = 0; i < COUNT_OF(limits_ns); i++) {
		uint64_t worst_ns = checker(budgets[i / LIMITS].kind, 0).worst_inside_ns;
		uint64_t choices[LIMITS] = { worst_ns, worst_ns - 1, worst_ns / 10 };

		limits_ns[i] = worst_ns < 10 ? 10 + i : choices[i % LIMITS];
		used += snprintf(options + used, sizeof(options) - (size_t)used,
				 " --%s '*=%" PRIu64 "ns'", budgets[i / LIMITS].name, limits_ns[i]);
	}

	rows = run_view(ANY_VERDICT, "check%s", options);
	while (next_row(rows)) {
		if (!strcmp(cell_text(rows, "result"), "found"))
			continue;
		if (judged == COUNT_OF(limits_ns) ||
		    strcmp(cell_text(rows, "check"), budgets[judged / LIMITS].name))
			reject("another budget was due");
		compare_budget(rows, budgets[judged / LIMITS].kind, limits_ns[judged]);
		results |= !strcmp(cell_text(rows, "result"), "broken")	 ? ENDS_WITH(1)
			   : !strcmp(cell_text(rows, "result"), "holds") ? ENDS_WITH(0)
									 : ENDS_WITH(3);
		judged++;
	}
	expect_equal("the count of budgets", judged, COUNT_OF(limits_ns));
	expect_equal("the exit status", (uint64_t)rows->status,
		     results & ENDS_WITH(1)   ? 1
		     : results & ENDS_WITH(3) ? 3
					      : 0);
}

/* The limits are the whole percentages on either side of the greatest share. */
void compare_shares(void)
{
	uint64_t length_ns = trial.window.until_ns - trial.window.from_ns;
	struct bounds worst_ns = { 0, 0 };
	uint64_t really_ns = 0;
	struct output *rows;
	uint64_t percent;

	for (uint32_t thread = 1; thread <= sim->serials; thread++) {
		struct bounds run_ns = truth_held(sim, trial.window, TRUTH_ANY, thread, TRUTH_ANY);

		raise_to(&worst_ns.least, run_ns.least);
		raise_to(&worst_ns.most, run_ns.most);
		raise_to(&really_ns,
			 truth_really_held(sim, trial.window, TRUTH_ANY, thread, TRUTH_ANY));
	}
	percent = really_ns * 100 / length_ns;
	percent = percent < 1 ? 1 : percent > 99 ? 99 : percent;

	rows = run_view(ANY_VERDICT,
			"check --max-share '*=%" PRIu64 "%%' --max-share '*=%" PRIu64 "%%'",
			percent, percent + 1);
	for (; next_row(rows); percent += !strcmp(cell_text(rows, "check"), "max-share")) {
		bool over = really_ns * 100 > percent * length_ns;

		if (strcmp(cell_text(rows, "check"), "max-share"))
			continue;
		cell_within(rows, "worst_ns", worst_ns);
		if (!strcmp(cell_text(rows, "result"), over ? "holds" : "broken"))
			reject("the greatest share was %" PRIu64 " ns", really_ns);
		if (worst_ns.least * 100 > percent * length_ns)
			expect_equal("whether it is broken",
				     !strcmp(cell_text(rows, "result"), "broken"), true);
	}
}

/* Whether the thread's own locks are what it ends up waiting for. */
static bool is_deadlocked(uint32_t id, bool *proven)
{
	uint32_t at = id;

	*proven = true;
	for (uint32_t steps = 0; steps < SIM_THREADS; steps++) {
		uint32_t lock = sim_wanted_lock(sim, at);
		const struct sim_task *task = &sim->tasks[at];
		size_t block;

		if (!lock || !sim->owner_id[lock])
			return false;
		block = task->block != SIM_NONE ? task->block : interval_at(task->state)->block;
		*proven &= truth_is_unbroken(sim, interval_at(sim->holds[lock])) &&
			   sim->events.items[block].survives &&
			   !truth_gap_between(sim, TRUTH_ANY, block, sim->last);
		at = sim->owner_id[lock];
		if (at == id)
			return true;
	}
	return false;
}

void compare_deadlocks(void)
{
	struct output *rows = run_view(ANY_VERDICT, "check --strict");
	bool due = false;
	bool found = false;
	bool proven;

	/* After a freeze, the kernel's final state is not the trace's. */
	for (uint32_t id = 1; id <= SIM_THREADS && sim->last + 1 == sim->events.count; id++)
		due |= is_deadlocked(id, &proven) && proven;

	while (next_row(rows)) {
		if (!strcmp(cell_text(rows, "check"), "broken-hook") ||
		    !strcmp(cell_text(rows, "check"), "clock-fault"))
			reject("the hooks and the clock were sound");
		if (strcmp(cell_text(rows, "check"), "deadlock"))
			continue;
		if (!is_deadlocked((uint32_t)cell_number(rows, "id") % (SIM_THREADS + 1), &proven))
			reject("that thread is in no deadlock");
		found = true;
	}
	if (due) {
		expect_equal("whether a deadlock was found", found, true);
		expect_equal("the exit status", (uint64_t)rows->status, 1);
	}
}
