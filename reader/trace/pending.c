/* Pending results: a stream's rows, kept in time order for reading after the first pass. */
#include <stdlib.h>
#include <string.h>

#include "reader/event/types.h"
#include "reader/trace/trace.h"

struct tb_pending {
	struct meta *meta;
	enum tb_stream stream;
	bool finished;
	bool saw_scheduler;

	/* A row is stored at its index. The place of one that has not come yet is zeroed. */
	ARRAY(struct tb_switch_data) switches;
	ARRAY(struct tb_ready_data) readies;
};

static void release(void *part)
{
	struct tb_pending *pending = part;

	free(pending->switches.items);
	free(pending->readies.items);
	free(pending);
}

static enum tb_next out_of_memory(struct tb_pending *pending)
{
	pending->meta->out_of_memory = true;
	return TB_STOP;
}

static enum tb_next keep_switch(void *user, const void *event)
{
	const struct tb_switch_data *row = event;
	struct tb_pending *pending = user;
	struct tb_switch_data *place = array_at(&pending->switches, row->index);

	if (!place)
		return out_of_memory(pending);
	*place = *row;
	return TB_CONTINUE;
}

static enum tb_next keep_ready(void *user, const void *event)
{
	const struct tb_ready_data *row = event;
	struct tb_pending *pending = user;
	struct tb_ready_data *place = array_at(&pending->readies, row->index);

	if (!place)
		return out_of_memory(pending);
	*place = *row;
	return TB_CONTINUE;
}

static enum tb_next watch_for_scheduler(void *user, const void *event)
{
	const struct tb_record *record = event;
	struct tb_pending *pending = user;

	pending->saw_scheduler =
		type_is_sched(record_type(record)) && !(record->flags & TB_RECORD_IMPLIED);
	return pending->saw_scheduler ? TB_CANCEL : TB_CONTINUE;
}

/* After a TB_STOP the rows that were still open never come, and their places are closed up. */
#define CLOSE_UP(rows, member)                                          \
	do {                                                            \
		size_t kept = 0;                                        \
                                                                        \
		for (size_t i = 0; i < (rows).count; i++)               \
			if ((rows).items[i].member)                     \
				(rows).items[kept++] = (rows).items[i]; \
		(rows).count = kept;                                    \
	} while (0)

static void finish(void *user)
{
	struct tb_pending *pending = user;

	CLOSE_UP(pending->switches, next);
	CLOSE_UP(pending->readies, thread);
	pending->finished = true;
}

static int request(struct tb_trace *trace, enum tb_stream stream, struct tb_pending **result,
		   struct tb_error *error)
{
	struct tb_pending *pending = meta_add_part(trace_meta(trace), sizeof(*pending), release);
	struct tb_consumer watcher = { sizeof(watcher), pending, .event = watch_for_scheduler };
	struct tb_consumer keeper = { sizeof(keeper), pending,
				      .event = stream == TB_STREAM_SWITCH_DATA ? keep_switch
									       : keep_ready,
				      .end = finish };
	int status;

	if (!pending)
		return error_memory(error);
	pending->meta = trace_meta(trace);
	pending->stream = stream;

	status = tb_trace_consume(trace, TB_STREAM_ENTRIES, &watcher, error);
	if (!status)
		status = tb_trace_consume(trace, stream, &keeper, error);
	*result = status ? NULL : pending;
	return status;
}

int tb_switch_data_request(struct tb_trace *trace, struct tb_pending **pending,
			   struct tb_error *error)
{
	return request(trace, TB_STREAM_SWITCH_DATA, pending, error);
}

int tb_ready_data_request(struct tb_trace *trace, uint32_t flags, struct tb_pending **pending,
			  struct tb_error *error)
{
	if (flags & ~TB_READY_DATA_LEGACY)
		return error_set(error, TB_E_USAGE, "this library has no ready data flags %#x",
				 flags);
	return request(trace, flags ? TB_STREAM_LEGACY_READY_DATA : TB_STREAM_READY_DATA, pending,
		       error);
}

int tb_pending_count(struct tb_pending *pending, size_t *count, struct tb_error *error)
{
	bool switches = pending->stream == TB_STREAM_SWITCH_DATA;
	/* A buffer's one class covers both kinds, but another tracer may have left one out. */
	bool traced = pending->saw_scheduler && pending->meta->header.magic[0];

	*count = 0;
	if (!pending->finished)
		return error_set(
			error, TB_E_USAGE,
			"a result is read after tb_trace_process(), or in its second pass");
	if (pending->meta->out_of_memory)
		return error_memory(error);

	*count = switches ? pending->switches.count : pending->readies.count;
	if (!*count && !traced)
		return error_set(error, TB_E_NO_DATA, "%s: has no %s; they were not traced",
				 pending->meta->path, switches ? "switches" : "ready events");
	return TB_OK;
}

const struct tb_switch_data *tb_pending_switch(struct tb_pending *pending, size_t index)
{
	return pending->finished && index < pending->switches.count
		       ? &pending->switches.items[index]
		       : NULL;
}

const struct tb_ready_data *tb_pending_ready(struct tb_pending *pending, size_t index)
{
	return pending->finished && index < pending->readies.count ? &pending->readies.items[index]
								   : NULL;
}
