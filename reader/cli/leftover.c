/* A write through a mapping may not change a file's date, so a buffer is judged by its heads. */
#include "reader/cli/leftover.h"

#include "reader/cli/signals.h"
#include "reader/model/trace.h"
#include "reader/source/source.h"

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
static struct region *live_region(const struct leftover *leftover)
{
	struct region *region = trace_source(leftover->trace)->region;

	return region && region->memory->live ? region : NULL;
}

/* NULL if the source holds no trace. */
static struct tb_trace *open_quietly(struct call *call)
{
	bool follow = call->view.follow;
	struct tb_trace *trace;

	/* The command would write on in a buffer that is followed. */
	call->view.follow = false;
	call->quiet = true;
	(void)cli_open(call, 0);
	call->view.follow = follow;
	call->quiet = false;
	signals_stop_trace(NULL);

	trace = call->trace;
	call->trace = NULL;
	return trace;
}

void leftover_note(struct leftover *leftover, struct call *call)
{
	*leftover = (struct leftover){ 0 };
	if (stat(call->source, &leftover->file) || !S_ISREG(leftover->file.st_mode))
		return;

	leftover->trace = open_quietly(call);
	if (!leftover->trace)
		return;

	leftover->path = call->source;
	leftover->boot = trace_meta(leftover->trace)->header.boot;
	if (live_region(leftover))
		leftover->written = slots_written(live_region(leftover));
}

static bool is_unchanged(const struct leftover *leftover)
{
	const struct stat *before = &leftover->file;
	struct stat now;

	if (stat(leftover->path, &now) || now.st_ino != before->st_ino)
		return false;
	if (live_region(leftover))
		return slots_written(live_region(leftover)) == leftover->written;
	return now.st_ctim.tv_sec == before->st_ctim.tv_sec &&
	       now.st_ctim.tv_nsec == before->st_ctim.tv_nsec;
}

bool leftover_remains(struct leftover *leftover)
{
	if (leftover->path && !is_unchanged(leftover))
		leftover_forget(leftover);
	return leftover->path;
}

void leftover_forget(struct leftover *leftover)
{
	if (leftover->trace)
		tb_trace_close(leftover->trace);
	*leftover = (struct leftover){ 0 };
}
