/* A thread's ready delays, response times, periods and share of a CPU. */
#include "reader/base/record.h"
#include "reader/model/gauges.h"

static struct sample sample_of(enum measure measure, const struct tb_thread *thread,
			       uint64_t from_ns, uint64_t until_ns)
{
	bool known = from_ns != TB_UNKNOWN;

	return (struct sample){ .measure = measure,
				.subject = { thread->index, thread->id, thread->name },
				.least_ns = known ? until_ns - from_ns : 0,
				.most_ns = known ? until_ns - from_ns : TB_UNKNOWN,
				.from_ns = known ? from_ns : until_ns,
				.until_ns = until_ns,
				.thread = thread };
}

static void give_unknown(struct gauges *gauges, enum measure measure,
			 const struct tb_thread *thread, uint64_t time_ns)
{
	struct sample sample = sample_of(measure, thread, TB_UNKNOWN, time_ns);

	judge_sample(gauges->judge, &sample);
}

/* What has no end in the trace. */
static void give_open(struct gauges *gauges, struct sample sample)
{
	sample.open = true;
	sample.cpu = tb_trace_info(trace_of(gauges))->cpus == 1
			     ? 0
			     : trace_thread_state(trace_of(gauges), sample.thread).cpu;
	if (gauges->at_end)
		gauges_leave_open(gauges, &sample);
	judge_sample(gauges->judge, &sample);
}

static struct activity *activity_of(struct gauges *gauges, const struct tb_thread *thread)
{
	struct activity *activity = array_at(&gauges->threads, thread->index);

	gauges->judge->history->out_of_memory |= !activity;
	if (activity && !activity->seen)
		*activity = (struct activity){ .seen = true,
					       .start_ns = TB_UNKNOWN,
					       .period_ns = TB_UNKNOWN };
	return activity;
}

/* Jobs */

enum job_ending {
	JOB_DONE,
	JOB_UNFINISHED, /* it is over, or the trace is, before the thread could finish it */
	JOB_LOST,	/* it went on for a time that the trace does not show */
};

static void end_job(struct gauges *gauges, struct job *job, const struct tb_thread *thread,
		    enum job_ending ending)
{
	struct sample sample;

	if (!job->under_way)
		return;
	job->under_way = false;
	sample = sample_of(MEASURE_RESPONSE, thread, job->from_ns, job->until_ns);
	sample.resumed = job->resumed;
	job->resumed = ending != JOB_DONE;
	if (!job->has_release || ending == JOB_LOST)
		sample.most_ns = TB_UNKNOWN;
	if (ending == JOB_UNFINISHED)
		give_open(gauges, sample);
	else
		judge_sample(gauges->judge, &sample);
}

/* Adds a stretch to the thread's job, or begins one with it. `woken`: a wake-up began it. */
static void extend_job(struct gauges *gauges, struct job *job, const struct tb_thread *thread,
		       uint64_t from_ns, uint64_t until_ns, bool woken)
{
	if (job->until_ns != from_ns)
		end_job(gauges, job, thread, JOB_LOST);
	if (!job->under_way)
		*job = (struct job){ .under_way = true,
				     .has_release = woken && !job->resumed,
				     .resumed = job->resumed,
				     .from_ns = history_runnable_ns(gauges->judge->history, from_ns,
								    until_ns) };
	job->until_ns = until_ns;
}

/* Slices */

static uint64_t time_in_scope(const struct gauges *gauges, uint64_t from_ns, uint64_t until_ns)
{
	from_ns = later(from_ns, gauges->judge->scope->since_ns);
	until_ns = earlier(until_ns, gauges->judge->scope->until_ns);
	return until_ns > from_ns ? until_ns - from_ns : 0;
}

/* A thread came to a CPU with no switch, and not because the trace began with it there. */
static void on_unseen_arrival(struct gauges *gauges, struct activity *activity,
			      const struct run_slice *run)
{
	const struct tb_cpu_info *cpu = tb_trace_cpu(trace_of(gauges), run->cpu);

	if (!activity->has_slices && cpu && run->from_ns <= cpu->first_ns)
		return;
	give_unknown(gauges, MEASURE_READY, run->thread, run->from_ns);
	give_unknown(gauges, MEASURE_JITTER, run->thread, run->from_ns);
	activity->start_ns = activity->period_ns = TB_UNKNOWN;
}

static enum tb_next on_run(void *user, const void *slice)
{
	const struct run_slice *run = slice;
	struct gauges *gauges = user;
	struct activity *activity = run->thread->id ? activity_of(gauges, run->thread) : NULL;
	uint64_t ns = time_in_scope(gauges, run->from_ns, run->until_ns);

	gauges->held_ns += ns;
	if (!activity)
		return TB_CONTINUE;
	if (!run->begin_seen)
		on_unseen_arrival(gauges, activity, run);
	activity->has_slices = true;
	activity->run_ns += ns;
	activity->known_ns += ns;

	extend_job(gauges, &activity->job, run->thread, run->from_ns, run->until_ns, false);
	if (!run->end_seen)
		end_job(gauges, &activity->job, run->thread,
			gauges->at_end ? JOB_UNFINISHED : JOB_LOST);
	else if (run->end_state == TB_EXITED ||
		 (state_is_wait(run->end_state) && run->end_state != TB_WAIT_LOCK))
		end_job(gauges, &activity->job, run->thread, JOB_DONE);
	return TB_CONTINUE;
}

static void give_unfinished_delay(struct gauges *gauges, const struct wait_slice *wait)
{
	struct sample sample;
	struct window window;
	struct turn turn;

	if (!history_open_turn(gauges->judge->history, wait->thread, &turn, &window))
		return;
	turn.cut = !gauges->at_end;
	turn.in_ns = later(turn.ready_ns, wait->until_ns);
	sample = sample_of(MEASURE_READY, wait->thread, turn.ready_ns, turn.in_ns);
	sample.turn = &turn;
	give_open(gauges, sample);
}

/* A ready event came just before this wait. Only the thread's next run could tell if it counted. */
static void give_possible_delay(struct gauges *gauges, const struct wait_slice *wait)
{
	struct sample sample =
		sample_of(MEASURE_READY, wait->thread, wait->from_ns, wait->until_ns);

	sample.least_ns = 0;
	give_open(gauges, sample);
	sample.measure = MEASURE_RESPONSE;
	if (wait->reason != TB_WAIT_LOCK)
		give_open(gauges, sample);
}

static enum tb_next on_wait(void *user, const void *slice)
{
	const struct wait_slice *wait = slice;
	struct gauges *gauges = user;
	struct activity *activity = wait->thread->id ? activity_of(gauges, wait->thread) : NULL;

	if (!activity)
		return TB_CONTINUE;
	activity->has_slices = true;
	activity->known_ns += time_in_scope(gauges, wait->from_ns, wait->until_ns);
	if (wait->ready && !wait->end_seen)
		give_unfinished_delay(gauges, wait);
	else if (!wait->end_seen && trace_wake(trace_of(gauges), wait->thread))
		give_possible_delay(gauges, wait);
	if (!wait->ready && wait->reason != TB_WAIT_LOCK) {
		end_job(gauges, &activity->job, wait->thread, JOB_LOST);
		activity->job.resumed = false;
		return TB_CONTINUE;
	}

	extend_job(gauges, &activity->job, wait->thread, wait->from_ns, wait->until_ns,
		   wait->ready && wait->woken_on != TB_ALL_CPUS);
	if (!wait->end_seen)
		end_job(gauges, &activity->job, wait->thread, JOB_UNFINISHED);
	return TB_CONTINUE;
}

/* Switches */

/* A period begins when the thread runs after a wait. A wait for a lock is part of its work. */
static void mark_period(struct gauges *gauges, struct activity *activity, const struct turn *turn,
			uint32_t state)
{
	struct sample sample =
		sample_of(MEASURE_JITTER, turn->thread, activity->start_ns, turn->in_ns);

	if (state == TB_UNKNOWN_STATE) {
		if (activity->start_ns != TB_UNKNOWN)
			give_unknown(gauges, MEASURE_JITTER, turn->thread, turn->in_ns);
		activity->start_ns = activity->period_ns = TB_UNKNOWN;
	} else if (state_is_wait(state) && state != TB_WAIT_LOCK) {
		sample.before_ns = activity->period_ns;
		if (activity->start_ns != TB_UNKNOWN)
			judge_sample(gauges->judge, &sample);
		activity->period_ns = sample.most_ns;
		activity->start_ns = turn->in_ns;
	}
}

static void on_arrival(struct gauges *gauges, const struct tb_switch_data *row,
		       const struct turn *turn)
{
	struct activity *activity = activity_of(gauges, turn->thread);
	struct sample delay = sample_of(MEASURE_READY, turn->thread, turn->ready_ns, turn->in_ns);

	if (!activity)
		return;
	delay.turn = turn;
	judge_sample(gauges->judge, &delay);

	/* With no ready event the end of a lock wait is unknown, but the job has gone on. */
	if (turn->ready_ns == TB_UNKNOWN && row->wait_state != TB_UNKNOWN_STATE)
		activity->job.until_ns = turn->in_ns;
	mark_period(gauges, activity, turn,
		    turn->left.state == TB_UNKNOWN_STATE ? row->wait_state : turn->left.state);
}

static enum tb_next on_entry(void *user, const void *event)
{
	const struct tb_record *record = event;
	struct gauges *gauges = user;
	struct history *history = gauges->judge->history;
	const struct tb_switch_data *row =
		record_type(record) == TB_EV_SWITCH ? trace_run(history->trace, record->cpu) : NULL;

	if (row && row->next->id)
		on_arrival(gauges, row, history_arrival(history, record));
	return TB_CONTINUE;
}

static bool is_wanted(const struct judge *judge)
{
	return judge_wants(judge, MEASURE_READY) || judge_wants(judge, MEASURE_RESPONSE) ||
	       judge_wants(judge, MEASURE_JITTER) || judge_wants(judge, MEASURE_SHARE);
}

int thread_gauges_attach(struct gauges *gauges, struct tb_error *error)
{
	const struct slice_handlers slices = { .user = gauges, .run = on_run, .wait = on_wait };
	int status;

	if (!is_wanted(gauges->judge))
		return TB_OK;
	status = trace_on_slices(trace_of(gauges), &slices, error);
	return status ? status : gauges_consume(gauges, TB_STREAM_ENTRIES, on_entry, error);
}

/* The end */

static void finish_period(struct gauges *gauges, const struct tb_thread *thread,
			  const struct activity *activity)
{
	struct tb_trace *trace = trace_of(gauges);
	struct sample sample = sample_of(MEASURE_JITTER, thread, activity->start_ns,
					 tb_trace_info(trace)->last_ns);

	sample.before_ns = activity->period_ns;
	if (activity->start_ns != TB_UNKNOWN &&
	    trace_thread_state(trace, thread).status != THREAD_EXITED)
		give_open(gauges, sample);
}

/* How long, within the scope, the CPUs that logged anything were held by something unknown. */
static uint64_t unknown_cpu_ns(const struct gauges *gauges)
{
	const struct tb_cpu_info *cpu;
	uint64_t all_ns = 0;

	for (uint32_t i = 0; (cpu = tb_trace_cpu(trace_of(gauges), i)); i++)
		all_ns += cpu->events ? judge_length_ns(gauges->judge) : 0;
	return all_ns - earlier(all_ns, gauges->held_ns);
}

/* A thread may have run whenever both its own state and a CPU's holder are unknown. */
static void finish_share(struct gauges *gauges, const struct tb_thread *thread,
			 const struct activity *activity, uint64_t unknown_ns)
{
	const struct tb_trace_info *info = tb_trace_info(trace_of(gauges));
	struct sample sample = sample_of(MEASURE_SHARE, thread, info->first_ns, info->last_ns);
	uint64_t length_ns = judge_length_ns(gauges->judge);

	sample.least_ns = activity->run_ns;
	sample.most_ns = activity->run_ns +
			 earlier(unknown_ns, length_ns - earlier(length_ns, activity->known_ns));

	/* It may have logged something, and so run, but not under the traced scheduler. */
	if (!activity->has_slices &&
	    trace_thread_state(trace_of(gauges), thread).status == THREAD_UNKNOWN)
		sample.most_ns = TB_UNKNOWN;
	judge_sample(gauges->judge, &sample);
}

void thread_gauges_finish(struct gauges *gauges)
{
	const struct tb_thread *thread;
	uint64_t unknown_ns;

	if (!is_wanted(gauges->judge))
		return;
	trace_visit_open(
		trace_of(gauges),
		&(struct slice_handlers){ .user = gauges, .run = on_run, .wait = on_wait });
	unknown_ns = unknown_cpu_ns(gauges);

	for (uint32_t i = 0; (thread = trace_thread_at(trace_of(gauges), i)); i++) {
		struct activity *activity = thread->id ? activity_of(gauges, thread) : NULL;
		bool exited = trace_thread_state(trace_of(gauges), thread).status == THREAD_EXITED;

		if (!activity)
			continue;
		end_job(gauges, &activity->job, thread, exited ? JOB_UNFINISHED : JOB_LOST);
		finish_period(gauges, thread, activity);
		finish_share(gauges, thread, activity, unknown_ns);
	}
}
