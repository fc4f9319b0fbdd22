/* Lock owners, and the objects that threads wait for. */
#include "reader/sched/locks.h"

#include <stdlib.h>

#include "reader/event/payload.h"
#include "reader/sched/checkpoint/threads.h"
#include "reader/sched/thread_table.h"

/* Of one lock, recursive or shared. With more, its releases are not logged, and the oldest goes. */
#define MAX_HOLDS 64u

struct open_hold {
	struct hold_slice slice;
	struct open_hold *older; /* of the same lock */
	uint64_t number;	 /* this and the rest are as in struct acquire */
	uint64_t tag;
	bool in_trace;
};

static bool owner_ran_throughout(const struct scheduler *scheduler, const struct hold_slice *hold)
{
	const struct thread *owner = hold->owner ? thread_of(scheduler, hold->owner) : NULL;

	return owner && owner->state.status == THREAD_RUNNING &&
	       owner->state.since_ns <= hold->from_ns;
}

/* While a CPU is in a gap, a lock may be released there unseen. */
static bool is_certain(const struct scheduler *scheduler, const struct hold_slice *hold)
{
	return !scheduler->open_gaps || owner_ran_throughout(scheduler, hold);
}

static void end_hold(struct scheduler *scheduler, struct open_hold *hold, uint64_t until_ns,
		     bool end_seen)
{
	hold->slice.until_ns = later(hold->slice.from_ns, until_ns);
	hold->slice.end_seen = end_seen;
	consumers_event(scheduler->consumers, STREAM_HOLDS, &hold->slice);
	free(hold);
}

static void acquire(struct scheduler *scheduler, const struct thread *owner,
		    const struct tb_record *record)
{
	struct open_hold *hold = malloc(sizeof(*hold));
	struct open_hold *older = map_get(&scheduler->locks, record_object(record));

	if (!hold || !map_put(&scheduler->locks, record_object(record), hold)) {
		free(hold);
		scheduler->meta->out_of_memory = true;
		return;
	}
	*hold = (struct open_hold){ .slice = { .owner = owner ? &owner->public : NULL,
					       .from_ns = record->time_ns,
					       .lock = record_object(record),
					       .ip = record_ip(record),
					       .cpu = record->cpu },
				    .older = older,
				    .number = record_number(record),
				    .in_trace = !(record->flags & TB_RECORD_IMPLIED) };
	hold->slice.nested = older && older->slice.owner == hold->slice.owner;

	for (uint32_t count = 1; hold->older && count < MAX_HOLDS; count++)
		hold = hold->older;
	if (hold->older)
		end_hold(scheduler, hold->older, 0, false);
	hold->older = NULL;
}

void locks_assume(struct scheduler *scheduler, const struct thread *owner, uint64_t lock,
		  uint64_t from_ns, uint32_t holds)
{
	struct tb_record record = { .time_ns = from_ns,
				    .words = &lock,
				    .flags = TB_RECORD_NO_IP | TB_RECORD_IMPLIED };
	struct open_hold *oldest = map_get(&scheduler->locks, lock);

	if (!oldest) {
		acquire(scheduler, owner, &record);
		return;
	}

	/* The trace may have only the inner holds of a recursive lock. */
	for (; holds && oldest->older; holds--)
		oldest = oldest->older;
	if (holds < 2 || from_ns >= scheduler->first_ns || oldest->slice.owner != &owner->public)
		return;
	oldest->older = malloc(sizeof(*oldest));
	scheduler->meta->out_of_memory |= !oldest->older;
	if (oldest->older)
		*oldest->older = (struct open_hold){ .slice = { .owner = &owner->public,
								.from_ns = from_ns,
								.lock = lock,
								.ip = TB_UNKNOWN } };
}

/* It ends the releaser's own hold, or else the newest: a lock may be handed to the next thread. */
static void release(struct scheduler *scheduler, const struct thread *thread,
		    const struct tb_record *record)
{
	struct open_hold *newest = map_get(&scheduler->locks, record_object(record));
	struct open_hold **link = &newest;
	struct open_hold *hold;
	bool certain;

	scheduler->released.in_trace = false;
	if (!newest)
		return;
	while (*link && (*link)->slice.owner != (thread ? &thread->public : NULL))
		link = &(*link)->older;
	if (!*link)
		link = &newest;
	hold = *link;
	*link = hold->older;

	if (newest)
		map_find(&scheduler->locks, record_object(record))->value = newest;
	else
		map_remove(&scheduler->locks, record_object(record));

	/* A release that turns up late may belong to an earlier hold than those that are open. */
	certain = is_certain(scheduler, &hold->slice) && !(record->flags & TB_RECORD_LATE) &&
		  record->time_ns >= hold->slice.from_ns;
	if (certain)
		scheduler->released =
			(struct acquire){ hold->slice.from_ns, hold->number, hold->tag,
					  hold->slice.cpu, hold->in_trace };
	end_hold(scheduler, hold, certain ? record->time_ns : 0, certain);
}

void locks_entry(struct scheduler *scheduler, struct thread *thread, const struct tb_record *record)
{
	uint32_t type = record_type(record);

	if (record->kind & TB_ENTRY_IN_IRQ)
		thread = NULL;

	/* Whatever a thread gets or gives up, it no longer waits for. */
	if (thread && type == TB_EV_BLOCK) {
		thread->state.object = record_object(record);
		thread->state.block = (struct block_call){ record->time_ns, record_ip(record),
							   TB_KIND_DETAIL(record->kind) };
		thread->block_epoch = scheduler->lock_epoch;
	} else if (thread && thread->state.object == record_object(record)) {
		thread->state.object = TB_UNKNOWN;
	}

	if (type == TB_EV_LOCK_ACQUIRE)
		acquire(scheduler, thread, record);
	else if (type == TB_EV_LOCK_RELEASE)
		release(scheduler, thread, record);
}

/* Reasons that say nothing of what a thread waits for. */
static bool is_vague(uint32_t reason)
{
	return reason == TB_WAIT || reason == TB_WAIT_UNINTERRUPTIBLE;
}

uint32_t locks_wait_reason(const struct scheduler *scheduler, struct thread *thread, uint32_t state)
{
	uint32_t said = thread->state.block.reason;
	bool takes_object = state != TB_WAIT_SLEEP && state != TB_WAIT_SUSPENDED;

	if (thread->block_epoch == scheduler->lock_epoch) {
		if (said == state || (is_vague(said) && takes_object))
			return state;
		if (is_vague(state) && state_is_wait(said))
			return said;
		/* A call is a send and a receive, and a kernel may give either as the reason. */
		if (said == TB_WAIT_REPLY && (state == TB_WAIT_SEND || state == TB_WAIT_RECEIVE))
			return said;
	}
	thread->state.object = TB_UNKNOWN;
	return state;
}

/* Gives what is left of the chain that starts at `hold`. */
static struct open_hold *end_hidden(struct scheduler *scheduler, struct open_hold *hold,
				    uint64_t until_ns, bool all)
{
	struct open_hold *kept = NULL;
	struct open_hold **tail = &kept;

	while (hold) {
		struct open_hold *older = hold->older;

		if (!all && owner_ran_throughout(scheduler, &hold->slice)) {
			*tail = hold;
			tail = &hold->older;
		} else {
			end_hold(scheduler, hold,
				 is_certain(scheduler, &hold->slice) ? until_ns : 0, false);
		}
		hold = older;
	}
	*tail = NULL;
	return kept;
}

static void free_holds(void *newest)
{
	for (struct open_hold *hold = newest, *older; hold; hold = older) {
		older = hold->older;
		free(hold);
	}
}

void locks_gap(struct scheduler *scheduler, uint64_t until_ns, bool all)
{
	struct map before = scheduler->locks;
	struct open_hold *hold;
	size_t cursor = 0;

	/* A new map, so that the next gap costs no more than the locks that are held by then. */
	scheduler->locks = (struct map){ 0 };
	scheduler->lock_epoch += all;
	while ((hold = map_next(&before, &cursor))) {
		hold = end_hidden(scheduler, hold, until_ns, all);
		if (hold && !map_put(&scheduler->locks, hold->slice.lock, hold)) {
			free_holds(hold);
			scheduler->meta->out_of_memory = true;
		}
	}
	map_free(&before, NULL);
}

const struct hold_slice *locks_owner(const struct scheduler *scheduler, uint64_t lock)
{
	const struct open_hold *hold = map_get(&scheduler->locks, lock);

	return hold && is_certain(scheduler, &hold->slice) ? &hold->slice : NULL;
}

void locks_tag(struct scheduler *scheduler, uint64_t lock, uint64_t tag)
{
	struct open_hold *hold = map_get(&scheduler->locks, lock);

	if (hold)
		hold->tag = tag;
}

void locks_visit_open(const struct scheduler *scheduler, uint64_t until_ns,
		      const struct slice_handlers *handlers)
{
	const struct open_hold *hold;
	size_t cursor = 0;

	while ((hold = map_next(&scheduler->locks, &cursor))) {
		for (; hold; hold = hold->older) {
			struct hold_slice slice = hold->slice;

			slice.until_ns = later(slice.from_ns, until_ns);
			if (is_certain(scheduler, &slice))
				handlers->hold(handlers->user, &slice);
		}
	}
}

void locks_visit_owners(struct scheduler *scheduler,
			void (*visit)(struct scheduler *scheduler, const struct tb_thread *owner))
{
	const struct open_hold *hold;
	size_t cursor = 0;

	while ((hold = map_next(&scheduler->locks, &cursor)))
		for (; hold; hold = hold->older)
			visit(scheduler, hold->slice.owner);
}

static void *carry_holds(struct carrier *carrier, void *user, uint64_t lock, void *newest)
{
	struct open_hold *first = newest;
	struct open_hold **link = &first;

	CARRIES(struct open_hold);
	CARRIES(struct hold_slice);
	(void)user;
	for (uint32_t count = 0; carry_number(carrier, !!*link); link = &(*link)->older) {
		struct hold_slice *slice;

		*link = carry_object(carrier, *link, sizeof(**link));
		if (!*link || !carry_require(carrier, ++count <= 2 * MAX_HOLDS))
			break;
		slice = &(*link)->slice;
		slice->lock = lock;
		NOT_CARRIED(slice->until_ns, slice->end_seen, (*link)->tag);
		CARRY_THREAD(carrier, slice->owner);
		CARRY_CPU(carrier, slice->cpu);
		CARRY(carrier, slice->from_ns, slice->ip, slice->nested, (*link)->number,
		      (*link)->in_trace);
	}
	if (carrier->loading) {
		free_holds(*link);
		*link = NULL;
	}
	return first;
}

void locks_carry(struct carrier *carrier, struct scheduler *scheduler)
{
	carry_map(carrier, &scheduler->locks, carry_holds, NULL, free_holds);
}

void locks_free(struct scheduler *scheduler)
{
	map_free(&scheduler->locks, free_holds);
}
