/* The changes between two traces, and their causes, as rows and as sentences. */
#ifndef READER_VIEW_DIFF_CHANGE_ROWS_H
#define READER_VIEW_DIFF_CHANGE_ROWS_H

#include "reader/analysis/diff/causes.h"
#include "reader/base/text.h"
#include "reader/table/table.h"

enum change_column {
	DIFF_RESULT,
	DIFF_MEASURE,
	DIFF_NAME,
	DIFF_FIGURE,
	DIFF_BEFORE,
	DIFF_AFTER,
	DIFF_UNIT,
	DIFF_GROWTH,
	DIFF_GROWTH_LOW,
	DIFF_GROWTH_HIGH,
	DIFF_BEFORE_COUNT,
	DIFF_AFTER_COUNT,
	DIFF_BEFORE_UNFINISHED,
	DIFF_AFTER_UNFINISHED,
	DIFF_CAUSE,
	DIFF_CAUSE_NAME,
	DIFF_CAUSE_GROWTH,
	DIFF_WAS,
	DIFF_NOW,
	DIFF_CHANGE,
	DIFF_COLUMNS
};

extern const struct column change_columns[DIFF_COLUMNS];

#define CHANGE_READABLE "result,measure,name,figure,was,now,change,before_count,after_count"

#define CHANGE_TEXT_BYTES 48

struct change_row {
	union cell cells[DIFF_COLUMNS];
	char measure[CHANGE_TEXT_BYTES];
	char values[SIDES][CHANGE_TEXT_BYTES];
	char change[CHANGE_TEXT_BYTES];
};

/* `cause` is the one that grew most, or NULL. The row points into both. */
void change_row(struct change_row *row, const struct change *change,
		const struct cause_change *cause);

/* "response median of control", which is the same from run to run. */
void add_change_title(struct text *text, const struct change_row *row);

/* "from 1.000 ms to 1.200 ms (+20.0%)" */
void add_change_values(struct text *text, const struct change_row *row);

/* "What grew most is the time that medium had the CPU: ..." */
void add_cause_sentence(struct text *text, const struct cause_changes *causes);

/* A table for people. */
int write_cause_table(struct writer *out, const struct cause_changes *causes,
		      struct tb_error *error);

#endif
