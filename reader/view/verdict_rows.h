/* Budgets and findings as rows, each with a sentence that gives its evidence. */
#ifndef READER_VIEW_VERDICT_ROWS_H
#define READER_VIEW_VERDICT_ROWS_H

#include "reader/analysis/check/budget.h"
#include "reader/analysis/check/findings.h"
#include "reader/table/table.h"
#include "reader/view/sentence.h"

enum verdict_column {
	VERDICT_CHECK,
	VERDICT_RESULT,
	VERDICT_BUDGET,
	VERDICT_ID,
	VERDICT_NAME,
	VERDICT_TIME,
	VERDICT_VALUE,
	VERDICT_LIMIT,
	VERDICT_COUNT,
	VERDICT_BREACHES,
	VERDICT_UNKNOWN,
	VERDICT_OWNER,
	VERDICT_OWNER_NAME,
	VERDICT_INTRUDER,
	VERDICT_INTRUDER_NAME,
	VERDICT_TEXT,
	VERDICT_UNFINISHED,
	VERDICT_UNTIL,
	VERDICT_THREADS,
	VERDICT_COMMAND,
	VERDICT_CAUSE,
	VERDICT_LEVEL,
	VERDICT_LEVEL_LIMIT,
	VERDICT_COLUMNS
};

extern const struct column verdict_columns[VERDICT_COLUMNS];

struct verdict_row {
	union cell cells[VERDICT_COLUMNS];
	char text[SENTENCE_BYTES];
	char command[SENTENCE_BYTES];
	char threads[SENTENCE_BYTES];
};

extern const struct finding_rule finding_rules[FINDING_KINDS];

void budget_row(struct verdict_row *row, const struct checker *checker,
		const struct budget *budget);
void finding_row(struct verdict_row *row, struct tb_trace *trace, const struct finding *finding);

/* Makes every cell unknown, and gives the row's text to be filled in. */
struct text verdict_row_start(struct verdict_row *row);

#endif
