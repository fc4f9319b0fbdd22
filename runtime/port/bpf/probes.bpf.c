// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * The BPF program behind `linux:`. It records what the module's probes do, whose comments say why
 * these tracepoints were chosen. The loader attaches the probes in the order that they stand here.
 */
#include "maps.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_tracing.h>

#include "../linux/task_state.h"
#include "kernel.h"
#include "names.h"
#include "ring.h"
#include "shared/linux_irqs.h"
#include "shared/linux_syscalls.h"
#include "shared/space_name.h"

char licence_name[] SEC("license") = "Dual MIT/GPL";

static bool named_irqs[TB_LINUX_NAMED_IRQS];

TB_INLINE uint32_t present_thread(void)
{
	return (uint32_t)bpf_get_current_pid_tgid();
}

/* Puts each word's first character lowest. */
TB_INLINE void order_text(uint64_t text[TB_NAME_WORDS])
{
	for (uint32_t i = 0; i < TB_NAME_WORDS; i++)
		text[i] = __builtin_bswap64(bpf_be64_to_cpu(text[i]));
}

/* Copies a kernel string of less than `bytes` into words, first character lowest. */
TB_INLINE void read_text(uint64_t text[TB_NAME_WORDS], uint32_t bytes, const char *from)
{
	for (uint32_t i = 0; i < TB_NAME_WORDS; i++)
		text[i] = 0;
	bpf_probe_read_kernel_str(text, bytes, from);
	order_text(text);
}

static __noinline void name_quietly(uint32_t kind, uint32_t id, const char *from)
{
	uint64_t text[TB_NAME_WORDS];
	struct tb_entry name;

	read_text(text, TB_NAME_BYTES, from);
	name = name_record(kind, id, text);
	store_name(&name);
}

/* Tasks are created and renamed by threads, never by interrupts. */
static __noinline void log_name(uint32_t type, struct task_struct *task, const char *from)
{
	uint32_t kind = TB_NAME_THREAD | (type == TB_EV_THREAD_CREATE ? TB_NAME_CREATED : 0);
	uint32_t cpu = bpf_get_smp_processor_id();
	uint32_t thread = (uint32_t)task->pid;
	uint64_t text[TB_NAME_WORDS];
	struct bpf_reservation r;
	struct tb_entry name;

	if (!thread)
		return;

	read_text(text, TASK_COMM_LEN, from);
	name = name_record(kind, thread, text);
	if (reserve(&r, cpu, 2, present_thread(), false)) {
		name.kind = TB_NAME_KIND(kind | TB_NAME_LOGGED, cpu);
		name.tsc = r.entry.tsc;
		name.kclock = r.entry.number;
		commit(&r, type | r.entry.kind | TB_ENTRY_MORE, thread,
		       type == TB_EV_THREAD_CREATE ? (uint16_t)task->prio : 0);
		commit_two_more(&r, type, text);
	}
	store_name(&name);
}

static __noinline void store_space(struct task_struct *task, const char *from)
{
	uint64_t text[TB_NAME_WORDS] = { 0 };
	struct tb_entry name;

	bpf_probe_read_kernel_str(tb_space_digits((char *)text, (uint32_t)task->tgid),
				  TASK_COMM_LEN, from);
	order_text(text);
	name = name_record(TB_NAME_SPACE, (uint32_t)task->pid, text);
	store_name(&name);
}

static __noinline void log_space(struct task_struct *task, const char *from)
{
	uint64_t text[TB_NAME_WORDS];
	struct bpf_reservation r;

	read_text(text, TASK_COMM_LEN, from);
	if (reserve(&r, bpf_get_smp_processor_id(), 2, present_thread(), false)) {
		commit(&r, TB_EV_THREAD_SPACE | r.entry.kind | TB_ENTRY_MORE, (uint32_t)task->pid,
		       (uint32_t)task->tgid);
		commit_two_more(&r, TB_EV_THREAD_SPACE, text);
	}
}

TB_INLINE void set_space(struct task_struct *task, const char *from)
{
	if (!task->pid)
		return;
	log_space(task, from);
	store_space(task, from);
}

SEC("tp_btf/task_newtask")
int BPF_PROG(on_new_task, struct task_struct *task)
{
	log_name(TB_EV_THREAD_CREATE, task, task->comm);
	set_space(task, task->group_leader->comm);
	return 0;
}

SEC("tp_btf/task_rename")
int BPF_PROG(on_rename, struct task_struct *task, const char *name)
{
	log_name(TB_EV_THREAD_NAME, task, name);
	if (task->pid == task->tgid)
		set_space(task, name);
	return 0;
}

#define SOFTIRQ_NAME(name) "softirq:" #name,
#define VECTOR_NAME(name, index) #name,

static const char softirq_names[][TB_NAME_BYTES] = { TB_LINUX_SOFTIRQS(SOFTIRQ_NAME) };
static const char vector_names[][TB_NAME_BYTES] = { TB_LINUX_VECTORS(VECTOR_NAME) };

/* Runs once for each task that is there already, and then once with none. */
SEC("iter/task")
int name_present(struct bpf_iter__task *iterator)
{
	struct task_struct *task = iterator->task;

	if (task) {
		name_quietly(TB_NAME_THREAD, (uint32_t)task->pid, task->comm);
		store_space(task, task->group_leader->comm);
		return 0;
	}

	for (uint32_t i = 0; i < sizeof(softirq_names) / TB_NAME_BYTES; i++)
		name_quietly(TB_NAME_IRQ, TB_LINUX_SOFTIRQ + i, softirq_names[i]);
	for (uint32_t i = 0; i < sizeof(vector_names) / TB_NAME_BYTES; i++)
		name_quietly(TB_NAME_IRQ, TB_LINUX_VECTOR + i, vector_names[i]);
	return 0;
}

static __noinline void log_exit(uint32_t cpu, struct task_struct *task)
{
	uint32_t thread = (uint32_t)task->pid;

	log_space(task, task->pid == task->tgid ? task->comm : NULL);
	put(cpu, TB_EV_THREAD_EXIT, thread, false, thread, 0);
	retire_name(TB_NAME_THREAD, thread);
	retire_name(TB_NAME_SPACE, thread);
}

/* The fourth argument is read apart: in a kernel without it, that branch is never verified. */
SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempted, struct task_struct *prev, struct task_struct *next)
{
	uint32_t cpu = bpf_get_smp_processor_id();
	uint32_t state = prev->__state;

	if (settings.state_argument)
		state = (uint32_t)FRESH(ctx[3]);
	state = tb_task_state(preempted, state);

	if (state == TB_EXITED)
		log_exit(cpu, prev);
	put(cpu, TB_KIND(TB_EV_SWITCH, state), (uint32_t)prev->pid, false, (uint32_t)next->pid,
	    TB_PRIORITIES(prev->prio, next->prio));
	return 0;
}

TB_INLINE int log_ready(struct task_struct *task)
{
	uint32_t cpu = bpf_get_smp_processor_id();
	const struct irq_nesting *nesting = nesting_of(cpu);
	uint32_t thread = present_thread();

	put(cpu, TB_EV_READY, thread, nesting && nesting_is_in_irq(nesting, thread),
	    (uint32_t)task->pid, 0);
	return 0;
}

SEC("tp_btf/sched_waking")
int BPF_PROG(on_waking, struct task_struct *task)
{
	return log_ready(task);
}

SEC("tp_btf/sched_wakeup_new")
int BPF_PROG(on_first_waking, struct task_struct *task)
{
	return log_ready(task);
}

static __noinline int log_irq(uint32_t type, uint32_t irq)
{
	uint32_t cpu = bpf_get_smp_processor_id();
	struct irq_nesting *nesting = nesting_of(cpu);
	uint32_t thread = present_thread();

	/* One that began before its probe was attached is left out whole. */
	if (!nesting || (type == TB_EV_IRQ_EXIT && !nesting->depth))
		return 0;

	if (type == TB_EV_IRQ_ENTER)
		nesting_enter(nesting, thread);
	put(cpu, type, thread, true, irq, 0);
	if (type == TB_EV_IRQ_EXIT)
		nesting->depth--;
	return 0;
}

SEC("tp_btf/irq_handler_exit")
int BPF_PROG(on_irq_exit, uint32_t irq)
{
	return log_irq(TB_EV_IRQ_EXIT, irq);
}

SEC("tp_btf/irq_handler_entry")
int BPF_PROG(on_irq_entry, uint32_t irq, struct irqaction *action)
{
	/* In 64 bits, so that the compiler bounds the very register that it indexes with. */
	uint64_t index = irq;

	barrier_var(index);
	if (index < TB_LINUX_NAMED_IRQS && !named_irqs[index]) {
		named_irqs[index] = true;
		name_quietly(TB_NAME_IRQ, irq, action->name);
	}
	return log_irq(TB_EV_IRQ_ENTER, irq);
}

/* The question mark leaves it to the loader to see whether this kernel has the tracepoint. */
#define VECTOR_PROBE(tracepoint, type, index)                    \
	SEC("?tp_btf/" #tracepoint) int on_##tracepoint(void)    \
	{                                                        \
		return log_irq(type, TB_LINUX_VECTOR + (index)); \
	}
#define VECTOR_PROBES(name, index)                       \
	VECTOR_PROBE(name##_exit, TB_EV_IRQ_EXIT, index) \
	VECTOR_PROBE(name##_entry, TB_EV_IRQ_ENTER, index)

TB_LINUX_VECTORS(VECTOR_PROBES)

SEC("tp_btf/softirq_exit")
int BPF_PROG(on_softirq_exit, uint32_t softirq)
{
	return log_irq(TB_EV_IRQ_EXIT, TB_LINUX_SOFTIRQ + softirq);
}

SEC("tp_btf/softirq_entry")
int BPF_PROG(on_softirq_entry, uint32_t softirq)
{
	return log_irq(TB_EV_IRQ_ENTER, TB_LINUX_SOFTIRQ + softirq);
}

TB_INLINE int32_t syscall_number(const struct pt_regs *registers)
{
	const struct pt_regs___x86 *x86 = (const void *)registers;
	const struct pt_regs___arm64 *arm64 = (const void *)registers;

	if (bpf_core_field_exists(x86->orig_ax))
		return (int32_t)x86->orig_ax;
	return bpf_core_field_exists(arm64->syscallno) ? arm64->syscallno : 0;
}

/* The loader leaves these two out unless it is asked for them. */
SEC("tp_btf/sys_exit")
int BPF_PROG(on_syscall_exit, struct pt_regs *registers, int64_t result)
{
	put(bpf_get_smp_processor_id(), tb_linux_exit_kind(syscall_number(registers), result),
	    present_thread(), false, 0, (uint64_t)result);
	return 0;
}

SEC("tp_btf/sys_enter")
int BPF_PROG(on_syscall_enter, void *registers, uint32_t number)
{
	struct task_struct *task = bpf_get_current_task_btf();

	(void)registers;
	if (bpf_core_field_exists(task->thread_info.status) &&
	    (task->thread_info.status & TS_COMPAT))
		number += TB_LINUX_COMPAT_SYSCALL;
	put(bpf_get_smp_processor_id(), TB_EV_SYSCALL_ENTER, present_thread(), false, number, 0);
	return 0;
}
