/* A finding as a row, with the threads involved and the evidence. */
#include <inttypes.h>

#include "reader/base/units.h"
#include "reader/view/describe.h"
#include "reader/view/explanation.h"
#include "reader/view/verdict_rows.h"

static void add_party(struct text *text, const struct party *party)
{
	sentence_thread(text, party->thread, party->name, party->priority);
}

static void tell_deadlock(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	for (size_t i = 0; i < finding->cycle.count; i++) {
		const struct deadlocked *step = &finding->cycle.items[i];

		text_add(text, i ? "; " : "");
		sentence_thread(text, step->thread, NULL, TB_UNKNOWN_PRIORITY);
		text_add(text, " waits");
		explain_awaited(text, trace, &step->left);
		text_add(text, ", which ");
		sentence_thread(text, step->lock.owner, NULL, TB_UNKNOWN_PRIORITY);
		text_add(text, " took ");
		sentence_when(text, trace, step->lock.from_ns);
		sentence_source(text, trace, step->lock.ip);
	}
	text_char(text, '.');
}

static void tell_inversion(struct text *text, struct tb_trace *trace, const struct finding *finding)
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

static void tell_starved(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	const struct dispatch *dispatch = &finding->dispatch;

	sentence_thread(text, dispatch->thread, dispatch->name, dispatch->priority);
	text_printf(text, " was ready for %s %s.", duration_text(finding->duration_ns).text,
		    dispatch->open ? explain_no_run(dispatch) : "before it ran");
	if (finding->breakdown.parts.count) {
		text_char(text, ' ');
		explain_part(text, trace, finding->breakdown.parts.items);
	}
}

static void tell_storm(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	text_printf(text, "CPU %u took ", finding->cpu);
	sentence_irq(text, trace, finding->irq);
	text_printf(text, " %" PRIu64 " times in %s", finding->irq_count,
		    duration_text(finding->duration_ns).text);
	text_printf(text, ", and spent %s in it.", duration_text(finding->irq_ns).text);
}

static void tell_idle(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	(void)trace;
	text_printf(text, "CPU %u was idle for %s while ", finding->cpu,
		    duration_text(finding->duration_ns).text);
	sentence_thread(text, finding->dispatch.thread, finding->dispatch.name,
			finding->dispatch.priority);
	text_add(text, ", which it then ran, was ready.");
}

static void tell_fault(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	(void)trace;
	text_printf(text, "%s.", finding->text);
}

static const struct {
	const char *name;
	void (*tell)(struct text *text, struct tb_trace *trace, const struct finding *finding);
} kinds[] = {
	[FINDING_DEADLOCK] = { "deadlock", tell_deadlock },
	[FINDING_INVERSION] = { "priority-inversion", tell_inversion },
	[FINDING_STARVED] = { "starvation", tell_starved },
	[FINDING_STORM] = { "interrupt-storm", tell_storm },
	[FINDING_IDLE] = { "idle-while-ready", tell_idle },
	[FINDING_HOOK] = { "broken-hook", tell_fault },
	[FINDING_CLOCK] = { "clock-fault", tell_fault },
};

void finding_row(struct verdict_row *row, struct tb_trace *trace, const struct finding *finding)
{
	struct text text = verdict_row_start(row);
	const struct dispatch *dispatch = &finding->dispatch;
	union cell *cells = row->cells;

	cells[VERDICT_CHECK].text = kinds[finding->kind].name;
	cells[VERDICT_RESULT].text = "found";
	cells[VERDICT_TIME].number = finding->time_ns;
	cells[VERDICT_VALUE].number = finding->duration_ns;
	if (finding->duration_ns != TB_UNKNOWN)
		cells[VERDICT_UNFINISHED].number =
			dispatch->open || finding->kind == FINDING_DEADLOCK;
	cells[VERDICT_COUNT].number = finding->text ? TB_UNKNOWN : finding->cases;
	cells[VERDICT_OWNER].number = thread_id_cell(finding->owner.thread);
	cells[VERDICT_OWNER_NAME].text = finding->owner.name;
	cells[VERDICT_INTRUDER].number = thread_id_cell(finding->intruder.thread);
	cells[VERDICT_INTRUDER_NAME].text = finding->intruder.name;
	if (dispatch->thread) {
		cells[VERDICT_ID].number = dispatch->thread->id;
		cells[VERDICT_NAME].text = dispatch->name ? dispatch->name : dispatch->thread->name;
	} else if (finding->kind == FINDING_STORM) {
		cells[VERDICT_ID].number = finding->irq;
		cells[VERDICT_NAME].text = tb_trace_name(trace, TB_NAME_IRQ, finding->irq);
	}

	kinds[finding->kind].tell(&text, trace, finding);
	if (finding->cases > 1)
		text_printf(&text, " This is the worst of %" PRIu64 " cases.", finding->cases);
	text_string(&text);
}
