/* A row for each cause of a delay. */
#include "reader/output/account_rows.h"

const struct column account_columns[ACCOUNT_COLUMNS] = {
	[ACCOUNT_CAUSE] = { "cause", COLUMN_TEXT, 0 },
	[ACCOUNT_NAME] = { "name", COLUMN_TEXT, 0 },
	[ACCOUNT_TIME] = { "time_ns", COLUMN_DURATION, 0 },
	[ACCOUNT_PERCENT] = { "percent", COLUMN_REAL, 0 },
	[ACCOUNT_ID] = { "id", COLUMN_ID, 0 },
	[ACCOUNT_PRIORITY] = { "priority", COLUMN_SIGNED, 0 },
	[ACCOUNT_CPU] = { "cpu", COLUMN_NUMBER, 0 },
	[ACCOUNT_PHASE] = { "phase", COLUMN_TEXT, 0 },
	[ACCOUNT_AWAITED] = { "awaited", COLUMN_ID, 0 },
	[ACCOUNT_AWAITED_NAME] = { "awaited_name", COLUMN_TEXT, 0 },
	[ACCOUNT_FROM] = { "from_ns", COLUMN_TIME, 0 },
	[ACCOUNT_UNTIL] = { "until_ns", COLUMN_TIME, 0 },
	[ACCOUNT_UNFINISHED] = { "unfinished", COLUMN_FLAG, 0 },
};

static const char *const cause_names[] = {
	[CAUSE_UNKNOWN] = "unknown", [CAUSE_IDLE] = "idle",	  [CAUSE_THREAD] = "thread",
	[CAUSE_IRQ] = "irq",	     [CAUSE_RUNNING] = "running", [CAUSE_WAIT] = "wait",
};

static const char *const phase_names[] = {
	[PHASE_WAIT] = "wait",
	[PHASE_READY] = "ready",
	[PHASE_RUN] = "run",
	[PHASE_UNKNOWN] = NULL,
};

static const char *name_of(const struct part *part, struct tb_trace *trace)
{
	if (part->thread)
		return part->name ? part->name : part->thread->name;
	if (part->irq != TB_UNKNOWN)
		return tb_trace_name(trace, TB_NAME_IRQ, part->irq);
	return part->cause == CAUSE_IDLE ? "idle" : NULL;
}

void account_rows(const struct account *account, bool unfinished, struct tb_trace *trace,
		  struct table *table)
{
	for (size_t i = 0; i < account->parts.count; i++) {
		const struct part *part = &account->parts.items[i];
		const union cell row[ACCOUNT_COLUMNS] = {
			[ACCOUNT_CAUSE].text = cause_names[part->cause],
			[ACCOUNT_NAME].text = name_of(part, trace),
			[ACCOUNT_TIME].number = part->ns,
			[ACCOUNT_PERCENT].real =
				100.0 * (double)part->ns / (double)account_ns(account),
			[ACCOUNT_ID].number = part->thread ? part->thread->id : part->irq,
			[ACCOUNT_PRIORITY].integer = priority_cell(part->priority),
			[ACCOUNT_CPU].number = part->cpu == TB_ALL_CPUS ? TB_UNKNOWN : part->cpu,
			[ACCOUNT_PHASE].text = phase_names[part->phase],
			[ACCOUNT_AWAITED].number = thread_id_cell(part->awaited),
			[ACCOUNT_AWAITED_NAME].text = part->awaited_name,
			[ACCOUNT_FROM].number = account->window.from_ns,
			[ACCOUNT_UNTIL].number = account->window.until_ns,
			[ACCOUNT_UNFINISHED].number = unfinished,
		};

		if (table_add(table, row) != TB_CONTINUE)
			return;
	}
}
