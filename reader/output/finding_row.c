/* A finding, with its parties and its evidence. */
#include <inttypes.h>

#include "reader/model/describe.h"
#include "reader/output/story.h"
#include "reader/output/units.h"
#include "reader/output/verdict_rows.h"

static void add_party(struct text *text, const struct party *party)
{
	prose_thread(text, party->thread, party->name, party->priority);
}

static void tell_deadlock(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	for (size_t i = 0; i < finding->cycle.count; i++) {
		const struct deadlocked *step = &finding->cycle.items[i];

		text_add(text, i ? "; " : "");
		prose_thread(text, step->thread, NULL, TB_UNKNOWN_PRIORITY);
		text_add(text, " waits");
		story_add_awaited(text, trace, &step->left);
		text_add(text, ", which ");
		prose_thread(text, step->lock.owner, NULL, TB_UNKNOWN_PRIORITY);
		text_add(text, " took at ");
		prose_time(text, trace, step->lock.from_ns);
		prose_source(text, trace, step->lock.ip);
	}
	text_char(text, '.');
}

static void tell_inversion(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	const struct turn *turn = &finding->turn;

	prose_thread(text, turn->thread, turn->name, turn->left.priority);
	text_printf(text, " waited %s", duration_text(turn->ready_ns - turn->left.time_ns).text);
	story_add_awaited(text, trace, &turn->left);
	text_add(text, turn->waiting ? " and never got it. It depended on " : ". It depended on ");
	add_party(text, &finding->owner);
	text_add(text, ", which ");
	add_party(text, &finding->intruder);
	text_printf(text, " kept off CPU %u. Priorities were inverted for %s.", finding->cpu,
		    duration_text(finding->duration_ns).text);
}

static void tell_starved(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	const struct turn *turn = &finding->turn;

	prose_thread(text, turn->thread, turn->name, turn->priority);
	text_printf(text, " was ready for %s %s.", duration_text(finding->duration_ns).text,
		    turn->open ? story_of_no_run(turn) : "before it ran");
	if (finding->account.parts.count) {
		text_char(text, ' ');
		story_add_part(text, trace, finding->account.parts.items);
	}
}

static void tell_storm(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	text_printf(text, "CPU %u took ", finding->cpu);
	prose_irq(text, trace, finding->irq);
	text_printf(text, " %" PRIu64 " times in %s", finding->irq_count,
		    duration_text(finding->duration_ns).text);
	text_printf(text, ", and spent %s in it.", duration_text(finding->irq_ns).text);
}

static void tell_idle(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	(void)trace;
	text_printf(text, "CPU %u was idle for %s while ", finding->cpu,
		    duration_text(finding->duration_ns).text);
	prose_thread(text, finding->turn.thread, finding->turn.name, finding->turn.priority);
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
	const struct turn *turn = &finding->turn;
	union cell *cells = row->cells;

	cells[VERDICT_CHECK].text = kinds[finding->kind].name;
	cells[VERDICT_RESULT].text = "found";
	cells[VERDICT_TIME].number = finding->time_ns;
	cells[VERDICT_VALUE].number = finding->duration_ns;
	if (finding->duration_ns != TB_UNKNOWN)
		cells[VERDICT_UNFINISHED].number = turn->open || finding->kind == FINDING_DEADLOCK;
	cells[VERDICT_COUNT].number = finding->text ? TB_UNKNOWN : finding->cases;
	cells[VERDICT_OWNER].number = thread_id_cell(finding->owner.thread);
	cells[VERDICT_OWNER_NAME].text = finding->owner.name;
	cells[VERDICT_INTRUDER].number = thread_id_cell(finding->intruder.thread);
	cells[VERDICT_INTRUDER_NAME].text = finding->intruder.name;
	if (turn->thread) {
		cells[VERDICT_ID].number = turn->thread->id;
		cells[VERDICT_NAME].text = turn->name ? turn->name : turn->thread->name;
	} else if (finding->kind == FINDING_STORM) {
		cells[VERDICT_ID].number = finding->irq;
		cells[VERDICT_NAME].text = tb_trace_name(trace, TB_NAME_IRQ, finding->irq);
	}

	kinds[finding->kind].tell(&text, trace, finding);
	if (finding->cases > 1)
		text_printf(&text, " This is the worst of %" PRIu64 " cases.", finding->cases);
	text_string(&text);
}
