/* Turns Zephyr's thread and interrupt hooks into switches with their reasons, and ready events. */
#include "port.h"
#include "tb_zephyr.h"

#define STACK_FILL 0xaaaaaaaau
#define SENTINEL_BYTES (IS_ENABLED(CONFIG_STACK_SENTINEL) ? 4u : 0u)

/* A CPU that has crashed in a switch must not hang the others. */
#define MOST_SPINS (1u << 24)

/* Before 4.1, a sleeping thread counts as suspended. */
#ifndef _THREAD_SLEEPING
#define _THREAD_SLEEPING 0
#endif

struct tb_zephyr_cpu tb_zephyr_cpus[TB_CPUS];

/*
 * A dummy stands for the boot, for a thread that an interrupt aborted, or for a mailbox's letter.
 */
TB_INLINE uintptr_t id_of(const struct k_thread *thread)
{
	return thread->base.thread_state & _THREAD_DUMMY ? 0 : tb_rtos_thread(thread);
}

/*
 * The kernel lets go of a thread before the hook that names the next one, so another CPU may wake,
 * run or re-create it in between. That CPU waits until the switch is logged. The wait is short and
 * cannot be mutual: the scheduler's lock has ordered the two, and the first needs no lock to
 * finish. Interrupts are masked.
 */
TB_INLINE void await_switch_from(uintptr_t id)
{
	for (unsigned int cpu = 0; IS_ENABLED(CONFIG_SMP) && id && cpu < TB_CPUS; cpu++) {
		uint32_t spins = cpu == tb_rtos_cpu_number() ? 0 : MOST_SPINS;

		while (spins-- && tb_arch_load_acquire(&tb_zephyr_cpus[cpu].leaving) == id)
			arch_spin_relax();
	}
}

TB_UNTRACED void tb_zephyr_create_(const struct k_thread *thread)
{
	uintptr_t id = id_of(thread);
	unsigned int key;

	if (!id)
		return;

	key = arch_irq_lock();
	await_switch_from(id);
	arch_irq_unlock(key);

	tb_thread_create(id, thread->name, thread->base.prio);
#ifdef CONFIG_TBUF_CLASS_MEMORY
	tb_rtos_watch_stack(id, (const void *)(thread->stack_info.start + SENTINEL_BYTES),
			    thread->stack_info.size - SENTINEL_BYTES, STACK_FILL);
#endif
}

TB_UNTRACED void tb_zephyr_name_(const struct k_thread *thread)
{
	if (id_of(thread))
		tb_thread_name(thread, thread->name);
}

/* Under the scheduler's lock. A thread that runs is aborted by its own CPU, before it leaves. */
TB_UNTRACED void tb_zephyr_abort_(const struct k_thread *thread)
{
	struct tb_zephyr_cpu *cpu = tb_zephyr_here();
	uintptr_t id = id_of(thread);

	if (!id)
		return;

	if (thread == cpu->thread) {
		cpu->exited = true;
		cpu->priority = thread->base.prio;
	}
	await_switch_from(id);
	tb_rtos_forget_stack(id);
	tb_thread_exit(id);
}

TB_INLINE bool is_running(uintptr_t id)
{
	for (unsigned int cpu = 0; cpu < TB_CPUS; cpu++)
		if (tb_arch_load(&tb_rtos_cpus[cpu].thread) == id)
			return true;
	return false;
}

/* At the call's end, when the thread may have been resumed. One that runs says so as it leaves. */
TB_UNTRACED void tb_zephyr_suspend_(const struct k_thread *thread)
{
	unsigned int key = arch_irq_lock();
	uintptr_t id = id_of(thread);

	await_switch_from(id);
	if (id && (thread->base.thread_state & _THREAD_SUSPENDED) && !is_running(id))
		tb_thread_suspend(id);
	arch_irq_unlock(key);
}

/* Under the scheduler's lock. */
TB_UNTRACED void tb_zephyr_ready_(const struct k_thread *thread)
{
	struct tb_zephyr_cpu *cpu = tb_zephyr_here();
	uintptr_t id = id_of(thread);

	await_switch_from(id);
	if (id)
		TB_PUT_AT_(TB_CLASS_SCHED, TB_EV_READY, id, 0, cpu->waker_ip);
	cpu->waker_ip = 0;
	cpu->yields = false;
}

/* No hook follows a yield that finds no other thread, so whatever else may switch withdraws it. */
TB_UNTRACED void tb_zephyr_yield_(bool yields)
{
	unsigned int key = arch_irq_lock();

	tb_zephyr_here()->yields = yields && !tb_rtos_here()->nesting;
	arch_irq_unlock(key);
}

TB_UNTRACED void tb_zephyr_priority_(const struct k_thread *thread, int priority)
{
	tb_zephyr_yield_(false);
	if (id_of(thread))
		tb_thread_priority(thread, priority);
}

/* Under the object's lock, which the thread keeps until it has left the run queue. */
TB_UNTRACED void tb_zephyr_wait_(const void *object, enum tb_zephyr_wait_ wait, uintptr_t ip)
{
	static const uint8_t reasons[] = {
		[TB_ZEPHYR_SLEEP_] = TB_WAIT_SLEEP,	    [TB_ZEPHYR_LOCK_] = TB_WAIT_LOCK,
		[TB_ZEPHYR_SEMAPHORE_] = TB_WAIT_SEMAPHORE, [TB_ZEPHYR_SEND_] = TB_WAIT_SEND,
		[TB_ZEPHYR_RECEIVE_] = TB_WAIT_RECEIVE,	    [TB_ZEPHYR_EVENT_] = TB_WAIT_EVENT,
	};

	tb_zephyr_here()->reason = reasons[wait];
	tb_block_at(ip, object, reasons[wait]);
}

/* The waits that have no hook are k_poll(), a futex, a condition variable and a work queue's. */
TB_INLINE uint8_t leaving_state(const struct tb_zephyr_cpu *cpu, uint32_t bits)
{
	if (bits & _THREAD_SUSPENDED)
		return TB_WAIT_SUSPENDED;
	if (bits & _THREAD_PENDING)
		return cpu->reason ? cpu->reason : TB_WAIT_EVENT;
	if (bits & _THREAD_SLEEPING)
		return TB_WAIT_SLEEP;
	return cpu->yields ? TB_YIELDED : TB_PREEMPTED;
}

TB_INLINE void note_leaving(struct tb_zephyr_cpu *cpu)
{
	if (cpu->exited) {
		cpu->state = TB_EXITED;
	} else if (cpu->thread) {
		cpu->state = leaving_state(cpu, cpu->thread->base.thread_state);
		cpu->priority = cpu->thread->base.prio;
	}
}

/* With several CPUs, a thread's state holds still only here, under the scheduler's lock. */
TB_UNTRACED void tb_zephyr_switch_out_(void)
{
	struct tb_zephyr_cpu *cpu = tb_zephyr_here();

	note_leaving(cpu);
	tb_arch_store(&cpu->leaving, tb_rtos_here()->thread);
}

/* It also fires when the same thread is chosen again, and with no hook before it after a dummy. */
TB_UNTRACED void tb_zephyr_switch_in_(void)
{
	unsigned int key = arch_irq_lock();
	struct tb_zephyr_cpu *cpu = tb_zephyr_here();
	const struct k_thread *next = _current_cpu->current;
	uintptr_t id = tb_rtos_thread(next);

	if (!IS_ENABLED(CONFIG_SMP) || !cpu->leaving)
		note_leaving(cpu);
	await_switch_from(id);
	tb_rtos_switch(tb_rtos_here(), cpu->priority, cpu->state, id, next->base.prio);

	cpu->thread = next;
	cpu->waker_ip = 0;
	cpu->reason = 0;
	cpu->exited = false;
	cpu->yields = false;
	if (IS_ENABLED(CONFIG_SMP))
		tb_arch_store_release(&cpu->leaving, 0);
	arch_irq_unlock(key);
}

/* These two replace Zephyr's weak ones. */

TB_UNTRACED void sys_trace_isr_enter(void)
{
	uint32_t irq = tb_zephyr_irq();
	struct tb_zephyr_cpu *cpu;

	if (!irq)
		return;

#ifdef TB_ZEPHYR_WIDENS_CLOCK_
	/* The system timer interrupts at least once in each wrap, even while nothing is logged. */
	(void)tb_zephyr_cycles_();
#endif
	cpu = tb_zephyr_here();
	cpu->yields = false;
	cpu->waker_ip = 0;
	cpu->irq = (uint16_t)irq;
	if (IS_ENABLED(CONFIG_PM))
		tb_zephyr_wake();
	tb_rtos_irq_enter(irq);
}

TB_UNTRACED void sys_trace_isr_exit(void)
{
	uint32_t irq = tb_zephyr_irq();

	if (!irq)
		return;

	/* Where the number is a trap's cause, an exception in the handler has replaced it. */
	tb_rtos_irq_exit(tb_rtos_irq_is_open(irq) ? irq : tb_zephyr_here()->irq);

	/* A tickless kernel has no tick for this. After the exit, it slows no handler's figures. */
	if (!tb_rtos_here()->nesting)
		tb_rtos_log_levels();
}
