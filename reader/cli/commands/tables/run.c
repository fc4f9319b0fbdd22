/* Running a table of intervals: its sums, its --each or its --histogram, once or refreshed. */
#include "reader/cli/commands/tables/run.h"

#include <stdlib.h>

#include "reader/cli/commands.h"
#include "reader/cli/commands/tables/deadlines.h"
#include "reader/cli/refresh.h"
#include "reader/event/names.h"
#include "reader/trace/seek.h"
#include "reader/view/sentence.h"
#include "reader/view/tables/histograms.h"

#define COLUMN_LIST_BYTES 1024

enum table_mode {
	MODE_SUMS,
	MODE_EACH,
	MODE_HISTOGRAM,
};

struct table_run {
	struct cli *cli;
	const struct interval_table *table;
	enum table_mode mode;
	bool all_sections; /* the command's other tables follow the first */
	bool has_any;
	bool is_full;
	struct selection names;
	struct given_deadlines deadlines;
	struct refresher refresher;

	struct intervals intervals;
	struct subject_sums summary;
	struct subject_sums *target; /* that, or a copy of it which takes what is still open */
	struct subject_histograms histograms;
	struct column columns[MAX_COLUMNS]; /* of cli->table */
	char readable[COLUMN_LIST_BYTES];
	uint64_t used;
};

/* Taking intervals */

static void take_each(struct table_run *run, const struct interval *interval)
{
	struct table *table = run->cli->table;
	struct figure_row row;

	if (run->is_full ||
	    !interval_table_each(run->table, &run->intervals, interval, run->used, &row))
		return;
	run->has_any = true;
	if (run->mode == MODE_EACH)
		run->is_full = table_add(table, row.cells) == TB_STOP;
	else if (table_selects(table, row.cells))
		histograms_add(&run->histograms, interval);
	if (run->is_full)
		tb_trace_stop(run->cli->trace);
}

static void take(void *user, const struct interval *interval)
{
	struct table_run *run = user;

	if (run->names.threads.count &&
	    !selection_has_thread(&run->names, interval->subject.id, interval->subject.name))
		return;
	if (run->mode == MODE_SUMS)
		subject_sums_take(run->target, interval);
	else
		take_each(run, interval);
}

/* Showing sums */

static enum tb_next add_row(void *table, const union cell *row)
{
	return table_add(table, row);
}

/* --where, --sort, --limit and --columns are for the chosen table alone. */
static int show_section(struct table_run *run, const struct interval_table *section)
{
	struct cli *cli = run->cli;
	struct table_options options = { 0 };
	struct column columns[MAX_COLUMNS];
	char buffer[COLUMN_LIST_BYTES];
	struct text readable = text_in(buffer, sizeof(buffer));
	struct table *table;
	int status;

	if (section == run->table)
		options = cli->view;
	options.follow = false;
	if (!options.sort)
		options.sort = section->order;
	if (!options.columns && options.format == FORMAT_TABLE) {
		interval_table_readable(section, run->target, &readable);
		options.columns = text_string(&readable);
	}

	status = table_new(columns, figure_columns(section->columns, columns), &options, &table,
			   &cli->error);
	if (status)
		return status;
	table_start(table, cli->out, cli->trace);
	interval_table_rows(section, run->target, add_row, table);
	status = table_finish(table, &cli->error);
	table_free(table);
	return status;
}

static void point_to_worst(const struct table_run *run)
{
	uint64_t at_ns = interval_table_worst_ns(run->table, run->target);
	char buffer[SENTENCE_BYTES];
	struct text text = text_in(buffer, sizeof(buffer));

	if (at_ns == TB_UNKNOWN || at_ns < run->intervals.first_ns || run->table->number)
		return;
	text_printf(&text, "To explain the longest %s: ", run->table->noun);
	sentence_command(&text, run->cli->trace, "why");
	text_add(&text, " --at ");
	sentence_time(&text, run->cli->trace, at_ns);
	writer_char(run->cli->out, '\n');
	sentence_line(run->cli->out, &text);
}

/* An empty table is left out where another has rows. */
static int show_sums(struct table_run *run)
{
	const struct cli *cli = run->cli;
	size_t shown = 0;
	int status = TB_OK;

	for (const struct interval_table *const *each = cli->command->tables; !status && *each;
	     each++) {
		if ((*each != run->table && !run->all_sections) ||
		    interval_table_is_empty(*each, run->target))
			continue;
		writer_text(cli->out, shown++ ? "\n" : "");
		status = show_section(run, *each);
	}
	run->has_any = shown;
	if (!shown)
		return show_section(run, run->table);
	if (!status && cli->view.format == FORMAT_TABLE && !cli->view.follow && !cli->view.where &&
	    !cli->view.columns && !cli->view.limit)
		point_to_worst(run);
	return status;
}

static int show(void *user, bool live)
{
	struct table_run *run = user;
	struct subject_sums copy;
	int status;

	if (live) {
		subject_sums_copy(&run->summary, &copy);
		run->target = &copy;
	}
	intervals_visit_open(&run->intervals);
	status = show_sums(run);
	if (live)
		subject_sums_free(&copy);
	run->target = &run->summary;
	return status;
}

/* Following */

static void pin(void *user, const struct tb_thread *stand_in)
{
	struct table_run *run = user;

	(void)stand_in;
	intervals_pin(&run->intervals);
	subject_sums_pin(&run->summary);
}

static bool release(void *user, const struct tb_thread *thread, const struct tb_thread *stand_in)
{
	struct table_run *run = user;

	/* Asking notes a match, so that --thread is not later reported as matching nothing. */
	selection_has_life(&run->cli->selection, thread);
	if (!intervals_release(&run->intervals, thread))
		return false;
	subject_sums_fold(&run->summary, thread, stand_in);
	return true;
}

static void swept(void *user)
{
	intervals_swept(&((struct table_run *)user)->intervals);
}

/* Starting and ending */

static int choose_table(struct table_run *run)
{
	struct cli *cli = run->cli;
	const struct interval_table *const *each = cli->command->tables;
	const char *by = cli_value(cli, "by");
	char buffer[COLUMN_LIST_BYTES];
	struct text names = text_in(buffer, sizeof(buffer));

	for (; by && *each && strcmp(by, (*each)->name) != 0; each++)
		text_printf(&names, "%s%s",
			    names.at == buffer ? ""
			    : each[1]	       ? ", "
					       : " or ",
			    (*each)->name);
	if (!*each)
		return cli_usage(cli, "--by takes %s, not \"%s\"", text_string(&names), by);
	run->table = *each;
	run->all_sections = !by && run->mode == MODE_SUMS && cli->view.format == FORMAT_TABLE &&
			    !cli->view.where && !cli->view.columns;
	return TB_OK;
}

static int read_options(struct table_run *run)
{
	static const char *const for_rows[] = { "each", "sort", "limit", "columns" };
	struct cli *cli = run->cli;
	const char *name;
	int status = TB_OK;

	run->mode = cli_given(cli, "histogram") ? MODE_HISTOGRAM
		    : cli_given(cli, "each")	? MODE_EACH
						: MODE_SUMS;
	for (size_t i = 0; run->mode == MODE_HISTOGRAM && i < COUNT_OF(for_rows); i++)
		if (cli_given(cli, for_rows[i]))
			return cli_usage(cli, "--%s does not apply to --histogram", for_rows[i]);
	if (cli_given(cli, "every") && (!cli->view.follow || run->mode != MODE_SUMS))
		return cli_usage(cli, "--every needs --follow, and neither --each nor --histogram");

	for (size_t cursor = 0; !status && (name = cli_next_value(cli, "name", &cursor));)
		status = *name ? selection_add_thread(&run->names, name, &cli->error)
			       : cli_usage(cli, "--name takes a name, a glob or an id");
	if (!status)
		status = deadlines_read(cli, &run->deadlines);
	return status ? status : choose_table(run);
}

/* Opens all that is needed, so that a mistake in the options is told of before any reading. */
static int open_table(struct table_run *run)
{
	struct text readable = text_in(run->readable, sizeof(run->readable));
	struct cli *cli = run->cli;
	int status;

	/* The mechanism applies the selection. */
	cli->view.selection = NULL;
	if (run->mode == MODE_SUMS) {
		status = cli_open_table(cli, run->columns,
					figure_columns(run->table->columns, run->columns));
		table_free(cli->table);
		cli->table = NULL;
		return status;
	}

	/* Intervals come as they end. */
	if (run->mode == MODE_EACH && !cli->view.follow && !cli->view.sort)
		cli->view.sort = "time_ns";
	interval_table_readable(run->table, NULL, &readable);
	status = cli_open_rows(cli, run->columns,
			       figure_columns(run->table->each_columns, run->columns),
			       text_string(&readable));
	if (!status && (run->mode == MODE_EACH || cli->view.where))
		run->used = table_used(cli->table);
	return status;
}

static struct time_range all_times(void *user, uint64_t first_ns)
{
	(void)user;
	(void)first_ns;
	return (struct time_range){ 0, UINT64_MAX };
}

/* Such a segment adds nothing to the table, and its checkpoint has what began in it. */
static bool ends_no_interval(void *intervals, struct index_reader *index,
			     const struct index_segment *segment)
{
	(void)index;
	return !(segment->ended >> REACH_INTERVALS & ((const struct intervals *)intervals)->kinds);
}

static int attach(struct table_run *run)
{
	struct cli *cli = run->cli;
	uint32_t kinds = run->table->kinds;
	int status;

	for (const struct interval_table *const *each = cli->command->tables; *each; each++)
		kinds |= run->all_sections ? (*each)->kinds : 0;
	if (run->mode == MODE_SUMS && !run->names.threads.count && !cli->view.follow)
		intervals_listen(&run->intervals, kinds, subject_sums_take, &run->summary);
	else
		intervals_listen(&run->intervals, kinds, take, run);

	run->intervals.selection = &cli->selection;
	run->intervals.deadline_of = run->deadlines.list.count ? deadlines_find : NULL;
	/* Whether a --deadline matches any thread is found from all the jobs. */
	run->intervals.may_skip = !run->deadlines.list.count;
	run->intervals.user = &run->deadlines;
	run->summary.intervals = &run->intervals;
	run->histograms.intervals = &run->intervals;
	run->histograms.table = run->table;
	run->target = &run->summary;
	status = intervals_attach(&run->intervals, cli->trace, &cli->error);
	if (selection_is_everything(&cli->selection) && !cli->view.follow)
		trace_set_window(cli->trace, (struct trace_window){ &run->intervals, all_times,
								    ends_no_interval });
	if (status || !cli->view.follow)
		return status;

	trace_forget_threads(cli->trace,
			     &(struct sweep_handlers){
				     .user = run, .pin = pin, .release = release, .swept = swept });
	return run->mode == MODE_SUMS ? refresher_attach(&run->refresher) : TB_OK;
}

static int finish(struct table_run *run)
{
	struct cli *cli = run->cli;

	if (run->mode == MODE_SUMS)
		return refresher_finish(&run->refresher);
	intervals_visit_open(&run->intervals);
	if (run->mode == MODE_EACH)
		return cli_end_table(cli);

	table_free(cli->table);
	cli->table = NULL;
	return histograms_write(&run->histograms, cli->view.format, cli->out, &cli->error);
}

static void warn_of_lacks(const struct table_run *run)
{
	const struct tb_header *header = &trace_meta(run->cli->trace)->header;
	const struct selection *names = &run->names;

	if (run->intervals.overflowed)
		cli_warn("too many were open at once, so the oldest are left out");
	if (run->summary.overflowed || run->histograms.overflowed)
		cli_warn("only the first %u names are kept; choose others with --name",
			 MOST_SUBJECTS);
	if (run->is_full)
		return;

	for (size_t i = 0; i < names->threads.count; i++)
		if (!names->threads.items[i].matched)
			cli_warn("--name \"%s\" matches nothing that was seen",
				 names->threads.items[i].glob);
	deadlines_warn(&run->deadlines);
	if (run->has_any || names->threads.count || !selection_is_everything(&run->cli->selection))
		return;
	if (header->magic[0] &&
	    !writer_classes(header,
			    interval_classes((enum interval_kind)__builtin_ctz(run->table->kinds))))
		cli_warn("the trace has nothing for this table, since its writer is older than %s",
			 run->table->calls);
	else
		cli_warn("the trace has nothing for this table, which needs %s", run->table->calls);
}

int tables_run(struct cli *cli)
{
	struct table_run run = { .cli = cli,
				 .refresher = { .cli = cli, .show = show, .user = &run } };
	int status = read_options(&run);

	if (!status)
		status = refresher_read_options(&run.refresher);
	if (!status)
		status = open_table(&run);
	if (!status)
		status = attach(&run);
	if (!status) {
		/* Even after an error, what came before it is shown. */
		int processed = cli_process(cli);

		status = finish(&run);
		status = processed ? processed : status;
	}
	if (!status)
		warn_of_lacks(&run);

	/* Its columns are about to go. */
	table_free(cli->table);
	cli->table = NULL;
	histograms_free(&run.histograms);
	subject_sums_free(&run.summary);
	intervals_free(&run.intervals);
	deadlines_free(&run.deadlines);
	selection_free(&run.names);
	return status;
}
