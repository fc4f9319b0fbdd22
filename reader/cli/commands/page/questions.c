/* The two commands that only the page gives: a window's lanes, and the causes of delays. */
#include "reader/analysis/why/worst_delay.h"
#include "reader/cli/commands/page/page.h"
#include "reader/cli/commands/timeline.h"
#include "reader/cli/index/indexer.h"
#include "reader/web/causes_json.h"
#include "reader/web/lanes_json.h"

#define MOST_THREAD_LANES 400u

static void write_lanes(struct cli *cli, const struct timeline_store *store)
{
	const struct tb_trace_info *info = tb_trace_info(cli->trace);
	struct lanes_request request = lanes_request_for(&cli->selection, MOST_THREAD_LANES);
	uint64_t until_ns = selection_until(&cli->selection, info->first_ns);
	struct timeline timeline;

	/* The page nests these in their threads' lanes. */
	request.most[LANE_SPAN] = request.most[LANE_REQUEST] = 0;
	request.detailed = true;
	request.exact = cli_given(cli, "exact");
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

struct explainer {
	struct worst_delay delays;
	struct cli *cli;
	uint64_t count;
};

/* With the wait before it, if it has one, and then the delay alone. */
static void write_causes(struct worst_delay *delays)
{
	struct explainer *explainer = (struct explainer *)delays;
	const struct dispatch *dispatch = &delays->dispatch;
	struct window window = delays->breakdown.window;
	struct cli *cli = explainer->cli;

	if (cli->view.limit && explainer->count++ >= cli->view.limit)
		return;
	if (window.from_ns < dispatch->ready_ns) {
		breakdown_settle(&delays->breakdown, &delays->history);
		causes_write_json(cli->out, cli->trace, dispatch, &delays->breakdown, true);
	}
	if (dispatch->waiting)
		return;

	window.from_ns = dispatch->ready_ns;
	breakdown_choose(&delays->breakdown, window);
	breakdown_settle(&delays->breakdown, &delays->history);
	causes_write_json(cli->out, cli->trace, dispatch, &delays->breakdown, false);
}

static int run_explain(struct cli *cli)
{
	struct explainer explainer = {
		.delays = { .selection = &cli->selection, .with_wait = true, .each = write_causes },
		.cli = cli,
	};
	int status = cli_moment(cli, "at", &explainer.delays.at);

	if (!status)
		status = cli_open_output(cli);
	if (!status)
		status = cli_open(cli, 0);
	if (!status)
		status = worst_delay_attach(&explainer.delays, cli->trace, &cli->error);
	if (!status)
		status = cli_process(cli);
	if (!status)
		status = worst_delay_finish(&explainer.delays, &cli->error);
	worst_delay_free(&explainer.delays);
	return status;
}

static const struct command lanes_command = {
	.name = "lanes",
	.takes = TAKES_TIMES,
	.options = (const struct cli_option[]){ { .name = "exact" }, { 0 } },
	.run = run_lanes,
};

static const struct command explain_command = {
	.name = "explain",
	.takes = TAKES_SELECTION | TAKES_LIMIT,
	.options = (const struct cli_option[]){ { .name = "at", .value = "TIME" }, { 0 } },
	.run = run_explain,
};

const struct command *const page_commands[] = { &lanes_command, &explain_command, &index_command,
						NULL };
