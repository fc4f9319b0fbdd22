/* tbuf report: the page as one file. */
#include "reader/web/report.h"

#include "reader/cli/commands/page/page.h"
#include "reader/cli/record/record_loop.h"
#include "reader/cli/signals.h"
#include "reader/event/types.h"
#include "reader/os/file.h"
#include "reader/os/locks.h"

/* The words of a thread's creation, and of its move to a space, that come before the name. */
#define WORDS_BEFORE_NAME 2u

struct report_copy {
	struct record_copy copy;
	struct report_source source;
};

/* The table whose single cases give a word of such an entry; or NULL. */
static const char *table_that_quotes(uint32_t type)
{
	switch (type) {
	case TB_EV_IPC_SEND:
	case TB_EV_IPC_RECEIVE:
		return "queues";
	case TB_EV_SYSCALL_ENTER:
	case TB_EV_SYSCALL_EXIT:
	case TB_EV_FAULT_ENTER:
		return "syscalls";
	case TB_EV_ALLOC:
	case TB_EV_FREE:
		return "memory";
	default:
		return NULL;
	}
}

/* Other entries' figures rest on those of the kernel. They are kept, and nothing quotes them. */
static bool keeps_hidden(struct record_copy *copy, struct tb_record *record)
{
	struct report_source *source = &((struct report_copy *)copy)->source;
	uint32_t type = record_type(record);
	const char *table = table_that_quotes(type);

	source->hidden++;
	if (table)
		report_withhold_cases(source, table);
	if ((type == TB_EV_THREAD_CREATE || type == TB_EV_THREAD_SPACE) &&
	    record->word_count > WORDS_BEFORE_NAME)
		record->word_count = WORDS_BEFORE_NAME;
	return type != TB_EV_THREAD_NAME &&
	       (type_may_affect_model(type) || event_type(record->kind)->class == TB_CLASS_MEMORY);
}

static int copy_source(struct cli *cli, struct snapshot *snapshot, struct report_source *source)
{
	struct program no_program = { 0 };
	struct report_copy made = { .copy = { .keeps_hidden = keeps_hidden } };
	const struct record_plan plan = { .live = snapshot->is_live,
					  .size = snapshot->is_live ? MOST_LIVE_BYTES : 0,
					  .program = &no_program,
					  .copy = &made.copy };
	int status = snapshot->in_place ? snapshot_use_copy(snapshot, cli) : TB_OK;

	made.copy.fd = snapshot->subject.recording_fd;
	if (!status)
		status = capture(cli, &plan);

	*source = made.source;
	source->events = made.copy.events;
	source->ending = made.copy.ending;
	return status;
}

/* A recording that is finished and hides nothing needs no copy, which could fill $TMPDIR. */
static int read_source(struct cli *cli, struct snapshot *snapshot, struct report_source *source)
{
	bool is_ready = snapshot->in_place && !file_has_recorder(snapshot->subject.recording_fd) &&
			report_count(&snapshot->subject, source) && !source->hidden;
	int status = is_ready ? TB_OK : copy_source(cli, snapshot, source);

	signals_stop_trace(NULL);
	return status;
}

/* As with `record`, what a live source gave before it failed is kept. */
static int write_report(struct cli *cli, struct snapshot *snapshot)
{
	struct report_source source = { .ending = SOURCE_ENDED };
	int failure = read_source(cli, snapshot, &source);
	struct tb_error trouble = cli->error;
	int status;

	if (failure && !(snapshot->is_live && source.events))
		return failure;
	if (failure)
		source.ending = trouble.message;
	status = report_write(cli->out, &snapshot->subject, &source, &cli->error);
	if (status)
		return status;

	if (source.events > REPORT_DETAILED_EVENTS)
		cli_note("the trace has over %u events, so the report has their detail only around "
			 "the findings",
			 REPORT_DETAILED_EVENTS);
	if (!failure)
		return TB_OK;
	status = writer_commit(cli->out, &cli->error);
	return status ? status
		      : error_set(&cli->error, failure, "%s; the report has what came before that",
				  trouble.message);
}

static int run(struct cli *cli)
{
	struct snapshot snapshot = { 0 };
	int status = cli->output_path ? report_check(&cli->error)
				      : cli_usage(cli, "report needs -o FILE.html");

	if (!status)
		status = cli_open_output(cli);

	/* Ctrl-C ends the program that feeds a pipe, and what that wrote is still to be read. */
	signals_await_producer(!strcmp(cli->source, "-") && !file_is_terminal(STANDARD_INPUT) &&
			       file_info(STANDARD_INPUT).kind != FILE_PLAIN);
	if (!status)
		status = snapshot_open(&snapshot, cli);
	signals_await_producer(false);
	if (!status)
		status = write_report(cli, &snapshot);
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
		"entries stay out. A live source is read until it ends, or until Ctrl-C.\n",
	.example = "tbuf report trace.tb -o trace.html\n",
	.takes = TAKES_OUTPUT,
	.run = run,
};
