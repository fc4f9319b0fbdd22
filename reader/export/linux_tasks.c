/* Ids of threads and processes that fit Linux's, and names that are never empty. */
#include <string.h>

#include "reader/base/digits.h"
#include "reader/base/must.h"
#include "reader/base/text.h"
#include "reader/export/linux_shown.h"

#define MADE_UP_TID_BASE 1000000000u  /* plus the thread's index */
#define STAND_IN_TID_BASE 2000000000u /* plus the CPU */

static uint32_t tid_of(struct linux_view *view, const struct tb_thread *thread)
{
	struct linux_thread *shown = shown_as(view, thread);

	if (!shown || shown->tid)
		return shown ? shown->tid : 0;

	shown->tid = MADE_UP_TID_BASE + thread->index;
	if (thread->id < LEAST_HEX_ID && !map_get(&view->taken, thread->id)) {
		must(map_put(&view->taken, thread->id, view));
		shown->tid = (uint32_t)thread->id;
	}
	return shown->tid;
}

const char *linux_name_or_id(struct linux_view *view, const char *name, uint64_t id)
{
	char digits[DIGITS_BYTES];

	if (name && *name)
		return name;
	return meta_text(trace_meta(view->trace), digits, (size_t)(put_id(digits, id) - digits));
}

struct linux_task linux_view_task(struct linux_view *view, const struct tb_thread *thread,
				  uint32_t cpu)
{
	if (!thread)
		return (struct linux_task){ STAND_IN_TID_BASE + cpu, TB_UNKNOWN_PRIORITY,
					    "(unknown)" };
	return (struct linux_task){ tid_of(view, thread), thread->priority,
				    linux_name_or_id(view, thread->name, thread->id) };
}

const char *linux_space_name(struct linux_view *view, const struct thread_space *space)
{
	return *space->name ? meta_text(trace_meta(view->trace), space->name, strlen(space->name))
			    : linux_name_or_id(view, NULL, space->id);
}

/* Equal names have one copy. An id that is used again under another name is another process. */
static uint64_t space_key(struct linux_view *view, const struct thread_space *space)
{
	return map_mix((uintptr_t)linux_space_name(view, space), space->id);
}

/* A space that has the id of one of its threads, as on Linux, shares that thread's tid. */
struct map linux_view_pids(struct linux_view *view)
{
	const struct tb_thread *thread;
	struct map pids = { 0 };

	for (uint32_t i = 0; (thread = trace_thread_at(view->trace, i)); i++) {
		const struct thread_space space = trace_thread_space(view->trace, thread);
		uintptr_t tid = tid_of(view, thread);

		if (tid && space.id == thread->id && !space.has_moved &&
		    !map_get(&pids, space_key(view, &space)))
			must(map_put(&pids, space_key(view, &space), (void *)tid));
	}
	return pids;
}

struct linux_process linux_view_process_of(struct linux_view *view, struct map *pids,
					   const struct tb_thread *thread)
{
	const struct thread_space space = trace_thread_space(view->trace, thread);
	const struct linux_task task = linux_view_task(view, thread, 0);
	uintptr_t pid;

	if (space.id == TB_UNKNOWN || space.has_moved)
		return (struct linux_process){ task.tid, task.name };
	pid = (uintptr_t)map_get(pids, space_key(view, &space));
	if (!pid) {
		/* A viewer adds a thread for a pid that is no tid, so that thread must exist. */
		bool has_own_id = space.id && space.id < LEAST_HEX_ID &&
				  !map_get(&view->taken, space.id) &&
				  trace_space_has_namesake(view->trace, space.id);

		pid = has_own_id ? space.id : task.tid;
		must(map_put(&view->taken, pid, view));
		must(map_put(pids, space_key(view, &space), (void *)pid));
	}
	return (struct linux_process){ (uint32_t)pid, linux_space_name(view, &space) };
}

const struct tb_thread *linux_view_context(struct linux_view *view, const struct tb_record *record)
{
	if (record->flags & TB_RECORD_NO_CTX)
		return NULL;
	return tb_trace_thread(view->trace, record->cpu, record->ctx);
}

struct linux_event linux_event_of(struct linux_view *view, const struct tb_record *record,
				  enum linux_event_type type)
{
	return (struct linux_event){
		.type = type,
		.time_ns = record->time_ns,
		.cpu = record->cpu,
		.actor = linux_view_task(view, linux_view_context(view, record), record->cpu),
	};
}
