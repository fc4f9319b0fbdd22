/*
 * Reading the two sources. A recording in a plain file is read with no history, and a second time
 * only if it has a case to explain. Such an AFTER is read on another core while BEFORE is.
 */
#include "reader/analysis/diff/revisit.h"
#include "reader/base/progress.h"
#include "reader/cli/commands.h"
#include "reader/cli/commands/diff/diff.h"
#include "reader/cli/signals.h"
#include "reader/os/file.h"
#include "reader/os/worker.h"
#include "reader/source/recording/recording.h"
#include "reader/source/source.h"

static bool is_plain_file(const struct cli *its)
{
	return strcmp(its->source, "-") != 0 && !source_has_scheme(its->source) &&
	       path_info(its->source).kind == FILE_PLAIN;
}

static bool can_read_again(const struct cli *its)
{
	return !strcmp(trace_meta(its->trace)->form, RECORDING_FORM) && trace_fd(its->trace) >= 0 &&
	       is_plain_file(its);
}

static void open_source(struct diff_source *source)
{
	struct cli *its = &source->cli;

	source->status = cli_open(its, 0);
	if (!source->status && !can_read_again(its)) {
		source->survey.history = &source->history;
		source->status = history_attach(&source->history, its->trace, &its->error);
	}
	if (!source->status)
		source->status = survey_attach(&source->survey, its->trace, &its->error);
}

static void survey_source(void *user)
{
	struct diff_source *source = user;

	if (!source->status)
		source->status = tb_trace_process(source->cli.trace, &source->cli.error);
	if (!source->status)
		survey_finish(&source->survey);
	progress_yield();
}

/* Gives the warnings that were held back, so that they come in one order on any number of cores. */
static int end_survey(struct cli *cli, struct diff_source *source)
{
	struct cli *its = &source->cli;

	for (size_t i = 0; its->quiet && its->trace && tb_trace_warning(its->trace, i); i++)
		cli_warn("%s", tb_trace_warning(its->trace, i));
	its->quiet = false;

	if (!source->status)
		cli_warn_of_wraps(its);
	if (!source->status)
		source->status = history_status(&source->history, &its->error);
	if (!source->status && trace_meta(its->trace)->out_of_memory)
		source->status = error_memory(&its->error);
	if (source->status)
		cli->error = its->error;
	return source->status;
}

static int read_alone(struct cli *cli, struct diff_source *source)
{
	if (!source->cli.trace && !source->status)
		open_source(source);

	/* So that its source is closed even if memory runs out. */
	cli->trace = source->cli.trace;
	survey_source(source);
	signals_stop_trace(NULL);
	cli->trace = NULL;
	return end_survey(cli, source);
}

int diff_read(struct diff_run *run)
{
	struct diff_source *before = &run->sources[BEFORE];
	struct diff_source *after = &run->sources[AFTER];
	bool together = false;
	int status;

	if (is_plain_file(&before->cli) && is_plain_file(&after->cli)) {
		after->cli.quiet = true;
		open_source(before);
		if (!before->status)
			open_source(after);
		together = !before->status && !after->status && !after->survey.history;
	}
	if (!together) {
		status = read_alone(run->cli, before);
		return status ? status : read_alone(run->cli, after);
	}

	run_side_by_side(survey_source, before, after);
	status = end_survey(run->cli, before);
	return status ? status : end_survey(run->cli, after);
}

static int read_again(struct diff_source *source)
{
	struct cli *its = &source->cli;
	struct cli again = *its;
	int status;

	again.quiet = true;
	status = cli_open(&again, 0);
	if (!status &&
	    (!can_read_again(&again) || recording_place(trace_source(again.trace)).identity !=
						recording_place(trace_source(its->trace)).identity))
		status = error_set(&again.error, TB_E_INPUT, "%s was replaced while it was read",
				   its->source);
	if (!status)
		status = revisit_cases(source->chosen, again.trace, &again.selection, &again.error);
	its->error = again.error;
	tb_trace_close(again.trace);
	return status;
}

static void explain_source(void *user)
{
	struct diff_source *source = user;
	const struct chosen_cases *chosen = source->chosen;

	if (!source->survey.history) {
		source->status = chosen->list.count ? read_again(source) : TB_OK;
		progress_yield();
		return;
	}
	for (size_t i = 0; i < chosen->list.count; i++)
		causes_add_case(chosen, &chosen->list.items[i], &source->history);
	source->status = history_status(&source->history, &source->cli.error);
}

int diff_explain(struct diff_run *run, size_t most)
{
	causes_free(&run->causes);
	causes_choose(&run->causes, &run->comparison, most);
	if (!run->causes.count)
		return TB_OK;
	for (enum diff_side side = 0; side < SIDES; side++)
		run->sources[side].chosen = &run->causes.chosen[side];
	run_side_by_side(explain_source, &run->sources[BEFORE], &run->sources[AFTER]);

	for (enum diff_side side = 0; side < SIDES; side++) {
		if (run->sources[side].status) {
			run->cli->error = run->sources[side].cli.error;
			return run->sources[side].status;
		}
	}
	causes_compare(&run->causes);
	return TB_OK;
}
