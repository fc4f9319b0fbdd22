/* The verdicts and findings, and then the `why` of the worst. */
#include "reader/cli/check_report.h"

#include <inttypes.h>

#include "reader/output/account_rows.h"
#include "reader/output/escape.h"
#include "reader/output/story.h"
#include "reader/output/verdict_rows.h"

static void write_row(struct call *call, const struct verdict_row *row)
{
	const union cell *cells = row->cells;
	char buffer[2 * SENTENCE_BYTES];
	struct text text = text_in(buffer, sizeof(buffer));

	if (call->table) {
		table_add(call->table, cells);
		return;
	}

	text_printf(&text, "%s: %s", cells[VERDICT_RESULT].text, cells[VERDICT_CHECK].text);
	if (cells[VERDICT_BUDGET].text) {
		text_printf(&text, " %s", cells[VERDICT_BUDGET].text);
	} else if (cells[VERDICT_TIME].number != TB_UNKNOWN) {
		text_add(&text, " at ");
		prose_time(&text, call->trace, cells[VERDICT_TIME].number);
	}
	prose_line(call->out, &text);
	text_printf(&text, "  %s", row->text);
	prose_line(call->out, &text);
}

static int write_account(struct call *call, const struct account *account, bool unfinished)
{
	int status;

	story_of_account(call->out, call->trace, account);
	writer_char(call->out, '\n');

	call->view.columns = ACCOUNT_READABLE;
	status = cli_open_table(call, account_columns, ACCOUNT_COLUMNS);
	if (status)
		return status;
	account_rows(account, unfinished, call->trace, call->table);
	status = cli_end_table(call);

	writer_char(call->out, '\n');
	story_of_spot(call->out, call->trace, &account->window);
	return status;
}

static int explain_budget(struct call *call, const struct budget *budget)
{
	const struct worst *worst = budget->worst;

	if (budget->verdict != VERDICT_BROKEN || !worst->account.chosen)
		return TB_OK;

	writer_printf(call->out, "\nThe worst case of %s ", measure_names[budget->measure]);
	write_escaped(call->out, budget->text, ESCAPE_TERMINAL);
	writer_text(call->out, ":\n");
	if (budget->measure == MEASURE_READY)
		story_of_delay(call->out, call->trace, &worst->turn);
	return write_account(call, &worst->account, is_at_least(&worst->sample));
}

static int explain(struct call *call, const struct report *report)
{
	const struct finding *worst = report->findings->list.items;
	bool broken = false;
	int status = TB_OK;

	for (size_t i = 0; !status && i < report->judge->budgets.count; i++) {
		broken |= report->judge->budgets.items[i].verdict == VERDICT_BROKEN;
		status = explain_budget(call, &report->judge->budgets.items[i]);
	}
	if (status || broken || !report->findings->list.count || !worst->account.chosen)
		return status;

	writer_text(call->out, "\nThe worst finding:\n");
	return write_account(call, &worst->account, worst->turn.open);
}

/* Why a lack of findings may mean nothing, or NULL. */
static const char *describe_doubt(struct text *text, const struct report *report)
{
	const char *clock = judge_clock_doubt(report->judge);

	if (!report->has_schedule)
		return "trace has no switch and no interrupt to look at";
	if (!report->gaps && !report->judge->budgets.count && clock) {
		text_printf(text, "trace may hide a finding, since %s", clock);
		return text_string(text);
	}
	if (!report->gaps)
		return NULL;
	text_printf(text, "trace has %" PRIu64 " gap%s, which may hide a finding", report->gaps,
		    report->gaps == 1 ? "" : "s");
	return text_string(text);
}

static void write_summary(struct call *call, const struct report *report, const char *doubt)
{
	static const char *const outcomes[] = { [STATUS_FINE] = "passed",
						[STATUS_CHECK_FAILED] = "failed",
						[STATUS_INCONCLUSIVE] = "is inconclusive" };

	if (!report->findings->list.count)
		writer_text(call->out, "No findings.\n");
	if (doubt)
		writer_printf(call->out, "The %s.\n", doubt);
	if (report->judge->budgets.count || cli_given(call, "strict") || doubt)
		writer_printf(call->out, "The check %s.\n", outcomes[report->status]);
}

int check_report(struct call *call, const struct report *report)
{
	const struct findings *findings = report->findings;
	char buffer[SENTENCE_BYTES];
	struct text text = text_in(buffer, sizeof(buffer));
	const char *doubt = describe_doubt(&text, report);
	struct verdict_row row;

	for (size_t i = 0; i < report->judge->budgets.count; i++) {
		budget_row(&row, report->judge, &report->judge->budgets.items[i]);
		write_row(call, &row);
	}
	for (size_t i = 0; i < findings->list.count; i++) {
		finding_row(&row, call->trace, &findings->list.items[i]);
		write_row(call, &row);
	}
	if (findings->left_out)
		cli_warn("only the first %u different findings are kept; %" PRIu64
			 " later cases were left out",
			 MAX_FINDINGS, findings->left_out);
	if (call->table && doubt)
		cli_warn("the %s", doubt);
	if (call->table)
		return TB_OK;

	write_summary(call, report, doubt);
	return explain(call, report);
}
