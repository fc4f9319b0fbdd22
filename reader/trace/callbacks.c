/* Typed callbacks: each is a consumer with one member. */
#include <stdlib.h>

#include "reader/trace/trace.h"

struct callback {
	void (*function)(void); /* of its stream's type */
	void *user;
};

static int add(struct tb_trace *trace, enum tb_stream stream, struct tb_consumer consumer,
	       struct callback given, struct tb_error *error)
{
	struct callback *callback;

	if (!given.function)
		return error_set(error, TB_E_USAGE, "a callback must not be NULL");
	callback = meta_add_part(trace_meta(trace), sizeof(*callback), free);
	if (!callback)
		return error_memory(error);

	*callback = given;
	consumer.size = sizeof(consumer);
	consumer.user = callback;
	return tb_trace_consume(trace, stream, &consumer, error);
}

/* Defines tb_trace_on_NAME(), and what calls the callback by its own type as MEMBER. */
#define CALLBACK(name, stream, type, member, given)                                               \
	static enum tb_next call_##name(void *user, const given *event)                           \
	{                                                                                         \
		const struct callback *callback = user;                                           \
                                                                                                  \
		return ((enum tb_next(*)(void *, const struct type *))callback->function)(        \
			callback->user, event);                                                   \
	}                                                                                         \
                                                                                                  \
	int tb_trace_on_##name(struct tb_trace *trace, enum tb_schedule schedule,                 \
			       enum tb_next (*callback)(void *, const struct type *), void *user, \
			       struct tb_error *error)                                            \
	{                                                                                         \
		struct tb_consumer consumer = { .member = call_##name, .schedule = schedule };    \
                                                                                                  \
		return add(trace, stream, consumer,                                               \
			   (struct callback){ (void (*)(void))callback, user }, error);           \
	}

CALLBACK(entries, TB_STREAM_ENTRIES, tb_record, event, void)
CALLBACK(gaps, TB_STREAM_ENTRIES, tb_gap, gap, struct tb_gap)
CALLBACK(switch_events, TB_STREAM_SWITCH_EVENTS, tb_switch_event, event, void)
CALLBACK(compact_switches, TB_STREAM_COMPACT_SWITCHES, tb_compact_batch, event, void)
CALLBACK(switch_data, TB_STREAM_SWITCH_DATA, tb_switch_data, event, void)
CALLBACK(ready_events, TB_STREAM_READY_EVENTS, tb_ready_event, event, void)
CALLBACK(branches, TB_STREAM_BRANCHES, tb_branch_event, event, void)
