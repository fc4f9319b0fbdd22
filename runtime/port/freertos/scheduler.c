/* Turns FreeRTOS's task hooks into switches with their reasons, ready events and a tick count. */
#include "core.h"

struct tb_freertos_core tb_freertos_cores[TB_CPUS];
volatile uint32_t tb_freertos_ticks;
volatile bool tb_freertos_for_irq_;

static const void *idle_tasks[TB_CPUS];
static unsigned int idle_tasks_to_come;

/* Any idle task may run on any core. */
TB_INLINE uintptr_t thread_of(const void *task)
{
	for (unsigned int i = 0; i < TB_CPUS; i++)
		if (task == idle_tasks[i])
			return 0;
	return (uintptr_t)task;
}

/* The core that runs `thread`, which may not be the caller's; or NULL. */
static TB_UNTRACED struct tb_freertos_core *core_of(uintptr_t thread)
{
	for (unsigned int i = 0; thread && i < TB_CPUS; i++)
		if (tb_freertos_cores[i].thread == thread)
			return &tb_freertos_cores[i];
	return NULL;
}

/*
 * The kernel creates its idle tasks first. Its hook that announces them comes after the first
 * switch, and only from V11.2.
 */
TB_UNTRACED void tb_freertos_starting_(unsigned int cores)
{
	for (unsigned int i = 0; i < TB_CPUS; i++) {
		idle_tasks[i] = NULL;
		tb_freertos_cores[i].thread = 0;
		tb_freertos_cores[i].priority = 0;
		tb_freertos_cores[i].runnable = true;
		tb_freertos_cores[i].preempted = true;
	}
	idle_tasks_to_come = cores < TB_CPUS ? cores : TB_CPUS;
	tb_freertos_ticks = 0;
	tb_freertos_name_irqs();
}

TB_UNTRACED void tb_freertos_create_(const void *task, const char *name, uint32_t priority)
{
	if (idle_tasks_to_come)
		idle_tasks[--idle_tasks_to_come] = task;
	else
		tb_thread_create(task, name, priority);
}

/* A task that is running is deleted before its last switch. */
TB_UNTRACED void tb_freertos_delete_(const void *task)
{
	uintptr_t thread = thread_of(task);
	struct tb_freertos_core *core = core_of(thread);

	if (core)
		core->reason = TB_EXITED;
	if (thread)
		tb_thread_exit(thread);
}

TB_UNTRACED void tb_freertos_suspend_(const void *task)
{
	uintptr_t thread = thread_of(task);
	struct tb_freertos_core *core = core_of(thread);

	if (core)
		core->reason = TB_WAIT_SUSPENDED;
	else if (thread)
		tb_thread_suspend(thread);
}

TB_UNTRACED void tb_freertos_priority_(const void *task, uint32_t priority, bool reschedules)
{
	uintptr_t thread = thread_of(task);
	struct tb_freertos_core *core = core_of(thread);

	if (core && reschedules)
		core->preempted = true;
	if (thread)
		tb_thread_priority(thread, priority);
}

TB_UNTRACED void tb_freertos_requeue_(const void *task)
{
	tb_freertos_here()->requeued = task;
}

/* Marks the event as an interrupt's, with no entry into one: which it was is not known. */
static TB_UNTRACED void ready_for_irq(const void *task)
{
	tb_nest_(TB_EV_IRQ_ENTER);
	tb_ready(task);
	tb_nest_(TB_EV_IRQ_EXIT);
}

TB_UNTRACED void tb_freertos_ready_(const void *task)
{
	struct tb_freertos_core *core = tb_freertos_here();

	if (task == core->requeued)
		core->requeued = NULL;
	else if (thread_of(task) && tb_freertos_for_irq_)
		ready_for_irq(task);
	else if (thread_of(task))
		tb_ready(task);
}

TB_UNTRACED void tb_freertos_wait_(const void *object, uint32_t reason)
{
	tb_freertos_here()->reason = (uint8_t)reason;
	if (object)
		tb_block(object, reason);
}

TB_UNTRACED void tb_freertos_preempt_(void)
{
	tb_freertos_here()->preempted = true;
}

TB_UNTRACED void tb_freertos_switch_out_(uint32_t priority, bool runnable)
{
	struct tb_freertos_core *core = tb_freertos_here();

	core->priority = (uint16_t)priority;
	core->runnable = runnable;
}

TB_INLINE uint32_t leaving_state(const struct tb_freertos_core *core, bool outranked)
{
	if (!core->runnable)
		return core->reason;
	return core->preempted || outranked ? TB_PREEMPTED : TB_YIELDED;
}

/* Both hooks fire when the same task is chosen again, and this one alone at the start. */
TB_UNTRACED void tb_freertos_switch_in_(const void *task, uint32_t priority, bool preemptive)
{
	struct tb_freertos_core *core = tb_freertos_here();
	uintptr_t next = thread_of(task);

	if (next != core->thread) {
		tb_switch(core->thread, core->priority,
			  leaving_state(core, preemptive && priority > core->priority), next,
			  priority);
		core->thread = next;

		/* A switch ends the interrupts that are open. */
		while (core->nesting)
			core->irqs[--core->nesting] = 0;
	}
	core->reason = TB_WAIT;
	core->preempted = false;
}

/* `count` wraps at `mask`, and lies in the past while the kernel catches up. */
TB_UNTRACED void tb_freertos_tick_(uint32_t count, uint32_t mask)
{
	uint32_t ahead = (count - tb_freertos_ticks) & mask;

	if (ahead <= mask / 2)
		tb_freertos_ticks += ahead;
}
