/* Finding the upcoming threads. Each loop reads what the one before it has asked for. */
#include "reader/sched/streams/upcoming.h"

#include "reader/event/payload.h"
#include "reader/sched/scheduler.h"

void upcoming_announce(struct scheduler *scheduler, const struct tb_record *const *records,
		       size_t count)
{
	struct upcoming upcoming;
	uint64_t ids[MAX_UPCOMING];
	size_t found = 0;

	for (size_t i = 0; i < count && found < MAX_UPCOMING; i++) {
		uint32_t type = record_type(records[i]);

		ids[found] = record_thread(records[i]);
		found += tb_is_switch(type) | (type == TB_EV_READY) | (type == TB_EV_THREAD_CREATE);
	}
	for (size_t i = 0; i < found; i++)
		map_prefetch(&scheduler->by_id, ids[i]);

	upcoming.count = 0;
	for (size_t i = 0; i < found; i++) {
		const struct thread *thread = map_get(&scheduler->by_id, ids[i]);

		prefetch_object(thread);
		if (thread)
			upcoming.threads[upcoming.count++] = &thread->public;
	}

	for (uint32_t i = 0; i < upcoming.count; i++)
		prefetch_bytes(upcoming.threads[i]->name, 1);
	upcoming_prefetch(&upcoming, &scheduler->threads);
	consumers_event(scheduler->consumers, STREAM_UPCOMING, &upcoming);
}
