/* tbuf switches: the context-switch view. */
#include "reader/cli/command.h"
#include "reader/view/sched_rows.h"

struct switches_view {
	struct cli *cli;
	bool all;
	struct sched_row row;
};

static enum tb_next show(void *user, const void *event)
{
	const struct tb_switch_data *data = event;
	struct switches_view *view = user;

	if (!view->cli->view.follow && cli_is_past(view->cli, data->time_ns))
		return TB_STOP;
	if ((data->flags & TB_RECORD_HIDDEN) && !view->all)
		return TB_CONTINUE;
	switch_row(&view->row, data);
	return table_add(view->cli->table, view->row.cells);
}

static int run(struct cli *cli)
{
	struct switches_view view = { .cli = cli, .all = cli_given(cli, "all") };
	int status = cli_open_rows(cli, switch_columns, SWITCH_COLUMNS,
				   "time,cpu,from,prev_state,to,readier,wait,ready,run");

	if (status)
		return status;
	cli_forget_threads(cli, (struct thread_holders){ .labels = &view.row.labels });
	view.row.trace = cli->trace;
	view.row.used = table_used(cli->table);
	return cli_process_in_order(cli, TB_STREAM_SWITCH_DATA, sizeof(struct tb_switch_data), show,
				    &view);
}

static const struct cli_option options[] = {
	{ "all", NULL, "hidden switches too", false },
	{ 0 },
};

const struct command switches_command = {
	.name = "switches",
	.summary = "context switches, with wait, ready and run times",
	.help = "Lists context switches. The three times are the incoming thread's: how long it\n"
		"waited, how long it was then ready, and how long it ran. What the trace does not\n"
		"show is left empty. With --follow a row comes when its run ends.\n",
	.example = "tbuf switches trace.tb --sort -ready --limit 10\n"
		   "tbuf switches trace.tb --where 'prev_state == preempted' --format csv\n",
	.takes = TAKES_TABLE | TAKES_SELECTION | TAKES_FOLLOW,
	.options = options,
	.columns = switch_columns,
	.column_count = SWITCH_COLUMNS,
	.run = run,
};
