/* The names of states, gaps, freezes and classes. CSV and JSON have them, so they never change. */
#include "reader/event/names.h"

#include "shared/mutes.h"

#include "reader/base/array.h"
#include "reader/event/record.h"

#define WORD_FOR(words, index) ((index) < COUNT_OF(words) ? (words)[index] : NULL)

const char *state_name(uint32_t state)
{
	static const char *const words[] = {
		[TB_PREEMPTED] = "preempted",
		[TB_YIELDED] = "yielded",
		[TB_EXITED] = "exited",
		[TB_WAIT] = "wait",
		[TB_WAIT_SLEEP] = "sleep",
		[TB_WAIT_LOCK] = "lock",
		[TB_WAIT_SEMAPHORE] = "semaphore",
		[TB_WAIT_SEND] = "send",
		[TB_WAIT_RECEIVE] = "receive",
		[TB_WAIT_EVENT] = "event",
		[TB_WAIT_UNINTERRUPTIBLE] = "uninterruptible",
		[TB_WAIT_SUSPENDED] = "suspended",
		[TB_WAIT_REPLY] = "reply",
	};
	const char *word = WORD_FOR(words, state);

	return word || !state_is_wait(state) ? word : words[TB_WAIT];
}

const char *gap_cause_name(uint32_t cause)
{
	static const char *const words[] = {
		[TB_GAP_OVERWRITTEN] = "overwritten",
		[TB_GAP_DROPPED] = "dropped",
		[TB_GAP_TORN] = "torn",
		[TB_GAP_MISSING] = "missing",
		[TB_GAP_CLEARED] = "cleared",
		[TB_GAP_PAUSED] = "paused",
	};
	const char *word = WORD_FOR(words, cause);

	return word ? word : "unknown";
}

const char *freeze_reason_name(uint32_t reason)
{
	static const char *const words[] = {
		[TB_FREEZE_CALL] = "call",	   [TB_FREEZE_TRIGGER] = "trigger",
		[TB_FREEZE_FAULT] = "fault",	   [TB_FREEZE_HOST] = "host",
		[TB_FREEZE_RESET] = "reset",	   [TB_FREEZE_LATE] = "late",
		[TB_FREEZE_NO_CLOCK] = "no_clock",
	};
	const char *word = WORD_FOR(words, reason);

	return word ? word : "unknown";
}

const char *class_name(uint32_t class_bit)
{
	static const struct {
		uint32_t bit;
		const char *word;
	} classes[] = {
		{ TB_CLASS_SCHED, "sched" },	   { TB_CLASS_IRQ, "irq" },
		{ TB_CLASS_LOCK, "lock" },	   { TB_CLASS_IPC, "ipc" },
		{ TB_CLASS_USER, "user" },	   { TB_CLASS_SPAN, "span" },
		{ TB_CLASS_VALUE, "value" },	   { TB_CLASS_LOG, "log" },
		{ TB_CLASS_FUNCTION, "function" }, { TB_CLASS_BRANCH, "branch" },
		{ TB_CLASS_SYSCALL, "syscall" },   { TB_CLASS_MEMORY, "memory" },
	};

	for (size_t i = 0; i < COUNT_OF(classes); i++)
		if (classes[i].bit == class_bit)
			return classes[i].word;
	return NULL;
}

void describe_classes(struct text *text, uint32_t classes)
{
	const char *begun = text->at;

	if ((classes & TB_CLASS_ALL) == TB_CLASS_ALL) {
		text_add(text, "all");
		return;
	}
	for (uint32_t bit = 1; bit & TB_CLASS_ALL; bit <<= 1)
		if ((classes & bit) && class_name(bit))
			text_printf(text, "%s%s", text->at > begun ? "," : "", class_name(bit));
	if (text->at == begun)
		text_add(text, "none");
}

void describe_gap(struct text *text, const struct tb_gap *gap)
{
	if (gap->count == TB_UNKNOWN)
		text_char(text, '?');
	else
		text_decimal(text, gap->count);
	text_add(text, " lost (");
	text_add(text, gap_cause_name(gap->cause));
	if ((gap->classes & TB_CLASS_ALL) != TB_CLASS_ALL) {
		text_add(text, ": ");
		describe_classes(text, gap->classes);
	}
	text_char(text, ')');
}
