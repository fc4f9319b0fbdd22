/* tbuf info: what a source holds, and all that looks wrong with it. */
#include "reader/cli/commands/info.h"

#include <stdlib.h>

#include "reader/base/must.h"
#include "reader/os/file.h"
#include "reader/trace/trace.h"

static void report_warnings(struct cli *cli, void *state, struct facts *facts)
{
	const struct meta *meta = trace_meta(cli->trace);

	(void)state;
	if (meta->warnings.count)
		fact_heading(facts, "");
	fact_list(facts, "warnings", "warning", meta->warnings.items, meta->warnings.count);
}

static const struct info_section warnings_section = { .report = report_warnings };

static const struct info_section *const sections[] = {
	&buffer_section,
	&coverage_section,
	&crash_section,
	&warnings_section,
};

static int report(struct cli *cli, void **states)
{
	struct facts *facts;
	int status = TB_OK;

	for (size_t i = 0; !status && i < COUNT_OF(sections); i++) {
		states[i] = must(calloc(1, sections[i]->state_size + 1));
		if (sections[i]->prepare)
			status = sections[i]->prepare(cli, states[i]);
	}
	if (!status)
		status = cli_process(cli);
	if (status)
		return status;

	facts = facts_new(cli->out, cli->view.format, cli->trace);
	for (size_t i = 0; i < COUNT_OF(sections); i++)
		sections[i]->report(cli, states[i], facts);
	return facts_end(facts, &cli->error);
}

static int run(struct cli *cli)
{
	void *states[COUNT_OF(sections)] = { 0 };
	int status = cli_open_output(cli);

	if (status)
		return status;

	/* The report lists the warnings, so they are not also printed as they come. */
	cli->quiet = cli->out->terminal && file_is_terminal(STANDARD_ERROR);
	status = cli_open(cli, 0);
	if (!status)
		status = report(cli, states);
	for (size_t i = 0; status && cli->quiet && cli->trace && tb_trace_warning(cli->trace, i);
	     i++)
		cli_warn("%s", tb_trace_warning(cli->trace, i));

	for (size_t i = 0; i < COUNT_OF(sections); i++) {
		if (states[i] && sections[i]->release)
			sections[i]->release(states[i]);
		free(states[i]);
	}
	return status;
}

const struct command info_command = {
	.name = "info",
	.summary = "geometry, clocks, coverage, loss, and all that looks wrong",
	.help = "Reads the whole source, and says what it was taken for, how the buffer is laid\n"
		"out, what each CPU covers and lost, and all that looks wrong. The counts\n"
		"written, delivered and lost are of 64-byte slots; a long event takes several.\n",
	.example = "tbuf info trace.tb\n"
		   "tbuf info trace.tb --format json | jq .lost\n",
	.takes = TAKES_FORMAT | TAKES_OUTPUT,
	.run = run,
};
