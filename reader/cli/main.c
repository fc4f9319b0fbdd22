/* The program: finds the command, runs it, and turns what it returns into an exit status. */
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

#include "reader/cli/arguments.h"
#include "reader/cli/caveats.h"
#include "reader/cli/help.h"
#include "reader/cli/signals.h"
#include "reader/model/trace.h"
#include "reader/output/filter.h"

static int show_help(struct call *call)
{
	int status;

	call->output_path = NULL;
	status = cli_open_output(call);
	if (!status)
		help_write(call->out, call->command);
	return status;
}

static int show_version(struct call *call)
{
	int status = cli_open_output(call);

	if (!status)
		writer_printf(call->out, "tbuf %s (buffer format %u)\n", TB_VERSION,
			      TB_FORMAT_VERSION);
	return status;
}

static int run(struct call *call, char **words)
{
	int status;

	if (!*words) {
		status = show_help(call);
		if (!status)
			call->out->fd = STDERR_FILENO;
		return status ? status : STATUS_TROUBLE;
	}
	if (!strcmp(*words, "--version"))
		return show_version(call);
	if (!strcmp(*words, "--help") || !strcmp(*words, "-h") || !strcmp(*words, "help")) {
		status = words[1] ? arguments_find_command(call, words[1]) : TB_OK;
		return status ? status : show_help(call);
	}

	status = arguments_find_command(call, *words);
	if (!status)
		status = arguments_parse(call, words + 1);
	if (status == ARGUMENTS_WANT_HELP)
		return show_help(call);
	return status ? status : call->command->run(call);
}

/* After an error, rows already made still reach standard output, but no file is put in place. */
static int finish_output(struct call *call, int status)
{
	bool stopped_early;
	int finished;

	/* A name that was looked up after the last entry may have found no room. */
	if (status >= 0 && call->trace && trace_meta(call->trace)->out_of_memory)
		status = error_memory(&call->error);

	if (status < 0) {
		if (call->out && call->table)
			table_flush(call->table);
		if (call->out)
			writer_flush(call->out);
		return status;
	}

	stopped_early = call->table && !call->view.sort && table_is_full(call->table);
	finished = cli_end_table(call);
	if (!finished && call->trace && !(call->out && call->out->failure))
		loss_tell(call);
	if (!finished && call->out)
		finished = writer_commit(call->out, &call->error);
	if (!finished && call->trace)
		warn_of_unmatched(call, stopped_early || (call->out && call->out->failure));
	return finished ? finished : status;
}

static void report(const struct call *call, int status)
{
	const char *message = call->error.message;
	const char *name = call->command ? call->command->name : "";

	if (status == TB_E_USAGE)
		cli_note("%s (see tbuf %s%s--help)", message, name, *name ? " " : "");
	else
		cli_note("%s", message);
}

static void release(struct call *call)
{
	table_free(call->table);
	filter_free(call->spent_filter);
	writer_close(call->out);
	signals_remove_file(NULL);
	signals_stop_trace(NULL);
	if (call->trace)
		tb_trace_close(call->trace);
	selection_free(&call->selection);
	free(call->operands.items);
	free(call->given.items);
}

int main(int argc, char **argv)
{
	struct call call = { 0 };
	int status;

	/* For the widths of characters. Numbers keep their one form. */
	setlocale(LC_CTYPE, "");
	signals_start();

	status = finish_output(&call, run(&call, argv + (argc > 0)));
	if (status < 0)
		report(&call, status);
	release(&call);
	return status < 0 ? STATUS_TROUBLE : status;
}
