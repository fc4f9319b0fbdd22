/* tbuf export: a trace in another tool's format. */
#include "reader/base/text.h"
#include "reader/cli/command.h"
#include "reader/cli/signals.h"
#include "reader/export/exporter.h"

static const struct exporter *find_exporter(struct cli *cli)
{
	const char *name = cli_value(cli, "to");
	char buffer[sizeof(cli->error.message)];
	struct text known = text_in(buffer, sizeof(buffer));

	for (const struct exporter *const *exporter = exporters; *exporter; exporter++) {
		if (name && !strcmp(name, (*exporter)->name))
			return *exporter;
		text_printf(&known, "%s %s (%s)", exporter == exporters ? "" : ",",
			    (*exporter)->name, (*exporter)->summary);
	}

	if (name)
		(void)cli_usage(cli, "cannot export to \"%s\"; --to takes:%s", name,
				text_string(&known));
	else
		(void)cli_usage(cli, "export needs --to, which takes:%s", text_string(&known));
	return NULL;
}

static int check_options(struct cli *cli, const struct exporter *exporter)
{
	static const char *const selecting[] = { "cpu", "thread", "since", "until" };

	for (size_t i = 0; !exporter->selects && i < COUNT_OF(selecting); i++)
		if (cli_given(cli, selecting[i]))
			return cli_usage(cli, "--%s does not apply to --to %s", selecting[i],
					 exporter->name);
	if (exporter->folder && (!cli->output_path || !strcmp(cli->output_path, "-")))
		return cli_usage(cli, "--to %s makes a folder; name it with -o", exporter->name);
	return TB_OK;
}

static int fill_folder(struct cli *cli, const struct exporter *exporter,
		       struct export_request *request)
{
	int status = folder_open(cli->output_path, exporter->folder, cli_output_is_private(cli),
				 &request->folder, &cli->error);

	if (status)
		return status;
	signals_remove_folder(request->folder);
	status = exporter->run(request, &cli->error);
	if (!status)
		status = folder_commit(request->folder, &cli->error);

	signals_remove_folder(NULL);
	folder_close(request->folder);
	return status;
}

static int run(struct cli *cli)
{
	const struct exporter *exporter = find_exporter(cli);
	struct export_request request = { .selection = &cli->selection,
					  .all = cli_given(cli, "all") };
	int status;

	if (!exporter)
		return TB_E_USAGE;
	status = check_options(cli, exporter);
	if (!status && !exporter->folder)
		status = cli_open_output(cli);
	if (!status && exporter->binary && cli->out && cli->out->terminal)
		status = cli_usage(cli, "--to %s is not for a terminal; name a file with -o",
				   exporter->name);
	cli->loss.counts_wrap = exporter->of_calls;
	if (!status)
		status = cli_open(cli, 0);
	if (status)
		return status;

	request.trace = cli->trace;
	request.out = cli->out;
	return exporter->folder ? fill_folder(cli, exporter, &request)
				: exporter->run(&request, &cli->error);
}

static const struct cli_option options[] = {
	{ "to", "FORMAT", "the format to write", false },
	{ "all", NULL, "export hidden entries too", false },
	{ 0 },
};

const struct command export_command = {
	.name = "export",
	.summary = "write the trace in another tool's format",
	.usage = "SOURCE --to FORMAT [-o FILE] [options]",
	.help = "Writes the trace for another tool, in one of these formats:\n\n"
		"  perfetto   the schedule, calls, spans and logs, for Perfetto\n"
		"  ctf        a folder of CTF 1.8, for Trace Compass and babeltrace2\n"
		"  xray-yaml  function calls, for llvm-xray\n"
		"  folded     call paths with their self time in ns, for flame graphs\n",
	.example = "tbuf export trace.tb --to perfetto -o trace.pftrace\n"
		   "tbuf export trace.tb --to ctf -o trace.ctf\n",
	.takes = TAKES_OUTPUT | TAKES_SELECTION,
	.options = options,
	.run = run,
};
