/* tbuf profile: where the time went, by function. */
#include "reader/cli/commands/profile.h"

#include "reader/cli/command.h"
#include <inttypes.h>

#include "reader/analysis/call_selection.h"
#include "reader/trace/trace.h"

static const struct cli_option options[] = {
	{ "callers", "FUNCTION", "who called it: a name, or an id", false },
	{ "tree", NULL, "every path of calls", false },
	{ "frames", NULL, "the frames, slowest first", false },
	{ "frame", "NAME:N", "only the calls that returned in that frame", false },
	{ "by-thread", NULL, "keep the threads apart", false },
	{ 0 },
};

static int choose_view(struct cli *cli, struct profile_options *wanted,
		       const struct profile_view **view)
{
	*wanted = (struct profile_options){
		.by_thread = cli_given(cli, "by-thread"),
		.callers = cli_given(cli, "callers"),
		.tree = cli_given(cli, "tree"),
		.frames = cli_given(cli, "frames"),
	};
	*view = wanted->callers	 ? &callers_view
		: wanted->tree	 ? &tree_view
		: wanted->frames ? &frames_view
				 : &functions_view;

	if (wanted->callers + wanted->tree + wanted->frames > 1)
		return cli_usage(cli, "give only one of --callers, --tree and --frames");
	if (wanted->frames && (wanted->by_thread || cli_given(cli, "frame")))
		return cli_usage(
			cli,
			"--frames lists all frames, over all threads; leave out --frame and --by-thread");
	if (wanted->tree && cli->view.sort)
		return cli_usage(cli,
				 "--sort would take the tree apart; it shows the longest first");
	return TB_OK;
}

/* The name may itself hold colons. */
static int choose_frame(struct cli *cli, struct profile_options *wanted, char *name, size_t size)
{
	const char *frame = cli_value(cli, "frame");
	const char *colon = frame ? strrchr(frame, ':') : NULL;
	struct text text = text_in(name, size);

	if (!frame)
		return TB_OK;
	if (!colon || !parse_number(colon + 1, &wanted->frame_number) || !wanted->frame_number)
		return cli_usage(cli, "--frame takes NAME:N, with N from 1, not \"%s\"", frame);

	text_bytes(&text, frame, (size_t)(colon - frame));
	wanted->frame_name = text_string(&text);
	return TB_OK;
}

/* The table is opened last, so a wrong column or filter is looked for before the trace is read. */
static int open_source(struct cli *cli, const struct profile_view *view)
{
	struct table *trial;
	int status;

	if (!cli->view.sort)
		cli->view.sort = view->sort;
	status = table_new(view->columns, view->column_count, &cli->view, &trial, &cli->error);
	if (status)
		return status;
	table_free(trial);
	status = cli_open(cli, 0);
	return status ? status : cli_open_output(cli);
}

static bool has_unfinished_maximum(struct tb_profile *profile)
{
	for (uint32_t id = 0; id < profile->rows.count; id++)
		if (tb_profile_figures(profile, id, TB_FRAME_TOTAL)->max_unfinished)
			return true;
	return false;
}

/* `columns` outlives the table. */
static int open_table(struct cli *cli, const struct profile_view *view, struct tb_profile *profile)
{
	static struct column columns[FUNCTION_COLUMN_COUNT];

	memcpy(columns, view->columns, view->column_count * sizeof(columns[0]));
	if (profile->options.by_thread)
		columns[PROFILE_THREAD].flags = columns[PROFILE_THREAD_NAME].flags = 0;
	if (view == &functions_view && has_unfinished_maximum(profile))
		columns[PROFILE_MAX_UNFINISHED].flags = 0;
	return cli_open_table(cli, columns, view->column_count);
}

static void tell_of_incomplete(const struct calls_summary *summary)
{
	if (summary->unwound)
		cli_note("calls that were skipped, as by longjmp: %" PRIu64
			 "; each ends where that came to light",
			 summary->unwound);
	if (summary->cut)
		cli_note("calls whose return is not in the trace: %" PRIu64
			 "; each counts for as long as it is known to have lasted",
			 summary->cut);
}

static int check_result(struct cli *cli, struct tb_profile *profile)
{
	struct tb_error absent;

	if (profile->options.frame_name && !profile->found_frame)
		return cli_usage(cli, "%s has no frame %s; --frames lists them", cli->source,
				 cli_value(cli, "frame"));

	/* A trace with no function events is no error, and gives an empty table. */
	if (!profile->options.frames && calls_found(profile->calls, &absent))
		cli_note("%s", absent.message);
	tell_of_incomplete(calls_summary(profile->calls));
	return TB_OK;
}

static int run(struct cli *cli)
{
	struct call_selection selection = { .selection = &cli->selection };
	char frame_name[TB_STRING_MAX + 1];
	const struct profile_view *view;
	struct profile_options wanted;
	struct tb_profile *profile;
	int status = choose_view(cli, &wanted, &view);

	if (!status)
		status = choose_frame(cli, &wanted, frame_name, sizeof(frame_name));
	if (!status)
		status = open_source(cli, view);
	if (status)
		return status;

	cli->loss.counts_wrap = true;
	selection.trace = cli->trace;
	select_calls(&wanted, &selection);
	status = profile_request(cli->trace, &wanted, &profile, &cli->error);
	if (!status && !wanted.by_thread)
		cli_forget_threads(cli, (struct thread_holders){ .calls = profile->calls });
	if (!status)
		status = cli_process(cli);
	if (!status)
		status = check_result(cli, profile);
	if (!status)
		status = open_table(cli, view, profile);
	return status ? status : view->show(cli, profile);
}

const struct command profile_command = {
	.name = "profile",
	.summary = "calls and times for each function",
	.help = "A row for each function, with the most time of its own first. total is with\n"
		"children, self without, and cpu is total less the time switched out or\n"
		"interrupted. Under recursion every call counts, and total counts once.\n"
		"--since and --until count the part of each call that lies between them.\n",
	.example = "cc -g -finstrument-functions app.c $(pkg-config --cflags --libs tbuf) -o app\n"
		   "TBUF_BUFFER=app.tbuf  ./app\n"
		   "tbuf profile app.tbuf --limit 10\n",
	.takes = TAKES_TABLE | TAKES_SELECTION | TAKES_FOLLOW,
	.options = options,
	.columns = function_columns,
	.column_count = FUNCTION_COLUMN_COUNT,
	.run = run,
};
