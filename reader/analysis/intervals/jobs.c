/* The rule for jobs. One runs from a wake-up to the next wait that is not for a lock. */
#include <stdlib.h>

#include "reader/analysis/intervals/deadlines.h"
#include "reader/analysis/intervals/rule.h"
#include "reader/analysis/intervals/stalls.h"
#include "reader/base/must.h"

enum job_ending {
	JOB_DONE,
	JOB_UNFINISHED, /* it is over, or the trace is, before the thread could finish it */
	JOB_LOST,	/* it went on for a time that the trace does not show */
};

/* A thread's job under way, or else its last. */
struct thread_job {
	bool under_way;
	bool has_release; /* else it may have begun before `from_ns` */
	bool presumed;	  /* its release is a wake-up whose wait is not in the trace */
	bool is_new;
	bool resumed;	    /* the job before it was not seen to end, and this may be the rest */
	bool left_for_lock; /* and no slice of that wait has come */
	bool waited;	    /* the wait that ends at `until_ns` was seen */
	bool unbroken;	    /* the thread has been followed from its release up to `until_ns` */
	bool has_ended;	    /* a job of the thread has been seen to end */
	uint32_t cpu;
	uint32_t woken_on;
	uint64_t from_ns;
	uint64_t until_ns; /* how far the thread has been followed */
	uint64_t cpu_ns;
	uint64_t irq_wake_ns; /* when an interrupt last woke it, once there has been a gap */
	uint64_t period_ns;
	uint64_t gaps; /* the count of them when the thread last left a CPU */
	struct job_prelude prelude;
	struct cadence cadence;
};

struct job_state {
	struct intervals *intervals;
	ARRAY(struct thread_job) threads; /* by tb_thread.index */
	ARRAY(struct stalls) cpus;
	bool has_old_waits; /* for a lock or a reply, that began before the trace or in a gap */
	bool has_lock_waits;
	bool has_holds;
	bool hold_ended; /* by the entry being delivered */
};

static inline struct thread_job *job_of(struct job_state *state, const struct tb_thread *thread)
{
	return must(array_at(&state->threads, thread->index));
}

static inline void give(struct job_state *state, struct thread_job *job, struct interval *interval)
{
	if (intervals_want(state->intervals, INTERVAL_JOB))
		intervals_give(state->intervals, interval);
	if (intervals_want(state->intervals, INTERVAL_DEADLINE))
		cadence_add(state->intervals, &job->cadence, interval, &job->prelude);
}

static void end_job(struct job_state *state, struct thread_job *job, const struct tb_thread *thread,
		    enum job_ending ending)
{
	struct interval interval;

	set_interval(&interval, INTERVAL_JOB, thread_subject(thread), job->from_ns, job->until_ns);
	if (job->presumed && (state->has_old_waits || (state->has_lock_waits && !state->has_holds)))
		job->has_release = job->is_new = false;

	interval.thread = thread;
	interval.cpu = job->cpu;
	interval.far_cpu = job->woken_on;
	interval.cpu_ns = job->cpu_ns;
	interval.period_ns = job->period_ns;
	interval.is_new = job->is_new;
	interval.resumed = job->resumed;
	interval.open = ending == JOB_UNFINISHED;
	if (!job->has_release || ending == JOB_LOST)
		interval.most = TB_UNKNOWN;
	give(state, job, &interval);

	job->under_way = false;
	job->resumed = ending != JOB_DONE;
	job->has_ended = ending == JOB_DONE;
	job->unbroken = job->has_release && ending == JOB_DONE;
	job->waited = false;
	job->prelude.before_ns = job->until_ns - job->from_ns;
}

/* `woken_on` is the CPU of the wake-up that begins it, or TB_ALL_CPUS if none does. */
static void begin_job(struct job_state *state, struct thread_job *job, uint64_t from_ns,
		      uint64_t until_ns, uint32_t woken_on)
{
	struct intervals *intervals = state->intervals;
	bool waited = job->waited && job->until_ns == from_ns;
	bool by_irq = from_ns && job->irq_wake_ns == from_ns;

	from_ns = intervals_runnable_ns(intervals, from_ns, until_ns);

	/* A wait that is not seen may be for a lock, within a job. None precedes a boot. */
	job->has_release = woken_on != TB_ALL_CPUS && !job->resumed &&
			   (waited || !intervals->sched_gaps || by_irq);
	job->presumed =
		job->has_release && !waited && (!intervals->start_ns || intervals->sched_gaps);
	job->is_new = job->has_release || (job->has_ended && job->gaps == intervals->sched_gaps &&
					   !trace_in_gap(intervals->trace));
	job->period_ns = TB_UNKNOWN;
	job->prelude.stall_ns = 0;
	if (job->has_release && waited && job->unbroken && from_ns >= job->from_ns) {
		job->period_ns = from_ns - job->from_ns;
		if (job->prelude.wait != NO_PACING_WAIT && job->cpu < state->cpus.count)
			job->prelude.stall_ns = stalls_longest_ns(&state->cpus.items[job->cpu],
								  job->from_ns, from_ns);
	}
	if (!job->has_release || !waited)
		job->prelude.wait = NO_PACING_WAIT;

	job->under_way = true;
	job->woken_on = woken_on;
	job->from_ns = from_ns;
	job->cpu_ns = 0;
}

/* Adds a stretch to the thread's job, or begins one with it. */
static inline void extend_job(struct job_state *state, struct thread_job *job,
			      const struct tb_thread *thread, struct time_range stretch,
			      uint32_t woken_on)
{
	if (job->under_way && job->until_ns != stretch.from_ns)
		end_job(state, job, thread, JOB_LOST);
	if (!job->under_way)
		begin_job(state, job, stretch.from_ns, stretch.until_ns, woken_on);
	job->until_ns = stretch.until_ns;
}

static enum tb_next on_run(void *user, const void *slice)
{
	const struct run_slice *run = slice;
	struct job_state *state = user;
	struct intervals *intervals = state->intervals;
	struct thread_job *job;

	stalls_note_run(must(array_at(&state->cpus, run->cpu)), run);
	if (!run->thread->id)
		return TB_CONTINUE;
	job = job_of(state, run->thread);

	/* With no ready event the end of a lock wait is unknown, but the job has gone on. */
	if (job->left_for_lock && run->begin_seen && job->gaps == intervals->sched_gaps)
		job->until_ns = run->from_ns;
	extend_job(state, job, run->thread, (struct time_range){ run->from_ns, run->until_ns },
		   TB_ALL_CPUS);
	job->cpu = run->cpu;
	job->cpu_ns += cpu_clocks_own_ns(&intervals->clocks, run);
	job->gaps = intervals->sched_gaps;
	job->left_for_lock = wait_is_in_job(run->end_state) && !trace_in_gap(intervals->trace);
	state->has_lock_waits |= wait_is_in_job(run->end_state);

	if (!run->end_seen)
		end_job(state, job, run->thread, intervals->visiting ? JOB_UNFINISHED : JOB_LOST);
	else if (run->end_state == TB_EXITED ||
		 (state_is_wait(run->end_state) && !wait_is_in_job(run->end_state)))
		end_job(state, job, run->thread, JOB_DONE);
	return TB_CONTINUE;
}

/* A ready event came just before this wait. Only the thread's next run could tell if it counted. */
static void give_possible_job(struct job_state *state, struct thread_job *job,
			      const struct wait_slice *wait)
{
	struct interval interval = interval_of(INTERVAL_JOB, thread_subject(wait->thread),
					       wait->from_ns, wait->until_ns);

	interval.thread = wait->thread;
	interval.cpu = wait->cpu;
	interval.least = 0;
	interval.is_new = false;
	interval.open = true;
	job->prelude.wait = NO_PACING_WAIT;
	give(state, job, &interval);
}

static inline uint64_t hash_wait(const struct wait_slice *wait)
{
	if (!state_is_wait(wait->reason) || wait->reason == TB_WAIT_SEND ||
	    wait->reason == TB_WAIT_RECEIVE || wait->reason == TB_WAIT_REPLY)
		return NO_PACING_WAIT;
	return map_mix(wait->object, wait->reason);
}

static inline void note_wait(struct job_state *state, struct thread_job *job,
			     const struct wait_slice *wait)
{
	if (job->under_way)
		end_job(state, job, wait->thread, JOB_LOST);
	if (!wait->end_seen && trace_wake(state->intervals->trace, wait->thread))
		give_possible_job(state, job, wait);

	job->resumed = false;
	job->unbroken &= job->until_ns == wait->from_ns;
	job->waited = wait->end_seen;
	job->until_ns = wait->until_ns;
	job->prelude.wait = hash_wait(wait);
}

static enum tb_next on_wait(void *user, const void *slice)
{
	const struct wait_slice *wait = slice;
	struct job_state *state = user;
	struct thread_job *job;

	if (!wait->thread->id)
		return TB_CONTINUE;
	job = job_of(state, wait->thread);
	job->left_for_lock = false;
	if (!wait->ready && !wait_is_in_job(wait->reason)) {
		note_wait(state, job, wait);
		return TB_CONTINUE;
	}

	extend_job(state, job, wait->thread, (struct time_range){ wait->from_ns, wait->until_ns },
		   wait->ready ? wait->woken_on : TB_ALL_CPUS);
	job->cpu = wait->cpu;
	if (!wait->end_seen)
		end_job(state, job, wait->thread, JOB_UNFINISHED);
	return TB_CONTINUE;
}

static enum tb_next on_irq_slice(void *user, const void *slice)
{
	const struct irq_slice *irq = slice;
	struct job_state *state = user;

	stalls_note_irq(must(array_at(&state->cpus, irq->cpu)), irq);
	return TB_CONTINUE;
}

static enum tb_next on_upcoming(void *user, const void *event)
{
	upcoming_prefetch(event, &((struct job_state *)user)->threads);
	return TB_CONTINUE;
}

static enum tb_next on_hold(void *user, const void *slice)
{
	(void)slice;
	((struct job_state *)user)->hold_ended = true;
	return TB_CONTINUE;
}

/* A gap may hide a lock's release and leave its wake-up, but that is a thread's doing. */
static NEVER_INLINE void note_irq_wake(struct job_state *state, const struct tb_record *record)
{
	const struct tb_thread *thread =
		tb_trace_thread(state->intervals->trace, record->cpu, record_thread(record));

	if (thread)
		job_of(state, thread)->irq_wake_ns = record->time_ns;
}

/* A wait that the trace lacks ends with a reply, or with a release that ends no hold. */
static void look_for_old_waits(void *user, const struct tb_record *record)
{
	struct job_state *state = user;
	uint32_t type = record_type(record);

	if (state->intervals->sched_gaps)
		intervals_watch(state->intervals, INTERVAL_JOB);
	if (type == TB_EV_READY && (record->kind & TB_ENTRY_IN_IRQ) && state->intervals->sched_gaps)
		note_irq_wake(state, record);
	if (type != TB_EV_LOCK_ACQUIRE && type != TB_EV_LOCK_RELEASE && type != TB_EV_IPC_REPLY)
		return;
	state->has_holds |= type == TB_EV_LOCK_ACQUIRE;
	state->has_old_waits |= type != TB_EV_LOCK_ACQUIRE && !state->hold_ended;
	state->hold_ended = false;
}

static bool release(void *user, const struct tb_thread *thread)
{
	struct job_state *state = user;
	struct thread_job *job = job_of(state, thread);
	bool exited = trace_thread_state(state->intervals->trace, thread).status == THREAD_EXITED;

	if (job->under_way)
		end_job(state, job, thread, exited ? JOB_UNFINISHED : JOB_LOST);
	cadence_flush(state->intervals, &job->cadence);
	cadence_free(&job->cadence);
	*job = (struct thread_job){ 0 };
	return true;
}

static void free_state(void *user)
{
	struct job_state *state = user;

	for (size_t i = 0; i < state->threads.count; i++)
		cadence_free(&state->threads.items[i].cadence);
	free(state->threads.items);
	free(state->cpus.items);
}

/* It ends the trace for a copy of the state. */
static void visit_open(void *user)
{
	const struct job_state *state = user;
	struct job_state copy = { .intervals = state->intervals,
				  .has_old_waits = state->has_old_waits,
				  .has_lock_waits = state->has_lock_waits,
				  .has_holds = state->has_holds };
	struct tb_trace *trace = state->intervals->trace;

	for (size_t i = 0; i < state->cpus.count; i++)
		*must(array_push(&copy.cpus)) = state->cpus.items[i];
	for (size_t i = 0; i < state->threads.count; i++) {
		*must(array_push(&copy.threads)) = state->threads.items[i];
		cadence_unshare(&copy.threads.items[i].cadence);
	}

	trace_visit_open(trace, &(struct slice_handlers){ .user = &copy,
							  .run = on_run,
							  .wait = on_wait,
							  .irq = on_irq_slice });
	for (uint32_t i = 0; i < copy.threads.count; i++)
		release(&copy, trace_thread_at(trace, i));
	free_state(&copy);
}

static void carry_prelude(struct carrier *carrier, struct job_prelude *prelude)
{
	CARRIES(struct job_prelude);
	CARRY(carrier, prelude->wait, prelude->before_ns, prelude->stall_ns);
}

static void carry_cadence(struct carrier *carrier, const struct intervals *intervals,
			  struct cadence *cadence)
{
	CARRIES(struct cadence);
	CARRIES(struct pending_job);
	CARRY(carrier, cadence->period_ns, cadence->wait);
	CARRY_LENGTH(carrier, &cadence->pending);
	carry_require(carrier, cadence->pending.count < LEARNING_JOBS);
	for (size_t i = 0; i < cadence->pending.count; i++) {
		carry_interval(carrier, intervals, &cadence->pending.items[i].job);
		carry_require(carrier, cadence->pending.items[i].job.thread);
		carry_prelude(carrier, &cadence->pending.items[i].prelude);
	}
}

static void carry_job(struct carrier *carrier, const struct intervals *intervals,
		      struct thread_job *job)
{
	CARRIES(struct thread_job);
	CARRY(carrier, job->under_way, job->has_release, job->presumed, job->is_new, job->resumed);
	CARRY(carrier, job->left_for_lock, job->waited, job->unbroken, job->has_ended);
	CARRY_ANY_CPU(carrier, job->cpu);
	CARRY_ANY_CPU(carrier, job->woken_on);
	CARRY(carrier, job->from_ns, job->until_ns, job->irq_wake_ns, job->period_ns, job->gaps);
	CARRY_CLIPPED(carrier, intervals, job->cpu_ns);
	carry_prelude(carrier, &job->prelude);
	carry_cadence(carrier, intervals, &job->cadence);
}

static void carry_state(struct carrier *carrier, void *user)
{
	struct job_state *state = user;
	size_t count = carry_count(carrier, state->threads.count);

	CARRIES(struct job_state);
	CARRIES(struct stalls);
	CARRY(carrier, state->has_old_waits, state->has_lock_waits, state->has_holds,
	      state->hold_ended);
	for (; state->threads.count > count; state->threads.count--) {
		cadence_free(&state->threads.items[state->threads.count - 1].cadence);
		state->threads.items[state->threads.count - 1] = (struct thread_job){ 0 };
	}
	for (uint32_t i = 0;
	     i < count && carry_require(carrier, trace_thread_at(state->intervals->trace, i)); i++)
		carry_job(carrier, state->intervals, must(array_at(&state->threads, i)));

	CARRY_LENGTH(carrier, &state->cpus);
	for (size_t cpu = 0; cpu < state->cpus.count; cpu++) {
		struct stalls *stalls = &state->cpus.items[cpu];

		CARRY(carrier, stalls->since_ns);
		CARRY_BELOW(carrier, stalls->count, MAX_STALLS + 1);
		for (uint32_t i = 0; i < stalls->count; i++)
			carry_time_range(carrier, &stalls->longest[i]);
	}
}

const struct interval_rule job_rule = {
	.kinds = KIND_BIT(INTERVAL_JOB) | KIND_BIT(INTERVAL_DEADLINE),
	.classes = TB_CLASS_SCHED,
	.clocks = CLOCKS_RUNS,
	.state_bytes = sizeof(struct job_state),
	.entry = look_for_old_waits,
	.entry_types = { TB_EV_LOCK_ACQUIRE, TB_EV_LOCK_RELEASE, TB_EV_IPC_REPLY },
	.slices = { .run = on_run,
		    .wait = on_wait,
		    .irq = on_irq_slice,
		    .hold = on_hold,
		    .upcoming = on_upcoming },
	.visit_open = visit_open,
	.release = release,
	.free = free_state,
	.name = "jobs",
	.carry = carry_state,
};
