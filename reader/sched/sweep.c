/*
 * A mark and sweep over threads and their names. A thread is forgotten by the second sweep in a row
 * that finds it dead and unreferenced, since the entries just after an exit may still name it.
 */
#include "reader/sched/sweep.h"

#include <stdlib.h>

#include "reader/sched/kernel_calls.h"
#include "reader/sched/locks.h"
#include "reader/sched/spaces.h"
#include "reader/sched/thread_table.h"

void sweep_pin(struct scheduler *scheduler, const struct tb_thread *thread, const char *name)
{
	if (thread)
		thread_of(scheduler, thread)->pinned = true;
	if (name && !map_put(&scheduler->sweeper.names_in_use, (uintptr_t)name, scheduler))
		scheduler->meta->out_of_memory = true;
}

void sweep_pin_wake(struct scheduler *scheduler, const struct tb_ready_data *wake)
{
	sweep_pin(scheduler, wake->thread, wake->name);
	sweep_pin(scheduler, wake->readier, wake->readier_name);
}

static void pin_cpu(struct scheduler *scheduler, const struct cpu *cpu)
{
	const struct thread *own[] = { cpu->context, cpu->running, cpu->switched_in };

	for (size_t i = 0; i < COUNT_OF(own); i++)
		if (own[i])
			sweep_pin(scheduler, &own[i]->public, NULL);
	sweep_pin(scheduler, cpu->row.prev, cpu->row.prev_name);
	sweep_pin(scheduler, cpu->row.next, cpu->row.next_name);
	sweep_pin(scheduler, cpu->row.readier, cpu->row.readier_name);
	for (uint32_t i = 0; i < cpu->interrupts.depth; i++)
		sweep_pin(scheduler, cpu->interrupts.open[i].thread, NULL);
}

static void pin_thread(struct scheduler *scheduler, const struct tb_thread *thread)
{
	sweep_pin(scheduler, thread, NULL);
}

static void pin_references(struct scheduler *scheduler)
{
	for (size_t i = 0; i < scheduler->cpus.count; i++)
		if (scheduler->cpus.items[i])
			pin_cpu(scheduler, scheduler->cpus.items[i]);
	for (size_t i = 0; i < scheduler->threads.count; i++)
		if (scheduler->threads.items[i]->has_wake)
			sweep_pin_wake(scheduler, &scheduler->threads.items[i]->wake);
	locks_visit_owners(scheduler, pin_thread);
	ipc_pin(scheduler, pin_thread);
}

/* A process's thread need not log its exit. If only its id is known, forgetting loses nothing. */
static bool is_blank(const struct thread *thread)
{
	return !thread->scheduled && !thread->public.name && !thread->activity &&
	       thread->public.priority == TB_UNKNOWN_PRIORITY && thread->state.object == TB_UNKNOWN;
}

static bool is_dead(const struct scheduler *scheduler, const struct thread *thread)
{
	if (!thread->public.id || thread == scheduler->sweeper.stand_in)
		return false;
	if (thread->state.status == THREAD_UNKNOWN && (thread->exit_logged || is_blank(thread)))
		return true;
	return thread->state.status == THREAD_EXITED ||
	       map_get(&scheduler->by_id, thread->public.id) != thread;
}

static void forget(struct scheduler *scheduler, struct thread *thread)
{
	uint32_t *index = array_push(&scheduler->sweeper.free_indexes);

	if (index)
		*index = thread->public.index;
	else
		scheduler->meta->out_of_memory = true;

	if (map_get(&scheduler->by_id, thread->public.id) == thread)
		map_remove(&scheduler->by_id, thread->public.id);
	thread->public.id = TB_UNKNOWN;
	thread->public.name = NULL;
	free(thread->activity);
	thread->activity = NULL;
	thread->forgotten = true;
}

static void sweep_threads(struct scheduler *scheduler)
{
	struct sweeper *sweeper = &scheduler->sweeper;
	const struct sweep_handlers *handlers = &sweeper->handlers;

	sweeper->kept = 0;
	for (size_t i = 0; i < scheduler->threads.count; i++) {
		struct thread *thread = scheduler->threads.items[i];
		bool was_dead = thread->found_dead;

		if (thread->forgotten)
			continue;
		thread->found_dead = !thread->pinned && is_dead(scheduler, thread);
		thread->pinned = false;
		if (was_dead && thread->found_dead &&
		    handlers->release(handlers->user, &thread->public,
				      &sweeper->stand_in->public)) {
			forget(scheduler, thread);
			continue;
		}
		sweeper->kept += was_dead || !thread->found_dead;
		sweep_pin(scheduler, NULL, thread->public.name);
	}
}

static void unlist_forgotten(struct scheduler *scheduler)
{
	for (struct thread **link = &scheduler->off_cpu; *link;) {
		if ((*link)->forgotten)
			*link = (*link)->next_off_cpu;
		else
			link = &(*link)->next_off_cpu;
	}
}

static bool make_stand_in(struct scheduler *scheduler)
{
	struct thread *thread = thread_table_add(scheduler, 0);

	if (thread) {
		thread->public.id = TB_UNKNOWN;
		thread->public.name = "(exited)";
	}
	scheduler->sweeper.stand_in = thread;
	return thread;
}

void sweep_run(struct scheduler *scheduler)
{
	struct sweeper *sweeper = &scheduler->sweeper;

	if (!sweeper->stand_in && !make_stand_in(scheduler))
		return;

	pin_references(scheduler);
	if (sweeper->handlers.pin)
		sweeper->handlers.pin(sweeper->handlers.user, &sweeper->stand_in->public);
	sweep_threads(scheduler);
	unlist_forgotten(scheduler);
	spaces_sweep(scheduler);

	/* Without memory the marks are incomplete, so no name can be freed. */
	if (!scheduler->meta->out_of_memory)
		pool_keep_only(&sweeper->names, &sweeper->names_in_use);
	map_free(&sweeper->names_in_use, NULL);
	sweeper->made = 0;
	if (sweeper->handlers.swept)
		sweeper->handlers.swept(sweeper->handlers.user);
}
