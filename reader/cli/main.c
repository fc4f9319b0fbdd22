/* The program: finds the command, runs it, and turns what it returns into an exit status. */
#include <locale.h>
#include <stdlib.h>

#include "reader/base/must.h"
#include "reader/cli/commands.h"
#include "reader/cli/commands/page/page.h"
#include "reader/cli/progress_bar.h"
#include "reader/cli/signals.h"
#include "reader/os/file.h"
#include "reader/table/filter.h"
#include "reader/trace/trace.h"
#include "reader/tui/screen.h"

static int show_help(struct cli *cli)
{
	int status;

	cli->output_path = NULL;
	status = cli_open_output(cli);
	if (!status)
		help_write(cli->out, cli->command);
	return status;
}

static int show_version(struct cli *cli)
{
	int status = cli_open_output(cli);

	if (!status)
		writer_printf(cli->out, "tbuf %s (buffer format %u)\n", TB_VERSION,
			      TB_FORMAT_VERSION);
	return status;
}

/* A question of the web page is answered in JSON. */
static int answer_page(struct cli *cli, char **words)
{
	int status;

	for (const struct command *const *command = page_commands; *command; command++)
		if (!strcmp((*command)->name, *words))
			cli->command = *command;
	status = cli->command ? TB_OK : arguments_find_command(cli, *words);
	if (!status)
		status = arguments_parse(cli, words + 1);
	if (status == ARGUMENTS_WANT_HELP)
		return show_help(cli);

	cli->view.format = FORMAT_PAGE;
	return status ? status : cli->command->run(cli);
}

static int run(struct cli *cli, char **words)
{
	int status;

	if (!*words) {
		status = show_help(cli);
		if (!status)
			cli->out->fd = STANDARD_ERROR;
		return status ? status : STATUS_TROUBLE;
	}
	if (!strcmp(*words, QUESTION_WORD) && words[1])
		return answer_page(cli, words + 1);
	if (!strcmp(*words, "--version"))
		return show_version(cli);
	if (!strcmp(*words, "--help") || !strcmp(*words, "-h") || !strcmp(*words, "help")) {
		status = words[1] ? arguments_find_command(cli, words[1]) : TB_OK;
		return status ? status : show_help(cli);
	}

	status = arguments_find_command(cli, *words);
	if (!status)
		status = arguments_parse(cli, words + 1);
	if (status == ARGUMENTS_WANT_HELP)
		return show_help(cli);
	if (!cli->view.follow)
		progress_bar_start();
	return status ? status : cli->command->run(cli);
}

/* After an error, rows already made still reach standard output, but no file is put in place. */
static int finish_output(struct cli *cli, int status)
{
	bool stopped_early;
	int finished;

	/* A name that was looked up after the last entry may have found no room. */
	if (status >= 0 && cli->trace && trace_meta(cli->trace)->out_of_memory)
		status = error_memory(&cli->error);

	if (status < 0) {
		if (cli->out && cli->table)
			table_flush(cli->table);
		if (cli->out)
			writer_flush(cli->out);
		return status;
	}

	stopped_early = cli->table && !cli->view.sort && table_is_full(cli->table);
	finished = cli_end_table(cli);
	if (!finished && cli->trace && !(cli->out && cli->out->failure))
		loss_tell(cli);
	if (!finished && cli->out)
		finished = writer_commit(cli->out, &cli->error);
	if (!finished && cli->trace)
		warn_of_unmatched(cli, stopped_early || (cli->out && cli->out->failure));
	return finished ? finished : status;
}

static void report(const struct cli *cli, int status)
{
	const char *message = cli->error.message;
	const char *name = cli->command ? cli->command->name : "";

	if (status == TB_E_USAGE)
		cli_note("%s (see tbuf %s%s--help)", message, name, *name ? " " : "");
	else
		cli_note("%s", message);
}

static void release(struct cli *cli)
{
	table_free(cli->table);
	filter_free(cli->spent_filter);
	writer_close(cli->out);
	signals_remove_file(NULL);
	signals_stop_trace(NULL);
	if (cli->trace)
		tb_trace_close(cli->trace);
	selection_free(&cli->selection);
	free(cli->operands.items);
	free(cli->given.items);
}

/*
 * Called from any depth, so it releases only what outlives the process: the terminal, unfinished
 * output, and the source, which may have to resume its target.
 */
static void exit_out_of_memory(void *user)
{
	struct cli *cli = user;

	screen_close();
	signals_discard_output();
	if (cli->out)
		writer_flush(cli->out);
	report(cli, error_memory(&cli->error));
	signals_stop_trace(NULL);
	tb_trace_close(cli->trace);
	exit(STATUS_TROUBLE);
}

int main(int argc, char **argv)
{
	struct cli cli = { .all_commands = commands };
	int status;

	/* For the widths of characters. Numbers keep their one form. */
	setlocale(LC_CTYPE, "");
	signals_start();
	on_out_of_memory(exit_out_of_memory, &cli);

	status = finish_output(&cli, run(&cli, argv + (argc > 0)));
	progress_bar_stop();
	if (status < 0)
		report(&cli, status);
	release(&cli);
	return status < 0 ? STATUS_TROUBLE : status;
}
