/* A job of a periodic thread that was not done by its deadline. The intervals judge that. */
#include <stdlib.h>

#include "reader/analysis/check/findings.h"
#include "reader/analysis/check/rhythm.h"
#include "reader/base/must.h"

struct overrun_watch {
	ARRAY(struct rhythm) threads; /* of the jobs whose own CPU time is over the deadline */
};

static void take_job(struct findings *findings, void *state, const struct interval *job)
{
	const struct intervals *intervals = findings->intervals;
	struct history *history = findings->history;
	struct overrun_watch *watch = state;
	struct window window;

	if (job->cpu_ns != TB_UNKNOWN)
		rhythm_add(must(array_at(&watch->threads, job->thread->index)),
			   (struct time_range){ job->from_ns, job->until_ns }, job->cpu_ns,
			   job->cpu_ns > job->detail.job.deadline_ns);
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

static bool confirm(const struct findings *findings, void *state, struct finding *finding)
{
	const struct overrun_watch *watch = state;
	uint32_t index = finding->dispatch.thread->index;

	(void)findings;
	if (index < watch->threads.count)
		finding->every = rhythm_every(&watch->threads.items[index]);
	return true;
}

static void forget(void *state, const struct tb_thread *thread)
{
	struct overrun_watch *watch = state;

	if (thread->index < watch->threads.count)
		watch->threads.items[thread->index] = (struct rhythm){ 0 };
}

static void free_watch(void *state)
{
	struct overrun_watch *watch = state;

	free(watch->threads.items);
}

const struct detector missed_period_detector = { .state_size = sizeof(struct overrun_watch),
						 .by_time_alone = true,
						 .intervals = KIND_BIT(INTERVAL_DEADLINE),
						 .take = take_job,
						 .forget = forget,
						 .confirm = confirm,
						 .free = free_watch };
