/* The rule for the holds of locks, which are the model's slices. */
#include "reader/analysis/intervals/rule.h"

struct hold_state {
	struct intervals *intervals;
	bool ended; /* a hold was, by the entry being delivered */
};

static enum tb_next on_hold(void *user, const void *slice)
{
	struct hold_state *state = user;
	struct intervals *intervals = state->intervals;
	const struct hold_slice *hold = slice;
	struct interval interval;

	set_interval(&interval, INTERVAL_LOCK_HOLD, object_subject(intervals, hold->lock),
		     hold->from_ns, hold->until_ns);
	interval.thread = hold->owner && hold->owner->id ? hold->owner : NULL;
	interval.ip = hold->ip;
	interval.cpu = hold->cpu;
	interval.nested = hold->nested;
	interval.open = intervals->visiting;
	if (!hold->end_seen && !intervals->visiting)
		interval.most = TB_UNKNOWN;
	intervals_give(intervals, &interval);
	state->ended = true;
	intervals_watch(intervals, INTERVAL_LOCK_HOLD);
	return TB_CONTINUE;
}

/* A release whose acquire is not in the trace ends a hold of unknown length. */
static void notice_lone_release(void *user, const struct tb_record *record)
{
	struct hold_state *state = user;

	if (record_type(record) == TB_EV_LOCK_RELEASE && !state->ended) {
		struct interval interval = unknown_interval(
			INTERVAL_LOCK_HOLD, object_subject(state->intervals, record_object(record)),
			record->time_ns);

		interval.thread = logging_thread(state->intervals, record);
		interval.cpu = record->cpu;
		intervals_give(state->intervals, &interval);
	}
	state->ended = false;
}

static void visit_open(void *user)
{
	struct hold_state copy = *(const struct hold_state *)user;

	trace_visit_open(copy.intervals->trace,
			 &(struct slice_handlers){ .user = &copy, .hold = on_hold });
}

static void carry_state(struct carrier *carrier, void *user)
{
	struct hold_state *state = user;

	CARRIES(struct hold_state);
	NOT_CARRIED(state->intervals);
	CARRY(carrier, state->ended);
}

const struct interval_rule lock_hold_rule = {
	.kinds = KIND_BIT(INTERVAL_LOCK_HOLD),
	.classes = TB_CLASS_LOCK,
	.state_bytes = sizeof(struct hold_state),
	.entry = notice_lone_release,
	.entry_types = { TB_EV_LOCK_RELEASE },
	.slices = { .hold = on_hold },
	.visit_open = visit_open,
	.name = "lock holds",
	.carry = carry_state,
};
