/* The table of locks. */
#include "reader/view/tables/tables.h"

/* A kernel may log waits and no acquires. */
static union cell acquisitions(struct figure_source *source)
{
	return source->has_sums ? figure_count(source) : number_cell(TB_UNKNOWN);
}

/* A lock that nobody waited for has cost no time. */
static union cell wait_total(struct figure_source *source)
{
	return source->has_sums ? figure_total(source) : number_cell(0);
}

static union cell wait_max(struct figure_source *source)
{
	return source->has_sums ? figure_max(source) : number_cell(0);
}

static union cell each_what(struct figure_source *source)
{
	return (union cell){ .text = source->kind == INTERVAL_LOCK_WAIT ? "wait" : "hold" };
}

#define WAIT INTERVAL_LOCK_WAIT
#define HOLD INTERVAL_LOCK_HOLD

static const struct figure_column columns[] = {
	{ { "object", COLUMN_ID, COLUMN_DETAIL }, figure_id, HOLD },
	{ { "name", COLUMN_TEXT, 0 }, figure_name, HOLD },
	{ { "count", COLUMN_NUMBER, 0 }, acquisitions, HOLD },
	{ { "contended", COLUMN_NUMBER, 0 }, figure_count, WAIT },
	{ { "wait_ns", COLUMN_DURATION, 0 }, wait_total, WAIT },
	{ { "wait_max_ns", COLUMN_DURATION, 0 }, wait_max, WAIT },
	{ { "waiter", COLUMN_TEXT, 0 }, figure_thread, WAIT },
	{ { "holder", COLUMN_TEXT, 0 }, figure_peer, WAIT },
	{ { "max_at_ns", COLUMN_TIME, 0 }, figure_max_at, WAIT },
	{ { "max_unfinished", COLUMN_FLAG, COLUMN_IF_ANY }, figure_max_unfinished, WAIT },
	{ { "hold_ns", COLUMN_DURATION, 0 }, figure_total, HOLD },
	{ { "hold_max_ns", COLUMN_DURATION, 0 }, figure_max, HOLD },
	{ { "hold_max_at_ns", COLUMN_TIME, 0 }, figure_max_at, HOLD },
	{ { "hold_max_unfinished", COLUMN_FLAG, COLUMN_IF_ANY }, figure_max_unfinished, HOLD },
	{ { "hold_max_by", COLUMN_TEXT, COLUMN_DETAIL }, figure_thread, HOLD },
	{ { "wait_median_ns", COLUMN_DURATION, COLUMN_DETAIL }, figure_median, WAIT },
	{ { "wait_p99_ns", COLUMN_DURATION, COLUMN_DETAIL }, figure_p99, WAIT },
	{ { "hold_median_ns", COLUMN_DURATION, COLUMN_DETAIL }, figure_median, HOLD },
	{ { "hold_p99_ns", COLUMN_DURATION, COLUMN_DETAIL }, figure_p99, HOLD },
	{ .figure = NULL },
};

static const struct figure_column each_columns[] = {
	{ { "time_ns", COLUMN_TIME, 0 }, each_time, HOLD },
	{ { "object", COLUMN_ID, COLUMN_DETAIL }, figure_id, HOLD },
	{ { "name", COLUMN_TEXT, 0 }, figure_name, HOLD },
	{ { "what", COLUMN_TEXT, 0 }, each_what, HOLD },
	{ { "thread", COLUMN_TEXT, 0 }, figure_thread, HOLD },
	{ { "cpu", COLUMN_NUMBER, COLUMN_DETAIL }, each_cpu, HOLD },
	{ { "duration_ns", COLUMN_DURATION, 0 }, each_length, HOLD },
	{ { "holder", COLUMN_TEXT, 0 }, figure_peer, HOLD },
	{ { "unfinished", COLUMN_FLAG, 0 }, each_unfinished, HOLD },
	{ { "site", COLUMN_TEXT, COLUMN_DETAIL }, figure_site, HOLD },
	{ { "location", COLUMN_TEXT, COLUMN_DETAIL }, figure_location, HOLD },
	{ .figure = NULL },
};

const struct interval_table locks_table = {
	.name = "locks",
	.noun = "wait",
	.calls = "tb_block(), tb_lock_acquire() and tb_lock_release()",
	.order = "-wait_ns,-hold_ns,name,object",
	.kinds = KIND_BIT(WAIT) | KIND_BIT(HOLD),
	.chief = WAIT,
	.columns = columns,
	.each_columns = each_columns,
};
