/* tbuf timeline: a lane for each CPU and thread, in the terminal or as SVG. */
#include "reader/cli/commands/timeline.h"

#include <strings.h>

#include "reader/os/file.h"
#include "reader/os/terminal.h"
#include "reader/view/timeline/draw.h"

#define DEFAULT_LANES 24
#define MOST_LANES 2000
#define DEFAULT_WIDTH 100
#define LEAST_WIDTH 40
#define MOST_WIDTH 2000

static bool wants_svg(const struct cli *cli)
{
	const char *ending = cli->output_path ? strrchr(cli->output_path, '.') : NULL;

	return cli_given(cli, "svg") || (ending && !strcasecmp(ending, ".svg"));
}

static int choose_size(struct cli *cli, struct lanes_request *request, size_t *picture_columns)
{
	uint64_t lanes = DEFAULT_LANES;
	uint64_t width = DEFAULT_WIDTH;
	unsigned int columns = terminal_size(cli->out->fd).columns;
	int status;

	if (wants_svg(cli) && cli_given(cli, "width"))
		return cli_usage(cli, "--width does not apply to SVG, which scales");
	if (!wants_svg(cli) && cli_given(cli, "title"))
		return cli_usage(cli, "--title applies only to SVG");
	if (columns >= LEAST_WIDTH)
		width = columns;

	status = cli_number(cli, "lanes", 0, MOST_LANES, &lanes);
	if (!status)
		status = cli_number(cli, "width", LEAST_WIDTH, MOST_WIDTH, &width);
	*request = lanes_request_for(&cli->selection, (size_t)lanes);
	*picture_columns = wants_svg(cli) ? SVG_COLUMNS : (size_t)width - LANE_LABEL_WIDTH;
	return status;
}

static int choose_window(struct cli *cli, struct lanes_request *request)
{
	const struct tb_trace_info *info = tb_trace_info(cli->trace);
	uint64_t since = selection_since(&cli->selection, info->first_ns);
	uint64_t until = selection_until(&cli->selection, info->first_ns);

	request->window =
		(struct time_range){ later(since, info->first_ns), earlier(until, info->last_ns) };
	if (request->window.from_ns <= request->window.until_ns)
		return TB_OK;
	return cli_usage(cli, "that time lies outside the trace, which lasts %s from @%s",
			 duration_text(info->last_ns - info->first_ns).text,
			 exact_duration_text(info->first_ns).text);
}

static bool has_threads(const struct timeline *timeline)
{
	for (size_t i = 0; i < timeline->lanes.count; i++)
		if (timeline->lanes.items[i]->thread)
			return true;
	return timeline->left_out[LANE_THREAD];
}

static int draw(struct cli *cli, const struct timeline_store *store, struct lanes_request *request,
		size_t columns)
{
	const char *title = cli_value(cli, "title");
	struct raster raster;
	int status = choose_window(cli, request);

	if (status)
		return status;
	raster_make(&raster, cli->trace, store, request, columns);
	if (wants_svg(cli))
		timeline_write_svg(&raster, title ? title : base_name(cli->source), cli->out);
	else
		timeline_write_text(&raster, cli->out);

	if (!has_threads(&raster.timeline))
		cli_warn("no thread%s is seen to run or wait in that time",
			 cli->selection.threads.count ? " that --thread matches" : "");
	raster_free(&raster);
	return TB_OK;
}

static int draw_nothing(struct cli *cli)
{
	if (wants_svg(cli))
		return error_set(&cli->error, TB_E_INPUT, "%s: 0 events, so there is no picture",
				 cli->source);
	writer_text(cli->out, "0 events\n");
	return TB_OK;
}

int cli_read_timeline(struct cli *cli, bool detailed, struct timeline_store **store)
{
	int status = cli_open(cli, 0);

	if (!status)
		status = timeline_store_new(cli->trace, &cli->selection, detailed, store,
					    &cli->error);
	if (!status)
		timeline_store_use_index(*store, cli_given(cli, "exact")   ? GRAIN_EXACT
						 : cli_given(cli, "rough") ? GRAIN_ROUGH
									   : GRAIN_FINE);
	if (!status)
		status = cli_process(cli);
	return status ? status : timeline_store_status(*store, &cli->error);
}

static int run(struct cli *cli)
{
	struct timeline_store *store = NULL;
	struct lanes_request request;
	size_t columns = 0;
	int status = cli_open_output(cli);

	if (!status)
		status = choose_size(cli, &request, &columns);
	if (!status)
		status = cli_read_timeline(cli, false, &store);
	if (!status)
		status = tb_trace_info(cli->trace)->first_ns == TB_UNKNOWN
				 ? draw_nothing(cli)
				 : draw(cli, store, &request, columns);
	timeline_store_free(store);
	return status;
}

static const struct cli_option options[] = {
	{ "lanes", "N", "lanes for so many threads, the busiest; 24 by default", false },
	{ "width", "N", "characters in a line; by default the terminal's", false },
	{ "svg", NULL, "draw SVG, as -o FILE.svg does", false },
	{ "title", "TEXT", "the picture's title", false },
	{ 0 },
};

const struct command timeline_command = {
	.name = "timeline",
	.summary = "lanes and plots over time, in the terminal or as SVG",
	.help = "Draws who ran, who was ready and who waited, with interrupts, spans and gaps,\n"
		"and plots values, queues and heaps. Threads are in the order of their\n"
		"priorities. The picture also shows wake-ups and locks.\n",
	.example = "tbuf timeline trace.tb --since 10ms --until 25ms\n"
		   "tbuf timeline trace.tb --cpu 0 -o schedule.svg\n",
	.takes = TAKES_SELECTION | TAKES_OUTPUT,
	.options = options,
	.run = run,
};
