/* Ready data with nothing inferred: each ready event, and its thread's next switch-in. */
#ifndef READER_SCHED_LEGACY_H
#define READER_SCHED_LEGACY_H

#include "reader/sched/scheduler.h"

/* Starts zeroed, but for `scheduler`. */
struct legacy {
	struct scheduler *scheduler;
	struct map waiting; /* thread index -> struct unpaired */
	uint64_t readies;
};

void legacy_ready(struct legacy *legacy, const struct tb_ready_event *event);
void legacy_switch_in(struct legacy *legacy, const struct tb_thread *thread, uint64_t time_ns);

/* Delivers the events that no switch followed, and frees them. */
/* Keeps the threads of the unpaired rows through the next sweep. */
void legacy_pin(const struct legacy *legacy);

void legacy_end(struct legacy *legacy);

#endif
