/* What a budget can limit. */
#ifndef READER_ANALYSIS_CHECK_MEASURES_H
#define READER_ANALYSIS_CHECK_MEASURES_H

#include "reader/analysis/intervals/interval.h"

enum measure {
	MEASURE_READY,
	MEASURE_RESPONSE,
	MEASURE_JITTER,
	MEASURE_SHARE,
	MEASURE_DEADLINE,
	MEASURE_MISSED,
	MEASURE_IRQ,
	MEASURE_SPAN,
	MEASURE_FUNCTION,
	MEASURE_LOCK_WAIT,
	MEASURE_LOCK_HOLD,
	MEASURE_QUEUE_LATENCY,
	MEASURE_QUEUE_DEPTH,
	MEASURE_REFUSED,
	MEASURE_HEAP,
	MEASURE_FAILED_ALLOCS,
	MEASURE_STACK,
	MEASURE_SYSCALL,
	MEASURE_FAULT,
	MEASURE_IPC,
	MEASURE_IPI,
	MEASURES,
};

enum limit_unit {
	LIMIT_TIME,
	LIMIT_SHARE,
	LIMIT_MESSAGES,
	LIMIT_BYTES,
	LIMIT_FREE_BYTES, /* the limit is the least, where any other is the most */
	LIMIT_FAILURES,	  /* how many of a subject's intervals may have OUTCOME_FAILED */
};

struct measure_row {
	const char *name;	 /* of its option */
	enum interval_kind kind; /* a share is no interval, and has that of jobs for its subjects */
	enum limit_unit unit;
	const char *command; /* that shows the names */
};

extern const struct measure_row measures[MEASURES];

#endif
