/* The scheduler's threads and CPUs. An id that exits and comes again is another thread. */
#include "reader/sched/thread_table.h"

#include <stdlib.h>

#include "reader/event/muted.h"
#include "reader/event/payload.h"
#include "reader/sched/kernel_calls.h"
#include "reader/sched/locks.h"

#define MAX_NAME_BYTES 256

void scheduler_init(struct scheduler *scheduler, struct meta *meta, struct consumers *consumers)
{
	*scheduler = (struct scheduler){ .meta = meta,
					 .consumers = consumers,
					 .by_id = { .hot = true },
					 .epoch = FIRST_EPOCH,
					 .first_ns = TB_UNKNOWN,
					 .last_ns = TB_UNKNOWN,
					 .full_ns = TB_UNKNOWN };
}

static void free_all_but_threads(struct scheduler *scheduler)
{
	for (size_t i = 0; i < scheduler->cpus.count; i++)
		free(scheduler->cpus.items[i]);
	free(scheduler->cpus.items);
	map_free(&scheduler->by_id, NULL);
	locks_free(scheduler);
	map_free(&scheduler->servers, NULL);
	map_free(&scheduler->spaces, free);
	for (size_t i = 0; i < scheduler->threads.count; i++)
		free(scheduler->threads.items[i]->activity);
	pool_free(&scheduler->sweeper.names);
	free(scheduler->sweeper.free_indexes.items);
}

void scheduler_restart(struct scheduler *scheduler, struct consumers *consumers)
{
	struct scheduler old = *scheduler;

	free_all_but_threads(scheduler);
	scheduler_init(scheduler, old.meta, consumers);
	scheduler->one_clock = old.one_clock;
	scheduler->threads.items = old.threads.items;
	scheduler->threads.capacity = old.threads.capacity;
}

void scheduler_free(struct scheduler *scheduler)
{
	free_all_but_threads(scheduler);
	for (size_t i = 0; i < scheduler->threads.capacity; i++)
		free(scheduler->threads.items[i]);
	free(scheduler->threads.items);
}

/* An id is about to stand for a new thread, so no CPU may take it for the old one. */
static void forget_context(struct scheduler *scheduler, uint64_t id)
{
	const struct thread *old = map_get(&scheduler->by_id, id);

	for (size_t i = 0; old && i < scheduler->cpus.count; i++)
		if (scheduler->cpus.items[i] && scheduler->cpus.items[i]->context == old)
			scheduler->cpus.items[i]->context = NULL;
}

struct thread *thread_table_add(struct scheduler *scheduler, uint64_t id)
{
	struct sweeper *sweeper = &scheduler->sweeper;
	size_t spare = sweeper->free_indexes.count;
	size_t index = spare ? sweeper->free_indexes.items[spare - 1] : scheduler->threads.count;
	struct thread *thread = NULL;

	forget_context(scheduler, id);

	/* In a second pass the struct exists already. */
	if (array_reserve(&scheduler->threads, index + 1)) {
		if (!scheduler->threads.items[index])
			scheduler->threads.items[index] = malloc(sizeof(*thread));
		thread = scheduler->threads.items[index];
	}
	if (!thread || (id && !map_put(&scheduler->by_id, id, thread))) {
		scheduler->meta->out_of_memory = true;
		return NULL;
	}

	*thread = (struct thread){
		.public = { .id = id,
			    .name = id ? NULL : "idle",
			    .index = (uint32_t)index,
			    .priority = TB_UNKNOWN_PRIORITY },
		.state = { .since_ns = TB_UNKNOWN,
			   .cpu = TB_ALL_CPUS,
			   .reason = TB_UNKNOWN_STATE,
			   .object = TB_UNKNOWN },
		.left_ns = TB_UNKNOWN,
		.left_state = TB_UNKNOWN_STATE,
	};
	if (spare)
		sweeper->free_indexes.count--;
	else
		scheduler->threads.count++;
	sweeper->made++;
	return thread;
}

static struct cpu *new_cpu(struct scheduler *scheduler, uint32_t index)
{
	struct cpu **place = array_at(&scheduler->cpus, index);
	struct cpu *cpu = place ? calloc(1, sizeof(*cpu)) : NULL;

	if (!cpu) {
		scheduler->meta->out_of_memory = true;
		return NULL;
	}
	cpu->index = index;
	cpu->interrupts.muted = meta_has_muted(scheduler->meta, TB_NAME_IRQ);
	cpu->interrupts.masked = cpu->interrupts.muted;
	cpu->info.first_ns = TB_UNKNOWN;
	cpu->info.last_ns = TB_UNKNOWN;
	*place = cpu;
	return cpu;
}

struct cpu *scheduler_cpu(struct scheduler *scheduler, uint32_t index)
{
	struct cpu *cpu = known_cpu(scheduler, index);

	return cpu ? cpu : new_cpu(scheduler, index);
}

void thread_table_set_full(struct scheduler *scheduler, struct cpu *cpu, bool full)
{
	cpu->full = full;
	scheduler->full_ns = TB_UNKNOWN;
	for (size_t i = 0; i < scheduler->cpus.count; i++) {
		const struct cpu *each = scheduler->cpus.items[i];

		if (each && each->full && each->info.last_ns < scheduler->full_ns)
			scheduler->full_ns = each->info.last_ns;
	}
}

struct thread *scheduler_find(struct scheduler *scheduler, uint32_t index, uint64_t id)
{
	const struct cpu *cpu = id ? NULL : known_cpu(scheduler, index);

	return id ? map_get(&scheduler->by_id, id) : cpu ? cpu->idle : NULL;
}

struct thread_state scheduler_state(const struct scheduler *scheduler, const struct thread *thread)
{
	struct thread_state state = thread->state;

	if (state.status == THREAD_UNKNOWN)
		state.since_ns = TB_UNKNOWN;
	if (state.status != THREAD_WAITING && thread->block_epoch != scheduler->lock_epoch)
		state.object = TB_UNKNOWN;
	return state;
}

static const char *intern_name(struct scheduler *scheduler, const char *text, size_t length)
{
	struct sweeper *sweeper = &scheduler->sweeper;
	size_t before = sweeper->names.by_hash.count;
	const char *name;

	if (!sweeper->enabled)
		return meta_text(scheduler->meta, text, length);

	name = pool_add_removable(&sweeper->names, text, length);
	scheduler->meta->out_of_memory |= !name;
	sweeper->made += sweeper->names.by_hash.count - before;
	return name;
}

static void take_name(struct scheduler *scheduler, struct thread *thread,
		      const struct tb_record *record)
{
	size_t words =
		record->word_count > TB_FIRST_WORDS ? record->word_count - TB_FIRST_WORDS : 0;
	char name[MAX_NAME_BYTES];
	size_t length =
		words * sizeof(uint64_t) < sizeof(name) ? words * sizeof(uint64_t) : sizeof(name);

	record_bytes(record, TB_FIRST_WORDS * sizeof(uint64_t), name, length);
	if (thread->public.id && length && name[0])
		thread->public.name = intern_name(scheduler, name, length);

	/* The id may have passed to a new thread, which the model cannot tell from the old. */
	thread->exit_logged = false;
	thread->found_dead = false;
}

void thread_table_create(struct scheduler *scheduler, const struct tb_record *record)
{
	struct thread *thread = scheduler_find(scheduler, record->cpu, record_thread(record));
	bool implied = record->flags & TB_RECORD_IMPLIED;
	enum thread_status status = thread ? thread->state.status : THREAD_UNKNOWN;

	if (!record_thread(record))
		return;

	/* A kernel may announce the thread that it booted on, or one that it just made ready. */
	if (status != THREAD_RUNNING &&
	    !(status == THREAD_READY && thread->state.cpu == TB_ALL_CPUS)) {
		/* The id's last thread has exited, at a time that is not known. */
		if (status == THREAD_READY)
			end_wait(scheduler, thread, 0, false);
		if (status == THREAD_READY || status == THREAD_WAITING)
			lose_state(thread);
		if (thread)
			finish_wake(scheduler, thread);
		thread = thread_table_add(scheduler, record_thread(record));
		if (thread && !implied && record->ctx != record_thread(record))
			go_off_cpu(scheduler, thread, THREAD_WAITING, record->time_ns);
	}
	if (!thread)
		return;

	take_name(scheduler, thread, record);
	thread->scheduled |= !may_be_linux_thread(scheduler, thread->public.id);
	if (!implied && record_has_priority(record))
		thread->public.priority = record_priority(record);
}

void thread_table_rename(struct scheduler *scheduler, struct cpu *cpu,
			 const struct tb_record *record)
{
	bool fallback = (record->flags & TB_RECORD_IMPLIED) &&
			TB_KIND_DETAIL(record->kind) == RECORD_FALLBACK_NAME;
	struct thread *thread = fallback ? actor(scheduler, cpu, record_thread(record))
					 : target(scheduler, cpu, record_thread(record));

	if (thread && !(fallback && thread->public.name))
		take_name(scheduler, thread, record);
}

/* A ready thread's wait starts afresh. One that waits already goes on with the wait that it has. */
void thread_table_suspend(struct scheduler *scheduler, struct cpu *cpu,
			  const struct tb_record *record)
{
	struct thread *thread = actor(scheduler, cpu, record_thread(record));

	if (!thread || !thread->public.id || thread->state.status != THREAD_READY)
		return;

	finish_wake(scheduler, thread);
	end_wait(scheduler, thread, record->time_ns, false);
	thread->left_ns = record->time_ns;
	thread->left_state = TB_WAIT_SUSPENDED;
	thread->state.object = TB_UNKNOWN;
	thread->maybe_woken = false;
	thread->state.reason = TB_WAIT_SUSPENDED;
	go_off_cpu(scheduler, thread, THREAD_WAITING, record->time_ns);
}

/* A thread that ends itself lives on until its last switch. */
void thread_table_exit(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record)
{
	struct thread *thread = actor(scheduler, cpu, record_thread(record));
	enum thread_status status = thread ? thread->state.status : THREAD_RUNNING;

	if (thread)
		thread->exit_logged = true;
	if (status == THREAD_RUNNING || record->ctx == record_thread(record) || !thread->public.id)
		return;

	if (status == THREAD_READY || status == THREAD_WAITING)
		end_wait(scheduler, thread, record->time_ns, status == THREAD_WAITING);
	finish_wake(scheduler, thread);
	end_life(thread, record->time_ns);
}

struct thread_activity *activity_of(struct scheduler *scheduler, struct thread *thread)
{
	if (!thread->activity) {
		thread->activity = calloc(1, sizeof(*thread->activity));
		scheduler->meta->out_of_memory |= !thread->activity;
	}
	return thread->activity;
}
