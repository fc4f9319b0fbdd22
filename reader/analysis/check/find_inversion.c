/*
 * Priority inversion: a thread waits for a lock, and a thread less urgent than it keeps the lock's
 * owner from running. An owner that came in with an inherited priority is not less urgent, so the
 * moments that inheritance takes to act are no finding. A server that owes a reply is such an
 * owner.
 */
#include <stdlib.h>

#include "reader/analysis/check/findings.h"
#include "reader/analysis/why/critical_path.h"
#include "reader/base/must.h"

struct intrusion {
	struct party owner;
	struct party intruder;
	uint32_t cpu;
	uint64_t ns;
};

struct inversion_search {
	struct history *history;
	bool low_is_urgent;
	int32_t waiter_priority;
	struct party owner; /* of the present leg */
	ARRAY(struct intrusion) intrusions;
};

static bool outranks(const struct inversion_search *search, int32_t a, int32_t b)
{
	return a != TB_UNKNOWN_PRIORITY && b != TB_UNKNOWN_PRIORITY &&
	       (search->low_is_urgent ? a < b : a > b);
}

static bool count_intruder(void *user, const struct occupant *occupant, uint64_t ns)
{
	struct inversion_search *search = user;
	struct intrusion *intrusion;

	if (occupant->holder != HOLDER_THREAD ||
	    !outranks(search, search->waiter_priority, occupant->priority) ||
	    outranks(search, search->owner.priority, occupant->priority))
		return true;

	for (size_t i = 0; i < search->intrusions.count; i++) {
		intrusion = &search->intrusions.items[i];
		if (intrusion->owner.thread == search->owner.thread &&
		    intrusion->intruder.thread == occupant->thread) {
			intrusion->ns += ns;
			return true;
		}
	}

	*must(array_push(&search->intrusions)) =
		(struct intrusion){ search->owner,
				    { occupant->thread, occupant->name, occupant->priority },
				    occupant->cpu,
				    ns };
	return true;
}

static void search_leg(void *user, const struct leg *leg)
{
	struct inversion_search *search = user;

	if (leg->kind != LEG_READY || !leg->depth ||
	    !outranks(search, search->waiter_priority, leg->dispatch->priority))
		return;
	search->owner = (struct party){ leg->dispatch->thread, leg->dispatch->name,
					leg->dispatch->priority };
	critical_path_occupants(search->history, &leg->window, count_intruder, search);
}

static bool is_for_lock_or_reply(const struct dispatch *dispatch)
{
	return dispatch->left.state == TB_WAIT_LOCK || dispatch->left.state == TB_WAIT_REPLY;
}

static void find_inversion(struct findings *findings, void *state, const struct dispatch *dispatch,
			   struct window window)
{
	struct inversion_search search = {
		.history = findings->history,
		.low_is_urgent = tb_trace_info(findings->history->trace)->low_is_urgent,
		.waiter_priority = dispatch->left.priority,
	};
	struct finding finding = { .kind = FINDING_INVERSION, .time_ns = dispatch->left.time_ns };
	uint64_t longest_ns = 0;

	(void)state;
	if (!waited_for_lock(dispatch) && !waited_for_server(dispatch))
		return;

	window.from_ns = dispatch->left.time_ns;
	critical_path_walk(
		search.history, window,
		&(struct critical_path_visitor){ &search, is_for_lock_or_reply, search_leg });

	for (size_t i = 0; i < search.intrusions.count; i++) {
		const struct intrusion *intrusion = &search.intrusions.items[i];

		finding.duration_ns += intrusion->ns;
		if (intrusion->ns > longest_ns) {
			longest_ns = intrusion->ns;
			finding.owner = intrusion->owner;
			finding.intruder = intrusion->intruder;
			finding.cpu = intrusion->cpu;
		}
	}
	free(search.intrusions.items);

	finding.dispatch = *dispatch;
	finding.variant = dispatch->left.object;
	if (longest_ns)
		findings_add(findings, finding, &window);
}

const struct detector inversion_detector = { .delay = find_inversion };
