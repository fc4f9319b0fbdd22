/* Questions about the entry being delivered, and the runs that are under way at it. */
#ifndef READER_TRACE_PRESENT_H
#define READER_TRACE_PRESENT_H

#include "reader/sched/slices.h"

/* The entry's context, which may be idle. NULL in an interrupt, and if it has none. */
const struct tb_thread *trace_logging_thread(struct tb_trace *trace,
					     const struct tb_record *record);

/* The run on `cpu`, cut at `now_ns`, with its counters as last read. False if none is known. */
bool trace_open_run(struct tb_trace *trace, uint32_t cpu, uint64_t now_ns, struct run_slice *run);

/*
 * Before processing: has the model join each switch with its wait, for trace_run() and
 * trace_wake().
 */
void trace_join_switches(struct tb_trace *trace);

/* Whether some CPU is in a gap, so that a thread which is not seen to run may be running there. */
bool trace_in_gap(struct tb_trace *trace);

#endif
