/* A job of a periodic thread that was not done by its deadline. The intervals judge that. */
#include "reader/analysis/check/findings.h"

static void take_job(struct findings *findings, void *state, const struct interval *job)
{
	const struct intervals *intervals = findings->intervals;
	struct history *history = findings->history;
	struct window window;

	(void)state;
	if (job->outcome != OUTCOME_FAILED || is_time_shared(history->trace, job->thread))
		return;

	/* A budget has given it a deadline, and reports the miss itself. */
	if (intervals->deadline_of &&
	    intervals->deadline_of(intervals->user, job->thread) != TB_UNKNOWN)
		return;

	window = history_window(history, job->thread, job->from_ns - job->detail.job.late_ns);
	window.until_ns = job->until_ns;
	findings_add(findings,
		     (struct finding){
			     .kind = FINDING_MISSED_PERIOD,
			     .time_ns = window.from_ns,
			     .duration_ns = window.until_ns - window.from_ns,
			     .unfinished = is_at_least(job),
			     .cpu = job->cpu,
			     .dispatch = dispatch_of(job->thread),
			     .missed = { job->detail.job.deadline_ns, job->detail.job.late_ns } },
		     &window);
}

const struct detector missed_period_detector = { .by_time_alone = true,
						 .intervals = KIND_BIT(INTERVAL_DEADLINE),
						 .take = take_job };
