/*
 * Random runs of a microkernel against its own truth: system calls, faults, IPC calls and IPIs, and
 * each thread's modes, loans and migrations. SEEDS=FIRST-LAST tries other runs.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "microkernel.h"
#include "random.h"
#include "reader/analysis/intervals/intervals.h"
#include "reader/analysis/totals.h"
#include "unit.h"

#define RUNS 240u
#define KINDS                                                                             \
	(KIND_BIT(INTERVAL_SYSCALL) | KIND_BIT(INTERVAL_FAULT) | KIND_BIT(INTERVAL_IPC) | \
	 KIND_BIT(INTERVAL_IPI))

static struct {
	struct micro_truth truth;
	struct time_range window;
	uint64_t seed;
	bool is_whole;
	uint64_t counted;		/* in this run */
	uint64_t exact[INTERVAL_KINDS]; /* in all */
	uint64_t parts_ns[IPC_PARTS];
} run;

#define expect(condition, at_ns)                                                    \
	do {                                                                        \
		if (!(condition))                                                   \
			fail_msg("SEEDS=%" PRIu64 ", at %" PRIu64 ": %s", run.seed, \
				 (uint64_t)(at_ns), #condition);                    \
	} while (0)

/* No two steps have the same time. */
static const struct true_interval *true_one(const struct interval *interval)
{
	static const struct true_interval none = { .kind = INTERVAL_KINDS };

	for (size_t i = 0; i < run.truth.intervals.count; i++)
		if (run.truth.intervals.items[i].from_ns == interval->from_ns - interval->cut_ns)
			return &run.truth.intervals.items[i];
	return &none;
}

static void compare_parts(const struct interval *interval, const struct true_interval *truth)
{
	for (size_t part = 0; part < IPC_PARTS; part++) {
		uint64_t ns = interval->detail.ipc.parts_ns[part];

		expect(ns == truth->parts_ns[part] || (ns == TB_UNKNOWN && !run.is_whole),
		       truth->from_ns);
		run.parts_ns[part] += ns == TB_UNKNOWN ? 0 : ns;
	}
	expect(!truth->has_delivery || interval->peer->id == truth->server, truth->from_ns);
}

static void compare_interval(void *user, const struct interval *interval)
{
	const struct true_interval *truth = true_one(interval);
	uint64_t at_ns = interval->from_ns - interval->cut_ns;
	bool is_cut;

	(void)user;
	expect(truth->kind == interval->kind && truth->id == interval->subject.id, at_ns);
	expect(truth->thread ==
		       (truth->kind == INTERVAL_IPI ? interval->cpu : interval->thread->id),
	       at_ns);
	expect(interval->from_ns + interval->least <= truth->until_ns, at_ns);
	run.counted += interval->is_new;

	is_cut = at_ns < run.window.from_ns || truth->until_ns > run.window.until_ns ||
		 truth->until_ns == TB_UNKNOWN;
	expect(is_cut ? is_at_least(interval) : !is_at_least(interval) || !run.is_whole, at_ns);
	if (is_at_least(interval) && !run.is_whole)
		return;

	if (!is_cut) {
		expect(interval->least == truth->until_ns - truth->from_ns, at_ns);
		expect((interval->outcome == OUTCOME_FAILED) == truth->failed, at_ns);
		run.exact[interval->kind]++;
	}
	if (interval->kind == INTERVAL_IPC)
		compare_parts(interval, truth);
	else if (interval->kind != INTERVAL_IPI)
		expect(interval->cpu_ns == truth->cpu_ns ||
			       (interval->cpu_ns == TB_UNKNOWN && !run.is_whole),
		       at_ns);
}

#define compare_figure(given, truth, thread) \
	expect(run.is_whole ? (given) == (truth) : (given) <= (truth), thread)

static void compare_totals(const struct totals *totals)
{
	for (size_t i = 0; i < totals->threads.count; i++) {
		const struct thread_totals *sums = &totals->threads.items[i];
		uint64_t id = sums->thread ? sums->thread->id : 0;
		const struct true_thread *truth = &run.truth.threads[id];

		if (!id)
			continue;
		compare_figure(sums->charges.user_ns.total, truth->has_syscall ? truth->user_ns : 0,
			       id);
		compare_figure(sums->charges.kernel_ns.total, truth->kernel_ns, id);
		compare_figure(sums->charges.borrowed_ns, truth->borrowed_ns, id);
		/* After a loss, the first lender that is known may itself be a borrower. */
		if (run.is_whole)
			compare_figure(sums->charges.lent_ns, truth->lent_ns, id);
		/*
		 * One that a loss hid counts where the thread is next seen, which may be in the
		 * window.
		 */
		if (run.is_whole || !run.window.from_ns)
			compare_figure(thread_migrations(sums), truth->migrations, id);
	}
}

static uint64_t true_count(void)
{
	uint64_t count = 0;

	for (size_t i = 0; i < run.truth.intervals.count; i++)
		count += run.truth.intervals.items[i].from_ns >= run.window.from_ns &&
			 run.truth.intervals.items[i].from_ns <= run.window.until_ns;
	return count;
}

static void try_seed(uint64_t seed)
{
	enum micro_loss loss =
		seed / 3 % 2 ? MICRO_WHOLE : (enum micro_loss)(seed / 6 % MICRO_LOSSES);
	uint64_t length_ns = MICRO_STEPS * MICRO_LONGEST_STEP_NS / 2;
	struct selection selection = { 0 };
	struct intervals intervals = { .selection = &selection };
	struct totals totals = { .selection = &selection };
	uint64_t window_seed = ~seed;
	struct tb_trace *trace;
	struct totals shown;

	run.seed = seed;
	run.is_whole = loss == MICRO_WHOLE;
	run.counted = 0;
	run.window = (struct time_range){ 0, UINT64_MAX };
	if (random_below(&window_seed, 2)) {
		run.window.from_ns = random_below(&window_seed, length_ns);
		run.window.until_ns = run.window.from_ns + random_below(&window_seed, length_ns);
		selection.since = (struct moment){ .ns = run.window.from_ns,
						   .absolute = true,
						   .given = true };
		selection.until = (struct moment){ .ns = run.window.until_ns,
						   .absolute = true,
						   .given = true };
	}
	run.truth = micro_run(seed, 1 + seed % 3, loss, run.window);

	assert_int_equal(tb_trace_open(run.truth.path, NULL, &trace, NULL), TB_OK);
	intervals_listen(&intervals, KINDS, compare_interval, NULL);
	assert_int_equal(intervals_attach(&intervals, trace, NULL), TB_OK);
	assert_int_equal(totals_attach(&totals, trace, NULL), TB_OK);
	assert_int_equal(tb_trace_process(trace, NULL), TB_OK);
	intervals_visit_open(&intervals);
	compare_figure(run.counted, true_count(), 0);
	totals_copy(&totals, &shown);
	compare_totals(&shown);

	totals_free_copy(&shown);
	totals_free(&totals);
	intervals_free(&intervals);
	tb_trace_close(trace);
	free(run.truth.intervals.items);
}

TEST(each_figure_is_true_or_after_a_loss_no_more_than_true)
{
	const char *chosen = getenv("SEEDS");
	uint64_t last = RUNS - 1;
	uint64_t first = 0;
	char *end;

	if (chosen) {
		first = strtoull(chosen, &end, 10);
		last = *end ? strtoull(end + 1, NULL, 10) : first;
	}
	for (uint64_t seed = first; seed <= last; seed++)
		try_seed(seed);

	for (size_t kind = 0; !chosen && kind < INTERVAL_KINDS; kind++)
		assert_true(!(KINDS & KIND_BIT(kind)) || run.exact[kind] > 1000);
	for (size_t part = 0; !chosen && part < IPC_PARTS; part++)
		assert_true(run.parts_ns[part] > 10000);
}

RUN_TESTS(cmocka_unit_test(each_figure_is_true_or_after_a_loss_no_more_than_true))
