/*
 * The stretches in which a busy CPU took no interrupt, because they were masked or one was being
 * handled. Such a stall is what can hold up a timer.
 */
#ifndef READER_ANALYSIS_INTERVALS_STALLS_H
#define READER_ANALYSIS_INTERVALS_STALLS_H

#include "reader/sched/slices.h"

#define MAX_STALLS 16u

/* One CPU's. Starts zeroed. */
struct stalls {
	uint64_t since_ns; /* its last switch, or the end of its last interrupt */
	/* Each is longer than all that came after it. */
	struct time_range longest[MAX_STALLS];
	uint32_t count;
};

static inline void stalls_add(struct stalls *stalls, uint64_t from_ns, uint64_t until_ns)
{
	struct time_range *at = stalls->longest + stalls->count;

	while (at > stalls->longest && at[-1].until_ns - at[-1].from_ns <= until_ns - from_ns)
		at--;
	if (at == stalls->longest + MAX_STALLS)
		at--;
	*at = (struct time_range){ from_ns, until_ns };
	stalls->count = (uint32_t)(at - stalls->longest) + 1;
}

static inline void stalls_note_irq(struct stalls *stalls, const struct irq_slice *irq)
{
	bool was_busy = irq->thread && irq->thread->id && stalls->since_ns;

	stalls_add(stalls, was_busy ? earlier(stalls->since_ns, irq->from_ns) : irq->from_ns,
		   irq->until_ns);
	stalls->since_ns = irq->until_ns;
}

static inline void stalls_note_run(struct stalls *stalls, const struct run_slice *run)
{
	stalls->since_ns = run->end_seen ? run->until_ns : 0;
}

/* The longest, as far as it lies between two times. */
static inline uint64_t stalls_longest_ns(const struct stalls *stalls, uint64_t from_ns,
					 uint64_t until_ns)
{
	uint64_t longest_ns = 0;

	for (const struct time_range *at = stalls->longest + stalls->count;
	     at > stalls->longest && at[-1].until_ns > from_ns; at--)
		if (at[-1].from_ns < until_ns)
			longest_ns = later(longest_ns, earlier(at[-1].until_ns, until_ns) -
							       later(at[-1].from_ns, from_ns));
	return longest_ns;
}

#endif
