/* The scheduling model in a checkpoint. */
#ifndef READER_SCHED_CHECKPOINT_MODEL_H
#define READER_SCHED_CHECKPOINT_MODEL_H

#include "reader/event/carry.h"

/* Carries the carrier's own scheduler. Each thread keeps its index and its address. */
void carry_scheduler(struct carrier *carrier);

#endif
