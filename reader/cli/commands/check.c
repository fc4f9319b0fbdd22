/* tbuf check: findings, budgets, and an exit status for a build to go by. */
#include "reader/analysis/check/metrics.h"
#include "reader/cli/commands/budgets.h"
#include "reader/cli/commands/check_report.h"
#include "reader/source/buffer/control.h"
#include "reader/source/source.h"
#include "reader/view/verdict_rows.h"

#define FINDING_CLASSES (TB_CLASS_SCHED | TB_CLASS_IRQ | TB_CLASS_LOCK)

struct check {
	struct cli *cli;
	struct scope scope;
	struct history history;
	struct findings findings;
	struct checker checker;
	struct metrics metrics;
	uint64_t gaps; /* that could hide a finding */
};

static void set_scope(struct check *check, uint64_t first_ns)
{
	check->scope = (struct scope){ selection_since(&check->cli->selection, first_ns),
				       selection_until(&check->cli->selection, first_ns) };
}

static enum tb_next on_first_entry(void *user, const void *record)
{
	struct check *check = user;
	uint64_t first_ns = tb_trace_info(check->cli->trace)->first_ns;

	(void)record;
	set_scope(check, first_ns);
	return first_ns == TB_UNKNOWN ? TB_CONTINUE : TB_CANCEL;
}

static enum tb_next on_gap(void *user, const struct tb_gap *gap)
{
	struct check *check = user;

	set_scope(check, cli_first_ns(check->cli, gap->time_ns));
	check->gaps += (gap->classes & FINDING_CLASSES) && scope_meets_gap(&check->scope, gap);
	return TB_CONTINUE;
}

/* For a loss that no gap tells of, at any time from `from_ns` on. */
static void count_loss(struct check *check, uint64_t from_ns)
{
	const struct tb_gap gap = { .time_ns = from_ns,
				    .from_ns = from_ns,
				    .until_ns = TB_UNKNOWN,
				    .count = TB_UNKNOWN,
				    .cpu = TB_ALL_CPUS,
				    .cause = TB_GAP_MISSING,
				    .classes = TB_CLASS_ALL };

	on_gap(check, &gap);
	checker_gap(&check->checker, &gap);
}

static void settle(void *user)
{
	struct check *check = user;

	findings_settle(&check->findings);
	checker_settle(&check->checker);
}

static void freeze(void *user)
{
	struct check *check = user;
	struct tb_trace *trace = check->cli->trace;
	struct tb_error error;

	check->checker.breached = NULL;
	if (control_freeze(trace_source(trace)->region, &error))
		cli_warn("the buffer could not be frozen: %s", error.message);
	else
		cli_note("a budget was broken, so the buffer is frozen; `tbuf ctl SOURCE thaw` "
			 "starts it again");
	tb_trace_stop(trace);
}

/* A thread that starves for good ends no delay, and the ring would be overwritten meanwhile. */
static enum tb_next look_for_breach(void *user)
{
	struct check *check = user;

	if (check->checker.breached && tb_trace_info(check->cli->trace)->first_ns != TB_UNKNOWN)
		metrics_preview(&check->metrics);
	return TB_CONTINUE;
}

static bool has_maximum(const struct checker *checker)
{
	for (size_t i = 0; i < checker->budgets.count; i++)
		if (checker->budgets.items[i].percentile == WHOLE &&
		    checker->budgets.items[i].measure != MEASURE_SHARE)
			return true;
	return false;
}

static int open_to_freeze(struct check *check)
{
	struct cli *cli = check->cli;
	int status;

	if (!has_maximum(&check->checker))
		return cli_usage(cli, "--freeze needs a budget that one value can break, and so "
				      "neither a percentile nor a share");
	cli->view.follow = true;
	check->checker.breached = freeze;
	status = cli_open(cli, TB_OPEN_WRITE);
	if (!status && !trace_source(cli->trace)->region)
		return error_set(&cli->error, TB_E_UNSUPPORTED,
				 "%s: is not a buffer (%s), so --freeze cannot stop it",
				 cli->source, trace_meta(cli->trace)->form);
	return status;
}

static int open_all(struct check *check)
{
	struct cli *cli = check->cli;
	int status = cli_given(cli, "freeze") ? open_to_freeze(check) : cli_open(cli, 0);

	/* The times choose what is judged, and all verdicts are shown. */
	cli->view.selection = NULL;
	if (status)
		return status;
	return cli->view.format == FORMAT_TABLE
		       ? cli_open_output(cli)
		       : cli_open_table(cli, verdict_columns, VERDICT_COLUMNS);
}

static int examine(struct check *check)
{
	struct cli *cli = check->cli;
	int status = cli_consume(cli, TB_STREAM_ENTRIES,
				 &(struct tb_consumer){ .user = check, .event = on_first_entry });

	if (!status)
		status = tb_trace_on_gaps(cli->trace, TB_FIRST_PASS, on_gap, check, &cli->error);
	if (!status)
		status = history_attach(&check->history, cli->trace, &cli->error);
	if (!status)
		status = findings_attach(&check->findings, &cli->error);
	if (!status)
		status = metrics_attach(&check->metrics, &cli->error);
	if (!status && check->checker.breached)
		status = cli_consume(
			cli, TB_STREAM_ENTRIES,
			&(struct tb_consumer){ .user = check, .idle = look_for_breach });
	if (!status)
		status = cli_process(cli);
	if (!status)
		status = history_status(&check->history, &cli->error);
	if (status)
		return status;

	check->checker.breached = NULL;
	if (trace_meta(cli->trace)->cut_short)
		count_loss(check, tb_trace_info(cli->trace)->last_ns);
	if (trace_meta(cli->trace)->header.strays)
		count_loss(check, tb_trace_info(cli->trace)->first_ns);
	metrics_finish(&check->metrics);
	checker_finish(&check->checker);
	findings_finish(&check->findings);
	return history_status(&check->history, &cli->error);
}

static bool has_schedule(const struct check *check)
{
	const struct tb_trace_info *info = tb_trace_info(check->cli->trace);

	return (check->history.has_switches || check->history.has_irqs) &&
	       scope_meets(&check->scope, info->first_ns, info->last_ns);
}

static enum exit_status outcome(const struct check *check)
{
	bool strict = cli_given(check->cli, "strict");
	bool failed = strict && check->findings.list.count;
	/* With no budget, the findings are all that is checked. */
	bool doubted =
		(strict || !check->checker.budgets.count) &&
		(check->gaps || !has_schedule(check) || checker_clock_doubt(&check->checker));

	for (size_t i = 0; i < check->checker.budgets.count; i++) {
		failed |= check->checker.budgets.items[i].verdict == VERDICT_BROKEN;
		doubted |= check->checker.budgets.items[i].verdict == VERDICT_INCONCLUSIVE;
	}
	return failed ? STATUS_CHECK_FAILED : doubted ? STATUS_INCONCLUSIVE : STATUS_FINE;
}

static int run(struct cli *cli)
{
	struct check check = {
		.cli = cli,
		.scope = { 0, UINT64_MAX },
		.history = { .ageing = settle, .user = &check },
		.findings = { .history = &check.history, .scope = &check.scope },
		.checker = { .history = &check.history, .scope = &check.scope, .user = &check },
		.metrics = { .checker = &check.checker },
	};
	int status = budgets_read(cli, &check.checker);

	if (!status)
		status = open_all(&check);
	if (!status)
		status = examine(&check);
	if (!status)
		status = check_report(cli,
				      &(struct report){ &check.checker, &check.findings, check.gaps,
							has_schedule(&check), outcome(&check) });
	if (!status)
		status = (int)outcome(&check);

	metrics_free(&check.metrics);
	budgets_free(&check.checker);
	findings_free(&check.findings);
	history_free(&check.history);
	return status;
}

static const struct cli_option options[] = {
	{ "max-ready", "THREAD=LIMIT", "from ready until it runs", true },
	{ "max-response", "THREAD=LIMIT", "from its wake-up until it waits, but for a lock", true },
	{ "max-jitter", "THREAD=LIMIT", "a period's change, or with LIMIT/PERIOD its error", true },
	{ "max-share", "THREAD=N%", "its share of one CPU", true },
	{ "max-irq", "IRQ=LIMIT", "an interrupt, without those nested in it", true },
	{ "max-span", "SPAN=LIMIT", "from a span's begin to its end", true },
	{ "max-function", "NAME=LIMIT", "from a call to its return", true },
	{ "budgets", "FILE", "lines such as: max-ready control=500us", true },
	{ "strict", NULL, "a finding fails the check too", false },
	{ "freeze", NULL, "follow a live buffer, and stop it at a breach", false },
	{ 0 },
};

const struct command check_command = {
	.name = "check",
	.summary = "find scheduling faults, and hold a trace to its budgets",
	.help = "Looks for deadlocks, priority inversions, starved threads, interrupt storms,\n"
		"CPUs idle with work to do, broken hooks and clock faults, and judges budgets.\n"
		"A name may be a glob or an id. A LIMIT is a maximum, such as 500us, or a\n"
		"percentile, such as p99.9:500us.\n"
		"\n"
		"The status is 0 if all budgets hold, and 1 if one is broken. It is 3 if none is\n"
		"broken, but loss could hide a breach or a budget matched nothing; and, with no\n"
		"budget or with --strict, if loss could hide a finding.\n",
	.example = "tbuf check trace.tb\n"
		   "tbuf check trace.tb --max-ready high=500us --max-irq '*=p99:20us'\n",
	.takes = TAKES_FORMAT | TAKES_OUTPUT | TAKES_TIMES | TAKES_FOLLOW,
	.options = options,
	.columns = verdict_columns,
	.column_count = VERDICT_COLUMNS,
	.run = run,
};
