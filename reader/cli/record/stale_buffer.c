/* A write through a mapping may not change a file's date, so a buffer is judged by its heads. */
#include "reader/cli/record/stale_buffer.h"

#include "reader/cli/signals.h"
#include "reader/source/source.h"
#include "reader/trace/trace.h"

/* Unknown if the buffer is no longer there. */
static uint64_t slots_written(struct region *region)
{
	struct ring_counts counts;
	uint64_t written = 0;

	if (region_refresh(region, NULL))
		return TB_UNKNOWN;
	for (uint32_t cpu = 0; cpu < region->header.cpus; cpu++) {
		if (region_read_counts(region, cpu, &counts, NULL) <= 0)
			return TB_UNKNOWN;
		written += counts.head;
	}
	return written;
}

/* NULL unless it is a buffer that shows changes as they are made. */
static struct region *live_region(const struct stale_buffer *stale_buffer)
{
	struct region *region = trace_source(stale_buffer->trace)->region;

	return region && region->memory->live ? region : NULL;
}

/* NULL if the source holds no trace. */
static struct tb_trace *open_quietly(struct cli *cli)
{
	bool follow = cli->view.follow;
	struct tb_trace *trace;

	/* The command would write on in a buffer that is followed. */
	cli->view.follow = false;
	cli->quiet = true;
	(void)cli_open(cli, 0);
	cli->view.follow = follow;
	cli->quiet = false;
	signals_stop_trace(NULL);

	trace = cli->trace;
	cli->trace = NULL;
	return trace;
}

void stale_buffer_note(struct stale_buffer *stale_buffer, struct cli *cli)
{
	*stale_buffer = (struct stale_buffer){ .file = path_info(cli->source) };
	if (stale_buffer->file.kind != FILE_PLAIN)
		return;

	stale_buffer->trace = open_quietly(cli);
	if (!stale_buffer->trace)
		return;

	stale_buffer->path = cli->source;
	stale_buffer->boot = trace_meta(stale_buffer->trace)->header.boot;
	if (live_region(stale_buffer))
		stale_buffer->written = slots_written(live_region(stale_buffer));
}

static bool is_unchanged(const struct stale_buffer *stale_buffer)
{
	struct file_info now = path_info(stale_buffer->path);

	if (!is_same_file(now, stale_buffer->file))
		return false;
	if (live_region(stale_buffer))
		return slots_written(live_region(stale_buffer)) == stale_buffer->written;
	return now.changed_ns == stale_buffer->file.changed_ns;
}

bool stale_buffer_remains(struct stale_buffer *stale_buffer)
{
	if (stale_buffer->path && !is_unchanged(stale_buffer))
		stale_buffer_forget(stale_buffer);
	return stale_buffer->path;
}

void stale_buffer_forget(struct stale_buffer *stale_buffer)
{
	if (stale_buffer->trace)
		tb_trace_close(stale_buffer->trace);
	*stale_buffer = (struct stale_buffer){ 0 };
}
