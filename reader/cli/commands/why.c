/* tbuf why: chooses one delay, and says where its time went. */
#include <inttypes.h>

#include "reader/cli/command.h"
#include "reader/view/breakdown_rows.h"
#include "reader/view/explanation.h"
#include "reader/view/sentence.h"

struct inquiry {
	struct cli *cli;
	struct moment at;
	bool with_wait;
	struct history history;

	struct dispatch dispatch; /* the worst so far, if the account has been chosen */
	struct breakdown breakdown;
	uint64_t unknown_delays;
	uint64_t gaps;
};

static uint64_t start_of(const struct inquiry *inquiry, const struct dispatch *dispatch)
{
	return inquiry->with_wait && dispatch->left.time_ns != TB_UNKNOWN ? dispatch->left.time_ns
									  : dispatch->ready_ns;
}

static bool is_wanted(const struct inquiry *inquiry, const struct dispatch *dispatch)
{
	const struct selection *selection = &inquiry->cli->selection;
	uint64_t first_ns = tb_trace_info(inquiry->cli->trace)->first_ns;
	uint64_t at_ns = moment_ns(inquiry->at, first_ns);

	if (inquiry->at.given && (at_ns < start_of(inquiry, dispatch) || at_ns > dispatch->in_ns))
		return false;
	return selection_has_cpu(selection, dispatch->cpu) &&
	       dispatch->in_ns >= selection_since(selection, first_ns) &&
	       (dispatch->open ? start_of(inquiry, dispatch) : dispatch->in_ns) <=
		       selection_until(selection, first_ns) &&
	       selection_has_thread(selection, dispatch->thread->id, dispatch->name);
}

static bool is_worse(const struct inquiry *inquiry, const struct dispatch *dispatch)
{
	return !inquiry->breakdown.chosen ||
	       dispatch_delay_ns(dispatch) > dispatch_delay_ns(&inquiry->dispatch);
}

static void choose(struct inquiry *inquiry, const struct dispatch *dispatch)
{
	struct window window =
		history_window(&inquiry->history, dispatch->thread, start_of(inquiry, dispatch));

	inquiry->dispatch = *dispatch;
	window.until_ns = dispatch->in_ns;
	breakdown_choose(&inquiry->breakdown, window);
}

static enum tb_next consider(void *user, const void *record)
{
	struct inquiry *inquiry = user;
	const struct dispatch *dispatch = history_arrival(&inquiry->history, record);

	if (dispatch && dispatch->ready_ns == TB_UNKNOWN)
		inquiry->unknown_delays += is_wanted(inquiry, dispatch);
	else if (dispatch && is_worse(inquiry, dispatch) && is_wanted(inquiry, dispatch))
		choose(inquiry, dispatch);
	return TB_CONTINUE;
}

static enum tb_next consider_cut_delay(void *user, const void *slice)
{
	struct inquiry *inquiry = user;
	struct window window;
	struct dispatch dispatch;

	if (history_cut_dispatch(&inquiry->history, slice, &dispatch, &window) &&
	    is_worse(inquiry, &dispatch) && is_wanted(inquiry, &dispatch))
		choose(inquiry, &dispatch);
	return TB_CONTINUE;
}

static enum tb_next count_gap(void *user, const struct tb_gap *gap)
{
	struct inquiry *inquiry = user;
	const struct selection *selection = &inquiry->cli->selection;
	uint64_t first_ns = cli_first_ns(inquiry->cli, gap->time_ns);
	const struct scope scope = { selection_since(selection, first_ns),
				     selection_until(selection, first_ns) };

	inquiry->gaps += (gap->classes & TB_CLASS_SCHED) && scope_meets_gap(&scope, gap);
	return TB_CONTINUE;
}

static void settle(void *user)
{
	struct inquiry *inquiry = user;

	breakdown_settle(&inquiry->breakdown, &inquiry->history);
}

/* A delay that the trace ends in is the worst as soon as it has outlasted the others. */
static void consider_open_delays(struct inquiry *inquiry)
{
	const struct tb_thread *thread;
	struct window window;
	struct dispatch dispatch;

	for (uint32_t i = 0; (thread = trace_thread_at(inquiry->cli->trace, i)); i++)
		if (history_open_dispatch(&inquiry->history, thread, &dispatch, &window) &&
		    (!dispatch.waiting || inquiry->with_wait) && is_worse(inquiry, &dispatch) &&
		    is_wanted(inquiry, &dispatch))
			choose(inquiry, &dispatch);
}

static int nothing_found(const struct inquiry *inquiry)
{
	struct cli *cli = inquiry->cli;
	const char *whose = cli->selection.threads.count ? " of such a thread" : "";

	if (trace_meta(cli->trace)->timeless)
		return error_set(&cli->error, TB_E_NO_DATA,
				 "%s: its durations are unknown; if its TSC runs, give the rate "
				 "with --tsc-hz",
				 cli->source);
	if (inquiry->at.given)
		return error_set(
			&cli->error, TB_E_NO_DATA,
			"%s: no known delay%s covers that time; `tbuf switches` lists them",
			cli->source, whose);
	if (inquiry->unknown_delays)
		return error_set(&cli->error, TB_E_NO_DATA,
				 "%s: no delay%s is known, for want of ready events or because of "
				 "gaps; see `tbuf info`",
				 cli->source, whose);
	if (cli->selection.cpus.count || selection_is_timed(&cli->selection))
		return error_set(&cli->error, TB_E_NO_DATA,
				 "%s: no delay%s ends on those CPUs and in that time; `tbuf "
				 "switches` lists them",
				 cli->source, whose);
	return error_set(&cli->error, TB_E_NO_DATA,
			 "%s: the trace shows no delay%s; `tbuf threads` lists those that ran",
			 cli->source, whose);
}

static int tell(struct inquiry *inquiry)
{
	struct cli *cli = inquiry->cli;
	bool for_people = cli->view.format == FORMAT_TABLE;
	int status;

	if (!inquiry->at.given && (inquiry->gaps || inquiry->unknown_delays))
		cli_warn("a worse delay may be hidden (delays of unknown length: %" PRIu64
			 "; gaps: %" PRIu64 ")",
			 inquiry->unknown_delays, inquiry->gaps);
	if (inquiry->with_wait && inquiry->dispatch.left.time_ns == TB_UNKNOWN)
		cli_warn("the trace does not show when the wait before this delay began");

	if (for_people) {
		explain_delay(cli->out, cli->trace, &inquiry->dispatch);
		explain_breakdown(cli->out, cli->trace, &inquiry->breakdown);
		if (!inquiry->history.has_irqs)
			writer_text(cli->out,
				    "The trace does not time interrupts, so any that came "
				    "count as what they interrupted.\n");
		writer_char(cli->out, '\n');
	}
	breakdown_rows(&inquiry->breakdown, inquiry->dispatch.open, cli->trace, cli->table);
	status = cli_end_table(cli);
	if (!status && for_people) {
		writer_char(cli->out, '\n');
		explain_commands(cli->out, cli->trace, &inquiry->breakdown.window);
	}
	return status;
}

static int inquire(struct inquiry *inquiry)
{
	const struct tb_consumer consumer = { .user = inquiry,
					      .event = consider,
					      .gap = count_gap };
	const struct slice_handlers slices = { .user = inquiry, .wait = consider_cut_delay };
	struct cli *cli = inquiry->cli;
	int status = history_attach(&inquiry->history, cli->trace, &cli->error);

	if (!status)
		status = trace_on_slices(cli->trace, &slices, &cli->error);
	if (!status)
		status = cli_consume(cli, TB_STREAM_ENTRIES, &consumer);
	if (!status)
		status = cli_process(cli);
	if (!status)
		status = history_status(&inquiry->history, &cli->error);
	if (status)
		return status;

	consider_open_delays(inquiry);
	settle(inquiry);
	status = history_status(&inquiry->history, &cli->error);
	if (status)
		return status;
	return inquiry->breakdown.chosen ? tell(inquiry) : nothing_found(inquiry);
}

static int run(struct cli *cli)
{
	struct inquiry inquiry = { .cli = cli,
				   .with_wait = cli_given(cli, "with-wait"),
				   .history = { .ageing = settle, .user = &inquiry } };
	int status = cli_moment(cli, "at", &inquiry.at);

	/* The selection chooses the delay, and all of its rows are shown. */
	cli->view.selection = NULL;
	if (!status)
		status = cli_open_rows(cli, breakdown_columns, BREAKDOWN_COLUMNS,
				       inquiry.with_wait ? BREAKDOWN_READABLE : DELAY_READABLE);
	if (!status)
		status = inquire(&inquiry);
	breakdown_free(&inquiry.breakdown);
	history_free(&inquiry.history);
	return status;
}

static const struct cli_option options[] = {
	{ "at", "TIME", "the delay under way at 1.5ms, or at @538.2s", false },
	{ "with-wait", NULL, "explain the wait before it too, through its readiers", false },
	{ 0 },
};

const struct command why_command = {
	.name = "why",
	.summary = "why a thread was late",
	.help = "Takes the worst delay from ready to running, and splits it by what held the CPU\n"
		"on which the thread next ran. The rows add up to the delay exactly.\n",
	.example = "tbuf why trace.tb\n"
		   "tbuf why trace.tb --thread high --at 25ms --with-wait\n",
	.takes = TAKES_FORMAT | TAKES_COLUMNS | TAKES_OUTPUT | TAKES_SELECTION | TAKES_FOLLOW,
	.options = options,
	.columns = breakdown_columns,
	.column_count = BREAKDOWN_COLUMNS,
	.run = run,
};
