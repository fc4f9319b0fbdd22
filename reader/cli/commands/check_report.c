/* The verdicts and findings, and then the `why` of the worst. */
#include "reader/cli/commands/check.h"

#include <inttypes.h>

#include "reader/base/units.h"
#include "reader/table/escape.h"
#include "reader/view/breakdown_rows.h"
#include "reader/view/explanation.h"
#include "reader/view/verdict_rows.h"

/* A story tells so many of its effects, and counts the rest. */
#define MOST_TOLD_EFFECTS 3u

static void write_row(struct cli *cli, const struct verdict_row *row)
{
	const union cell *cells = row->cells;
	const char *indent = cells[VERDICT_CAUSE].text ? "    " : "  ";
	char buffer[2 * SENTENCE_BYTES];
	struct text text = text_in(buffer, sizeof(buffer));

	if (cli->table) {
		table_add(cli->table, cells);
		return;
	}

	text_printf(&text, "%s: %s",
		    cells[VERDICT_CAUSE].text ? "  It led to" : cells[VERDICT_RESULT].text,
		    cells[VERDICT_CHECK].text);
	if (cells[VERDICT_BUDGET].text) {
		text_printf(&text, " %s", cells[VERDICT_BUDGET].text);
	} else if (cells[VERDICT_TIME].number != TB_UNKNOWN) {
		text_add(&text, " ");
		sentence_when(&text, cli->trace, cells[VERDICT_TIME].number);
	}
	sentence_line(cli->out, &text);
	text_printf(&text, "%s%s", indent, row->text);
	sentence_line(cli->out, &text);
	if (cells[VERDICT_COMMAND].text) {
		text_printf(&text, "%sTo see it: %s", indent, cells[VERDICT_COMMAND].text);
		sentence_line(cli->out, &text);
	}
}

static void write_story(struct cli *cli, const struct finding *root)
{
	size_t told = cli->table ? root->effects : earlier(root->effects, MOST_TOLD_EFFECTS);
	struct verdict_row row;

	for (size_t i = 0; i <= told; i++) {
		finding_row(&row, cli->trace, &root[i]);
		write_row(cli, &row);
	}
	if (told < root->effects)
		writer_printf(cli->out, "  It led to %zu more, which --format csv lists.\n",
			      root->effects - told);
}

static int write_breakdown(struct cli *cli, const struct breakdown *breakdown, bool unfinished)
{
	int status;

	explain_breakdown(cli->out, cli->trace, breakdown);
	writer_char(cli->out, '\n');

	cli->view.columns = BREAKDOWN_READABLE;
	status = cli_open_table(cli, breakdown_columns, BREAKDOWN_COLUMNS);
	if (status)
		return status;
	breakdown_rows(breakdown, unfinished, cli->trace, cli->table);
	status = cli_end_table(cli);

	writer_char(cli->out, '\n');
	explain_commands(cli->out, cli->trace, &breakdown->window);
	return status;
}

static int explain_budget(struct cli *cli, const struct budget *budget)
{
	const struct worst *worst = budget->worst;

	if (budget->verdict != VERDICT_BROKEN || !worst->breakdown.chosen)
		return TB_OK;

	writer_printf(cli->out, "\nThe worst case of %s ", measures[budget->measure].name);
	write_escaped(cli->out, budget->text, ESCAPE_TERMINAL);
	writer_text(cli->out, ":\n");
	if (budget->measure == MEASURE_READY)
		explain_delay(cli->out, cli->trace, &worst->dispatch);
	return write_breakdown(cli, &worst->breakdown, is_at_least(&worst->interval));
}

static int explain(struct cli *cli, const struct check *check)
{
	const struct finding *worst = check->findings.list.items;
	bool broken = false;
	int status = TB_OK;

	for (size_t i = 0; !status && i < check->checker.budgets.count; i++) {
		broken |= check->checker.budgets.items[i].verdict == VERDICT_BROKEN;
		status = explain_budget(cli, &check->checker.budgets.items[i]);
	}
	if (status || broken || !check->findings.list.count || !worst->breakdown.parts.count)
		return status;

	writer_text(cli->out, "\nThe worst finding:\n");
	return write_breakdown(cli, &worst->breakdown, worst->unfinished);
}

/* False if the rings' wrapping is not the only loss, or leaves nothing whole. */
static bool describe_wrap(struct text *text, const struct check *check)
{
	struct tb_trace *trace = check->history.trace;
	const struct tb_trace_info *info = tb_trace_info(trace);
	uint64_t from_ns = later(check->wrapped_until_ns, info->first_ns);
	uint64_t until_ns = earlier(check->scope.until_ns, info->last_ns);

	if (check->wraps < check->gaps || from_ns >= until_ns)
		return false;
	text_printf(text,
		    "buffer has overwritten its older entries, which may hide a finding. The %s "
		    "after them were checked with nothing lost; for a verdict on just that time, "
		    "give --since ",
		    duration_text(until_ns - from_ns).text);
	sentence_time(text, trace, from_ns);
	return true;
}

/* Why a lack of findings may mean nothing, or NULL. */
static const char *describe_doubt(struct text *text, const struct check *check)
{
	const char *clock = checker_clock_doubt(&check->checker);

	if (!check_has_schedule(check))
		return "trace has no switch and no interrupt to look at";
	if (clock && !check->checker.budgets.count)
		text_printf(text, "trace may hide a finding, since %s%s", clock,
			    check->gaps ? ". The " : "");
	if (!check->gaps)
		return *text_string(text) ? text_string(text) : NULL;
	if (!describe_wrap(text, check))
		text_printf(text, "trace has %" PRIu64 " gap%s, which may hide a finding",
			    check->gaps, check->gaps == 1 ? "" : "s");
	return text_string(text);
}

static enum exit_status exit_status_of(const struct cli *cli, const struct check *check)
{
	static const enum exit_status statuses[] = { [VERDICT_HOLDS] = STATUS_FINE,
						     [VERDICT_INCONCLUSIVE] = STATUS_INCONCLUSIVE,
						     [VERDICT_BROKEN] = STATUS_CHECK_FAILED };

	return statuses[check_verdict(check, cli_given(cli, "strict"))];
}

static void write_summary(struct cli *cli, const struct check *check, const char *doubt)
{
	static const char *const outcomes[] = { [STATUS_FINE] = "passed",
						[STATUS_CHECK_FAILED] = "failed",
						[STATUS_INCONCLUSIVE] = "is inconclusive" };

	if (!check->findings.list.count)
		writer_text(cli->out, "No findings.\n");
	if (doubt)
		writer_printf(cli->out, "The %s.\n", doubt);
	if (check->checker.budgets.count || cli_given(cli, "strict") || doubt)
		writer_printf(cli->out, "The check %s.\n", outcomes[exit_status_of(cli, check)]);
}

static void write_rows(struct cli *cli, const struct check *check)
{
	struct verdict_row row;

	for (size_t i = 0; i < check->checker.budgets.count; i++) {
		budget_row(&row, &check->checker, &check->checker.budgets.items[i]);
		write_row(cli, &row);
	}
	for (size_t i = 0; i < check->findings.list.count; i++)
		if (!check->findings.list.items[i].cause)
			write_story(cli, &check->findings.list.items[i]);
}

int check_report(struct cli *cli, const struct check *check)
{
	const struct findings *findings = &check->findings;
	char buffer[SENTENCE_BYTES];
	struct text text = text_in(buffer, sizeof(buffer));
	const char *doubt = describe_doubt(&text, check);
	int status = TB_OK;

	if (cli_wants_junit(cli))
		check_write_junit(cli, check, doubt);
	else
		write_rows(cli, check);

	if (findings->left_out)
		cli_warn("only the first %u different findings are kept; %" PRIu64
			 " later cases were left out",
			 MAX_FINDINGS, findings->left_out);
	if (findings->excused && !trace_meta(cli->trace)->header.pid)
		cli_note(
			"the CPUs seem to stall, as under an emulator or a debugger, so some long interrupts, spans, "
			"masked sections or missed periods were put down to that");
	if (cli->table && doubt)
		cli_warn("the %s", doubt);
	if (!cli->table && !cli_wants_junit(cli)) {
		write_summary(cli, check, doubt);
		status = explain(cli, check);
	}
	return status ? status : (int)exit_status_of(cli, check);
}
