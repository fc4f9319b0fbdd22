/*
 * The rule for the waits for locks.
 *
 * A wait lasts from tb_block() until the thread has the lock, through spinning, preemption, sleep
 * and any number of tries. A thread that is woken and goes on to something else has timed out, or
 * its kernel logs no acquire. Its wait then ended with the wake-up.
 */
#include <stdlib.h>

#include "reader/analysis/intervals/rule.h"
#include "reader/base/must.h"
#include "reader/event/muted.h"
#include "reader/event/types.h"

/* A release is weighed against at most so many waits. The rest keep the holder that they met. */
#define MOST_WEIGHED_WAITS 256u

enum waiter_phase {
	WAITER_SPINNING,
	WAITER_ASLEEP,
	WAITER_WOKEN,
};

struct lock_waiter {
	const struct tb_thread *thread; /* which may be idle; NULL for an interrupt on `cpu` */
	const struct tb_thread *holder; /* who has held the lock for the longest part of the wait */
	uint64_t held_ns;
	uint64_t lock; /* unknown if only a switch has told of the wait */
	uint64_t from_ns;
	uint64_t shown_ns; /* until when it is known to have waited */
	uint64_t ip;
	uint64_t gaps; /* the count of them when it went to sleep */
	uint32_t cpu;
	enum waiter_phase phase;
	bool begin_seen;
};

struct lock_state {
	struct intervals *intervals;
	ARRAY(struct lock_waiter) waiters;
	ARRAY(uint32_t) places; /* by tb_thread.index: its place among the waiters, plus 1 */
	uint64_t switch_waits;	/* those that only a switch has told of */
	bool has_blocks;	/* the kernel logs them, so a wait with none has lost its own */
};

static inline struct lock_waiter *thread_waiter(const struct lock_state *state,
						const struct tb_thread *thread)
{
	uint32_t place =
		thread->index < state->places.count ? state->places.items[thread->index] : 0;

	return place ? &state->waiters.items[place - 1] : NULL;
}

static struct lock_waiter *find_waiter(const struct lock_state *state,
				       const struct tb_thread *thread, uint32_t cpu)
{
	if (thread)
		return thread_waiter(state, thread);
	for (size_t i = 0; i < state->waiters.count; i++)
		if (!state->waiters.items[i].thread && state->waiters.items[i].cpu == cpu)
			return &state->waiters.items[i];
	return NULL;
}

static void weigh_holder(struct lock_waiter *waiter, const struct hold_slice *hold,
			 uint64_t until_ns)
{
	uint64_t from_ns = later(hold->from_ns, waiter->from_ns);

	if (hold->owner && hold->owner != waiter->thread && until_ns >= from_ns &&
	    (!waiter->holder || until_ns - from_ns > waiter->held_ns)) {
		waiter->holder = hold->owner;
		waiter->held_ns = until_ns - from_ns;
	}
}

static struct lock_waiter *begin_wait(struct lock_state *state, const struct tb_thread *thread,
				      uint32_t cpu, uint64_t lock, uint64_t from_ns)
{
	const struct hold_slice *hold = trace_lock_owner(state->intervals->trace, lock);
	struct lock_waiter *waiter = must(array_push(&state->waiters));

	intervals_watch(state->intervals, INTERVAL_LOCK_WAIT);
	*waiter = (struct lock_waiter){ .thread = thread,
					.lock = lock,
					.from_ns = from_ns,
					.shown_ns = from_ns,
					.ip = TB_UNKNOWN,
					.cpu = cpu,
					.begin_seen = true };
	if (hold)
		weigh_holder(waiter, hold, from_ns);
	if (thread)
		*must(array_at(&state->places, thread->index)) = (uint32_t)state->waiters.count;
	return waiter;
}

enum wait_ending {
	WAIT_DONE,
	WAIT_OPEN,
	WAIT_LOST,
};

/* It lasted until `shown_ns`. */
static void give_wait(const struct lock_state *state, struct lock_waiter waiter,
		      enum wait_ending ending)
{
	struct intervals *intervals = state->intervals;
	const struct hold_slice *hold = trace_lock_owner(intervals->trace, waiter.lock);
	struct interval wait =
		interval_of(INTERVAL_LOCK_WAIT, object_subject(intervals, waiter.lock),
			    waiter.from_ns, later(waiter.from_ns, waiter.shown_ns));

	if (hold)
		weigh_holder(&waiter, hold, wait.until_ns);
	wait.thread = waiter.thread && waiter.thread->id ? waiter.thread : NULL;
	wait.peer = waiter.holder;
	wait.ip = waiter.ip;
	wait.cpu = waiter.cpu;
	wait.far_cpu = waiter.phase == WAITER_SPINNING ? waiter.cpu : TB_ALL_CPUS;
	wait.is_new = waiter.begin_seen;
	wait.open = ending == WAIT_OPEN;
	if (ending == WAIT_LOST || !waiter.begin_seen)
		wait.most = TB_UNKNOWN;
	intervals_give(intervals, &wait);
}

static void end_wait_for_lock(struct lock_state *state, struct lock_waiter *waiter,
			      enum wait_ending ending)
{
	const struct lock_waiter *last = &state->waiters.items[--state->waiters.count];

	give_wait(state, *waiter, ending);
	if (last->thread)
		state->places.items[last->thread->index] =
			(uint32_t)(waiter - state->waiters.items) + 1;
	if (waiter->thread)
		state->places.items[waiter->thread->index] = 0;
	*waiter = *last;
}

/* The thread has gone on without the lock. Unless it was woken, the trace does not show when. */
static void give_up(struct lock_state *state, struct lock_waiter *waiter)
{
	end_wait_for_lock(state, waiter, waiter->phase == WAITER_WOKEN ? WAIT_DONE : WAIT_LOST);
}

/*
 * The trace stops showing the thread at `until_ns`. One that was woken may no longer have waited.
 */
static void lose_sight(struct lock_state *state, struct lock_waiter *waiter, uint64_t until_ns)
{
	if (waiter->phase != WAITER_WOKEN && until_ns != TB_UNKNOWN)
		waiter->shown_ns = later(waiter->shown_ns, until_ns);
	end_wait_for_lock(state, waiter, WAIT_LOST);
}

static void on_block(struct lock_state *state, const struct tb_thread *thread,
		     struct lock_waiter *waiter, const struct tb_record *record)
{
	bool for_lock = TB_KIND_DETAIL(record->kind) == TB_WAIT_LOCK;

	state->has_blocks |= for_lock;
	if (waiter && waiter->lock == record_object(record)) {
		waiter->phase = WAITER_SPINNING;
		waiter->shown_ns = record->time_ns;
		return;
	}
	if (waiter)
		give_up(state, waiter);
	if (for_lock)
		begin_wait(state, thread, record->cpu, record_object(record), record->time_ns)->ip =
			record_ip(record);
}

/* With no tb_block(), the lock that a thread takes on waking is the one that it waited for. */
static void on_acquire(struct lock_state *state, struct lock_waiter *waiter,
		       const struct tb_record *record)
{
	if (waiter->lock == TB_UNKNOWN && waiter->begin_seen &&
	    !meta_has_muted(state->intervals->meta, TB_NAME_OBJECT))
		waiter->lock = record_object(record);
	if (waiter->lock != record_object(record))
		return;

	if (waiter->phase == WAITER_ASLEEP && waiter->gaps != state->intervals->sched_gaps) {
		end_wait_for_lock(state, waiter, WAIT_LOST);
		return;
	}
	waiter->shown_ns = record->time_ns;
	end_wait_for_lock(state, waiter, WAIT_DONE);
}

/* A hold that began before the trace has no slice, so its release names the holder. */
static void on_release(struct lock_state *state, const struct tb_thread *thread,
		       const struct tb_record *record)
{
	const struct hold_slice hold = { .owner = thread };

	for (size_t i = 0; i < state->waiters.count && i < MOST_WEIGHED_WAITS; i++) {
		struct lock_waiter *waiter = &state->waiters.items[i];

		if (waiter->lock == record_object(record) && !waiter->holder &&
		    waiter->phase != WAITER_WOKEN)
			weigh_holder(waiter, &hold, record->time_ns);
	}
}

static NEVER_INLINE void take_entry(struct lock_state *state, const struct tb_record *record)
{
	uint32_t class = event_type(record->kind)->class;
	uint32_t type = record_type(record);
	const struct tb_thread *thread;
	struct lock_waiter *waiter;

	if (!(class & ~(uint32_t)(TB_CLASS_SCHED | TB_CLASS_IRQ)))
		return;

	thread = trace_logging_thread(state->intervals->trace, record);
	waiter = find_waiter(state, thread, record->cpu);
	if (type == TB_EV_BLOCK)
		on_block(state, thread, waiter, record);
	else if (type == TB_EV_LOCK_RELEASE)
		on_release(state, thread, record);
	else if (waiter && type == TB_EV_LOCK_ACQUIRE)
		on_acquire(state, waiter, record);
	else if (waiter && waiter->phase == WAITER_WOKEN && class != TB_CLASS_FUNCTION)
		give_up(state, waiter);
}

static void on_entry(void *user, const struct tb_record *record)
{
	struct lock_state *state = user;

	if (state->waiters.count ||
	    (record_type(record) == TB_EV_BLOCK && TB_KIND_DETAIL(record->kind) == TB_WAIT_LOCK))
		take_entry(state, record);
	if (state->waiters.count)
		intervals_watch(state->intervals, INTERVAL_LOCK_WAIT);
}

/*
 * A gap may have taken the tb_block() of the first few waits, so they do not show that it has none.
 */
static bool lacks_blocks(const struct lock_state *state)
{
	return !state->has_blocks &&
	       (!state->intervals->sched_gaps ||
		state->switch_waits >= tb_trace_info(state->intervals->trace)->cpus);
}

/*
 * The switch says that the thread waits for a lock, where its tb_block() was vague or is missing.
 */
static struct lock_waiter *begin_at_switch(struct lock_state *state, const struct run_slice *run)
{
	struct thread_state now = trace_thread_state(state->intervals->trace, run->thread);
	bool blocked = now.object != TB_UNKNOWN && now.block.time_ns >= run->from_ns;
	struct lock_waiter *waiter = begin_wait(state, run->thread, run->cpu, now.object,
						blocked ? now.block.time_ns : run->until_ns);

	waiter->ip = blocked ? now.block.ip : TB_UNKNOWN;
	waiter->begin_seen =
		blocked || (run->begin_seen && now.object == TB_UNKNOWN && lacks_blocks(state));
	state->switch_waits += now.object == TB_UNKNOWN;
	return waiter;
}

static NEVER_INLINE void take_run(struct lock_state *state, struct lock_waiter *waiter,
				  const struct run_slice *run)
{
	bool sleeps = run->end_state == TB_WAIT_LOCK;

	/* No ready event woke it. */
	if (waiter && waiter->phase == WAITER_ASLEEP) {
		waiter->phase = WAITER_WOKEN;
		waiter->shown_ns = run->from_ns;
		if (waiter->gaps != state->intervals->sched_gaps || !run->begin_seen) {
			waiter->shown_ns = waiter->from_ns;
			end_wait_for_lock(state, waiter, WAIT_LOST);
			waiter = NULL;
		}
	}
	if (waiter && (run->end_state == TB_EXITED || state_is_wait(run->end_state)) &&
	    (!sleeps || waiter->phase == WAITER_WOKEN)) {
		give_up(state, waiter);
		waiter = NULL;
	}
	if (!waiter && sleeps)
		waiter = begin_at_switch(state, run);

	if (waiter && (!run->end_seen || trace_in_gap(state->intervals->trace))) {
		lose_sight(state, waiter, run->until_ns);
	} else if (sleeps) {
		waiter->phase = WAITER_ASLEEP;
		waiter->shown_ns = run->until_ns;
		waiter->gaps = state->intervals->sched_gaps;
	}
}

static enum tb_next on_run(void *user, const void *slice)
{
	const struct run_slice *run = slice;
	struct lock_waiter *waiter = thread_waiter(user, run->thread);

	if (waiter || run->end_state == TB_WAIT_LOCK)
		take_run(user, waiter, run);
	return TB_CONTINUE;
}

static enum tb_next on_wait(void *user, const void *slice)
{
	const struct wait_slice *wait = slice;
	struct lock_state *state = user;
	struct lock_waiter *waiter = thread_waiter(state, wait->thread);
	bool for_lock = !wait->ready && wait->reason == TB_WAIT_LOCK;

	/* A history gives waits that are older than the trace. */
	if (!waiter && for_lock && wait->from_ns < state->intervals->first_ns)
		waiter = begin_wait(state, wait->thread, wait->cpu, wait->object, wait->from_ns);
	if (!waiter)
		return TB_CONTINUE;

	if (!wait->end_seen) {
		lose_sight(state, waiter, wait->until_ns);
	} else if (for_lock) {
		waiter->phase = WAITER_WOKEN;
		waiter->shown_ns = wait->until_ns;
		if (waiter->lock == TB_UNKNOWN)
			waiter->lock = wait->object;
	}
	return TB_CONTINUE;
}

/* A thread that is running on another CPU is still in sight, as an interrupt there is. */
static enum tb_next on_gap(void *user, const struct tb_gap *gap)
{
	struct lock_state *state = user;
	struct tb_trace *trace = state->intervals->trace;

	for (size_t i = state->waiters.count; (gap->classes & TB_CLASS_LOCK) && i--;) {
		struct lock_waiter *waiter = &state->waiters.items[i];
		bool in_sight = waiter->thread ? trace_thread_state(trace, waiter->thread).status ==
							 THREAD_RUNNING
					       : waiter->cpu != gap->cpu;

		if (gap->cpu == TB_ALL_CPUS || !in_sight)
			lose_sight(state, waiter, gap->from_ns);
	}
	return TB_CONTINUE;
}

static enum tb_next on_hold(void *user, const void *slice)
{
	const struct hold_slice *hold = slice;
	struct lock_state *state = user;

	for (size_t i = 0; i < state->waiters.count && i < MOST_WEIGHED_WAITS; i++) {
		struct lock_waiter *waiter = &state->waiters.items[i];

		/* The wait of a thread that has been woken may turn out to have ended then. */
		if (waiter->lock == hold->lock)
			weigh_holder(waiter, hold,
				     waiter->phase == WAITER_WOKEN
					     ? earlier(hold->until_ns, waiter->shown_ns)
					     : hold->until_ns);
	}
	return TB_CONTINUE;
}

static enum tb_next on_older_wait(void *user, const void *slice)
{
	const struct wait_slice *wait = slice;
	const struct lock_state *state = user;

	if (!wait->ready && wait->reason == TB_WAIT_LOCK && !thread_waiter(state, wait->thread) &&
	    wait->from_ns < state->intervals->first_ns)
		give_wait(state,
			  (struct lock_waiter){ .thread = wait->thread,
						.lock = wait->object,
						.from_ns = wait->from_ns,
						.shown_ns = wait->until_ns,
						.ip = TB_UNKNOWN,
						.cpu = wait->cpu,
						.begin_seen = true },
			  WAIT_OPEN);
	return TB_CONTINUE;
}

static void visit_open(void *user)
{
	struct lock_state *state = user;
	struct tb_trace *trace = state->intervals->trace;

	for (size_t i = 0; i < state->waiters.count; i++) {
		struct lock_waiter waiter = state->waiters.items[i];
		enum thread_status status =
			waiter.thread ? trace_thread_state(trace, waiter.thread).status
				      : THREAD_RUNNING;

		if (waiter.phase != WAITER_WOKEN && status != THREAD_EXITED &&
		    (waiter.phase == WAITER_SPINNING || status == THREAD_WAITING))
			waiter.shown_ns = intervals_now_ns(state->intervals);
		give_wait(state, waiter, WAIT_OPEN);
	}
	trace_visit_open(trace, &(struct slice_handlers){ .user = state, .wait = on_older_wait });
}

static void pin(void *user)
{
	const struct lock_state *state = user;

	for (size_t i = 0; i < state->waiters.count; i++)
		trace_pin(state->intervals->trace, state->waiters.items[i].holder, NULL);
}

static bool release(void *user, const struct tb_thread *thread)
{
	struct lock_waiter *waiter = thread_waiter(user, thread);

	if (waiter)
		give_up(user, waiter);
	return true;
}

static void free_state(void *user)
{
	struct lock_state *state = user;

	free(state->waiters.items);
	free(state->places.items);
}

static void carry_state(struct carrier *carrier, void *user)
{
	struct lock_state *state = user;

	CARRIES(struct lock_state);
	CARRIES(struct lock_waiter);
	NOT_CARRIED(state->intervals);
	CARRY(carrier, state->switch_waits, state->has_blocks);
	for (size_t i = 0; i < state->places.count; i++)
		state->places.items[i] = 0;

	CARRY_LENGTH(carrier, &state->waiters);
	for (uint32_t i = 0; i < state->waiters.count; i++) {
		struct lock_waiter *waiter = &state->waiters.items[i];

		CARRY_THREAD(carrier, waiter->holder);
		CARRY(carrier, waiter->held_ns, waiter->lock, waiter->from_ns, waiter->shown_ns,
		      waiter->ip, waiter->gaps, waiter->begin_seen);
		CARRY_ANY_CPU(carrier, waiter->cpu);
		CARRY_BELOW(carrier, waiter->phase, WAITER_WOKEN + 1);
		if (!CARRY_THREAD(carrier, waiter->thread))
			continue;
		carry_require(carrier, !thread_waiter(state, waiter->thread));
		*must(array_at(&state->places, waiter->thread->index)) = i + 1;
	}
}

const struct interval_rule lock_wait_rule = {
	.kinds = KIND_BIT(INTERVAL_LOCK_WAIT),
	.classes = TB_CLASS_LOCK | TB_CLASS_SCHED,
	.state_bytes = sizeof(struct lock_state),
	.entry = on_entry,
	.entry_types = { TB_EV_BLOCK },
	.gap = on_gap,
	.slices = { .run = on_run, .wait = on_wait, .hold = on_hold },
	.visit_open = visit_open,
	.pin = pin,
	.release = release,
	.free = free_state,
	.name = "lock waits",
	.carry = carry_state,
};
