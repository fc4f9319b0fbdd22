// SPDX-License-Identifier: MIT OR GPL-2.0
/* The probes on the kernel's tracepoints for the scheduler, interrupts and system calls. */
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include <asm/syscall.h>
#include <linux/compat.h>
#include <linux/interrupt.h>
#include <linux/moduleparam.h>
#include <linux/sched/signal.h>
#include <linux/tracepoint.h>
#include <linux/version.h>
#include <trace/events/irq.h>
#include <trace/events/sched.h>
#include <trace/events/syscalls.h>
#include <trace/events/task.h>

#include "shared/linux_irqs.h"
#include "shared/linux_syscalls.h"
#include "shared/space_name.h"

#include "module.h"
#include "task_state.h"

#if LINUX_VERSION_CODE < KERNEL_VERSION(5, 18, 0)
#error "The module needs Linux 5.18, where sched_switch began to pass the outgoing task's state."
#endif

static_assert(TB_TASK_INTERRUPTIBLE == TASK_INTERRUPTIBLE);
static_assert(TB_TASK_UNINTERRUPTIBLE == TASK_UNINTERRUPTIBLE);
static_assert(TB_TASK_HALTED == (__TASK_STOPPED | __TASK_TRACED | TASK_PARKED));
static_assert(TB_TASK_DEAD == TASK_DEAD);
static_assert(TB_TASK_NOLOAD == TASK_NOLOAD);

/* Newer kernels pass a u64. The tracepoint's own prototype tells, which holds for backports too. */
typedef void takes_u64_flags(void (*probe)(void *, struct task_struct *, u64));
typedef typeof(_Generic(&check_trace_callback_type_task_newtask, takes_u64_flags *: (u64)0,
			default: 0ul)) clone_flags_t;

static bool syscalls;
module_param(syscalls, bool, 0444);
MODULE_PARM_DESC(syscalls, "Also record system calls, which slows each one");

static DECLARE_BITMAP(named_irqs, TB_LINUX_NAMED_IRQS);
static DEFINE_PER_CPU(unsigned int, open_interrupts);

/*
 * The table tells only of living threads, so the process is logged again for one that is older than
 * the trace. Its first thread may be freed by now.
 */
static void log_exit(struct task_struct *task)
{
	tb_thread_space(task->pid, task->tgid, task->pid == task->tgid ? task->comm : NULL);
	tb_thread_exit(task->pid);
}

static void on_switch(void *data, bool preempted, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	uint32_t state = tb_task_state(preempted, prev_state);

	/* Not at sched_process_exit: a task runs, sleeps and wakes others long after that. */
	if (unlikely(state == TB_EXITED))
		log_exit(prev);
	tb_switch(prev->pid, prev->prio, state, next->pid, next->prio);
}

/* Not sched_wakeup, which may run on the woken task's CPU, where the waker is unknown. */
static void on_waking(void *data, struct task_struct *task)
{
	tb_ready(task->pid);
}

static void on_new_task(void *data, struct task_struct *task, clone_flags_t clone_flags)
{
	if (!task->pid)
		return;
	tb_thread_create(task->pid, task->comm, task->prio);
	rcu_read_lock();
	tb_thread_space(task->pid, task->tgid, task->group_leader->comm);
	rcu_read_unlock();
}

/* The tracepoint has the name as it was asked for; the task gets no more than fits. */
static void on_rename(void *data, struct task_struct *task, const char *name)
{
	char kept[TASK_COMM_LEN];

	strscpy(kept, name, sizeof(kept));
	if (!task->pid)
		return;
	tb_thread_name(task->pid, kept);
	/* A process has the name of its first thread, which exec changes. */
	if (task->pid == task->tgid)
		tb_thread_space(task->pid, task->tgid, kept);
}

static void on_syscall_enter(void *data, struct pt_regs *registers, long number)
{
	tb_syscall_enter((uint32_t)number + (in_compat_syscall() ? TB_LINUX_COMPAT_SYSCALL : 0));
}

/* On a 32-bit kernel, a high address is no error. */
static void on_syscall_exit(void *data, struct pt_regs *registers, long result)
{
	s64 wide = IS_ERR_VALUE(result) ? (s64)result : (s64)(unsigned long)result;
	u32 kind = tb_linux_exit_kind(syscall_get_nr(current, registers), wide);

	TB_OUTCOME_(TB_CLASS_SYSCALL, kind, 0, wide);
}

static __always_inline void enter_interrupt(uintptr_t id)
{
	this_cpu_inc(open_interrupts);
	tb_irq_enter(id);
}

/* One that began before its probe was attached is left out whole. */
static __always_inline void leave_interrupt(uintptr_t id)
{
	if (!this_cpu_read(open_interrupts))
		return;
	tb_irq_exit(id);
	this_cpu_dec(open_interrupts);
}

static void on_irq_entry(void *data, int irq, struct irqaction *action)
{
	if ((unsigned int)irq < TB_LINUX_NAMED_IRQS && !test_bit(irq, named_irqs) &&
	    !test_and_set_bit(irq, named_irqs))
		tb_name_irq(irq, action->name);
	enter_interrupt(irq);
}

static void on_irq_exit(void *data, int irq, struct irqaction *action, int result)
{
	leave_interrupt(irq);
}

static void on_softirq_entry(void *data, unsigned int softirq)
{
	enter_interrupt(TB_LINUX_SOFTIRQ + softirq);
}

static void on_softirq_exit(void *data, unsigned int softirq)
{
	leave_interrupt(TB_LINUX_SOFTIRQ + softirq);
}

static void on_vector_entry(void *id, int vector)
{
	enter_interrupt((uintptr_t)id);
}

static void on_vector_exit(void *id, int vector)
{
	leave_interrupt((uintptr_t)id);
}

struct probe {
	const char *name;
	void *function;
	uintptr_t vector; /* its id; such a tracepoint may be missing */
	struct tracepoint *tracepoint;
};

#define VECTOR_PROBES(name, index)                                    \
	{ #name "_exit", on_vector_exit, TB_LINUX_VECTOR + (index) }, \
		{ #name "_entry", on_vector_entry, TB_LINUX_VECTOR + (index) },

/*
 * They start one by one, in an order that leaves things unknown and never wrong: names before their
 * use, a switch before the wake-up that follows it, an interrupt's exit before its entry, and soft
 * interrupts after the hard ones that nest in them.
 */
#define NAMING_PROBES 2
#define SYSCALL_PROBES 2 /* the last */
/* clang-format off */
static struct probe probes[] = {
	{ "task_newtask", on_new_task },
	{ "task_rename", on_rename },
	{ "sched_switch", on_switch },
	{ "sched_waking", on_waking },
	{ "sched_wakeup_new", on_waking },
	{ "irq_handler_exit", on_irq_exit },
	{ "irq_handler_entry", on_irq_entry },
	TB_LINUX_VECTORS(VECTOR_PROBES)
	{ "softirq_exit", on_softirq_exit },
	{ "softirq_entry", on_softirq_entry },
	{ "sys_exit", on_syscall_exit },
	{ "sys_enter", on_syscall_enter },
};
/* clang-format on */

static size_t wanted_probes(void)
{
	return ARRAY_SIZE(probes) - (syscalls ? 0 : SYSCALL_PROBES);
}

/*
 * Probes are registered as void pointers, and a kernel with control-flow integrity panics on a call
 * to one of another type. These calls do nothing, but compile only if the types agree.
 */
static void check_probe_types(void)
{
	check_trace_callback_type_task_newtask(on_new_task);
	check_trace_callback_type_task_rename(on_rename);
	check_trace_callback_type_sched_switch(on_switch);
	check_trace_callback_type_sched_waking(on_waking);
	check_trace_callback_type_sched_wakeup_new(on_waking);
	check_trace_callback_type_irq_handler_exit(on_irq_exit);
	check_trace_callback_type_irq_handler_entry(on_irq_entry);
	check_trace_callback_type_softirq_exit(on_softirq_exit);
	check_trace_callback_type_softirq_entry(on_softirq_entry);
#ifdef CONFIG_HAVE_SYSCALL_TRACEPOINTS
	check_trace_callback_type_sys_exit(on_syscall_exit);
	check_trace_callback_type_sys_enter(on_syscall_enter);
#endif
}

/* The kernel exports few tracepoints by symbol, but lists them all. */
static void match_tracepoint(struct tracepoint *tracepoint, void *data)
{
	for (size_t i = 0; i < ARRAY_SIZE(probes); i++)
		if (strcmp(probes[i].name, tracepoint->name) == 0)
			probes[i].tracepoint = tracepoint;
}

static void name_interrupts(void)
{
	uint32_t softirq = TB_LINUX_SOFTIRQ;

#define NAME_SOFTIRQ(name) tb_name_irq(softirq++, "softirq:" #name);
#define NAME_VECTOR(name, index) tb_name_irq(TB_LINUX_VECTOR + (index), #name);
	TB_LINUX_SOFTIRQS(NAME_SOFTIRQ)
	TB_LINUX_VECTORS(NAME_VECTOR)
}

static void name_syscalls_from(const char *list, uint32_t first)
{
	struct tb_syscall_names names = { list, first };
	char name[TB_NAME_BYTES];
	uint32_t number;

	while (tb_next_syscall(&names, name, &number))
		tb_name_syscall(number, name);
}

static void name_syscalls(void)
{
	if (IS_ENABLED(CONFIG_X86_64))
		name_syscalls_from(TB_LINUX_X86_64_SYSCALLS, 0);
	else if (IS_ENABLED(CONFIG_64BIT) && (IS_ENABLED(CONFIG_ARM64) || IS_ENABLED(CONFIG_RISCV)))
		name_syscalls_from(TB_LINUX_GENERIC_SYSCALLS, 0);
	else
		return;
	name_syscalls_from(TB_LINUX_COMMON_SYSCALLS, TB_LINUX_FIRST_COMMON_SYSCALL);
}

static void name_present_thread(struct task_struct *process, struct task_struct *thread)
{
	char space[TB_SPACE_ID_DIGITS + TASK_COMM_LEN];

	strscpy(tb_space_digits(space, thread->tgid), process->comm, TASK_COMM_LEN);
	tb_put_name_(TB_NAME_THREAD, thread->pid, thread->comm);
	tb_put_name_(TB_NAME_SPACE, thread->pid, space);
}

/* Into the table alone: these names are no events, and thousands of them would flood a ring. */
static void name_present_threads(void)
{
	struct task_struct *process;
	struct task_struct *thread;

	rcu_read_lock();
	for_each_process_thread(process, thread) name_present_thread(process, thread);
	rcu_read_unlock();
}

static int attach(const struct probe *probe)
{
	if (probe->tracepoint)
		return tracepoint_probe_register(probe->tracepoint, probe->function,
						 (void *)probe->vector);
	return probe->vector ? 0 : -EOPNOTSUPP;
}

static void detach(size_t count)
{
	while (count) {
		const struct probe *probe = &probes[--count];

		if (probe->tracepoint)
			tracepoint_probe_unregister(probe->tracepoint, probe->function,
						    (void *)probe->vector);
	}
	tracepoint_synchronize_unregister();
}

int tbuf_probes_start(void)
{
	check_probe_types();
	for_each_kernel_tracepoint(match_tracepoint, NULL);
	name_interrupts();
	if (syscalls)
		name_syscalls();

	for (size_t i = 0; i < wanted_probes(); i++) {
		int error;

		if (i == NAMING_PROBES)
			name_present_threads();
		error = attach(&probes[i]);
		if (error) {
			pr_err("cannot attach to the tracepoint %s: %pe\n", probes[i].name,
			       ERR_PTR(error));
			detach(i);
			return error;
		}
	}
	return 0;
}

void tbuf_probes_stop(void)
{
	detach(wanted_probes());
}
