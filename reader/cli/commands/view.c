/* tbuf view: the browser, with the rows of `threads` and `profile` for two of its tabs. */
#include "reader/cli/commands/profile.h"
#include "reader/cli/field_names.h"
#include "reader/cli/progress_bar.h"
#include "reader/cli/signals.h"
#include "reader/os/file.h"
#include "reader/tui/browser.h"
#include "reader/tui/screen.h"
#include "reader/view/entry_rows.h"
#include "reader/view/total_rows.h"

struct browser_view {
	struct cli *cli;
	struct totals totals;
	struct tb_profile *profile;
};

/* The most useful columns come within the first 80 characters. */
static const char *const thread_columns_shown[] = {
	"name",	    "thread",	"share",       "run", "ready_p99", "ready_max", "max_at",
	"switches", "priority", "preemptions", "irq", "waited",	   NULL
};
static const char *const function_columns_shown[] = { "calls",	"total", "self",     "cpu",
						      "median", "max",	 "function", NULL };

static enum tb_next add_row(void *table, const union cell *row)
{
	return table_add(table, row);
}

static int fill_threads(void *user, struct table *table, bool ended, struct tb_error *error)
{
	const struct browser_view *view = user;

	(void)ended;
	(void)error;
	total_views[TOTALS_BY_THREAD].rows(&view->totals, add_row, table);
	return TB_OK;
}

static int fill_profile(void *user, struct table *table, bool ended, struct tb_error *error)
{
	struct browser_view *view = user;
	uint32_t count;
	int status;

	if (!ended)
		return error_set(error, TB_E_USAGE, "the profile comes once the source has ended");
	status = tb_profile_count(view->profile, &count, error);
	if (status)
		return status;

	view->cli->table = table;
	status = functions_view.show(view->cli, view->profile);
	view->cli->table = NULL;
	return status;
}

static int choose_tab(struct cli *cli, enum tab_id *tab)
{
	const char *name = cli_value(cli, "tab");

	while (name && *tab < TABS && strcmp(name, tab_names[*tab]))
		++*tab;
	if (*tab < TABS)
		return TB_OK;
	return cli_usage(
		cli,
		"--tab takes entries, switches, ready, threads, profile or timeline, and not \"%s\"",
		name);
}

/* Every error in the options is reported before the screen is taken over. */
static int read_options(struct cli *cli, struct browser_options *options)
{
	struct table *table = NULL;
	int status = choose_tab(cli, &options->tab);

	if (!status)
		status = cli_moment(cli, "at", &options->at);
	if (!status)
		status = table_new(entry_columns, ENTRY_COLUMNS, &cli->view, &table, &cli->error);
	table_free(table);
	if (!status)
		status = screen_check(&cli->error);
	if (!status)
		status = cli_open_output(cli);

	options->title = base_name(cli->source);
	options->where = cli->view.where;
	options->all = cli_given(cli, "all");
	options->follow = cli->view.follow;
	options->write = cli_given(cli, "write");
	options->colour = !status && cli->out->colour;
	return status;
}

/* Warnings would write over the screen, so they wait. */
static int browse_quietly(struct cli *cli, const struct browser_options *options)
{
	size_t told = 0;
	int status;

	while (tb_trace_warning(cli->trace, told))
		told++;
	cli->quiet = true;
	progress_bar_stop();
	signals_stop_trace(NULL);

	status = browse(cli->trace, options, &cli->error);
	for (; tb_trace_warning(cli->trace, told); told++)
		cli_warn("%s", tb_trace_warning(cli->trace, told));
	return status;
}

static int run(struct cli *cli)
{
	const struct total_view *threads = &total_views[TOTALS_BY_THREAD];
	static struct field_columns fields; /* the spent filter uses it after this returns */
	struct browser_view view = { .cli = cli };
	struct browser_options options = {
		.threads = { threads->columns, threads->column_count, threads->order,
			     thread_columns_shown, "thread", fill_threads, &view },
		.profile = { functions_view.columns, functions_view.column_count,
			     functions_view.sort, function_columns_shown, "function", fill_profile,
			     &view },
	};
	int status;

	field_columns_init(&fields, entry_columns, ENTRY_COLUMNS);
	cli->view.set = &fields.set;
	status = read_options(cli, &options);
	if (!status)
		status = cli_open(cli, options.write ? TB_OPEN_WRITE : 0);
	if (!status)
		status = check_field_names(cli, &fields);
	if (status >= 0)
		status = totals_attach(&view.totals, cli->trace, &cli->error);
	if (!status)
		status = tb_profile_request(cli->trace, 0, &view.profile, &cli->error);
	if (!status)
		status = browse_quietly(cli, &options);
	totals_free(&view.totals);
	return status;
}

static const struct cli_option options[] = {
	{ "at", "TIME", "start at 1.5ms after the first event, or at @538.2s", false },
	{ "tab", "NAME", "start in that tab, such as switches or timeline", false },
	{ "all", NULL, "show hidden entries too", false },
	{ "write", NULL, "let hiding mark the source, and not just this view", false },
	{ 0 },
};

const struct command view_command = {
	.name = "view",
	.summary = "browse a trace in the terminal",
	.help = "Browses a trace: entries, switches, ready events, threads, the profile and the\n"
		"timeline, tied together by the cursor's time. ? lists the keys, and q leaves.\n"
		"--where is the first filter of the entries.\n",
	.example = "tbuf view trace.tb --at 25ms --tab timeline\n"
		   "tbuf view kernel.tbuf --follow\n",
	.takes = TAKES_WHERE | TAKES_FOLLOW,
	.options = options,
	.columns = entry_columns,
	.column_count = ENTRY_COLUMNS,
	.run = run,
};
