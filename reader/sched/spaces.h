/* The scheduling model's part for address spaces and processes. */
#ifndef READER_SCHED_SPACES_H
#define READER_SCHED_SPACES_H

#include "reader/event/carry.h"
#include "reader/sched/scheduler.h"

/* Takes a TB_EV_THREAD_SPACE. */
void spaces_entry(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record);

struct thread_space space_of(const struct scheduler *scheduler, const struct thread *thread);

/* Whether the name table has a thread in that space with the same id. */
bool space_has_namesake(const struct scheduler *scheduler, uint64_t id);

/* For a thread that exits: it keeps the name that its space has now. */
void spaces_exit(const struct scheduler *scheduler, struct thread_activity *activity);

/* After a sweep: forgets the spaces that no remaining thread is in. */
void spaces_sweep(struct scheduler *scheduler);

void carry_space(struct carrier *carrier, struct thread_space *space);
void spaces_carry(struct carrier *carrier, struct scheduler *scheduler);

#endif
