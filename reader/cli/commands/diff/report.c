/* The ranked changes, the cause of the worst, and the gate's verdict. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "reader/cli/commands/diff/diff.h"
#include "reader/cli/junit.h"
#include "reader/event/muted.h"
#include "reader/view/diff/change_rows.h"
#include "reader/view/diff/measures.h"
#include "reader/view/sentence.h"

#define MOST_DOUBTS 12u

struct diff_report {
	struct diff_run *run;
	const struct comparison *comparison;
	struct writer *out;

	/* Why the lack of a regression may mean nothing. */
	char doubts[MOST_DOUBTS][SENTENCE_BYTES];
	size_t doubt_count;
};

static const char *const side_names[SIDES] = { "BEFORE", "AFTER" };

/* Doubts */

static PRINTF_LIKE(2, 3) void doubt(struct diff_report *report, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(report->doubts[report->doubt_count++], SENTENCE_BYTES, format, arguments);
	va_end(arguments);
}

static void doubt_source(struct diff_report *report, enum diff_side side)
{
	const struct survey *survey = report->comparison->surveys[side];
	const char *name = side_names[side];
	char buffer[SENTENCE_BYTES];
	struct text muted = text_in(buffer, sizeof(buffer));

	if (survey->all_gaps)
		doubt(report, "%s has %" PRIu64 " gap%s, which may hide a change", name,
		      survey->all_gaps, survey->all_gaps == 1 ? "" : "s");
	if (survey_clock_doubt(survey))
		doubt(report, "%s may hide a change, since %s", name, survey_clock_doubt(survey));
	if (survey->overflowed)
		doubt(report,
		      "%s has too many names or open intervals to keep; choose some with --of or --name",
		      name);

	describe_muted(&muted, survey->intervals.meta);
	if (*text_string(&muted))
		cli_warn("in %s, %s", name, buffer);
}

static void doubt_kinds(struct diff_report *report, uint32_t kinds, const char *why)
{
	char buffer[SENTENCE_BYTES];
	struct text names = text_in(buffer, sizeof(buffer));

	for (enum interval_kind kind = 0; kind < INTERVAL_KINDS; kind++)
		if (kinds & KIND_BIT(kind))
			text_printf(&names, "%s%s", names.at == buffer ? "" : ", ",
				    compared_kind_name(kind));
	if (kinds)
		doubt(report, "%s: %s", why, text_string(&names));
}

static void find_doubts(struct diff_report *report)
{
	const struct comparison *comparison = report->comparison;

	doubt_source(report, BEFORE);
	doubt_source(report, AFTER);
	doubt_kinds(report, comparison->gone_kinds, "AFTER has nothing at all of these kinds");
	doubt_kinds(report, comparison->moved_kinds,
		    "Some have no names, and other ids in each trace, so they cannot be matched; "
		    "name them, or give --before-elf and --after-elf. Their kinds");
	if (comparison->stopped)
		doubt(report, "The thread %s ran steadily in BEFORE, and not at all in AFTER",
		      comparison->stopped->name);
	if (!comparison->judged)
		doubt(report, "Nothing has enough samples in both traces to be compared");
}

static enum verdict verdict_of(const struct diff_report *report)
{
	if (report->comparison->results[CHANGE_REGRESSED])
		return VERDICT_BROKEN;
	return report->comparison->results[CHANGE_SUSPECT] || report->doubt_count
		       ? VERDICT_INCONCLUSIVE
		       : VERDICT_HOLDS;
}

/* Causes */

static int write_worst_cause(struct diff_report *report)
{
	const struct causes *all = &report->run->causes;
	const struct cause_changes *causes = NULL;
	struct tb_trace *after = report->run->sources[AFTER].cli.trace;
	char buffer[SENTENCE_BYTES];
	struct text text = text_in(buffer, sizeof(buffer));
	struct change_row row;
	int status;

	for (size_t i = 0; !causes && i < all->count; i++)
		causes = causes_of(all, all->changes[i].change);
	if (!causes)
		return TB_OK;

	change_row(&row, causes->change, NULL);
	writer_text(report->out, "\nThe ");
	add_change_title(&text, &row);
	text_add(&text, " went ");
	add_change_values(&text, &row);
	text_char(&text, '.');
	sentence_line(report->out, &text);
	add_cause_sentence(&text, causes);
	sentence_line(report->out, &text);
	writer_printf(report->out, "These are the means of %s: %zu of BEFORE and %zu of AFTER.\n\n",
		      causes->of_slowest ? "the slowest cases" : "cases around the median",
		      causes->cases[BEFORE], causes->cases[AFTER]);
	status = write_cause_table(report->out, causes, &report->run->cli->error);

	text_add(&text, "To see the slowest of them: ");
	sentence_command(&text, after, "timeline");
	sentence_range(&text, after, causes->slowest.window.from_ns,
		       causes->slowest.window.until_ns);
	writer_char(report->out, '\n');
	sentence_line(report->out, &text);
	return status;
}

/* Rows, and the report for people */

/*
 * People are shown one figure of each measure that has changed, unless they choose for themselves.
 */
static int write_rows(struct diff_report *report)
{
	struct cli *cli = report->run->cli;
	bool all = cli->view.format != FORMAT_TABLE || cli_given(cli, "all") || cli->view.where;
	bool any = all;
	struct change_row row;

	table_start(cli->table, cli->out, NULL);
	for (size_t i = 0; i < report->comparison->changes.count; i++) {
		const struct change *change = &report->comparison->changes.items[i];
		const struct cause_changes *causes = causes_of(&report->run->causes, change);

		if (!all && (!change->leads || change->result >= CHANGE_TOO_FEW))
			continue;
		any = true;
		change_row(&row, change, causes ? causes->list.items : NULL);
		if (table_add(cli->table, row.cells) != TB_CONTINUE)
			break;
	}
	if (any)
		return cli_end_table(cli);
	writer_text(cli->out, "No change stands out from chance.\n");
	return TB_OK;
}

static void write_summary(const struct diff_report *report)
{
	const struct comparison *comparison = report->comparison;
	char buffer[SENTENCE_BYTES];
	struct text text = text_in(buffer, sizeof(buffer));

	writer_printf(
		report->out,
		"\nBEFORE lasts %s and AFTER %s. Of %zu figures, %zu show no change, and %zu have "
		"too few samples to tell; --all lists them.\n",
		duration_text(survey_length_ns(comparison->surveys[BEFORE])).text,
		duration_text(survey_length_ns(comparison->surveys[AFTER])).text,
		comparison->changes.count, comparison->results[CHANGE_SAME],
		comparison->results[CHANGE_TOO_FEW]);
	if (comparison->results[CHANGE_SUSPECT] && !comparison->results[CHANGE_REGRESSED])
		writer_text(
			report->out,
			"A suspect figure seems to be over the limit, but in too few cases to rule out "
			"chance. Longer traces would settle it.\n");
	for (size_t i = 0; i < report->doubt_count; i++) {
		text_printf(&text, "%s.", report->doubts[i]);
		sentence_line(report->out, &text);
	}
}

static int write_table(struct diff_report *report)
{
	static const char *const outcomes[] = { [VERDICT_HOLDS] = "passed",
						[VERDICT_BROKEN] = "failed",
						[VERDICT_INCONCLUSIVE] = "is inconclusive" };
	struct cli *cli = report->run->cli;
	int status = write_rows(report);

	if (cli->view.format != FORMAT_TABLE) {
		for (size_t i = 0; i < report->doubt_count; i++)
			cli_warn("%s", report->doubts[i]);
		return status;
	}
	if (!status)
		status = write_worst_cause(report);
	write_summary(report);
	if (cli_given(cli, "max-growth"))
		writer_printf(cli->out, "The check %s.\n", outcomes[verdict_of(report)]);
	return status;
}

/* JUnit */

static enum verdict case_verdict(const struct change *change)
{
	return change->result == CHANGE_REGRESSED ? VERDICT_BROKEN
	       : change->result == CHANGE_SUSPECT ? VERDICT_INCONCLUSIVE
						  : VERDICT_HOLDS;
}

/* A case is a measure of a name, whichever of its figures leads, so that CI can follow it. */
static void write_case(struct diff_report *report, const struct change *change)
{
	const struct cause_changes *causes = causes_of(&report->run->causes, change);
	char buffers[2][SENTENCE_BYTES];
	struct text name = text_in(buffers[0], SENTENCE_BYTES);
	struct text text = text_in(buffers[1], SENTENCE_BYTES);
	struct change_row row;

	change_row(&row, change, NULL);
	text_printf(&name, "%s%s %s", row.cells[DIFF_MEASURE].text,
		    change->aspect == ASPECT_COUNT ? " rate" : "", row.cells[DIFF_NAME].text);
	text_printf(&text, "%s: the ", row.cells[DIFF_RESULT].text);
	add_change_title(&text, &row);
	text_add(&text, " went ");
	add_change_values(&text, &row);
	text_char(&text, '.');
	if (causes) {
		text_char(&text, ' ');
		add_cause_sentence(&text, causes);
	}

	junit_begin_case(report->out, "tbuf.diff", text_string(&name), case_verdict(change),
			 text_string(&text));
	junit_line(report->out, "", buffers[1]);
	junit_end_case(report->out, case_verdict(change));
}

static void write_junit(struct diff_report *report)
{
	const struct comparison *comparison = report->comparison;
	enum verdict whole = report->doubt_count ? VERDICT_INCONCLUSIVE : VERDICT_HOLDS;
	size_t counts[JUNIT_VERDICTS] = { 0 };

	for (size_t i = 0; i < comparison->changes.count; i++)
		counts[case_verdict(&comparison->changes.items[i])] +=
			comparison->changes.items[i].leads;
	counts[whole]++;

	junit_begin(report->out, report->run->sources[AFTER].cli.source, counts);
	for (size_t i = 0; i < comparison->changes.count; i++)
		if (comparison->changes.items[i].leads)
			write_case(report, &comparison->changes.items[i]);
	junit_begin_case(report->out, "tbuf.diff", "the traces can be compared", whole,
			 report->doubts[0]);
	for (size_t i = 0; i < report->doubt_count; i++)
		junit_line(report->out, "", report->doubts[i]);
	junit_end_case(report->out, whole);
	junit_end(report->out);
}

int diff_report(struct diff_run *run)
{
	static const enum exit_status statuses[] = { [VERDICT_HOLDS] = STATUS_FINE,
						     [VERDICT_INCONCLUSIVE] = STATUS_INCONCLUSIVE,
						     [VERDICT_BROKEN] = STATUS_CHECK_FAILED };
	struct diff_report report = { .run = run,
				      .comparison = &run->comparison,
				      .out = run->cli->out };
	int status = TB_OK;

	find_doubts(&report);
	if (cli_wants_junit(run->cli))
		write_junit(&report);
	else
		status = write_table(&report);

	if (run->comparison.excused)
		cli_note(
			"the host can stall a traced process, so maxima that rest on a few cases do "
			"not count (%zu); --all shows them",
			run->comparison.excused);
	if (status || !cli_given(run->cli, "max-growth"))
		return status;
	return (int)statuses[verdict_of(&report)];
}
