/* The sentences of each kind of finding: its culprit and its evidence. */
#include "reader/view/finding_text.h"

#include <inttypes.h>

#include "reader/base/units.h"
#include "reader/view/describe.h"
#include "reader/view/explanation.h"
#include "reader/view/sentence.h"

/* A bare id would read as a quantity. */
static void add_party(struct text *text, const struct party *party)
{
	if (party->thread->id && !party->name && !party->thread->name)
		text_add(text, "thread ");
	sentence_thread(text, party->thread, party->name, party->priority);
}

static void add_thread(struct text *text, const struct finding *finding)
{
	add_party(text, &(struct party){ finding->dispatch.thread, finding->dispatch.name,
					 finding->dispatch.priority });
}

/* What held the finding's thread up. A wait that nothing else explains speaks for itself. */
static void add_blame(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	const struct part *blame = &finding->blame;
	bool waited =
		blame->phase == PHASE_WAIT && finding->wait_ns && blame->cause != CAUSE_MASKED;

	if (blame->ns && waited) {
		text_printf(text, " It waited %s", duration_text(finding->wait_ns).text);
		explain_awaited(text, trace, &finding->wait);
		text_char(text, '.');
	}
	if (blame->ns && (!waited || blame->cause != CAUSE_WAIT)) {
		text_char(text, ' ');
		explain_part(text, trace, blame);
	}
}

static void add_victim(struct text *text, const struct finding *finding)
{
	if (!finding->victim.thread)
		return;
	text_add(text, " Meanwhile ");
	add_party(text, &finding->victim);
	text_printf(text, " was ready for %s.", duration_text(finding->victim_ns).text);
}

static void add_duration(struct text *text, const struct finding *finding)
{
	text_printf(text, "%s%s", finding->unfinished ? "at least " : "",
		    duration_text(finding->duration_ns).text);
}

/* Where the culprit is a line of code, its address stands in for it. */
static void add_site(struct text *text, struct tb_trace *trace, uint64_t ip)
{
	const char *before = text->at;

	sentence_source(text, trace, ip);
	if (text->at == before && ip != TB_UNKNOWN)
		text_printf(text, " (at 0x%" PRIx64 ")", ip);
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
	if (finding->masked.tick == TB_UNKNOWN) {
		text_printf(text, " had interrupts masked on CPU %u for ", finding->cpu);
		add_duration(text, finding);
		add_site(text, trace, finding->variant);
		text_add(text,
			 finding->masked.cpu_stalls
				 ? ". That includes any time for which a host stopped the CPU."
				 : ".");
		return;
	}

	text_printf(text, " ran for %s on CPU %u with no interrupt, though ",
		    duration_text(finding->until_ns - finding->time_ns).text, finding->cpu);
	sentence_irq(text, trace, finding->masked.tick);
	text_printf(text, " comes every %s. It had interrupts masked for ",
		    duration_text(finding->masked.period_ns).text);
	add_duration(text, finding);
	text_add(text, " of that.");
}

static void add_rhythm(struct text *text, const struct finding *finding, const char *what)
{
	if (finding->every)
		text_printf(text, " Once in every %" PRIu64 " %s.", finding->every, what);
}

static void add_usual(struct text *text, const struct finding *finding)
{
	text_printf(text, ", where the median of its %" PRIu64 " runs is %s.", finding->slow.count,
		    duration_text(finding->slow.usual_ns).text);
	add_rhythm(text, finding, "runs, it is slow");
}

void tell_slow_irq(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	text_printf(text, "On CPU %u, ", finding->cpu);
	sentence_irq(text, trace, finding->subject);
	text_printf(text, " took %s", duration_text(finding->duration_ns).text);
	add_usual(text, finding);
}

void tell_hang(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	(void)trace;
	add_thread(text, finding);
	text_printf(text, " has run for %s on CPU %u without waiting, up to the end of the trace.",
		    duration_text(finding->duration_ns).text, finding->cpu);
	if (finding->hang.jobs == 1)
		text_printf(text, " Before, it waited after %s.",
			    duration_text(finding->hang.longest_ns).text);
	else if (finding->hang.jobs)
		text_printf(text, " Before, it waited %" PRIu64 " times, each after at most %s.",
			    finding->hang.jobs, duration_text(finding->hang.longest_ns).text);
	else if (!finding->victim.thread)
		text_add(text,
			 " No other thread ran, and a fault or a reset then froze the trace.");
	add_victim(text, finding);
}

void tell_missed_period(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	add_thread(text, finding);
	text_printf(text, " missed its period of %s. From when it was due, a job took ",
		    duration_text(finding->missed.deadline_ns).text);
	add_duration(text, finding);
	if (finding->missed.late_ns)
		text_printf(text, ", having been woken %s late",
			    duration_text(finding->missed.late_ns).text);
	text_char(text, '.');
	add_rhythm(text, finding, "jobs, its own work outlasts the period");
	add_blame(text, trace, finding);
}

void tell_slow_span(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	(void)trace;
	text_add(text, "In ");
	if (finding->dispatch.thread)
		add_thread(text, finding);
	else
		text_add(text, "an interrupt");
	text_printf(text, ", %s %s ", finding->subject_name ? finding->subject_name : "a span",
		    finding->slow.elapsed ? "took" : "ran for");
	add_duration(text, finding);
	if (finding->slow.usual_ns == TB_UNKNOWN)
		text_char(text, '.');
	else
		add_usual(text, finding);
	add_victim(text, finding);
}

void tell_overflow(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	text_add(text, "The queue ");
	describe_id(text, trace, TB_NAME_OBJECT, finding->subject);
	if (finding->overflow.capacity != TB_UNKNOWN)
		text_printf(text, ", which holds %" PRIu64 ",", finding->overflow.capacity);
	text_add(text, " refused a send");
	if (finding->victim.thread) {
		text_add(text, " by ");
		add_party(text, &finding->victim);
	}
	sentence_source(text, trace, finding->overflow.ip);
	text_char(text, ' ');
	sentence_when(text, trace, finding->until_ns);
	if (!finding->dispatch.thread) {
		text_add(text, ". The trace shows no thread that had received from it.");
		return;
	}

	if (!finding->duration_ns) {
		text_add(text,
			 finding->overflow.from_empty ? ", though it seemed to be empty." : ".");
		return;
	}

	text_add(text, ". Its receiver ");
	add_thread(text, finding);
	text_printf(text, " had not %s for %s.",
		    finding->overflow.from_empty ? "emptied it" : "received",
		    duration_text(finding->duration_ns).text);
	add_blame(text, trace, finding);
}

void tell_leak(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	if (finding->leak.blocks) {
		if (finding->dispatch.thread)
			add_thread(text, finding);
		else
			text_add(text, "The code");
		text_printf(text, " allocated %" PRIu64 " blocks", finding->leak.blocks);
		add_site(text, trace, finding->variant);
		text_add(text, " that were never released, so ");
	}
	describe_id(text, trace, TB_NAME_OBJECT, finding->subject);
	text_printf(text, " gained %" PRIu64 " bytes in the last %s%s.", finding->leak.bytes,
		    duration_text(finding->until_ns - finding->time_ns).text,
		    finding->leak.blocks ? "" : ", and its level never fell");

	if (finding->leak.used == TB_UNKNOWN)
		return;
	text_printf(text, " It ends with %" PRIu64, finding->leak.used);
	if (finding->leak.capacity != TB_UNKNOWN)
		text_printf(text, " of %" PRIu64, finding->leak.capacity);
	text_add(text, " bytes in use.");
}

void tell_full_stack(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	(void)trace;
	add_thread(text, finding);
	text_printf(text, " has had only %" PRIu64, finding->stack.free_bytes);
	if (finding->stack.size != TB_UNKNOWN)
		text_printf(text, " of %" PRIu64, finding->stack.size);
	text_add(text, " bytes of its stack free.");
}

void tell_fault(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	(void)trace;
	text_printf(text, "%s.", finding->text);
}
