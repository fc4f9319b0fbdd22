/* The table of queues. */
#include "reader/view/tables/tables.h"

/* A port that logs no refusal and no depth may lack the hooks, and then 0 would be a guess. */
static union cell refused(struct figure_source *source)
{
	return source->intervals->logs_refusals ? figure_failed(source) : number_cell(TB_UNKNOWN);
}

static bool lists(const struct interval *interval)
{
	return interval->kind == INTERVAL_MESSAGE || interval->outcome == OUTCOME_FAILED;
}

static union cell each_sender(struct figure_source *source)
{
	return source->kind == INTERVAL_MESSAGE ? figure_peer(source) : figure_thread(source);
}

static union cell each_receiver(struct figure_source *source)
{
	return thread_cell(source,
			   source->kind == INTERVAL_MESSAGE ? source->interval->thread : NULL);
}

static union cell each_refused(struct figure_source *source)
{
	return number_cell(source->kind == READING_QUEUE);
}

static union cell each_undelivered(struct figure_source *source)
{
	return number_cell(source->kind == INTERVAL_MESSAGE && is_at_least(source->interval));
}

#define DEPTH READING_QUEUE
#define MESSAGE INTERVAL_MESSAGE

static const struct figure_column columns[] = {
	{ { "object", COLUMN_ID, COLUMN_DETAIL }, figure_id, DEPTH },
	{ { "name", COLUMN_TEXT, 0 }, figure_name, DEPTH },
	{ { "sent", COLUMN_NUMBER, 0 }, figure_added, DEPTH },
	{ { "received", COLUMN_NUMBER, 0 }, figure_removed, DEPTH },
	{ { "refused", COLUMN_NUMBER, 0 }, refused, DEPTH },
	{ { "depth_max", COLUMN_NUMBER, 0 }, figure_level_max, DEPTH },
	{ { "depth_at_least", COLUMN_FLAG, COLUMN_IF_ANY }, figure_level_at_least, DEPTH },
	{ { "capacity", COLUMN_NUMBER, COLUMN_IF_ANY }, figure_capacity, DEPTH },
	{ { "latency_median_ns", COLUMN_DURATION, 0 }, figure_median, MESSAGE },
	{ { "latency_p99_ns", COLUMN_DURATION, 0 }, figure_p99, MESSAGE },
	{ { "latency_max_ns", COLUMN_DURATION, 0 }, figure_max, MESSAGE },
	{ { "max_at_ns", COLUMN_TIME, 0 }, figure_max_at, MESSAGE },
	{ { "max_unfinished", COLUMN_FLAG, COLUMN_IF_ANY }, figure_max_unfinished, MESSAGE },
	{ { "receiver", COLUMN_TEXT, 0 }, figure_thread, MESSAGE },
	{ { "depth", COLUMN_NUMBER, COLUMN_DETAIL }, figure_level_last, DEPTH },
	{ { "depth_max_at_ns", COLUMN_TIME, COLUMN_DETAIL }, figure_level_max_at, DEPTH },
	{ .figure = NULL },
};

static const struct figure_column each_columns[] = {
	{ { "time_ns", COLUMN_TIME, 0 }, each_time, MESSAGE },
	{ { "object", COLUMN_ID, COLUMN_DETAIL }, figure_id, MESSAGE },
	{ { "name", COLUMN_TEXT, 0 }, figure_name, MESSAGE },
	{ { "message", COLUMN_ID, 0 }, each_amount, MESSAGE },
	{ { "sender", COLUMN_TEXT, 0 }, each_sender, MESSAGE },
	{ { "receiver", COLUMN_TEXT, 0 }, each_receiver, MESSAGE },
	{ { "latency_ns", COLUMN_DURATION, 0 }, each_length, MESSAGE },
	{ { "refused", COLUMN_FLAG, 0 }, each_refused, MESSAGE },
	{ { "unfinished", COLUMN_FLAG, 0 }, each_undelivered, MESSAGE },
	{ { "site", COLUMN_TEXT, COLUMN_DETAIL }, figure_site, MESSAGE },
	{ { "location", COLUMN_TEXT, COLUMN_DETAIL }, figure_location, MESSAGE },
	{ .figure = NULL },
};

const struct interval_table queues_table = {
	.name = "queues",
	.noun = "message",
	.calls = "tb_ipc_send() and tb_ipc_receive()",
	.order = "-refused,-latency_max_ns,name,object",
	.kinds = KIND_BIT(DEPTH) | KIND_BIT(MESSAGE),
	.chief = MESSAGE,
	.columns = columns,
	.each_columns = each_columns,
	.lists = lists,
};
