/* The table of spans. */
#include "reader/view/tables/tables.h"

#define SPAN INTERVAL_SPAN

static const struct figure_column columns[] = {
	{ { "name", COLUMN_TEXT, 0 }, figure_name, SPAN },
	{ { "count", COLUMN_NUMBER, 0 }, figure_count, SPAN },
	{ { "total_ns", COLUMN_DURATION, 0 }, figure_total, SPAN },
	{ { "cpu_ns", COLUMN_DURATION, 0 }, figure_cpu_total, SPAN },
	{ { "median_ns", COLUMN_DURATION, 0 }, figure_median, SPAN },
	{ { "p99_ns", COLUMN_DURATION, 0 }, figure_p99, SPAN },
	{ { "max_ns", COLUMN_DURATION, 0 }, figure_max, SPAN },
	{ { "max_at_ns", COLUMN_TIME, 0 }, figure_max_at, SPAN },
	{ { "max_unfinished", COLUMN_FLAG, COLUMN_IF_ANY }, figure_max_unfinished, SPAN },
	{ { "max_by", COLUMN_TEXT, 0 }, figure_thread, SPAN },
	{ { "pmc1", COLUMN_NUMBER, COLUMN_IF_ANY }, figure_pmc1, SPAN },
	{ { "pmc2", COLUMN_NUMBER, COLUMN_IF_ANY }, figure_pmc2, SPAN },
	{ { "unfinished", COLUMN_NUMBER, COLUMN_DETAIL }, figure_unfinished, SPAN },
	{ { "cpu_median_ns", COLUMN_DURATION, COLUMN_DETAIL }, figure_cpu_median, SPAN },
	{ { "cpu_max_ns", COLUMN_DURATION, COLUMN_DETAIL }, figure_cpu_max, SPAN },
	{ { "id", COLUMN_ID, COLUMN_DETAIL }, figure_id, SPAN },
	{ .figure = NULL },
};

static const struct figure_column each_columns[] = {
	{ { "time_ns", COLUMN_TIME, 0 }, each_time, SPAN },
	{ { "name", COLUMN_TEXT, 0 }, figure_name, SPAN },
	{ { "thread", COLUMN_TEXT, 0 }, figure_thread, SPAN },
	{ { "duration_ns", COLUMN_DURATION, 0 }, each_length, SPAN },
	{ { "cpu_ns", COLUMN_DURATION, 0 }, each_cpu_time, SPAN },
	{ { "unfinished", COLUMN_FLAG, 0 }, each_unfinished, SPAN },
	{ { "on_cpu", COLUMN_NUMBER, COLUMN_DETAIL }, each_cpu, SPAN },
	{ { "depth", COLUMN_NUMBER, COLUMN_DETAIL }, each_depth, SPAN },
	{ { "pmc1", COLUMN_NUMBER, COLUMN_DETAIL }, each_pmc1, SPAN },
	{ { "pmc2", COLUMN_NUMBER, COLUMN_DETAIL }, each_pmc2, SPAN },
	{ .figure = NULL },
};

const struct interval_table spans_table = {
	.name = "spans",
	.noun = "span",
	.calls = "tb_span_begin() and tb_span_end()",
	.order = "-total_ns,name,id",
	.kinds = KIND_BIT(SPAN),
	.chief = SPAN,
	.columns = columns,
	.each_columns = each_columns,
};
