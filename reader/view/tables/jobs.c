/* The table of jobs. */
#include "reader/view/tables/tables.h"

/*
 * A few regular periods do not make a thread periodic, so half of its jobs must have been judged.
 */
static bool has_deadline(const struct figure_source *source)
{
	const struct intervals *intervals = source->intervals;
	const struct interval_sums *sums = source->sums;

	if (sums->thread && intervals->deadline_of &&
	    intervals->deadline_of(intervals->user, sums->thread) != TB_UNKNOWN)
		return !intervals->meta->timeless;
	return sums->outcomes[OUTCOME_PLAIN] + sums->outcomes[OUTCOME_FAILED] &&
	       2 * sums->outcomes[OUTCOME_UNJUDGED] <= sums->count;
}

static union cell missed(struct figure_source *source)
{
	return has_deadline(source) ? figure_failed(source) : number_cell(TB_UNKNOWN);
}

static union cell deadline(struct figure_source *source)
{
	uint64_t ns = source->sums->detail.deadline_ns;

	return number_cell(ns && has_deadline(source) ? ns : TB_UNKNOWN);
}

static union cell each_deadline(struct figure_source *source)
{
	return number_cell(source->interval->detail.job.deadline_ns);
}

static union cell each_held_up(struct figure_source *source)
{
	uint64_t ns = source->interval->detail.job.late_ns;

	return number_cell(ns ? ns : TB_UNKNOWN);
}

static union cell each_missed(struct figure_source *source)
{
	enum outcome outcome = source->interval->outcome;

	return number_cell(outcome == OUTCOME_UNJUDGED ? TB_UNKNOWN : outcome == OUTCOME_FAILED);
}

#define JOB INTERVAL_DEADLINE

static const struct figure_column columns[] = {
	{ { "thread", COLUMN_ID, COLUMN_DETAIL }, figure_id, JOB },
	{ { "name", COLUMN_TEXT, 0 }, figure_name, JOB },
	{ { "count", COLUMN_NUMBER, 0 }, figure_count, JOB },
	{ { "period_min_ns", COLUMN_DURATION, 0 }, figure_period_min, JOB },
	{ { "period_median_ns", COLUMN_DURATION, 0 }, figure_period_median, JOB },
	{ { "period_max_ns", COLUMN_DURATION, 0 }, figure_period_max, JOB },
	{ { "exec_median_ns", COLUMN_DURATION, 0 }, figure_cpu_median, JOB },
	{ { "exec_max_ns", COLUMN_DURATION, 0 }, figure_cpu_max, JOB },
	{ { "response_median_ns", COLUMN_DURATION, 0 }, figure_median, JOB },
	{ { "response_p99_ns", COLUMN_DURATION, 0 }, figure_p99, JOB },
	{ { "response_max_ns", COLUMN_DURATION, 0 }, figure_max, JOB },
	{ { "missed", COLUMN_NUMBER, 0 }, missed, JOB },
	{ { "max_at_ns", COLUMN_TIME, 0 }, figure_max_at, JOB },
	{ { "max_unfinished", COLUMN_FLAG, COLUMN_IF_ANY }, figure_max_unfinished, JOB },
	{ { "deadline_ns", COLUMN_DURATION, COLUMN_DETAIL }, deadline, JOB },
	{ { "unjudged", COLUMN_NUMBER, COLUMN_DETAIL }, figure_unjudged, JOB },
	{ { "unfinished", COLUMN_NUMBER, COLUMN_DETAIL }, figure_unfinished, JOB },
	{ { "exec_total_ns", COLUMN_DURATION, COLUMN_DETAIL }, figure_cpu_total, JOB },
	{ .figure = NULL },
};

static const struct figure_column each_columns[] = {
	{ { "time_ns", COLUMN_TIME, 0 }, each_time, JOB },
	{ { "thread", COLUMN_ID, COLUMN_DETAIL }, figure_id, JOB },
	{ { "name", COLUMN_TEXT, 0 }, figure_name, JOB },
	{ { "cpu", COLUMN_NUMBER, COLUMN_DETAIL }, each_cpu, JOB },
	{ { "period_ns", COLUMN_DURATION, 0 }, each_period, JOB },
	{ { "exec_ns", COLUMN_DURATION, 0 }, each_cpu_time, JOB },
	{ { "response_ns", COLUMN_DURATION, 0 }, each_length, JOB },
	{ { "held_up_ns", COLUMN_DURATION, 0 }, each_held_up, JOB },
	{ { "deadline_ns", COLUMN_DURATION, 0 }, each_deadline, JOB },
	{ { "missed", COLUMN_FLAG, 0 }, each_missed, JOB },
	{ { "unfinished", COLUMN_FLAG, 0 }, each_unfinished, JOB },
	{ { "at_ns", COLUMN_TIME, COLUMN_DETAIL }, each_at, JOB },
	{ .figure = NULL },
};

const struct interval_table jobs_table = {
	.name = "jobs",
	.noun = "job",
	.calls = "tb_switch() and tb_ready()",
	.order = "-missed,-response_max_ns,name,thread",
	.kinds = KIND_BIT(JOB),
	.chief = JOB,
	.columns = columns,
	.each_columns = each_columns,
};
