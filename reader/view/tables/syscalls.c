/* The tables of system calls and of faults. */
#include "reader/view/tables/tables.h"

static union cell off_cpu_total(struct figure_source *source)
{
	return number_cell(sum_value(source->sums->detail.off_cpu_ns));
}

static union cell each_off_cpu(struct figure_source *source)
{
	return number_cell(off_cpu_ns(source->interval));
}

static union cell each_result(struct figure_source *source)
{
	const struct interval *call = source->interval;

	return call->detail.kernel.has_result && !call->open
		       ? (union cell){ .integer = call->detail.kernel.result }
		       : unknown_cell(COLUMN_SIGNED);
}

static union cell each_fault_address(struct figure_source *source)
{
	return number_cell(source->interval->detail.kernel.address);
}

#define TIME_COLUMNS(kind)                                                                         \
	{ { "cpu_ns", COLUMN_DURATION, 0 }, figure_cpu_total, kind },                              \
		{ { "off_cpu_ns", COLUMN_DURATION, 0 }, off_cpu_total, kind },                     \
		{ { "median_ns", COLUMN_DURATION, 0 }, figure_median, kind },                      \
		{ { "p99_ns", COLUMN_DURATION, 0 }, figure_p99, kind },                            \
		{ { "max_ns", COLUMN_DURATION, 0 }, figure_max, kind },                            \
		{ { "max_at_ns", COLUMN_TIME, 0 }, figure_max_at, kind },                          \
		{ { "max_unfinished", COLUMN_FLAG, COLUMN_IF_ANY }, figure_max_unfinished, kind }, \
		{ { "max_by", COLUMN_TEXT, 0 }, figure_thread, kind },                             \
		{ { "pmc1", COLUMN_NUMBER, COLUMN_IF_ANY }, figure_pmc1, kind },                   \
		{ { "pmc2", COLUMN_NUMBER, COLUMN_IF_ANY }, figure_pmc2, kind },                   \
		{ { "total_ns", COLUMN_DURATION, COLUMN_DETAIL }, figure_total, kind },            \
		{ { "unfinished", COLUMN_NUMBER, COLUMN_DETAIL }, figure_unfinished, kind },       \
		{ { "cpu_median_ns", COLUMN_DURATION, COLUMN_DETAIL }, figure_cpu_median, kind },  \
		{ { "cpu_max_ns", COLUMN_DURATION, COLUMN_DETAIL }, figure_cpu_max, kind },        \
	{                                                                                          \
		{ "number", COLUMN_ID, COLUMN_DETAIL }, figure_id, kind                            \
	}

#define EACH_COLUMNS(kind)                                                                \
	{ { "time_ns", COLUMN_TIME, 0 }, each_time, kind },                               \
		{ { "name", COLUMN_TEXT, 0 }, figure_name, kind },                        \
		{ { "thread", COLUMN_TEXT, 0 }, figure_thread, kind },                    \
		{ { "duration_ns", COLUMN_DURATION, 0 }, each_length, kind },             \
		{ { "cpu_ns", COLUMN_DURATION, 0 }, each_cpu_time, kind },                \
		{ { "off_cpu_ns", COLUMN_DURATION, COLUMN_DETAIL }, each_off_cpu, kind }, \
		{ { "unfinished", COLUMN_FLAG, 0 }, each_unfinished, kind },              \
		{ { "on_cpu", COLUMN_NUMBER, COLUMN_DETAIL }, each_cpu, kind },           \
		{ { "pmc1", COLUMN_NUMBER, COLUMN_DETAIL }, each_pmc1, kind },            \
		{ { "pmc2", COLUMN_NUMBER, COLUMN_DETAIL }, each_pmc2, kind },            \
	{                                                                                 \
		{ "number", COLUMN_ID, COLUMN_DETAIL }, figure_id, kind                   \
	}

#define CALL INTERVAL_SYSCALL
#define FAULT INTERVAL_FAULT

static const struct figure_column call_columns[] = {
	{ { "name", COLUMN_TEXT, 0 }, figure_name, CALL },
	{ { "count", COLUMN_NUMBER, 0 }, figure_count, CALL },
	{ { "errors", COLUMN_NUMBER, 0 }, figure_failed, CALL },
	{ { "interrupted", COLUMN_NUMBER, COLUMN_IF_ANY }, figure_unjudged, CALL },
	TIME_COLUMNS(CALL),
	{ .figure = NULL },
};

static const struct figure_column each_call_columns[] = {
	EACH_COLUMNS(CALL),
	{ { "result", COLUMN_SIGNED, 0 }, each_result, CALL },
	{ .figure = NULL },
};

static const struct figure_column fault_columns[] = {
	{ { "name", COLUMN_TEXT, 0 }, figure_name, FAULT },
	{ { "count", COLUMN_NUMBER, 0 }, figure_count, FAULT },
	TIME_COLUMNS(FAULT),
	{ .figure = NULL },
};

static const struct figure_column each_fault_columns[] = {
	EACH_COLUMNS(FAULT),
	{ { "address", COLUMN_HEX, 0 }, each_fault_address, FAULT },
	{ .figure = NULL },
};

const struct interval_table syscalls_table = {
	.name = "syscall",
	.noun = "system call",
	.calls = "tb_syscall_enter() and tb_syscall_exit()",
	.order = "-cpu_ns,name,number",
	.kinds = KIND_BIT(CALL),
	.chief = CALL,
	.columns = call_columns,
	.each_columns = each_call_columns,
};

const struct interval_table faults_table = {
	.name = "fault",
	.noun = "fault",
	.calls = "tb_fault_enter() and tb_fault_exit(), or tb_fault()",
	.order = "-cpu_ns,-count,name,number",
	.kinds = KIND_BIT(FAULT),
	.chief = FAULT,
	.columns = fault_columns,
	.each_columns = each_fault_columns,
};
