/* A thread's ready delays, response times, periods and share of a CPU. */
#include "reader/analysis/check/metrics.h"
#include "reader/base/must.h"
#include "reader/event/record.h"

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

static void give_unknown(struct metrics *metrics, enum measure measure,
			 const struct tb_thread *thread, uint64_t time_ns)
{
	struct sample sample = sample_of(measure, thread, TB_UNKNOWN, time_ns);

	checker_sample(metrics->checker, &sample);
}

/* Makes a sample of an interval that has no end in the trace. */
static void give_open(struct metrics *metrics, struct sample sample)
{
	sample.open = true;
	checker_sample(metrics->checker, &sample);
}

static struct activity *activity_of(struct metrics *metrics, const struct tb_thread *thread)
{
	struct activity *activity = must(array_at(&metrics->threads, thread->index));

	if (!activity->seen)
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

static void end_job(struct metrics *metrics, struct job *job, const struct tb_thread *thread,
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
		give_open(metrics, sample);
	else
		checker_sample(metrics->checker, &sample);
}

/* Adds a stretch to the thread's job, or begins one with it. `woken`: a wake-up began it. */
static void extend_job(struct metrics *metrics, struct job *job, const struct tb_thread *thread,
		       uint64_t from_ns, uint64_t until_ns, bool woken)
{
	if (job->until_ns != from_ns)
		end_job(metrics, job, thread, JOB_LOST);
	if (!job->under_way)
		*job = (struct job){ .under_way = true,
				     .has_release = woken && !job->resumed,
				     .resumed = job->resumed,
				     .from_ns = history_runnable_ns(metrics->checker->history,
								    from_ns, until_ns) };
	job->until_ns = until_ns;
}

/* Slices */

static uint64_t time_in_scope(const struct metrics *metrics, uint64_t from_ns, uint64_t until_ns)
{
	from_ns = later(from_ns, metrics->checker->scope->since_ns);
	until_ns = earlier(until_ns, metrics->checker->scope->until_ns);
	return until_ns > from_ns ? until_ns - from_ns : 0;
}

static void follow(struct activity *activity, uint64_t from_ns, uint64_t until_ns)
{
	activity->has_slices = true;
	if (from_ns == activity->followed_ns)
		activity->followed_ns = until_ns;
}

/* A thread came to a CPU with no switch, and not because the trace began with it there. */
static void on_unseen_arrival(struct metrics *metrics, struct activity *activity,
			      const struct run_slice *run)
{
	const struct tb_cpu_info *cpu = tb_trace_cpu(trace_of(metrics), run->cpu);

	if (!activity->has_slices && cpu && run->from_ns <= cpu->first_ns)
		return;
	give_unknown(metrics, MEASURE_READY, run->thread, run->from_ns);
	give_unknown(metrics, MEASURE_JITTER, run->thread, run->from_ns);
	activity->start_ns = activity->period_ns = TB_UNKNOWN;
}

static enum tb_next on_run(void *user, const void *slice)
{
	const struct run_slice *run = slice;
	struct metrics *metrics = user;
	struct activity *activity = run->thread->id ? activity_of(metrics, run->thread) : NULL;
	uint64_t ns = time_in_scope(metrics, run->from_ns, run->until_ns);

	metrics->held_ns += ns;
	if (!activity)
		return TB_CONTINUE;
	if (!run->begin_seen)
		on_unseen_arrival(metrics, activity, run);
	follow(activity, run->from_ns, run->until_ns);
	activity->run_ns += ns;
	activity->known_ns += ns;

	extend_job(metrics, &activity->job, run->thread, run->from_ns, run->until_ns, false);
	if (!run->end_seen)
		end_job(metrics, &activity->job, run->thread,
			metrics->at_end ? JOB_UNFINISHED : JOB_LOST);
	else if (run->end_state == TB_EXITED ||
		 (state_is_wait(run->end_state) && run->end_state != TB_WAIT_LOCK))
		end_job(metrics, &activity->job, run->thread, JOB_DONE);
	return TB_CONTINUE;
}

static void give_unfinished_delay(struct metrics *metrics, const struct wait_slice *wait)
{
	struct sample sample;
	struct window window;
	struct dispatch dispatch;

	if (!history_open_dispatch(metrics->checker->history, wait->thread, &dispatch, &window))
		return;
	dispatch.cut = !metrics->at_end;
	dispatch.in_ns = later(dispatch.ready_ns, wait->until_ns);
	sample = sample_of(MEASURE_READY, wait->thread, dispatch.ready_ns, dispatch.in_ns);
	sample.dispatch = &dispatch;
	give_open(metrics, sample);
}

/* A ready event came just before this wait. Only the thread's next run could tell if it counted. */
static void give_possible_delay(struct metrics *metrics, const struct wait_slice *wait)
{
	struct sample sample =
		sample_of(MEASURE_READY, wait->thread, wait->from_ns, wait->until_ns);

	sample.least_ns = 0;
	give_open(metrics, sample);
	sample.measure = MEASURE_RESPONSE;
	if (wait->reason != TB_WAIT_LOCK)
		give_open(metrics, sample);
}

static enum tb_next on_wait(void *user, const void *slice)
{
	const struct wait_slice *wait = slice;
	struct metrics *metrics = user;
	struct activity *activity = wait->thread->id ? activity_of(metrics, wait->thread) : NULL;

	if (!activity)
		return TB_CONTINUE;
	follow(activity, wait->from_ns, wait->until_ns);
	activity->known_ns += time_in_scope(metrics, wait->from_ns, wait->until_ns);
	if (wait->ready && !wait->end_seen)
		give_unfinished_delay(metrics, wait);
	else if (!wait->end_seen && trace_wake(trace_of(metrics), wait->thread))
		give_possible_delay(metrics, wait);
	if (!wait->ready && wait->reason != TB_WAIT_LOCK) {
		end_job(metrics, &activity->job, wait->thread, JOB_LOST);
		activity->job.resumed = false;
		return TB_CONTINUE;
	}

	extend_job(metrics, &activity->job, wait->thread, wait->from_ns, wait->until_ns,
		   wait->ready && wait->woken_on != TB_ALL_CPUS);
	if (!wait->end_seen)
		end_job(metrics, &activity->job, wait->thread, JOB_UNFINISHED);
	return TB_CONTINUE;
}

/* Switches */

/* A period begins when the thread runs after a wait. A wait for a lock is part of its work. */
static void mark_period(struct metrics *metrics, struct activity *activity,
			const struct dispatch *dispatch, uint32_t state)
{
	struct sample sample =
		sample_of(MEASURE_JITTER, dispatch->thread, activity->start_ns, dispatch->in_ns);

	if (state == TB_UNKNOWN_STATE) {
		if (activity->start_ns != TB_UNKNOWN)
			give_unknown(metrics, MEASURE_JITTER, dispatch->thread, dispatch->in_ns);
		activity->start_ns = activity->period_ns = TB_UNKNOWN;
	} else if (state_is_wait(state) && state != TB_WAIT_LOCK) {
		sample.before_ns = activity->period_ns;
		if (activity->start_ns != TB_UNKNOWN)
			checker_sample(metrics->checker, &sample);
		activity->period_ns = sample.most_ns;
		activity->start_ns = activity->followed_ns = dispatch->in_ns;
		activity->gaps = metrics->gaps;
	}
}

static void on_arrival(struct metrics *metrics, const struct tb_switch_data *row,
		       const struct dispatch *dispatch)
{
	struct activity *activity = activity_of(metrics, dispatch->thread);
	struct sample delay =
		sample_of(MEASURE_READY, dispatch->thread, dispatch->ready_ns, dispatch->in_ns);

	if (!activity)
		return;
	delay.dispatch = dispatch;
	checker_sample(metrics->checker, &delay);

	/* With no ready event the end of a lock wait is unknown, but the job has gone on. */
	if (dispatch->ready_ns == TB_UNKNOWN && row->wait_state != TB_UNKNOWN_STATE)
		activity->job.until_ns = dispatch->in_ns;
	mark_period(metrics, activity, dispatch,
		    dispatch->left.state == TB_UNKNOWN_STATE ? row->wait_state
							     : dispatch->left.state);
}

static enum tb_next on_entry(void *user, const void *event)
{
	const struct tb_record *record = event;
	struct metrics *metrics = user;
	struct history *history = metrics->checker->history;
	const struct tb_switch_data *row =
		record_is_switch(record) ? trace_run(history->trace, record->cpu) : NULL;

	if (row && row->next->id)
		on_arrival(metrics, row, history_arrival(history, record));
	return TB_CONTINUE;
}

static bool is_wanted(const struct checker *checker)
{
	return checker_wants(checker, MEASURE_READY) || checker_wants(checker, MEASURE_RESPONSE) ||
	       checker_wants(checker, MEASURE_JITTER) || checker_wants(checker, MEASURE_SHARE);
}

int thread_metrics_attach(struct metrics *metrics, struct tb_error *error)
{
	const struct slice_handlers slices = { .user = metrics, .run = on_run, .wait = on_wait };
	int status;

	if (!is_wanted(metrics->checker))
		return TB_OK;
	status = trace_on_slices(trace_of(metrics), &slices, error);
	return status ? status : metrics_consume(metrics, TB_STREAM_ENTRIES, on_entry, error);
}

/* The end */

static void finish_period(struct metrics *metrics, const struct tb_thread *thread,
			  const struct activity *activity)
{
	struct tb_trace *trace = trace_of(metrics);
	struct sample sample = sample_of(MEASURE_JITTER, thread, activity->start_ns,
					 tb_trace_info(trace)->last_ns);
	enum thread_status status = trace_thread_state(trace, thread).status;

	if (activity->start_ns == TB_UNKNOWN || status == THREAD_EXITED)
		return;

	/* The next period may have begun in a gap. */
	if (metrics->gaps && (activity->gaps != metrics->gaps || status == THREAD_UNKNOWN))
		sample.least_ns = activity->followed_ns - activity->start_ns;
	sample.before_ns = activity->period_ns;
	give_open(metrics, sample);
}

/* How long, within the scope, the CPUs that logged anything were held by something unknown. */
static uint64_t unknown_cpu_ns(const struct metrics *metrics)
{
	const struct tb_cpu_info *cpu;
	uint64_t all_ns = 0;

	for (uint32_t i = 0; (cpu = tb_trace_cpu(trace_of(metrics), i)); i++)
		all_ns += cpu->events ? checker_length_ns(metrics->checker) : 0;
	return all_ns - earlier(all_ns, metrics->held_ns);
}

/* A thread may have run whenever both its own state and a CPU's holder are unknown. */
static void finish_share(struct metrics *metrics, const struct tb_thread *thread,
			 const struct activity *activity, uint64_t unknown_ns)
{
	const struct tb_trace_info *info = tb_trace_info(trace_of(metrics));
	struct sample sample = sample_of(MEASURE_SHARE, thread, info->first_ns, info->last_ns);
	uint64_t length_ns = checker_length_ns(metrics->checker);

	sample.least_ns = activity->run_ns;
	sample.most_ns = activity->run_ns +
			 earlier(unknown_ns, length_ns - earlier(length_ns, activity->known_ns));

	/* It may have logged something, and so run, but not under the traced scheduler. */
	if (!activity->has_slices &&
	    trace_thread_state(trace_of(metrics), thread).status == THREAD_UNKNOWN)
		sample.most_ns = TB_UNKNOWN;
	checker_sample(metrics->checker, &sample);
}

static void finish_thread(struct metrics *metrics, const struct tb_thread *thread,
			  struct activity *activity, uint64_t unknown_ns)
{
	bool exited = trace_thread_state(trace_of(metrics), thread).status == THREAD_EXITED;

	end_job(metrics, &activity->job, thread, exited ? JOB_UNFINISHED : JOB_LOST);
	finish_period(metrics, thread, activity);
	finish_share(metrics, thread, activity, unknown_ns);
	activity->retired = true;
}

bool thread_metrics_retire(struct metrics *metrics, const struct tb_thread *thread)
{
	struct activity *activity =
		is_wanted(metrics->checker) ? activity_of(metrics, thread) : NULL;

	if (!activity || activity->retired)
		return true;
	if (!checker_allows_share(metrics->checker, activity->run_ns))
		return false;

	/* Time that is unknown comes with a gap or a broken hook, and either is reported. */
	finish_thread(metrics, thread, activity, 0);
	return true;
}

void thread_metrics_finish(struct metrics *metrics)
{
	const struct tb_thread *thread;
	uint64_t unknown_ns;

	if (!is_wanted(metrics->checker))
		return;
	trace_visit_open(
		trace_of(metrics),
		&(struct slice_handlers){ .user = metrics, .run = on_run, .wait = on_wait });
	unknown_ns = unknown_cpu_ns(metrics);

	for (uint32_t i = 0; (thread = trace_thread_at(trace_of(metrics), i)); i++) {
		bool is_real = thread->id && thread->id != TB_UNKNOWN;
		struct activity *activity = is_real ? activity_of(metrics, thread) : NULL;

		if (activity && !activity->retired)
			finish_thread(metrics, thread, activity, unknown_ns);
	}
}
