/* A queue that refused a send, with what its receiver did while the queue filled. */
#include <stdlib.h>

#include "reader/analysis/check/findings.h"
#include "reader/base/must.h"

/* Further queues are reported with no receiver. */
#define MOST_QUEUES 65536u

struct backlog {
	uint64_t receiver; /* the id of the thread that last received, or 0 */
	uint32_t cpu;
	bool empty;
	bool from_empty; /* `since_ns` is of a send to the empty queue, and not of a receive */
	uint64_t since_ns;
};

static void add_refusal(struct findings *findings, const struct backlog *backlog,
			const struct interval *reading)
{
	struct history *history = findings->history;
	const struct tb_thread *receiver =
		backlog->receiver ? tb_trace_thread(history->trace, backlog->cpu, backlog->receiver)
				  : NULL;
	uint64_t from_ns = backlog->since_ns ? backlog->since_ns : reading->from_ns;
	const struct finding finding = { .kind = FINDING_OVERFLOW,
					 .time_ns = from_ns,
					 .until_ns = reading->from_ns,
					 .duration_ns = reading->from_ns - from_ns,
					 .cpu = reading->cpu,
					 .dispatch = dispatch_of(receiver),
					 .victim = party_of(reading->thread),
					 .any_thread = true,
					 .subject_kind = TB_NAME_OBJECT,
					 .subject = reading->subject.id,
					 .overflow = { reading->detail.level.capacity, reading->ip,
						       backlog->from_empty } };
	struct window window;

	if (!receiver) {
		findings_add(findings, finding, NULL);
		return;
	}
	window = history_window(history, receiver, from_ns);
	window.until_ns = reading->from_ns;
	findings_add(findings, finding, &window);
}

static void take_reading(struct findings *findings, void *state, const struct interval *reading)
{
	struct map *queues = state;
	struct backlog *backlog = map_get(queues, reading->subject.key);
	struct backlog untracked = { 0 };

	if (!backlog)
		backlog = queues->count == MOST_QUEUES
				  ? &untracked
				  : must(map_make(queues, reading->subject.key, sizeof(*backlog)));

	/* The queue may have been emptied in a gap. */
	if (backlog->since_ns < findings->history->gap_ns)
		*backlog = (struct backlog){ .receiver = backlog->receiver, .cpu = backlog->cpu };
	if (backlog->empty || !backlog->since_ns ||
	    (reading->outcome == OUTCOME_REMOVED && !backlog->from_empty)) {
		backlog->from_empty = backlog->empty;
		backlog->since_ns = reading->from_ns;
	}
	backlog->empty = !reading->most;

	if (reading->outcome == OUTCOME_REMOVED && reading->thread) {
		backlog->receiver = reading->thread->id;
		backlog->cpu = reading->cpu;
	}
	if (reading->outcome == OUTCOME_FAILED)
		add_refusal(findings, backlog, reading);
}

static void free_queues(void *state)
{
	map_free(state, free);
}

const struct detector overflow_detector = { .state_size = sizeof(struct map),
					    .intervals = KIND_BIT(READING_QUEUE),
					    .take = take_reading,
					    .free = free_queues };
