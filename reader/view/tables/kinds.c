/* Introducing a job, a wait, a span or another interval. */
#include "reader/view/tables/kinds.h"

#include "reader/base/units.h"
#include "reader/view/describe.h"
#include "reader/view/sentence.h"

const struct explained_kind explained_kinds[] = {
	{ INTERVAL_JOB, false, "job", "jobs", "A job of ", NULL, NULL },
	{ INTERVAL_LOCK_WAIT, false, "lock-wait", "locks", "A wait for the lock ", " by ",
	  "The lock was held by " },
	{ INTERVAL_LOCK_HOLD, false, "lock-hold", "locks", "A hold of the lock ", " by ", NULL },
	{ INTERVAL_SPAN, false, "span", "spans", "The span ", " in ", NULL },
	{ INTERVAL_MESSAGE, false, "message", "queues", "A message through ", " to ",
	  "It was sent by " },
	{ INTERVAL_SYSCALL, false, "syscall", "syscalls", "The system call ", " in ", NULL },
	{ INTERVAL_FAULT, false, "fault", "syscalls --by fault", "The fault ", " in ", NULL },
	{ INTERVAL_IPC, true, "call", "ipc", "A call with the label ", " by ", "Its server was " },
	{ INTERVAL_IPI, false, "ipi", "ipc --by ipi", "The delivery of the interrupt ", " to ",
	  "It was sent by " },
	{ 0 },
};

static void add_subject(struct text *text, const struct subject *subject, bool is_thread)
{
	if (is_thread)
		describe_thread(text, subject->id, subject->name);
	else if (subject->name)
		text_add(text, subject->name);
	else if (subject->id != TB_UNKNOWN)
		text_id(text, subject->id);
	else
		text_add(text, "(unknown)");
}

static void add_deadline(struct text *text, const struct interval *job)
{
	text_printf(text, "It missed its period of %s",
		    duration_text(job->detail.job.deadline_ns).text);
	if (job->detail.job.late_ns)
		text_printf(text, ": its wake-up came %s late, after a stretch with no interrupt",
			    duration_text(job->detail.job.late_ns).text);
	text_char(text, '.');
}

void explain_interval(struct writer *out, struct tb_trace *trace, const struct interval *interval)
{
	const struct explained_kind *kind = explained_kinds;
	char buffer[SENTENCE_BYTES];
	struct text text = text_in(buffer, sizeof(buffer));

	while (kind[1].name && kind->kind != interval->kind)
		kind++;
	text_add(&text, kind->before);
	add_subject(&text, &interval->subject, !kind->by);
	if (kind->by && interval->thread) {
		text_add(&text, kind->by);
		sentence_thread(&text, interval->thread, NULL, TB_UNKNOWN_PRIORITY);
	}
	sentence_source(&text, trace, interval->ip);
	text_add(&text, " began ");
	sentence_when(&text, trace, interval->from_ns);
	text_printf(&text, " and took %s%s", is_at_least(interval) ? "at least " : "",
		    duration_text(interval->least).text);
	if (interval->cpu_ns != TB_UNKNOWN)
		text_printf(&text, ", of which it ran for %s",
			    duration_text(interval->cpu_ns).text);
	text_char(&text, '.');
	sentence_line(out, &text);

	if (kind->peer && interval->peer) {
		text_add(&text, kind->peer);
		sentence_thread(&text, interval->peer, NULL, TB_UNKNOWN_PRIORITY);
		text_char(&text, '.');
		sentence_line(out, &text);
	}
	if (interval->kind == INTERVAL_JOB && interval->outcome == OUTCOME_FAILED) {
		add_deadline(&text, interval);
		sentence_line(out, &text);
	}
}
