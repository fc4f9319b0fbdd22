/*
 * The rule for IPC calls. A round trip lasts from the call until the client runs with its reply.
 *
 * Each thread has a tally of its time in each of the model's states. A call follows one tally at a
 * time: the server's from the delivery, and the client's once that has been woken again.
 */
#include <stdlib.h>

#include "reader/analysis/intervals/rule.h"
#include "reader/base/must.h"
#include "reader/event/types.h"

enum tallied_state {
	TALLIED_UNKNOWN,
	TALLIED_RUNNING,
	TALLIED_PREEMPTED, /* ready, or interrupted */
	TALLIED_BLOCKED,
	TALLIED_CALLED, /* a call has been delivered to it, and it has not been woken yet */
	TALLIED_STATES,
};

struct ipc_tally {
	uint64_t ns[2][TALLIED_STATES]; /* by whether it is in a call of its own */
};

struct round_trip {
	struct ipc_call call;
	const struct tb_thread *followed; /* NULL while the call is queued */
	struct ipc_tally then;		  /* of that thread, at `shared_ns` */
	uint64_t shared_ns;		  /* until when the time is in `parts` */
	uint64_t parts[IPC_PARTS];
	int64_t error;
	uint32_t cpu;
	uint32_t depth;
	bool hidden;
	bool has_waited;
	bool answered;
	bool unsplit;
};

struct ipc_thread {
	const struct tb_thread *thread;
	struct ipc_tally tally;
	uint64_t tallied_ns;
	enum tallied_state state;
	uint32_t depth;
	bool listed;
	struct round_trip trips[MAX_NESTED_CALLS];
};

struct ipc_state {
	struct intervals *intervals;
	ARRAY(struct ipc_thread *) threads; /* by tb_thread.index; NULL until it calls or serves */
	ARRAY(struct ipc_thread *) listed;  /* those that have called since the last gap */
};

static struct ipc_thread *known_thread(const struct ipc_state *state,
				       const struct tb_thread *thread)
{
	return thread && thread->index < state->threads.count ? state->threads.items[thread->index]
							      : NULL;
}

static uint64_t windowed_ns(const struct ipc_state *state, uint64_t from_ns, uint64_t until_ns)
{
	from_ns = later(from_ns, state->intervals->window.from_ns);
	until_ns = earlier(until_ns, state->intervals->window.until_ns);
	return until_ns > from_ns ? until_ns - from_ns : 0;
}

/* Tallies */

static struct ipc_tally tally_at(const struct ipc_state *state, const struct ipc_thread *thread,
				 uint64_t now_ns)
{
	struct ipc_tally tally = thread->tally;

	tally.ns[thread->depth > 0][thread->state] +=
		windowed_ns(state, thread->tallied_ns, now_ns);
	return tally;
}

static void advance_tally(const struct ipc_state *state, struct ipc_thread *thread, uint64_t now_ns)
{
	thread->tally = tally_at(state, thread, now_ns);
	thread->tallied_ns = later(thread->tallied_ns, now_ns);
}

static enum tallied_state state_now(const struct ipc_state *state, const struct ipc_thread *thread)
{
	struct tb_trace *trace = state->intervals->trace;
	const struct thread_state now = trace_thread_state(trace, thread->thread);

	if (now.status == THREAD_RUNNING)
		return tb_trace_cpu(trace, now.cpu)->irq_depth ? TALLIED_PREEMPTED
							       : TALLIED_RUNNING;
	if (now.status == THREAD_READY)
		return TALLIED_PREEMPTED;
	if (thread->state == TALLIED_CALLED)
		return TALLIED_CALLED;
	return now.status == THREAD_UNKNOWN ? TALLIED_UNKNOWN : TALLIED_BLOCKED;
}

static struct ipc_thread *thread_for(struct ipc_state *state, const struct tb_thread *thread,
				     uint64_t now_ns)
{
	struct ipc_thread **place = must(array_at(&state->threads, thread->index));

	if (!*place)
		*place = must(calloc(1, sizeof(**place)));
	if (!(*place)->thread) {
		(*place)->thread = thread;
		(*place)->tallied_ns = now_ns;
		(*place)->state = state_now(state, *place);
	}
	return *place;
}

/* Round trips */

static void share_out(const struct ipc_state *state, const struct ipc_thread *client,
		      struct round_trip *trip, uint64_t now_ns)
{
	static const enum ipc_part parts[TALLIED_STATES] = { [TALLIED_RUNNING] = IPC_WORK,
							     [TALLIED_PREEMPTED] = IPC_PREEMPTED,
							     [TALLIED_BLOCKED] = IPC_BLOCKED,
							     [TALLIED_CALLED] = IPC_QUEUED };
	const struct ipc_thread *followed = known_thread(state, trip->followed);
	struct ipc_tally now;

	if (!followed) {
		trip->parts[IPC_QUEUED] += windowed_ns(state, trip->shared_ns, now_ns);
	} else {
		now = tally_at(state, followed, now_ns);
		for (size_t in_call = 0; in_call < 2; in_call++) {
			for (size_t each = 0; each < TALLIED_STATES; each++) {
				uint64_t ns = now.ns[in_call][each] - trip->then.ns[in_call][each];
				bool nested = in_call && followed != client;

				trip->unsplit |= ns && !nested && each == TALLIED_UNKNOWN;
				trip->parts[nested ? IPC_NESTED : parts[each]] += ns;
			}
		}
		trip->then = now;
	}
	trip->shared_ns = later(trip->shared_ns, now_ns);
}

static void follow(const struct ipc_state *state, const struct ipc_thread *client,
		   struct round_trip *trip, const struct tb_thread *thread, uint64_t now_ns)
{
	share_out(state, client, trip, now_ns);
	trip->followed = thread;
	if (thread)
		trip->then = tally_at(state, known_thread(state, thread), now_ns);
}

static struct interval interval_for(const struct ipc_state *state, const struct ipc_thread *client,
				    struct round_trip trip, uint64_t now_ns)
{
	const struct ipc_call *call = &trip.call;
	uint64_t callee = call->server ? call->server->index : ~call->endpoint;
	const struct subject subject = {
		map_mix(map_mix(client->thread->index + 1, callee), call->label), call->label,
		meta_name(state->intervals->meta, TB_NAME_LABEL, call->label)
	};
	struct interval interval =
		interval_of(INTERVAL_IPC, subject, call->from_ns, later(call->from_ns, now_ns));
	uint64_t total_ns = 0;

	/* A call that succeeded was delivered, at a time that the trace does not give. */
	trip.unsplit |= trip.answered && !trip.error && call->delivered_ns == TB_UNKNOWN;
	share_out(state, client, &trip, interval.until_ns);
	for (size_t part = 0; part < IPC_PARTS; part++)
		total_ns += trip.parts[part];
	trip.unsplit |= total_ns != windowed_ns(state, interval.from_ns, interval.until_ns);
	for (size_t part = 0; part < IPC_PARTS; part++)
		interval.detail.ipc.parts_ns[part] = trip.unsplit ? TB_UNKNOWN : trip.parts[part];

	interval.detail.ipc.endpoint = call->endpoint;
	interval.detail.ipc.error = trip.error;
	interval.detail.ipc.answered = trip.answered;
	interval.outcome = trip.error ? OUTCOME_FAILED : OUTCOME_PLAIN;
	interval.thread = client->thread;
	interval.peer = call->server;
	interval.ip = call->ip;
	interval.depth = trip.depth;
	interval.hidden = trip.hidden;
	interval.cpu = interval.far_cpu = trip.cpu;
	return interval;
}

/* They lasted until `shown_ns` at least. */
static void lose_trips(struct ipc_state *state, struct ipc_thread *client, uint64_t shown_ns)
{
	advance_tally(state, client, shown_ns);
	for (; client->depth; client->depth--) {
		struct interval interval =
			interval_for(state, client, client->trips[client->depth - 1], shown_ns);

		interval.most = TB_UNKNOWN;
		intervals_give(state->intervals, &interval);
	}
}

static void end_trip(struct ipc_state *state, struct ipc_thread *client,
		     const struct tb_record *record)
{
	struct interval interval =
		interval_for(state, client, client->trips[client->depth - 1], record->time_ns);

	client->depth--;
	interval.far_cpu = record->cpu;
	intervals_give(state->intervals, &interval);
}

static const struct tb_thread *server_to_follow(const struct round_trip *trip)
{
	return trip->call.delivered_ns == TB_UNKNOWN ? NULL : trip->call.server;
}

/* The entry may have changed the thread's state, or answered its call. */
static void update(struct ipc_state *state, struct ipc_thread *thread,
		   const struct tb_record *record)
{
	enum thread_status status;
	struct round_trip *trip;
	bool waits;

	if (!thread || !thread->thread)
		return;
	advance_tally(state, thread, record->time_ns);
	thread->state = state_now(state, thread);
	if (!thread->depth)
		return;

	trip = &thread->trips[thread->depth - 1];
	status = trace_thread_state(state->intervals->trace, thread->thread).status;
	/*
	 * Where switches give no state, a client that is off its CPU waits once its call is taken.
	 */
	waits = status == THREAD_WAITING ||
		(status == THREAD_UNKNOWN && !trip->answered && server_to_follow(trip));
	trip->has_waited |= waits;
	if (status == THREAD_EXITED)
		lose_trips(state, thread, record->time_ns);
	else if (status == THREAD_RUNNING && trip->answered)
		end_trip(state, thread, record);
	else if (!waits && (trip->answered || trip->has_waited))
		follow(state, thread, trip, thread->thread, record->time_ns);
	else
		follow(state, thread, trip, server_to_follow(trip), record->time_ns);
}

/* Entries */

static inline bool is_call(const struct tb_record *record)
{
	return record_type(record) == TB_EV_IPC_CALL ||
	       record_type(record) == TB_EV_IPC_CALL_THREAD;
}

static void on_call(struct ipc_state *state, const struct tb_record *record)
{
	struct tb_trace *trace = state->intervals->trace;
	const struct tb_thread *thread = tb_trace_thread(trace, record->cpu, record->ctx);
	struct ipc_thread *client;
	struct round_trip *trip;

	if (!thread || !thread->id || (record->flags & TB_RECORD_NO_CTX))
		return;
	client = thread_for(state, thread, record->time_ns);
	update(state, client, record);
	if (client->depth == MAX_NESTED_CALLS)
		lose_trips(state, client, 0);
	if (!client->listed)
		*must(array_push(&state->listed)) = client;
	client->listed = true;

	trip = &client->trips[client->depth];
	*trip = (struct round_trip){
		.shared_ns = record->time_ns,
		.cpu = record->cpu,
		.depth = client->depth++,
		.hidden = record->flags & TB_RECORD_HIDDEN,
	};
	if (!trace_ipc_call(trace, thread, &trip->call))
		lose_trips(state, client, record->time_ns);
}

/* A server that the trace has not shown yet is waiting for the call, unless it may be running. */
static bool may_run_unseen(const struct ipc_state *state, const struct tb_thread *server)
{
	struct tb_trace *trace = state->intervals->trace;
	const struct tb_cpu_info *cpu;

	if (trace_thread_state(trace, server).status != THREAD_UNKNOWN)
		return false;
	for (uint32_t index = 0; (cpu = tb_trace_cpu(trace, index)); index++)
		if (cpu->events && !cpu->running)
			return true;
	return false;
}

static void note_called(struct ipc_state *state, const struct tb_record *record)
{
	const struct tb_thread *thread =
		tb_trace_thread(state->intervals->trace, record->cpu, record_server(record));
	struct ipc_thread *server = thread ? thread_for(state, thread, record->time_ns) : NULL;

	if (!server)
		return;
	advance_tally(state, server, record->time_ns);
	server->state = may_run_unseen(state, thread) ? TALLIED_UNKNOWN : TALLIED_CALLED;
	server->state = state_now(state, server);
}

static void on_client_entry(struct ipc_state *state, const struct tb_record *record)
{
	struct ipc_thread *client =
		known_thread(state, tb_trace_thread(state->intervals->trace, record->cpu,
						    record_client(record)));
	struct round_trip *trip =
		client && client->depth ? &client->trips[client->depth - 1] : NULL;

	if (record_type(record) == TB_EV_IPC_DELIVER)
		note_called(state, record);
	if (!trip || trip->answered)
		return;

	if (record_type(record) == TB_EV_IPC_REPLY) {
		trip->answered = true;
		trip->error = record_result(record);
	} else if (record_server(record)) {
		trace_ipc_call(state->intervals->trace, client->thread, &trip->call);
		trip->has_waited = false;
	}
	update(state, client, record);
}

/* Of a thread that comes in with no ready event, it is not known when its wait ended. */
static void on_switch(struct ipc_state *state, const struct tb_record *record)
{
	const struct tb_switch_data *row = trace_run(state->intervals->trace, record->cpu);
	struct ipc_thread *next = row ? known_thread(state, row->next) : NULL;

	if (next && next->state == TALLIED_BLOCKED && !record_makes_ready(record))
		next->state = TALLIED_UNKNOWN;
	update(state, row ? known_thread(state, row->prev) : NULL, record);
	update(state, next, record);
}

static NEVER_INLINE void take_entry(struct ipc_state *state, const struct tb_record *record)
{
	struct tb_trace *trace = state->intervals->trace;
	uint32_t type = record_type(record);

	if (is_call(record))
		on_call(state, record);
	else if (type == TB_EV_IPC_DELIVER || type == TB_EV_IPC_REPLY)
		on_client_entry(state, record);
	else if (record_is_switch(record))
		on_switch(state, record);
	else if (type_is_sched(type))
		update(state,
		       known_thread(state,
				    tb_trace_thread(trace, record->cpu, record_thread(record))),
		       record);
	else if (type == TB_EV_IRQ_ENTER || type == TB_EV_IRQ_EXIT)
		update(state, known_thread(state, tb_trace_cpu(trace, record->cpu)->running),
		       record);
}

static void on_entry(void *user, const struct tb_record *record)
{
	struct ipc_state *state = user;

	if (state->threads.count || is_call(record))
		take_entry(state, record);
	if (state->threads.count)
		intervals_watch(state->intervals, INTERVAL_IPC);
}

static enum tb_next on_gap(void *user, const struct tb_gap *gap)
{
	struct ipc_state *state = user;

	if (!(gap->classes & (TB_CLASS_IPC | TB_CLASS_SCHED)))
		return TB_CONTINUE;
	for (size_t i = 0; i < state->listed.count; i++) {
		lose_trips(state, state->listed.items[i], gap_begins_ns(state->intervals, gap));
		state->listed.items[i]->listed = false;
	}
	state->listed.count = 0;
	return TB_CONTINUE;
}

/* A run that no switch began or ended leaves its thread's tally behind. */
static enum tb_next on_run(void *user, const void *slice)
{
	const struct run_slice *run = slice;
	struct ipc_thread *thread = known_thread(user, run->thread);

	if (thread && thread->thread && !run->end_seen) {
		advance_tally(user, thread, run->until_ns);
		thread->state = TALLIED_UNKNOWN;
	}
	return TB_CONTINUE;
}

/* A wait of no length, and a ready time from its start: the thread was woken before it had left. */
static enum tb_next on_wait(void *user, const void *slice)
{
	const struct wait_slice *wait = slice;
	struct ipc_thread *thread = known_thread(user, wait->thread);

	if (thread && thread->state == TALLIED_BLOCKED && wait->ready && wait->end_seen &&
	    wait->from_ns <= thread->tallied_ns)
		thread->state = TALLIED_PREEMPTED;
	return TB_CONTINUE;
}

static void visit_open(void *user)
{
	struct ipc_state *state = user;
	struct intervals *intervals = state->intervals;

	for (size_t i = 0; i < state->listed.count; i++) {
		const struct ipc_thread *client = state->listed.items[i];

		for (uint32_t depth = 0; depth < client->depth; depth++) {
			bool lives = tb_trace_thread(intervals->trace, 0, client->thread->id) ==
				     client->thread;
			struct interval interval =
				interval_for(state, client, client->trips[depth],
					     lives ? intervals_now_ns(intervals) : 0);

			interval.open = true;
			intervals_give(intervals, &interval);
		}
	}
}

static void pin(void *user)
{
	const struct ipc_state *state = user;

	for (size_t i = 0; i < state->listed.count; i++)
		for (uint32_t depth = 0; depth < state->listed.items[i]->depth; depth++)
			trace_pin(state->intervals->trace,
				  state->listed.items[i]->trips[depth].call.server, NULL);
}

static bool release(void *user, const struct tb_thread *thread)
{
	struct ipc_thread *client = known_thread(user, thread);

	if (client && client->thread) {
		lose_trips(user, client, 0);
		*client = (struct ipc_thread){ .listed = client->listed };
	}
	return true;
}

static void free_state(void *user)
{
	struct ipc_state *state = user;

	for (size_t i = 0; i < state->threads.count; i++)
		free(state->threads.items[i]);
	free(state->threads.items);
	free(state->listed.items);
}

/*
 * With a window, no call of the window is open at a checkpoint, unless the window is yet to come.
 */
static uint64_t carry_tallied(struct carrier *carrier, const struct ipc_state *state, uint64_t ns)
{
	ns = carry_number(carrier, ns);
	return carrier->loading && !carrier->own && intervals_clip(state->intervals) ? 0 : ns;
}

static void carry_tally(struct carrier *carrier, const struct ipc_state *state,
			struct ipc_tally *tally)
{
	CARRIES(struct ipc_tally);
	for (size_t in_call = 0; in_call < 2; in_call++)
		for (size_t each = 0; each < TALLIED_STATES; each++)
			tally->ns[in_call][each] =
				carry_tallied(carrier, state, tally->ns[in_call][each]);
}

static void carry_trip(struct carrier *carrier, const struct ipc_state *state,
		       struct round_trip *trip)
{
	CARRIES(struct round_trip);
	carry_ipc_call(carrier, &trip->call);
	CARRY_THREAD(carrier, trip->followed);
	carry_tally(carrier, state, &trip->then);
	for (size_t part = 0; part < IPC_PARTS; part++)
		trip->parts[part] = carry_tallied(carrier, state, trip->parts[part]);
	trip->unsplit = carry_tallied(carrier, state, trip->unsplit);
	CARRY(carrier, trip->shared_ns, trip->error, trip->depth, trip->hidden, trip->has_waited,
	      trip->answered);
	CARRY_CPU(carrier, trip->cpu);
}

static void carry_ipc_thread(struct carrier *carrier, struct ipc_state *state, uint32_t index)
{
	struct ipc_thread **place = must(array_at(&state->threads, index));
	struct ipc_thread *thread;

	CARRIES(struct ipc_thread);
	if (!carry_number(carrier, *place != NULL)) {
		free(*place);
		*place = NULL;
		return;
	}

	thread = *place = must(carry_object(carrier, *place, sizeof(*thread)));
	thread->thread = trace_thread_at(state->intervals->trace, index);
	carry_require(carrier, thread->thread);
	carry_tally(carrier, state, &thread->tally);
	CARRY(carrier, thread->tallied_ns, thread->listed);
	CARRY_BELOW(carrier, thread->state, TALLIED_STATES);
	CARRY_BELOW(carrier, thread->depth, MAX_NESTED_CALLS + 1);
	for (uint32_t depth = 0; depth < thread->depth; depth++)
		carry_trip(carrier, state, &thread->trips[depth]);
}

static bool knows_servers(const struct ipc_state *state, const struct ipc_thread *client)
{
	for (uint32_t depth = 0; client && depth < client->depth; depth++)
		if (server_to_follow(&client->trips[depth]) &&
		    !known_thread(state, server_to_follow(&client->trips[depth])))
			return false;
	return true;
}

static void carry_state(struct carrier *carrier, void *user)
{
	struct ipc_state *state = user;
	size_t count = carry_count(carrier, state->threads.count);

	CARRIES(struct ipc_state);
	NOT_CARRIED(state->intervals);
	while (state->threads.count > count) {
		free(state->threads.items[--state->threads.count]);
		state->threads.items[state->threads.count] = NULL;
	}
	for (uint32_t i = 0; i < count; i++)
		carry_ipc_thread(carrier, state, i);
	for (uint32_t i = 0; i < count; i++)
		carry_require(carrier, knows_servers(state, state->threads.items[i]));

	CARRY_LENGTH(carrier, &state->listed);
	for (size_t i = 0; i < state->listed.count; i++) {
		struct ipc_thread **client = &state->listed.items[i];

		*client = known_thread(
			state, carry_thread(carrier, carrier->loading ? NULL : (*client)->thread));
		carry_require(carrier, *client);
	}
}

/* Any entry may move the parts of a call of the window. */
static bool needs_all(void *user)
{
	const struct ipc_state *state = user;

	for (size_t i = 0; intervals_clip(state->intervals) && i < state->listed.count; i++)
		if (state->listed.items[i]->depth && state->listed.items[i]->trips->call.from_ns <=
							     state->intervals->window.until_ns)
			return true;
	return false;
}

const struct interval_rule ipc_rule = {
	.kinds = KIND_BIT(INTERVAL_IPC),
	.classes = TB_CLASS_IPC | TB_CLASS_SCHED,
	.state_bytes = sizeof(struct ipc_state),
	.entry = on_entry,
	.entry_types = { TB_EV_IPC_CALL, TB_EV_IPC_CALL_THREAD },
	.gap = on_gap,
	.slices = { .run = on_run, .wait = on_wait },
	.visit_open = visit_open,
	.pin = pin,
	.release = release,
	.free = free_state,
	.name = "calls between threads",
	.carry = carry_state,
	.needs_all = needs_all,
};
