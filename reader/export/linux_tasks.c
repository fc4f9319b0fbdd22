/* Thread ids that fit Linux's, and names that are never empty. */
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
