/* tbuf ready: the ready-thread view, and the distribution of its latencies. */
#include <stdlib.h>

#include "reader/base/must.h"
#include "reader/cli/command.h"
#include "reader/trace/seek.h"
#include "reader/trace/trace.h"
#include "reader/view/distribution.h"
#include "reader/view/sched_rows.h"

struct ready_view {
	struct cli *cli;
	bool all;
	struct sched_row row;
	struct distribution latencies;
	ARRAY(struct time_range)
	unfinished; /* by tb_thread.index: its last ready time with no end */
};

/* Makes the row, unless it is one that only --all shows. */
static bool make_row(struct ready_view *view, const struct tb_ready_data *data)
{
	if (!view->all && ((data->flags & TB_RECORD_HIDDEN) || data->effect == TB_READY_REDUNDANT))
		return false;
	ready_row(&view->row, data);
	return true;
}

static enum tb_next show(void *user, const void *event)
{
	const struct tb_ready_data *data = event;
	struct ready_view *view = user;

	if (!view->cli->view.follow && cli_is_past(view->cli, data->time_ns))
		return TB_STOP;
	return make_row(view, data) ? table_add(view->cli->table, view->row.cells) : TB_CONTINUE;
}

static enum tb_next note_unfinished(void *user, const void *slice)
{
	const struct wait_slice *wait = slice;
	struct ready_view *view = user;

	if (!wait->ready || wait->end_seen)
		return TB_CONTINUE;
	*must(array_at(&view->unfinished, wait->thread->index)) =
		(struct time_range){ wait->from_ns, wait->until_ns };
	return TB_CONTINUE;
}

/* How long a wake-up whose run is not in the trace is known to have waited for it; or 0. */
static uint64_t least_latency_ns(const struct ready_view *view, const struct tb_ready_data *data)
{
	struct tb_trace *trace = view->cli->trace;
	struct thread_state state = trace_thread_state(trace, data->thread);
	struct time_range range = { 0 };
	uint64_t ns;

	if (state.status == THREAD_READY && state.since_ns == data->time_ns)
		range = (struct time_range){ state.since_ns, tb_trace_info(trace)->last_ns };
	else if (data->thread->index < view->unfinished.count)
		range = view->unfinished.items[data->thread->index];
	if (range.from_ns != data->time_ns)
		return 0;
	ns = elapsed_across_ns(trace_meta(trace), range.from_ns, data->cpu, range.until_ns,
			       TB_ALL_CPUS);
	return ns == TB_UNKNOWN ? 0 : ns;
}

/* Hiding never changes the arithmetic, so a hidden event counts. */
static enum tb_next count(void *user, const void *event)
{
	const struct tb_ready_data *data = event;
	struct ready_view *view = user;

	ready_row(&view->row, data);
	if (data->effect == TB_READY_REDUNDANT || !table_selects(view->cli->table, view->row.cells))
		return TB_CONTINUE;

	if (data->latency_ns == TB_UNKNOWN)
		view->latencies.unfinished_ns =
			later(view->latencies.unfinished_ns, least_latency_ns(view, data));
	distribution_add(&view->latencies, data->latency_ns);
	return TB_CONTINUE;
}

static enum tb_stream stream_of(const struct cli *cli)
{
	return cli_given(cli, "legacy") ? TB_STREAM_LEGACY_READY_DATA : TB_STREAM_READY_DATA;
}

static int draw_histogram(struct cli *cli, struct ready_view *view)
{
	struct tb_consumer consumer = { .user = view, .event = count };
	const struct slice_handlers slices = { .user = view, .wait = note_unfinished };
	int status = cli_consume(cli, stream_of(cli), &consumer);

	/* No checkpoint has the legacy rows that are under way. */
	if (!cli_given(cli, "legacy"))
		trace_carry(cli->trace, (struct carried_state){ .user = view,
								.reaches = REACH_BIT(REACH_WAKES) |
									   REACH_BIT(REACH_WAITS),
								.shows_hidden = true });
	if (!status)
		status = trace_on_slices(cli->trace, &slices, &cli->error);
	if (!status)
		status = cli_process(cli);
	table_free(cli->table);
	cli->table = NULL;

	if (!status)
		status = distribution_write(&view->latencies, "wake-up", cli->view.format, cli->out,
					    &cli->error);
	distribution_free(&view->latencies);
	free(view->unfinished.items);
	return status;
}

static int run(struct cli *cli)
{
	static const char *const for_rows[] = { "sort", "limit", "columns", "all" };
	struct ready_view view = { .cli = cli, .all = cli_given(cli, "all") };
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
