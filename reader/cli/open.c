/* Opening a command's trace, output and table, and processing. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "reader/cli/commands.h"
#include "reader/cli/signals.h"
#include "reader/os/file.h"
#include "reader/os/signals.h"
#include "reader/source/input.h"
#include "reader/source/source.h"
#include "reader/symbols/symbols.h"
#include "reader/trace/trace.h"

static struct file_info source_info(const struct cli *cli)
{
	if (!cli->source)
		return (struct file_info){ 0 };
	return strcmp(cli->source, "-") ? path_info(cli->source) : file_info(STANDARD_INPUT);
}

static void print_console(void *user, const char *line)
{
	(void)user;
	cli_note("console: %s", line);
}

static void print_warning(void *user, const char *message)
{
	const struct cli *cli = user;

	if (!cli->quiet)
		cli_warn("%s", message);
}

/* Keys and values in turn, ended by NULL. Free it. */
static const char **gather_settings(const struct cli *cli, const char *read_limit)
{
	const char **settings = calloc(2 * (cli->given.count + 1) + 1, sizeof(*settings));
	size_t count = 0;

	for (const struct cli_option *option = source_options; settings && option->name; option++) {
		for (size_t i = 0; i < cli->given.count; i++) {
			if (cli->given.items[i].option != option)
				continue;
			settings[count++] = option->name;
			settings[count++] = cli->given.items[i].value;
		}
	}
	if (settings && cli->read_limit_ns) {
		settings[count++] = READ_LIMIT_SETTING;
		settings[count++] = read_limit;
	}
	return settings;
}

int cli_open(struct cli *cli, uint32_t flags)
{
	char read_limit[UNIT_TEXT_BYTES] = "";
	const char **settings = gather_settings(cli, read_limit);
	struct tb_open_options options = { .size = sizeof(options),
					   .flags = flags | (cli->view.follow ? TB_OPEN_FOLLOW : 0),
					   .settings = settings,
					   .warn = print_warning,
					   .console = print_console,
					   .user = cli };
	int status;

	if (!settings)
		return error_memory(&cli->error);
	snprintf(read_limit, sizeof(read_limit), "%" PRIu64, cli->read_limit_ns);
	status = tb_trace_open(cli->source, &options, &cli->trace, &cli->error);
	free(settings);
	if (status) {
		cli->trace = NULL;
		return status;
	}

	cli->selection.trace = cli->trace;
	selection_set_window(&cli->selection, cli->trace);

	/* A signal abandons a plain file. For a live source it is the normal way to end. */
	if ((options.flags & TB_OPEN_FOLLOW) || source_info(cli).kind != FILE_PLAIN)
		signals_stop_trace(cli->trace);
	status = loss_watch(cli);
	return status ? status : symbols_open(trace_meta(cli->trace), &cli->error);
}

/* The output's group need not be the source's, so a group's right to read does not carry over. */
bool cli_output_is_private(const struct cli *cli)
{
	const char *elf;

	for (size_t cursor = 0; (elf = cli_next_value(cli, "elf", &cursor));)
		if (!path_is_public(elf))
			return true;
	return cli->private_output || !cli->source || source_has_scheme(cli->source) ||
	       !path_is_public(strcmp(cli->source, "-") ? cli->source : "/dev/stdin");
}

/*
 * Signals wait until a new file is noted for removal. Opening a pipe blocks, so there they do not.
 */
static int open_writer(struct cli *cli)
{
	enum file_kind kind = cli->output_path ? path_info(cli->output_path).kind : FILE_OTHER;
	bool makes_file = !kind || kind == FILE_PLAIN;
	struct signal_mask former;
	int status;

	if (makes_file)
		signals_block_all(&former);
	status = (cli_output_is_private(cli) ? writer_open_private : writer_open)(
		cli->output_path, &cli->out, &cli->error);
	if (!status)
		signals_remove_file(cli->out->temporary);
	if (makes_file)
		signals_restore(&former);
	return status;
}

static bool option_names_file(const struct cli *cli, const char *name, struct file_info file)
{
	const char *path;

	for (size_t cursor = 0; (path = cli_next_value(cli, name, &cursor));)
		if (is_same_file(path_info(path), file))
			return true;
	return false;
}

/* What else the file named with -o is to this command, or NULL. */
static const char *other_role_of_output(const struct cli *cli)
{
	struct file_info output;

	if (!cli->output_path)
		return NULL;
	output = path_info(cli->output_path);
	if (output.kind != FILE_PLAIN)
		return NULL;
	if (is_same_file(source_info(cli), output))
		return "the source";
	if (cli->program && strchr(cli->program[0], '/') &&
	    is_same_file(path_info(cli->program[0]), output))
		return "the command";
	if (option_names_file(cli, "elf", output))
		return "the ELF file";
	return option_names_file(cli, "budgets", output) ? "the file of budgets" : NULL;
}

int cli_check_output(struct cli *cli)
{
	const char *role = other_role_of_output(cli);

	if (role)
		return cli_usage(cli, "%s is %s, and the output would replace it", cli->output_path,
				 role);
	return TB_OK;
}

int cli_open_output(struct cli *cli)
{
	int status;

	if (cli->out)
		return TB_OK;
	status = cli_check_output(cli);
	return status ? status : open_writer(cli);
}

int cli_open_table(struct cli *cli, const struct column *columns, size_t count)
{
	int status = table_new(columns, count, &cli->view, &cli->table, &cli->error);

	if (!status && !cli->trace)
		status = cli_open(cli, 0);
	if (!status)
		status = cli_open_output(cli);
	if (!status)
		table_start(cli->table, cli->out, cli->trace);
	return status;
}

int cli_open_rows(struct cli *cli, const struct column *columns, size_t count, const char *readable)
{
	if (cli->view.follow && cli->view.sort)
		return cli_usage(cli, "--sort needs the last row first, and --follow has none");
	if (cli->view.format == FORMAT_TABLE && !cli->view.columns)
		cli->view.columns = readable;
	if (cli->view.format == FORMAT_PAGE)
		cli->view.readable = readable;
	return cli_open_table(cli, columns, count);
}

int cli_end_table(struct cli *cli)
{
	int status = cli->table && cli->out ? table_finish(cli->table, &cli->error) : TB_OK;

	table_free(cli->table);
	cli->table = NULL;
	return status;
}

bool cli_is_past(struct cli *cli, uint64_t time_ns)
{
	uint64_t first_ns;

	if (!cli->selection.until.given)
		return false;
	first_ns = tb_trace_info(cli->trace)->first_ns;
	return first_ns != TB_UNKNOWN && time_ns > selection_until(&cli->selection, first_ns);
}

int cli_consume(struct cli *cli, enum tb_stream stream, const struct tb_consumer *consumer)
{
	struct tb_consumer sized = *consumer;

	sized.size = sizeof(sized);
	return tb_trace_consume(cli->trace, stream, &sized, &cli->error);
}

/* It also polls for a closed pipe, since with a quiet source no write would come to report it. */
static enum tb_next flush_output(void *user)
{
	struct cli *cli = user;

	if (cli->table)
		table_flush(cli->table);
	writer_flush(cli->out);
	if (!cli->out->failure && file_has_hung_up(cli->out->fd))
		cli->out->failure = EPIPE;
	return cli->out->failure ? TB_STOP : TB_CONTINUE;
}

void cli_warn_of_wraps(const struct cli *cli)
{
	if (meta_may_hide_wrap(trace_meta(cli->trace)))
		cli_warn(
			"a silence could hide a wrap of the TSC, so each duration is only an \"at least\"; give the port a kernel clock");
}

int cli_process(struct cli *cli)
{
	struct tb_consumer flusher = { .user = cli, .idle = flush_output };
	int status = TB_OK;

	if (cli->out && cli->view.follow)
		status = cli_consume(cli, TB_STREAM_ENTRIES, &flusher);
	if (!status)
		status = tb_trace_process(cli->trace, &cli->error);
	if (!status)
		cli_warn_of_wraps(cli);
	return status;
}
