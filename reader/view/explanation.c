/* The sentences that explain why a thread was late. */
#include "reader/view/explanation.h"

#include "reader/base/units.h"
#include "reader/event/record.h"
#include "reader/view/describe.h"
#include "reader/view/sentence.h"

/* A phase lists at most so many parts, and only those with at least this percentage of it. */
#define LEAST_TOLD_PERCENT 10
#define MOST_TOLD_PARTS 3

static void add_readier(struct text *text, struct tb_trace *trace, const struct wakeup *wakeup)
{
	if (wakeup->in_irq)
		sentence_irq(text, trace, wakeup->irq);
	else if (wakeup->readier)
		sentence_thread(text, wakeup->readier, wakeup->name, TB_UNKNOWN_PRIORITY);
	else
		text_add(text, "something that the trace does not name");
	text_printf(text, " woke it from CPU %u", wakeup->cpu);
	sentence_source(text, trace, wakeup->ip);
}

static void add_origin(struct text *text, struct tb_trace *trace, const struct dispatch *dispatch)
{
	text_add(text, "That began ");
	sentence_when(text, trace, dispatch->ready_ns);
	if (dispatch->at_start) {
		text_add(text, ", when the scheduler started");
	} else if (dispatch->wakeup.seen) {
		text_add(text, ", when ");
		add_readier(text, trace, &dispatch->wakeup);
	} else if (dispatch->left.state == TB_PREEMPTED) {
		text_add(text, ", when it was preempted");
	} else if (dispatch->left.state == TB_YIELDED) {
		text_add(text, ", when it yielded");
	}
	text_char(text, '.');
}

const char *explain_no_run(const struct dispatch *dispatch)
{
	return dispatch->cut ? "and had still not run at a gap, its suspension or its exit"
			     : "and had still not run when the trace ended";
}

void explain_delay(struct writer *out, struct tb_trace *trace, const struct dispatch *dispatch)
{
	char buffer[SENTENCE_BYTES];
	struct text text = text_in(buffer, sizeof(buffer));

	if (dispatch->waiting)
		return;
	sentence_thread(&text, dispatch->thread, dispatch->name, dispatch->priority);
	text_printf(&text, " was ready for %s", duration_text(dispatch_delay_ns(dispatch)).text);
	if (dispatch->open)
		text_printf(&text, ", %s.", explain_no_run(dispatch));
	else
		text_printf(&text, " before it ran on CPU %u.", dispatch->cpu);
	sentence_line(out, &text);

	add_origin(&text, trace, dispatch);
	sentence_line(out, &text);
}

static void add_call(struct text *text, struct tb_trace *trace, const struct departure *left)
{
	text_add(text, left->has_label ? " for the reply to " : " for a reply");
	if (left->has_label) {
		text_add(text, tb_trace_name(trace, TB_NAME_LABEL, left->label) ? "" : "label ");
		describe_id(text, trace, TB_NAME_LABEL, left->label);
	}
	if (left->object != TB_UNKNOWN) {
		text_add(text, " on ");
		describe_id(text, trace, TB_NAME_OBJECT, left->object);
	}
}

void explain_awaited(struct text *text, struct tb_trace *trace, const struct departure *left)
{
	static const char *const phrases[] = {
		[TB_WAIT_SLEEP] = " asleep",
		[TB_WAIT_LOCK] = " for the lock",
		[TB_WAIT_SEMAPHORE] = " for the semaphore",
		[TB_WAIT_SEND] = " to send to",
		[TB_WAIT_RECEIVE] = " for a message from",
		[TB_WAIT_EVENT] = " for the event",
	};
	const char *phrase = left->state < COUNT_OF(phrases) ? phrases[left->state] : NULL;

	if (left->state == TB_WAIT_REPLY) {
		add_call(text, trace, left);
	} else if (left->object != TB_UNKNOWN) {
		text_printf(text, "%s ", phrase && left->state != TB_WAIT_SLEEP ? phrase : " on");
		describe_id(text, trace, TB_NAME_OBJECT, left->object);
	} else if (left->state == TB_WAIT_SLEEP) {
		text_add(text, phrase);
	} else if (left->state != TB_WAIT && state_is_wait(left->state)) {
		text_printf(text, " (%s)", state_name(left->state));
	}
	sentence_source(text, trace, left->ip);
}

static void add_link(struct text *text, struct tb_trace *trace, const struct link *link, bool first)
{
	const struct dispatch *dispatch = &link->dispatch;
	const char *end = dispatch->in_ns < tb_trace_info(trace)->last_ns ? "by then"
									  : "when the trace ended";

	text_add(text, first ? "From " : "Within that, ");
	if (first) {
		if (dispatch->ready_ns - link->ns < tb_trace_info(trace)->first_ns)
			sentence_when(text, trace, dispatch->ready_ns - link->ns);
		else
			sentence_time(text, trace, dispatch->ready_ns - link->ns);
		text_add(text, ", ");
	}
	sentence_thread(text, dispatch->thread, dispatch->name, dispatch->left.priority);
	text_printf(text, " waited %s", duration_text(link->ns).text);
	explain_awaited(text, trace, &dispatch->left);

	if (!dispatch->waiting && dispatch->wakeup.seen) {
		text_add(text, ", until ");
		add_readier(text, trace, &dispatch->wakeup);
		if (dispatch->wakeup.behind) {
			text_add(text, ". It depended on ");
			sentence_thread(text, dispatch->wakeup.behind, NULL, TB_UNKNOWN_PRIORITY);
		}
	} else if (dispatch->wakeup.readier) {
		text_add(text, ", which ");
		sentence_thread(text, dispatch->wakeup.readier, dispatch->wakeup.name,
				TB_UNKNOWN_PRIORITY);
		text_printf(text, " %s %s",
			    dispatch->left.state == TB_WAIT_REPLY ? "had not given" : "still held",
			    end);
	} else if (dispatch->waiting) {
		text_printf(text, ", and still did %s", end);
	}
	text_char(text, '.');
}

static void add_cause(struct text *text, struct tb_trace *trace, const struct part *part)
{
	if (part->cause == CAUSE_UNKNOWN) {
		text_add(text, "the trace does not show what happened");
	} else if (part->cause == CAUSE_IDLE) {
		text_printf(text, "CPU %u was idle", part->cpu);
	} else if (part->cause == CAUSE_MASKED) {
		sentence_thread(text, part->thread, part->name, part->priority);
		text_printf(text, " had interrupts masked on CPU %u, which held up the wake-up of ",
			    part->cpu);
		sentence_thread(text, part->awaited, part->awaited_name, TB_UNKNOWN_PRIORITY);
	} else if (part->cause == CAUSE_WAIT) {
		sentence_thread(text, part->awaited, part->awaited_name, TB_UNKNOWN_PRIORITY);
		text_add(text, part->in_irq || part->thread ? " waited for " : " waited");
		if (part->in_irq)
			sentence_irq(text, trace, part->irq);
		else if (part->thread)
			sentence_thread(text, part->thread, part->name, TB_UNKNOWN_PRIORITY);
	} else {
		if (part->cause == CAUSE_IRQ)
			sentence_irq(text, trace, part->irq);
		else
			sentence_thread(text, part->thread, part->name, part->priority);
		text_printf(text, part->cause == CAUSE_RUNNING ? " ran on CPU %u" : " held CPU %u",
			    part->cpu);
	}
}

void explain_part(struct text *text, struct tb_trace *trace, const struct part *part)
{
	static const char *const of_phase[] = { [PHASE_WAIT] = " of the waiting",
						[PHASE_READY] = " of the time ready",
						[PHASE_RUN] = "",
						[PHASE_UNKNOWN] = "" };

	text_printf(text, "For %s%s, ", duration_text(part->ns).text, of_phase[part->phase]);
	add_cause(text, trace, part);
	if (part->phase == PHASE_WAIT && (part->cause == CAUSE_THREAD || part->cause == CAUSE_IRQ ||
					  part->cause == CAUSE_IDLE)) {
		text_add(text, ", while ");
		sentence_thread(text, part->awaited, part->awaited_name, TB_UNKNOWN_PRIORITY);
		text_add(text, " needed it");
	}
	text_char(text, '.');
}

void explain_breakdown(struct writer *out, struct tb_trace *trace,
		       const struct breakdown *breakdown)
{
	const struct part *parts = breakdown->parts.items;
	uint64_t phase_ns[PHASE_UNKNOWN + 1] = { 0 };
	size_t told[PHASE_UNKNOWN + 1] = { 0 };
	char buffer[SENTENCE_BYTES];
	struct text text = text_in(buffer, sizeof(buffer));

	for (size_t i = 0; i < breakdown->chain.count; i++) {
		add_link(&text, trace, &breakdown->chain.items[i], !i);
		sentence_line(out, &text);
	}

	for (size_t i = 0; i < breakdown->parts.count; i++)
		phase_ns[parts[i].phase] += parts[i].ns;
	for (size_t i = 0; i < breakdown->parts.count; i++) {
		size_t rank = told[parts[i].phase]++;

		if (rank >= MOST_TOLD_PARTS ||
		    (rank && parts[i].ns < phase_ns[parts[i].phase] / 100 * LEAST_TOLD_PERCENT))
			continue;
		explain_part(&text, trace, &parts[i]);
		sentence_line(out, &text);
	}
}

void explain_commands(struct writer *out, struct tb_trace *trace, const struct window *window)
{
	char buffer[SENTENCE_BYTES];
	struct text text = text_in(buffer, sizeof(buffer));

	text_add(&text, "To see it: ");
	sentence_command(&text, trace, "timeline");
	sentence_range(&text, trace, window->from_ns, window->until_ns);
	sentence_line(out, &text);

	text_add(&text, "       or: ");
	sentence_command(&text, trace, "view");
	text_add(&text, " --at ");
	sentence_time(&text, trace, window->from_ns);
	sentence_line(out, &text);
}
