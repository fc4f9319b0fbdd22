/* A budget's verdict, and the reasons for it. */
#include <inttypes.h>

#include "reader/base/units.h"
#include "reader/view/describe.h"
#include "reader/view/verdict_rows.h"

static const char *const verdict_names[] = {
	[VERDICT_HOLDS] = "holds",
	[VERDICT_INCONCLUSIVE] = "inconclusive",
	[VERDICT_BROKEN] = "broken",
};

static void add_subject(struct text *text, struct tb_trace *trace, const struct interval *interval)
{
	const struct subject *subject = &interval->subject;

	if (interval->kind == INTERVAL_IPC && !subject->name)
		text_add(text, "label ");
	if (interval->kind == INTERVAL_IRQ || interval->kind == INTERVAL_IPI)
		sentence_irq(text, trace, subject->id);
	else if (kind_is_of_threads(interval->kind))
		describe_thread(text, subject->id, subject->name);
	else if (subject->name)
		text_add(text, subject->name);
	else
		text_id(text, subject->id);
}

static void add_level(struct text *text, enum limit_unit unit, const struct interval *reading)
{
	static const char *const units[] = { [LIMIT_MESSAGES] = "queued",
					     [LIMIT_BYTES] = "bytes in use",
					     [LIMIT_FREE_BYTES] = "bytes free" };

	if (unit != LIMIT_FAILURES)
		text_printf(text, " with %s%" PRIu64 " %s", is_at_least(reading) ? "at least " : "",
			    reading->least, units[unit]);
	text_add(text, " at ");
}

static void add_worst(struct text *text, const struct checker *checker, const struct budget *budget)
{
	const struct interval *worst = &budget->worst->interval;
	struct tb_trace *trace = checker->history->trace;
	uint64_t length_ns = checker_length_ns(checker);

	text_add(text, " The worst is ");
	add_subject(text, trace, worst);
	text_char(text, ',');
	if (kind_is_reading(worst->kind))
		add_level(text, measures[budget->measure].unit, worst);
	else
		text_printf(text, " with %s%s%s", is_at_least(worst) ? "at least " : "",
			    duration_text(worst->least).text,
			    budget->measure == MEASURE_SHARE ? "" : " from ");

	if (budget->measure != MEASURE_SHARE)
		sentence_time(text, trace, worst->from_ns);
	else if (length_ns)
		text_printf(text, ", or %.2f%% of a CPU",
			    100.0 * (double)worst->least / (double)length_ns);
	text_char(text, '.');
}

static void add_counts(struct text *text, const struct budget *budget)
{
	static const char *const breaches[MEASURES] = { [MEASURE_MISSED] = "missed",
							[MEASURE_REFUSED] = "refused",
							[MEASURE_FAILED_ALLOCS] = "failed",
							[MEASURE_STACK] = "under the limit" };

	if (budget->count)
		text_printf(text, "%" PRIu64 " of %" PRIu64 " %s.", budget->breaches, budget->count,
			    breaches[budget->measure] ? breaches[budget->measure]
						      : "over the limit");
	else if (budget->worst)
		text_add(text, "Nothing that it matched has finished.");
	else if (budget->has_subject)
		text_add(text, "No thread had to wait.");
	else
		text_printf(text, "It matched nothing to measure; `tbuf %s` shows the names.",
			    measures[budget->measure].command);
}

static void add_doubts(struct text *text, struct tb_trace *trace, const struct budget *budget)
{
	if (budget->unknown && budget->measure == MEASURE_MISSED)
		text_printf(text, " %" PRIu64 " cannot be judged; give a --deadline.",
			    budget->unknown);
	else if (budget->unknown)
		text_printf(text, " The %s of %" PRIu64 " is unknown.",
			    kind_is_reading(measures[budget->measure].kind) ? "level" : "length",
			    budget->unknown);
	if (!budget->gaps)
		return;

	text_printf(text, " A breach may be hidden by %" PRIu64 " gap%s ", budget->gaps,
		    budget->gaps == 1 ? "," : "s, the first");
	if (budget->first_gap_ns == TB_UNKNOWN) {
		text_add(text, "at the start; --since leaves that out.");
		return;
	}
	text_add(text, "at ");
	sentence_time(text, trace, budget->first_gap_ns);
	text_char(text, '.');
}

void budget_row(struct verdict_row *row, const struct checker *checker, const struct budget *budget)
{
	struct text text = verdict_row_start(row);
	const struct interval *worst = budget->worst ? &budget->worst->interval : NULL;
	enum limit_unit unit = measures[budget->measure].unit;
	const char *doubt = checker_doubt(checker, budget);
	union cell *cells = row->cells;

	cells[VERDICT_CHECK].text = measures[budget->measure].name;
	cells[VERDICT_RESULT].text = verdict_names[budget->verdict];
	cells[VERDICT_BUDGET].text = budget->text;
	cells[unit == LIMIT_TIME || unit == LIMIT_SHARE ? VERDICT_LIMIT : VERDICT_LEVEL_LIMIT]
		.number = budget->limit_ns;
	cells[VERDICT_COUNT].number = budget->count;
	cells[VERDICT_BREACHES].number = budget->breaches;
	cells[VERDICT_UNKNOWN].number = budget->unknown;

	add_counts(&text, budget);
	if (worst) {
		cells[VERDICT_ID].number = worst->subject.id;
		cells[VERDICT_NAME].text = worst->subject.name;
		cells[kind_is_reading(worst->kind) ? VERDICT_LEVEL : VERDICT_VALUE].number =
			worst->least;
		cells[VERDICT_UNFINISHED].number = is_at_least(worst);
		if (unit != LIMIT_SHARE)
			cells[VERDICT_TIME].number = worst->from_ns;
		add_worst(&text, checker, budget);
	}
	if (budget->verdict == VERDICT_INCONCLUSIVE && doubt)
		text_printf(&text, " It is not proved, since %s.", doubt);
	add_doubts(&text, checker->history->trace, budget);
	text_string(&text);
}
