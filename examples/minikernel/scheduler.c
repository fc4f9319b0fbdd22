/* Threads, the tick and the switch. The tb_ calls are all that tracing asks of a scheduler. */
#include "scheduler.h"

#define IRQ_TICK 1
#define FIRST_THREAD_PRIORITY 9

/* Far above the default that suits hardware, since a host or an emulator stops a CPU at will. */
#define LONG_MASK_US 1000000

struct kernel kernel;

struct thread *current_thread(void)
{
	return kernel.cpus[machine_cpu()].current;
}

void wake(struct thread *thread)
{
	thread->state = RUNNABLE;

	/* It had not left its CPU yet, and now need not. */
	if (thread == kernel.cpus[thread->cpu].current)
		return;

	tb_ready(thread->id);
	thread->wakeups++;
	if (thread->priority > kernel.cpus[thread->cpu].current->priority)
		machine_reschedule(thread->cpu);
}

void hand_over(struct thread *thread)
{
	thread->state = RUNNABLE;
	thread->wakeups++;
	kernel.cpus[thread->cpu].direct = thread;
}

void wake_by_ipi(struct thread *thread)
{
	tb_ipi_send(thread->cpu, IRQ_IPI);
	kernel.cpus[thread->cpu].has_ipi = true;
	wake(thread);
	machine_reschedule(thread->cpu);
}

uintptr_t wait_for(const void *object, enum tb_thread_state reason, uintptr_t saved)
{
	struct thread *self = current_thread();

	self->state = reason;
	self->object = object;
	machine_reschedule(self->cpu);
	machine_unlock(saved);

	/* The interrupt may take a few instructions to arrive. */
	while (self->state != RUNNABLE)
		;
	return machine_lock();
}

struct thread *first_waiter(const void *object, enum tb_thread_state reason)
{
	struct thread *best = NULL;

	for_each_thread (thread) {
		if (thread->state == reason && thread->object == object &&
		    (!best || thread->priority > best->priority))
			best = thread;
	}
	return best;
}

/* Among equals, the thread that is running stays. */
static struct thread *choose(struct cpu *cpu)
{
	struct thread *best = cpu->current->state == RUNNABLE ? cpu->current : &cpu->idle;

	for_each_thread (thread) {
		if (thread->cpu == cpu->idle.cpu && thread->state == RUNNABLE &&
		    thread->priority > best->priority)
			best = thread;
	}
	return kernel.stopping ? &cpu->idle : best;
}

void *kernel_switch(void *context)
{
	uintptr_t saved = machine_lock();
	struct cpu *cpu = &kernel.cpus[machine_cpu()];
	struct thread *prev = cpu->current;
	struct thread *next = choose(cpu);

	prev->context = context;
	if (cpu->has_ipi) {
		tb_irq_enter(IRQ_IPI);
		cpu->has_ipi = false;
		tb_irq_exit(IRQ_IPI);
	}

	/*
	 * A more urgent thread has come between, so the fast path ends in the run queue after all.
	 */
	if (cpu->direct && cpu->direct != next)
		tb_ready(cpu->direct->id);

	if (next == cpu->direct)
		tb_handoff(prev->id, prev->priority, prev->state, next->id, next->priority);
	else if (next != prev)
		tb_switch(prev->id, prev->priority, prev->state, next->id, next->priority);
	next->switches += next != prev;
	cpu->current = next;
	cpu->direct = NULL;
	machine_unlock(saved);
	return next->context;
}

static void wake_sleepers(struct cpu *cpu)
{
	for_each_thread (thread) {
		if (thread->cpu == cpu->idle.cpu && thread->state == TB_WAIT_SLEEP &&
		    (int32_t)(cpu->ticks - thread->wake_tick) >= 0)
			wake(thread);
	}
}

void kernel_tick(void)
{
	struct cpu *cpu = &kernel.cpus[machine_cpu()];
	uintptr_t saved;

	tb_irq_enter(IRQ_TICK);
	saved = machine_lock();

	cpu->ticks++;
	cpu->current->ticks_run++;
	if (cpu == kernel.cpus && kernel.options.ticks && cpu->ticks == kernel.options.ticks)
		kernel_stop();
	if (kernel.stopping)
		machine_reschedule(machine_cpu());
	else
		wake_sleepers(cpu);

	machine_unlock(saved);
	tb_irq_exit(IRQ_TICK);
}

static void run_thread(void)
{
	struct thread *self = current_thread();
	uintptr_t saved;

	self->body();

	saved = machine_lock();
	tb_thread_exit(self->id);
	wait_for(NULL, TB_EXITED, saved);
}

bool thread_create(const char *name, int priority, unsigned int cpu, void (*body)(void))
{
	uintptr_t saved = machine_lock();
	bool room = kernel.thread_count < MAX_THREADS;

	if (room) {
		struct thread *thread = &kernel.threads[kernel.thread_count];

		thread->context = machine_new_context(kernel.thread_count, run_thread);
		thread->id = ++kernel.thread_count;
		thread->name = name;
		thread->cpu = cpu % kernel.options.cpus;
		thread->own_priority = priority;
		thread->priority = priority;
		thread->body = body;

		tb_thread_create(thread->id, name, priority);
		wake(thread);
	}
	machine_unlock(saved);
	return room;
}

void thread_sleep(uint32_t ticks)
{
	uintptr_t saved = machine_lock();

	current_thread()->wake_tick = kernel.cpus[machine_cpu()].ticks + ticks;
	machine_unlock(wait_for(NULL, TB_WAIT_SLEEP, saved));
}

void thread_work(uint32_t ticks)
{
	struct thread *self = current_thread();
	uint32_t start = self->ticks_run;

	while (self->ticks_run - start < ticks)
		;
}

void thread_trace_stack(void)
{
	uint32_t bytes;
	uintptr_t bottom;

	if (!tb_enabled(TB_CLASS_MEMORY))
		return;
	bottom = machine_stack(current_thread()->id - 1, &bytes);
	tb_stack_free(current_thread()->id, (uintptr_t)__builtin_frame_address(0) - bottom, bytes);
}

void kernel_init(const struct kernel_options *options)
{
	kernel.options.cpus = options->cpus;
	kernel.options.ticks = options->ticks;
	kernel.options.inherit = options->inherit;
	for (unsigned int i = 0; i < options->cpus; i++) {
		kernel.cpus[i].idle.cpu = i;
		kernel.cpus[i].current = &kernel.cpus[i].idle;
	}
	tb_name_irq(IRQ_TICK, "tick");
	tb_masked_threshold(LONG_MASK_US);
}

void kernel_run(void)
{
	if (machine_cpu() == 0)
		thread_create("init", FIRST_THREAD_PRIORITY, 0, workload_start);
	while (!kernel.stopping)
		machine_idle();
}

void kernel_stop(void)
{
	kernel.stopping = true;
}
