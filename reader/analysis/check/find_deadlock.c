/* Threads that, when the trace ends, each wait or spin for a lock that the next one holds. */
#include <stdlib.h>

#include "reader/analysis/check/findings.h"
#include "reader/base/must.h"

static const struct tb_thread *blocker_of(struct history *history, const struct tb_thread *thread)
{
	struct departure wait;
	const struct hold_slice *hold = history_lock_wait(history, thread, &wait);

	return hold ? hold->owner : NULL;
}

static void add_cycle(struct findings *findings, const struct tb_thread *first)
{
	struct finding finding = { .kind = FINDING_DEADLOCK, .dispatch.thread = first };
	struct history *history = findings->history;
	uint64_t last_ns = tb_trace_info(history->trace)->last_ns;
	const struct tb_thread *thread = first;

	do {
		struct deadlocked *step = must(array_push(&finding.cycle));

		step->thread = thread;
		step->lock = *history_lock_wait(history, thread, &step->left);
		finding.time_ns =
			later(finding.time_ns, later(step->left.time_ns, step->lock.from_ns));
		thread = step->lock.owner;
	} while (thread != first);

	finding.until_ns = last_ns;
	finding.unfinished = true;
	finding.duration_ns = elapsed_ns(trace_meta(history->trace), finding.time_ns, last_ns);
	findings_add(findings, finding, NULL);
}

static void find_deadlocks(struct findings *findings, void *state)
{
	struct history *history = findings->history;
	/* For each thread: the number of the search that first came to it. */
	uint32_t *visits = must(calloc(history->threads.count + 1, sizeof(*visits)));

	(void)state;
	for (uint32_t search = 1; search <= history->threads.count; search++) {
		const struct tb_thread *thread = trace_thread_at(history->trace, search - 1);

		for (; thread && !visits[thread->index]; thread = blocker_of(history, thread))
			visits[thread->index] = search;
		if (thread && visits[thread->index] == search)
			add_cycle(findings, thread);
	}
	free(visits);
}

const struct detector deadlock_detector = { .finish = find_deadlocks };
