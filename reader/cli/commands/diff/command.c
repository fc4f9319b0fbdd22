/* tbuf diff: what changed between two traces, and a gate on its growth. */
#include <stdlib.h>

#include "reader/cli/commands.h"
#include "reader/cli/commands/diff/diff.h"
#include "reader/view/diff/change_rows.h"
#include "reader/view/diff/measures.h"
#include "reader/view/sentence.h"

static const char *const side_prefixes[SIDES] = { "before-", "after-" };

static int read_limit(struct cli *cli, double *limit)
{
	const char *text = cli_value(cli, "max-growth");
	char *end;

	*limit = NOTABLE_GROWTH;
	if (!text)
		return cli_wants_junit(cli) ? cli_usage(cli, "--format junit needs --max-growth")
					    : TB_OK;
	*limit = strtod(text, &end) / 100;
	if (end == text || end != text + strspn(text, "0123456789.") || !isfinite(*limit) ||
	    strcmp(end + (*end == ' '), "%") != 0)
		return cli_usage(
			cli, "--max-growth takes a percentage, such as 10%%, and not \"%s\"", text);
	return TB_OK;
}

/* Those that the names of --of choose, or all. */
static int read_kinds(struct cli *cli, uint32_t *kinds)
{
	char buffer[SENTENCE_BYTES];
	struct text known = text_in(buffer, sizeof(buffer));
	uint32_t all = 0;
	const char *of;

	for (enum interval_kind kind = 0; kind < INTERVAL_KINDS; kind++) {
		if (!compared_kind_name(kind))
			continue;
		text_printf(&known, "%s%s", all ? ", " : "", compared_kind_name(kind));
		all |= KIND_BIT(kind);
	}

	for (size_t cursor = 0; (of = cli_next_value(cli, "of", &cursor));) {
		enum interval_kind kind = 0;

		while (kind < INTERVAL_KINDS &&
		       (!(all & KIND_BIT(kind)) || strcmp(compared_kind_name(kind), of) != 0))
			kind++;
		if (kind == INTERVAL_KINDS)
			return cli_usage(cli, "--of takes one of %s; not \"%s\"",
					 text_string(&known), of);
		*kinds |= KIND_BIT(kind);
	}
	*kinds = *kinds ? *kinds : all;
	return TB_OK;
}

/* The source option or the common option of that name. */
static const struct cli_option *shared_option(const char *name)
{
	const struct common_option *common = common_options;

	for (const struct cli_option *option = source_options; option->name; option++)
		if (!strcmp(option->name, name))
			return option;
	while (strcmp(common->option.name, name) != 0)
		common++;
	return &common->option;
}

/*
 * --before-elf becomes the --elf of BEFORE, and so on. A side's own option overrules that of both.
 */
static int prepare_source(struct cli *cli, enum diff_side side, struct cli *its)
{
	size_t length = strlen(side_prefixes[side]);
	int status;

	*its = (struct cli){ .command = cli->command,
			     .source = side == BEFORE ? cli->source : cli->operands.items[0],
			     .selection = cli->selection };
	for (size_t i = 0; i < cli->given.count; i++) {
		const struct given_option *given = &cli->given.items[i];

		if (!strncmp(given->option->name, side_prefixes[side], length))
			*must(array_push(&its->given)) =
				(struct given_option){ shared_option(given->option->name + length),
						       given->value };
	}
	for (size_t i = 0; i < cli->given.count; i++) {
		const struct given_option *given = &cli->given.items[i];

		if (given->option->repeats || !cli_given(its, given->option->name))
			*must(array_push(&its->given)) = *given;
	}

	status = cli_moment(its, "since", &its->selection.since);
	if (!status)
		status = cli_moment(its, "until", &its->selection.until);
	its->output_path = cli->output_path;
	if (!status)
		status = cli_check_output(its);
	cli->private_output |= cli_output_is_private(its);
	if (status)
		cli->error = its->error;
	return status;
}

static int read_options(struct diff_run *run)
{
	struct cli *cli = run->cli;
	uint32_t kinds = 0;
	const char *name;
	int status;

	if (cli->operands.count != 1)
		return cli_usage(cli, "diff takes two sources: BEFORE and AFTER");
	if (!strcmp(cli->source, "-") && !strcmp(cli->operands.items[0], "-"))
		return cli_usage(cli, "only one of the sources can be standard input");

	status = read_limit(cli, &run->comparison.limit);
	if (!status)
		status = read_kinds(cli, &kinds);
	for (size_t cursor = 0; !status && (name = cli_next_value(cli, "name", &cursor));)
		status = selection_add_thread(&run->names, name, &cli->error);

	for (enum diff_side side = 0; !status && side < SIDES; side++) {
		struct survey *survey = &run->sources[side].survey;

		status = prepare_source(cli, side, &run->sources[side].cli);
		survey->selection = &run->sources[side].cli.selection;
		survey->names = &run->names;
		survey->kinds = kinds;
		for (enum interval_kind kind = 0; kind < INTERVAL_KINDS; kind++)
			survey->kinds_by_ends |=
				compared_kind_is_by_ends(kind) ? KIND_BIT(kind) : 0;
		run->comparison.surveys[side] = survey;
	}
	return status;
}

/* Before any reading, so that a mistake in the options is told of at once. */
static int open_table(struct cli *cli)
{
	int status;

	cli->view.selection = NULL;
	if (cli->view.format == FORMAT_TABLE && !cli->view.columns)
		cli->view.columns = CHANGE_READABLE;
	status = table_new(change_columns, DIFF_COLUMNS, &cli->view, &cli->table, &cli->error);
	if (!status)
		status = cli_open_output(cli);
	return status;
}

/*
 * The report for people has only the first cause that grew, which is nearly always the worst
 * change's.
 */
static int find_shown_causes(struct diff_run *run)
{
	struct cli *cli = run->cli;
	int status;

	if (cli_wants_junit(cli) || table_uses(cli->table, DIFF_CAUSE) ||
	    table_uses(cli->table, DIFF_CAUSE_NAME) || table_uses(cli->table, DIFF_CAUSE_GROWTH))
		return diff_explain(run, MOST_EXPLAINED);
	if (cli->view.format != FORMAT_TABLE)
		return TB_OK;

	status = diff_explain(run, 1);
	return status || !run->causes.count || causes_of(&run->causes, run->causes.changes->change)
		       ? status
		       : diff_explain(run, MOST_EXPLAINED);
}

/* The sides share their patterns, so those that match in neither are told of once. */
static void warn_of_options(struct diff_run *run)
{
	run->sources[AFTER].cli.spent_filter = run->cli->spent_filter;
	warn_of_unmatched(&run->sources[BEFORE].cli, true);
	warn_of_unmatched(&run->sources[AFTER].cli, false);
	for (size_t i = 0; i < run->names.threads.count; i++)
		if (!run->names.threads.items[i].matched)
			cli_warn("--name \"%s\" matches nothing that was seen",
				 run->names.threads.items[i].glob);
}

static int run_diff(struct cli *cli)
{
	struct diff_run *run = must(calloc(1, sizeof(*run)));
	int status;

	run->cli = cli;
	status = read_options(run);
	if (!status)
		status = open_table(cli);
	if (!status)
		status = diff_read(run);
	if (!status)
		comparison_run(&run->comparison);
	if (!status)
		status = find_shown_causes(run);
	if (!status)
		status = diff_report(run);
	if (status >= 0)
		warn_of_options(run);

	/* After an error, it has not been started. */
	table_free(cli->table);
	cli->table = NULL;
	causes_free(&run->causes);
	comparison_free(&run->comparison);
	for (enum diff_side side = 0; side < SIDES; side++) {
		survey_free(&run->sources[side].survey);
		history_free(&run->sources[side].history);
		tb_trace_close(run->sources[side].cli.trace);
		free(run->sources[side].cli.given.items);
	}
	selection_free(&run->names);
	free(run);
	return status;
}

static const struct cli_option options[] = {
	{ "max-growth", "N%", "fail if a figure has grown by more", false },
	{ "of", "KIND", "only ready, job, irq, lock-wait...; may be repeated", true },
	{ "name", "NAME", "only this name, glob or id; may be repeated", true },
	{ "all", NULL, "show every figure, as CSV and JSON do", false },
	{ "before-elf", "FILE", "as --elf, for BEFORE alone", true },
	{ "after-elf", "FILE", "as --elf, for AFTER alone", true },
	{ "before-since", "TIME", "likewise for --since", false },
	{ "after-since", "TIME", "likewise", false },
	{ "before-until", "TIME", "likewise for --until", false },
	{ "after-until", "TIME", "likewise", false },
	{ "before-buffer", "N", "likewise for --buffer", false },
	{ "after-buffer", "N", "likewise", false },
	{ "before-boot", "N", "likewise for --boot", false },
	{ "after-boot", "N", "likewise", false },
	{ 0 },
};

const struct command diff_command = {
	.name = "diff",
	.summary = "what changed between two traces, and a gate on its growth",
	.usage = "BEFORE AFTER [options]",
	.help = "Matches threads, interrupts, locks, spans, functions, queues and calls by name,\n"
		"and ranks the changes in their medians, tails, maxima, rates and CPU shares. A\n"
		"change counts only if chance and the traces' lengths cannot explain it. For the\n"
		"worst, it says which cause grew.\n"
		"\n"
		"With --max-growth, the status is 1 if a figure is proved to have grown by more.\n"
		"It is 3 if one is suspect but its cases are too few for proof, if loss could\n"
		"hide one, or if nothing could be compared. Otherwise it is 0.\n",
	.example = "tbuf diff trace.tb trace.tb --max-growth 10%\n"
		   "tbuf diff trace.tb trace.tb --before-until 50ms --after-since 50ms --all\n",
	.takes = TAKES_TABLE | TAKES_JUNIT | TAKES_SELECTION | TAKES_OPERANDS,
	.options = options,
	.columns = change_columns,
	.column_count = DIFF_COLUMNS,
	.run = run_diff,
};
