/* Periods and missed deadlines. docs/tables.md gives the rules. */
#include "reader/analysis/intervals/deadlines.h"

#include <stdlib.h>

#include "reader/analysis/intervals/rule.h"
#include "reader/base/must.h"
#include "reader/event/muted.h"

#define LEAST_REGULAR 4u /* periods, which must also be three quarters of all */
#define SLACK_DIVISOR 10 /* a regular period is within a tenth of the median */

static inline bool is_near(uint64_t ns, uint64_t period_ns)
{
	return later(ns, period_ns) - earlier(ns, period_ns) <= period_ns / SLACK_DIVISOR;
}

/* How late the wake-up came. A job that overran has taken the place of the next, which is not. */
static inline uint64_t lateness_ns(const struct interval *job, const struct job_prelude *prelude,
				   uint64_t period_ns)
{
	if (job->period_ns == TB_UNKNOWN || job->period_ns <= period_ns ||
	    is_near(job->period_ns, period_ns) || prelude->before_ns > period_ns)
		return 0;
	return job->period_ns - period_ns;
}

/* A stall shows that the wake-up was held up, and that the thread did not choose a longer sleep. */
static bool was_stalled(const struct intervals *intervals, const struct job_prelude *prelude,
			uint64_t late_ns, uint64_t period_ns)
{
	return prelude->stall_ns + period_ns / SLACK_DIVISOR >= late_ns &&
	       !meta_has_muted(intervals->meta, TB_NAME_IRQ);
}

/* The clocks may be off either way, so near the deadline nothing is known. */
static inline enum outcome outcome_of(const struct meta *meta, const struct interval *job,
				      uint64_t doubtful_ns)
{
	uint64_t deadline_ns = job->detail.job.deadline_ns;
	uint64_t taken_ns = job->least + job->detail.job.late_ns;
	uint64_t error_ns = meta->timeless | meta->doubt_count
				    ? time_error_ns(meta, job->from_ns - job->detail.job.late_ns,
						    job->far_cpu, job->until_ns, job->cpu)
				    : 0;

	if (deadline_ns == TB_UNKNOWN)
		return OUTCOME_UNJUDGED;
	if (taken_ns > sum_or_unknown(deadline_ns, error_ns))
		return OUTCOME_FAILED;
	return is_at_least(job) || sum_or_unknown(taken_ns + doubtful_ns, error_ns) > deadline_ns
		       ? OUTCOME_UNJUDGED
		       : OUTCOME_PLAIN;
}

static inline void judge(struct intervals *intervals, const struct cadence *cadence,
			 struct interval *job, const struct job_prelude *prelude)
{
	uint64_t period_ns = prelude->wait == cadence->wait ? cadence->period_ns : 0;
	uint64_t late_ns = period_ns ? lateness_ns(job, prelude, period_ns) : 0;
	bool stalled = late_ns && was_stalled(intervals, prelude, late_ns, period_ns);
	uint64_t given_ns = intervals->deadline_of
				    ? intervals->deadline_of(intervals->user, job->thread)
				    : TB_UNKNOWN;

	job->kind = INTERVAL_DEADLINE;
	job->subject.name = job->thread->name;
	job->detail.job.deadline_ns = given_ns == TB_UNKNOWN && period_ns ? period_ns : given_ns;
	job->detail.job.late_ns = stalled ? late_ns : 0;
	job->outcome =
		outcome_of(intervals->meta, job, stalled || given_ns != TB_UNKNOWN ? 0 : late_ns);
	intervals_give(intervals, job);
}

/* The pending job with the median period, or NULL if too few have one. */
static const struct pending_job *median_job(const struct cadence *cadence)
{
	const struct pending_job *sorted[LEARNING_JOBS];
	size_t count = 0;

	for (size_t i = 0; i < cadence->pending.count; i++) {
		const struct pending_job *next = &cadence->pending.items[i];
		size_t at = count;

		if (next->job.period_ns == TB_UNKNOWN)
			continue;
		for (count++; at && sorted[at - 1]->job.period_ns > next->job.period_ns; at--)
			sorted[at] = sorted[at - 1];
		sorted[at] = next;
	}
	return count < LEAST_REGULAR ? NULL : sorted[(count - 1) / 2];
}

/* The period after an overrun is a multiple, and so says nothing against the rest. */
static void learn(struct cadence *cadence)
{
	const struct pending_job *median = median_job(cadence);
	size_t irregular = 0;
	size_t regular = 0;

	for (size_t i = 0; median && i < cadence->pending.count; i++) {
		const struct pending_job *each = &cadence->pending.items[i];

		if (each->job.period_ns == TB_UNKNOWN)
			continue;
		if (each->prelude.wait == median->prelude.wait &&
		    is_near(each->job.period_ns, median->job.period_ns))
			regular++;
		else
			irregular += each->prelude.before_ns <= median->job.period_ns;
	}
	if (regular < LEAST_REGULAR || regular < 3 * irregular ||
	    median->prelude.wait == NO_PACING_WAIT)
		return;
	cadence->period_ns = median->job.period_ns;
	cadence->wait = median->prelude.wait;
}

void cadence_flush(struct intervals *intervals, struct cadence *cadence)
{
	if (!cadence->period_ns)
		learn(cadence);
	for (size_t i = 0; i < cadence->pending.count; i++)
		judge(intervals, cadence, &cadence->pending.items[i].job,
		      &cadence->pending.items[i].prelude);
	cadence->pending.count = 0;
}

/* Whether the job is as a thread with that period would have it. */
static inline bool keeps_pace(const struct intervals *intervals, const struct cadence *cadence,
			      const struct interval *job, const struct job_prelude *prelude)
{
	uint64_t period_ns = cadence->period_ns;
	uint64_t late_ns;

	if (job->period_ns == TB_UNKNOWN)
		return true;
	if (prelude->wait != cadence->wait)
		return false;
	if (is_near(job->period_ns, period_ns))
		return true;

	/* An overrun explains a long period, but one after another may be a slower rate. */
	if (prelude->before_ns > period_ns)
		return job->least <= period_ns;
	late_ns = lateness_ns(job, prelude, period_ns);
	return late_ns && was_stalled(intervals, prelude, late_ns, period_ns);
}

/* One job that is out of step waits for the next. A second in a row ends the period. */
void cadence_add(struct intervals *intervals, struct cadence *cadence, struct interval *job,
		 const struct job_prelude *prelude)
{
	bool in_step = cadence->period_ns && keeps_pace(intervals, cadence, job, prelude);

	if (in_step && cadence->pending.count)
		cadence_flush(intervals, cadence);
	if (in_step ||
	    (!cadence->period_ns && !cadence->pending.count && prelude->wait == NO_PACING_WAIT)) {
		judge(intervals, cadence, job, prelude);
		return;
	}

	if (cadence->pending.count)
		cadence->period_ns = 0;
	*must(array_push(&cadence->pending)) = (struct pending_job){ *job, *prelude };
	if (cadence->pending.count == LEARNING_JOBS)
		cadence_flush(intervals, cadence);
}

void cadence_unshare(struct cadence *copy)
{
	const struct cadence original = *copy;

	*copy = (struct cadence){ .period_ns = original.period_ns, .wait = original.wait };
	for (size_t i = 0; i < original.pending.count; i++)
		*must(array_push(&copy->pending)) = original.pending.items[i];
}

void cadence_free(struct cadence *cadence)
{
	free(cadence->pending.items);
}
