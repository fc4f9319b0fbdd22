/*
 * Each case gets its links into the history as its interval comes again, and is explained soon
 * after. The past from before the earliest case that is left is then needless, so the history goes
 * to its file only during a case that outlasts its memory.
 */
#include "reader/analysis/diff/revisit.h"

#include <stdlib.h>

#include "reader/analysis/why/interval_window.h"

/* Two rounds fit in the history's memory, as few entries add more than one item to a journal. */
#define ENTRIES_A_ROUND (JOURNAL_RESIDENT_BLOCKS * JOURNAL_BLOCK_ITEMS / 4)

enum case_progress {
	CASE_AWAITED,
	CASE_LINKED,
	CASE_RIPE, /* a round has ended since, so the ticks after it have shown any masking */
	CASE_EXPLAINED,
};

struct revisit {
	struct chosen_cases *chosen;
	struct history history;
	struct intervals intervals;
	uint8_t *progress;	  /* by case */
	struct map beginnings;	  /* time -> the first case that begins then */
	size_t first_left;	  /* the cases before it are explained */
	struct history_mark mark; /* of the last round's end, which was at `mark_ns` */
	uint64_t mark_ns;
};

/* Links that are later than a window serve it too, so a longer interval will do. */
static void link_cases(void *user, const struct interval *interval)
{
	struct revisit *revisit = user;
	struct chosen_case *all = revisit->chosen->list.items;
	struct chosen_case *at = map_get(&revisit->beginnings, interval->from_ns);

	for (; at && at < all + revisit->chosen->list.count &&
	       at->sample.window.from_ns == interval->from_ns;
	     at++) {
		struct window *window = &at->sample.window;
		uint64_t until_ns = window->until_ns;

		if (revisit->progress[at - all] != CASE_AWAITED || !interval_has_window(interval) ||
		    at->causes->change->series[AFTER]->kind != interval->kind ||
		    interval_shown_until_ns(interval) < until_ns ||
		    (window->thread
			     ? !interval->thread || interval->thread->index != window->thread->index
			     : interval->thread || interval->cpu != at->sample.cpu))
			continue;
		*window = interval_window(&revisit->history, interval);
		window->until_ns = until_ns;
		revisit->progress[at - all] = CASE_LINKED;
	}
}

/* Explains the cases that have come as far as `least`. */
static void explain_cases(struct revisit *revisit, enum case_progress least, uint64_t now_ns)
{
	const struct chosen_cases *chosen = revisit->chosen;

	for (size_t i = revisit->first_left;
	     i < chosen->list.count && chosen->list.items[i].sample.window.from_ns <= now_ns; i++) {
		uint8_t *progress = &revisit->progress[i];

		if (*progress >= least && *progress != CASE_EXPLAINED) {
			causes_add_case(chosen, &chosen->list.items[i], &revisit->history);
			*progress = CASE_EXPLAINED;
		} else if (*progress == CASE_LINKED) {
			*progress = CASE_RIPE;
		}
		revisit->first_left += i == revisit->first_left && *progress == CASE_EXPLAINED;
	}
}

static NEVER_INLINE enum tb_next end_round(struct revisit *revisit)
{
	const struct chosen_cases *chosen = revisit->chosen;
	uint64_t now_ns = tb_trace_info(revisit->history.trace)->last_ns;

	explain_cases(revisit, CASE_RIPE, now_ns);
	if (revisit->first_left == chosen->list.count)
		return TB_STOP;

	if (chosen->list.items[revisit->first_left].sample.window.from_ns > revisit->mark_ns)
		history_drop(&revisit->history, revisit->mark);
	revisit->mark = history_renew(&revisit->history);
	revisit->mark_ns = now_ns;
	return TB_CONTINUE;
}

static enum tb_next on_entry(void *user, const void *record)
{
	struct revisit *revisit = user;

	(void)record;
	return revisit->history.entries % ENTRIES_A_ROUND ? TB_CONTINUE : end_round(revisit);
}

static int read_again(struct revisit *revisit, struct tb_trace *trace, struct tb_error *error)
{
	const struct tb_consumer rounds = { .size = sizeof(rounds),
					    .user = revisit,
					    .event = on_entry };
	int status = history_attach(&revisit->history, trace, error);

	intervals_listen(&revisit->intervals, revisit->chosen->kinds, link_cases, revisit);
	if (!status)
		status = intervals_attach(&revisit->intervals, trace, error);
	if (!status)
		status = tb_trace_consume(trace, TB_STREAM_ENTRIES, &rounds, error);
	if (!status)
		status = tb_trace_process(trace, error);
	if (status)
		return status;

	intervals_visit_open(&revisit->intervals);
	explain_cases(revisit, CASE_LINKED, UINT64_MAX);
	return history_status(&revisit->history, error);
}

int revisit_cases(struct chosen_cases *chosen, struct tb_trace *trace,
		  const struct selection *selection, struct tb_error *error)
{
	struct revisit revisit = { .chosen = chosen,
				   .intervals = { .selection = selection, .lengths_only = true },
				   .progress = must(calloc(chosen->list.count, 1)),
				   .beginnings.hot = true };
	int status;

	for (size_t i = chosen->list.count; i--;)
		must(map_put(&revisit.beginnings, chosen->list.items[i].sample.window.from_ns,
			     &chosen->list.items[i]));
	status = read_again(&revisit, trace, error);

	intervals_free(&revisit.intervals);
	history_free(&revisit.history);
	map_free(&revisit.beginnings, NULL);
	free(revisit.progress);
	return status;
}
