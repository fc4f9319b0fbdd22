/* tbuf ready: the ready-thread view, and the distribution of its latencies. */
#include "reader/cli/command.h"
#include "reader/cli/forget.h"
#include "reader/view/distribution.h"
#include "reader/view/sched_rows.h"

struct view {
	struct cli *cli;
	bool all;
	struct sched_row row;
	struct distribution latencies;
	bool out_of_memory;
};

/* Makes the row, unless it is one that only --all shows. */
static bool make_row(struct view *view, const struct tb_ready_data *data)
{
	if (!view->all && ((data->flags & TB_RECORD_HIDDEN) || data->effect == TB_READY_REDUNDANT))
		return false;
	ready_row(&view->row, data);
	return true;
}

static enum tb_next show(void *user, const void *event)
{
	const struct tb_ready_data *data = event;
	struct view *view = user;

	if (!view->cli->view.follow && cli_is_past(view->cli, data->time_ns))
		return TB_STOP;
	return make_row(view, data) ? table_add(view->cli->table, view->row.cells) : TB_CONTINUE;
}

/* Hiding never changes the arithmetic, so a hidden event counts. */
static enum tb_next count(void *user, const void *event)
{
	const struct tb_ready_data *data = event;
	struct view *view = user;

	ready_row(&view->row, data);
	if (data->effect != TB_READY_REDUNDANT && table_selects(view->cli->table, view->row.cells))
		view->out_of_memory = !distribution_add(&view->latencies, data->latency_ns);
	return view->out_of_memory ? TB_STOP : TB_CONTINUE;
}

static enum tb_stream stream_of(const struct cli *cli)
{
	return cli_given(cli, "legacy") ? TB_STREAM_LEGACY_READY_DATA : TB_STREAM_READY_DATA;
}

static int draw_histogram(struct cli *cli, struct view *view)
{
	struct tb_consumer consumer = { .user = view, .event = count };
	int status = cli_consume(cli, stream_of(cli), &consumer);

	if (!status)
		status = cli_process(cli);
	table_free(cli->table);
	cli->table = NULL;

	if (!status && view->out_of_memory)
		status = error_memory(&cli->error);
	if (!status)
		status = distribution_write(&view->latencies, "wake-up", cli->view.format, cli->out,
					    &cli->error);
	distribution_free(&view->latencies);
	return status;
}

static int run(struct cli *cli)
{
	static const char *const for_rows[] = { "sort", "limit", "columns", "all" };
	struct view view = { .cli = cli, .all = cli_given(cli, "all") };
	bool histogram = cli_given(cli, "histogram");
	int status;

	for (size_t i = 0; histogram && i < COUNT_OF(for_rows); i++)
		if (cli_given(cli, for_rows[i]))
			return cli_usage(cli, "--%s does not apply to --histogram", for_rows[i]);
	status = cli_open_rows(cli, ready_columns, READY_COLUMNS,
			       view.all ? "time,cpu,readied,readier,latency,effect,hidden"
					: "time,cpu,readied,readier,latency");
	if (status)
		return status;

	cli_forget_threads(cli, (struct thread_holders){ .labels = &view.row.labels });
	view.row.trace = cli->trace;
	view.row.used = table_used(cli->table);
	if (histogram)
		return draw_histogram(cli, &view);
	return cli_process_in_order(cli, stream_of(cli), sizeof(struct tb_ready_data), show, &view);
}

static const struct cli_option options[] = {
	{ "all", NULL, "hidden events too, and those that changed nothing", false },
	{ "histogram", NULL, "draw the distribution of the latencies", false },
	{ "legacy", NULL, "infer nothing: time each event to the next switch-in", false },
	{ 0 },
};

const struct command ready_command = {
	.name = "ready",
	.summary = "who woke whom, and how long until it ran",
	.help = "Lists the events that made a thread ready, with the time from then until it ran.\n"
		"--thread chooses the thread made ready, and --cpu the CPU of its readier.\n",
	.example = "tbuf ready trace.tb --where 'latency > 1ms and not in_irq'\n"
		   "tbuf ready trace.tb --histogram --thread high\n",
	.takes = TAKES_TABLE | TAKES_SELECTION | TAKES_FOLLOW,
	.options = options,
	.columns = ready_columns,
	.column_count = READY_COLUMNS,
	.run = run,
};
