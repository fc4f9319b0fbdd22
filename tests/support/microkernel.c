/* The steps of the random microkernel, and the sampling of its state. */
#include "microkernel.h"

#include <tbuf/tbuf.h>

#include "port/fake.h"
#include "random.h"
#include "reader/base/must.h"

#define MOST_CPUS 3u
#define IPI 7u
#define TIMER 8u

/* An interval is named by its index plus 1, and 0 is none. */
struct micro_thread {
	enum thread_status status;
	uint32_t cpu; /* where it runs or last ran, plus 1 */
	size_t syscall;
	size_t fault;
	size_t call;
	bool answered;
	bool has_waited; /* since its call or the last delivery */
	bool is_called;	 /* it has been given a call, and has not been woken yet */
	uint32_t lender;
	uint32_t first_lender;
};

static struct {
	struct micro_truth truth;
	struct micro_thread threads[MICRO_THREADS + 1];
	uint32_t running[MOST_CPUS];
	uint32_t irq[MOST_CPUS]; /* or 0 */
	struct time_range window;
	enum micro_loss loss;
	uint64_t now_ns;
	uint64_t seed;
	uint32_t cpus;
	uint32_t cpu;
} micro;

static uint32_t below(uint32_t limit)
{
	return (uint32_t)random_below(&micro.seed, limit);
}

static struct true_interval *interval_named(size_t name)
{
	return &micro.truth.intervals.items[name - 1];
}

static size_t open_interval(enum interval_kind kind, uint32_t thread, uint64_t id)
{
	*must(array_push(&micro.truth.intervals)) = (struct true_interval){ .kind = kind,
									    .from_ns = micro.now_ns,
									    .until_ns = TB_UNKNOWN,
									    .id = id,
									    .thread = thread };
	return micro.truth.intervals.count;
}

static void close_interval(size_t *name)
{
	interval_named(*name)->until_ns = micro.now_ns;
	*name = 0;
}

/* Sampling */

static bool is_on_cpu(const struct micro_thread *thread)
{
	return thread->status == THREAD_RUNNING && !micro.irq[thread->cpu - 1];
}

static enum ipc_part part_under_way(const struct micro_thread *client)
{
	const struct true_interval *call = interval_named(client->call);
	const struct micro_thread *server = &micro.threads[call->server];

	if (client->status != THREAD_WAITING && (client->answered || client->has_waited))
		return is_on_cpu(client) ? IPC_WORK : IPC_PREEMPTED;
	if (!call->has_delivery)
		return IPC_QUEUED;
	if (server->call)
		return IPC_NESTED;
	if (server->status == THREAD_WAITING)
		return server->is_called ? IPC_QUEUED : IPC_BLOCKED;
	return is_on_cpu(server) ? IPC_WORK : IPC_PREEMPTED;
}

static void sample(uint32_t id, uint64_t ns)
{
	const struct micro_thread *thread = &micro.threads[id];
	struct true_thread *sums = &micro.truth.threads[id];

	if (thread->call)
		interval_named(thread->call)->parts_ns[part_under_way(thread)] += ns;
	if (!is_on_cpu(thread))
		return;

	*(thread->syscall || thread->fault ? &sums->kernel_ns : &sums->user_ns) += ns;
	if (thread->syscall)
		interval_named(thread->syscall)->cpu_ns += ns;
	if (thread->fault)
		interval_named(thread->fault)->cpu_ns += ns;
	if (thread->lender) {
		sums->borrowed_ns += ns;
		micro.truth.threads[thread->first_lender].lent_ns += ns;
	}
}

static void let_time_pass(void)
{
	uint64_t from_ns = later(micro.now_ns, micro.window.from_ns);
	uint64_t until_ns;

	micro.now_ns += 1 + below(MICRO_LONGEST_STEP_NS);
	until_ns = earlier(micro.now_ns, micro.window.until_ns);
	for (uint32_t id = 1; id <= MICRO_THREADS && until_ns > from_ns; id++)
		sample(id, until_ns - from_ns);
}

/* Steps. Each does nothing where it is not possible. */

static void end_call_if_over(struct micro_thread *thread)
{
	if (thread->call && thread->answered && thread->status == THREAD_RUNNING)
		close_interval(&thread->call);
}

static void wake(uint32_t id)
{
	if (micro.threads[id].status != THREAD_WAITING)
		return;
	tb_ready(id);
	micro.threads[id].status = THREAD_READY;
	micro.threads[id].is_called = false;
}

static void switch_to(uint32_t id, bool waits)
{
	uint32_t prev_id = micro.running[micro.cpu];
	struct micro_thread *prev = &micro.threads[prev_id];
	struct micro_thread *next = &micro.threads[id];
	uint32_t state = waits && prev_id ? TB_WAIT_SLEEP + below(2) * 4 : TB_PREEMPTED;

	if (id == prev_id || (id && next->status == THREAD_RUNNING))
		return;
	if (id && next->status == THREAD_WAITING)
		tb_handoff(prev_id, prev_id, state, id, id);
	else
		tb_switch(prev_id, prev_id, state, id, id);

	prev->status = waits ? THREAD_WAITING : THREAD_READY;
	prev->has_waited |= waits;
	micro.truth.threads[id].migrations += next->cpu && next->cpu != micro.cpu + 1 &&
					      micro.now_ns >= micro.window.from_ns &&
					      micro.now_ns <= micro.window.until_ns;
	next->status = THREAD_RUNNING;
	next->cpu = micro.cpu + 1;
	next->is_called = false;
	micro.running[micro.cpu] = id;
	end_call_if_over(next);
}

static void interrupt(void)
{
	uint32_t *irq = &micro.irq[micro.cpu];

	if (*irq) {
		tb_irq_exit(*irq);
		*irq = 0;
		return;
	}
	*irq = below(2) ? IPI : TIMER;
	tb_irq_enter(*irq);
	for (size_t i = 0; *irq == IPI && i < micro.truth.intervals.count; i++) {
		struct true_interval *ipi = &micro.truth.intervals.items[i];

		if (ipi->kind == INTERVAL_IPI && ipi->thread == micro.cpu &&
		    ipi->until_ns == TB_UNKNOWN)
			ipi->until_ns = micro.now_ns;
	}
}

static void send_ipi(uint32_t cpu)
{
	tb_ipi_send(cpu, IPI);
	open_interval(INTERVAL_IPI, cpu, IPI);
}

static void cross_into_or_out_of_kernel(uint32_t id)
{
	struct micro_thread *thread = &micro.threads[id];
	uint32_t number = below(4);

	if (thread->fault) {
		tb_fault_exit();
		close_interval(&thread->fault);
	} else if (micro.truth.threads[id].has_syscall && !below(4)) {
		tb_fault_enter(number, 0x1000);
		thread->fault = open_interval(INTERVAL_FAULT, id, number);
	} else if (thread->syscall) {
		tb_syscall_exit((int)number - 1);
		interval_named(thread->syscall)->failed = !number;
		close_interval(&thread->syscall);
	} else {
		tb_syscall_enter(number, 1, 2);
		thread->syscall = open_interval(INTERVAL_SYSCALL, id, number);
		micro.truth.threads[id].has_syscall = true;
	}
}

static void call(uint32_t id)
{
	struct micro_thread *thread = &micro.threads[id];
	uint32_t label = below(3);

	if (thread->call || id == MICRO_THREADS)
		return;
	tb_ipc_call(below(2), label);
	thread->call = open_interval(INTERVAL_IPC, id, label);
	thread->answered = thread->has_waited = false;
}

static void end_loan_of(uint32_t lender)
{
	for (uint32_t id = 1; id <= MICRO_THREADS; id++)
		if (micro.threads[id].lender == lender)
			micro.threads[id].lender = 0;
}

/* A server has a greater id than its client. A second delivery forwards the call. */
static void deliver(uint32_t id)
{
	struct micro_thread *client = &micro.threads[id];
	struct true_interval *delivered;
	uint32_t server_id = id + 1 + below(MICRO_THREADS - id + (id == MICRO_THREADS));
	struct micro_thread *server;

	if (!client->call || client->answered)
		return;
	server = &micro.threads[server_id];

	/*
	 * As in a real kernel, where a loss hides its state, a server that takes a call was free.
	 */
	if (micro.loss && (server->call || server->status == THREAD_READY))
		return;
	delivered = interval_named(client->call);
	delivered->server = server_id;
	delivered->has_delivery = true;
	tb_ipc_deliver(id, delivered->server);
	server->is_called = server->status == THREAD_WAITING;
	client->has_waited = client->status == THREAD_WAITING;
	if (below(2))
		return;

	tb_lend_time(id, delivered->server);
	end_loan_of(id);
	server->lender = id;
	server->first_lender = client->lender ? client->first_lender : id;
}

/* One that was never delivered has timed out. */
static void reply(uint32_t id)
{
	struct micro_thread *client = &micro.threads[id];
	struct true_interval *answered = client->call ? interval_named(client->call) : NULL;

	if (!answered || client->answered || (!answered->has_delivery && below(8)))
		return;
	answered->failed = !answered->has_delivery || !below(4);
	tb_ipc_reply(id, answered->failed);
	client->answered = true;
	end_loan_of(id);
	end_call_if_over(client);
}

static void step(void)
{
	uint32_t self = micro.irq[micro.cpu] ? 0 : micro.running[micro.cpu];
	uint32_t other = 1 + below(MICRO_THREADS);
	uint32_t choice = below(16);

	if (!choice || (micro.irq[micro.cpu] && choice > 8))
		interrupt();
	else if (choice == 1)
		send_ipi(below(micro.cpus));
	else if (choice < 4)
		wake(other);
	else if (choice < 6)
		deliver(other);
	else if (choice < 8)
		reply(other);
	else if (choice < 11 && !micro.irq[micro.cpu])
		switch_to(below(8) ? other : 0, below(3));
	else if (self && choice < 13)
		call(self);
	else if (self)
		cross_into_or_out_of_kernel(self);
}

static void cause_loss(enum micro_loss loss, uint32_t at)
{
	static const uint32_t classes[] = { TB_CLASS_SYSCALL, TB_CLASS_IPC, TB_CLASS_ALL };
	uint32_t head = fake_ring(micro.cpu)->head.narrow[0];

	if (loss == MICRO_TORN && head > 2 * MICRO_THREADS && !below(200))
		fake_slot(micro.cpu, head - 1)->payload[1] ^= 0x100;
	else if (loss == MICRO_PAUSED && at % 400 == 300)
		tb_disable(classes[below(3)]);
	else if (loss == MICRO_PAUSED && at % 400 == 340)
		tb_enable(TB_CLASS_ALL);
}

struct micro_truth micro_run(uint64_t seed, uint32_t cpus, enum micro_loss loss,
			     struct time_range window)
{
	micro = (__typeof__(micro)){ .window = window, .loss = loss, .seed = seed, .cpus = cpus };
	micro.truth.path = fake_start(fake_config(cpus, loss == MICRO_WRAPPED ? 256 : 4096));
	for (uint32_t id = 1; id <= MICRO_THREADS; id++) {
		tb_thread_create(id, "", id);
		micro.threads[id].status = THREAD_WAITING;
	}

	for (uint32_t at = 0; at < MICRO_STEPS; at++) {
		let_time_pass();
		micro.cpu = below(cpus);
		fake_at(micro.cpu, micro.now_ns);
		step();
		cause_loss(loss, at);
	}
	tb_event(1);
	return micro.truth;
}
