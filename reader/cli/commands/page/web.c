/* tbuf web: serves the page, while it copies the source into a recording. */
#include "reader/cli/commands/page/page.h"
#include "reader/cli/record/record_loop.h"
#include "reader/cli/signals.h"
#include "reader/os/locks.h"
#include "reader/os/monotonic.h"
#include "reader/os/self.h"
#include "reader/web/server.h"

#define LOOK_NS (50 * NS_PER_MS)

static void announce(struct cli *cli, const struct server *server)
{
	writer_printf(cli->out, "%s\n", server_address(server));
	writer_flush(cli->out);
	if (!cli_given(cli, "no-open") && !browser_open(server_ticket(server)))
		cli_note("xdg-open is missing, so open that address yourself");
}

/* The page goes on showing what came before a failure, so that is only a warning. */
static void copy_source(struct cli *cli, const struct snapshot *snapshot, struct server *server)
{
	struct program no_program = { 0 };
	struct record_copy copy = { .fd = snapshot->subject.recording_fd };
	const struct record_plan plan = {
		.live = true,
		.size = snapshot->is_live ? MOST_LIVE_BYTES : 0,
		.compress = snapshot->is_live && RECORDER_COMPRESSES,
		.program = &no_program,
		.copy = &copy,
	};

	if (capture(cli, &plan)) {
		cli_warn("%s", cli->error.message);
		copy.ending = cli->error.message;
	}
	server_tell_end(server, copy.ending);
}

static void serve(struct cli *cli, const struct snapshot *snapshot, struct server *server)
{
	if (snapshot->in_place) {
		while (!cli_interrupted() && file_has_recorder(snapshot->subject.recording_fd))
			sleep_ns(LOOK_NS);
		server_tell_end(server, SOURCE_ENDED);
	} else {
		signals_stop_trace(cli->trace);
		copy_source(cli, snapshot, server);
	}

	/* A board is let go, and the memory of its reading given back. */
	signals_stop_trace(NULL);
	tb_trace_close(cli->trace);
	cli->trace = NULL;
	while (!cli_interrupted())
		sleep_ns(LOOK_NS);
}

static int run(struct cli *cli)
{
	struct snapshot snapshot = { 0 };
	struct server *server = NULL;
	uint64_t port = 0;
	int status = cli_number(cli, "port", 0, UINT16_MAX, &port);

	if (!status)
		status = server_check(&cli->error);
	if (!status)
		status = cli_open_output(cli);
	if (!status)
		status = snapshot_open(&snapshot, cli);
	if (!status)
		status = server_start(&snapshot.subject, (uint16_t)port, cli->view.follow, &server,
				      &cli->error);
	if (!status) {
		signals_defer();
		announce(cli, server);
		serve(cli, &snapshot, server);
	}
	server_stop(server);
	snapshot_close(&snapshot);
	return status;
}

static const struct cli_option options[] = {
	{ "port", "N", "listen on this port of 127.0.0.1; by default a free one", false },
	{ "no-open", NULL, "only print the address", false },
	{ 0 },
};

const struct command web_command = {
	.name = "web",
	.summary = "see a trace in a browser, live or not",
	.help = "Prints the address of a page with the findings, a timeline to zoom and click,\n"
		"and every table, opens it, and serves it until Ctrl-C. Only this machine can\n"
		"reach it, and only with the whole address. It never writes to the source.\n",
	.example = "tbuf web trace.tb\n"
		   "tbuf web serial:/dev/ttyACM0 --follow\n",
	.takes = TAKES_FOLLOW,
	.options = options,
	.run = run,
};
