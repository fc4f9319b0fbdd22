/*
 * Holds values to budgets, for each thread, interrupt, span or function by itself. A percentile
 * needs no values to be kept: it holds if no more of them are over the limit than its rank allows.
 */
#include "reader/analysis/check/budget.h"

#include <stdlib.h>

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

static const uint32_t measure_classes[MEASURES] = {
	[MEASURE_READY] = TB_CLASS_SCHED,	[MEASURE_RESPONSE] = TB_CLASS_SCHED,
	[MEASURE_JITTER] = TB_CLASS_SCHED,	[MEASURE_SHARE] = TB_CLASS_SCHED,
	[MEASURE_IRQ] = TB_CLASS_IRQ,		[MEASURE_SPAN] = TB_CLASS_SPAN,
	[MEASURE_FUNCTION] = TB_CLASS_FUNCTION,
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

static struct window window_of(struct history *history, const struct sample *sample)
{
	struct window window = sample->thread
				       ? history_window(history, sample->thread, sample->from_ns)
				       : history_cpu_window(history, sample->cpu, sample->from_ns);

	window.until_ns = sample->until_ns;
	return window;
}

static void keep_if_worst(struct checker *checker, struct subject_counts *tally,
			  const struct sample *sample, uint64_t value_ns, bool breach)
{
	if (tally->worst && value_ns <= tally->worst->value_ns)
		return;
	if (!tally->worst)
		tally->worst = must(calloc(1, sizeof(*tally->worst)));

	tally->worst->value_ns = value_ns;
	tally->worst->sample = *sample;
	tally->worst->sample.dispatch = NULL;
	if (sample->dispatch)
		tally->worst->dispatch = *sample->dispatch;
	if (breach && sample->measure != MEASURE_SHARE)
		breakdown_choose(&tally->worst->breakdown, window_of(checker->history, sample));
}

/* Turns the bounds of a period into those of its jitter. False if it has none. */
static bool to_jitter(const struct budget *budget, struct sample *sample)
{
	uint64_t due_ns = budget->period_ns == TB_UNKNOWN ? sample->before_ns : budget->period_ns;

	if (sample->most_ns == TB_UNKNOWN)
		return true;
	if (due_ns == TB_UNKNOWN || (sample->open && sample->most_ns <= due_ns))
		return false;

	if (sample->most_ns < due_ns) {
		/*
		 * A period is short because it began late, and the reason lies in the one before.
		 */
		if (sample->before_ns != TB_UNKNOWN)
			sample->from_ns -= sample->before_ns;
		sample->least_ns = sample->most_ns = due_ns - sample->most_ns;
	} else {
		sample->least_ns = sample->least_ns > due_ns ? sample->least_ns - due_ns : 0;
		sample->most_ns -= due_ns;
	}
	return true;
}

/* Widens the bounds by what the clocks may be off. A thread's interval may span two CPUs. */
static void allow_for_clocks(const struct meta *meta, struct sample *sample)
{
	uint32_t cpu = sample->measure == MEASURE_IRQ ? sample->cpu : TB_ALL_CPUS;
	uint64_t error_ns = time_error_ns(meta, sample->from_ns, cpu, sample->until_ns, cpu);

	sample->least_ns = sample->least_ns > error_ns ? sample->least_ns - error_ns : 0;
	sample->most_ns = sum_or_unknown(sample->most_ns, error_ns);
}

static void weigh(struct checker *checker, struct budget *budget, struct subject_counts *tally,
		  struct sample sample)
{
	uint64_t limit = limit_ns(checker, budget);
	bool breach;

	allow_for_clocks(trace_meta(checker->history->trace), &sample);
	if (sample.measure == MEASURE_JITTER && !to_jitter(budget, &sample))
		return;

	breach = sample.least_ns > limit;
	if (breach && budget->percentile == WHOLE && budget->measure != MEASURE_SHARE &&
	    checker->breached)
		checker->breached(checker->user);
	if (checker->previewing)
		return;

	if (sample.least_ns || !is_at_least(&sample))
		keep_if_worst(checker, tally, &sample, sample.least_ns, breach);
	budget->has_open |= sample.open;

	/* The parts of one value on either side of a gap are one breach. */
	if (sample.resumed && tally->last_breached)
		return;
	tally->last_breached = breach;
	if (sample.open && sample.most_ns <= limit)
		return;

	tally->count++;
	tally->breaches += breach;
	budget->count++;
	budget->breaches += breach;
	budget->unknown += !breach && sample.most_ns > limit;
}

void checker_sample(struct checker *checker, const struct sample *sample)
{
	if (!scope_meets(checker->scope, sample->from_ns, sample->until_ns))
		return;

	for (size_t i = 0; i < checker->budgets.count; i++) {
		struct budget *budget = &checker->budgets.items[i];
		struct subject_counts *tally = budget->measure == sample->measure
						       ? tally_of(checker, budget, &sample->subject)
						       : NULL;

		if (tally)
			weigh(checker, budget, tally, *sample);
	}
}

void checker_nameless(struct checker *checker, enum measure measure)
{
	for (size_t i = 0; !checker->previewing && i < checker->budgets.count; i++) {
		struct budget *budget = &checker->budgets.items[i];

		budget->count += budget->measure == measure;
		budget->unknown += budget->measure == measure;
	}
}

void checker_gap(struct checker *checker, const struct tb_gap *gap)
{
	bool is_later = gap->from_ns != TB_UNKNOWN && gap->from_ns >= checker->scope->until_ns;

	for (enum measure measure = 0; is_later && measure < MEASURES; measure++)
		if ((gap->classes & measure_classes[measure]) && !checker->later_gap_ns[measure])
			checker->later_gap_ns[measure] = gap->from_ns;
	if (!scope_meets_gap(checker->scope, gap))
		return;

	for (size_t i = 0; i < checker->budgets.count; i++) {
		struct budget *budget = &checker->budgets.items[i];

		if ((gap->classes & measure_classes[budget->measure]) && !budget->gaps++)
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
	return !b || a->value_ns > b->value_ns ||
	       (a->value_ns == b->value_ns && a->sample.from_ns < b->sample.from_ns);
}

static bool breaks_budget(const struct budget *budget, const struct subject_counts *tally)
{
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

static void decide(struct checker *checker, struct budget *budget)
{
	bool broken = find_worst(budget);
	bool doubted;

	if (budget->has_open && checker->later_gap_ns[budget->measure] && !budget->gaps++)
		budget->first_gap_ns = checker->later_gap_ns[budget->measure];

	budget->limit_ns = limit_ns(checker, budget);
	doubted = !budget->count || budget->unknown || budget->gaps || checker_clock_doubt(checker);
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
	return budget->measure <= MEASURE_SHARE;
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
		keeping.own = is_of_threads(budget) ? worst->sample.thread : NULL;
		keeping.drops_exited = worst != budget->worst;
		history_keep(&keeping, &worst->sample.thread, NULL);
		trace_pin(checker->history->trace, NULL, worst->sample.subject.name);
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
