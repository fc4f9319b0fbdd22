/* The tables of memory: heaps, the call sites that hold their blocks, and stacks. */
#include "reader/view/tables/tables.h"

/* Heaps */

#define HEAP READING_HEAP

static union cell each_what(struct figure_source *source)
{
	static const char *const words[OUTCOMES] = { [OUTCOME_PLAIN] = "usage",
						     [OUTCOME_FAILED] = "failure",
						     [OUTCOME_ADDED] = "alloc",
						     [OUTCOME_REMOVED] = "free" };

	return (union cell){ .text = words[source->interval->outcome] };
}

static double allocated_bytes(const struct interval *interval)
{
	bool allocates = interval->kind == INTERVAL_BLOCK || interval->outcome == OUTCOME_ADDED;

	return allocates && interval->amount != TB_UNKNOWN ? (double)interval->amount : (double)NAN;
}

static const struct figure_column heap_columns[] = {
	{ { "object", COLUMN_ID, COLUMN_DETAIL }, figure_id, HEAP },
	{ { "name", COLUMN_TEXT, 0 }, figure_name, HEAP },
	{ { "in_use", COLUMN_NUMBER, 0 }, figure_level_last, HEAP },
	{ { "peak", COLUMN_NUMBER, 0 }, figure_level_max, HEAP },
	{ { "at_least", COLUMN_FLAG, COLUMN_IF_ANY }, figure_level_at_least, HEAP },
	{ { "capacity", COLUMN_NUMBER, COLUMN_IF_ANY }, figure_capacity, HEAP },
	{ { "allocations", COLUMN_NUMBER, 0 }, figure_added, HEAP },
	{ { "frees", COLUMN_NUMBER, 0 }, figure_removed, HEAP },
	{ { "failures", COLUMN_NUMBER, 0 }, figure_failed, HEAP },
	{ { "peak_at_ns", COLUMN_TIME, 0 }, figure_level_max_at, HEAP },
	{ .figure = NULL },
};

static const struct figure_column each_heap_columns[] = {
	{ { "time_ns", COLUMN_TIME, 0 }, each_time, HEAP },
	{ { "object", COLUMN_ID, COLUMN_DETAIL }, figure_id, HEAP },
	{ { "name", COLUMN_TEXT, 0 }, figure_name, HEAP },
	{ { "what", COLUMN_TEXT, 0 }, each_what, HEAP },
	{ { "address", COLUMN_HEX, 0 }, each_address, HEAP },
	{ { "bytes", COLUMN_NUMBER, 0 }, each_amount, HEAP },
	{ { "in_use", COLUMN_NUMBER, 0 }, each_level, HEAP },
	{ { "at_least", COLUMN_FLAG, 0 }, each_unfinished, HEAP },
	{ { "thread", COLUMN_TEXT, 0 }, figure_thread, HEAP },
	{ { "site", COLUMN_TEXT, 0 }, figure_site, HEAP },
	{ { "location", COLUMN_TEXT, COLUMN_DETAIL }, figure_location, HEAP },
	{ .figure = NULL },
};

const struct interval_table heaps_table = {
	.name = "heap",
	.noun = "allocation",
	.calls = "tb_alloc() and tb_free(), or tb_stack_free()",
	.order = "-failures,-peak,name,object",
	.kinds = KIND_BIT(HEAP),
	.chief = HEAP,
	.columns = heap_columns,
	.each_columns = each_heap_columns,
	.number = allocated_bytes,
};

/* Call sites */

#define BLOCK INTERVAL_BLOCK

static union cell live_blocks(struct figure_source *source)
{
	return number_cell(source->sums->detail.live.count);
}

static union cell live_bytes(struct figure_source *source)
{
	return number_cell(
		source->sums->detail.live.count ? sum_value(source->sums->detail.live.bytes) : 0);
}

static union cell doubted_blocks(struct figure_source *source)
{
	return number_cell(source->sums->detail.live.doubted);
}

static union cell each_live(struct figure_source *source)
{
	const struct interval *block = source->interval;

	return number_cell(block->open && block->most == TB_UNKNOWN ? TB_UNKNOWN : block->open);
}

static const struct figure_column site_columns[] = {
	{ { "object", COLUMN_ID, COLUMN_DETAIL }, figure_id, BLOCK },
	{ { "name", COLUMN_TEXT, 0 }, figure_name, BLOCK },
	{ { "site", COLUMN_TEXT, 0 }, figure_site, BLOCK },
	{ { "location", COLUMN_TEXT, COLUMN_IF_ANY }, figure_location, BLOCK },
	{ { "live_blocks", COLUMN_NUMBER, 0 }, live_blocks, BLOCK },
	{ { "live_bytes", COLUMN_NUMBER, 0 }, live_bytes, BLOCK },
	{ { "maybe_live", COLUMN_NUMBER, COLUMN_IF_ANY }, doubted_blocks, BLOCK },
	{ { "allocations", COLUMN_NUMBER, 0 }, figure_count, BLOCK },
	{ { "lifetime_median_ns", COLUMN_DURATION, 0 }, figure_median, BLOCK },
	{ { "ip", COLUMN_HEX, COLUMN_DETAIL }, figure_ip, BLOCK },
	{ .figure = NULL },
};

static const struct figure_column each_block_columns[] = {
	{ { "time_ns", COLUMN_TIME, 0 }, each_time, BLOCK },
	{ { "object", COLUMN_ID, COLUMN_DETAIL }, figure_id, BLOCK },
	{ { "name", COLUMN_TEXT, 0 }, figure_name, BLOCK },
	{ { "address", COLUMN_HEX, 0 }, each_address, BLOCK },
	{ { "bytes", COLUMN_NUMBER, 0 }, each_amount, BLOCK },
	{ { "lifetime_ns", COLUMN_DURATION, 0 }, each_length, BLOCK },
	{ { "live", COLUMN_FLAG, 0 }, each_live, BLOCK },
	{ { "unfinished", COLUMN_FLAG, COLUMN_DETAIL }, each_unfinished, BLOCK },
	{ { "thread", COLUMN_TEXT, 0 }, figure_thread, BLOCK },
	{ { "site", COLUMN_TEXT, 0 }, figure_site, BLOCK },
	{ { "location", COLUMN_TEXT, COLUMN_DETAIL }, figure_location, BLOCK },
	{ .figure = NULL },
};

const struct interval_table sites_table = {
	.name = "site",
	.noun = "allocation",
	.calls = "tb_alloc() and tb_free()",
	.order = "-live_bytes,-allocations,name,ip",
	.kinds = KIND_BIT(BLOCK),
	.chief = BLOCK,
	.columns = site_columns,
	.each_columns = each_block_columns,
	.number = allocated_bytes,
};

/* Stacks */

#define STACK READING_STACK

static union cell percent_used(struct figure_source *source)
{
	uint64_t free_bytes = figure_level_min(source).number;
	uint64_t size = figure_capacity(source).number;

	if (size == TB_UNKNOWN || free_bytes > size)
		return unknown_cell(COLUMN_FLOAT);
	return (union cell){ .floating = 100.0 * (double)(size - free_bytes) / (double)size };
}

static double free_stack(const struct interval *reading)
{
	return (double)reading->least;
}

static const struct figure_column stack_columns[] = {
	{ { "thread", COLUMN_ID, COLUMN_DETAIL }, figure_id, STACK },
	{ { "name", COLUMN_TEXT, 0 }, figure_name, STACK },
	{ { "stack_free_min", COLUMN_NUMBER, 0 }, figure_level_min, STACK },
	{ { "stack_size", COLUMN_NUMBER, 0 }, figure_capacity, STACK },
	{ { "percent_used", COLUMN_FLOAT, 0 }, percent_used, STACK },
	{ { "min_at_ns", COLUMN_TIME, 0 }, figure_level_min_at, STACK },
	{ { "count", COLUMN_NUMBER, COLUMN_DETAIL }, figure_count, STACK },
	{ .figure = NULL },
};

static const struct figure_column each_stack_columns[] = {
	{ { "time_ns", COLUMN_TIME, 0 }, each_time, STACK },
	{ { "thread", COLUMN_ID, COLUMN_DETAIL }, figure_id, STACK },
	{ { "name", COLUMN_TEXT, 0 }, figure_name, STACK },
	{ { "stack_free", COLUMN_NUMBER, 0 }, each_level, STACK },
	{ { "stack_size", COLUMN_NUMBER, 0 }, figure_capacity, STACK },
	{ .figure = NULL },
};

const struct interval_table stacks_table = {
	.name = "thread",
	.noun = "reading",
	.calls = "tb_stack_free()",
	.order = "stack_free_min,name,thread",
	.kinds = KIND_BIT(STACK),
	.chief = STACK,
	.columns = stack_columns,
	.each_columns = each_stack_columns,
	.number = free_stack,
};
