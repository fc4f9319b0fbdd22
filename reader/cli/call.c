/* Opening a command's trace, output and table, and processing. */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reader/cli/caveats.h"
#include "reader/cli/commands.h"
#include "reader/cli/signals.h"
#include "reader/model/symbols.h"
#include "reader/model/trace.h"
#include "reader/output/reorder.h"
#include "reader/source/input.h"
#include "reader/source/source.h"

static bool stat_source(const struct call *call, struct stat *file)
{
	return call->source &&
	       !(strcmp(call->source, "-") ? stat(call->source, file) : fstat(STDIN_FILENO, file));
}

static void print_console(void *user, const char *line)
{
	(void)user;
	cli_note("console: %s", line);
}

static void print_warning(void *user, const char *message)
{
	const struct call *call = user;

	if (!call->quiet)
		cli_warn("%s", message);
}

/* Keys and values in turn, ended by NULL. Free it. */
static const char **gather_settings(const struct call *call, const char *timeout,
				    const char *read_limit)
{
	const char **settings = calloc(2 * (call->given.count + 2) + 1, sizeof(*settings));
	size_t count = 0;

	for (const struct cli_option *option = source_options; settings && option->name; option++) {
		for (size_t i = 0; i < call->given.count; i++) {
			if (call->given.items[i].option != option)
				continue;
			settings[count++] = option->name;
			settings[count++] = call->given.items[i].value;
		}
	}
	if (settings && call->default_timeout_s && !cli_given(call, "timeout")) {
		settings[count++] = "timeout";
		settings[count++] = timeout;
	}
	if (settings && call->read_limit_ns) {
		settings[count++] = READ_LIMIT_SETTING;
		settings[count++] = read_limit;
	}
	return settings;
}

int cli_open(struct call *call, uint32_t flags)
{
	char timeout[UNIT_TEXT_BYTES] = "";
	char read_limit[UNIT_TEXT_BYTES] = "";
	const char **settings = gather_settings(call, timeout, read_limit);
	struct tb_open_options options = { .size = sizeof(options),
					   .flags =
						   flags | (call->view.follow ? TB_OPEN_FOLLOW : 0),
					   .settings = settings,
					   .warn = print_warning,
					   .console = print_console,
					   .user = call };
	struct stat file;
	int status;

	if (!settings)
		return error_memory(&call->error);
	snprintf(timeout, sizeof(timeout), "%" PRIu64, call->default_timeout_s);
	snprintf(read_limit, sizeof(read_limit), "%" PRIu64, call->read_limit_ns);
	status = tb_trace_open(call->source, &options, &call->trace, &call->error);
	free(settings);
	if (status) {
		call->trace = NULL;
		return status;
	}

	/* Half of a plain file is no result, but a live source has no other end. */
	if ((options.flags & TB_OPEN_FOLLOW) || !stat_source(call, &file) || !S_ISREG(file.st_mode))
		signals_stop_trace(call->trace);
	status = loss_watch(call);
	return status ? status : symbols_open(trace_meta(call->trace), &call->error);
}

static bool is_public(const struct stat *file)
{
	return S_ISREG(file->st_mode) && (file->st_mode & S_IRGRP) && (file->st_mode & S_IROTH);
}

/* The output's group need not be the source's, so a group's right to read does not carry over. */
bool cli_output_is_private(const struct call *call)
{
	const char *elf;
	struct stat file;

	for (size_t cursor = 0; (elf = cli_next_value(call, "elf", &cursor));)
		if (stat(elf, &file) || !is_public(&file))
			return true;
	return call->private_output || !stat_source(call, &file) ||
	       source_has_scheme(call->source) || !is_public(&file);
}

/* No signal may come between making the file and noting it. Opening a pipe waits, so there one may.
 */
static int open_writer(struct call *call)
{
	struct stat output;
	sigset_t former;
	sigset_t held;
	int status;

	sigemptyset(&held);
	if (call->output_path && (stat(call->output_path, &output) || S_ISREG(output.st_mode)))
		sigfillset(&held);

	sigprocmask(SIG_BLOCK, &held, &former);
	status = (cli_output_is_private(call) ? writer_open_private : writer_open)(
		call->output_path, &call->out, &call->error);
	if (!status)
		signals_remove_file(call->out->temporary);
	sigprocmask(SIG_SETMASK, &former, NULL);
	return status;
}

static bool is_file(const struct stat *one, const struct stat *other)
{
	return S_ISREG(one->st_mode) && one->st_dev == other->st_dev &&
	       one->st_ino == other->st_ino;
}

static bool path_is_file(const char *path, const struct stat *other)
{
	struct stat file;

	return !stat(path, &file) && is_file(&file, other);
}

static bool option_names_file(const struct call *call, const char *name, const struct stat *file)
{
	const char *path;

	for (size_t cursor = 0; (path = cli_next_value(call, name, &cursor));)
		if (path_is_file(path, file))
			return true;
	return false;
}

/* What else the file named with -o is to this command, or NULL. */
static const char *other_role_of_output(const struct call *call)
{
	struct stat source;
	struct stat output;

	if (!call->output_path || stat(call->output_path, &output))
		return NULL;
	if (stat_source(call, &source) && is_file(&source, &output))
		return "the source";
	if (call->program && strchr(call->program[0], '/') &&
	    path_is_file(call->program[0], &output))
		return "the command";
	if (option_names_file(call, "elf", &output))
		return "the ELF file";
	return option_names_file(call, "budgets", &output) ? "the file of budgets" : NULL;
}

int cli_open_output(struct call *call)
{
	const char *role;

	if (call->out)
		return TB_OK;
	role = other_role_of_output(call);
	if (role)
		return cli_usage(call, "%s is %s, and the output would replace it",
				 call->output_path, role);

	return open_writer(call);
}

int cli_open_table(struct call *call, const struct column *columns, size_t count)
{
	int status = table_new(columns, count, &call->view, &call->table, &call->error);

	if (!status && !call->trace)
		status = cli_open(call, 0);
	if (!status)
		status = cli_open_output(call);
	if (!status)
		table_start(call->table, call->out, call->trace);
	return status;
}

int cli_open_rows(struct call *call, const struct column *columns, size_t count,
		  const char *readable)
{
	if (call->view.follow && call->view.sort)
		return cli_usage(call, "--sort needs the last row first, and --follow has none");
	if (call->view.format == FORMAT_TABLE && !call->view.columns)
		call->view.columns = readable;
	return cli_open_table(call, columns, count);
}

int cli_end_table(struct call *call)
{
	int status = call->table && call->out ? table_finish(call->table, &call->error) : TB_OK;

	table_free(call->table);
	call->table = NULL;
	return status;
}

uint64_t cli_first_ns(struct call *call, uint64_t now_ns)
{
	uint64_t first_ns = tb_trace_info(call->trace)->first_ns;

	return first_ns == TB_UNKNOWN ? now_ns : first_ns;
}

bool cli_is_past(struct call *call, uint64_t time_ns)
{
	uint64_t first_ns;

	if (!call->selection.until.given)
		return false;
	first_ns = tb_trace_info(call->trace)->first_ns;
	return first_ns != TB_UNKNOWN && time_ns > selection_until(&call->selection, first_ns);
}

int cli_consume(struct call *call, enum tb_stream stream, const struct tb_consumer *consumer)
{
	struct tb_consumer sized = *consumer;

	sized.size = sizeof(sized);
	return tb_trace_consume(call->trace, stream, &sized, &call->error);
}

/* It also notices a closed pipe, which a quiet source would give us no write to find. */
static enum tb_next flush_output(void *user)
{
	struct call *call = user;
	struct pollfd output = { .fd = call->out->fd };

	if (call->table)
		table_flush(call->table);
	writer_flush(call->out);
	if (!call->out->failure && poll(&output, 1, 0) > 0 &&
	    (output.revents & (POLLERR | POLLHUP)))
		call->out->failure = EPIPE;
	return call->out->failure ? TB_STOP : TB_CONTINUE;
}

int cli_process(struct call *call)
{
	struct tb_consumer flusher = { .user = call, .idle = flush_output };
	int status = TB_OK;

	if (call->out && call->view.follow)
		status = cli_consume(call, TB_STREAM_ENTRIES, &flusher);
	if (!status)
		status = tb_trace_process(call->trace, &call->error);
	if (!status && meta_may_hide_wrap(trace_meta(call->trace)))
		cli_warn(
			"a silence could hide a wrap of the TSC, so each duration is only an \"at least\"; give the port a kernel clock");
	return status;
}

static enum tb_next queue_item(void *user, const void *item)
{
	return reorder_add(user, *(const uint64_t *)item, item);
}

int cli_process_in_order(struct call *call, enum tb_stream stream, size_t item_size,
			 enum tb_next (*deliver)(void *user, const void *item), void *user)
{
	struct tb_consumer consumer = { .user = user, .event = deliver };
	struct reorder *queue = NULL;
	int status;

	if (!call->view.follow) {
		queue = reorder_new(item_size, REORDER_WINDOW, deliver, user);
		if (!queue)
			return error_memory(&call->error);
		consumer = (struct tb_consumer){ .user = queue, .event = queue_item };
	}

	status = cli_consume(call, stream, &consumer);
	if (!status)
		status = cli_process(call);
	if (queue) {
		/* Even after an error, what came before it is shown. */
		int finished = reorder_finish(queue, status ? NULL : &call->error);

		status = status ? status : finished;
	}
	reorder_free(queue);
	return status;
}
