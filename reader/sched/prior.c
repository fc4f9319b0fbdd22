/*
 * The entries come first: only a thread of which they have shown no state takes one from here. So
 * no stretch of time is delivered in two slices.
 */
#include "reader/sched/prior.h"

#include "reader/base/number.h"
#include "reader/event/payload.h"
#include "reader/event/prior.h"
#include "reader/sched/locks.h"
#include "reader/sched/thread_table.h"
#include "shared/rate_mark.h"

static bool is_unseen(const struct thread *thread)
{
	return thread->public.id && thread->state.status == THREAD_UNKNOWN &&
	       thread->state.since_ns == TB_UNKNOWN;
}

/* The reader may have corrected the header's rate, but keeps only the fastest of several. */
static uint64_t last_hz(const struct meta *meta)
{
	return TB_RATE_MARK(&meta->header) ? meta->header.tsc_hz : meta->fastest_hz;
}

static void begin_off_cpu(struct scheduler *scheduler, struct thread *thread,
			  enum thread_status status, uint64_t since_ns)
{
	thread->scheduled = true;
	go_off_cpu(scheduler, thread, status, since_ns);
}

void prior_late(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record)
{
	struct thread *thread = actor(scheduler, cpu, record_thread(record));
	uint64_t ready_ns = record_late_ns(record, last_hz(scheduler->meta));

	if (thread && is_unseen(thread) && ready_ns <= record->time_ns)
		begin_off_cpu(scheduler, thread, THREAD_READY, record->time_ns - ready_ns);
}

/* Unknown if that is before the time 0, or if the TSC's rate is not known. */
static uint64_t began_ns(const struct scheduler *scheduler, const struct tb_record *record)
{
	uint64_t cycles = record_word(record, PRIOR_AGE_CYCLES);
	uint64_t hz = scheduler->meta->fastest_hz;
	uint64_t ns = record_word(record, PRIOR_AGE_NS);

	if (cycles && (!hz || cycles / hz > record->time_ns / NS_PER_S))
		return TB_UNKNOWN;
	if (cycles)
		ns = sum_or_unknown(ns, cycles / hz * NS_PER_S + cycles % hz * NS_PER_S / hz);
	return ns <= record->time_ns ? record->time_ns - ns : TB_UNKNOWN;
}

/* The trace may have the switch that began a wait, and have lost the tb_block() just before it. */
static void take_departure(struct scheduler *scheduler, struct thread *thread,
			   const struct tb_record *record, uint64_t since_ns)
{
	uint32_t tag = (uint32_t)record_word(record, PRIOR_TAG);
	uint32_t state = TB_KEPT_DETAIL(tag);

	if (is_unseen(thread)) {
		thread->state.reason = state;
		thread->state.cpu = record->cpu;
		thread->left_state = state;
		thread->left_cpu = record->cpu;
		thread->left_ns = since_ns;
		begin_off_cpu(scheduler, thread,
			      state_is_wait(state) ? THREAD_WAITING : THREAD_READY, since_ns);
	}
	if (thread->state.status != THREAD_WAITING || thread->state.object != TB_UNKNOWN ||
	    !TB_KEPT_REASON(tag) || thread->left_state != state)
		return;

	thread->state.object = record_word(record, PRIOR_OTHER);
	thread->state.block = (struct block_call){ since_ns, TB_UNKNOWN, TB_KEPT_REASON(tag) };
	thread->block_epoch = scheduler->lock_epoch;
	thread->state.reason = locks_wait_reason(scheduler, thread, state);
}

/*
 * The model has taken a ready event for a wake-up, since it did not know that the thread was ready.
 */
static void withdraw_wake(struct scheduler *scheduler, struct thread *thread, uint64_t since_ns)
{
	if (thread->state.status != THREAD_READY || thread->state.cpu != TB_ALL_CPUS ||
	    since_ns >= scheduler->first_ns)
		return;
	thread->wake.effect = TB_READY_REDUNDANT;
	finish_wake(scheduler, thread);
	lose_state(thread);
	thread->state.since_ns = TB_UNKNOWN;
}

void prior_state(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record)
{
	uint32_t kind = TB_KEPT_KIND(record_word(record, PRIOR_TAG));
	uint64_t id = record_word(record, kind == TB_KEPT_HELD ? PRIOR_OTHER : PRIOR_ID);
	uint64_t since_ns = began_ns(scheduler, record);
	struct thread *thread = since_ns == TB_UNKNOWN ? NULL : actor(scheduler, cpu, id);

	if (!thread || !(record->flags & TB_RECORD_IMPLIED))
		return;
	if (kind != TB_KEPT_HELD)
		withdraw_wake(scheduler, thread, since_ns);

	if (kind == TB_KEPT_HELD)
		locks_assume(scheduler, thread, record_word(record, PRIOR_ID), since_ns,
			     TB_KEPT_DETAIL((uint32_t)record_word(record, PRIOR_TAG)));
	else if (kind == TB_KEPT_LEFT)
		take_departure(scheduler, thread, record, since_ns);
	else if ((kind == TB_KEPT_WOKEN || kind == TB_KEPT_CREATED) && is_unseen(thread))
		begin_off_cpu(scheduler, thread,
			      kind == TB_KEPT_WOKEN ? THREAD_READY : THREAD_WAITING, since_ns);
}
