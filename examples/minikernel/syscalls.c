/*
 * System calls and IPC. On the fast path the other thread waits on the same CPU, and gets that CPU
 * directly. With inheritance, a server runs at its client's priority and on its client's time.
 */
#include "syscalls.h"

#include "scheduler.h"

enum syscall {
	SYS_ENTER_SPACE,
	SYS_SLEEP,
	SYS_CALL,
	SYS_REPLY_WAIT,
	SYSCALLS
};

static const char *const names[SYSCALLS] = { "enter_space", "sleep", "call", "reply_wait" };
static uint32_t entered[SYSCALLS];
static uint32_t failures;

/* The message that each thread has sent or got, by its id. */
static struct {
	uint32_t label;
	int error;
} messages[MAX_THREADS + 1];

static uintptr_t enter(enum syscall number)
{
	uintptr_t saved = machine_lock();

	tb_syscall_enter(number);
	entered[number]++;
	return saved;
}

static int leave(uintptr_t saved, int result)
{
	failures += result < 0;
	tb_syscall_exit(result);
	machine_unlock(saved);
	return result;
}

void sys_enter_space(uintptr_t space, const char *name)
{
	uintptr_t saved = enter(SYS_ENTER_SPACE);

	tb_thread_space(current_thread()->id, space, name);
	leave(saved, 0);
}

void sys_sleep(uint32_t ticks)
{
	uintptr_t saved = enter(SYS_SLEEP);

	current_thread()->wake_tick = kernel.cpus[machine_cpu()].ticks + ticks;
	leave(wait_for(NULL, TB_WAIT_SLEEP, saved), 0);
}

static void set_priority(struct thread *thread, int priority)
{
	if (!kernel.options.inherit || priority == thread->priority)
		return;
	thread->priority = priority;
	tb_thread_priority(thread->id, priority);
	machine_reschedule(thread->cpu);
}

static void deliver(struct endpoint *endpoint, struct thread *client)
{
	struct thread *server = endpoint->server;

	endpoint->client = client;
	client->state = TB_WAIT_REPLY;
	messages[server->id].label = messages[client->id].label;
	tb_ipc_deliver(client->id, server->id);
	if (kernel.options.inherit)
		tb_lend_time(client->id, server->id);
	set_priority(server, client->priority > server->own_priority ? client->priority
								     : server->own_priority);
}

/* The present thread is about to wait, and `next` is to go on in its place. */
static void pass_to(struct thread *next)
{
	if (next->cpu == machine_cpu())
		hand_over(next);
	else
		wake_by_ipi(next);
}

int sys_call(struct endpoint *endpoint, uint32_t label)
{
	uintptr_t saved = enter(SYS_CALL);
	struct thread *self = current_thread();
	struct thread *server = endpoint->server;
	bool is_free = server && !endpoint->client;

	tb_ipc_call(endpoint, label);
	messages[self->id].label = label;
	if (is_free) {
		deliver(endpoint, self);
		pass_to(server);
	} else if (server && self->priority > server->priority) {
		set_priority(server, self->priority);
	}

	saved = wait_for(endpoint, is_free ? TB_WAIT_REPLY : TB_WAIT_SEND, saved);
	return leave(saved, messages[self->id].error);
}

uint32_t sys_reply_wait(struct endpoint *endpoint, int error)
{
	uintptr_t saved = enter(SYS_REPLY_WAIT);
	struct thread *queued = first_waiter(endpoint, TB_WAIT_SEND);
	struct thread *answered = endpoint->client;

	endpoint->server = current_thread();
	endpoint->client = NULL;
	if (answered) {
		messages[answered->id].error = error;
		tb_ipc_reply(answered->id, error);
		if (queued)
			wake(answered);
		else
			pass_to(answered);
	}

	if (queued) {
		deliver(endpoint, queued);
	} else {
		tb_block(endpoint, TB_WAIT_RECEIVE);
		saved = wait_for(endpoint, TB_WAIT_RECEIVE, saved);
	}
	return (uint32_t)leave(saved, (int)messages[current_thread()->id].label);
}

void syscalls_init(void)
{
	tb_name_irq(IRQ_IPI, "ipi");
	for (unsigned int number = 0; number < SYSCALLS; number++)
		tb_name_syscall(number, names[number]);
}

void syscalls_report(void)
{
	for (unsigned int number = 0; number < SYSCALLS; number++) {
		machine_print("syscall ");
		report_count(names[number], entered[number]);
	}
	report_count("failures", failures);
}
