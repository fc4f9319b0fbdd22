/* Windows into the history, and the dispatches of threads that have not come to a CPU yet. */
#include "reader/analysis/why/history_state.h"
#include "reader/event/record.h"

const struct dispatch *history_arrival(const struct history *history,
				       const struct tb_record *record)
{
	const struct cpu_past *cpu = &history->cpus.items[record->cpu];

	return record_is_switch(record) && cpu->running && cpu->running->id ? &cpu->dispatch : NULL;
}

const struct hold_slice *history_lock_wait(struct history *history, const struct tb_thread *thread,
					   struct departure *wait)
{
	const struct thread_state state = trace_thread_state(history->trace, thread);
	bool off_cpu = state.status == THREAD_WAITING;
	const struct hold_slice *hold;

	if (state.object == TB_UNKNOWN ||
	    (off_cpu ? state.reason : state.block.reason) != TB_WAIT_LOCK ||
	    (off_cpu && trace_wake(history->trace, thread)))
		return NULL;

	*wait = (struct departure){ .time_ns = off_cpu ? state.since_ns : state.block.time_ns,
				    .object = state.object,
				    .ip = state.block.ip,
				    .state = TB_WAIT_LOCK,
				    .priority = thread->priority };
	hold = trace_lock_owner(history->trace, state.object);

	/*
	 * A running thread that blocks on a lock of its own may be taking a recursive lock again.
	 */
	return hold && hold->owner && (off_cpu || hold->owner != thread) ? hold : NULL;
}

const struct tb_thread *history_call_wait(struct history *history, const struct tb_thread *thread,
					  struct departure *wait)
{
	const struct thread_past *past = past_of(history, thread);
	struct ipc_call call;

	if (past->left.state != TB_WAIT_REPLY ||
	    trace_thread_state(history->trace, thread).status != THREAD_WAITING ||
	    trace_wake(history->trace, thread) || !trace_ipc_call(history->trace, thread, &call))
		return NULL;
	*wait = past->left;
	return call.server;
}

struct window history_cpu_window(const struct history *history, uint32_t cpu, uint64_t from_ns)
{
	return (struct window){ .from_ns = from_ns,
				.until_ns = tb_trace_info(history->trace)->last_ns,
				.occupant = latest_occupant(history, cpu) };
}

static struct window window_at(struct history *history, const struct tb_thread *thread,
			       uint64_t from_ns, uint32_t depth);

static struct wakeup owner_as_readier(struct history *history, const struct tb_thread *thread,
				      uint32_t depth)
{
	struct departure wait;
	const struct hold_slice *hold = history_lock_wait(history, thread, &wait);
	struct wakeup wakeup = no_wakeup;
	struct window window;

	wakeup.readier = hold ? hold->owner : history_call_wait(history, thread, &wait);
	if (!wakeup.readier)
		return wakeup;
	wakeup.name = wakeup.readier->name;

	past_of(history, thread)->on_chain = true;
	if (depth < MAX_CHAIN && !past_of(history, wakeup.readier)->on_chain) {
		window = window_at(history, wakeup.readier, wait.time_ns, depth + 1);
		wakeup.dispatch = window.dispatch;
		wakeup.occupant = window.occupant;
	}
	past_of(history, thread)->on_chain = false;
	return wakeup;
}

static uint64_t add_open_dispatch(struct history *history, const struct tb_thread *thread,
				  uint32_t depth)
{
	const struct thread_past *past = past_of(history, thread);
	const struct thread_state state = trace_thread_state(history->trace, thread);
	const struct tb_trace_info *info = tb_trace_info(history->trace);
	bool woken = trace_wake(history->trace, thread);
	struct dispatch dispatch = { .thread = thread,
				     .name = thread->name,
				     .previous = past->dispatch,
				     .left = past->left,
				     .wakeup = woken ? past->wakeup : no_wakeup,
				     .in_ns = info->last_ns,
				     .cpu = info->cpus == 1 ? 0 : state.cpu,
				     .priority = thread->priority,
				     .open = true,
				     .waiting = state.status == THREAD_WAITING };

	dispatch.ready_ns = dispatch.waiting ? dispatch.in_ns : state.since_ns;
	leave_out_boot(history, &dispatch);
	dispatch.occupant = latest_occupant(history, dispatch.cpu);
	if (dispatch.left.time_ns < history->gap_ns)
		dispatch.left = no_departure;
	if (dispatch.waiting && state.since_ns < info->first_ns)
		dispatch.left = (struct departure){ .time_ns = state.since_ns,
						    .occupant = NO_LINK,
						    .object = state.object,
						    .ip = TB_UNKNOWN,
						    .state = state.reason,
						    .priority = thread->priority };
	if (dispatch.waiting)
		dispatch.wakeup = owner_as_readier(history, thread, depth);
	return journal_add(&history->dispatches, &dispatch);
}

static struct window window_at(struct history *history, const struct tb_thread *thread,
			       uint64_t from_ns, uint32_t depth)
{
	struct thread_state state = trace_thread_state(history->trace, thread);
	struct window window = history_cpu_window(history, state.cpu, from_ns);

	window.thread = thread;
	if (state.status == THREAD_READY || state.status == THREAD_WAITING)
		window.dispatch = add_open_dispatch(history, thread, depth);
	else if (state.status == THREAD_RUNNING || state.status == THREAD_EXITED)
		window.dispatch = past_of(history, thread)->dispatch;
	return window;
}

struct window history_window(struct history *history, const struct tb_thread *thread,
			     uint64_t from_ns)
{
	return window_at(history, thread, from_ns, 0);
}

bool history_open_dispatch(struct history *history, const struct tb_thread *thread,
			   struct dispatch *dispatch, struct window *window)
{
	struct thread_state state = trace_thread_state(history->trace, thread);

	if (!thread->id || thread->index >= history->threads.count ||
	    trace_meta(history->trace)->timeless || history->start_ns == TB_UNKNOWN ||
	    (state.status != THREAD_READY && state.status != THREAD_WAITING))
		return false;
	*window = history_window(history, thread, state.since_ns);
	return journal_get(&history->dispatches, window->dispatch, dispatch);
}

bool history_cut_dispatch(struct history *history, const struct wait_slice *ready,
			  struct dispatch *dispatch, struct window *window)
{
	if (!ready->ready || ready->end_seen || ready->until_ns == ready->from_ns ||
	    !history_open_dispatch(history, ready->thread, dispatch, window) ||
	    dispatch->ready_ns > ready->until_ns)
		return false;
	dispatch->cut = true;
	dispatch->in_ns = window->until_ns = ready->until_ns;
	return true;
}
