/* The kinds of finding, and a finding as a row: its words, its time, its threads and a command. */
#include <inttypes.h>

#include "reader/view/finding_text.h"
#include "reader/view/verdict_rows.h"

static void add_thread_option(struct text *text, const struct tb_thread *thread)
{
	text_add(text, " --thread ");
	text_id(text, thread->id);
}

static void show_delay_at(struct text *text, struct tb_trace *trace, const struct finding *finding,
			  uint64_t time_ns)
{
	sentence_command(text, trace, "why");
	add_thread_option(text, finding->dispatch.thread);
	text_add(text, " --at ");
	sentence_time(text, trace, time_ns);
}

static void show_delay(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	const struct dispatch *dispatch = &finding->dispatch;

	show_delay_at(text, trace, finding, dispatch->in_ns - dispatch_delay_ns(dispatch) / 2);
}

static void show_wait(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	show_delay_at(text, trace, finding,
		      finding->time_ns + (finding->until_ns - finding->time_ns) / 2);
	text_add(text, " --with-wait");
}

static void show_timeline(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	sentence_command(text, trace, "timeline");
	sentence_range(text, trace, finding->time_ns, finding->until_ns);
}

/* With twice its length before it, which shows what is usual. */
static void show_lead_up(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	uint64_t length_ns = finding->until_ns - finding->time_ns;

	sentence_command(text, trace, "timeline");
	sentence_range(text, trace, finding->time_ns - earlier(finding->time_ns, 2 * length_ns),
		       finding->until_ns);
}

/* What held a wake-up up lies in the wait before the job. */
static void show_job(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	show_delay_at(text, trace, finding, finding->time_ns + finding->missed.late_ns / 2 + 1);
	text_add(text, finding->missed.late_ns ? " --with-wait" : " --of job");
}

static void show_memory(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	(void)finding;
	sentence_command(text, trace, "memory");
}

static void show_info(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	(void)finding;
	sentence_command(text, trace, "info");
}

/* The entries in it, with a few on each side. */
static void show_entries(struct text *text, struct tb_trace *trace, const struct finding *finding)
{
	uint64_t margin_ns = finding->until_ns == finding->time_ns
				     ? 1000000
				     : (finding->until_ns - finding->time_ns) / 8;

	if (finding->time_ns == TB_UNKNOWN) {
		show_info(text, trace, finding);
		return;
	}
	sentence_command(text, trace, "list");
	sentence_range(text, trace, finding->time_ns - earlier(finding->time_ns, margin_ns),
		       finding->until_ns + margin_ns);
}

const struct finding_rule finding_rules[FINDING_KINDS] = {
	[FINDING_DEADLOCK] = { "deadlock", RANK_STOPPED, STORY_DEADLOCK, &deadlock_detector,
			       tell_deadlock, show_wait },
	[FINDING_CALL_CYCLE] = { "call-cycle", RANK_STOPPED, STORY_DEADLOCK, NULL, tell_deadlock,
				 show_wait },
	[FINDING_INVERSION] = { "priority-inversion", RANK_DELAY, STORY_INVERSION,
				&inversion_detector, tell_inversion, show_wait },
	[FINDING_STARVED] = { "starvation", RANK_DELAY, STORY_SYMPTOM, &starvation_detector,
			      tell_starved, show_delay },
	[FINDING_STORM] = { "interrupt-storm", RANK_DELAY, STORY_INTERRUPT, &storm_detector,
			    tell_storm, show_timeline },
	[FINDING_IDLE] = { "idle-while-ready", RANK_DELAY, STORY_NONE, &idle_detector, tell_idle,
			   show_delay },
	[FINDING_MASKED] = { "interrupts-masked", RANK_DELAY, STORY_MASKING, &masking_detector,
			     tell_masked, show_entries },
	[FINDING_SLOW_IRQ] = { "slow-interrupt", RANK_DELAY, STORY_INTERRUPT, &slow_irq_detector,
			       tell_slow_irq, show_entries },
	[FINDING_HANG] = { "hang", RANK_STOPPED, STORY_HANG, &hang_detector, tell_hang,
			   show_lead_up },
	[FINDING_MISSED_PERIOD] = { "missed-period", RANK_DELAY, STORY_SYMPTOM,
				    &missed_period_detector, tell_missed_period, show_job },
	[FINDING_SLOW_SPAN] = { "slow-span", RANK_DELAY, STORY_CALLBACK, &slow_span_detector,
				tell_slow_span, show_entries },
	[FINDING_OVERFLOW] = { "queue-overflow", RANK_DELAY, STORY_SYMPTOM, &overflow_detector,
			       tell_overflow, show_entries },
	[FINDING_LEAK] = { "heap-leak", RANK_MEMORY, STORY_NONE, &leak_detector, tell_leak,
			   show_memory },
	[FINDING_FULL_STACK] = { "stack-nearly-full", RANK_MEMORY, STORY_NONE, &full_stack_detector,
				 tell_full_stack, show_memory },
	[FINDING_HOOK] = { "broken-hook", RANK_FAULT, STORY_NONE, &fault_detector, tell_fault,
			   show_entries },
	[FINDING_CLOCK] = { "clock-fault", RANK_FAULT, STORY_NONE, NULL, tell_fault, show_info },
};

static const struct tb_thread *finding_thread(const struct finding *finding, size_t index)
{
	const struct tb_thread *const parties[] = { finding->dispatch.thread, finding->owner.thread,
						    finding->intruder.thread,
						    finding->victim.thread, finding->blame.thread };

	if (finding->cycle.count)
		return index < finding->cycle.count ? finding->cycle.items[index].thread : NULL;
	for (size_t i = 0; i < COUNT_OF(parties); i++) {
		size_t first = 0;

		while (parties[first] != parties[i])
			first++;
		if (parties[i] && first == i && !index--)
			return parties[i];
	}
	return NULL;
}

static const char *list_threads(struct text text, const struct finding *finding)
{
	const struct tb_thread *thread;

	for (size_t i = 0; (thread = finding_thread(finding, i)); i++) {
		text_add(&text, i ? " " : "");
		text_id(&text, thread->id);
	}
	return text.at == text.start ? NULL : text_string(&text);
}

void finding_row(struct verdict_row *row, struct tb_trace *trace, const struct finding *finding)
{
	const struct finding_rule *rule = &finding_rules[finding->kind];
	struct text command = text_in(row->command, sizeof(row->command));
	struct text text = verdict_row_start(row);
	const struct dispatch *dispatch = &finding->dispatch;
	union cell *cells = row->cells;

	cells[VERDICT_CHECK].text = rule->name;
	cells[VERDICT_RESULT].text = "found";
	cells[VERDICT_TIME].number = finding->time_ns;
	cells[VERDICT_UNTIL].number = finding->until_ns;
	cells[VERDICT_VALUE].number = finding->duration_ns;
	if (finding->duration_ns != TB_UNKNOWN)
		cells[VERDICT_UNFINISHED].number = finding->unfinished;
	cells[VERDICT_COUNT].number = rule->rank == RANK_FAULT ? TB_UNKNOWN : finding->cases;
	cells[VERDICT_OWNER].number = thread_id_cell(finding->owner.thread);
	cells[VERDICT_OWNER_NAME].text = finding->owner.name;
	cells[VERDICT_INTRUDER].number = thread_id_cell(finding->intruder.thread);
	cells[VERDICT_INTRUDER_NAME].text = finding->intruder.name;
	cells[VERDICT_THREADS].text =
		list_threads(text_in(row->threads, sizeof(row->threads)), finding);
	if (finding->cause)
		cells[VERDICT_CAUSE].text = finding_rules[finding->cause->kind].name;
	if (finding->subject_kind) {
		cells[VERDICT_ID].number = finding->subject;
		cells[VERDICT_NAME].text =
			tb_trace_name(trace, finding->subject_kind, finding->subject);
	} else if (finding->subject_name) {
		cells[VERDICT_NAME].text = finding->subject_name;
	} else if (dispatch->thread) {
		cells[VERDICT_ID].number = dispatch->thread->id;
		cells[VERDICT_NAME].text = dispatch->name ? dispatch->name : dispatch->thread->name;
	}

	rule->tell(&text, trace, finding);
	if (finding->cases > 1)
		text_printf(&text, " This is the worst of %" PRIu64 " cases.", finding->cases);
	text_string(&text);
	rule->show(&command, trace, finding);
	cells[VERDICT_COMMAND].text = text_string(&command);
}
