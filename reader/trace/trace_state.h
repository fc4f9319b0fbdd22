/* What a struct tb_trace holds. */
#ifndef READER_TRACE_TRACE_STATE_H
#define READER_TRACE_TRACE_STATE_H

#include <signal.h>

#include "reader/sched/scheduler.h"
#include "reader/source/source.h"
#include "reader/trace/seeker.h"
#include "reader/trace/trace.h"

struct tb_trace {
	struct meta meta;
	struct source_request request;
	struct source *source;
	struct scheduler scheduler;
	struct consumers consumers[TB_SECOND_PASS + 1];
	struct tb_trace_info info;
	struct seeker seeker;
	bool processed;
	volatile sig_atomic_t stop;
};

#endif
