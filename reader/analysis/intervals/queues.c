/*
 * The rule for a queue's depth and for its messages.
 *
 * A queue may have held messages when the trace began, and may have gained or lost some in a gap.
 * Its depth is therefore counted from 0, and what rests on that is held back until an entry gives
 * the true one: a report of the depth, or a receiver that waits. If neither comes, the count stands
 * for a queue that has met no gap and never gave out more than it was seen to take.
 */
#include <stdlib.h>
#include <string.h>

#include "reader/analysis/intervals/gauges.h"

#define MOST_HELD_BY_QUEUE 1024u
#define MOST_HELD 16384u
#define MOST_QUEUES 65536u

enum depth_knowledge {
	DEPTH_PRESUMED, /* it seems to have been empty when the trace began */
	DEPTH_AT_LEAST,
	DEPTH_KNOWN,
};

struct traced_queue {
	struct gauge gauge;
	uint64_t depth;
	uint64_t elders; /* how many of its messages were sent unseen, and so come out first */
	uint64_t raised; /* by how much the depths that are held back are known to be too low */
	enum depth_knowledge knowledge;
	bool numbered;	  /* its messages pair by their numbers, whatever else it held */
	bool out_of_step; /* the pairing has sends that it no longer holds */
	ARRAY(struct interval) held;
};

struct traced_send {
	const struct tb_thread *sender;
	uint64_t message;
	uint64_t ip;
};

struct traced_queues {
	struct intervals *intervals;
	struct gauges gauges;
	ARRAY(struct traced_send) sends; /* by the pairing's slot */
	size_t held;
};

/* A message that was paired by order alone may have been sent earlier. */
static void doubt_message(const struct traced_queue *queue, struct interval *message)
{
	if (!queue->numbered)
		message->most = TB_UNKNOWN;
}

/* `exact`: the depths, with `raised`, are the true ones. */
static void give_held(struct traced_queues *state, const struct traced_queue *queue, bool exact)
{
	for (size_t i = 0; i < queue->held.count; i++) {
		struct interval interval = queue->held.items[i];

		if (interval.kind == READING_QUEUE) {
			interval.least += queue->raised;
			interval.most = exact ? interval.least : TB_UNKNOWN;
		} else if (!exact || queue->raised) {
			doubt_message(queue, &interval);
		}
		intervals_give(state->intervals, &interval);
	}
}

static void let_go(struct traced_queues *state, struct traced_queue *queue, bool exact)
{
	give_held(state, queue, exact);
	state->held -= queue->held.count;
	free(queue->held.items);
	memset(&queue->held, 0, sizeof(queue->held));
	queue->raised = 0;
}

static NEVER_INLINE void hold_back(struct traced_queues *state, struct traced_queue *queue,
				   struct interval *interval)
{
	if (interval->kind == READING_QUEUE)
		interval->least -= queue->raised;
	*must(array_push(&queue->held)) = *interval;
	if (++state->held < MOST_HELD && queue->held.count < MOST_HELD_BY_QUEUE &&
	    !state->gauges.in_gap)
		return;
	let_go(state, queue, queue->knowledge == DEPTH_PRESUMED);
	if (queue->knowledge == DEPTH_PRESUMED)
		queue->knowledge = DEPTH_KNOWN;
}

static inline void give(struct traced_queues *state, struct traced_queue *queue,
			struct interval *interval)
{
	if (queue->knowledge == DEPTH_KNOWN)
		intervals_give(state->intervals, interval);
	else
		hold_back(state, queue, interval);
}

static inline void give_depth(struct traced_queues *state, struct traced_queue *queue,
			      const struct tb_record *record, enum outcome outcome)
{
	struct interval reading;

	set_reading(&reading, state->intervals, READING_QUEUE,
		    object_subject(state->intervals, queue->gauge.id), record);
	/* While another CPU is in a gap, it may send and receive unseen. */
	if (state->gauges.in_gap)
		queue->depth = 0;
	reading.outcome = outcome;

	/* A message that goes straight from a waiting sender to a receiver takes no room. */
	reading.least = reading.most = queue->depth - (record_is_for_waiter(record) &&
						       queue->depth > queue->gauge.capacity);
	reading.detail.level.capacity = queue->gauge.capacity;
	give(state, queue, &reading);
}

/* NULL if there are too many. */
static inline struct traced_queue *queue_of(struct traced_queues *state, uint64_t id)
{
	struct traced_queue *queue = map_get(&state->gauges.by_id, id);

	if (!queue && state->gauges.by_id.count == MOST_QUEUES) {
		state->intervals->overflowed |= queue_rule.kinds;
		return NULL;
	}
	if (!queue) {
		queue = gauges_add(&state->gauges, id, sizeof(*queue));
		queue->knowledge = state->gauges.has_gaps ? DEPTH_AT_LEAST : DEPTH_PRESUMED;
	}
	gauges_activate(&state->gauges, &queue->gauge);
	return queue;
}

static void learn_depth(struct traced_queues *state, struct traced_queue *queue, uint64_t depth)
{
	if (state->gauges.in_gap)
		return;
	if (depth >= queue->depth) {
		queue->raised += depth - queue->depth;
		queue->elders += depth - queue->depth;
	} else {
		queue->out_of_step = true;
		queue->elders = 0;
	}
	let_go(state, queue, depth >= queue->depth);
	queue->depth = depth;
	queue->knowledge = DEPTH_KNOWN;
	if (!depth && queue->out_of_step) {
		pairing_drop_sends(state->gauges.pairing, queue->gauge.id);
		queue->out_of_step = false;
	}
}

static void open_message(struct traced_queues *state, struct traced_queue *queue,
			 const struct tb_record *record)
{
	pairing_entry(state->gauges.pairing, record, 0, NULL);
	*must(array_at(&state->sends, pairing_opened(state->gauges.pairing))) =
		(struct traced_send){ record_is_for_waiter(record)
					      ? NULL
					      : logging_thread(state->intervals, record),
				      record_message(record), record_ip(record) };
	if (pairing_forgotten(state->gauges.pairing))
		state->intervals->overflowed |= KIND_BIT(INTERVAL_MESSAGE);
	queue->numbered |= record_message(record) != 0;
}

static void on_send(struct traced_queues *state, struct traced_queue *queue,
		    const struct tb_record *record)
{
	if (intervals_want(state->intervals, INTERVAL_MESSAGE))
		open_message(state, queue, record);
	queue->depth++;
	give_depth(state, queue, record, OUTCOME_ADDED);
}

static inline void set_message(struct interval *message, const struct traced_queues *state,
			       const struct partner *send, uint64_t now_ns)
{
	set_paired(message, INTERVAL_MESSAGE, object_subject(state->intervals, send->object), send,
		   now_ns);
	message->peer = state->sends.items[send->slot].sender;
	message->amount = state->sends.items[send->slot].message;
	message->ip = state->sends.items[send->slot].ip;
}

static void close_message(struct traced_queues *state, struct traced_queue *queue,
			  const struct tb_record *record, struct interval *message)
{
	struct partner send;
	bool is_elder;

	queue->numbered |= record_message(record) != 0;
	is_elder = queue->elders && !queue->numbered;
	if (is_elder)
		pairing_pass(state->gauges.pairing, record);

	if (!is_elder && pairing_entry(state->gauges.pairing, record, 0, &send)) {
		set_message(message, state, &send, record->time_ns);
		if (queue->out_of_step && !queue->numbered) {
			message->least = 0;
			message->most = TB_UNKNOWN;
		}
	} else {
		*message = unknown_interval(INTERVAL_MESSAGE,
					    object_subject(state->intervals, queue->gauge.id),
					    record->time_ns);
		message->amount = record_message(record);
		queue->elders -= queue->elders != 0;
	}
	message->thread = logging_thread(state->intervals, record);
	message->cpu = record->cpu;
}

static void on_receive(struct traced_queues *state, struct traced_queue *queue,
		       const struct tb_record *record)
{
	bool pairs = intervals_want(state->intervals, INTERVAL_MESSAGE);
	struct interval message;

	/* No reading shows yet that the queue held this message. */
	if (queue->knowledge != DEPTH_KNOWN && !queue->held.count && !queue->depth &&
	    !state->gauges.in_gap) {
		queue->depth = queue->elders = 1;
		queue->knowledge = DEPTH_AT_LEAST;
		give_depth(state, queue, record, OUTCOME_PLAIN);
	}
	if (pairs)
		close_message(state, queue, record, &message);
	if (queue->depth) {
		queue->depth--;
	} else {
		/* It held one more than was thought, or the send is logged after its receive. */
		queue->raised += queue->knowledge != DEPTH_KNOWN;
		queue->out_of_step |= queue->knowledge == DEPTH_KNOWN;
		queue->knowledge = DEPTH_AT_LEAST;
	}
	if (pairs)
		give(state, queue, &message);
	give_depth(state, queue, record, OUTCOME_REMOVED);
}

/* An interrupt may send just before a receiver logs its wait, so a known depth is left as it is. */
static void on_receiver_waits(struct traced_queues *state, const struct tb_record *record)
{
	struct traced_queue *queue = queue_of(state, record_object(record));

	pairing_entry(state->gauges.pairing, record, 0, NULL);
	if (queue && (queue->knowledge != DEPTH_KNOWN || queue->out_of_step))
		learn_depth(state, queue, 0);
}

static void on_queue_entry(struct traced_queues *state, const struct tb_record *record)
{
	struct traced_queue *queue = queue_of(state, record_object(record));
	uint32_t type = record_type(record);

	if (!queue)
		return;
	state->intervals->logs_refusals |= type == TB_EV_QUEUE_REFUSED || type == TB_EV_QUEUE_DEPTH;
	if (type == TB_EV_IPC_SEND) {
		on_send(state, queue, record);
	} else if (type == TB_EV_IPC_RECEIVE) {
		on_receive(state, queue, record);
	} else if (type == TB_EV_QUEUE_REFUSED) {
		give_depth(state, queue, record, OUTCOME_FAILED);
	} else {
		pairing_entry(state->gauges.pairing, record, 0, NULL);
		if (!record_resets_queue(record))
			queue->gauge.capacity = limit_or_unknown(record_queue_capacity(record));
		learn_depth(state, queue, record_queue_depth(record));
		give_depth(state, queue, record, OUTCOME_PLAIN);
	}
}

static void lose_depth(void *user, struct gauge *gauge)
{
	struct traced_queue *queue = (struct traced_queue *)gauge;
	struct traced_queues *state = user;

	/* Only the kernel's boot shows that it was empty, now that nothing can prove otherwise. */
	let_go(state, queue, queue->knowledge == DEPTH_PRESUMED && state->intervals->start_ns);
	queue->knowledge = DEPTH_AT_LEAST;
	queue->depth = queue->elders = 0;
}

static enum tb_next on_gap(void *user, const struct tb_gap *gap)
{
	struct traced_queues *state = user;

	if (gap->classes & TB_CLASS_IPC)
		gauges_gap(&state->gauges, state->intervals, READING_QUEUE, gap, lose_depth, state);
	return TB_CONTINUE;
}

static const struct traced_queue *active_queue(const struct traced_queues *state, size_t index)
{
	return (const struct traced_queue *)state->gauges.active.items[index];
}

static void on_entry(void *user, const struct tb_record *record)
{
	struct traced_queues *state = user;
	uint32_t type = record_type(record);

	gauges_entry(&state->gauges, state->intervals, INTERVAL_MESSAGE, record);
	if (type == TB_EV_IPC_SEND || type == TB_EV_IPC_RECEIVE || type == TB_EV_QUEUE_REFUSED ||
	    type == TB_EV_QUEUE_DEPTH)
		on_queue_entry(state, record);
	else if (type == TB_EV_BLOCK && TB_KIND_DETAIL(record->kind) == TB_WAIT_RECEIVE)
		on_receiver_waits(state, record);
}

static void visit_open(void *user)
{
	struct traced_queues *state = user;
	uint64_t now_ns = intervals_now_ns(state->intervals);
	struct partner send;

	for (size_t i = 0; i < state->gauges.active.count; i++)
		give_held(state, active_queue(state, i),
			  active_queue(state, i)->knowledge == DEPTH_PRESUMED);

	for (uint32_t cursor = 0;
	     pairing_next_open(state->gauges.pairing, &cursor, now_ns, &send);) {
		const struct traced_queue *queue = map_get(&state->gauges.by_id, send.object);
		struct interval message;

		set_message(&message, state, &send, now_ns);
		message.open = true;
		if (queue->out_of_step) {
			message.least = 0;
			message.most = TB_UNKNOWN;
		}
		intervals_give(state->intervals, &message);
	}
}

static void pin(void *user)
{
	const struct traced_queues *state = user;
	struct tb_trace *trace = state->intervals->trace;
	struct partner send;

	for (uint32_t cursor = 0; pairing_next_open(state->gauges.pairing, &cursor, 0, &send);)
		trace_pin(trace, state->sends.items[send.slot].sender, NULL);
	for (size_t i = 0; i < state->gauges.active.count; i++) {
		for (size_t j = 0; j < active_queue(state, i)->held.count; j++) {
			trace_pin(trace, active_queue(state, i)->held.items[j].thread, NULL);
			trace_pin(trace, active_queue(state, i)->held.items[j].peer, NULL);
		}
	}
}

static int attach(void *user, struct tb_error *error)
{
	(void)error;
	((struct traced_queues *)user)->gauges.pairing = pairing_new();
	return TB_OK;
}

static void free_queue(void *queue)
{
	free(((struct traced_queue *)queue)->held.items);
	free(queue);
}

static void free_state(void *user)
{
	struct traced_queues *state = user;

	gauges_free(&state->gauges, free_queue);
	free(state->sends.items);
}

static void *carry_queue(struct carrier *carrier, void *user, uint64_t id, void *value)
{
	struct traced_queue *queue = must(carry_object(carrier, value, sizeof(*queue)));
	struct traced_queues *state = user;

	CARRIES(struct traced_queue);
	carry_gauge(carrier, &queue->gauge, id);
	CARRY(carrier, queue->depth, queue->elders, queue->raised, queue->numbered,
	      queue->out_of_step);
	CARRY_BELOW(carrier, queue->knowledge, DEPTH_KNOWN + 1);
	CARRY_LENGTH(carrier, &queue->held);
	for (size_t i = 0; i < queue->held.count; i++) {
		carry_interval(carrier, state->intervals, &queue->held.items[i]);
		carry_require(carrier, queue_rule.kinds & KIND_BIT(queue->held.items[i].kind));
	}
	return queue;
}

static void carry_state(struct carrier *carrier, void *user)
{
	struct traced_queues *state = user;
	struct partner send;

	CARRIES(struct traced_queues);
	CARRIES(struct traced_send);
	NOT_CARRIED(state->intervals);
	CARRY(carrier, state->held);
	carry_map(carrier, &state->gauges.by_id, carry_queue, state, free_queue);
	gauges_carry(carrier, &state->gauges);
	for (uint32_t cursor = 0; pairing_next_open(state->gauges.pairing, &cursor, 0, &send);) {
		struct traced_send *sent = must(array_at(&state->sends, send.slot));

		CARRY_THREAD(carrier, sent->sender);
		CARRY(carrier, sent->message, sent->ip);
		carry_require(carrier, map_get(&state->gauges.by_id, send.object));
	}
}

static const char *name_for(const struct intervals *intervals)
{
	return intervals_want(intervals, INTERVAL_MESSAGE) ? queue_rule.name : "depths";
}

const struct interval_rule queue_rule = {
	.kinds = KIND_BIT(INTERVAL_MESSAGE) | KIND_BIT(READING_QUEUE),
	.classes = TB_CLASS_IPC,
	.state_bytes = sizeof(struct traced_queues),
	.attach = attach,
	.entry = on_entry,
	.entry_types = { TB_EV_IPC_SEND, TB_EV_IPC_RECEIVE, TB_EV_QUEUE_REFUSED, TB_EV_QUEUE_DEPTH,
			 TB_EV_BLOCK },
	.gap = on_gap,
	.visit_open = visit_open,
	.pin = pin,
	.free = free_state,
	.name = "queues",
	.carry = carry_state,
	.name_for = name_for,
};
