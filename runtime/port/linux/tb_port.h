/* The Linux port. The kernel knows its own context and nesting, so the port keeps nothing. */
#ifndef TB_PORT_H
#define TB_PORT_H

#include <linux/jiffies.h>
#include <linux/percpu.h>
#include <linux/preempt.h>
#include <linux/sched.h>
#include <linux/smp.h>

#include <tbuf/format.h>

#include "tb_arch.h"
#include "tb_linux_clock.h"

#define TB_STRING_INDEX_SLOTS 4096 /* twice the most strings that the module's table holds */

/* The core spells this attribute out, which the kernel's macro of the same name would break. */
#undef noinline

/* A preemptible caller may move on to another CPU at once. The ring's protocol allows for that. */
TB_INLINE unsigned int tb_port_cpu(void)
{
	return raw_smp_processor_id();
}

TB_INLINE uint64_t tb_port_tsc(void)
{
	return tb_linux_clock();
}

TB_INLINE uint32_t tb_port_kclock(void)
{
	return (uint32_t)jiffies;
}

/* Every idle task has the id 0. */
TB_INLINE uintptr_t tb_port_context(void)
{
	return (uintptr_t)current->pid;
}

TB_INLINE uint32_t tb_port_irq_depth(void)
{
	return !in_task();
}

#ifdef tb_arch_local_cas

/* Only its own CPU swaps a head. A caller that has moved fails, and starts over on its new ring. */
TB_INLINE bool tb_linux_swap_head(unsigned int cpu, struct tb_ring *ring, uintptr_t old,
				  uintptr_t value)
{
	bool swapped;

	preempt_disable_notrace();
	swapped = raw_smp_processor_id() == cpu && tb_arch_local_cas(&ring->head, old, value);
	preempt_enable_notrace();
	return swapped;
}

#define tb_port_swap_head tb_linux_swap_head

#endif

#define TB_PORT_DEFINE_LOCAL(type, name) static DEFINE_PER_CPU(type, name)
#define tb_port_local(name) raw_cpu_ptr(&name)
#define tb_port_set_context(thread) ((void)(thread))
#define tb_port_set_irq_depth(depth) ((void)(depth))
#define tb_port_stale(tsc) false
#define tb_port_refresh() ((void)0)
#define tb_port_publish(start, bytes) ((void)0)

#endif
