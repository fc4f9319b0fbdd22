/* tbuf threads: totals for each thread, CPU and interrupt, once or refreshed like top. */
#include <stdio.h>

#include "reader/cli/command.h"
#include "reader/cli/commands/tables/load.h"
#include "reader/cli/refresh.h"
#include "reader/os/terminal.h"
#include "reader/trace/trace.h"
#include "reader/view/total_rows.h"

#define COLUMN_LIST_BYTES 256

struct threads_view {
	struct cli *cli;
	struct totals totals;
	struct totals shown; /* a copy with the open slices, while a table is being written */
	size_t by;
	bool all_sections;
	struct refresher refresher;
};

static enum tb_next add_row(void *table, const union cell *row)
{
	return table_add(table, row);
}

static bool has_unfinished_maximum(const struct totals *totals, size_t by)
{
	const struct irq_totals *irq;
	size_t cursor = 0;

	for (size_t i = 0; totals_are_of_threads(by) && i < totals->threads.count; i++)
		if (spread_is_unfinished(&totals->threads.items[i].ready))
			return true;
	while (by == TOTALS_BY_IRQ && (irq = map_next(&totals->irqs, &cursor)))
		if (spread_is_unfinished(&irq->own))
			return true;
	return false;
}

static bool has_migrations(const struct totals *totals)
{
	for (size_t i = 0; i < totals->threads.count; i++)
		if (thread_migrations(&totals->threads.items[i]))
			return true;
	return false;
}

/* The columns for people leave out what this trace does not have. */
static void choose_columns(const struct threads_view *view, size_t by, char list[COLUMN_LIST_BYTES])
{
	static const char *const first[TOTAL_VIEWS] = {
		"thread,name,priority,share,run",
		"space,name,threads,share,run",
		"name,threads,share,run",
		"cpu,load,busy,idle,unknown,switches",
		"irq,name,count,self,total,median,p99,max,max_at",
	};
	const struct tb_trace_info *info = tb_trace_info(view->cli->trace);
	bool threads = totals_are_of_threads(by);

	snprintf(list, COLUMN_LIST_BYTES, "%s%s%s%s%s%s%s%s%s%s%s%s",
		 threads && view->cli->view.follow ? "recent," : "", first[by],
		 by == TOTALS_BY_CPU && view->shown.irqs.count ? ",interrupts,irq" : "",
		 threads && view->shown.has_modes ? ",user,kernel" : "",
		 threads && view->shown.has_loans ? ",lent,borrowed" : "",
		 threads ? ",switches,preemptions" : "",
		 threads && has_migrations(&view->shown) ? ",migrations" : "",
		 threads ? ",ready_median,ready_p99,ready_max,max_at" : "",
		 has_unfinished_maximum(&view->shown, by) ? ",max_unfinished" : "",
		 info->counter[0] ? ",pmc1" : "", info->counter[1] ? ",pmc2" : "",
		 threads ? ",waited" : "");
}

/* How many threads fit the screen above the other sections; 0 where there is no screen. */
static uint64_t rows_that_fit(const struct threads_view *view)
{
	enum {
		OTHER_LINES = 9,
		FEWEST = 5
	};
	size_t taken = OTHER_LINES + tb_trace_info(view->cli->trace)->cpus + view->shown.irqs.count;
	size_t rows = terminal_size(view->cli->out->fd).rows;

	if (!rows)
		return 0;
	return rows > taken + FEWEST ? rows - taken : FEWEST;
}

/* --where, --sort, --limit and --columns are for the first section alone. */
static int show_section(struct threads_view *view, size_t by, bool live)
{
	const struct total_view *section = &total_views[by];
	struct cli *cli = view->cli;
	struct table_options options = { .selection = &cli->selection };
	char columns[COLUMN_LIST_BYTES];
	struct table *table;
	int status;

	if (by == view->by)
		options = cli->view;
	options.follow = false;
	if (totals_are_of_threads(by)) /* these rows come selected */
		options.selection = NULL;
	if (!options.sort)
		options.sort =
			live && totals_are_of_threads(by) ? "-recent,-run_ns" : section->order;
	if (!options.limit && live && totals_are_of_threads(by))
		options.limit = rows_that_fit(view);
	if (!options.columns && options.format == FORMAT_TABLE) {
		choose_columns(view, by, columns);
		options.columns = columns;
	}

	status = table_new(section->columns, section->column_count, &options, &table, &cli->error);
	if (status)
		return status;
	if (by != view->by)
		writer_char(cli->out, '\n');
	table_start(table, cli->out, cli->trace);
	if (totals_are_of_threads(by) && options.columns == columns)
		net_thread_rows(&view->shown, by, add_row, table);
	else
		section->rows(&view->shown, add_row, table);
	status = table_finish(table, &cli->error);
	table_free(table);
	return status;
}

static int show_sections(struct threads_view *view, bool live)
{
	int status = show_section(view, view->by, live);

	if (!status && view->all_sections)
		status = show_section(view, TOTALS_BY_CPU, live);
	if (!status && view->all_sections && view->shown.irqs.count)
		status = show_section(view, TOTALS_BY_IRQ, live);
	return status;
}

static int show(void *user, bool live)
{
	struct threads_view *view = user;
	int status;

	/* Nothing is read after the last table, so that needs no copy of every thread's sums. */
	if (!live) {
		totals_add_open(&view->totals);
		view->shown = view->totals;
		return show_sections(view, false);
	}

	totals_copy(&view->totals, &view->shown);
	status = show_sections(view, true);
	if (!status)
		totals_mark(&view->totals, &view->shown);
	totals_free_copy(&view->shown);
	return status;
}

/* A thread that --thread or --space asks for keeps its own row. */
static bool fold_thread(void *user, const struct tb_thread *thread,
			const struct tb_thread *stand_in)
{
	struct threads_view *view = user;
	struct selection *selection = &view->cli->selection;

	if (selection->threads.count && selection_has_life(selection, thread))
		return false;
	totals_fold(&view->totals, thread, stand_in);
	return true;
}

static int read_options(struct threads_view *view)
{
	struct cli *cli = view->cli;
	const char *by = cli_value(cli, "by");

	while (by && view->by < TOTAL_VIEWS && strcmp(by, total_views[view->by].name) != 0)
		view->by++;
	if (view->by == TOTAL_VIEWS)
		return cli_usage(cli, "--by takes thread, space, name, cpu or irq, not \"%s\"", by);
	if (!totals_are_of_threads(view->by) && cli->selection.threads.count)
		return cli_usage(cli, "--%s does not apply to --by %s",
				 cli_given(cli, "thread") ? "thread" : "space", by);

	view->all_sections = !by && cli->view.format == FORMAT_TABLE &&
			     !cli->selection.threads.count && !cli->view.where &&
			     !cli->view.columns;
	return refresher_read_options(&view->refresher);
}

/* Opens all that is needed, so that a mistake in the options is told of before any reading. */
static int prepare(struct threads_view *view)
{
	struct cli *cli = view->cli;
	int status = cli_open_table(cli, total_views[view->by].columns,
				    total_views[view->by].column_count);

	table_free(cli->table);
	cli->table = NULL;

	view->totals.selection = &cli->selection;
	if (!status)
		status = totals_attach(&view->totals, cli->trace, &cli->error);
	if (!status && cli->view.follow) {
		trace_forget_threads(cli->trace, &(struct sweep_handlers){
							 .user = view, .release = fold_thread });
		status = refresher_attach(&view->refresher);
	}
	return status;
}

static int run(struct cli *cli)
{
	struct threads_view view = { .cli = cli,
				     .refresher = { .cli = cli, .show = show, .user = &view } };
	int status = read_options(&view);

	if (!status && cli_given(cli, "every") && !cli->view.follow)
		return load_run(cli);
	if (!status)
		status = prepare(&view);
	if (!status) {
		/* Even after an error, what came before it is shown. */
		int processed = cli_process(cli);

		status = refresher_finish(&view.refresher);
		status = processed ? processed : status;
	}
	totals_free(&view.totals);
	return status;
}

static const struct cli_option options[] = {
	{ "by", "WHAT", "rows by thread (the default), space, name, cpu or irq", false },
	{ "every", "TIME", "load in each such step; with --follow, when to refresh", false },
	{ 0 },
};

const struct command threads_command = {
	.name = "threads",
	.summary = "totals for each thread, CPU and interrupt",
	.help = "Sums up each thread's runs, waits and delays from ready to running. `share` is a\n"
		"percentage of all the measured time of all CPUs, in the window that every ring\n"
		"covers. The table gives interrupts a line of their own; CSV and JSON count them\n"
		"in the thread that they interrupted. Times are clipped to --since and --until.\n"
		"With --follow, `recent` is the share since the last refresh.\n",
	.example = "tbuf threads trace.tb --sort -ready_max --limit 5\n"
		   "tbuf threads trace.tb --by irq --format csv\n"
		   "tbuf threads trace.tb --every 10ms --by cpu\n",
	.takes = TAKES_TABLE | TAKES_SELECTION | TAKES_FOLLOW,
	.options = options,
	.columns = thread_total_columns,
	.column_count = THREAD_TOTAL_COLUMNS,
	.run = run,
};
