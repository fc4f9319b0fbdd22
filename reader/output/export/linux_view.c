/* Thread ids that fit Linux's, switches that form a chain, and interrupts that nest. */
#include "reader/output/export/linux_view.h"

#include <stdlib.h>

#include "reader/base/digits.h"
#include "reader/base/record.h"
#include "reader/base/text.h"
#include "reader/model/trace.h"
#include "shared/linux_irqs.h"

#define MADE_UP_TID_BASE 1000000000u  /* plus the thread's index */
#define STAND_IN_TID_BASE 2000000000u /* plus the CPU */
#define SOFTIRQ_VECTORS 10u

struct linux_lane {
	bool has_switched;
	const struct tb_thread *running; /* NULL: the stand-in */
	uint64_t last_ns;		 /* of its last entry */
	ARRAY(uint64_t) irqs;		 /* that are open, the outermost first */
};

static bool have(struct linux_view *view, bool allocated)
{
	trace_meta(view->trace)->out_of_memory |= !allocated;
	return allocated;
}

/* Threads */

static uint32_t tid_of(struct linux_view *view, const struct tb_thread *thread)
{
	uint32_t *tid = array_at(&view->tids, thread->index);

	if (!have(view, tid) || !thread->id)
		return 0;
	if (*tid)
		return *tid;

	*tid = MADE_UP_TID_BASE + thread->index;
	if (thread->id < LEAST_HEX_ID && !map_get(&view->taken, thread->id) &&
	    have(view, map_put(&view->taken, thread->id, view)))
		*tid = (uint32_t)thread->id;
	return *tid;
}

static const char *name_or_id(struct linux_view *view, const char *name, uint64_t id)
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
				    name_or_id(view, thread->name, thread->id) };
}

const struct tb_thread *linux_view_context(struct linux_view *view, const struct tb_record *record)
{
	if (record->flags & TB_RECORD_NO_CTX)
		return NULL;
	return tb_trace_thread(view->trace, record->cpu, record->ctx);
}

/* Interrupts */

static bool is_softirq(uint64_t irq, const char *name)
{
	return irq - TB_LINUX_SOFTIRQ < SOFTIRQ_VECTORS &&
	       !strncmp(name, "softirq", strlen("softirq"));
}

/* `event` has its time, CPU and actor, and is an entry or an exit of a hard interrupt. */
static void give_irq(struct linux_view *view, struct linux_event event, uint64_t irq)
{
	event.irq_name = name_or_id(view, tb_trace_name(view->trace, TB_NAME_IRQ, irq), irq);
	event.irq = (uint32_t)(irq & INT32_MAX);
	if (is_softirq(irq, event.irq_name)) {
		event.type =
			event.type == LINUX_IRQ_ENTRY ? LINUX_SOFTIRQ_ENTRY : LINUX_SOFTIRQ_EXIT;
		event.irq -= TB_LINUX_SOFTIRQ;
	}
	view->give(view->user, &event);
}

static void cut_irqs(struct linux_view *view, uint32_t cpu, size_t depth, uint64_t time_ns)
{
	struct linux_lane *lane = &view->lanes.items[cpu];

	while (lane->irqs.count > depth)
		give_irq(view,
			 (struct linux_event){ .type = LINUX_IRQ_EXIT,
					       .time_ns = time_ns,
					       .cpu = cpu,
					       .inferred = true,
					       .actor = linux_view_task(view, lane->running, cpu) },
			 lane->irqs.items[--lane->irqs.count]);
}

static struct linux_event event_of(struct linux_view *view, const struct tb_record *record,
				   enum linux_event_type type)
{
	return (struct linux_event){
		.type = type,
		.time_ns = record->time_ns,
		.cpu = record->cpu,
		.actor = linux_view_task(view, linux_view_context(view, record), record->cpu),
	};
}

/* The model has decided what nests in what, so its depth is followed. */
static bool follow_irq(struct linux_view *view, const struct tb_record *record)
{
	struct linux_lane *lane = &view->lanes.items[record->cpu];
	const struct tb_cpu_info *info = tb_trace_cpu(view->trace, record->cpu);
	size_t depth = info ? info->irq_depth : 0;
	uint64_t *open;

	if (record_type(record) == TB_EV_IRQ_EXIT) {
		if (depth >= lane->irqs.count)
			return false;
		cut_irqs(view, record->cpu, depth + 1, record->time_ns);
		lane->irqs.count--;
		give_irq(view, event_of(view, record, LINUX_IRQ_EXIT), record->words[0]);
		return true;
	}

	cut_irqs(view, record->cpu, depth ? depth - 1 : 0, lane->last_ns);
	open = array_push(&lane->irqs);
	if (!have(view, open))
		return false;
	*open = record->words[0];
	give_irq(view, event_of(view, record, LINUX_IRQ_ENTRY), *open);
	return true;
}

/* Switches */

/* From the lane's running thread to `next`. Either may be the stand-in. */
static void infer_switch(struct linux_view *view, uint32_t cpu, const struct tb_thread *next,
			 uint64_t time_ns)
{
	struct linux_lane *lane = &view->lanes.items[cpu];

	view->give(view->user,
		   &(struct linux_event){
			   .type = LINUX_SWITCH,
			   .time_ns = time_ns,
			   .cpu = cpu,
			   .inferred = true,
			   .actor = linux_view_task(view, lane->running, cpu),
			   .subject = linux_view_task(view, next, cpu),
			   .state = lane->running ? LINUX_STATE_UNKNOWN : LINUX_SLEEPING,
		   });
	lane->running = next;
}

static void cut_run(struct linux_view *view, uint32_t cpu, uint64_t time_ns)
{
	if (view->lanes.items[cpu].running)
		infer_switch(view, cpu, NULL, time_ns);
}

/* A CPU's track is blank before its first switch, and that would look idle. */
static bool mark_start(struct linux_view *view, const struct tb_switch_event *first)
{
	uint64_t start_ns = tb_trace_info(view->trace)->first_ns;

	if (!view->marks_start || start_ns >= first->time_ns)
		return false;
	view->give(view->user, &(struct linux_event){
				       .type = LINUX_SWITCH,
				       .time_ns = start_ns,
				       .cpu = first->cpu,
				       .inferred = true,
				       .actor = { 0, TB_UNKNOWN_PRIORITY, "idle" },
				       .subject = linux_view_task(view, NULL, first->cpu),
			       });
	return true;
}

static enum linux_state state_of(uint32_t state)
{
	if (state == TB_EXITED)
		return LINUX_DEAD;
	if (state == TB_WAIT_UNINTERRUPTIBLE)
		return LINUX_UNINTERRUPTIBLE;
	return state_is_wait(state) ? LINUX_SLEEPING : LINUX_RUNNABLE;
}

static void give_switch(struct linux_view *view, const struct tb_switch_event *logged)
{
	struct linux_lane *lane = &view->lanes.items[logged->cpu];
	struct linux_event event = {
		.type = LINUX_SWITCH,
		.time_ns = logged->time_ns,
		.cpu = logged->cpu,
		.actor = linux_view_task(view, logged->prev, logged->cpu),
		.subject = linux_view_task(view, logged->next, logged->cpu),
		.state = state_of(logged->prev_state),
	};

	cut_irqs(view, logged->cpu, 0, logged->time_ns);
	if (lane->running != logged->prev && (lane->has_switched || mark_start(view, logged)))
		infer_switch(view, logged->cpu, logged->prev, logged->time_ns);

	event.actor.priority = logged->prev_priority;
	event.subject.priority = logged->next_priority;
	view->give(view->user, &event);
	lane->running = logged->next;
	lane->has_switched = true;
}

static bool give_waking(struct linux_view *view, const struct tb_record *record)
{
	const struct tb_thread *woken = tb_trace_thread(view->trace, record->cpu, record->words[0]);
	struct linux_event event = event_of(view, record, LINUX_WAKING);

	if (!woken || !woken->id)
		return false;
	event.subject = linux_view_task(view, woken, record->cpu);
	event.in_irq =
		(record->kind & TB_ENTRY_IN_IRQ) || view->lanes.items[record->cpu].irqs.count;
	view->give(view->user, &event);
	return true;
}

/* The trace */

static bool translate(struct linux_view *view, const struct tb_record *record)
{
	switch (record_type(record)) {
	case TB_EV_SWITCH:
		give_switch(view, &view->last_switch);
		return true;
	case TB_EV_READY:
		return give_waking(view, record);
	case TB_EV_IRQ_ENTER:
	case TB_EV_IRQ_EXIT:
		return follow_irq(view, record);
	default:
		return false;
	}
}

bool linux_view_entry(struct linux_view *view, const struct tb_record *record)
{
	struct linux_lane *lane = array_at(&view->lanes, record->cpu);
	bool translated;

	if (!have(view, lane) || trace_meta(view->trace)->out_of_memory)
		return false;

	/* Another thread has the CPU, so a switch went unlogged some time after the last entry. */
	if (lane->running && lane->running->id != record->ctx &&
	    (!(record->flags & TB_RECORD_NO_CTX) || record_type(record) == TB_EV_SWITCH))
		cut_run(view, record->cpu, lane->last_ns);

	translated = translate(view, record);
	lane->last_ns = record->time_ns;
	view->lacks_times |= !!(record->flags & TB_RECORD_NO_TIME);
	return translated;
}

void linux_view_gap(struct linux_view *view, const struct tb_gap *gap)
{
	for (uint32_t cpu = 0; cpu < view->lanes.count; cpu++) {
		uint64_t known_ns = view->lanes.items[cpu].last_ns;

		if (gap->cpu != cpu && gap->cpu != TB_ALL_CPUS)
			continue;
		if (gap->cause == TB_GAP_PAUSED && gap->from_ns != TB_UNKNOWN &&
		    gap->from_ns > known_ns)
			known_ns = gap->from_ns;
		if (gap->classes & TB_CLASS_IRQ)
			cut_irqs(view, cpu, 0, view->lanes.items[cpu].last_ns);
		if (gap->classes & TB_CLASS_SCHED)
			cut_run(view, cpu, known_ns);
	}
}

/* It comes just before its entry, and tells the outgoing thread from an heir to its id. */
static enum tb_next note_switch(void *user, const struct tb_switch_event *event)
{
	struct linux_view *view = user;

	view->last_switch = *event;
	return TB_CONTINUE;
}

int linux_view_start(struct linux_view *view, const struct tb_consumer *consumer,
		     struct tb_error *error)
{
	int status =
		tb_trace_on_switch_events(view->trace, TB_FIRST_PASS, note_switch, view, error);

	return status ? status : tb_trace_consume(view->trace, TB_STREAM_ENTRIES, consumer, error);
}

int linux_view_process(struct linux_view *view, struct tb_error *error)
{
	const struct meta *meta = trace_meta(view->trace);
	int status = tb_trace_process(view->trace, error);
	uint64_t last_ns = tb_trace_info(view->trace)->last_ns;

	if (status)
		return status;
	if (meta->timeless || view->lacks_times)
		return error_set(
			error, TB_E_NO_DATA,
			"%s has entries with no time, which a viewer cannot place; try tbuf list",
			meta->path);
	if (last_ns != TB_UNKNOWN && last_ns >= INT64_MAX)
		return error_set(
			error, TB_E_UNSUPPORTED,
			"%s has times beyond 2^63 ns, which no viewer reads; see what tbuf info says of its clock",
			meta->path);

	for (uint32_t cpu = 0; cpu < view->lanes.count; cpu++)
		cut_irqs(view, cpu, 0, view->lanes.items[cpu].last_ns);
	return meta->out_of_memory ? error_memory(error) : TB_OK;
}

void linux_view_free(struct linux_view *view)
{
	for (size_t cpu = 0; cpu < view->lanes.count; cpu++)
		free(view->lanes.items[cpu].irqs.items);
	free(view->lanes.items);
	free(view->tids.items);
	map_free(&view->taken, NULL);
}
