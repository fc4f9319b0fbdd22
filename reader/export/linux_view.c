/* Turns the model's runs, waits and ready times into a chain of switches and wake-ups. */
#include "reader/export/linux_view.h"

#include <stdlib.h>

#include "reader/base/must.h"
#include "reader/event/payload.h"
#include "reader/export/linux_shown.h"

static const struct linux_task idle_task = { 0, TB_UNKNOWN_PRIORITY, "idle" };

/* States */

static enum linux_state state_of(uint32_t state)
{
	if (state == TB_EXITED)
		return LINUX_DEAD;
	if (state == TB_STATE_NOT_LOGGED)
		return LINUX_STATE_UNKNOWN;
	if (state == TB_WAIT_UNINTERRUPTIBLE)
		return LINUX_UNINTERRUPTIBLE;
	return state_is_wait(state) ? LINUX_SLEEPING : LINUX_RUNNABLE;
}

static enum linux_state state_now(const struct thread_state *state)
{
	if (state->status == THREAD_WAITING)
		return state_of(state->reason);
	if (state->status == THREAD_READY)
		return LINUX_RUNNABLE;
	return state->status == THREAD_EXITED ? LINUX_DEAD : LINUX_STATE_UNKNOWN;
}

static enum thread_status status_of(enum linux_state state)
{
	if (state == LINUX_STATE_UNKNOWN)
		return THREAD_UNKNOWN;
	if (state == LINUX_DEAD)
		return THREAD_EXITED;
	return state == LINUX_RUNNABLE ? THREAD_READY : THREAD_WAITING;
}

static void amend(struct linux_view *view, struct linux_thread *shown, enum linux_state state)
{
	view->amend(view->user, shown->cpu, shown->place, state);
	shown->status = status_of(state);
	shown->amendable = false;
}

/* A wait or a ready time for which the model has given no slice is unknown from its start. */
static void change_status(struct linux_view *view, struct linux_thread *shown,
			  enum thread_status status)
{
	if (!shown)
		return;
	if (shown->amendable && !shown->confirmed)
		amend(view, shown, LINUX_STATE_UNKNOWN);
	shown->amendable = shown->woken = shown->unfounded = shown->has_waited = false;
	shown->status = status;
}

/*
 * The thread turns up with no switch, so it may have run ever since its wake-up. No other event
 * ends the wait before that, which therefore becomes unknown too.
 */
static void withdraw_waking(struct linux_view *view, struct linux_thread *shown)
{
	shown->waking.type = LINUX_VOID_WAKING;
	view->withdraw(view->user, shown->waking_place, &shown->waking);
	if (shown->woken_from_wait)
		amend(view, shown, LINUX_STATE_UNKNOWN);
}

/* Switches */

/* A CPU's track is blank before its first switch, and that would look idle. */
static void mark_start(struct linux_view *view, uint32_t cpu)
{
	struct linux_cpu *on_cpu = &view->cpus.items[cpu];

	if (!view->marks_start || on_cpu->has_switched)
		return;
	on_cpu->has_switched = true;
	view->give(view->user, &(struct linux_event){
				       .type = LINUX_SWITCH,
				       .time_ns = tb_trace_info(view->trace)->first_ns,
				       .cpu = cpu,
				       .inferred = true,
				       .actor = idle_task,
				       .subject = linux_view_task(view, NULL, cpu),
			       });
}

/* `event` is a switch from the CPU's running thread to `next`. */
static void give_switch(struct linux_view *view, struct linux_event *event,
			const struct tb_thread *next)
{
	struct linux_cpu *on_cpu = &view->cpus.items[event->cpu];
	enum thread_status status = status_of(event->state);
	struct linux_thread *prev, *incoming;
	uint64_t place;

	event->time_ns = on_cpu->switched_ns = later(on_cpu->switched_ns, event->time_ns);
	place = view->give(view->user, event);

	prev = shown_as(view, on_cpu->running);
	change_status(view, prev, status);
	if (prev && (status == THREAD_READY || status == THREAD_WAITING)) {
		prev->until_ns = event->time_ns;
		prev->amendable = true;
		prev->confirmed = false;
		prev->cpu = event->cpu;
		prev->place = place;
	}

	incoming = shown_as(view, next);
	if (incoming && incoming->unfounded && event->time_ns > incoming->waking.time_ns)
		withdraw_waking(view, incoming);
	change_status(view, incoming, THREAD_RUNNING);
	on_cpu->running = next;
	on_cpu->has_switched = true;
}

/* The CPU's running thread leaves in `state`. Either thread may be the stand-in. */
static void infer_switch(struct linux_view *view, uint32_t cpu, enum linux_state state,
			 const struct tb_thread *next, uint64_t time_ns)
{
	const struct linux_cpu *on_cpu = &view->cpus.items[cpu];
	struct linux_event event = {
		.type = LINUX_SWITCH,
		.time_ns = time_ns,
		.cpu = cpu,
		.inferred = true,
		.subject = linux_view_task(view, next, cpu),
		.state = on_cpu->running ? state : LINUX_STATE_UNKNOWN,
	};

	if (!on_cpu->has_switched && time_ns > tb_trace_info(view->trace)->first_ns)
		mark_start(view, cpu);
	event.actor =
		on_cpu->has_switched ? linux_view_task(view, on_cpu->running, cpu) : idle_task;
	give_switch(view, &event, next);
}

static void give_logged_switch(struct linux_view *view, const struct tb_switch_event *logged)
{
	struct linux_event event = {
		.type = LINUX_SWITCH,
		.time_ns = logged->time_ns,
		.cpu = logged->cpu,
		.actor = linux_view_task(view, logged->prev, logged->cpu),
		.subject = linux_view_task(view, logged->next, logged->cpu),
		.state = state_of(logged->prev_state),
	};

	event.actor.priority = logged->prev_priority;
	event.subject.priority = logged->next_priority;
	linux_irqs_cut(view, logged->cpu, 0);
	give_switch(view, &event, logged->next);
}

/* The model reports a run at its end, but the viewer needs its start before its entries. */
static void follow_running_thread(struct linux_view *view, const struct tb_record *record)
{
	const struct tb_cpu_info *info = tb_trace_cpu(view->trace, record->cpu);
	const struct tb_thread *running = info ? info->running : NULL;
	struct thread_state state;

	if (!running)
		return;
	state = trace_thread_state(view->trace, running);
	infer_switch(view, record->cpu, LINUX_STATE_UNKNOWN, running,
		     state.cpu == record->cpu ? state.since_ns : record->time_ns);
}

/* Only a switch can set a thread's state, so a change of state becomes a run of zero length. */
static void follow_changes(struct linux_view *view, uint32_t cpu)
{
	for (size_t i = 0; i < view->changed.count; i++) {
		const struct tb_thread *running = view->cpus.items[cpu].running;
		const struct tb_thread *thread = view->changed.items[i];
		const struct linux_thread shown = view->threads.items[thread->index];
		struct thread_state now = trace_thread_state(view->trace, thread);

		if (now.status == shown.status || now.status == THREAD_RUNNING ||
		    shown.status == THREAD_RUNNING)
			continue;
		infer_switch(view, cpu, LINUX_STATE_UNKNOWN, thread, shown.until_ns);
		infer_switch(view, cpu, state_now(&now), running, shown.until_ns);
	}
	view->changed.count = 0;
}

static bool begins_ready_time(const struct linux_thread *shown, const struct thread_state *now)
{
	return now->status == THREAD_READY &&
	       (shown->status != THREAD_READY ||
		now->since_ns != (shown->woken ? shown->waking.time_ns : shown->until_ns));
}

/* A viewer takes it for the start of a ready time, so any other is left to the exporter. */
static bool give_waking(struct linux_view *view, const struct tb_record *record)
{
	const struct tb_thread *woken =
		tb_trace_thread(view->trace, record->cpu, record_thread(record));
	struct linux_event event = linux_event_of(view, record, LINUX_WAKING);
	struct linux_thread *shown = shown_as(view, woken);
	struct thread_state now;

	if (!shown)
		return false;
	now = trace_thread_state(view->trace, woken);
	if (record_is_switch(record)
		    ? shown->status == THREAD_READY || shown->status == THREAD_RUNNING
		    : !begins_ready_time(shown, &now))
		return false;

	shown->woken_from_wait = shown->status == THREAD_WAITING;
	change_status(view, shown, THREAD_READY);

	event.inferred = record_is_switch(record);
	event.subject = linux_view_task(view, woken, record->cpu);
	event.in_irq = (record->kind & TB_ENTRY_IN_IRQ) || view->cpus.items[record->cpu].irqs.count;
	if (event.in_irq) /* Perfetto drops it on a CPU that has had no switch */
		mark_start(view, record->cpu);
	shown->waking_place = view->give(view->user, &event);
	shown->waking = event;
	shown->woken = true;
	return true;
}

/* The model's slices. Each comes before the entry or the gap that ends it. */

static enum tb_next on_run(void *user, const void *slice)
{
	const struct run_slice *run = slice;
	struct linux_view *view = user;
	const struct linux_cpu *on_cpu = shown_cpu(view, run->cpu);

	if (on_cpu->running != run->thread)
		infer_switch(view, run->cpu, LINUX_STATE_UNKNOWN, run->thread, run->from_ns);
	if (!run->end_seen)
		infer_switch(view, run->cpu, LINUX_STATE_UNKNOWN, NULL, run->until_ns);
	return TB_CONTINUE;
}

static enum tb_next on_wait(void *user, const void *slice)
{
	const struct wait_slice *wait = slice;
	struct linux_view *view = user;
	struct linux_thread *shown = shown_as(view, wait->thread);

	if (!shown || shown->status == THREAD_UNKNOWN)
		return TB_CONTINUE;
	/*
	 * A handoff's ready time may follow a wait that has no slice, such as one begun in a gap.
	 */
	if (shown->amendable && (wait->from_ns > shown->until_ns ||
				 (!wait->end_seen && wait->until_ns == wait->from_ns))) {
		amend(view, shown, LINUX_STATE_UNKNOWN);
		return TB_CONTINUE;
	}

	/* Its ready event came while it still ran, so no event has made it ready. */
	if (shown->amendable && wait->ready && shown->status == THREAD_WAITING &&
	    !shown->has_waited)
		amend(view, shown, LINUX_RUNNABLE);
	shown->has_waited = !wait->ready && wait->until_ns > wait->from_ns;
	shown->unfounded = shown->woken && !wait->end_seen && wait->until_ns == wait->from_ns;
	shown->confirmed = true;
	shown->until_ns = wait->until_ns;
	if (wait->ready && wait->end_seen)
		return TB_CONTINUE;

	*must(array_push(&view->changed)) = wait->thread;
	return TB_CONTINUE;
}

/*
 * Called just before the switch's entry. It tells the outgoing thread from one that reused its id.
 */
static enum tb_next note_switch(void *user, const struct tb_switch_event *event)
{
	struct linux_view *view = user;

	view->last_switch = *event;
	return TB_CONTINUE;
}

/* The trace */

static bool translate(struct linux_view *view, const struct tb_record *record)
{
	if (record_is_switch(record)) {
		if (record_makes_ready(record))
			give_waking(view, record);
		give_logged_switch(view, &view->last_switch);
		return true;
	}

	if (!view->cpus.items[record->cpu].running)
		follow_running_thread(view, record);
	switch (record_type(record)) {
	case TB_EV_READY:
		return give_waking(view, record);
	case TB_EV_IRQ_ENTER:
	case TB_EV_IRQ_EXIT:
		return linux_irqs_entry(view, record);
	default:
		return false;
	}
}

bool linux_view_entry(struct linux_view *view, const struct tb_record *record)
{
	bool translated;

	shown_cpu(view, record->cpu);
	if (trace_meta(view->trace)->out_of_memory)
		return false;

	translated = translate(view, record);
	if (view->changed.count)
		follow_changes(view, record->cpu);
	view->last_cpu = record->cpu;
	view->lacks_times |= !!(record->flags & TB_RECORD_NO_TIME);
	return translated;
}

void linux_view_gap(struct linux_view *view, const struct tb_gap *gap)
{
	uint32_t gap_cpu = gap->cpu == TB_ALL_CPUS ? view->last_cpu : gap->cpu;

	shown_cpu(view, gap_cpu);
	linux_irqs_gap(view);
	follow_changes(view, gap_cpu);
}

static enum tb_next on_open_wait(void *user, const void *slice)
{
	struct linux_thread *shown = shown_as(user, ((const struct wait_slice *)slice)->thread);

	if (shown)
		shown->confirmed = true;
	return TB_CONTINUE;
}

/* Runs, waits and ready times stay open, which both viewers draw up to the end. */
static void end_trace(struct linux_view *view)
{
	trace_visit_open(view->trace, &(struct slice_handlers){ view, .wait = on_open_wait,
								.irq = linux_irqs_slice });
	for (size_t i = 0; i < view->threads.count; i++)
		change_status(view, &view->threads.items[i], THREAD_UNKNOWN);
	for (uint32_t cpu = 0; cpu < view->cpus.count; cpu++)
		linux_irqs_cut(view, cpu, 0);
}

static enum tb_next on_upcoming(void *user, const void *event)
{
	upcoming_prefetch(event, &((struct linux_view *)user)->threads);
	return TB_CONTINUE;
}

int linux_view_start(struct linux_view *view, const struct tb_consumer *consumer,
		     struct tb_error *error)
{
	int status =
		tb_trace_on_switch_events(view->trace, TB_FIRST_PASS, note_switch, view, error);

	if (!status)
		status = trace_on_slices(view->trace,
					 &(struct slice_handlers){
						 view, .run = on_run, .wait = on_wait,
						 .irq = linux_irqs_slice, .upcoming = on_upcoming },
					 error);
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

	end_trace(view);
	return meta->out_of_memory ? error_memory(error) : TB_OK;
}

void linux_view_free(struct linux_view *view)
{
	for (size_t cpu = 0; cpu < view->cpus.count; cpu++)
		free(view->cpus.items[cpu].irqs.items);
	free(view->cpus.items);
	free(view->threads.items);
	free(view->changed.items);
	map_free(&view->taken, NULL);
}
