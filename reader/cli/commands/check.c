/* tbuf check: findings, budgets, and an exit status for a build to go by. */
#include "reader/cli/commands/check.h"
#include "reader/source/buffer/control.h"
#include "reader/source/source.h"
#include "reader/view/verdict_rows.h"

static void freeze(void *user)
{
	struct check *check = user;
	struct tb_trace *trace = check->history.trace;
	struct tb_error error;

	check->checker.breached = NULL;
	if (control_freeze(trace_source(trace)->region, &error))
		cli_warn("the buffer could not be frozen: %s", error.message);
	else
		cli_note("a budget was broken, so the buffer is frozen; `tbuf ctl SOURCE thaw` "
			 "starts it again");
	tb_trace_stop(trace);
}

static bool has_maximum(const struct checker *checker)
{
	for (size_t i = 0; i < checker->budgets.count; i++)
		if (budget_is_maximum(&checker->budgets.items[i]))
			return true;
	return false;
}

static int open_to_freeze(struct cli *cli, struct check *check)
{
	int status;

	if (!has_maximum(&check->checker))
		return cli_usage(cli, "--freeze needs a budget that one value can break, and so "
				      "neither a percentile nor a share");
	cli->view.follow = true;
	check->checker.breached = freeze;
	check->checker.user = check;
	status = cli_open(cli, TB_OPEN_WRITE);
	if (!status && !trace_source(cli->trace)->region)
		return error_set(&cli->error, TB_E_UNSUPPORTED,
				 "%s: is not a buffer (%s), so --freeze cannot stop it",
				 cli->source, trace_meta(cli->trace)->form);
	return status;
}

static int open_all(struct cli *cli, struct check *check)
{
	int status = cli_given(cli, "freeze") ? open_to_freeze(cli, check) : cli_open(cli, 0);

	/* The times choose what is judged, and all verdicts are shown. */
	cli->view.selection = NULL;
	if (status)
		return status;
	return cli->view.format == FORMAT_TABLE
		       ? cli_open_output(cli)
		       : cli_open_table(cli, verdict_columns, VERDICT_COLUMNS);
}

static int run(struct cli *cli)
{
	struct check check;
	int status;

	check_init(&check, &cli->selection, finding_rules);
	status = budgets_read(cli, &check.checker);
	if (!status)
		status = open_all(cli, &check);
	if (!status)
		status = check_attach(&check, cli->trace, &cli->error);
	if (!status && cli->view.follow)
		check_forget_threads(&check);
	if (!status)
		status = cli_process(cli);
	if (!status)
		status = check_finish(&check, &cli->error);
	if (!status)
		status = check_report(cli, &check);

	budgets_free(&check.checker);
	check_free(&check);
	return status;
}

static const struct cli_option options[] = {
	{ "max-ready", "THREAD=LIMIT", "from ready until it runs", true },
	{ "max-response", "THREAD=LIMIT", "from its wake-up until it waits, but for a lock", true },
	{ "max-jitter", "THREAD=LIMIT", "a period's change, or with LIMIT/PERIOD its error", true },
	{ "max-share", "THREAD=N%", "its share of one CPU", true },
	{ "deadline", "THREAD=LIMIT", "from when its wake-up was due until it waits", true },
	{ "max-missed", "THREAD=N", "jobs that miss their period or their deadline", true },
	{ "max-irq", "IRQ=LIMIT", "an interrupt, without those nested in it", true },
	{ "max-span", "SPAN=LIMIT", "from a span's begin to its end", true },
	{ "max-function", "NAME=LIMIT", "from a call to its return", true },
	{ "max-lock-wait", "LOCK=LIMIT", "from blocking on a lock until it is got", true },
	{ "max-lock-hold", "LOCK=LIMIT", "from taking a lock until it is released", true },
	{ "max-queue-latency", "QUEUE=LIMIT", "from a send to its receive", true },
	{ "max-queue-depth", "QUEUE=N", "the messages in a queue", true },
	{ "max-refused", "QUEUE=N", "the sends that a full queue refuses", true },
	{ "max-heap", "HEAP=BYTES", "the bytes in use, as in 48K", true },
	{ "max-failed-allocs", "HEAP=N", "the allocations that fail", true },
	{ "min-stack", "THREAD=BYTES", "the least of its stack that must stay free", true },
	{ "max-syscall", "NAME=LIMIT", "from a system call's entry to its exit", true },
	{ "max-fault", "CAUSE=LIMIT", "from a fault until it has been dealt with", true },
	{ "max-ipc", "LABEL=LIMIT", "from a call until its client runs with the reply", true },
	{ "max-ipi", "IRQ=LIMIT", "from sending it to another CPU until its handler", true },
	{ "budgets", "FILE", "lines such as: max-ready control=500us", true },
	{ "strict", NULL, "a finding fails the check too", false },
	{ "freeze", NULL, "follow a live buffer, and stop it at a breach", false },
	{ 0 },
};

const struct command check_command = {
	.name = "check",
	.summary = "find faults, and hold a trace to its budgets",
	.help = "Looks for deadlocks, hangs, missed periods, priority inversions, starved\n"
		"threads, masked, slow or storming interrupts, slow callbacks, full queues,\n"
		"leaks, nearly full stacks, CPUs idle with work to do, broken hooks and clock\n"
		"faults. Each finding has its culprit, its evidence and a command that shows\n"
		"it. Then it judges the budgets.\n"
		"A name may be a glob or an id. A LIMIT is a maximum, such as 500us, or a\n"
		"percentile, such as p99.9:500us.\n"
		"\n"
		"The status is 0 if all budgets hold, and 1 if one is broken. It is 3 if none is\n"
		"broken, but loss could hide a breach or a budget matched nothing; and, with no\n"
		"budget or with --strict, if loss could hide a finding.\n",
	.example = "tbuf check trace.tb\n"
		   "tbuf check trace.tb --max-ready high=500us --max-irq '*=p99:20us'\n",
	.takes = TAKES_FORMAT | TAKES_JUNIT | TAKES_OUTPUT | TAKES_TIMES | TAKES_FOLLOW,
	.options = options,
	.columns = verdict_columns,
	.column_count = VERDICT_COLUMNS,
	.run = run,
};
