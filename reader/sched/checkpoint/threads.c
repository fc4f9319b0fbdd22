/* A thread is carried as its index. */
#include "reader/sched/checkpoint/threads.h"

#include "reader/sched/scheduler.h"

struct thread *carry_own_thread(struct carrier *carrier, const struct thread *thread)
{
	const struct scheduler *scheduler = carrier->scheduler;
	uint64_t place =
		carry_below(carrier, thread && !carrier->loading ? thread->public.index + 1 : 0,
			    scheduler->threads.count + 1);

	return place ? scheduler->threads.items[place - 1] : NULL;
}

const struct tb_thread *carry_thread(struct carrier *carrier, const struct tb_thread *thread)
{
	const struct thread *own = carry_own_thread(carrier, (const struct thread *)thread);

	return own ? &own->public : NULL;
}

void carry_ipc_call(struct carrier *carrier, struct ipc_call *call)
{
	CARRIES(struct ipc_call);
	CARRY_THREAD(carrier, call->server);
	CARRY(carrier, call->from_ns, call->delivered_ns, call->endpoint, call->label, call->ip);
}

void carry_time_range(struct carrier *carrier, struct time_range *range)
{
	CARRIES(struct time_range);
	CARRY(carrier, range->from_ns, range->until_ns);
}

void carry_counter_pace(struct carrier *carrier, struct counter_pace *pace)
{
	CARRIES(struct counter_pace);
	CARRY(carrier, pace->gain, pace->cycles);
}
