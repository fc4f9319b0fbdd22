/* Writing the history down, as the scheduler's model sees each entry. */
#include "reader/model/history.h"

#include <stdlib.h>

#include "reader/base/record.h"

static const struct departure no_departure = { .time_ns = TB_UNKNOWN,
					       .object = TB_UNKNOWN,
					       .ip = TB_UNKNOWN,
					       .state = TB_UNKNOWN_STATE,
					       .priority = TB_UNKNOWN_PRIORITY };

static const struct wakeup no_wakeup = { .irq = TB_UNKNOWN, .ip = TB_UNKNOWN, .cpu = TB_ALL_CPUS };

static uint64_t ip_of(const struct tb_record *record)
{
	return record->flags & TB_RECORD_NO_IP ? TB_UNKNOWN : record->ip;
}

/* Makes room for every thread and CPU so far, so that no pointer goes stale within an entry. */
static bool keep_up(struct history *history, uint32_t cpu)
{
	const struct cpu_past *own;

	while (trace_thread_at(history->trace, (uint32_t)history->threads.count)) {
		struct thread_past *past = array_push(&history->threads);

		if (!past)
			return false;
		*past = (struct thread_past){ .left = no_departure, .block = no_departure };
	}
	own = array_at(&history->cpus, cpu);
	return own != NULL;
}

static struct thread_past *past_of(const struct history *history, const struct tb_thread *thread)
{
	return &history->threads.items[thread->index];
}

static uint64_t latest_hold(const struct history *history, uint32_t cpu)
{
	return cpu < history->cpus.count ? history->cpus.items[cpu].hold : NO_LINK;
}

/* Notes what the model says has the CPU from `hold.time_ns` on. */
static void add_hold(struct history *history, uint32_t index, struct hold hold)
{
	const struct tb_cpu_info *info = tb_trace_cpu(history->trace, index);
	struct cpu_past *cpu = &history->cpus.items[index];

	cpu->running = info ? info->running : NULL;
	if (info && info->irq_depth) {
		hold.holder = HOLDER_IRQ;
		hold.irq = info->irq;
		history->has_irqs = true;
	} else if (cpu->running) {
		hold.holder = cpu->running->id ? HOLDER_THREAD : HOLDER_IDLE;
		hold.thread = cpu->running;
		hold.name = cpu->running->name;
		hold.priority = cpu->running->priority;
	}

	if (hold.time_ns < cpu->latest.time_ns)
		hold.time_ns = cpu->latest.time_ns;
	if (cpu->latest.holder == HOLDER_IDLE) {
		cpu->idle_end_ns = hold.time_ns;
		cpu->left_idle = NO_LINK;
	}
	hold.cpu = (uint16_t)index;
	hold.previous = cpu->hold;
	cpu->latest = hold;
	cpu->hold = journal_add(&history->holds, &hold);
	if (hold.by_switch && cpu->left_idle == NO_LINK)
		cpu->left_idle = cpu->hold;
}

static void depart(struct history *history, const struct tb_switch_data *row, bool run_was_seen)
{
	struct thread_past *past = past_of(history, row->prev);
	uint32_t state = row->prev_state;

	/* The block is this wait's, unless the switch gives another reason. */
	if (past->block.time_ns != TB_UNKNOWN && (state == past->block.state || state == TB_WAIT))
		past->left = past->block;
	else
		past->left = (struct departure){ .object = TB_UNKNOWN,
						 .ip = TB_UNKNOWN,
						 .state = state };
	if (state_is_wait(state))
		past->block = no_departure;

	past->left.time_ns = row->time_ns;
	past->left.priority = row->prev_priority;
	past->left.hold = latest_hold(history, row->cpu);
	if (!run_was_seen)
		past->turn = NO_LINK;
}

static void leave_out_boot(const struct history *history, struct turn *turn)
{
	uint64_t runnable_ns = history_runnable_ns(history, turn->ready_ns, turn->in_ns);

	turn->at_start = runnable_ns != turn->ready_ns;
	turn->ready_ns = runnable_ns;
}

static void arrive(struct history *history, const struct tb_switch_data *row)
{
	struct thread_past *past = past_of(history, row->next);
	struct cpu_past *cpu = &history->cpus.items[row->cpu];
	bool was_woken = row->readier || row->readied_in_irq;

	cpu->turn = (struct turn){
		.thread = row->next,
		.name = row->next_name,
		.previous = past->turn,
		.left = row->wait_ns == TB_UNKNOWN ? no_departure : past->left,
		.wakeup = was_woken ? past->wakeup : no_wakeup,
		.ready_ns = row->ready_ns == TB_UNKNOWN ? TB_UNKNOWN : row->time_ns - row->ready_ns,
		.in_ns = row->time_ns,
		.hold = cpu->hold,
		.cpu = row->cpu,
		.priority = row->next_priority,
	};
	leave_out_boot(history, &cpu->turn);
	past->turn = journal_add(&history->turns, &cpu->turn);
}

static void on_switch(struct history *history, const struct tb_record *record)
{
	const struct tb_switch_data *row = trace_run(history->trace, record->cpu);
	const struct tb_thread *was_running = history->cpus.items[record->cpu].running;
	bool run_was_seen = row && was_running && was_running == row->prev;

	if (!row)
		return;
	history->has_switches = true;
	if (history->start_ns == TB_UNKNOWN)
		history->start_ns = record->time_ns;
	add_hold(history, record->cpu,
		 (struct hold){ .time_ns = record->time_ns,
				.by_switch = true,
				.after_unseen_switch = was_running && !run_was_seen });
	depart(history, row, run_was_seen);
	if (row->next->id)
		arrive(history, row);
}

static void on_ready(struct history *history, const struct tb_record *record)
{
	const struct tb_thread *thread =
		tb_trace_thread(history->trace, record->cpu, record->words[0]);
	const struct tb_ready_data *wake = thread ? trace_wake(history->trace, thread) : NULL;
	const struct cpu_past *cpu = &history->cpus.items[record->cpu];
	struct thread_past *past = wake ? past_of(history, thread) : NULL;

	if (!past || past->wake_index == wake->index + 1)
		return;

	past->wake_index = wake->index + 1;
	past->wakeup = (struct wakeup){ .hold = cpu->hold,
					.irq = wake->irq,
					.ip = ip_of(record),
					.cpu = record->cpu,
					.in_irq = wake->in_irq,
					.seen = true };
	if (wake->in_irq || !wake->readier)
		return;
	past->wakeup.readier = wake->readier;
	past->wakeup.name = wake->readier_name;
	if (wake->readier == cpu->running)
		past->wakeup.turn = past_of(history, wake->readier)->turn;
}

/* Threads that no thread creates, before any switch, are those of a kernel that is booting. */
static void on_create(struct history *history, const struct tb_record *record)
{
	if (!history->has_switches && !history->gap_ns && !record->ctx &&
	    !(record->flags & (TB_RECORD_IMPLIED | TB_RECORD_NO_CTX)) &&
	    !(record->kind & TB_ENTRY_IN_IRQ))
		history->start_ns = TB_UNKNOWN;
}

static void on_priority(struct history *history, const struct tb_record *record)
{
	const struct tb_thread *thread =
		tb_trace_thread(history->trace, record->cpu, record->words[0]);
	uint32_t cpu = thread ? trace_thread_state(history->trace, thread).cpu : TB_ALL_CPUS;

	if (cpu < history->cpus.count && history->cpus.items[cpu].latest.thread == thread)
		add_hold(history, cpu, (struct hold){ .time_ns = record->time_ns });
}

static void take_lock(struct history *history, const struct tb_thread *thread,
		      const struct tb_record *record)
{
	struct ownership *lock = map_obtain(&history->locks, record->words[0], sizeof(*lock));

	if (lock)
		*lock = (struct ownership){ thread, record->time_ns, ip_of(record) };
	history->out_of_memory |= !lock;
}

/* Blocks, locks and messages. Whatever a thread gets, it no longer waits for. */
static void on_object(struct history *history, const struct tb_record *record)
{
	const struct tb_thread *thread = tb_trace_thread(history->trace, record->cpu, record->ctx);
	struct departure *block;

	if (record_type(record) == TB_EV_LOCK_RELEASE) {
		free(map_remove(&history->locks, record->words[0]));
		return;
	}
	if (!thread || (record->flags & TB_RECORD_NO_CTX) || (record->kind & TB_ENTRY_IN_IRQ))
		return;

	block = &past_of(history, thread)->block;
	if (record_type(record) == TB_EV_BLOCK)
		*block = (struct departure){ .time_ns = record->time_ns,
					     .object = record->words[0],
					     .ip = ip_of(record),
					     .state = TB_KIND_DETAIL(record->kind) };
	else if (block->object == record->words[0])
		*block = no_departure;
	if (record_type(record) == TB_EV_LOCK_ACQUIRE)
		take_lock(history, thread, record);
}

static enum tb_next verdict(const struct history *history)
{
	return history->out_of_memory || history->holds.failure.status ||
			       history->turns.failure.status
		       ? TB_STOP
		       : TB_CONTINUE;
}

static void check_age(struct history *history)
{
	uint64_t age = journal_age(&history->holds) + journal_age(&history->turns);

	if (age != history->age && history->ageing)
		history->ageing(history->user);
	history->age = age;
}

static enum tb_next on_entry(void *user, const void *event)
{
	const struct tb_record *record = event;
	uint32_t type = record_type(record);
	struct history *history = user;

	history->out_of_memory |= !keep_up(history, record->cpu);
	if (history->out_of_memory)
		return TB_STOP;
	if (!(++history->entries % JOURNAL_BLOCK_ITEMS))
		check_age(history);

	if (type == TB_EV_SWITCH)
		on_switch(history, record);
	else if (type == TB_EV_READY)
		on_ready(history, record);
	else if (type == TB_EV_IRQ_ENTER || type == TB_EV_IRQ_EXIT)
		add_hold(history, record->cpu,
			 (struct hold){ .time_ns = record->time_ns,
					.by_irq_entry = type == TB_EV_IRQ_ENTER });
	else if (type == TB_EV_THREAD_CREATE)
		on_create(history, record);
	else if (type == TB_EV_THREAD_PRIORITY)
		on_priority(history, record);
	else if (type >= TB_EV_BLOCK && type <= TB_EV_IPC_RECEIVE)
		on_object(history, record);
	return verdict(history);
}

static enum tb_next on_gap(void *user, const struct tb_gap *gap)
{
	struct hold hold = { .time_ns = gap->from_ns < gap->time_ns ? gap->from_ns : gap->time_ns };
	struct history *history = user;

	if (gap->classes & TB_CLASS_LOCK)
		map_free(&history->locks, free);
	if (gap->classes & TB_CLASS_SCHED)
		history->gap_ns = gap->until_ns == TB_UNKNOWN ? gap->time_ns : gap->until_ns;
	if ((gap->classes & TB_CLASS_SCHED) && history->start_ns == TB_UNKNOWN)
		history->start_ns = hold.time_ns;
	if (!(gap->classes & (TB_CLASS_SCHED | TB_CLASS_IRQ)))
		return TB_CONTINUE;

	for (uint32_t cpu = 0; cpu < history->cpus.count; cpu++)
		if (gap->cpu == TB_ALL_CPUS || gap->cpu == cpu)
			add_hold(history, cpu, hold);
	return verdict(history);
}

static enum tb_next ignore(void *user, const void *event)
{
	(void)user;
	(void)event;
	return TB_CONTINUE;
}

int history_attach(struct history *history, struct tb_trace *trace, struct tb_error *error)
{
	const struct tb_consumer consumer = {
		.size = sizeof(consumer), .user = history, .event = on_entry, .gap = on_gap
	};
	uint64_t max_bytes = history->max_bytes ? history->max_bytes : HISTORY_MAX_BYTES;
	/* The model joins switches with their waits only if someone has asked for that. */
	const struct tb_consumer joined = { .size = sizeof(joined), .event = ignore };
	int status = tb_trace_consume(trace, TB_STREAM_SWITCH_DATA, &joined, error);

	history->trace = trace;
	if (!journal_init(&history->holds, sizeof(struct hold), max_bytes) ||
	    !journal_init(&history->turns, sizeof(struct turn), max_bytes))
		return error_memory(error);
	return status ? status : tb_trace_consume(trace, TB_STREAM_ENTRIES, &consumer, error);
}

void history_free(struct history *history)
{
	journal_free(&history->holds);
	journal_free(&history->turns);
	map_free(&history->locks, free);
	free(history->threads.items);
	free(history->cpus.items);
}

int history_status(const struct history *history, struct tb_error *error)
{
	const struct tb_error *failure =
		history->holds.failure.status ? &history->holds.failure : &history->turns.failure;

	if (failure->status)
		return error_set(error, failure->status, "%s", failure->message);
	return history->out_of_memory ? error_memory(error) : TB_OK;
}

/* Asking */

const struct turn *history_arrival(const struct history *history, const struct tb_record *record)
{
	const struct cpu_past *cpu = &history->cpus.items[record->cpu];

	return record_type(record) == TB_EV_SWITCH && cpu->running && cpu->running->id ? &cpu->turn
										       : NULL;
}

const struct ownership *history_owner(const struct history *history, uint64_t lock)
{
	return map_get(&history->locks, lock);
}

const struct departure *history_lock_wait(struct history *history, const struct tb_thread *thread)
{
	const struct departure *left = &past_of(history, thread)->left;

	if (trace_thread_state(history->trace, thread).status != THREAD_WAITING ||
	    trace_wake(history->trace, thread) || left->state != TB_WAIT_LOCK)
		return NULL;
	return history_owner(history, left->object) ? left : NULL;
}

struct window history_cpu_window(const struct history *history, uint32_t cpu, uint64_t from_ns)
{
	return (struct window){ .from_ns = from_ns,
				.until_ns = tb_trace_info(history->trace)->last_ns,
				.hold = latest_hold(history, cpu) };
}

static struct window window_at(struct history *history, const struct tb_thread *thread,
			       uint64_t from_ns, uint32_t depth);

static struct wakeup owner_as_readier(struct history *history, const struct tb_thread *thread,
				      uint32_t depth)
{
	const struct departure *left = history_lock_wait(history, thread);
	struct wakeup wakeup = no_wakeup;
	struct window window;

	if (!left)
		return wakeup;
	wakeup.readier = history_owner(history, left->object)->owner;
	wakeup.name = wakeup.readier->name;

	past_of(history, thread)->on_chain = true;
	if (depth < MAX_CHAIN && !past_of(history, wakeup.readier)->on_chain) {
		window = window_at(history, wakeup.readier, left->time_ns, depth + 1);
		wakeup.turn = window.turn;
		wakeup.hold = window.hold;
	}
	past_of(history, thread)->on_chain = false;
	return wakeup;
}

static uint64_t add_open_turn(struct history *history, const struct tb_thread *thread,
			      uint32_t depth)
{
	const struct thread_past *past = past_of(history, thread);
	const struct thread_state state = trace_thread_state(history->trace, thread);
	const struct tb_trace_info *info = tb_trace_info(history->trace);
	bool woken = trace_wake(history->trace, thread);
	struct turn turn = { .thread = thread,
			     .name = thread->name,
			     .previous = past->turn,
			     .left = past->left,
			     .wakeup = woken ? past->wakeup : no_wakeup,
			     .in_ns = info->last_ns,
			     .cpu = info->cpus == 1 ? 0 : state.cpu,
			     .priority = thread->priority,
			     .open = true,
			     .waiting = state.status == THREAD_WAITING };

	turn.ready_ns = turn.waiting ? turn.in_ns : state.since_ns;
	leave_out_boot(history, &turn);
	turn.hold = latest_hold(history, turn.cpu);
	if (turn.left.time_ns < history->gap_ns)
		turn.left = no_departure;
	if (turn.waiting)
		turn.wakeup = owner_as_readier(history, thread, depth);
	return journal_add(&history->turns, &turn);
}

static struct window window_at(struct history *history, const struct tb_thread *thread,
			       uint64_t from_ns, uint32_t depth)
{
	struct thread_state state = trace_thread_state(history->trace, thread);
	struct window window = history_cpu_window(history, state.cpu, from_ns);

	window.thread = thread;
	if (state.status == THREAD_READY || state.status == THREAD_WAITING)
		window.turn = add_open_turn(history, thread, depth);
	else if (state.status == THREAD_RUNNING || state.status == THREAD_EXITED)
		window.turn = past_of(history, thread)->turn;
	return window;
}

struct window history_window(struct history *history, const struct tb_thread *thread,
			     uint64_t from_ns)
{
	return window_at(history, thread, from_ns, 0);
}

bool history_open_turn(struct history *history, const struct tb_thread *thread, struct turn *turn,
		       struct window *window)
{
	struct thread_state state = trace_thread_state(history->trace, thread);

	if (!thread->id || thread->index >= history->threads.count ||
	    trace_meta(history->trace)->timeless || history->start_ns == TB_UNKNOWN ||
	    (state.status != THREAD_READY && state.status != THREAD_WAITING))
		return false;
	*window = history_window(history, thread, state.since_ns);
	return journal_get(&history->turns, window->turn, turn);
}
