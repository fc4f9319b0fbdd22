/*
 * Holds values to budgets, for each thread, lock or other subject by itself. A percentile
 * needs no values to be kept: it holds if no more of them are over the limit than its rank allows.
 */
#include "reader/analysis/check/budget.h"

#include <stdlib.h>

#include "reader/analysis/why/interval_window.h"
#include "reader/base/must.h"
#include "reader/event/record.h"

struct subject_counts {
	bool asked; /* whether it matches, under `name` */
	bool matches;
	const char *name;
	uint64_t count;
	uint64_t breaches;
	bool last_breached;
	struct worst *worst;
};

/* Rounded down, and with no overflow. */
static uint64_t millionths_of(uint64_t whole, uint64_t millionths)
{
	return whole / WHOLE * millionths + whole % WHOLE * millionths / WHOLE;
}

uint64_t checker_length_ns(const struct checker *checker)
{
	const struct tb_trace_info *info = tb_trace_info(checker->history->trace);
	const struct scope *scope = checker->scope;
	uint64_t from_ns = info->first_ns > scope->since_ns ? info->first_ns : scope->since_ns;
	uint64_t until_ns = info->last_ns < scope->until_ns ? info->last_ns : scope->until_ns;

	return until_ns > from_ns ? until_ns - from_ns : 0;
}

const char *checker_clock_doubt(const struct checker *checker)
{
	return meta_clock_doubt(trace_meta(checker->history->trace), checker->scope->since_ns,
				checker->scope->until_ns);
}

static uint64_t limit_ns(const struct checker *checker, const struct budget *budget)
{
	return budget->measure == MEASURE_SHARE
		       ? millionths_of(checker_length_ns(checker), budget->limit)
		       : budget->limit;
}

bool checker_wants(const struct checker *checker, enum measure measure)
{
	for (size_t i = 0; i < checker->budgets.count; i++)
		if (checker->budgets.items[i].measure == measure)
			return true;
	return false;
}

/* NULL if the budget does not cover the subject. */
static struct subject_counts *tally_of(struct checker *checker, struct budget *budget,
				       const struct subject *subject)
{
	struct subject_counts *tally =
		must(map_obtain(&budget->tallies, subject->key, sizeof(*tally)));

	if (!tally->asked || tally->name != subject->name) {
		tally->asked = true;
		tally->name = subject->name;
		tally->matches = checker->matches(budget->chooser, subject->id, subject->name);
	}
	return tally->matches ? tally : NULL;
}

static void keep_if_worst(struct checker *checker, const struct budget *budget,
			  struct subject_counts *tally, const struct interval *interval,
			  bool breach)
{
	uint64_t rank = measures[budget->measure].unit == LIMIT_FREE_BYTES ? ~interval->least
									   : interval->least;
	struct worst *worst = tally->worst;

	if (worst && rank <= worst->rank)
		return;
	if (!worst)
		worst = tally->worst = must(calloc(1, sizeof(*worst)));

	worst->rank = rank;
	worst->interval = *interval;
	if (interval->kind == INTERVAL_READY && interval->detail.dispatch) {
		worst->dispatch = *interval->detail.dispatch;
		worst->interval.detail.dispatch = NULL;
	}
	if (breach && budget->measure != MEASURE_SHARE && !kind_is_reading(interval->kind))
		breakdown_choose(&worst->breakdown, interval_window(checker->history, interval));
}

/* Turns the bounds of a period into those of its jitter. False if it has none. */
static bool to_jitter(const struct budget *budget, struct interval *period)
{
	uint64_t due_ns = budget->period_ns == TB_UNKNOWN ? period->period_ns : budget->period_ns;

	if (period->most == TB_UNKNOWN)
		return true;
	if (due_ns == TB_UNKNOWN || (period->open && period->most <= due_ns))
		return false;

	if (period->most < due_ns) {
		/*
		 * A period is short because it began late, and the reason lies in the one before.
		 */
		if (period->period_ns != TB_UNKNOWN)
			period->from_ns -= period->period_ns;
		period->least = period->most = due_ns - period->most;
	} else {
		period->least = period->least > due_ns ? period->least - due_ns : 0;
		period->most -= due_ns;
	}
	return true;
}

/* Widens the bounds by what the clocks may be off. A thread's interval may span two CPUs. */
static void allow_for_clocks(const struct meta *meta, struct interval *interval)
{
	uint32_t cpu = interval->kind == INTERVAL_IRQ ? interval->cpu : TB_ALL_CPUS;
	uint64_t error_ns = time_error_ns(meta, interval->from_ns, cpu, interval->until_ns, cpu);

	interval->least = interval->least > error_ns ? interval->least - error_ns : 0;
	interval->most = sum_or_unknown(interval->most, error_ns);
}

/* Gives the interval the bounds of what the budget limits. False if it has no such value. */
static bool set_bounds(const struct checker *checker, const struct budget *budget,
		       struct interval *interval)
{
	if (kind_is_reading(interval->kind))
		return true;

	/* Across a gap only the part before it is proved, and that may lie before the scope. */
	if (budget->measure != MEASURE_SHARE) {
		if (interval_shown_until_ns(interval) < checker->scope->since_ns)
			interval->least = 0;
		else
			interval->until_ns = interval_shown_until_ns(interval);
	}
	if (interval->kind == INTERVAL_DEADLINE)
		*interval = job_from_release(interval);
	allow_for_clocks(trace_meta(checker->history->trace), interval);
	return budget->measure != MEASURE_JITTER || to_jitter(budget, interval);
}

static void note_breach(const struct checker *checker, const struct budget *budget)
{
	if (budget_is_maximum(budget) && checker->breached)
		checker->breached(checker->user);
}

static void count_value(struct budget *budget, struct subject_counts *tally, bool breach,
			bool may_breach)
{
	tally->count++;
	tally->breaches += breach;
	budget->count++;
	budget->breaches += breach;
	budget->unknown += !breach && may_breach;
}

static void weigh(struct checker *checker, struct budget *budget, struct subject_counts *tally,
		  const struct interval *interval)
{
	uint64_t limit = limit_ns(checker, budget);
	bool is_floor = measures[budget->measure].unit == LIMIT_FREE_BYTES;
	bool breach = is_floor ? interval->most < limit : interval->least > limit;
	bool may_breach = is_floor ? interval->least < limit : interval->most > limit;

	if (breach)
		note_breach(checker, budget);
	if (checker->previewing)
		return;

	if (interval->least || !is_at_least(interval))
		keep_if_worst(checker, budget, tally, interval, breach);
	budget->has_open |= interval->open;

	/* The parts of one value on either side of a gap are one breach. */
	if (interval->resumed && tally->last_breached)
		return;
	tally->last_breached = breach;
	if (!interval->open || may_breach)
		count_value(budget, tally, breach, may_breach);
}

/* Only an attempt can fail. A thread's first job follows no period, and so has no deadline. */
static bool is_attempt(const struct interval *interval)
{
	if (interval->outcome == OUTCOME_FAILED)
		return true;
	if (interval->kind != INTERVAL_DEADLINE)
		return interval->outcome == OUTCOME_ADDED;
	return interval->detail.job.deadline_ns == TB_UNKNOWN ? interval->period_ns != TB_UNKNOWN
							      : !interval->open;
}

static void weigh_outcome(struct checker *checker, struct budget *budget,
			  struct subject_counts *tally, const struct interval *interval)
{
	bool failed = interval->outcome == OUTCOME_FAILED;

	if (failed)
		note_breach(checker, budget);
	if (checker->previewing)
		return;

	budget->has_open |= interval->open;
	if (failed)
		keep_if_worst(checker, budget, tally, interval, true);
	if (is_attempt(interval))
		count_value(budget, tally, failed, interval->outcome == OUTCOME_UNJUDGED);
}

/* Something of unknown name and length, which the budget may cover. */
static void count_nameless(const struct checker *checker, struct budget *budget)
{
	budget->count += !checker->previewing;
	budget->unknown += !checker->previewing;
}

static void judge(struct checker *checker, struct budget *budget, struct interval interval)
{
	struct subject_counts *tally;

	if (!interval.subject.name && interval.subject.id == TB_UNKNOWN &&
	    !kind_is_of_threads(interval.kind)) {
		count_nameless(checker, budget);
		return;
	}
	tally = tally_of(checker, budget, &interval.subject);
	if (!tally || !set_bounds(checker, budget, &interval))
		return;
	if (measures[budget->measure].unit == LIMIT_FAILURES)
		weigh_outcome(checker, budget, tally, &interval);
	else
		weigh(checker, budget, tally, &interval);
}

/* A lock that is taken with no wait shows that its budget has matched, and holds. */
static void note_hold(struct checker *checker, struct budget *budget, const struct interval *hold)
{
	budget->has_subject |= tally_of(checker, budget, &hold->subject) != NULL;
}

static void take(void *user, const struct interval *interval)
{
	struct checker *checker = user;

	if (!scope_meets(checker->scope, interval->from_ns, interval->until_ns))
		return;
	for (size_t i = 0; i < checker->budgets.count; i++) {
		struct budget *budget = &checker->budgets.items[i];

		if (measures[budget->measure].kind == interval->kind &&
		    budget->measure != MEASURE_SHARE)
			judge(checker, budget, *interval);
		else if (budget->measure == MEASURE_LOCK_WAIT &&
			 interval->kind == INTERVAL_LOCK_HOLD)
			note_hold(checker, budget, interval);
	}
}

void checker_take_share(struct checker *checker, const struct interval *all)
{
	if (!scope_meets(checker->scope, all->from_ns, all->until_ns))
		return;
	for (size_t i = 0; i < checker->budgets.count; i++)
		if (checker->budgets.items[i].measure == MEASURE_SHARE)
			judge(checker, &checker->budgets.items[i], *all);
}

/* A budget of deadline overrules the thread's period, for the findings too. The least counts. */
static uint64_t deadline_of(void *user, const struct tb_thread *thread)
{
	const struct subject subject = thread_subject(thread);
	struct checker *checker = user;
	uint64_t deadline_ns = TB_UNKNOWN;

	for (size_t i = 0; i < checker->budgets.count; i++) {
		struct budget *budget = &checker->budgets.items[i];

		if (budget->measure == MEASURE_DEADLINE && tally_of(checker, budget, &subject))
			deadline_ns = earlier(deadline_ns, budget->limit);
	}
	return deadline_ns;
}

void checker_listen(struct checker *checker)
{
	uint32_t kinds =
		checker_wants(checker, MEASURE_LOCK_WAIT) ? KIND_BIT(INTERVAL_LOCK_HOLD) : 0;

	for (enum measure each = 0; each < MEASURES; each++)
		if (each != MEASURE_SHARE && checker_wants(checker, each))
			kinds |= KIND_BIT(measures[each].kind);
	intervals_listen(checker->intervals, kinds, take, checker);
	if (checker_wants(checker, MEASURE_DEADLINE)) {
		checker->intervals->deadline_of = deadline_of;
		checker->intervals->user = checker;
	}
}

void checker_gap(struct checker *checker, const struct tb_gap *gap)
{
	bool is_later = gap->from_ns != TB_UNKNOWN && gap->from_ns >= checker->scope->until_ns;

	for (enum measure measure = 0; is_later && measure < MEASURES; measure++)
		if ((gap->classes & interval_classes(measures[measure].kind)) &&
		    !checker->later_gap_ns[measure])
			checker->later_gap_ns[measure] = gap->from_ns;
	if (!scope_meets_gap(checker->scope, gap))
		return;

	for (size_t i = 0; i < checker->budgets.count; i++) {
		struct budget *budget = &checker->budgets.items[i];

		if ((gap->classes & interval_classes(measures[budget->measure].kind)) &&
		    !budget->gaps++)
			budget->first_gap_ns = gap->from_ns;
	}
}

void checker_settle(struct checker *checker)
{
	for (size_t i = 0; i < checker->budgets.count; i++) {
		const struct subject_counts *tally;

		for (size_t cursor = 0;
		     (tally = map_next(&checker->budgets.items[i].tallies, &cursor));)
			if (tally->worst)
				breakdown_settle(&tally->worst->breakdown, checker->history);
	}
}

static bool is_worse(const struct worst *a, const struct worst *b)
{
	return !b || a->rank > b->rank ||
	       (a->rank == b->rank && a->interval.from_ns < b->interval.from_ns);
}

static bool breaks_budget(const struct budget *budget, const struct subject_counts *tally)
{
	if (measures[budget->measure].unit == LIMIT_FAILURES)
		return tally->breaches > budget->limit;
	return tally->breaches > millionths_of(tally->count, WHOLE - budget->percentile);
}

/*
 * Sets budget->worst, and returns whether a subject has broken the budget. An unknown value counts
 * as one that holds, so what is called broken is broken for sure.
 */
static bool find_worst(struct budget *budget)
{
	const struct subject_counts *tally;
	bool broken = false;

	budget->worst = NULL;
	for (size_t cursor = 0; (tally = map_next(&budget->tallies, &cursor));) {
		bool breaks = breaks_budget(budget, tally);

		if (tally->worst &&
		    (breaks == broken ? is_worse(tally->worst, budget->worst) : breaks))
			budget->worst = tally->worst;
		broken |= breaks;
	}
	return broken;
}

const char *checker_doubt(const struct checker *checker, const struct budget *budget)
{
	if (budget->measure == MEASURE_REFUSED && !checker->intervals->logs_refusals)
		return "the trace has no refusal and no depth, so its port may log neither";
	return kind_is_reading(measures[budget->measure].kind) ? NULL
							       : checker_clock_doubt(checker);
}

static void decide(struct checker *checker, struct budget *budget)
{
	bool broken = find_worst(budget);
	bool doubted;

	if (budget->has_open && checker->later_gap_ns[budget->measure] && !budget->gaps++)
		budget->first_gap_ns = checker->later_gap_ns[budget->measure];

	budget->limit_ns = limit_ns(checker, budget);
	if (checker->intervals->overflowed & KIND_BIT(measures[budget->measure].kind))
		count_nameless(checker, budget);
	doubted = !(budget->count || budget->has_subject) || budget->unknown || budget->gaps ||
		  checker_doubt(checker, budget);
	budget->verdict = broken ? VERDICT_BROKEN : doubted ? VERDICT_INCONCLUSIVE : VERDICT_HOLDS;
	if (broken && budget->worst)
		breakdown_settle(&budget->worst->breakdown, checker->history);
}

void checker_finish(struct checker *checker)
{
	for (size_t i = 0; i < checker->budgets.count; i++)
		decide(checker, &checker->budgets.items[i]);
}

static void free_tally(void *value)
{
	struct subject_counts *tally = value;

	if (tally->worst)
		breakdown_free(&tally->worst->breakdown);
	free(tally->worst);
	free(tally);
}

static bool is_of_threads(const struct budget *budget)
{
	return kind_is_of_threads(measures[budget->measure].kind);
}

static void keep_budget(struct checker *checker, struct budget *budget)
{
	const struct subject_counts *tally;

	find_worst(budget);
	for (size_t cursor = 0; (tally = map_next(&budget->tallies, &cursor));) {
		struct worst *worst = tally->worst;
		struct keeping keeping = { .history = checker->history };

		trace_pin(checker->history->trace, NULL, tally->name);
		if (!worst)
			continue;
		keeping.own = is_of_threads(budget) ? worst->interval.thread : NULL;
		keeping.drops_exited = worst != budget->worst;
		history_keep(&keeping, &worst->interval.thread, NULL);
		history_keep(&keeping, &worst->interval.peer, NULL);
		trace_pin(checker->history->trace, NULL, worst->interval.subject.name);
		history_keep_dispatch(&keeping, &worst->dispatch);
		breakdown_keep(&keeping, &worst->breakdown);
	}
}

void checker_keep(struct checker *checker)
{
	for (size_t i = 0; i < checker->budgets.count; i++)
		keep_budget(checker, &checker->budgets.items[i]);
}

/* A dead thread's counts are final, so only the worst of the dead can still be the verdict. */
static bool is_worst_of_dead(struct budget *budget, const struct subject_counts *tally)
{
	const struct subject_counts *rival = budget->worst_of_dead;

	if (!tally || !tally->worst)
		return false;
	if (!rival || (breaks_budget(budget, tally) == breaks_budget(budget, rival)
			       ? is_worse(tally->worst, rival->worst)
			       : breaks_budget(budget, tally)))
		budget->worst_of_dead = tally;
	return budget->worst_of_dead == tally;
}

bool checker_release(struct checker *checker, const struct tb_thread *thread)
{
	bool needed = false;

	for (size_t i = 0; i < checker->budgets.count; i++) {
		struct budget *budget = &checker->budgets.items[i];

		if (is_of_threads(budget))
			needed |=
				is_worst_of_dead(budget, map_get(&budget->tallies, thread->index));
	}
	for (size_t i = 0; !needed && i < checker->budgets.count; i++) {
		struct budget *budget = &checker->budgets.items[i];
		struct subject_counts *tally =
			is_of_threads(budget) ? map_remove(&budget->tallies, thread->index) : NULL;

		if (tally)
			free_tally(tally);
	}
	return !needed;
}

bool checker_allows_share(const struct checker *checker, uint64_t run_ns)
{
	for (size_t i = 0; i < checker->budgets.count; i++)
		if (checker->budgets.items[i].measure == MEASURE_SHARE &&
		    run_ns > limit_ns(checker, &checker->budgets.items[i]))
			return false;
	return true;
}

void checker_free(struct checker *checker)
{
	for (size_t i = 0; i < checker->budgets.count; i++)
		map_free(&checker->budgets.items[i].tallies, free_tally);
	free(checker->budgets.items);
}
