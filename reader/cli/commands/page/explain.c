/*
 * The page's `why`: the causes of every delay or interval that is asked for, and not of the worst.
 */
#include <stdlib.h>

#include "reader/analysis/why/worst_delay.h"
#include "reader/base/must.h"
#include "reader/cli/commands/page/page.h"
#include "reader/view/tables/kinds.h"
#include "reader/web/causes_json.h"

/*
 * The cases are settled as late as `why` settles its own, since an entry after a wait can show that
 * interrupts were masked in it.
 */
struct explainer {
	struct worst_delay delays;
	struct cli *cli;
	ARRAY(struct explained_case) cases;
	size_t settled;
};

static struct explainer *explainer_of(struct worst_interval *intervals)
{
	return (struct explainer *)((char *)intervals - offsetof(struct explainer, delays.other));
}

static void add_case(struct explainer *explainer, struct explained_case item, struct window window)
{
	uint64_t limit = explainer->cli->view.limit;

	breakdown_choose(&item.breakdown, window);
	if (!limit || explainer->cases.count < limit)
		*must(array_push(&explainer->cases)) = item;
}

/* With the wait before it, if it has one, and then alone. */
static void add_delay(struct worst_delay *delays)
{
	struct explainer *explainer = (struct explainer *)delays;
	const struct dispatch *dispatch = &delays->dispatch;
	struct window window = delays->breakdown.window;

	if (delays->other.kinds)
		return;
	if (window.from_ns < dispatch->ready_ns)
		add_case(explainer, (struct explained_case){ "wait", .dispatch = *dispatch },
			 window);
	window.from_ns = dispatch->ready_ns;
	if (!dispatch->waiting)
		add_case(explainer, (struct explained_case){ "delay", .dispatch = *dispatch },
			 window);
}

/* The cases are in the order of their ends. */
static void note_miss(struct explainer *explainer, const struct interval *deadline)
{
	for (size_t i = explainer->cases.count; i--;) {
		struct interval *job = &explainer->cases.items[i].interval;

		if (job->kind != INTERVAL_JOB || job->thread != deadline->thread)
			continue;
		if (job->from_ns == deadline->from_ns) {
			job->outcome = deadline->outcome;
			job->detail = deadline->detail;
		}
		if (job->from_ns <= deadline->from_ns)
			return;
	}
}

static void add_interval(struct worst_interval *intervals, const struct interval *interval)
{
	const struct explained_kind *kind = explained_kinds;

	while (kind->name && kind->kind != interval->kind)
		kind++;
	if (kind->name)
		add_case(explainer_of(intervals),
			 (struct explained_case){ kind->name, .interval = *interval },
			 intervals->breakdown.window);
	else if (interval->outcome == OUTCOME_FAILED)
		note_miss(explainer_of(intervals), interval);
}

static void settle_cases(void *user)
{
	struct explainer *explainer = user;

	for (; explainer->settled < explainer->cases.count; explainer->settled++)
		breakdown_settle(&explainer->cases.items[explainer->settled].breakdown,
				 &explainer->delays.history);
}

/* Without --of it explains delays. With it, --at is an interval's interval_at_ns(). */
static int choose_kinds(struct cli *cli, struct worst_delay *delays)
{
	static struct selection any_name;
	const char *of = cli_value(cli, "of");

	delays->with_wait = !of;
	delays->other = (struct worst_interval){ .selection = delays->selection,
						 .names = &any_name,
						 .at = delays->at,
						 .by_table = delays->at.given,
						 .each = add_interval };
	for (const struct explained_kind *kind = explained_kinds; of && kind->name; kind++)
		if (!strcmp(of, kind->name) || !strcmp(of, "all"))
			delays->other.kinds |= KIND_BIT(kind->kind);
	return of && !delays->other.kinds ? cli_usage(cli, "there is no such kind of interval")
					  : TB_OK;
}

static int find_cases(struct cli *cli, struct explainer *explainer)
{
	struct worst_delay *delays = &explainer->delays;
	int status = worst_delay_attach(delays, cli->trace, &cli->error);

	delays->history.ageing = settle_cases;
	if (!status)
		status = cli_process(cli);
	if (!status)
		status = worst_delay_finish(delays, &cli->error);
	if (status)
		return status;
	settle_cases(explainer);
	return history_status(&delays->history, &cli->error);
}

static int run(struct cli *cli)
{
	struct explainer explainer = {
		.delays = { .selection = &cli->selection, .each = add_delay },
		.cli = cli,
	};
	int status = cli_moment(cli, "at", &explainer.delays.at);

	if (!status)
		status = choose_kinds(cli, &explainer.delays);
	if (!status)
		status = cli_open_output(cli);
	if (!status)
		status = cli_open(cli, 0);
	if (!status)
		status = find_cases(cli, &explainer);

	for (size_t i = 0; i < explainer.cases.count; i++) {
		if (!status)
			causes_write_json(cli->out, cli->trace, &explainer.cases.items[i]);
		breakdown_free(&explainer.cases.items[i].breakdown);
	}
	free(explainer.cases.items);
	worst_delay_free(&explainer.delays);
	return status;
}

static const struct cli_option options[] = {
	{ .name = "at", .value = "TIME" },
	{ .name = "of", .value = "KIND" },
	{ 0 },
};

const struct command explain_command = {
	.name = "explain",
	.takes = TAKES_SELECTION | TAKES_LIMIT,
	.options = options,
	.run = run,
};
