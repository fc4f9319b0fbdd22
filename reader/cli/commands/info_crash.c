/* The section of `tbuf info` to read after a crash: how things stood when the trace ended. */
#include <stdlib.h>

#include "reader/base/must.h"
#include "reader/base/number.h"
#include "reader/cli/commands/info.h"
#include "reader/event/record.h"
#include "reader/symbols/symbols.h"
#include "reader/trace/trace.h"
#include "reader/view/describe.h"

#define LAST_ENTRIES 10u

struct kept {
	bool is_gap;
	struct tb_gap gap;
	struct tb_record record;
	uint64_t words[RECORD_MAX_WORDS];
};

struct tail {
	uint64_t seen;
	struct kept last[LAST_ENTRIES];
	bool has_fired; /* a trigger of tb_freeze_when_late() has; the last one was this thread's */
	uint64_t fired_thread;
	uint64_t fired_ns;
};

struct held_locks {
	ARRAY(struct hold_slice) holds;
};

static const struct column cpu_columns[] = {
	{ "cpu", COLUMN_NUMBER, 0 }, { "thread", COLUMN_ID, 0 },
	{ "name", COLUMN_TEXT, 0 },  { "irq_depth", COLUMN_NUMBER, 0 },
	{ "irq", COLUMN_ID, 0 },     { "irq_name", COLUMN_TEXT, 0 },
};

static const struct column thread_columns[] = {
	{ "thread", COLUMN_ID, 0 },   { "name", COLUMN_TEXT, 0 }, { "state", COLUMN_TEXT, 0 },
	{ "reason", COLUMN_TEXT, 0 }, { "on", COLUMN_TEXT, 0 },	  { "for_ns", COLUMN_DURATION, 0 },
};

static const struct column lock_columns[] = {
	{ "lock", COLUMN_TEXT, 0 },
	{ "owner", COLUMN_ID, 0 },
	{ "name", COLUMN_TEXT, 0 },
	{ "for_ns", COLUMN_DURATION, 0 },
};

static const struct column entry_columns[] = {
	{ "time_ns", COLUMN_TIME, 0 },	{ "cpu", COLUMN_NUMBER, 0 }, { "type", COLUMN_TEXT, 0 },
	{ "ip", COLUMN_HEX, 0 },	{ "text", COLUMN_TEXT, 0 },  { "function", COLUMN_TEXT, 0 },
	{ "location", COLUMN_TEXT, 0 },
};

static enum tb_next keep_entry(void *user, const void *event)
{
	const struct tb_record *record = event;
	struct tail *tail = user;
	struct kept *kept;

	if (record_is_late(record)) {
		tail->has_fired = true;
		tail->fired_thread = record_thread(record);
		tail->fired_ns = record->time_ns;
	}
	if (record->flags & (TB_RECORD_IMPLIED | TB_RECORD_HIDDEN))
		return TB_CONTINUE;

	kept = &tail->last[tail->seen++ % LAST_ENTRIES];
	kept->is_gap = false;
	kept->record = *record;
	kept->record.words =
		memcpy(kept->words, record->words, record->word_count * sizeof(uint64_t));
	return TB_CONTINUE;
}

static enum tb_next keep_gap(void *user, const struct tb_gap *gap)
{
	struct tail *tail = user;
	struct kept *kept = &tail->last[tail->seen++ % LAST_ENTRIES];

	kept->is_gap = true;
	kept->gap = *gap;
	return TB_CONTINUE;
}

static int prepare(struct cli *cli, void *state)
{
	struct tb_consumer consumer = { .user = state, .event = keep_entry, .gap = keep_gap };

	return cli_consume(cli, TB_STREAM_ENTRIES, &consumer);
}

/* The name or the id, in `room`. */
static const char *label(char room[LABEL_BYTES], struct tb_trace *trace, uint32_t kind, uint64_t id)
{
	struct text text = text_in(room, LABEL_BYTES);

	describe_id(&text, trace, kind, id);
	return text_string(&text);
}

static void report_cpus(struct tb_trace *trace, struct facts *facts)
{
	const struct tb_cpu_info *cpu;

	facts_begin_rows(facts, "running", cpu_columns, COUNT_OF(cpu_columns), NULL);
	for (uint32_t i = 0; (cpu = tb_trace_cpu(trace, i)); i++) {
		const union cell row[] = {
			{ i },
			{ thread_id_cell(cpu->running) },
			{ .text = cpu->running ? cpu->running->name : NULL },
			{ cpu->irq_depth },
			{ cpu->irq },
			{ .text = cpu->irq_depth ? tb_trace_name(trace, TB_NAME_IRQ, cpu->irq)
						 : NULL },
		};

		if (cpu->events)
			facts_row(facts, row);
	}
	facts_end_rows(facts);
}

static void report_thread(struct tb_trace *trace, struct facts *facts,
			  const struct tb_thread *thread, const struct thread_state *state)
{
	uint64_t last_ns = tb_trace_info(trace)->last_ns;
	bool waits = state->status == THREAD_WAITING;
	bool known = waits || state->status == THREAD_READY;
	char object[LABEL_BYTES];
	const union cell row[] = {
		{ thread->id },
		{ .text = thread->name },
		{ .text = waits	  ? "waiting"
			  : known ? "ready"
				  : NULL },
		{ .text = waits ? state_name(state->reason) : NULL },
		{ .text = waits && state->object != TB_UNKNOWN
				  ? label(object, trace, TB_NAME_OBJECT, state->object)
				  : NULL },
		{ known && state->since_ns <= last_ns
			  ? elapsed_ns(trace_meta(trace), state->since_ns, last_ns)
			  : TB_UNKNOWN },
	};

	facts_row(facts, row);
}

static void report_other_threads(struct tb_trace *trace, struct facts *facts)
{
	const struct tb_thread *thread;

	facts_begin_rows(facts, "other_threads", thread_columns, COUNT_OF(thread_columns), NULL);
	for (uint32_t i = 0; (thread = trace_thread_at(trace, i)); i++) {
		struct thread_state state = trace_thread_state(trace, thread);

		if (thread->id && state.status != THREAD_RUNNING && state.status != THREAD_EXITED)
			report_thread(trace, facts, thread, &state);
	}
	facts_end_rows(facts);
}

static enum tb_next keep_hold(void *user, const void *slice)
{
	struct held_locks *locks = user;

	*must(array_push(&locks->holds)) = *(const struct hold_slice *)slice;
	return TB_CONTINUE;
}

static int older_first(const void *left, const void *right)
{
	const struct hold_slice *a = left;
	const struct hold_slice *b = right;

	if (a->from_ns != b->from_ns)
		return a->from_ns < b->from_ns ? -1 : 1;
	return (a->lock > b->lock) - (a->lock < b->lock);
}

/* A lock that is not listed is free, or else its owner is not known. */
static void report_locks(struct tb_trace *trace, struct facts *facts)
{
	struct held_locks locks = { 0 };

	trace_visit_open(trace, &(struct slice_handlers){ .user = &locks, .hold = keep_hold });
	if (!locks.holds.count)
		return;
	qsort(locks.holds.items, locks.holds.count, sizeof(*locks.holds.items), older_first);

	fact_heading(facts, "the locks that are known to be held");
	facts_begin_rows(facts, "held_locks", lock_columns, COUNT_OF(lock_columns), NULL);
	for (size_t i = 0; i < locks.holds.count; i++) {
		const struct hold_slice *hold = &locks.holds.items[i];
		char lock[LABEL_BYTES];
		const union cell row[] = {
			{ .text = label(lock, trace, TB_NAME_OBJECT, hold->lock) },
			{ thread_id_cell(hold->owner) },
			{ .text = hold->owner ? hold->owner->name : NULL },
			{ elapsed_ns(trace_meta(trace), hold->from_ns, hold->until_ns) },
		};

		facts_row(facts, row);
	}
	facts_end_rows(facts);
	free(locks.holds.items);
}

static void report_kept(struct tb_trace *trace, struct facts *facts, const struct kept *kept)
{
	const struct tb_record *record = &kept->record;
	uint32_t cpu = kept->is_gap ? kept->gap.cpu : record->cpu;
	char room[ENTRY_TEXT_BYTES];
	struct text text = text_in(room, sizeof(room));
	bool has_ip = !kept->is_gap && !(record->flags & TB_RECORD_NO_IP);
	const struct symbol *symbol = has_ip ? symbol_of_ip(trace_meta(trace), record->ip) : NULL;
	const union cell row[] = {
		{ kept->is_gap ? kept->gap.time_ns : record->time_ns },
		{ cpu == TB_ALL_CPUS ? TB_UNKNOWN : cpu },
		{ .text = kept->is_gap ? "lost" : event_type(record->kind)->name },
		{ has_ip ? record->ip : TB_UNKNOWN },
		{ .text = room },
		{ .text = symbol ? symbol->function : NULL },
		{ .text = symbol ? symbol->location : NULL },
	};

	if (kept->is_gap)
		describe_gap(&text, &kept->gap);
	else
		describe_entry(&text, trace, record);
	text_string(&text);
	facts_row(facts, row);
}

/* The limit is in the header, and only while that trigger's freeze is in force. */
static void report_trigger(struct tb_trace *trace, struct facts *facts, const struct tail *tail)
{
	static const struct column columns[] = {
		{ "time_ns", COLUMN_TIME, 0 },
		{ "thread", COLUMN_ID, 0 },
		{ "name", COLUMN_TEXT, 0 },
		{ "limit_ns", COLUMN_DURATION, 0 },
	};
	const struct tb_header *header = &trace_meta(trace)->header;
	const struct tb_thread *thread = tb_trace_thread(trace, 0, tail->fired_thread);
	const union cell row[] = {
		{ tail->fired_ns },
		{ tail->fired_thread },
		{ .text = thread ? thread->name : NULL },
		{ header->freeze_reason == TB_FREEZE_LATE ? header->freeze_code * NS_PER_US
							  : TB_UNKNOWN },
	};

	fact_heading(facts, "the trigger that fired: a thread was ready for longer than its limit");
	facts_begin_rows(facts, "trigger", columns, COUNT_OF(columns), NULL);
	facts_row(facts, row);
	facts_end_rows(facts);
}

static bool crashed(const struct tb_header *header)
{
	return (header->control & TB_CONTROL_FROZEN) && (header->freeze_reason == TB_FREEZE_FAULT ||
							 header->freeze_reason == TB_FREEZE_RESET);
}

static void report(struct cli *cli, void *state, struct facts *facts)
{
	const struct tb_header *header = &trace_meta(cli->trace)->header;
	const struct tail *tail = state;

	/* An import ends where its capture was stopped, so its last state is of no interest. */
	if (!header->magic[0] || !tail->seen)
		return;

	if (tail->has_fired)
		report_trigger(cli->trace, facts, tail);
	fact_heading(facts, crashed(header) ? "after a crash: each CPU" : "at the end: each CPU");
	report_cpus(cli->trace, facts);
	fact_heading(facts, "the other threads");
	report_other_threads(cli->trace, facts);
	report_locks(cli->trace, facts);

	fact_heading(facts, "the last entries");
	facts_begin_rows(facts, "last_entries", entry_columns, COUNT_OF(entry_columns), NULL);
	for (uint64_t i = tail->seen > LAST_ENTRIES ? tail->seen - LAST_ENTRIES : 0; i < tail->seen;
	     i++)
		report_kept(cli->trace, facts, &tail->last[i % LAST_ENTRIES]);
	facts_end_rows(facts);
}

const struct info_section crash_section = {
	.state_size = sizeof(struct tail),
	.prepare = prepare,
	.report = report,
};
