/* The commands that only the page gives, and the first of them: a window's lanes. */
#include "reader/cli/commands/page/page.h"
#include "reader/cli/commands/timeline.h"
#include "reader/cli/index/indexer.h"
#include "reader/web/lanes_json.h"

#define MOST_THREAD_LANES 400u
#define MOST_SAVED_LANES 2000u /* a report has one window for all times */

static void write_lanes(struct cli *cli, const struct timeline_store *store)
{
	const struct tb_trace_info *info = tb_trace_info(cli->trace);
	bool exact = cli_given(cli, "exact");
	struct lanes_request request =
		lanes_request_for(&cli->selection, exact ? MOST_SAVED_LANES : MOST_THREAD_LANES);
	uint64_t until_ns = selection_until(&cli->selection, info->first_ns);
	struct timeline timeline;

	/* The page nests these in their threads' lanes. */
	request.most[LANE_SPAN] = request.most[LANE_REQUEST] = 0;
	request.detailed = true;
	request.exact = exact;
	request.window.until_ns = later(earlier(until_ns, info->last_ns), info->first_ns);
	request.window.from_ns =
		earlier(later(selection_since(&cli->selection, info->first_ns), info->first_ns),
			request.window.until_ns);

	timeline_make(&timeline, cli->trace, store, &request);
	lanes_write_json(cli->out, &timeline);
	timeline_free(&timeline);
}

/* A trace with no events has no answer. */
static int run_lanes(struct cli *cli)
{
	struct timeline_store *store = NULL;
	int status = cli_open_output(cli);

	if (!status)
		status = cli_read_timeline(cli, true, &store);
	if (!status && tb_trace_info(cli->trace)->first_ns != TB_UNKNOWN)
		write_lanes(cli, store);
	timeline_store_free(store);
	return status;
}

static const struct command lanes_command = {
	.name = "lanes",
	.takes = TAKES_TIMES,
	.options = (const struct cli_option[]){ { .name = "exact" }, { .name = "rough" }, { 0 } },
	.run = run_lanes,
};

const struct command *const page_commands[] = { &lanes_command, &explain_command, &index_command,
						NULL };
