/* tbuf why: chooses one delay, and says where its time went. */
#include <inttypes.h>

#include "reader/analysis/why/worst_delay.h"
#include "reader/cli/command.h"
#include "reader/view/breakdown_rows.h"
#include "reader/view/explanation.h"
#include "reader/view/sentence.h"
#include "reader/view/tables/kinds.h"
#include "shared/mutes.h"

static const char *why_unknown(const struct cli *cli, const struct worst_delay *worst)
{
	if (trace_meta(cli->trace)->doubt_count)
		return "the clocks are too uncertain to time one";
	return worst->gaps ? "gaps hide when the threads became ready"
			   : "the trace does not show when the threads became ready";
}

static int nothing_found(struct cli *cli, const struct worst_delay *worst)
{
	const char *whose = cli->selection.threads.count ? " of such a thread" : "";
	bool narrowed = cli->selection.cpus.count || selection_is_timed(&cli->selection);

	if (trace_meta(cli->trace)->timeless)
		return error_set(&cli->error, TB_E_NO_DATA,
				 "%s: its durations are unknown; if its TSC runs, give the rate "
				 "with --tsc-hz",
				 cli->source);
	if (worst->at.given)
		return error_set(
			&cli->error, TB_E_NO_DATA,
			"%s: no known delay%s covers that time; `tbuf switches` lists them",
			cli->source, whose);
	if (worst->unknown_delays)
		return error_set(
			&cli->error, TB_E_NO_DATA,
			"%s: no delay%s is known%s, since %s; see `tbuf info`", cli->source, whose,
			narrowed ? " on those CPUs and in that time" : "", why_unknown(cli, worst));
	if (narrowed)
		return error_set(&cli->error, TB_E_NO_DATA,
				 "%s: no delay%s is on those CPUs and in that time; `tbuf "
				 "switches` lists them",
				 cli->source, whose);
	return error_set(&cli->error, TB_E_NO_DATA,
			 "%s: the trace shows no delay%s; `tbuf threads` lists those that ran",
			 cli->source, whose);
}

static int write_parts(struct cli *cli, const struct worst_delay *worst,
		       const struct breakdown *breakdown, bool unfinished)
{
	bool for_people = cli->view.format == FORMAT_TABLE;
	int status;

	if (for_people) {
		explain_breakdown(cli->out, cli->trace, breakdown);
		if (!worst->history.has_irqs)
			writer_text(cli->out,
				    "The trace does not time interrupts, so any that came "
				    "count as what they interrupted.\n");
		writer_char(cli->out, '\n');
	}
	breakdown_rows(breakdown, unfinished, cli->trace, cli->table);
	status = cli_end_table(cli);
	if (!status && for_people) {
		writer_char(cli->out, '\n');
		explain_commands(cli->out, cli->trace, &breakdown->window);
	}
	return status;
}

/* One with no name if there is none. */
static const struct explained_kind *kind_named(const char *name)
{
	const struct explained_kind *kind = explained_kinds;

	while (kind->name && strcmp(kind->name, name) != 0)
		kind++;
	return kind;
}

static int explain(struct cli *cli, const struct worst_delay *worst)
{
	bool for_people = cli->view.format == FORMAT_TABLE;
	const struct tb_header *header = &trace_meta(cli->trace)->header;
	bool triggered = worst_delay_is_triggers(worst);

	if (!triggered && !cli->selection.threads.count && !worst->at.given &&
	    (header->control & TB_CONTROL_FROZEN) && header->freeze_reason == TB_FREEZE_LATE)
		cli_warn(
			"a trigger froze the buffer, but this is another delay than the one that fired it");
	if (!triggered && !worst->at.given && (worst->gaps || worst->unknown_delays))
		cli_warn("a worse delay may be hidden (delays of unknown length: %" PRIu64
			 "; gaps: %" PRIu64 ")",
			 worst->unknown_delays, worst->gaps);
	if (worst->with_wait && worst->dispatch.left.time_ns == TB_UNKNOWN)
		cli_warn("the trace does not show when the wait before this delay began");

	if (for_people && triggered)
		writer_text(cli->out, "This delay fired a trigger on the target.\n");
	if (for_people &&
	    (!worst->is_call || dispatch_delay_ns(&worst->dispatch) > worst->lateness_ns / 2))
		explain_delay(cli->out, cli->trace, &worst->dispatch);
	return write_parts(cli, worst, &worst->breakdown, worst->dispatch.open);
}

static int explain_other(struct cli *cli, const struct worst_delay *worst)
{
	const struct worst_interval *other = &worst->other;

	if (!other->breakdown.chosen)
		return error_set(&cli->error, TB_E_NO_DATA,
				 "%s: the trace shows no such %s%s; `tbuf %s --each` lists them",
				 cli->source, kind_named(cli_value(cli, "of"))->name,
				 worst->at.given ? " at that time" : "",
				 kind_named(cli_value(cli, "of"))->command);
	if (!worst->at.given && worst->gaps)
		cli_warn("a longer one may be hidden (gaps: %" PRIu64 ")", worst->gaps);
	if (cli->view.format == FORMAT_TABLE)
		explain_interval(cli->out, cli->trace, &other->interval);
	return write_parts(cli, worst, &other->breakdown, is_at_least(&other->interval));
}

/* Only now is it known that the rows have phases. */
static int widen_table(struct cli *cli)
{
	int status;

	table_free(cli->table);
	cli->table = NULL;
	cli->view.columns = BREAKDOWN_READABLE;
	status = table_new(breakdown_columns, BREAKDOWN_COLUMNS, &cli->view, &cli->table,
			   &cli->error);
	if (!status)
		table_start(cli->table, cli->out, cli->trace);
	return status;
}

/* With no --of, a time that a table gave chooses that table's interval over any delay. */
static int read_kinds(struct cli *cli, struct worst_delay *worst, struct selection *names)
{
	struct worst_interval *other = &worst->other;
	const char *of = cli_value(cli, "of");
	const char *name = cli_value(cli, "name");
	char buffer[SENTENCE_BYTES];
	struct text known = text_in(buffer, sizeof(buffer));

	*other = (struct worst_interval){
		.selection = worst->selection, .names = names, .at = worst->at, .by_table = !of
	};
	for (const struct explained_kind *kind = explained_kinds; kind->name; kind++) {
		text_printf(&known, "%s%s",
			    known.at == buffer ? ""
			    : kind[1].name     ? ", "
					       : " or ",
			    kind->name);
		if (of ? kind == kind_named(of) : worst->at.given && !worst->with_wait)
			other->kinds |= KIND_BIT(kind->kind);
	}

	if (of && !other->kinds)
		return cli_usage(cli, "--of takes %s, not \"%s\"", text_string(&known), of);
	if (of && worst->with_wait)
		return cli_usage(cli, "--with-wait does not apply to --of");
	if (name && (!of || !*name))
		return cli_usage(cli, "--name needs --of, and takes a name, a glob or an id");
	return name ? selection_add_thread(names, name, &cli->error) : TB_OK;
}

static int run(struct cli *cli)
{
	struct selection names = { 0 };
	struct worst_delay worst = { .selection = &cli->selection,
				     .with_wait = cli_given(cli, "with-wait") };
	int status = cli_moment(cli, "at", &worst.at);
	bool is_other;

	if (!status)
		status = read_kinds(cli, &worst, &names);

	/* The selection chooses the delay, and all of its rows are shown. */
	cli->view.selection = NULL;
	if (!status)
		status = cli_open_rows(cli, breakdown_columns, BREAKDOWN_COLUMNS,
				       worst.with_wait ? BREAKDOWN_READABLE : DELAY_READABLE);
	if (!status)
		status = worst_delay_attach(&worst, cli->trace, &cli->error);
	if (!status && cli->view.follow)
		worst_delay_forget_threads(&worst);
	if (!status)
		status = cli_process(cli);
	if (!status)
		status = worst_delay_finish(&worst, &cli->error);
	is_other = worst.other.breakdown.chosen || cli_given(cli, "of");
	if (!status && (worst.is_call || is_other) && cli->view.format == FORMAT_TABLE &&
	    !cli_given(cli, "columns"))
		status = widen_table(cli);
	if (!status && is_other)
		status = explain_other(cli, &worst);
	else if (!status)
		status = worst.breakdown.chosen ? explain(cli, &worst) : nothing_found(cli, &worst);
	worst_delay_free(&worst);
	selection_free(&names);
	return status;
}

static const struct cli_option options[] = {
	{ "at", "TIME", "the delay under way at 1.5ms, or at @538.2s", false },
	{ "of", "KIND", "in place of a delay: a job, lock-wait, span, message...", false },
	{ "name", "NAME", "with --of: only this lock, span or queue", false },
	{ "with-wait", NULL, "explain the wait before it too, through its readiers", false },
	{ 0 },
};

const struct command why_command = {
	.name = "why",
	.summary = "why a thread was late",
	.help = "Takes the worst delay from ready to running, and splits it by what held the CPU\n"
		"on which the thread next ran. The rows add up to the delay exactly. If a\n"
		"trigger of tb_freeze_when_late() has fired, it takes that delay. A client's\n"
		"wait for a reply is a delay too, and is followed through its servers.\n"
		"Given the max_at of a table, --at explains that job, wait, hold, span or\n"
		"message. With --of, it takes the longest of that kind.\n",
	.example = "tbuf why trace.tb\n"
		   "tbuf why trace.tb --thread high --at 25ms --with-wait\n",
	.takes = TAKES_FORMAT | TAKES_COLUMNS | TAKES_OUTPUT | TAKES_SELECTION | TAKES_FOLLOW,
	.options = options,
	.columns = breakdown_columns,
	.column_count = BREAKDOWN_COLUMNS,
	.run = run,
};
