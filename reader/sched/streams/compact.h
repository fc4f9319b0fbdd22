/* Gathering each CPU's switches into batches of compact records. */
#ifndef READER_SCHED_COMPACT_H
#define READER_SCHED_COMPACT_H

#include "reader/event/meta.h"
#include "reader/sched/consumers.h"

struct compact_cpu;

/* Starts zeroed, but for the first two members. */
struct compactor {
	struct meta *meta;
	struct consumers *consumers;
	ARRAY(struct compact_cpu *) cpus;
};

/* Takes the switch's time, CPU, threads, outgoing priority and state, and wait_ns. */
void compact_switch(struct compactor *compactor, const struct tb_switch_data *row);

/* Delivers what a CPU has, or TB_ALL_CPUS. After a `gap`, the run under way has no known start. */
void compact_flush(struct compactor *compactor, uint32_t cpu, bool gap);

void compact_free(struct compactor *compactor);

#endif
