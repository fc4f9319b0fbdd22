/* What the scheduling model says when the trace contradicts itself. */
#ifndef READER_SCHED_SCHEDULER_FAULTS_H
#define READER_SCHED_SCHEDULER_FAULTS_H

#include "reader/sched/scheduler.h"

/* The switch's outgoing thread is not the one that was last switched in. */
void warn_unhooked(struct scheduler *scheduler, const struct cpu *cpu,
		   const struct tb_record *record);

/* The thread that leaves this CPU has been switched in on another already. */
void warn_overlap(struct scheduler *scheduler, const struct thread *thread,
		  const struct tb_record *record);

/* The run began before the ready event that caused it. */
void warn_early_run(struct scheduler *scheduler, uint64_t run_ns, uint32_t run_cpu,
		    uint64_t wake_ns, uint32_t wake_cpu);

#endif
