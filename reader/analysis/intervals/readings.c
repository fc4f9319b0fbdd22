/* The rules for the readings that one entry gives whole: a thread's free stack, and a value. */
#include "reader/analysis/intervals/rule.h"
#include "reader/event/types.h"

static NEVER_INLINE void give_stack(struct intervals *intervals, const struct tb_record *record)
{
	const struct tb_thread *thread =
		tb_trace_thread(intervals->trace, record->cpu, record_thread(record));
	struct interval reading;

	if (!thread)
		return;
	set_reading(&reading, intervals, READING_STACK, thread_subject(thread), record);
	reading.thread = thread;
	reading.least = reading.most = record_stack_free(record);
	reading.detail.level.capacity = limit_or_unknown(record_stack_size(record));
	intervals_give(intervals, &reading);
}

static void on_stack(void *state, const struct tb_record *record)
{
	if (record_type(record) == TB_EV_STACK_FREE)
		give_stack(*(struct intervals **)state, record);
}

const struct interval_rule stack_rule = {
	.kinds = KIND_BIT(READING_STACK),
	.classes = TB_CLASS_MEMORY,
	.state_bytes = sizeof(struct intervals *),
	.entry = on_stack,
	.entry_types = { TB_EV_STACK_FREE },
};

static NEVER_INLINE void give_value(struct intervals *intervals, const struct tb_record *record)
{
	uint32_t id = (uint32_t)record_name_id(record);
	struct subject subject = { id, TB_UNKNOWN, tb_trace_string(intervals->trace, id) };
	struct interval reading;

	set_reading(&reading, intervals, READING_VALUE, subject, record);
	reading.detail.value.bits = field_bits(event_type(record->kind)->fields + 1, record);
	reading.detail.value.type = TB_KIND_DETAIL(record->kind);
	intervals_give(intervals, &reading);
}

static void on_value(void *state, const struct tb_record *record)
{
	if (record_type(record) == TB_EV_VALUE)
		give_value(*(struct intervals **)state, record);
}

const struct interval_rule value_rule = {
	.kinds = KIND_BIT(READING_VALUE),
	.classes = TB_CLASS_VALUE,
	.state_bytes = sizeof(struct intervals *),
	.entry = on_value,
	.entry_types = { TB_EV_VALUE },
};
