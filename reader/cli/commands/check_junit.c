/*
 * A check as JUnit XML: a test case for each budget, for each story of findings, and for the search
 * for findings as a whole. The report has a failure or an error exactly if the status is not 0.
 */
#include "reader/cli/commands/check.h"
#include "reader/cli/junit.h"
#include "reader/view/verdict_rows.h"

/* A case's name holds no time or length, so that a CI server can follow it from run to run. */
static void begin_row(struct writer *out, const char *group, const struct verdict_row *row,
		      enum verdict verdict)
{
	const union cell *cells = row->cells;
	char buffer[SENTENCE_BYTES];
	struct text name = text_in(buffer, sizeof(buffer));

	text_add(&name, cells[VERDICT_CHECK].text);
	if (cells[VERDICT_BUDGET].text) {
		text_printf(&name, " %s", cells[VERDICT_BUDGET].text);
	} else if (cells[VERDICT_NAME].text) {
		text_printf(&name, " %s", cells[VERDICT_NAME].text);
	} else if (cells[VERDICT_ID].number != TB_UNKNOWN) {
		text_char(&name, ' ');
		text_id(&name, cells[VERDICT_ID].number);
	}
	junit_begin_case(out, group, text_string(&name), verdict, row->text);
}

static void write_story(struct cli *cli, const struct finding *root, enum verdict verdict)
{
	struct verdict_row row;

	for (size_t i = 0; i <= root->effects; i++) {
		finding_row(&row, cli->trace, &root[i]);
		if (i)
			junit_line(cli->out, "It led to: ", row.cells[VERDICT_CHECK].text);
		else
			begin_row(cli->out, "tbuf.findings", &row, verdict);
		junit_line(cli->out, "", row.text);
		junit_line(cli->out, "To see it: ", row.command);
	}
	junit_end_case(cli->out, verdict);
}

static void write_head(struct cli *cli, const struct check *check, enum verdict found,
		       enum verdict search)
{
	size_t counts[JUNIT_VERDICTS] = { 0 };

	for (size_t i = 0; i < check->checker.budgets.count; i++)
		counts[check->checker.budgets.items[i].verdict]++;
	for (size_t i = 0; i < check->findings.list.count; i++)
		counts[found] += !check->findings.list.items[i].cause;
	counts[search]++;

	junit_begin(cli->out, cli->source, counts);
}

void check_write_junit(struct cli *cli, const struct check *check, const char *doubt)
{
	bool strict = cli_given(cli, "strict");
	enum verdict found = strict ? VERDICT_BROKEN : VERDICT_HOLDS;
	enum verdict search =
		check_doubts_findings(check, strict) ? VERDICT_INCONCLUSIVE : VERDICT_HOLDS;
	char buffer[SENTENCE_BYTES];
	struct text text = text_in(buffer, sizeof(buffer));
	struct verdict_row row;

	write_head(cli, check, found, search);
	for (size_t i = 0; i < check->checker.budgets.count; i++) {
		const struct budget *budget = &check->checker.budgets.items[i];

		budget_row(&row, &check->checker, budget);
		begin_row(cli->out, "tbuf.budgets", &row, budget->verdict);
		junit_line(cli->out, "", row.text);
		junit_end_case(cli->out, budget->verdict);
	}
	for (size_t i = 0; i < check->findings.list.count; i++)
		if (!check->findings.list.items[i].cause)
			write_story(cli, &check->findings.list.items[i], found);

	text_printf(&text, "The %s.", doubt ? doubt : "trace has no gap that could hide a finding");
	junit_begin_case(cli->out, "tbuf.findings", "the trace is complete", search,
			 text_string(&text));
	junit_line(cli->out, "", buffer);
	junit_end_case(cli->out, search);
	junit_end(cli->out);
}
