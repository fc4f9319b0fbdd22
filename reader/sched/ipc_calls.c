/* Each client's open calls, and the servers that have them or that they wait for. */
#include "reader/event/payload.h"
#include "reader/sched/checkpoint/threads.h"
#include "reader/sched/kernel_calls.h"
#include "reader/sched/thread_table.h"

/* Endpoints come and go, and no event says so. With more, their servers are learnt afresh. */
#define MAX_ENDPOINTS 65536u

/* In place of an endpoint's server, once several threads have served it. */
static char several_servers;

static void note_server(struct scheduler *scheduler, struct thread *thread, uint64_t endpoint)
{
	struct thread *known = map_get(&scheduler->servers, endpoint);
	bool replaces = !known ||
			(known != (void *)&several_servers && known->state.status == THREAD_EXITED);

	if (known == thread)
		return;
	if (scheduler->servers.count == MAX_ENDPOINTS)
		map_free(&scheduler->servers, NULL);
	if (!map_put(&scheduler->servers, endpoint, replaces ? (void *)thread : &several_servers))
		scheduler->meta->out_of_memory = true;
}

/* The calls of a client, less those whose replies a gap may hide. NULL if it never made one. */
static struct thread_activity *calls_of(const struct scheduler *scheduler, struct thread *client)
{
	struct thread_activity *activity = client ? client->activity : NULL;

	if (activity && activity->call_depth &&
	    activity->calls[activity->call_depth - 1].from_ns < scheduler->gap_end_ns[WATCHED_IPC])
		activity->call_depth = 0;
	return activity;
}

/* A call to an endpoint says what its client is about to wait for, as tb_block() does. */
static void await_reply(struct scheduler *scheduler, struct thread *client,
			const struct tb_record *record)
{
	client->state.object = record_callee(record);
	client->state.block =
		(struct block_call){ record->time_ns, record_ip(record), TB_WAIT_REPLY };
	client->block_epoch = scheduler->lock_epoch;
}

static void on_call(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record)
{
	bool to_thread = record_type(record) == TB_EV_IPC_CALL_THREAD;
	struct thread *client = cpu->context;
	struct thread *server = to_thread && record_callee(record)
					? actor(scheduler, cpu, record_callee(record))
					: NULL;
	struct thread_activity *activity;

	if (!client || !client->public.id || !activity_of(scheduler, client))
		return;
	activity = calls_of(scheduler, client);
	scheduler->has_ipc_calls = true;
	if (!to_thread)
		await_reply(scheduler, client, record);

	/* No real nesting is this deep, so the replies to the outer ones were not logged. */
	if (activity->call_depth == MAX_NESTED_CALLS) {
		meta_fault(scheduler->meta, FAULT_HOOK, record->time_ns,
			   "a thread makes one IPC call after another with no reply; each "
			   "tb_ipc_call() needs a tb_ipc_reply(), also when it fails");
		activity->call_depth = 0;
	}
	activity->calls[activity->call_depth++] =
		(struct ipc_call){ .server = server ? &server->public : NULL,
				   .from_ns = record->time_ns,
				   .delivered_ns = TB_UNKNOWN,
				   .endpoint = to_thread ? TB_UNKNOWN : record_callee(record),
				   .label = record_label(record),
				   .ip = record_ip(record) };
}

static void on_deliver(struct scheduler *scheduler, struct cpu *cpu, struct ipc_call *call,
		       const struct tb_record *record)
{
	struct thread *server = actor(scheduler, cpu, record_server(record));

	if (!server || !server->public.id)
		return;
	/* A thread that a call is forwarded to does not serve its endpoint. */
	if (call->delivered_ns == TB_UNKNOWN && call->endpoint != TB_UNKNOWN)
		note_server(scheduler, server, call->endpoint);
	call->server = &server->public;
	call->delivered_ns = record->time_ns;
}

/* A thread that waits for a message at an endpoint serves it, unless it is waiting for a reply. */
static void on_block(struct scheduler *scheduler, struct thread *thread,
		     const struct tb_record *record)
{
	if (thread && TB_KIND_DETAIL(record->kind) == TB_WAIT_RECEIVE &&
	    !(thread->activity && thread->activity->call_depth))
		note_server(scheduler, thread, record_object(record));
}

void ipc_entry(struct scheduler *scheduler, struct cpu *cpu, const struct tb_record *record)
{
	uint32_t type = record_type(record);
	struct thread_activity *activity;
	struct thread *client;

	if (type == TB_EV_BLOCK) {
		on_block(scheduler, cpu->context, record);
		return;
	}
	if (type == TB_EV_IPC_CALL || type == TB_EV_IPC_CALL_THREAD) {
		on_call(scheduler, cpu, record);
		return;
	}

	client = actor(scheduler, cpu, record_client(record));
	activity = calls_of(scheduler, client);
	if (!activity)
		return;
	if (type == TB_EV_IPC_REPLY) {
		activity->call_depth -= activity->call_depth > 0;
		if (client->state.status != THREAD_WAITING &&
		    client->state.block.reason == TB_WAIT_REPLY)
			client->state.object = TB_UNKNOWN;
		modes_end_loan(scheduler, client, record->time_ns);
	} else if (activity->call_depth) {
		on_deliver(scheduler, cpu, &activity->calls[activity->call_depth - 1], record);
	}
}

bool ipc_innermost(const struct scheduler *scheduler, const struct thread *thread,
		   struct ipc_call *call)
{
	const struct thread_activity *activity = thread->activity;
	const struct thread *server;

	if (!activity || !activity->call_depth)
		return false;
	*call = activity->calls[activity->call_depth - 1];
	if (!call->server && call->endpoint != TB_UNKNOWN) {
		server = map_get(&scheduler->servers, call->endpoint);
		if (server && server != (void *)&several_servers && server != thread &&
		    server->state.status != THREAD_EXITED)
			call->server = &server->public;
	}
	return !is_hidden_since(scheduler, WATCHED_IPC, call->from_ns);
}

static void pin_activity(struct scheduler *scheduler, const struct thread_activity *activity,
			 void (*pin)(struct scheduler *scheduler, const struct tb_thread *thread))
{
	const struct thread *others[] = { activity->lender, activity->first_lender,
					  activity->borrower };

	for (size_t i = 0; i < COUNT_OF(others); i++)
		if (others[i])
			pin(scheduler, &others[i]->public);
	for (uint32_t i = 0; i < activity->call_depth; i++)
		pin(scheduler, activity->calls[i].server);
}

void ipc_pin(struct scheduler *scheduler,
	     void (*pin)(struct scheduler *scheduler, const struct tb_thread *thread))
{
	const struct thread *server;
	bool has_dead_server = false;

	for (size_t i = 0; i < scheduler->threads.count; i++)
		if (scheduler->threads.items[i]->activity)
			pin_activity(scheduler, scheduler->threads.items[i]->activity, pin);

	for (size_t cursor = 0; (server = map_next(&scheduler->servers, &cursor));)
		has_dead_server |= server != (void *)&several_servers && server->found_dead;
	if (has_dead_server)
		map_free(&scheduler->servers, NULL);
}

static void *carry_server(struct carrier *carrier, void *user, uint64_t endpoint, void *server)
{
	(void)user;
	(void)endpoint;
	return carry_number(carrier, server == &several_servers)
		       ? &several_servers
		       : (void *)carry_own_thread(carrier, server);
}

void ipc_carry(struct carrier *carrier, struct scheduler *scheduler)
{
	carry_map(carrier, &scheduler->servers, carry_server, NULL, NULL);
}
