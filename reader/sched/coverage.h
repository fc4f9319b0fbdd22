/* What the trace shows of each CPU where no switch tells it: at its start, its gaps and its end. */
#ifndef READER_SCHED_COVERAGE_H
#define READER_SCHED_COVERAGE_H

#include "reader/sched/scheduler.h"

/* Takes a CPU's first entry, its first after a gap, or one whose context has changed. */
void coverage_context(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record);

/* `thread` holds the CPU at `record`, although no switch has brought it there. */
void coverage_adopt(struct scheduler *scheduler, struct cpu *cpu, struct thread *thread,
		    const struct tb_record *record);

/* Takes a TB_EV_MUTE or a TB_EV_UNMUTE. The pause before it has ended what was open. */
void coverage_mute(struct scheduler *scheduler, const struct tb_record *record);

#endif
