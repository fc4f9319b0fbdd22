/* The tables of jobs, locks and spans, and the latencies of queues, as sums and with --each. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "trial.h"

#define MOST_OCCURRENCES 1024

static const struct simulation *const sim = &trial.sim;

struct occurrence {
	struct sim_interval interval;
	uint32_t subject;
	bool unbroken; /* the trace must show it as far as it reaches */
	bool listed;
};

static struct {
	struct occurrence items[MOST_OCCURRENCES];
	size_t count;
} all;

#define for_occurrences(each, wanted)                                                          \
	for (struct occurrence * (each) = all.items; (each) < all.items + all.count; (each)++) \
		if ((each)->subject == (wanted) || (wanted) == TRUTH_ANY)

static void add(const struct sim_interval *interval, uint32_t subject, bool unbroken)
{
	if (all.count == MOST_OCCURRENCES)
		abort();
	if (touches_window(interval))
		all.items[all.count++] = (struct occurrence){ *interval, subject, unbroken, false };
}

static struct time_window part_in_window(const struct occurrence *each)
{
	struct time_window part = truth_extent(sim, &each->interval);

	raise_to(&part.from_ns, trial.window.from_ns);
	part.until_ns =
		part.until_ns < trial.window.until_ns ? part.until_ns : trial.window.until_ns;
	return part;
}

static uint64_t length_in_window(const struct occurrence *each)
{
	return truth_overlap(truth_extent(sim, &each->interval), trial.window);
}

static bool ends_inside(const struct occurrence *each)
{
	return each->interval.end <= sim->last && within_window(&each->interval);
}

static uint64_t cpu_time(const struct occurrence *each)
{
	return truth_really_held(sim, part_in_window(each), TRUTH_ANY, each->interval.thread, 0);
}

/* An interrupt with neither its entry nor its exit in the trace passes for its thread's time. */
static bool has_exact_cpu_time(const struct occurrence *each)
{
	return each->unbroken &&
	       truth_held(sim, part_in_window(each), TRUTH_ANY, each->interval.thread, 0).least ==
		       cpu_time(each);
}

/* Sums */

struct figures {
	struct bounds count;
	struct bounds total;
	struct bounds max;
	uint64_t whole[MOST_OCCURRENCES];
	size_t whole_count;
	bool has_doubt; /* of which are seen whole */
};

static int ascending(const void *left, const void *right)
{
	return (*(const uint64_t *)left > *(const uint64_t *)right) -
	       (*(const uint64_t *)left < *(const uint64_t *)right);
}

static const struct figures *figures_of(uint32_t subject, bool of_cpu_time)
{
	static struct figures figures;

	memset(&figures, 0, sizeof(figures));
	for_occurrences(each, subject)
	{
		uint64_t ns = of_cpu_time ? cpu_time(each) : length_in_window(each);
		bool proven = of_cpu_time ? has_exact_cpu_time(each) : each->unbroken;

		figures.count.most++;
		figures.count.least += proven && in_window(each->interval.begin);
		figures.total.most += proven ? ns : length_in_window(each);
		figures.total.least += proven ? ns : 0;
		raise_to(&figures.max.most, proven ? ns : length_in_window(each));
		raise_to(&figures.max.least, proven ? ns : 0);
		figures.has_doubt |= !proven;
		if (proven && ends_inside(each))
			figures.whole[figures.whole_count++] = ns;
	}
	qsort(figures.whole, figures.whole_count, sizeof(*figures.whole), ascending);
	return &figures;
}

static void compare_percentile(const struct output *row, const char *column,
			       const struct figures *figures, size_t percent)
{
	uint64_t exact;

	if (figures->has_doubt)
		return;
	if (!figures->whole_count) {
		cell_equals(row, column, TB_UNKNOWN);
		return;
	}
	exact = figures->whole[(figures->whole_count * percent + 99) / 100 - 1];
	cell_within(row, column, ((struct bounds){ exact - exact / 100, exact + exact / 100 }));
}

/* A thread whose name is lost goes by its id, which says nothing of its serial number. */
static uint32_t subject_of(const struct output *row)
{
	const char *name = cell_text(row, "name");

	return *name >= 'a' ? (uint32_t)number_in(name) : TRUTH_SOME;
}

static void mark_listed(uint32_t subject)
{
	for_occurrences(each, subject) each->listed = true;
}

static void expect_all_listed(const char *what)
{
	for_occurrences(each, TRUTH_ANY)
	{
		if (each->unbroken && !each->listed && length_in_window(each))
			reject("it lacks the %s of %u at %" PRIu64, what, each->subject,
			       truth_time(sim, each->interval.begin));
		each->listed = false;
	}
}

/* Each */

/* A row is all of an occurrence, or else is marked as unfinished and is a part of one. */
static struct occurrence *match_row(const struct output *row, const char *length_column)
{
	uint64_t from_ns = cell_number(row, "time_ns");
	uint64_t ns = cell_number(row, length_column);
	bool unfinished = cell_number(row, "unfinished");
	bool has_thread = strcmp(length_column, "duration_ns") == 0 &&
			  *cell_text(row, "thread") == SIM_THREAD_LETTER;
	uint64_t thread = has_thread ? strtoul(cell_text(row, "thread") + 1, NULL, 10) : 0;
	struct occurrence *found = NULL;

	for_occurrences(each, subject_of(row))
	{
		struct time_window part = part_in_window(each);

		if (thread && thread != each->interval.thread)
			continue;
		if (!each->listed && part.from_ns == from_ns && each->unbroken &&
		    part.until_ns - from_ns == or_zero(ns)) {
			expect_equal("whether it is unfinished", unfinished, !ends_inside(each));
			each->listed = true;
			return each;
		}
		if (truth_contains(part, (struct time_window){ from_ns, from_ns + or_zero(ns) }) &&
		    (unfinished || (each->interval.end <= sim->last &&
				    truth_time(sim, each->interval.end) == from_ns + ns &&
				    (truth_time(sim, each->interval.begin) == from_ns ||
				     each->interval.kind == SIM_JOB))))
			found = each;
	}
	if (!found)
		reject("nothing like that happened");
	return unfinished ? NULL : found;
}

/* Jobs */

static const struct sim_interval *state_from(uint32_t thread, size_t event, enum sim_kind kind)
{
	for_intervals (sim, state, kind)
		if (state->thread == thread && state->begin == event)
			return state;
	return NULL;
}

/* A wake-up whose wait is not in the trace may end a wait for a lock, so it proves no release. */
static bool is_unbroken_job(const struct sim_interval *job)
{
	const struct sim_interval *ready = state_from(job->thread, job->begin, SIM_READY);
	const struct sim_interval *wait = interval_at(ready->previous);

	return truth_is_unbroken(sim, job) && truth_is_unbroken(sim, ready) && !may_be_boot(job) &&
	       wait && truth_is_unbroken(sim, wait);
}

static const struct occurrence *job_before(const struct occurrence *job)
{
	const struct occurrence *before = NULL;

	for_occurrences(each, job->subject) if (each < job) before = each;
	return before;
}

/* Unknown if the job before it began outside the window. */
static uint64_t period_of(const struct occurrence *job, bool *proven)
{
	const struct occurrence *before = job_before(job);

	*proven = before && before->unbroken && job->unbroken && in_window(before->interval.begin);
	return before ? truth_time(sim, job->interval.begin) -
				truth_time(sim, before->interval.begin)
		      : TB_UNKNOWN;
}

static void compare_each_job(uint64_t deadline_ns)
{
	struct output *rows =
		run_view(ENDS_WITH(0), "jobs --each --deadline '*=%" PRIu64 "ns'", deadline_ns);

	while (next_row(rows)) {
		const struct occurrence *job =
			subject_of(rows) == TRUTH_SOME ? NULL : match_row(rows, "response_ns");
		uint64_t period_ns;
		bool proven;

		if (job && part_in_window(job).from_ns != cell_number(rows, "time_ns") &&
		    !may_be_boot(&job->interval))
			reject("that job began earlier");
		if (!job || !job->unbroken || !ends_inside(job))
			continue;
		if (has_exact_cpu_time(job))
			cell_equals(rows, "exec_ns", cpu_time(job));
		cell_equals(rows, "missed",
			    length_in_window(job) + or_zero(cell_number(rows, "held_up_ns")) >
				    deadline_ns);
		period_ns = period_of(job, &proven);
		if (proven)
			cell_equals(rows, "period_ns", period_ns);
	}
	expect_all_listed("job");
}

static void compare_periods_and_misses(const struct output *row, uint32_t thread,
				       uint64_t deadline_ns)
{
	struct bounds missed = { 0, 0 };
	uint64_t shortest_ns = TB_UNKNOWN;
	uint64_t longest_ns = 0;
	bool all_proven = true;

	for_occurrences(job, thread)
	{
		bool proven;
		uint64_t period_ns = period_of(job, &proven);

		missed.least += job->unbroken && length_in_window(job) > deadline_ns;
		missed.most += job->unbroken ? truth_length(sim, &job->interval) > deadline_ns
					     : truth_length(sim, &job->interval) / deadline_ns;
		all_proven &= job->unbroken;
		shortest_ns = proven && period_ns < shortest_ns ? period_ns : shortest_ns;
		raise_to(&longest_ns, proven ? period_ns : 0);
	}
	cell_within(row, "missed", missed);
	if (!all_proven)
		return;
	cell_equals(row, "period_min_ns", shortest_ns);
	cell_equals(row, "period_max_ns", longest_ns ? longest_ns : TB_UNKNOWN);
}

void compare_jobs(void)
{
	const uint64_t deadline_ns = 300000;
	struct output *rows;

	all.count = 0;
	for_intervals (sim, job, SIM_JOB)
		add(job, job->thread, is_unbroken_job(job));
	compare_each_job(deadline_ns);

	rows = run_view(ENDS_WITH(0), "jobs --deadline '*=%" PRIu64 "ns'", deadline_ns);
	while (next_row(rows)) {
		uint32_t thread = subject_of(rows);
		const struct figures *figures = figures_of(thread, false);

		if (thread == TRUTH_SOME)
			continue;
		mark_listed(thread);
		cell_within(rows, "count", figures->count);
		cell_within(rows, "response_max_ns", figures->max);
		compare_percentile(rows, "response_median_ns", figures, 50);
		compare_percentile(rows, "response_p99_ns", figures, 99);
		figures = figures_of(thread, true);
		cell_within(rows, "exec_max_ns", figures->max);
		compare_percentile(rows, "exec_median_ns", figures, 50);
		compare_periods_and_misses(rows, thread, deadline_ns);
	}
	expect_all_listed("thread");
	expect_loss_is_told(rows);
}

/* Locks */

static bool is_by(size_t event, uint32_t thread)
{
	const struct sim_event *at = &sim->events.items[event];
	const struct sim_holder *before = &at[-1].holders[at->cpu];

	return before->thread == thread && !before->irq_depth;
}

/* Whether a woken thread's entry shows that it has gone on without the lock. */
static bool gives_up(const struct sim_event *event)
{
	switch (event->type) {
	case TB_EV_SWITCH:
		return event->key >= TB_WAIT || event->key == TB_EXITED;
	case TB_EV_IRQ_ENTER:
	case TB_EV_READY:
	case TB_EV_THREAD_CREATE:
	case TB_EV_THREAD_NAME:
	case TB_EV_FREEZE:
	case TB_EV_COUNTER:
	case TB_EV_LOCK_ACQUIRE:
	case TB_EV_LOCK_RELEASE:
	case TB_EV_FUNCTION_ENTER:
	case TB_EV_FUNCTION_EXIT:
		return false;
	default:
		return true;
	}
}

/* Ends the wait that a tb_block() began, and returns the event that shows how it ended. */
static size_t follow_wait(struct sim_interval *wait)
{
	size_t woken = SIM_NONE;

	for (size_t i = wait->begin + 1; i < sim->events.count; i++) {
		const struct sim_event *event = &sim->events.items[i];
		bool is_own = is_by(i, wait->thread);

		if (event->woken == wait->thread && woken == SIM_NONE) {
			woken = i;
		} else if (is_own && event->type == TB_EV_LOCK_ACQUIRE && event->key == wait->key) {
			return wait->end = i;
		} else if (is_own && event->type == TB_EV_BLOCK && event->key == wait->key) {
			woken = SIM_NONE;
		} else if (is_own && woken != SIM_NONE && gives_up(event)) {
			wait->end = woken;
			return i;
		}
	}
	return SIM_NONE;
}

/* A try that follows a gap, or the trace's start, is the first that the trace can know of. */
static void gather_waits(void)
{
	size_t busy_until[MOST_OCCURRENCES] = { 0 };

	all.count = 0;
	for (size_t i = 1; i < sim->events.count; i++) {
		const struct sim_event *event = &sim->events.items[i];
		struct sim_interval wait = { .kind = SIM_WAIT,
					     .key = event->key,
					     .thread = event->holders[event->cpu].thread,
					     .begin = i,
					     .end = SIM_NONE };
		struct sim_interval shown = wait;
		bool is_retry = i < busy_until[wait.thread];

		if (event->type != TB_EV_BLOCK || event->amount != TB_WAIT_LOCK ||
		    (is_retry && truth_lost_nothing(sim) && !sim->tracing_began))
			continue;
		shown.end = busy_until[wait.thread] = follow_wait(&wait);
		add(&wait, wait.key,
		    !is_retry && shown.end <= sim->last && truth_is_unbroken(sim, &shown));
	}
}

static bool held_during(uint32_t thread, const struct occurrence *wait)
{
	for_intervals (sim, hold, SIM_HOLD)
		if (hold->key == wait->subject && hold->thread == thread &&
		    hold->begin < wait->interval.end && hold->end > wait->interval.begin)
			return true;
	return false;
}

static void compare_each_of_locks(const char *what)
{
	struct output *rows = run_view(ENDS_WITH(0), "locks --each --where 'what == \"%s\"'", what);

	while (next_row(rows)) {
		const struct occurrence *each =
			*cell_text(rows, "object") ? match_row(rows, "duration_ns") : NULL;
		const char *holder = cell_text(rows, "holder");

		if (each && *holder == SIM_THREAD_LETTER)
			expect_equal("whether that thread held it",
				     held_during((uint32_t)strtoul(holder + 1, NULL, 10), each),
				     true);
	}
	expect_all_listed(what);
}

static void compare_sums_of_locks(const char *count, const char *total, const char *max)
{
	struct output *rows = run_view(ENDS_WITH(0), "locks");

	while (next_row(rows)) {
		const struct figures *figures = figures_of(subject_of(rows), false);

		if (!*cell_text(rows, "object"))
			continue;
		mark_listed(subject_of(rows));
		cell_within(rows, count, figures->count);
		cell_within(rows, total, figures->total);
		cell_within(rows, max, figures->max);
	}
	expect_all_listed("lock");
}

void compare_locks(void)
{
	all.count = 0;
	for_intervals (sim, hold, SIM_HOLD)
		add(hold, hold->key, truth_is_unbroken(sim, hold));
	compare_each_of_locks("hold");
	compare_sums_of_locks("count", "hold_ns", "hold_max_ns");

	gather_waits();
	compare_each_of_locks("wait");
	compare_sums_of_locks("contended", "wait_ns", "wait_max_ns");
}

/* Spans */

void compare_spans(void)
{
	struct output *rows = run_view(ENDS_WITH(0), "spans --each");

	all.count = 0;
	for_intervals (sim, span, SIM_SPAN)
		add(span, span->key, truth_is_unbroken(sim, span));
	while (next_row(rows)) {
		const struct occurrence *span = match_row(rows, "duration_ns");

		if (!span || !has_exact_cpu_time(span))
			continue;
		cell_equals(rows, "cpu_ns", cpu_time(span));
		expect_true_or_unknown(
			"pmc1", cell_number(rows, "pmc1"), SIM_COUNTS_PER_NS * cpu_time(span),
			ends_inside(span) && truth_lost_nothing(sim) && !sim->tracing_began);
	}
	expect_all_listed("span");

	rows = run_view(ENDS_WITH(0), "spans");
	while (next_row(rows)) {
		const struct figures *figures = figures_of(subject_of(rows), false);

		mark_listed(subject_of(rows));
		cell_within(rows, "count", figures->count);
		cell_within(rows, "total_ns", figures->total);
		cell_within(rows, "max_ns", figures->max);
		compare_percentile(rows, "median_ns", figures, 50);
		compare_percentile(rows, "p99_ns", figures, 99);
		cell_within(rows, "cpu_ns", figures_of(subject_of(rows), true)->total);
	}
	expect_all_listed("name");
}

/* Messages */

void compare_latencies(void)
{
	struct output *rows = run_view(ENDS_WITH(0), "queues --each --where 'not refused'");
	bool all_seen = truth_lost_nothing(sim) && !sim->tracing_began;

	all.count = 0;
	for_intervals (sim, message, SIM_MESSAGE)
		add(message, message->key, all_seen);
	while (next_row(rows))
		match_row(rows, "latency_ns");
	expect_all_listed("message");

	rows = run_view(ENDS_WITH(0), "queues");
	while (next_row(rows)) {
		const struct figures *figures = figures_of(subject_of(rows), false);

		cell_within(rows, "latency_max_ns", figures->max);
		compare_percentile(rows, "latency_median_ns", figures, 50);
	}
}
