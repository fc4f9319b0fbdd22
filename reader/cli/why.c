/* tbuf why: chooses one delay, and says where its time went. */
#include <inttypes.h>

#include "reader/cli/command.h"
#include "reader/output/account_rows.h"
#include "reader/output/prose.h"
#include "reader/output/story.h"

struct inquiry {
	struct call *call;
	struct moment at;
	bool with_wait;
	struct history history;

	struct turn turn; /* the worst so far, if the account has been chosen */
	struct account account;
	uint64_t unknown_delays;
	uint64_t gaps;
};

static uint64_t start_of(const struct inquiry *inquiry, const struct turn *turn)
{
	return inquiry->with_wait && turn->left.time_ns != TB_UNKNOWN ? turn->left.time_ns
								      : turn->ready_ns;
}

static bool is_wanted(const struct inquiry *inquiry, const struct turn *turn)
{
	const struct selection *selection = &inquiry->call->selection;
	uint64_t first_ns = tb_trace_info(inquiry->call->trace)->first_ns;
	uint64_t at_ns = moment_ns(inquiry->at, first_ns);

	if (inquiry->at.given && (at_ns < start_of(inquiry, turn) || at_ns > turn->in_ns))
		return false;
	return selection_has_cpu(selection, turn->cpu) &&
	       turn->in_ns >= selection_since(selection, first_ns) &&
	       (turn->open ? start_of(inquiry, turn) : turn->in_ns) <=
		       selection_until(selection, first_ns) &&
	       selection_has_thread(selection, turn->thread->id, turn->name);
}

static bool is_worse(const struct inquiry *inquiry, const struct turn *turn)
{
	return !inquiry->account.chosen || turn_delay_ns(turn) > turn_delay_ns(&inquiry->turn);
}

static void choose(struct inquiry *inquiry, const struct turn *turn)
{
	struct window window =
		history_window(&inquiry->history, turn->thread, start_of(inquiry, turn));

	inquiry->turn = *turn;
	window.until_ns = turn->in_ns;
	account_choose(&inquiry->account, window);
}

static enum tb_next consider(void *user, const void *record)
{
	struct inquiry *inquiry = user;
	const struct turn *turn = history_arrival(&inquiry->history, record);

	if (turn && turn->ready_ns == TB_UNKNOWN)
		inquiry->unknown_delays += is_wanted(inquiry, turn);
	else if (turn && is_worse(inquiry, turn) && is_wanted(inquiry, turn))
		choose(inquiry, turn);
	return TB_CONTINUE;
}

static enum tb_next consider_cut_delay(void *user, const void *slice)
{
	struct inquiry *inquiry = user;
	struct window window;
	struct turn turn;

	if (history_cut_turn(&inquiry->history, slice, &turn, &window) &&
	    is_worse(inquiry, &turn) && is_wanted(inquiry, &turn))
		choose(inquiry, &turn);
	return TB_CONTINUE;
}

static enum tb_next count_gap(void *user, const struct tb_gap *gap)
{
	struct inquiry *inquiry = user;
	const struct selection *selection = &inquiry->call->selection;
	uint64_t first_ns = cli_first_ns(inquiry->call, gap->time_ns);
	const struct scope scope = { selection_since(selection, first_ns),
				     selection_until(selection, first_ns) };

	inquiry->gaps += (gap->classes & TB_CLASS_SCHED) && scope_meets_gap(&scope, gap);
	return TB_CONTINUE;
}

static void settle(void *user)
{
	struct inquiry *inquiry = user;

	account_settle(&inquiry->account, &inquiry->history);
}

/* A delay that the trace ends in is the worst as soon as it has outlasted the others. */
static void consider_open_delays(struct inquiry *inquiry)
{
	const struct tb_thread *thread;
	struct window window;
	struct turn turn;

	for (uint32_t i = 0; (thread = trace_thread_at(inquiry->call->trace, i)); i++)
		if (history_open_turn(&inquiry->history, thread, &turn, &window) &&
		    (!turn.waiting || inquiry->with_wait) && is_worse(inquiry, &turn) &&
		    is_wanted(inquiry, &turn))
			choose(inquiry, &turn);
}

static int nothing_found(const struct inquiry *inquiry)
{
	struct call *call = inquiry->call;
	const char *whose = call->selection.threads.count ? " of such a thread" : "";

	if (trace_meta(call->trace)->timeless)
		return error_set(&call->error, TB_E_NO_DATA,
				 "%s: its durations are unknown; if its TSC runs, give the rate "
				 "with --tsc-hz",
				 call->source);
	if (inquiry->at.given)
		return error_set(
			&call->error, TB_E_NO_DATA,
			"%s: no known delay%s covers that time; `tbuf switches` lists them",
			call->source, whose);
	if (inquiry->unknown_delays)
		return error_set(&call->error, TB_E_NO_DATA,
				 "%s: no delay%s is known, for want of ready events or because of "
				 "gaps; see `tbuf info`",
				 call->source, whose);
	if (call->selection.cpus.count || selection_is_timed(&call->selection))
		return error_set(&call->error, TB_E_NO_DATA,
				 "%s: no delay%s ends on those CPUs and in that time; `tbuf "
				 "switches` lists them",
				 call->source, whose);
	return error_set(&call->error, TB_E_NO_DATA,
			 "%s: the trace shows no delay%s; `tbuf threads` lists those that ran",
			 call->source, whose);
}

static int tell(struct inquiry *inquiry)
{
	struct call *call = inquiry->call;
	bool for_people = call->view.format == FORMAT_TABLE;
	int status;

	if (!inquiry->at.given && (inquiry->gaps || inquiry->unknown_delays))
		cli_warn("a worse delay may be hidden (delays of unknown length: %" PRIu64
			 "; gaps: %" PRIu64 ")",
			 inquiry->unknown_delays, inquiry->gaps);
	if (inquiry->with_wait && inquiry->turn.left.time_ns == TB_UNKNOWN)
		cli_warn("the trace does not show when the wait before this delay began");

	if (for_people) {
		story_of_delay(call->out, call->trace, &inquiry->turn);
		story_of_account(call->out, call->trace, &inquiry->account);
		if (!inquiry->history.has_irqs)
			writer_text(call->out,
				    "The trace does not time interrupts, so any that came "
				    "count as what they interrupted.\n");
		writer_char(call->out, '\n');
	}
	account_rows(&inquiry->account, inquiry->turn.open, call->trace, call->table);
	status = cli_end_table(call);
	if (!status && for_people) {
		writer_char(call->out, '\n');
		story_of_spot(call->out, call->trace, &inquiry->account.window);
	}
	return status;
}

static int inquire(struct inquiry *inquiry)
{
	const struct tb_consumer consumer = { .user = inquiry,
					      .event = consider,
					      .gap = count_gap };
	const struct slice_handlers slices = { .user = inquiry, .wait = consider_cut_delay };
	struct call *call = inquiry->call;
	int status = history_attach(&inquiry->history, call->trace, &call->error);

	if (!status)
		status = trace_on_slices(call->trace, &slices, &call->error);
	if (!status)
		status = cli_consume(call, TB_STREAM_ENTRIES, &consumer);
	if (!status)
		status = cli_process(call);
	if (!status)
		status = history_status(&inquiry->history, &call->error);
	if (status)
		return status;

	consider_open_delays(inquiry);
	settle(inquiry);
	status = history_status(&inquiry->history, &call->error);
	if (status)
		return status;
	return inquiry->account.chosen ? tell(inquiry) : nothing_found(inquiry);
}

static int run(struct call *call)
{
	struct inquiry inquiry = { .call = call,
				   .with_wait = cli_given(call, "with-wait"),
				   .history = { .ageing = settle, .user = &inquiry } };
	int status = cli_moment(call, "at", &inquiry.at);

	/* The selection chooses the delay, and all of its rows are shown. */
	call->view.selection = NULL;
	if (!status)
		status = cli_open_rows(call, account_columns, ACCOUNT_COLUMNS,
				       inquiry.with_wait ? ACCOUNT_READABLE : DELAY_READABLE);
	if (!status)
		status = inquire(&inquiry);
	account_free(&inquiry.account);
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
	.columns = account_columns,
	.column_count = ACCOUNT_COLUMNS,
	.run = run,
};
