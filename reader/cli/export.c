/* tbuf export: a trace in another tool's format. */
#include "reader/base/text.h"
#include "reader/cli/command.h"
#include "reader/cli/signals.h"
#include "reader/output/exporter.h"

static const struct exporter *find_exporter(struct call *call)
{
	const char *name = cli_value(call, "to");
	char buffer[sizeof(call->error.message)];
	struct text known = text_in(buffer, sizeof(buffer));

	for (const struct exporter *const *exporter = exporters; *exporter; exporter++) {
		if (name && !strcmp(name, (*exporter)->name))
			return *exporter;
		text_printf(&known, "%s %s (%s)", exporter == exporters ? "" : ",",
			    (*exporter)->name, (*exporter)->summary);
	}

	if (name)
		(void)cli_usage(call, "cannot export to \"%s\"; --to takes:%s", name,
				text_string(&known));
	else
		(void)cli_usage(call, "export needs --to, which takes:%s", text_string(&known));
	return NULL;
}

static int check_options(struct call *call, const struct exporter *exporter)
{
	static const char *const selecting[] = { "cpu", "thread", "since", "until" };

	for (size_t i = 0; !exporter->selects && i < COUNT_OF(selecting); i++)
		if (cli_given(call, selecting[i]))
			return cli_usage(call, "--%s does not apply to --to %s", selecting[i],
					 exporter->name);
	if (exporter->folder && (!call->output_path || !strcmp(call->output_path, "-")))
		return cli_usage(call, "--to %s makes a folder; name it with -o", exporter->name);
	return TB_OK;
}

static int fill_folder(struct call *call, const struct exporter *exporter,
		       struct export_request *request)
{
	int status = folder_open(call->output_path, exporter->folder, cli_output_is_private(call),
				 &request->folder, &call->error);

	if (status)
		return status;
	signals_remove_folder(request->folder);
	status = exporter->run(request, &call->error);
	if (!status)
		status = folder_commit(request->folder, &call->error);

	signals_remove_folder(NULL);
	folder_close(request->folder);
	return status;
}

static int run(struct call *call)
{
	const struct exporter *exporter = find_exporter(call);
	struct export_request request = { .selection = &call->selection,
					  .all = cli_given(call, "all") };
	int status;

	if (!exporter)
		return TB_E_USAGE;
	status = check_options(call, exporter);
	if (!status && !exporter->folder)
		status = cli_open_output(call);
	if (!status && exporter->binary && call->out && call->out->terminal)
		status = cli_usage(call, "--to %s is not for a terminal; name a file with -o",
				   exporter->name);
	call->loss.counts_wrap = exporter->of_calls;
	if (!status)
		status = cli_open(call, 0);
	if (status)
		return status;

	request.trace = call->trace;
	request.out = call->out;
	return exporter->folder ? fill_folder(call, exporter, &request)
				: exporter->run(&request, &call->error);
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
