/* Cause and effect across CPUs. */
#include "reader/time/tie_order.h"
#include "reader/event/payload.h"

#define LOOK_AHEAD 32

/* The thread that an entry runs or readies, or 0. */
static uint64_t subject(const struct tb_record *record)
{
	uint32_t type = record_type(record);

	return tb_is_switch(type) || type == TB_EV_READY ? record_thread(record) : 0;
}

static bool causes(const struct tb_record *cause, const struct tb_record *effect)
{
	uint64_t thread = subject(effect);

	switch (record_type(cause)) {
	case TB_EV_THREAD_CREATE:
		return thread && record_thread(cause) == thread;
	case TB_EV_READY:
		return thread && record_thread(cause) == thread && record_is_switch(effect);
	case TB_EV_SWITCH:
	case TB_EV_HANDOFF:
		return thread && cause->ctx == thread &&
		       (record_is_switch(effect) || state_is_wait(TB_KIND_DETAIL(cause->kind)));
	case TB_EV_IPC_SEND:
		return record_type(effect) == TB_EV_IPC_RECEIVE &&
		       record_object(cause) == record_object(effect) &&
		       record_message(cause) == record_message(effect);
	case TB_EV_LOCK_RELEASE:
		return record_type(effect) == TB_EV_LOCK_ACQUIRE &&
		       record_object(cause) == record_object(effect);
	default:
		return false;
	}
}

/* Once the other CPU has run the thread, what it goes on to do with it is no cause of this. */
static bool follows(const struct tb_record *record, const struct tb_record *ready)
{
	return record_type(ready) == TB_EV_READY && record_is_switch(record) &&
	       record_thread(record) == record_thread(ready);
}

bool queue_holds_cause(const struct queue *queue, const struct tb_record *effect)
{
	const struct batch *batch = queue->first;
	uint32_t at = queue->taken;

	for (int left = LOOK_AHEAD; batch && left; left--) {
		const struct tb_record *record = &batch->records[at];

		if (record->time_ns != effect->time_ns || follows(record, effect))
			return false;
		if (causes(record, effect))
			return true;
		if (++at == batch->count) {
			batch = batch->next;
			at = 0;
		}
	}
	return false;
}
