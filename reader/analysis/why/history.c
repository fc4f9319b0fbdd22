/* Writing the history down, as the scheduler's model sees each entry. */
#include "reader/analysis/why/history_state.h"

#include <stdlib.h>

#include "reader/analysis/boot.h"
#include "reader/base/must.h"
#include "reader/event/payload.h"
#include "reader/trace/present.h"

/* Makes room for every thread and CPU so far, so that no pointer goes stale within an entry. */
static inline void keep_up(struct history *history, uint32_t cpu)
{
	while (trace_thread_at(history->trace, (uint32_t)history->threads.count))
		*must(array_push(&history->threads)) = (struct thread_past){ .left = no_departure };
	must(array_at(&history->cpus, cpu));
}

static void add_occupant(struct history *history, uint32_t index, struct occupant occupant)
{
	struct cpu_past *cpu = &history->cpus.items[index];

	if (occupant.time_ns < cpu->latest.time_ns)
		occupant.time_ns = cpu->latest.time_ns;
	if (cpu->latest.holder == HOLDER_IDLE) {
		cpu->idle_end_ns = occupant.time_ns;
		cpu->left_idle = NO_LINK;
	}
	occupant.cpu = (uint16_t)index;
	occupant.previous = cpu->occupant;
	cpu->latest = occupant;
	cpu->occupant = journal_add(&history->occupants, &occupant);
	if (occupant.by_switch && cpu->left_idle == NO_LINK)
		cpu->left_idle = cpu->occupant;
}

static struct occupant hold_of(const struct tb_thread *thread, struct occupant occupant)
{
	occupant.holder = thread->id ? HOLDER_THREAD : HOLDER_IDLE;
	occupant.thread = thread;
	occupant.name = thread->name;
	occupant.priority = thread->priority;
	return occupant;
}

/* Notes what the model says has the CPU from `occupant.time_ns` on. */
static void note_holder(struct history *history, uint32_t index, struct occupant occupant)
{
	const struct tb_cpu_info *info = tb_trace_cpu(history->trace, index);

	if (info && info->irq_depth) {
		occupant.holder = HOLDER_IRQ;
		occupant.irq = info->irq;
		history->has_irqs = true;
	} else if (info && info->running) {
		occupant = hold_of(info->running, occupant);
	}
	add_occupant(history, index, occupant);
}

/* The model has learnt of a run from an entry's context, so nothing is known of what led to it. */
static void note_unseen_arrival(struct history *history, uint32_t index,
				const struct tb_thread *thread, uint64_t from_ns)
{
	struct cpu_past *cpu = &history->cpus.items[index];

	add_occupant(history, index, hold_of(thread, (struct occupant){ .time_ns = from_ns }));
	cpu->running = thread;
	cpu->dispatch = (struct dispatch){ .thread = thread,
					   .name = thread->name,
					   .left = no_departure,
					   .wakeup = no_wakeup,
					   .ready_ns = TB_UNKNOWN,
					   .in_ns = from_ns,
					   .occupant = cpu->occupant,
					   .cpu = index,
					   .priority = thread->priority };
	if (thread->id)
		past_of(history, thread)->dispatch =
			journal_add(&history->dispatches, &cpu->dispatch);
}

static void follow_context(struct history *history, const struct tb_record *record)
{
	const struct tb_cpu_info *info = tb_trace_cpu(history->trace, record->cpu);
	const struct tb_thread *thread = info ? info->running : NULL;
	struct thread_state state;

	if (!thread || thread == history->cpus.items[record->cpu].running)
		return;
	state = trace_thread_state(history->trace, thread);
	note_unseen_arrival(history, record->cpu, thread,
			    state.cpu == record->cpu ? state.since_ns : record->time_ns);
	if (info->irq_depth)
		note_holder(history, record->cpu, (struct occupant){ .time_ns = record->time_ns });
}

static void depart(struct history *history, const struct run_slice *run)
{
	const struct thread_state state = trace_thread_state(history->trace, run->thread);
	uint64_t object = state_is_wait(run->end_state) ? state.object : TB_UNKNOWN;

	past_of(history, run->thread)->left =
		(struct departure){ .time_ns = run->until_ns,
				    .object = object,
				    .ip = object == TB_UNKNOWN ? TB_UNKNOWN : state.block.ip,
				    .state = run->end_state };
	if (history->has_calls || run->end_state == TB_WAIT_REPLY)
		history_note_departure(history, run->thread);
}

static void arrive(struct history *history, const struct tb_switch_data *row)
{
	struct thread_past *past = past_of(history, row->next);
	struct cpu_past *cpu = &history->cpus.items[row->cpu];
	bool was_woken = row->readier || row->readied_in_irq;

	cpu->dispatch = (struct dispatch){
		.thread = row->next,
		.name = row->next_name,
		.previous = past->dispatch,
		.left = row->wait_ns == TB_UNKNOWN ? no_departure : past->left,
		.wakeup = was_woken ? past->wakeup : no_wakeup,
		.ready_ns = row->ready_ns == TB_UNKNOWN ? TB_UNKNOWN : row->time_ns - row->ready_ns,
		.in_ns = row->time_ns,
		.occupant = cpu->occupant,
		.cpu = row->cpu,
		.priority = row->next_priority,
	};
	leave_out_boot(history, &cpu->dispatch);
	past->dispatch = journal_add(&history->dispatches, &cpu->dispatch);
}

/* The model has finished with the wake-up already, so it comes from the switch's row. */
static void note_handoff(struct history *history, const struct tb_record *record,
			 const struct tb_switch_data *row)
{
	struct wakeup *wakeup = &past_of(history, row->next)->wakeup;

	*wakeup = (struct wakeup){ .occupant = latest_occupant(history, row->cpu),
				   .irq = row->readier_irq,
				   .ip = record_ip(record),
				   .cpu = row->cpu,
				   .in_irq = row->readied_in_irq,
				   .seen = true };
	if (!row->readied_in_irq) {
		wakeup->readier = row->prev;
		wakeup->name = row->prev_name;
		wakeup->dispatch = past_of(history, row->prev)->dispatch;
	}
	history_note_awaited(history, row->next);
}

static void on_switch(struct history *history, const struct tb_record *record)
{
	const struct tb_switch_data *row = trace_run(history->trace, record->cpu);
	struct departure *left = row ? &past_of(history, row->prev)->left : NULL;

	if (!row)
		return;
	history->has_switches = true;
	if (history->start_ns == TB_UNKNOWN)
		history->start_ns = record->time_ns;

	if (record_makes_ready(record) && !row->ready_ns && row->readier == row->prev)
		note_handoff(history, record, row);
	history->cpus.items[record->cpu].running = row->next;
	note_holder(history, record->cpu,
		    (struct occupant){ .time_ns = record->time_ns, .by_switch = true });
	left->priority = row->prev_priority;
	left->by_handoff = record_makes_ready(record);
	left->occupant = latest_occupant(history, row->cpu);
	if (row->next->id)
		arrive(history, row);
}

static void on_ready(struct history *history, const struct tb_record *record)
{
	const struct tb_thread *thread =
		tb_trace_thread(history->trace, record->cpu, record_thread(record));
	const struct tb_ready_data *wake = thread ? trace_wake(history->trace, thread) : NULL;
	const struct cpu_past *cpu = &history->cpus.items[record->cpu];
	struct thread_past *past = wake ? past_of(history, thread) : NULL;

	if (!past || past->wake_index == wake->index + 1)
		return;

	past->wake_index = wake->index + 1;
	past->wakeup = (struct wakeup){ .occupant = cpu->occupant,
					.irq = wake->irq,
					.ip = record_ip(record),
					.cpu = record->cpu,
					.in_irq = wake->in_irq,
					.seen = true };
	if (!wake->in_irq && wake->readier) {
		past->wakeup.readier = wake->readier;
		past->wakeup.name = wake->readier_name;
		if (wake->readier == cpu->running)
			past->wakeup.dispatch = past_of(history, wake->readier)->dispatch;
	}
	if ((history->has_calls || history->has_ipis) &&
	    trace_thread_state(history->trace, thread).status == THREAD_READY)
		history_note_awaited(history, thread);
}

static void on_create(struct history *history, const struct tb_record *record)
{
	if (!history->has_switches && !history->gap_ns && record_shows_boot(record))
		history->start_ns = TB_UNKNOWN;
}

static void on_priority(struct history *history, const struct tb_record *record)
{
	const struct tb_thread *thread =
		tb_trace_thread(history->trace, record->cpu, record_thread(record));
	uint32_t cpu = thread ? trace_thread_state(history->trace, thread).cpu : TB_ALL_CPUS;

	if (cpu < history->cpus.count && history->cpus.items[cpu].latest.thread == thread)
		note_holder(history, cpu, (struct occupant){ .time_ns = record->time_ns });
}

static void on_irq_enter(struct history *history, const struct tb_record *record)
{
	note_holder(history, record->cpu,
		    (struct occupant){ .time_ns = record->time_ns, .by_irq_entry = true });
	if (history->has_ipis)
		history_note_call(history, record);
	masking_irq(history, record);
}

static void on_irq_exit(struct history *history, const struct tb_record *record)
{
	masking_irq_exit(history, record);
	note_holder(history, record->cpu, (struct occupant){ .time_ns = record->time_ns });
}

static enum tb_next verdict(const struct history *history)
{
	return history->occupants.failure.status || history->dispatches.failure.status
		       ? TB_STOP
		       : TB_CONTINUE;
}

static void check_age(struct history *history)
{
	uint64_t age = journal_age(&history->occupants) + journal_age(&history->dispatches);

	if (age != history->age && history->ageing)
		history->ageing(history->user);
	history->age = age;
}

static enum tb_next on_entry(void *user, const void *event)
{
	const struct tb_record *record = event;
	uint32_t type = record_type(record);
	struct history *history = user;
	const struct tb_thread *running;

	keep_up(history, record->cpu);
	if (!(++history->entries % JOURNAL_BLOCK_ITEMS))
		check_age(history);

	history->given_up = NULL;
	running = history->cpus.items[record->cpu].running;
	if (!tb_is_switch(type) && (!running || running->id != record->ctx))
		follow_context(history, record);
	if (tb_is_switch(type))
		on_switch(history, record);
	else if (type == TB_EV_READY)
		on_ready(history, record);
	else if (type == TB_EV_IRQ_ENTER)
		on_irq_enter(history, record);
	else if (type == TB_EV_IRQ_EXIT)
		on_irq_exit(history, record);
	else if (type == TB_EV_THREAD_CREATE)
		on_create(history, record);
	else if (type == TB_EV_THREAD_PRIORITY)
		on_priority(history, record);
	else if (type == TB_EV_MASKED)
		masking_logged(history, record);
	else
		history_note_call(history, record);
	return verdict(history);
}

static enum tb_next on_run(void *user, const void *slice)
{
	const struct run_slice *run = slice;
	struct history *history = user;

	keep_up(history, run->cpu);

	if (history->cpus.items[run->cpu].running != run->thread)
		note_unseen_arrival(history, run->cpu, run->thread, run->from_ns);
	if (run->end_seen)
		depart(history, run);
	else
		add_occupant(history, run->cpu, (struct occupant){ .time_ns = run->until_ns });
	history->cpus.items[run->cpu].running = NULL;
	return verdict(history);
}

/* Only its exit shows an interrupt that the trace begins or resumes in. */
static enum tb_next on_irq_slice(void *user, const void *slice)
{
	const struct irq_slice *irq = slice;
	struct history *history = user;

	if (irq->entered_ns != TB_UNKNOWN || irq->cpu >= history->cpus.count)
		return TB_CONTINUE;
	add_occupant(history, irq->cpu,
		     (struct occupant){
			     .time_ns = irq->from_ns, .irq = irq->irq, .holder = HOLDER_IRQ });
	return verdict(history);
}

static enum tb_next on_gap(void *user, const struct tb_gap *gap)
{
	struct occupant occupant = { .time_ns = gap->from_ns < gap->time_ns ? gap->from_ns
									    : gap->time_ns };
	struct history *history = user;

	if (gap->classes & TB_CLASS_SCHED)
		history->gap_ns = gap->until_ns == TB_UNKNOWN ? gap->time_ns : gap->until_ns;
	if ((gap->classes & TB_CLASS_SCHED) && history->start_ns == TB_UNKNOWN)
		history->start_ns = occupant.time_ns;
	if (!(gap->classes & (TB_CLASS_SCHED | TB_CLASS_IRQ)))
		return TB_CONTINUE;

	history_calls_gap(history, gap);
	masking_gap(&history->masking, gap);
	for (uint32_t cpu = 0; cpu < history->cpus.count; cpu++)
		if (gap->cpu == TB_ALL_CPUS || gap->cpu == cpu)
			note_holder(history, cpu, occupant);
	return verdict(history);
}

static enum tb_next on_upcoming(void *user, const void *event)
{
	upcoming_prefetch(event, &((struct history *)user)->threads);
	return TB_CONTINUE;
}

int history_attach(struct history *history, struct tb_trace *trace, struct tb_error *error)
{
	const struct tb_consumer consumer = {
		.size = sizeof(consumer), .user = history, .event = on_entry, .gap = on_gap
	};
	uint64_t max_bytes = history->max_bytes ? history->max_bytes : HISTORY_MAX_BYTES;
	const struct slice_handlers slices = {
		.user = history, .run = on_run, .irq = on_irq_slice, .upcoming = on_upcoming
	};
	int status;

	history->trace = trace;
	trace_join_switches(trace);
	journal_init(&history->occupants, sizeof(struct occupant), max_bytes);
	journal_init(&history->dispatches, sizeof(struct dispatch), max_bytes);
	status = trace_on_slices(trace, &slices, error);
	return status ? status : tb_trace_consume(trace, TB_STREAM_ENTRIES, &consumer, error);
}

void history_free(struct history *history)
{
	journal_free(&history->occupants);
	journal_free(&history->dispatches);
	free(history->ipis.pending.items);
	masking_free(&history->masking);
	free(history->threads.items);
	free(history->cpus.items);
}

struct history_mark history_renew(struct history *history)
{
	const struct history_mark mark = { history->occupants.count, history->dispatches.count };

	for (size_t i = 0; i < history->cpus.count; i++) {
		struct cpu_past *cpu = &history->cpus.items[i];
		struct thread_past *past = cpu->running ? past_of(history, cpu->running) : NULL;
		struct dispatch dispatch;

		if (cpu->occupant != NO_LINK)
			cpu->occupant = journal_add(&history->occupants, &cpu->latest);
		if (past && journal_get(&history->dispatches, past->dispatch, &dispatch))
			past->dispatch = journal_add(&history->dispatches, &dispatch);
	}
	return mark;
}

void history_drop(struct history *history, struct history_mark mark)
{
	history->occupants.needless = mark.occupants;
	history->dispatches.needless = mark.dispatches;
}

int history_status(const struct history *history, struct tb_error *error)
{
	int status = journal_status(&history->occupants, error);

	return status ? status : journal_status(&history->dispatches, error);
}
