/* Telling why a thread was late. */
#include "reader/output/story.h"

#include "reader/base/record.h"
#include "reader/model/describe.h"
#include "reader/output/prose.h"
#include "reader/output/units.h"

/* A phase's parts are told while they are this many hundredths of it, and no more than so many. */
#define LEAST_TOLD_PERCENT 10
#define MOST_TOLD_PARTS 3

static void add_readier(struct text *text, struct tb_trace *trace, const struct wakeup *wakeup)
{
	if (wakeup->in_irq)
		prose_irq(text, trace, wakeup->irq);
	else if (wakeup->readier)
		prose_thread(text, wakeup->readier, wakeup->name, TB_UNKNOWN_PRIORITY);
	else
		text_add(text, "something that the trace does not name");
	text_printf(text, " woke it from CPU %u", wakeup->cpu);
	prose_source(text, trace, wakeup->ip);
}

static void add_origin(struct text *text, struct tb_trace *trace, const struct turn *turn)
{
	text_add(text, "That began at ");
	prose_time(text, trace, turn->ready_ns);
	if (turn->at_start) {
		text_add(text, ", when the scheduler started");
	} else if (turn->wakeup.seen) {
		text_add(text, ", when ");
		add_readier(text, trace, &turn->wakeup);
	} else if (turn->left.state == TB_PREEMPTED) {
		text_add(text, ", when it was preempted");
	} else if (turn->left.state == TB_YIELDED) {
		text_add(text, ", when it yielded");
	}
	text_char(text, '.');
}

const char *story_of_no_run(const struct turn *turn)
{
	return turn->cut ? "and had still not run at a gap, its suspension or its exit"
			 : "and had still not run when the trace ended";
}

void story_of_delay(struct writer *out, struct tb_trace *trace, const struct turn *turn)
{
	char buffer[SENTENCE_BYTES];
	struct text text = text_in(buffer, sizeof(buffer));

	if (turn->waiting)
		return;
	prose_thread(&text, turn->thread, turn->name, turn->priority);
	text_printf(&text, " was ready for %s", duration_text(turn_delay_ns(turn)).text);
	if (turn->open)
		text_printf(&text, ", %s.", story_of_no_run(turn));
	else
		text_printf(&text, " before it ran on CPU %u.", turn->cpu);
	prose_line(out, &text);

	add_origin(&text, trace, turn);
	prose_line(out, &text);
}

void story_add_awaited(struct text *text, struct tb_trace *trace, const struct departure *left)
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

	if (left->object != TB_UNKNOWN) {
		text_printf(text, "%s ", phrase && left->state != TB_WAIT_SLEEP ? phrase : " on");
		describe_id(text, trace, TB_NAME_OBJECT, left->object);
	} else if (left->state == TB_WAIT_SLEEP) {
		text_add(text, phrase);
	} else if (left->state != TB_WAIT && state_is_wait(left->state)) {
		text_printf(text, " (%s)", state_name(left->state));
	}
	prose_source(text, trace, left->ip);
}

static void add_link(struct text *text, struct tb_trace *trace, const struct link *link, bool first)
{
	const struct turn *turn = &link->turn;

	text_add(text, first ? "From " : "Within that, ");
	if (first) {
		prose_time(text, trace, turn->ready_ns - link->ns);
		text_add(text, ", ");
	}
	prose_thread(text, turn->thread, turn->name, turn->left.priority);
	text_printf(text, " waited %s", duration_text(link->ns).text);
	story_add_awaited(text, trace, &turn->left);

	if (!turn->waiting && turn->wakeup.seen) {
		text_add(text, ", until ");
		add_readier(text, trace, &turn->wakeup);
	} else if (turn->wakeup.readier) {
		text_add(text, ", which ");
		prose_thread(text, turn->wakeup.readier, turn->wakeup.name, TB_UNKNOWN_PRIORITY);
		text_add(text, " still held when the trace ended");
	} else if (turn->waiting) {
		text_add(text, ", and still did when the trace ended");
	}
	text_char(text, '.');
}

static void add_cause(struct text *text, struct tb_trace *trace, const struct part *part)
{
	if (part->cause == CAUSE_UNKNOWN) {
		text_add(text, "the trace does not show what happened");
	} else if (part->cause == CAUSE_IDLE) {
		text_printf(text, "CPU %u was idle", part->cpu);
	} else if (part->cause == CAUSE_WAIT) {
		prose_thread(text, part->awaited, part->awaited_name, TB_UNKNOWN_PRIORITY);
		text_add(text, part->in_irq || part->thread ? " waited for " : " waited");
		if (part->in_irq)
			prose_irq(text, trace, part->irq);
		else if (part->thread)
			prose_thread(text, part->thread, part->name, TB_UNKNOWN_PRIORITY);
	} else {
		if (part->cause == CAUSE_IRQ)
			prose_irq(text, trace, part->irq);
		else
			prose_thread(text, part->thread, part->name, part->priority);
		text_printf(text, part->cause == CAUSE_RUNNING ? " ran on CPU %u" : " held CPU %u",
			    part->cpu);
	}
}

void story_add_part(struct text *text, struct tb_trace *trace, const struct part *part)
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
		prose_thread(text, part->awaited, part->awaited_name, TB_UNKNOWN_PRIORITY);
		text_add(text, " needed it");
	}
	text_char(text, '.');
}

void story_of_account(struct writer *out, struct tb_trace *trace, const struct account *account)
{
	const struct part *parts = account->parts.items;
	uint64_t phase_ns[PHASE_UNKNOWN + 1] = { 0 };
	size_t told[PHASE_UNKNOWN + 1] = { 0 };
	char buffer[SENTENCE_BYTES];
	struct text text = text_in(buffer, sizeof(buffer));

	for (size_t i = 0; i < account->chain.count; i++) {
		add_link(&text, trace, &account->chain.items[i], !i);
		prose_line(out, &text);
	}

	for (size_t i = 0; i < account->parts.count; i++)
		phase_ns[parts[i].phase] += parts[i].ns;
	for (size_t i = 0; i < account->parts.count; i++) {
		size_t rank = told[parts[i].phase]++;

		if (rank >= MOST_TOLD_PARTS ||
		    (rank && parts[i].ns < phase_ns[parts[i].phase] / 100 * LEAST_TOLD_PERCENT))
			continue;
		story_add_part(&text, trace, &parts[i]);
		prose_line(out, &text);
	}
}

void story_of_spot(struct writer *out, struct tb_trace *trace, const struct window *window)
{
	char buffer[SENTENCE_BYTES];
	struct text text = text_in(buffer, sizeof(buffer));

	text_add(&text, "To see it: ");
	prose_command(&text, trace, "timeline");
	text_add(&text, " --since ");
	prose_time(&text, trace, window->from_ns);
	text_add(&text, " --until ");
	prose_time(&text, trace, window->until_ns + (window->until_ns == window->from_ns));
	prose_line(out, &text);

	text_add(&text, "       or: ");
	prose_command(&text, trace, "view");
	text_add(&text, " --at ");
	prose_time(&text, trace, window->from_ns);
	prose_line(out, &text);
}
