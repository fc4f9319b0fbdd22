/* tbuf record: saves a source, or the trace of a command, as a recording. */

#include "reader/cli/record/record_loop.h"
#include "reader/cli/record/stale_buffer.h"
#include "reader/cli/signals.h"
#include "reader/os/file.h"
#include "reader/os/locks.h"
#include "reader/os/monotonic.h"
#include "reader/source/recording/recording.h"
#include "reader/source/stream/stream.h"
#include "reader/trace/trace.h"

#define BUFFER_POLL_NS (100 * NS_PER_US)
#define SOURCE_POLL_NS (10 * NS_PER_MS)

/* What SOURCE is, before it is opened. */
struct look {
	bool scheme;
	bool device;
	bool pipe;
	bool traced;  /* a process is tracing or recording into it */
	bool written; /* that, or some other process has it open for writing */
};

static struct look look_at(const char *source)
{
	struct look look = { .scheme = source_has_scheme(source) };
	bool is_input = !strcmp(source, "-");
	enum file_kind kind;

	if (look.scheme)
		return look;
	kind = (is_input ? file_info(STANDARD_INPUT) : path_info(source)).kind;
	if (is_input) {
		look.pipe = kind && kind != FILE_PLAIN;
	} else if (kind == FILE_PLAIN) {
		int fd = file_open(source, FILE_READ);

		look.traced = fd >= 0 && file_has_tracer(fd);
		look.written = look.traced || (fd >= 0 && file_has_writer(fd));
		if (fd >= 0)
			file_close(fd);
	} else if (kind) {
		look.device = kind == FILE_CHAR_DEVICE;
		look.pipe = !look.device;
	}
	return look;
}

static int read_options(struct cli *cli, struct record_plan *plan)
{
	const char *size = cli_value(cli, "size");
	int status = cli_duration(cli, "duration", &plan->duration_ns);

	if (!status)
		status = cli_number(cli, "index-every", 0, UINT32_MAX, &plan->index_rows);
	if (status)
		return status;
	if (cli_given(cli, "duration") && !plan->duration_ns)
		return cli_usage(cli, "--duration must be more than 0");
	if (size && (!parse_size(size, &plan->size) || !plan->size))
		return cli_usage(cli, "--size takes a size such as 500k, 64M or 2G, not \"%s\"",
				 size);
	if (!cli->source && !cli->program)
		return cli_usage(cli, "record needs a SOURCE, or a COMMAND after \"--\"");
	if (!cli->output_path)
		return cli_usage(cli, "record needs -o FILE; \"-o -\" writes to standard output");

	plan->without_index = cli_given(cli, "index-every") && !plan->index_rows;
	plan->compress = cli_given(cli, "compress");
	plan->plain_writes = cli_given(cli, "no-io-uring");
	return TB_OK;
}

/* A discarding ring stays full unless we may write to it; any other is read just as well. */
static int open_to_drain(struct cli *cli)
{
	uint32_t flags = TB_OPEN_FOLLOW | TB_OPEN_DRAIN;
	int status = TB_E_UNSUPPORTED;

	if (path_info(cli->source).kind != FILE_PIPE && path_is_writable(cli->source))
		status = cli_open(cli, flags | TB_OPEN_WRITE);
	return status == TB_E_UNSUPPORTED ? cli_open(cli, flags) : status;
}

static int interrupted(struct cli *cli)
{
	return error_set(&cli->error, TB_E_INPUT, "interrupted before %s had a trace to record",
			 cli->program[0]);
}

static int start_first(struct cli *cli, struct program *program)
{
	signals_defer();
	return child_start(&program->child, cli->program, !cli->out->path, program->folder,
			   &cli->error);
}

/* Until the buffer is whole, an empty file holds its place. */
static bool has_appeared(const char *path)
{
	return path_info(path).size;
}

static int open_own_buffer(struct cli *cli, struct program *program)
{
	int status = program_offer_buffer(program, &cli->error);

	if (!status)
		status = start_first(cli, program);
	if (status)
		return status;

	while (!cli_interrupted() && !has_appeared(program->buffer) &&
	       !program_is_over(program, false))
		sleep_ns(BUFFER_POLL_NS);
	if (cli_interrupted())
		return interrupted(cli);
	if (!has_appeared(program->buffer))
		return error_set(
			&cli->error, TB_E_INPUT,
			"%s ended without tracing; link it with libtbuf.a, or name a SOURCE "
			"in front of \"--\"",
			cli->program[0]);

	cli->source = program->buffer;
	return open_to_drain(cli);
}

static bool is_written(const char *path)
{
	struct look look = look_at(path);

	return look.written || look.device;
}

/* Only a warning if the command did well: an emulator may repeat a run to the last event. */
static int open_afterwards(struct cli *cli, const struct program *program, bool unchanged)
{
	if (unchanged && child_has_failed(&program->child))
		return error_set(&cli->error, TB_E_INPUT,
				 "%s failed before it wrote to %s, which holds an earlier run",
				 program->child.name, cli->source);
	if (unchanged)
		cli_warn("%s was not seen to write to %s, which may hold an earlier run",
			 program->child.name, cli->source);
	return cli_open(cli, 0);
}

static int await_source(struct cli *cli, struct program *program, struct stale_buffer *stale_buffer)
{
	for (; !cli_interrupted(); sleep_ns(SOURCE_POLL_NS)) {
		int status;

		if (program_is_over(program, false))
			return open_afterwards(cli, program, stale_buffer_remains(stale_buffer));
		if (stale_buffer_remains(stale_buffer) || !is_written(cli->source))
			continue;

		/* If the trace did open, something else failed, such as --elf. */
		status = open_to_drain(cli);
		if (cli->trace)
			return status;
	}
	return interrupted(cli);
}

/* SOURCE is a file that the command is yet to make, or to fill: an emulator's RAM, say. */
static int open_when_ready(struct cli *cli, struct program *program)
{
	struct stale_buffer stale_buffer;
	int status;

	stale_buffer_note(&stale_buffer, cli);
	status = program_await_buffer(cli->source, stale_buffer.boot, &cli->error);
	if (!status)
		status = start_first(cli, program);
	if (!status)
		status = await_source(cli, program, &stale_buffer);
	stale_buffer_forget(&stale_buffer);
	return status;
}

static int open_source(struct cli *cli, struct record_plan *plan)
{
	struct look look = look_at(cli->source);
	bool active = look.scheme || look.device || look.written;
	bool asked = cli->view.follow || plan->duration_ns || cli->program;
	int status;

	/* Opening waits for a stream's header or a pipe's bytes, and could outlast --duration. */
	if (look.pipe || stream_has_scheme(cli->source))
		cli->read_limit_ns = plan->duration_ns;
	plan->following = active || asked;
	plan->live = plan->following || look.pipe;
	plan->commands_own = cli->program && !active && !look.pipe;
	if (plan->commands_own)
		return open_when_ready(cli, plan->program);

	signals_await_producer(look.pipe && !strcmp(cli->source, "-") &&
			       !file_is_terminal(STANDARD_INPUT));
	status = plan->following ? open_to_drain(cli) : cli_open(cli, 0);
	signals_await_producer(false);
	if (status)
		return status;

	/* A pipe that had to be read whole has spent the duration, and all of it is converted. */
	if (look.pipe && !trace_source(cli->trace)->finish)
		plan->duration_ns = 0;

	/* A recording ends by itself, and may go on after a freeze of what it recorded. */
	if (!strcmp(trace_meta(cli->trace)->form, RECORDING_FORM))
		plan->following = false;
	else
		plan->ends_with_writer = look.traced && !cli->program && !cli->view.follow;
	return TB_OK;
}

static int open_output(struct cli *cli)
{
	int status;

	cli->private_output = true;
	status = cli_open_output(cli);
	if (!status && cli->out->terminal)
		return cli_usage(cli, "a recording is not for a terminal; give -o a file");
	return status;
}

static int run(struct cli *cli)
{
	struct program program = { 0 };
	struct record_plan plan = {
		.live = true, .following = true, .commands_own = true, .program = &program
	};
	int status = read_options(cli, &plan);

	if (!status)
		status = open_output(cli);
	if (!status)
		status = cli->source ? open_source(cli, &plan) : open_own_buffer(cli, &program);
	if (!status && plan.live)
		signals_defer();
	if (!status)
		status = capture(cli, &plan);

	if (cli->source == program.buffer)
		cli->source = NULL;
	program_finish(&program);
	return status;
}

static const struct cli_option options[] = {
	{ "duration", "TIME", "stop after this long", false },
	{ "size", "BYTES", "stop once the file is this large: 500k, 64M, 2G", false },
	{ "compress", NULL, "compress each block with zstd", false },
	{ "index-every", "N", "index after each N entries, at any cost; 0 for no index", false },
	{ "no-io-uring", NULL, "use plain writes", false },
	{ 0 },
};

const struct command record_command = {
	.name = "record",
	.summary = "save a live source, or convert any other, as a recording",
	.usage = "[SOURCE] -o FILE [options] [-- COMMAND...]",
	.help = "Drains a live source until the duration or the size is reached, the buffer\n"
		"freezes, its writer or COMMAND ends, or Ctrl-C. Any other source is converted.\n"
		"With no SOURCE, COMMAND is a program linked with libtbuf.a, and is given a\n"
		"buffer. A daemon that it leaves is recorded for as long as that traces.\n"
		"A live recording appears at once, and can be read as it grows.\n",
	.example = "tbuf record -o run.tb -- build/minikernel --ticks 100\n"
		   "tbuf record serial:/dev/ttyACM0 -o board.tb --duration 1s\n"
		   "tbuf record ftrace.txt -o run.tb --compress\n",
	.takes = TAKES_OUTPUT | TAKES_FOLLOW | TAKES_NO_SOURCE | TAKES_PROGRAM,
	.options = options,
	.run = run,
};
