/* The sentences of each kind of finding: its culprit and its evidence. */
#include "reader/view/finding_text.h"

#include <inttypes.h>

#include "reader/base/units.h"
#include "reader/view/describe.h"
#include "reader/view/explanation.h"
#include "reader/view/sentence.h"

static void add_party(struct text *text, const struct party *party)
{
	sentence_thread(text, party->thread, party->name, party->priority);
}

static void add_thread(struct text *text, const struct finding *finding)
{
	sentence_thread(text, finding->dispatch.thread, finding->dispatch.name,
			finding->dispatch.priority);
}

static void add_blame(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	if (!finding->blame.ns)
		return;
	text_char(text, ' ');
	explain_part(text, trace, &finding->blame);
}

void tell_deadlock(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	for (size_t i = 0; i < finding->cycle.count; i++) {
		const struct deadlocked *step = &finding->cycle.items[i];

		text_add(text, i ? "; " : "");
		sentence_thread(text, step->thread, NULL, TB_UNKNOWN_PRIORITY);
		text_add(text, " waits");
		explain_awaited(text, trace, &step->left);
		text_add(text, ", which ");
		sentence_thread(text, step->lock.owner, NULL, TB_UNKNOWN_PRIORITY);
		if (step->left.state == TB_WAIT_REPLY) {
			text_add(text, " owes it");
			continue;
		}
		text_add(text, " took ");
		sentence_when(text, trace, step->lock.from_ns);
		sentence_source(text, trace, step->lock.ip);
	}
	text_add(text, finding->unfinished ? "." : ". A timeout or an error ended that.");
}

void tell_inversion(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	const struct dispatch *dispatch = &finding->dispatch;

	sentence_thread(text, dispatch->thread, dispatch->name, dispatch->left.priority);
	text_printf(text, " waited %s",
		    duration_text(dispatch->ready_ns - dispatch->left.time_ns).text);
	explain_awaited(text, trace, &dispatch->left);
	text_add(text,
		 dispatch->waiting ? " and never got it. It depended on " : ". It depended on ");
	add_party(text, &finding->owner);
	text_add(text, ", which ");
	add_party(text, &finding->intruder);
	text_printf(text, " kept off CPU %u. Priorities were inverted for %s.", finding->cpu,
		    duration_text(finding->duration_ns).text);
}

void tell_starved(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	const struct dispatch *dispatch = &finding->dispatch;

	sentence_thread(text, dispatch->thread, dispatch->name, dispatch->priority);
	text_printf(text, " was ready for %s %s.", duration_text(finding->duration_ns).text,
		    dispatch->open ? explain_no_run(dispatch) : "before it ran");
	add_blame(text, trace, finding);
}

void tell_storm(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	text_printf(text, "CPU %u took ", finding->cpu);
	sentence_irq(text, trace, finding->subject);
	text_printf(text, " %" PRIu64 " times in %s", finding->storm.count,
		    duration_text(finding->duration_ns).text);
	text_printf(text, ", and spent %s in it.", duration_text(finding->storm.irq_ns).text);
}

void tell_idle(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	(void)trace;
	text_printf(text, "CPU %u was idle for %s while ", finding->cpu,
		    duration_text(finding->duration_ns).text);
	sentence_thread(text, finding->dispatch.thread, finding->dispatch.name,
			finding->dispatch.priority);
	text_add(text, ", which it then ran, was ready.");
}

void tell_masked(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	if (finding->dispatch.thread)
		add_thread(text, finding);
	else if (finding->subject_kind)
		sentence_irq(text, trace, finding->subject);
	else
		text_add(text, "Something");
	text_printf(text, " had interrupts masked on CPU %u for %s%s", finding->cpu,
		    finding->unfinished ? "at least " : "",
		    duration_text(finding->duration_ns).text);
	if (finding->masked.tick == TB_UNKNOWN) {
		sentence_source(text, trace, finding->variant);
		text_char(text, '.');
		return;
	}

	text_printf(text, ": it ran for %s with none, though ",
		    duration_text(finding->until_ns - finding->time_ns).text);
	sentence_irq(text, trace, finding->masked.tick);
	text_printf(text, " otherwise comes every %s.",
		    duration_text(finding->masked.period_ns).text);
}

static void add_usual(struct text *text, const struct finding *finding)
{
	text_printf(text, ", where the median of its %" PRIu64 " runs is %s.", finding->slow.count,
		    duration_text(finding->slow.usual_ns).text);
}

void tell_slow_irq(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	text_printf(text, "On CPU %u, ", finding->cpu);
	sentence_irq(text, trace, finding->subject);
	text_printf(text, " took %s", duration_text(finding->duration_ns).text);
	add_usual(text, finding);
}

void tell_fault(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	(void)trace;
	text_printf(text, "%s.", finding->text);
}
