/* The parts of an account as rows. */
#ifndef READER_OUTPUT_ACCOUNT_ROWS_H
#define READER_OUTPUT_ACCOUNT_ROWS_H

#include "reader/model/account.h"
#include "reader/output/table.h"

enum account_column {
	ACCOUNT_CAUSE,
	ACCOUNT_NAME,
	ACCOUNT_TIME,
	ACCOUNT_PERCENT,
	ACCOUNT_ID,
	ACCOUNT_PRIORITY,
	ACCOUNT_CPU,
	ACCOUNT_PHASE,
	ACCOUNT_AWAITED,
	ACCOUNT_AWAITED_NAME,
	ACCOUNT_FROM,
	ACCOUNT_UNTIL,
	ACCOUNT_UNFINISHED,
	ACCOUNT_COLUMNS
};

extern const struct column account_columns[ACCOUNT_COLUMNS];

/* The columns of a table for people: of a ready delay alone, and of any other window. */
#define DELAY_READABLE "cause,name,id,priority,time,percent"
#define ACCOUNT_READABLE "phase,awaited_name,cause,name,id,priority,cpu,time,percent"

/* `unfinished`: the window is only the part of something longer that the trace shows. */
void account_rows(const struct account *account, bool unfinished, struct tb_trace *trace,
		  struct table *table);

#endif
