/*
 * Random schedules through every view and export, against the simulation's truth. The comparisons
 * are in simulation/.
 *
 * SEEDS=FIRST-LAST tries other schedules, ONLY=GLOB chooses tests, and TBUF another program.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "random_schedule.h"
#include "simulation/trial.h"
#include "unit.h"

/* One CPU is silent from before that freeze until after the oldest entry of the other. */
#define SEED_WITH_AN_OVERWRITTEN_FREEZE 441
/* A thread is woken while it runs: before the trace begins, and before its CPU's first entry. */
#define SEED_WITH_A_WAKE_UP_BEFORE_THE_TRACE 359
#define SEED_WITH_A_WAKE_UP_BEFORE_ITS_CPU_LOGS 115

static void export_variable(const char *name, const char *folder, const char *file, bool replace)
{
	char path[512];

	snprintf(path, sizeof(path), "%s/%s", folder, file);
	setenv(name, path, replace);
}

static int set_up(void **state __attribute__((unused)))
{
	snprintf(trial.folder, sizeof(trial.folder), "/tmp/tbuf-simulation-XXXXXX");
	if (!mkdtemp(trial.folder))
		return -1;

	setenv("BUILD", "build", false);
	export_variable("TBUF", getenv("BUILD"), "tbuf", false);
	export_variable("MESSAGES", trial.folder, "messages", true);
	export_variable("EXPORT", trial.folder, "export", true);
	/* The sanitizers' own status is 1, which `tbuf check` gives too. */
	setenv("ASAN_OPTIONS", "exitcode=99", false);
	setenv("UBSAN_OPTIONS", "exitcode=99", false);
	setenv("LC_ALL", "C.UTF-8", true);
	return 0;
}

static int tear_down(void **state __attribute__((unused)))
{
	char command[128];

	sim_free(&trial.sim);
	trial_free_output();
	snprintf(command, sizeof(command), "rm -r %s", trial.folder);
	return system(command);
}

/* Of any length from a nanosecond up, and now and then with its ends on events. */
static void choose_window(uint64_t *seed)
{
	struct time_window all = truth_whole_trace(&trial.sim);
	uint64_t from_ns = all.from_ns + random_below(seed, all.until_ns - all.from_ns);
	uint64_t room_ns =
		(all.until_ns - from_ns) >> random_below(seed, 2) * random_below(seed, 12);
	uint64_t until_ns = from_ns + 1 + random_below(seed, room_ns ? room_ns : 1);

	if (!random_below(seed, 4)) {
		from_ns = truth_time(&trial.sim, truth_event_at(&trial.sim, from_ns));
		until_ns = truth_time(&trial.sim, truth_event_at(&trial.sim, until_ns) + 1);
	}
	trial.window = (struct time_window){ from_ns, until_ns };
	snprintf(trial.options, sizeof(trial.options),
		 "--since @%" PRIu64 "ns --until @%" PRIu64 "ns", from_ns, until_ns);
}

enum windows {
	WHOLE_TRACE,
	WINDOWS_TOO,
	WINDOWS_AND_LEVELS,
};

static void try_schedule(void (*compare)(void), enum windows windows, uint64_t schedule)
{
	uint64_t seed = ~schedule;

	trial.seed = schedule;
	sim_free(&trial.sim);
	(windows == WINDOWS_AND_LEVELS ? random_schedule_with_levels : random_schedule)(&trial.sim,
											schedule);
	setenv("TRACE", trial.sim.path, true);
	trial.window = truth_whole_trace(&trial.sim);
	trial.options[0] = '\0';
	compare();
	if (windows != WHOLE_TRACE) {
		choose_window(&seed);
		compare();
	}
}

/* `exact_figures` is how many the schedules must give at least, so that no comparison is idle. */
static void try_schedules(void (*compare)(void), enum windows windows, uint64_t exact_figures)
{
	const char *chosen = getenv("SEEDS");
	uint64_t last = SCHEDULE_MIXES - 1;
	uint64_t first = 0;
	char *end;

	if (chosen) {
		first = strtoull(chosen, &end, 10);
		last = *end ? strtoull(end + 1, NULL, 10) : first;
	}

	trial.exact_figures = 0;
	for (uint64_t seed = first; seed <= last; seed++)
		try_schedule(compare, windows, seed);
	if (chosen)
		return;

	try_schedule(compare, windows, SEED_WITH_AN_OVERWRITTEN_FREEZE);
	try_schedule(compare, windows, SEED_WITH_A_WAKE_UP_BEFORE_THE_TRACE);
	try_schedule(compare, windows, SEED_WITH_A_WAKE_UP_BEFORE_ITS_CPU_LOGS);
	assert_in_range(trial.exact_figures, exact_figures, UINT64_MAX);
}

#define COMPARISONS(X)                                                                         \
	X(list_has_each_entry_and_the_length_of_each_span_and_hold, list, WINDOWS_TOO, 100000) \
	X(switches_has_each_wait_ready_time_and_run, switches, WINDOWS_TOO, 30000)             \
	X(ready_has_each_latency, ready, WINDOWS_TOO, 10000)                                   \
	X(info_accounts_for_each_slot_and_says_how_things_stood, info, WHOLE_TRACE, 800)       \
	X(the_totals_of_threads_are_true, threads, WINDOWS_TOO, 5000)                          \
	X(the_totals_of_cpus_are_true, cpus, WINDOWS_TOO, 700)                                 \
	X(the_totals_of_interrupts_are_true, interrupts, WINDOWS_TOO, 500)                     \
	X(the_table_of_jobs_is_true, jobs, WINDOWS_TOO, 3000)                                  \
	X(the_table_of_locks_is_true, locks, WINDOWS_TOO, 3000)                                \
	X(the_table_of_spans_is_true, spans, WINDOWS_TOO, 3000)                                \
	X(the_table_of_queues_is_true, queues, WINDOWS_AND_LEVELS, 1000)                       \
	X(the_table_of_values_is_true, values, WINDOWS_AND_LEVELS, 500)                        \
	X(the_table_of_memory_is_true, memory, WINDOWS_AND_LEVELS, 1000)                       \
	X(the_table_of_load_is_true, load, WINDOWS_TOO, 1000)                                  \
	X(the_timeline_draws_what_happened, timeline, WINDOWS_TOO, 200000)                     \
	X(why_finds_the_worst_delay_and_what_held_the_cpu, why, WINDOWS_TOO, 1000)             \
	X(a_budget_holds_only_if_the_trace_proves_it, budgets, WINDOWS_TOO, 2000)              \
	X(a_share_holds_only_if_the_trace_proves_it, shares, WINDOWS_TOO, 100)                 \
	X(check_finds_each_deadlock_and_no_other, deadlocks, WHOLE_TRACE, 10)                  \
	X(profile_has_each_call_with_its_time_on_the_cpu, profile, WINDOWS_TOO, 300)           \
	X(the_perfetto_export_shows_what_happened, perfetto, WHOLE_TRACE, 100000)              \
	X(the_ctf_export_shows_what_happened, ctf, WHOLE_TRACE, 100000)                        \
	X(a_recording_shows_what_its_buffer_does, recording, WHOLE_TRACE, SCHEDULE_MIXES)      \
	X(the_views_agree_with_each_other, views_with_each_other, WINDOWS_TOO, 300)

#define DEFINE(name, view, windows, exact_figures)                     \
	TEST(name)                                                     \
	{                                                              \
		try_schedules(compare_##view, windows, exact_figures); \
	}
#define LIST(name, ...) cmocka_unit_test(name),

COMPARISONS(DEFINE)

int main(void)
{
	const struct CMUnitTest tests[] = { COMPARISONS(LIST) };

	if (getenv("ONLY"))
		cmocka_set_test_filter(getenv("ONLY"));
	return cmocka_run_group_tests(tests, set_up, tear_down);
}
