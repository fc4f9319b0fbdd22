/* The rule for a thread's ready delays, and for its periods from one run to the next. */
#include <stdlib.h>

#include "reader/analysis/intervals/rule.h"
#include "reader/analysis/why/history.h"
#include "reader/base/must.h"

struct delayed_thread {
	bool seen;
	bool has_slices;
	uint64_t start_ns;    /* of its latest period, or unknown */
	uint64_t period_ns;   /* the length of the one before, or unknown */
	uint64_t followed_ns; /* how far its slices reach from `start_ns`, with no hole */
	uint64_t gaps;	      /* the count of them at `start_ns` */
};

struct delay_state {
	struct intervals *intervals;
	ARRAY(struct delayed_thread) threads; /* by tb_thread.index */
};

static inline struct delayed_thread *delayed(struct delay_state *state,
					     const struct tb_thread *thread)
{
	struct delayed_thread *its = must(array_at(&state->threads, thread->index));

	if (!its->seen)
		*its = (struct delayed_thread){ .seen = true,
						.start_ns = TB_UNKNOWN,
						.period_ns = TB_UNKNOWN };
	return its;
}

/* `from_ns` may be unknown. */
static ALWAYS_INLINE void set_of_thread(struct interval *interval, enum interval_kind kind,
					const struct tb_thread *thread, uint64_t from_ns,
					uint64_t until_ns)
{
	bool known = from_ns != TB_UNKNOWN;

	set_interval(interval, kind, thread_subject(thread), known ? from_ns : until_ns, until_ns);
	interval->thread = thread;
	interval->is_new = known;
	if (!known)
		interval->most = TB_UNKNOWN;
}

static void give_unknown(struct delay_state *state, enum interval_kind kind,
			 const struct tb_thread *thread, uint64_t time_ns)
{
	struct interval interval;

	set_of_thread(&interval, kind, thread, TB_UNKNOWN, time_ns);
	intervals_give(state->intervals, &interval);
}

static void follow(struct delayed_thread *its, uint64_t from_ns, uint64_t until_ns)
{
	its->has_slices = true;
	if (from_ns == its->followed_ns)
		its->followed_ns = until_ns;
}

/* A thread came to a CPU with no switch, and not because the trace began with it there. */
static NEVER_INLINE void note_unseen_arrival(struct delay_state *state, struct delayed_thread *its,
					     const struct run_slice *run)
{
	const struct tb_cpu_info *cpu = tb_trace_cpu(state->intervals->trace, run->cpu);

	if (!its->has_slices && cpu && run->from_ns <= cpu->first_ns)
		return;
	give_unknown(state, INTERVAL_READY, run->thread, run->from_ns);
	give_unknown(state, INTERVAL_PERIOD, run->thread, run->from_ns);
	its->start_ns = its->period_ns = TB_UNKNOWN;
}

static enum tb_next on_run(void *user, const void *slice)
{
	const struct run_slice *run = slice;
	struct delayed_thread *its = run->thread->id ? delayed(user, run->thread) : NULL;

	if (its && !run->begin_seen)
		note_unseen_arrival(user, its, run);
	if (its)
		follow(its, run->from_ns, run->until_ns);
	return TB_CONTINUE;
}

static NEVER_INLINE void give_unfinished_delay(struct intervals *intervals,
					       const struct wait_slice *wait)
{
	const struct thread_state now = trace_thread_state(intervals->trace, wait->thread);
	uint64_t now_ns = intervals_now_ns(intervals);
	uint64_t from_ns = intervals_runnable_ns(
		intervals, now.status == THREAD_WAITING ? now_ns : now.since_ns, now_ns);
	struct interval delay;
	struct dispatch dispatch;
	struct window window;

	set_of_thread(&delay, INTERVAL_READY, wait->thread, from_ns,
		      later(from_ns, wait->until_ns));
	if (intervals->meta->timeless || intervals->start_ns == TB_UNKNOWN ||
	    (now.status != THREAD_READY && now.status != THREAD_WAITING))
		return;
	if (intervals->history &&
	    history_open_dispatch(intervals->history, wait->thread, &dispatch, &window)) {
		dispatch.cut = !intervals->visiting;
		dispatch.in_ns = delay.until_ns;
		delay.detail.dispatch = &dispatch;
	}
	delay.open = true;
	intervals_give(intervals, &delay);
}

/* A ready event came just before this wait. Only the thread's next run could tell if it counted. */
static NEVER_INLINE void give_possible_delay(struct delay_state *state,
					     const struct wait_slice *wait)
{
	struct interval delay;

	set_of_thread(&delay, INTERVAL_READY, wait->thread, wait->from_ns, wait->until_ns);
	delay.least = 0;
	delay.is_new = false;
	delay.open = true;
	intervals_give(state->intervals, &delay);
}

static enum tb_next on_wait(void *user, const void *slice)
{
	const struct wait_slice *wait = slice;
	struct delay_state *state = user;

	if (!wait->thread->id)
		return TB_CONTINUE;
	follow(delayed(state, wait->thread), wait->from_ns, wait->until_ns);
	if (wait->ready && !wait->end_seen)
		give_unfinished_delay(state->intervals, wait);
	else if (!wait->end_seen && trace_wake(state->intervals->trace, wait->thread))
		give_possible_delay(state, wait);
	return TB_CONTINUE;
}

/* A period begins when the thread runs after a wait. A wait for a lock is part of its work. */
static void mark_period(struct delay_state *state, const struct dispatch *dispatch, uint32_t left)
{
	struct delayed_thread *its = delayed(state, dispatch->thread);
	struct interval period;

	if (left == TB_UNKNOWN_STATE || left == TB_STATE_NOT_LOGGED) {
		if (its->start_ns != TB_UNKNOWN)
			give_unknown(state, INTERVAL_PERIOD, dispatch->thread, dispatch->in_ns);
		its->start_ns = its->period_ns = TB_UNKNOWN;
	} else if (state_is_wait(left) && !wait_is_in_job(left)) {
		set_of_thread(&period, INTERVAL_PERIOD, dispatch->thread, its->start_ns,
			      dispatch->in_ns);
		period.period_ns = its->period_ns;
		if (its->start_ns != TB_UNKNOWN)
			intervals_give(state->intervals, &period);
		its->period_ns = period.most;
		its->start_ns = its->followed_ns = dispatch->in_ns;
		its->gaps = state->intervals->sched_gaps;
	}
}

static void on_switch(void *user, const struct tb_record *record)
{
	struct delay_state *state = user;
	struct intervals *intervals = state->intervals;
	const struct tb_switch_data *row =
		record_is_switch(record) ? trace_run(intervals->trace, record->cpu) : NULL;
	const struct dispatch *dispatch;
	struct interval delay;
	uint64_t ready_ns;

	if (!row || !row->next->id)
		return;
	dispatch = intervals->history ? history_arrival(intervals->history, record) : NULL;
	ready_ns = row->ready_ns == TB_UNKNOWN ? TB_UNKNOWN : row->time_ns - row->ready_ns;
	set_of_thread(&delay, INTERVAL_READY, row->next,
		      intervals_runnable_ns(intervals, ready_ns, row->time_ns), row->time_ns);
	delay.detail.dispatch = dispatch;
	intervals_give(intervals, &delay);
	if (dispatch && intervals_want(intervals, INTERVAL_PERIOD))
		mark_period(state, dispatch,
			    dispatch->left.state == TB_UNKNOWN_STATE ? row->wait_state
								     : dispatch->left.state);
}

static int attach(void *user, struct tb_error *error)
{
	(void)error;
	trace_join_switches(((struct delay_state *)user)->intervals->trace);
	return TB_OK;
}

static void give_open_period(struct delay_state *state, const struct tb_thread *thread)
{
	struct intervals *intervals = state->intervals;
	const struct delayed_thread *its = delayed(state, thread);
	enum thread_status status = trace_thread_state(intervals->trace, thread).status;
	struct interval period;

	if (its->start_ns == TB_UNKNOWN || status == THREAD_EXITED)
		return;
	set_of_thread(&period, INTERVAL_PERIOD, thread, its->start_ns, intervals_now_ns(intervals));

	/* The next period may have begun in a gap. */
	if (intervals->sched_gaps &&
	    (its->gaps != intervals->sched_gaps || status == THREAD_UNKNOWN))
		period.least = its->followed_ns - its->start_ns;
	period.period_ns = its->period_ns;
	period.open = true;
	intervals_give(intervals, &period);
}

static void visit_open(void *user)
{
	const struct delay_state *state = user;
	struct delay_state copy = { .intervals = state->intervals };
	struct tb_trace *trace = state->intervals->trace;

	for (size_t i = 0; i < state->threads.count; i++)
		*must(array_push(&copy.threads)) = state->threads.items[i];
	trace_visit_open(trace,
			 &(struct slice_handlers){ .user = &copy, .run = on_run, .wait = on_wait });
	for (uint32_t i = 0; i < copy.threads.count; i++)
		if (copy.threads.items[i].seen)
			give_open_period(&copy, trace_thread_at(trace, i));
	free(copy.threads.items);
}

static bool release(void *user, const struct tb_thread *thread)
{
	give_open_period(user, thread);
	delayed(user, thread)->seen = false;
	return true;
}

static void free_state(void *user)
{
	free(((struct delay_state *)user)->threads.items);
}

const struct interval_rule delay_rule = {
	.kinds = KIND_BIT(INTERVAL_READY) | KIND_BIT(INTERVAL_PERIOD),
	.classes = TB_CLASS_SCHED,
	.state_bytes = sizeof(struct delay_state),
	.attach = attach,
	.entry = on_switch,
	.entry_types = { TB_EV_SWITCH, TB_EV_HANDOFF },
	.slices = { .run = on_run, .wait = on_wait },
	.visit_open = visit_open,
	.release = release,
	.free = free_state,
};
