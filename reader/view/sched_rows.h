/* Switches and ready events as rows. */
#ifndef READER_VIEW_SCHED_ROWS_H
#define READER_VIEW_SCHED_ROWS_H

#include "reader/table/column.h"
#include "reader/view/labels.h"

enum switch_column {
	SWITCH_TIME,
	SWITCH_CPU,
	SWITCH_PREV,
	SWITCH_PREV_NAME,
	SWITCH_PREV_STATE,
	SWITCH_NEXT,
	SWITCH_NEXT_NAME,
	SWITCH_READY_BY,
	SWITCH_WAIT,
	SWITCH_READY,
	SWITCH_RUN,
	SWITCH_READY_BY_NAME,
	SWITCH_READY_IRQ,
	SWITCH_PREV_PRIORITY,
	SWITCH_NEXT_PRIORITY,
	SWITCH_WAIT_STATE,
	SWITCH_END_STATE,
	SWITCH_IRQ_TIME,
	SWITCH_PMC1,
	SWITCH_PMC2,
	SWITCH_NUMBER,
	SWITCH_HIDDEN,
	SWITCH_FROM,
	SWITCH_TO,
	SWITCH_READIER,
	SWITCH_COLUMNS,
};

enum ready_column {
	READY_TIME,
	READY_CPU,
	READY_THREAD,
	READY_NAME,
	READY_BY,
	READY_BY_NAME,
	READY_IN_IRQ,
	READY_LATENCY,
	READY_IRQ,
	READY_EFFECT,
	READY_NUMBER,
	READY_HIDDEN,
	READY_READIED,
	READY_READIER,
	READY_COLUMNS,
};

extern const struct column switch_columns[SWITCH_COLUMNS];
extern const struct column ready_columns[READY_COLUMNS];

/* A row of either kind, with the room for its labels. All but the first two start zeroed. */
struct sched_row {
	struct tb_trace *trace;
	uint64_t used; /* a bit for each column; labels that are not used stay unfilled */
	union cell cells[SWITCH_COLUMNS];
	char texts[3][LABEL_BYTES + PADDED_BYTES];
	struct labels labels;
};

void switch_row(struct sched_row *row, const struct tb_switch_data *data);
void ready_row(struct sched_row *row, const struct tb_ready_data *data);

#endif
