/* A budget's verdict, and the reasons for it. */
#include <inttypes.h>

#include "reader/base/units.h"
#include "reader/view/describe.h"
#include "reader/view/verdict_rows.h"

const char *const measure_names[MEASURES] = {
	[MEASURE_READY] = "max-ready",	     [MEASURE_RESPONSE] = "max-response",
	[MEASURE_JITTER] = "max-jitter",     [MEASURE_SHARE] = "max-share",
	[MEASURE_IRQ] = "max-irq",	     [MEASURE_SPAN] = "max-span",
	[MEASURE_FUNCTION] = "max-function",
};

static const char *const verdict_names[] = {
	[VERDICT_HOLDS] = "holds",
	[VERDICT_INCONCLUSIVE] = "inconclusive",
	[VERDICT_BROKEN] = "broken",
};

static const char *const where_to_look[MEASURES] = {
	[MEASURE_READY] = "threads",	    [MEASURE_RESPONSE] = "threads",
	[MEASURE_JITTER] = "threads",	    [MEASURE_SHARE] = "threads",
	[MEASURE_IRQ] = "threads --by irq", [MEASURE_SPAN] = "list",
	[MEASURE_FUNCTION] = "profile",
};

static void add_subject(struct text *text, struct tb_trace *trace, const struct sample *sample)
{
	if (sample->measure == MEASURE_IRQ)
		sentence_irq(text, trace, sample->subject.id);
	else if (sample->measure < MEASURE_IRQ)
		describe_thread(text, sample->subject.id, sample->subject.name);
	else
		text_add(text, sample->subject.name);
}

static void add_worst(struct text *text, const struct checker *checker, const struct worst *worst)
{
	struct tb_trace *trace = checker->history->trace;
	const struct sample *sample = &worst->sample;
	uint64_t length_ns = checker_length_ns(checker);

	text_add(text, " The worst is ");
	add_subject(text, trace, sample);
	text_printf(text, ", with %s%s", is_at_least(sample) ? "at least " : "",
		    duration_text(worst->value_ns).text);
	if (sample->measure != MEASURE_SHARE) {
		text_add(text, " from ");
		sentence_time(text, trace, sample->from_ns);
	} else if (length_ns) {
		text_printf(text, ", or %.2f%% of a CPU",
			    100.0 * (double)worst->value_ns / (double)length_ns);
	}
	text_char(text, '.');
}

static void add_doubts(struct text *text, struct tb_trace *trace, const struct budget *budget)
{
	if (budget->unknown)
		text_printf(text, " The length of %" PRIu64 " is unknown.", budget->unknown);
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
	const struct worst *worst = budget->worst;
	union cell *cells = row->cells;

	cells[VERDICT_CHECK].text = measure_names[budget->measure];
	cells[VERDICT_RESULT].text = verdict_names[budget->verdict];
	cells[VERDICT_BUDGET].text = budget->text;
	cells[VERDICT_LIMIT].number = budget->limit_ns;
	cells[VERDICT_COUNT].number = budget->count;
	cells[VERDICT_BREACHES].number = budget->breaches;
	cells[VERDICT_UNKNOWN].number = budget->unknown;

	if (budget->count)
		text_printf(&text, "%" PRIu64 " of %" PRIu64 " over the limit.", budget->breaches,
			    budget->count);
	else if (worst)
		text_add(&text, "Nothing that it matched has finished.");
	else
		text_printf(&text, "It matched nothing to measure; `tbuf %s` shows the names.",
			    where_to_look[budget->measure]);
	if (worst) {
		cells[VERDICT_ID].number = worst->sample.subject.id;
		cells[VERDICT_NAME].text = worst->sample.subject.name;
		cells[VERDICT_VALUE].number = worst->value_ns;
		cells[VERDICT_UNFINISHED].number = is_at_least(&worst->sample);
		if (budget->measure != MEASURE_SHARE)
			cells[VERDICT_TIME].number = worst->sample.from_ns;
		add_worst(&text, checker, worst);
	}
	if (budget->verdict == VERDICT_INCONCLUSIVE && checker_clock_doubt(checker))
		text_printf(&text, " It is not proved, since %s.", checker_clock_doubt(checker));
	add_doubts(&text, checker->history->trace, budget);
	text_string(&text);
}
