/* A row for each cause of a delay. */
#include "reader/view/breakdown_rows.h"

const struct column breakdown_columns[BREAKDOWN_COLUMNS] = {
	[BREAKDOWN_CAUSE] = { "cause", COLUMN_TEXT, 0 },
	[BREAKDOWN_NAME] = { "name", COLUMN_TEXT, 0 },
	[BREAKDOWN_TIME] = { "time_ns", COLUMN_DURATION, 0 },
	[BREAKDOWN_PERCENT] = { "percent", COLUMN_FLOAT, 0 },
	[BREAKDOWN_ID] = { "id", COLUMN_ID, 0 },
	[BREAKDOWN_PRIORITY] = { "priority", COLUMN_SIGNED, 0 },
	[BREAKDOWN_CPU] = { "cpu", COLUMN_NUMBER, 0 },
	[BREAKDOWN_PHASE] = { "phase", COLUMN_TEXT, 0 },
	[BREAKDOWN_AWAITED] = { "awaited", COLUMN_ID, 0 },
	[BREAKDOWN_AWAITED_NAME] = { "awaited_name", COLUMN_TEXT, 0 },
	[BREAKDOWN_FROM] = { "from_ns", COLUMN_TIME, 0 },
	[BREAKDOWN_UNTIL] = { "until_ns", COLUMN_TIME, 0 },
	[BREAKDOWN_UNFINISHED] = { "unfinished", COLUMN_FLAG, 0 },
};

static const char *const cause_names[] = {
	[CAUSE_UNKNOWN] = "unknown", [CAUSE_IDLE] = "idle",	  [CAUSE_THREAD] = "thread",
	[CAUSE_IRQ] = "irq",	     [CAUSE_RUNNING] = "running", [CAUSE_WAIT] = "wait",
	[CAUSE_MASKED] = "masked",
};

static const char *const phase_names[] = {
	[PHASE_WAIT] = "wait",
	[PHASE_READY] = "ready",
	[PHASE_RUN] = "run",
	[PHASE_UNKNOWN] = NULL,
};

const char *part_cause_name(const struct part *part)
{
	return cause_names[part->cause];
}

const char *part_name(const struct part *part, struct tb_trace *trace)
{
	if (part->thread)
		return part->name ? part->name : part->thread->name;
	if (part->irq != TB_UNKNOWN)
		return tb_trace_name(trace, TB_NAME_IRQ, part->irq);
	return part->cause == CAUSE_IDLE ? "idle" : NULL;
}

void breakdown_rows(const struct breakdown *breakdown, bool unfinished, struct tb_trace *trace,
		    struct table *table)
{
	for (size_t i = 0; i < breakdown->parts.count; i++) {
		const struct part *part = &breakdown->parts.items[i];
		const union cell row[BREAKDOWN_COLUMNS] = {
			[BREAKDOWN_CAUSE].text = cause_names[part->cause],
			[BREAKDOWN_NAME].text = part_name(part, trace),
			[BREAKDOWN_TIME].number = part->ns,
			[BREAKDOWN_PERCENT].floating =
				100.0 * (double)part->ns / (double)breakdown_ns(breakdown),
			[BREAKDOWN_ID].number = part->thread ? part->thread->id : part->irq,
			[BREAKDOWN_PRIORITY].integer = priority_cell(part->priority),
			[BREAKDOWN_CPU].number = part->cpu == TB_ALL_CPUS ? TB_UNKNOWN : part->cpu,
			[BREAKDOWN_PHASE].text = phase_names[part->phase],
			[BREAKDOWN_AWAITED].number = thread_id_cell(part->awaited),
			[BREAKDOWN_AWAITED_NAME].text = part->awaited_name,
			[BREAKDOWN_FROM].number = breakdown->window.from_ns,
			[BREAKDOWN_UNTIL].number = breakdown->window.until_ns,
			[BREAKDOWN_UNFINISHED].number = unfinished,
		};

		if (table_add(table, row) != TB_CONTINUE)
			return;
	}
}
