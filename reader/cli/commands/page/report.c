/* tbuf report: the page as one file. */
#include "reader/web/report.h"

#include "reader/cli/commands/page/page.h"
#include "reader/cli/record/record_loop.h"
#include "reader/cli/signals.h"

static int run(struct cli *cli)
{
	struct program no_program = { 0 };
	struct record_copy copy = { .without_hidden = true };
	const struct record_plan plan = { .program = &no_program, .copy = &copy };
	struct snapshot snapshot = { 0 };
	int status = cli->output_path ? report_check(&cli->error)
				      : cli_usage(cli, "report needs -o FILE.html");

	if (!status)
		status = cli_open_output(cli);
	if (!status)
		status = snapshot_open(&snapshot, cli, false);
	copy.fd = snapshot.subject.recording_fd;
	if (!status)
		status = capture(cli, &plan);
	signals_stop_trace(NULL);
	if (!status)
		status = report_write(cli->out, &snapshot.subject, copy.events, &cli->error);
	if (!status && copy.events > REPORT_DETAILED_EVENTS)
		cli_note("the trace has over %u events, so the report has their detail only around "
			 "the findings",
			 REPORT_DETAILED_EVENTS);
	snapshot_close(&snapshot);
	return status;
}

const struct command report_command = {
	.name = "report",
	.summary = "save the page of web as one file, for a bug report",
	.usage = "SOURCE -o FILE.html [options]",
	.help = "Writes the page of `tbuf web` as one file that needs no server and no network.\n"
		"Up to 100,000 events it has every detail. Beyond that it keeps the overview,\n"
		"the tables and the surroundings of each finding, in under 20 MB. Hidden\n"
		"entries stay out.\n",
	.example = "tbuf report trace.tb -o trace.html\n",
	.takes = TAKES_OUTPUT,
	.run = run,
};
