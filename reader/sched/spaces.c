/*
 * Each thread's address space. The name is the space's own, so the latest one holds for all threads
 * that live in it. Ids are used again, so a thread that has exited keeps the name of that time.
 */
#include "reader/sched/spaces.h"

#include <stdlib.h>
#include <string.h>

#include "reader/event/payload.h"
#include "reader/sched/kernel_calls.h"
#include "reader/sched/thread_table.h"
#include "shared/space_name.h"

void spaces_entry(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record)
{
	struct thread *thread = target(scheduler, cpu, record_thread(record));
	struct thread_activity *activity = thread ? activity_of(scheduler, thread) : NULL;
	struct thread_space *latest;

	if (!activity)
		return;
	activity->has_moved |= activity->has_space && activity->space.id != record_space(record) &&
			       thread->state.cpu != TB_ALL_CPUS;
	activity->has_space = true;
	activity->space.id = record_space(record);
	record_bytes(record, TB_FIRST_WORDS * sizeof(uint64_t), activity->space.name,
		     TB_SPACE_NAME_BYTES);
	if (!*activity->space.name)
		return;

	latest = map_obtain(&scheduler->spaces, activity->space.id, sizeof(*latest));
	if (latest)
		*latest = activity->space;
	else
		scheduler->meta->out_of_memory = true;
}

/* The name table tells of the thread that has the id now, and so of no earlier one. */
static struct thread_space space_in_table(const struct scheduler *scheduler, uint64_t thread_id)
{
	const char *text = meta_name(scheduler->meta, TB_NAME_SPACE, thread_id);
	struct thread_space space = { 0 };

	if (!text || strlen(text) < TB_SPACE_ID_DIGITS)
		return (struct thread_space){ .id = TB_UNKNOWN };
	for (size_t i = TB_SPACE_ID_DIGITS; i--;)
		space.id = space.id << TB_SPACE_DIGIT_BITS |
			   ((uint8_t)(text[i] - TB_SPACE_DIGIT_ZERO) & TB_SPACE_DIGIT_MASK);
	strncat(space.name, text + TB_SPACE_ID_DIGITS, TB_SPACE_NAME_BYTES);
	return space;
}

static bool lives(const struct scheduler *scheduler, const struct thread *thread)
{
	return thread->state.status != THREAD_EXITED &&
	       map_get(&scheduler->by_id, thread->public.id) == thread;
}

static struct thread_space space_as_given(const struct scheduler *scheduler,
					  const struct thread *thread)
{
	if (thread->activity && thread->activity->has_space)
		return thread->activity->space;
	if (thread->exit_logged || !lives(scheduler, thread))
		return (struct thread_space){ .id = TB_UNKNOWN };
	return space_in_table(scheduler, thread->public.id);
}

/* A process that is older than the trace has its name in the record of its first thread. */
static struct thread_space with_latest_name(const struct scheduler *scheduler,
					    struct thread_space space)
{
	const struct thread_space *latest = map_get(&scheduler->spaces, space.id);
	struct thread_space first;

	if (latest)
		return *latest;
	first = space_in_table(scheduler, space.id);
	return first.id == space.id && *first.name ? first : space;
}

struct thread_space space_of(const struct scheduler *scheduler, const struct thread *thread)
{
	struct thread_space space = space_as_given(scheduler, thread);

	if (space.id != TB_UNKNOWN && (!*space.name || lives(scheduler, thread)))
		space = with_latest_name(scheduler, space);
	space.has_moved = thread->activity && thread->activity->has_moved;
	return space;
}

bool space_has_namesake(const struct scheduler *scheduler, uint64_t id)
{
	return space_in_table(scheduler, id).id == id;
}

void spaces_exit(const struct scheduler *scheduler, struct thread_activity *activity)
{
	if (activity->has_space)
		activity->space = with_latest_name(scheduler, activity->space);
}

void spaces_sweep(struct scheduler *scheduler)
{
	struct map kept = { 0 };

	for (size_t i = 0; scheduler->spaces.count && i < scheduler->threads.count; i++) {
		uint64_t id = space_as_given(scheduler, scheduler->threads.items[i]).id;
		struct thread_space *space = map_remove(&scheduler->spaces, id);

		if (space && !map_put(&kept, id, space)) {
			free(space);
			scheduler->meta->out_of_memory = true;
		}
	}
	map_free(&scheduler->spaces, free);
	scheduler->spaces = kept;
}

void carry_space(struct carrier *carrier, struct thread_space *space)
{
	CARRIES(struct thread_space);
	NOT_CARRIED(space->has_moved);
	CARRY(carrier, space->id);
	for (size_t i = 0; i < TB_SPACE_NAME_BYTES; i++)
		CARRY(carrier, space->name[i]);
}

static void *carry_latest(struct carrier *carrier, void *user, uint64_t id, void *value)
{
	struct thread_space *space = carry_object(carrier, value, sizeof(*space));

	(void)user;
	(void)id;
	if (space)
		carry_space(carrier, space);
	return space;
}

void spaces_carry(struct carrier *carrier, struct scheduler *scheduler)
{
	carry_map(carrier, &scheduler->spaces, carry_latest, NULL, free);
}
