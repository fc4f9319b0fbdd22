/* The tables of IPC calls and of interrupts between CPUs. */
#include "reader/view/describe.h"
#include "reader/view/tables/tables.h"

static union cell part_cell(const struct figure_source *source, enum ipc_part part)
{
	if (trace_meta(source->intervals->trace)->timeless)
		return number_cell(TB_UNKNOWN);
	return number_cell(source->interval ? source->interval->detail.ipc.parts_ns[part]
					    : sum_value(source->sums->detail.ipc.parts_ns[part]));
}

#define PART(name, part)                                     \
	static union cell name(struct figure_source *source) \
	{                                                    \
		return part_cell(source, part);              \
	}

PART(queued, IPC_QUEUED)
PART(work, IPC_WORK)
PART(nested, IPC_NESTED)
PART(preempted, IPC_PREEMPTED)
PART(blocked, IPC_BLOCKED)

static union cell unsplit(struct figure_source *source)
{
	return number_cell(source->sums->total_ns.known ? source->sums->detail.ipc.unsplit_ns
							: TB_UNKNOWN);
}

static union cell endpoint(struct figure_source *source)
{
	uint64_t id = source->interval ? source->interval->detail.ipc.endpoint
				       : source->sums->detail.ipc.endpoint;

	if (id == TB_UNKNOWN)
		return unknown_cell(COLUMN_TEXT);
	describe_id(&source->text, source->intervals->trace, TB_NAME_OBJECT, id);
	return (union cell){ .text = text_string(&source->text) };
}

static union cell each_error(struct figure_source *source)
{
	const struct interval *call = source->interval;

	return call->detail.ipc.answered && !call->open
		       ? (union cell){ .integer = call->detail.ipc.error }
		       : unknown_cell(COLUMN_SIGNED);
}

static union cell from_cpu(struct figure_source *source)
{
	return number_cell(source->interval ? source->interval->far_cpu
					    : source->sums->detail.ipi.from_cpu);
}

static union cell to_cpu(struct figure_source *source)
{
	return number_cell(source->interval ? source->interval->cpu
					    : source->sums->detail.ipi.to_cpu);
}

#define CALL INTERVAL_IPC
#define IPI INTERVAL_IPI

static const struct figure_column call_columns[] = {
	{ { "client", COLUMN_TEXT, 0 }, figure_thread, CALL },
	{ { "server", COLUMN_TEXT, 0 }, figure_peer, CALL },
	{ { "label", COLUMN_TEXT, 0 }, figure_name, CALL },
	{ { "count", COLUMN_NUMBER, 0 }, figure_count, CALL },
	{ { "errors", COLUMN_NUMBER, COLUMN_IF_ANY }, figure_failed, CALL },
	{ { "total_ns", COLUMN_DURATION, 0 }, figure_total, CALL },
	{ { "queued_ns", COLUMN_DURATION, 0 }, queued, CALL },
	{ { "work_ns", COLUMN_DURATION, 0 }, work, CALL },
	{ { "nested_ns", COLUMN_DURATION, 0 }, nested, CALL },
	{ { "preempted_ns", COLUMN_DURATION, 0 }, preempted, CALL },
	{ { "blocked_ns", COLUMN_DURATION, COLUMN_IF_ANY }, blocked, CALL },
	{ { "unsplit_ns", COLUMN_DURATION, COLUMN_IF_ANY }, unsplit, CALL },
	{ { "median_ns", COLUMN_DURATION, 0 }, figure_median, CALL },
	{ { "p99_ns", COLUMN_DURATION, COLUMN_DETAIL }, figure_p99, CALL },
	{ { "max_ns", COLUMN_DURATION, 0 }, figure_max, CALL },
	{ { "max_at_ns", COLUMN_TIME, 0 }, figure_max_at, CALL },
	{ { "max_unfinished", COLUMN_FLAG, COLUMN_IF_ANY }, figure_max_unfinished, CALL },
	{ { "unfinished", COLUMN_NUMBER, COLUMN_DETAIL }, figure_unfinished, CALL },
	{ { "endpoint", COLUMN_TEXT, COLUMN_DETAIL }, endpoint, CALL },
	{ { "id", COLUMN_ID, COLUMN_DETAIL }, figure_id, CALL },
	{ .figure = NULL },
};

static const struct figure_column each_call_columns[] = {
	{ { "time_ns", COLUMN_TIME, 0 }, each_time, CALL },
	{ { "client", COLUMN_TEXT, 0 }, figure_thread, CALL },
	{ { "server", COLUMN_TEXT, 0 }, figure_peer, CALL },
	{ { "label", COLUMN_TEXT, 0 }, figure_name, CALL },
	{ { "error", COLUMN_SIGNED, 0 }, each_error, CALL },
	{ { "duration_ns", COLUMN_DURATION, 0 }, each_length, CALL },
	{ { "queued_ns", COLUMN_DURATION, 0 }, queued, CALL },
	{ { "work_ns", COLUMN_DURATION, 0 }, work, CALL },
	{ { "nested_ns", COLUMN_DURATION, 0 }, nested, CALL },
	{ { "preempted_ns", COLUMN_DURATION, 0 }, preempted, CALL },
	{ { "blocked_ns", COLUMN_DURATION, 0 }, blocked, CALL },
	{ { "unfinished", COLUMN_FLAG, 0 }, each_unfinished, CALL },
	{ { "endpoint", COLUMN_TEXT, COLUMN_DETAIL }, endpoint, CALL },
	{ { "site", COLUMN_TEXT, COLUMN_DETAIL }, figure_site, CALL },
	{ .figure = NULL },
};

static const struct figure_column ipi_columns[] = {
	{ { "name", COLUMN_TEXT, 0 }, figure_name, IPI },
	{ { "from_cpu", COLUMN_NUMBER, 0 }, from_cpu, IPI },
	{ { "to_cpu", COLUMN_NUMBER, 0 }, to_cpu, IPI },
	{ { "count", COLUMN_NUMBER, 0 }, figure_count, IPI },
	{ { "median_ns", COLUMN_DURATION, 0 }, figure_median, IPI },
	{ { "p99_ns", COLUMN_DURATION, 0 }, figure_p99, IPI },
	{ { "max_ns", COLUMN_DURATION, 0 }, figure_max, IPI },
	{ { "max_at_ns", COLUMN_TIME, 0 }, figure_max_at, IPI },
	{ { "max_unfinished", COLUMN_FLAG, COLUMN_IF_ANY }, figure_max_unfinished, IPI },
	{ { "max_by", COLUMN_TEXT, 0 }, figure_peer, IPI },
	{ { "unfinished", COLUMN_NUMBER, COLUMN_DETAIL }, figure_unfinished, IPI },
	{ { "irq", COLUMN_ID, COLUMN_DETAIL }, figure_id, IPI },
	{ .figure = NULL },
};

static const struct figure_column each_ipi_columns[] = {
	{ { "time_ns", COLUMN_TIME, 0 }, each_time, IPI },
	{ { "name", COLUMN_TEXT, 0 }, figure_name, IPI },
	{ { "from_cpu", COLUMN_NUMBER, 0 }, from_cpu, IPI },
	{ { "to_cpu", COLUMN_NUMBER, 0 }, to_cpu, IPI },
	{ { "sender", COLUMN_TEXT, 0 }, figure_peer, IPI },
	{ { "duration_ns", COLUMN_DURATION, 0 }, each_length, IPI },
	{ { "unfinished", COLUMN_FLAG, 0 }, each_unfinished, IPI },
	{ .figure = NULL },
};

const struct interval_table ipc_table = {
	.name = "call",
	.noun = "call",
	.calls = "tb_ipc_call() and tb_ipc_reply()",
	.order = "-total_ns,client,server,label",
	.kinds = KIND_BIT(CALL),
	.chief = CALL,
	.columns = call_columns,
	.each_columns = each_call_columns,
};

const struct interval_table ipis_table = {
	.name = "ipi",
	.noun = "IPI",
	.calls = "tb_ipi_send() and tb_irq_enter()",
	.order = "name,from_cpu,to_cpu",
	.kinds = KIND_BIT(IPI),
	.chief = IPI,
	.columns = ipi_columns,
	.each_columns = each_ipi_columns,
};
