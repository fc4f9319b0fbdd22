/* States that began before the trace's oldest entry, which the target has kept or measured. */
#ifndef READER_SCHED_PRIOR_H
#define READER_SCHED_PRIOR_H

#include "reader/sched/scheduler.h"

/* Takes the TB_EV_FREEZE of a trigger, which tells how long its thread has been ready. */
void prior_late(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record);

/* Takes a RECORD_PRIOR_STATE. */
void prior_state(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record);

#endif
