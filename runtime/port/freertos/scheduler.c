/* Turns FreeRTOS's task hooks into switches with their reasons, and ready events. */
#include <tbuf/freertos_port.h>

#include "../rtos/rtos.h"

#define STACK_FILL 0xa5a5a5a5u

/*
 * The state that a core's task would leave in if no hook said more, by enum tb_freertos_leaving_.
 * The kernel calls the tasks' hooks with its scheduler locked, so a task cannot move meanwhile.
 */
static const union tb_rtos_states usual_states = { { [TB_FREERTOS_OUTRANKED_] = TB_PREEMPTED,
						     [TB_FREERTOS_RUNNABLE_] = TB_YIELDED,
						     [TB_FREERTOS_WAITS_] = TB_WAIT } };

const volatile void *tb_freertos_suspensions_;

/* The states of the core that runs `thread`, which may not be the caller's; or NULL. */
static TB_UNTRACED uint8_t *states_of(uintptr_t thread)
{
	for (unsigned int i = 0; thread && i < TB_CPUS; i++)
		if (tb_rtos_cpus[i].thread == thread)
			return tb_rtos_cpus[i].leaving.when;
	return NULL;
}

TB_UNTRACED void tb_freertos_start_(void)
{
	tb_rtos_start(0);
}

TB_UNTRACED bool tb_freertos_begins_(const char *name, const char *prefix)
{
	while (*prefix)
		if (*name++ != *prefix++)
			return false;
	return true;
}

TB_UNTRACED void tb_freertos_create_(const void *task, const char *name, uint32_t priority)
{
	tb_rtos_start(0);
	tb_thread_create(task, name, priority);
}

/* The kernel cuts the name to fit `room`, and on several cores ends it with a digit. */
TB_INLINE bool is_idle_name(const char *name, const char *idle, size_t room, unsigned int cores)
{
	size_t same = 0;
	bool numbered;

	while (name[same] && name[same] == idle[same])
		same++;
	numbered = cores > 1 && name[same] >= '0' && name[same] <= '9';
	return !name[same + numbered] && (!idle[same] || same + 2 >= room);
}

/* The scheduler is about to start, and the application has set the CPU's clock by now. */
TB_INLINE void begin_scheduling(void)
{
	for (unsigned int i = 0; i < TB_CPUS; i++) {
		tb_rtos_cpus[i].thread = 0;
		tb_rtos_cpus[i].leaving.all = usual_states.all;
		tb_rtos_cpus[i].leaving.when[TB_FREERTOS_RUNNABLE_] = TB_PREEMPTED;
	}
	tb_freertos_ticks = 0;

#ifdef TB_RTOS_CLOCK_RATE_
	if (tb_buffer() && tb_rtos_cpu_hz_() && tb_buffer()->tsc_hz != tb_rtos_cpu_hz_())
		tb_clock_change(tb_rtos_cpu_hz_());
#endif
}

/*
 * For a task of the lowest priority that is created before the start. Returns whether it is taken
 * for idle. The kernel's own come last, and push out any of the application's with that name.
 */
TB_UNTRACED bool tb_freertos_create_idle_(const void *task, const char *name, const char *idle_name,
					  size_t name_room, unsigned int cores)
{
	unsigned int last = cores - 1 < TB_CPUS ? cores - 1 : TB_CPUS - 1;
	const void *pushed_out = tb_rtos_idle_threads[last];

	if (!is_idle_name(name, idle_name, name_room, cores))
		return false;

	tb_rtos_start(0);
	begin_scheduling();
	for (unsigned int i = last; i; i--)
		tb_rtos_idle_threads[i] = tb_rtos_idle_threads[i - 1];
	tb_rtos_idle_threads[0] = task;

	if (tb_rtos_thread(pushed_out)) {
		tb_thread_create(pushed_out, idle_name, 0);
		tb_ready(pushed_out);
	}
	return true;
}

TB_UNTRACED void tb_freertos_stack_(const void *task, const void *lowest, const volatile void *end)
{
	tb_rtos_watch_stack((uintptr_t)task, lowest, (uintptr_t)end - (uintptr_t)lowest,
			    STACK_FILL);
}

/* A task that is running is deleted before its last switch. */
TB_UNTRACED void tb_freertos_delete_(const void *task)
{
	uintptr_t thread = tb_rtos_thread(task);
	uint8_t *states = states_of(thread);

	if (states)
		states[TB_FREERTOS_WAITS_] = TB_EXITED;
	if (thread)
		tb_thread_exit(thread);
	tb_rtos_forget_stack(thread);
}

TB_UNTRACED void tb_freertos_suspend_(const void *task)
{
	uintptr_t thread = tb_rtos_thread(task);
	uint8_t *states = states_of(thread);

	if (states)
		states[TB_FREERTOS_WAITS_] = TB_WAIT_SUSPENDED;
	else if (thread)
		tb_thread_suspend(thread);
}

TB_UNTRACED void tb_freertos_priority_(const void *task, uint32_t priority, bool reschedules)
{
	uintptr_t thread = tb_rtos_thread(task);
	uint8_t *states = states_of(thread);

	if (states && reschedules)
		states[TB_FREERTOS_RUNNABLE_] = TB_PREEMPTED;
	if (thread)
		tb_thread_priority(thread, priority);
}

TB_UNTRACED void tb_freertos_ready_(const void *task, uintptr_t ip)
{
	if (tb_rtos_thread(task))
		TB_PUT_AT_(TB_CLASS_SCHED, TB_EV_READY, task, 0, ip);
}

/* Marks the event as an interrupt's, with no entry into one: which it was is not known. */
TB_UNTRACED void tb_freertos_ready_for_irq_(const void *task, uintptr_t ip)
{
	tb_nest_(TB_EV_IRQ_ENTER);
	tb_freertos_ready_(task, ip);
	tb_nest_(TB_EV_IRQ_EXIT);
}

/*
 * The application's calls that are waking tasks. A queue does so with interrupts masked. An event
 * group does not, so it has its own.
 */
static uintptr_t waker_ips[TB_CPUS][TB_FREERTOS_GROUP_ + 1];

TB_UNTRACED void tb_freertos_note_waker_(enum tb_freertos_waker_ waker, uintptr_t ip)
{
	waker_ips[tb_rtos_cpu_number()][waker] = ip;
}

/* A queue wakes one task, and in V10 its reset does so with no hook before. */
TB_UNTRACED void tb_freertos_ready_through_(const void *task, enum tb_freertos_waker_ waker)
{
	uintptr_t *ips = waker_ips[tb_rtos_cpu_number()];

	tb_freertos_ready_(task, ips[waker]);
	if (waker == TB_FREERTOS_QUEUE_)
		ips[waker] = 0;
}

TB_UNTRACED void tb_freertos_wait_(const void *object, uint32_t reason, uintptr_t ip)
{
	tb_rtos_here()->leaving.when[TB_FREERTOS_WAITS_] = (uint8_t)reason;
	if (object)
		tb_block_at(ip, object, reason);
}

TB_UNTRACED void tb_freertos_preempt_(void)
{
	tb_rtos_here()->leaving.when[TB_FREERTOS_RUNNABLE_] = TB_PREEMPTED;
}

TB_UNTRACED void tb_freertos_switch_(enum tb_freertos_leaving_ leaving, const void *task,
				     uint32_t priorities)
{
	struct tb_rtos_cpu *cpu = tb_rtos_here();
	uint8_t state = cpu->leaving.when[leaving];

	cpu->leaving.all = usual_states.all;
	tb_rtos_switch_packed(cpu, tb_rtos_thread(task), priorities, state);
}
