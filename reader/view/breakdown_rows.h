/* The parts of a delay's breakdown, as rows. */
#ifndef READER_VIEW_BREAKDOWN_ROWS_H
#define READER_VIEW_BREAKDOWN_ROWS_H

#include "reader/analysis/why/breakdown.h"
#include "reader/table/table.h"

enum breakdown_column {
	BREAKDOWN_CAUSE,
	BREAKDOWN_NAME,
	BREAKDOWN_TIME,
	BREAKDOWN_PERCENT,
	BREAKDOWN_ID,
	BREAKDOWN_PRIORITY,
	BREAKDOWN_CPU,
	BREAKDOWN_PHASE,
	BREAKDOWN_AWAITED,
	BREAKDOWN_AWAITED_NAME,
	BREAKDOWN_FROM,
	BREAKDOWN_UNTIL,
	BREAKDOWN_UNFINISHED,
	BREAKDOWN_COLUMNS
};

extern const struct column breakdown_columns[BREAKDOWN_COLUMNS];

/* The columns of a table for people: of a ready delay alone, and of any other window. */
#define DELAY_READABLE "cause,name,id,priority,time,percent"
#define BREAKDOWN_READABLE "phase,awaited_name,cause,name,id,priority,cpu,time,percent"

/* The cells `cause` and `name`. The second may be NULL. */
const char *part_cause_name(const struct part *part);
const char *part_name(const struct part *part, struct tb_trace *trace);

/* `unfinished` means that the trace shows only part of the delay. */
void breakdown_rows(const struct breakdown *breakdown, bool unfinished, struct tb_trace *trace,
		    struct table *table);

#endif
