/* Weighs each interval as it ends, and keeps the longest of those that were asked for. */
#include "reader/analysis/why/worst_interval.h"

#include "reader/analysis/why/interval_window.h"

static bool is_wanted(const struct worst_interval *worst, const struct interval *interval)
{
	const struct selection *selection = worst->selection;
	uint64_t first_ns = worst->intervals.first_ns;
	uint64_t at_ns = moment_ns(worst->at, first_ns);

	if (worst->by_table
		    ? at_ns != interval_at_ns(interval)
		    : worst->at.given && (at_ns < interval->from_ns || at_ns > interval->until_ns))
		return false;
	return selection_has_cpu(selection, interval->cpu) &&
	       interval->until_ns >= selection_since(selection, first_ns) &&
	       interval->from_ns <= selection_until(selection, first_ns) &&
	       (!selection->threads.count ||
		(interval->thread && selection_has_life(selection, interval->thread))) &&
	       selection_has_thread(worst->names, interval->subject.id, interval->subject.name);
}

/* A job comes first, when its history is at hand, and its deadline later. */
static void take(void *user, const struct interval *given)
{
	struct worst_interval *worst = user;
	struct interval *chosen = &worst->interval;
	struct interval interval = *given;

	if (worst->open_since_ns) {
		if (given->kind != INTERVAL_DEADLINE &&
		    (!worst->by_table ||
		     interval_at_ns(given) == moment_ns(worst->at, worst->intervals.first_ns)))
			*worst->open_since_ns = earlier(*worst->open_since_ns, given->from_ns);
		return;
	}
	if (given->kind == INTERVAL_DEADLINE) {
		if (chosen->kind == INTERVAL_JOB && chosen->thread == given->thread &&
		    chosen->from_ns == given->from_ns) {
			chosen->outcome = given->outcome;
			chosen->detail = given->detail;
		}
		if (worst->each)
			worst->each(worst, given);
		return;
	}

	interval.until_ns = interval_shown_until_ns(given);
	if (!interval.least ||
	    (worst->breakdown.chosen && !worst->each && interval.least <= chosen->least) ||
	    interval_value(worst->intervals.meta, &interval) == TB_UNKNOWN ||
	    !is_wanted(worst, &interval))
		return;
	*chosen = interval;
	breakdown_choose(&worst->breakdown, interval_window(worst->intervals.history, chosen));
	if (worst->each)
		worst->each(worst, chosen);
}

int worst_interval_attach(struct worst_interval *worst, struct history *history,
			  struct tb_error *error)
{
	bool has_jobs = worst->kinds & KIND_BIT(INTERVAL_JOB);

	worst->intervals.history = history;
	worst->intervals.may_skip = true;
	intervals_listen(&worst->intervals,
			 worst->kinds | (has_jobs ? KIND_BIT(INTERVAL_DEADLINE) : 0), take, worst);
	return intervals_attach(&worst->intervals, history->trace, error);
}

uint64_t worst_interval_open_since_ns(struct worst_interval *worst)
{
	uint64_t since_ns = TB_UNKNOWN;

	worst->open_since_ns = &since_ns;
	intervals_visit_open(&worst->intervals);
	worst->open_since_ns = NULL;
	return since_ns;
}

void worst_interval_keep(struct worst_interval *worst, const struct keeping *keeping)
{
	history_keep(keeping, &worst->interval.thread, NULL);
	history_keep(keeping, &worst->interval.peer, NULL);
	trace_pin(keeping->history->trace, NULL, worst->interval.subject.name);
	breakdown_keep(keeping, &worst->breakdown);
	intervals_pin(&worst->intervals);
}

void worst_interval_free(struct worst_interval *worst)
{
	breakdown_free(&worst->breakdown);
	intervals_free(&worst->intervals);
}
