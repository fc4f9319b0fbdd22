/* Threads that, when the trace ends, each wait for a lock or a reply that the next one owes. */
#include <stdlib.h>

#include "reader/analysis/check/findings.h"
#include "reader/base/must.h"

/* False if it waits for no known thread. */
static bool find_step(struct history *history, const struct tb_thread *thread,
		      struct deadlocked *step)
{
	const struct hold_slice *hold = history_lock_wait(history, thread, &step->left);

	step->thread = thread;
	step->lock = hold ? *hold
			  : (struct hold_slice){ .owner = history_call_wait(history, thread,
									    &step->left) };
	return step->lock.owner;
}

static const struct tb_thread *blocker_of(struct history *history, const struct tb_thread *thread)
{
	struct deadlocked step;

	return find_step(history, thread, &step) ? step.lock.owner : NULL;
}

/* `first` begins a cycle, which lasts until the present. */
static void add_cycle(struct findings *findings, struct deadlocked first, bool unfinished)
{
	struct finding finding = { .kind = FINDING_DEADLOCK, .dispatch.thread = first.thread };
	struct history *history = findings->history;
	uint64_t last_ns = tb_trace_info(history->trace)->last_ns;
	struct deadlocked step = first;

	do {
		*must(array_push(&finding.cycle)) = step;
		finding.time_ns =
			later(finding.time_ns, later(step.left.time_ns, step.lock.from_ns));
		if (step.left.state == TB_WAIT_REPLY)
			finding.kind = FINDING_CALL_CYCLE;
	} while (step.lock.owner != first.thread && find_step(history, step.lock.owner, &step));

	finding.until_ns = last_ns;
	finding.unfinished = unfinished;
	finding.duration_ns = elapsed_ns(trace_meta(history->trace), finding.time_ns, last_ns);
	findings_add(findings, finding, NULL);
}

/* A timeout may be all that has ended a cycle of calls. */
static NEVER_INLINE void follow_calls(struct findings *findings, const struct tb_thread *client)
{
	struct history *history = findings->history;
	const struct thread_past *past = &history->threads.items[client->index];
	const struct tb_thread *thread = past->server;

	for (uint32_t depth = 0; thread && thread != client && depth < MAX_CHAIN; depth++)
		thread = blocker_of(history, thread);
	if (thread && thread == client)
		add_cycle(findings,
			  (struct deadlocked){ client, past->left, { .owner = past->server } },
			  false);
}

static enum tb_next on_entry(void *user, const void *record)
{
	struct findings *findings = user;

	(void)record;
	if (findings->history->given_up)
		follow_calls(findings, findings->history->given_up);
	return TB_CONTINUE;
}

static int attach(struct findings *findings, void *state, struct tb_error *error)
{
	const struct tb_consumer consumer = { .size = sizeof(consumer),
					      .user = findings,
					      .event = on_entry };

	(void)state;
	return tb_trace_consume(findings->history->trace, TB_STREAM_ENTRIES, &consumer, error);
}

static void find_deadlocks(struct findings *findings, void *state)
{
	struct history *history = findings->history;
	/* For each thread: the number of the search that first came to it. */
	uint32_t *visits = must(calloc(history->threads.count + 1, sizeof(*visits)));

	(void)state;
	for (uint32_t search = 1; search <= history->threads.count; search++) {
		const struct tb_thread *thread = trace_thread_at(history->trace, search - 1);
		struct deadlocked first;

		for (; thread && !visits[thread->index]; thread = blocker_of(history, thread))
			visits[thread->index] = search;
		if (thread && visits[thread->index] == search && find_step(history, thread, &first))
			add_cycle(findings, first, true);
	}
	free(visits);
}

const struct detector deadlock_detector = { .attach = attach, .finish = find_deadlocks };
