/* The row that budgets and findings share. */
#include "reader/view/verdict_rows.h"

const struct column verdict_columns[VERDICT_COLUMNS] = {
	[VERDICT_CHECK] = { "check", COLUMN_TEXT, 0 },
	[VERDICT_RESULT] = { "result", COLUMN_TEXT, 0 },
	[VERDICT_BUDGET] = { "budget", COLUMN_TEXT, 0 },
	[VERDICT_ID] = { "id", COLUMN_ID, 0 },
	[VERDICT_NAME] = { "name", COLUMN_TEXT, 0 },
	[VERDICT_TIME] = { "time_ns", COLUMN_TIME, 0 },
	[VERDICT_VALUE] = { "worst_ns", COLUMN_DURATION, 0 },
	[VERDICT_LIMIT] = { "limit_ns", COLUMN_DURATION, 0 },
	[VERDICT_COUNT] = { "count", COLUMN_NUMBER, 0 },
	[VERDICT_BREACHES] = { "breaches", COLUMN_NUMBER, 0 },
	[VERDICT_UNKNOWN] = { "unknown", COLUMN_NUMBER, 0 },
	[VERDICT_OWNER] = { "owner", COLUMN_ID, 0 },
	[VERDICT_OWNER_NAME] = { "owner_name", COLUMN_TEXT, 0 },
	[VERDICT_INTRUDER] = { "intruder", COLUMN_ID, 0 },
	[VERDICT_INTRUDER_NAME] = { "intruder_name", COLUMN_TEXT, 0 },
	[VERDICT_TEXT] = { "text", COLUMN_TEXT, 0 },
	[VERDICT_UNFINISHED] = { "unfinished", COLUMN_FLAG, 0 },
	[VERDICT_UNTIL] = { "until_ns", COLUMN_TIME, 0 },
	[VERDICT_THREADS] = { "threads", COLUMN_TEXT, 0 },
	[VERDICT_COMMAND] = { "command", COLUMN_TEXT, 0 },
	[VERDICT_CAUSE] = { "cause", COLUMN_TEXT, 0 },
	[VERDICT_LEVEL] = { "worst_level", COLUMN_NUMBER, 0 },
	[VERDICT_LEVEL_LIMIT] = { "limit_level", COLUMN_NUMBER, 0 },
};

struct text verdict_row_start(struct verdict_row *row)
{
	for (size_t i = 0; i < VERDICT_COLUMNS; i++)
		row->cells[i] = unknown_cell(verdict_columns[i].type);
	row->cells[VERDICT_TEXT].text = row->text;
	return text_in(row->text, sizeof(row->text));
}
