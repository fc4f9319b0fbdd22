/* Carrying what refers to the model, and the small structs that others share with it. */
#ifndef READER_SCHED_CHECKPOINT_THREADS_H
#define READER_SCHED_CHECKPOINT_THREADS_H

#include "reader/event/carry.h"
#include "reader/sched/counters.h"
#include "reader/sched/slices.h"

struct thread;

/* One of the scheduler's threads, which have been carried by then; or NULL. */
const struct tb_thread *carry_thread(struct carrier *carrier, const struct tb_thread *thread);
struct thread *carry_own_thread(struct carrier *carrier, const struct thread *thread);
#define CARRY_THREAD(carrier, member) ((member) = carry_thread(carrier, member))

void carry_ipc_call(struct carrier *carrier, struct ipc_call *call);
void carry_time_range(struct carrier *carrier, struct time_range *range);
void carry_counter_pace(struct carrier *carrier, struct counter_pace *pace);

#endif
