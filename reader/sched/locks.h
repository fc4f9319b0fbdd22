/* The scheduling model's locks: who owns each, and what each thread has said it waits for. */
#ifndef READER_SCHED_LOCKS_H
#define READER_SCHED_LOCKS_H

#include "reader/event/carry.h"
#include "reader/sched/scheduler.h"

/* Takes a block, an acquire, a release, a send or a receive. `thread` is its context, or NULL. */
void locks_entry(struct scheduler *scheduler, struct thread *thread,
		 const struct tb_record *record);

/* `owner` holds `lock` that many times. Adds the outermost hold, unless it is known already. */
void locks_assume(struct scheduler *scheduler, const struct thread *owner, uint64_t lock,
		  uint64_t from_ns, uint32_t holds);

/*
 * Ends, at `until_ns`, the holds whose release a gap may hide. With `all`, the gap is on every CPU.
 * Else a hold goes on if its owner has been running ever since the acquire.
 */
void locks_gap(struct scheduler *scheduler, uint64_t until_ns, bool all);

/* The newest hold of `lock`. NULL if it is free, or if that is not known. */
const struct hold_slice *locks_owner(const struct scheduler *scheduler, uint64_t lock);

/* Tags the newest hold of `lock`, if it has one. */
void locks_tag(struct scheduler *scheduler, uint64_t lock, uint64_t tag);

void locks_visit_open(const struct scheduler *scheduler, uint64_t until_ns,
		      const struct slice_handlers *handlers);

/* Gives the owner of each open hold, which may be NULL. */
void locks_visit_owners(struct scheduler *scheduler,
			void (*visit)(struct scheduler *scheduler, const struct tb_thread *owner));

void locks_free(struct scheduler *scheduler);

/* The reason of a wait that a switch gives as `state`. Drops a block that is not that wait's. */
uint32_t locks_wait_reason(const struct scheduler *scheduler, struct thread *thread,
			   uint32_t state);

void locks_carry(struct carrier *carrier, struct scheduler *scheduler);

#endif
