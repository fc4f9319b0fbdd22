/*
 * What the RTOS ports share: the start, the mapping of idle, the pairing of interrupts, and the
 * policy for levels. None of it knows a kernel's types.
 */
#ifndef TB_RTOS_H
#define TB_RTOS_H

#include <tbuf/baremetal.h>

#include "../../state.h"

/*
 * Starts tb_history_buffer with `flags`, unless the application has started or recovered a buffer,
 * or keeps one through resets with TB_SECTION. For each hook that may be the kernel's first.
 */
void tb_rtos_start(uint32_t flags);

/* Threads */

#define TB_RTOS_IRQ_WORDS 8u

/* For a port that learns why a thread leaves before it does: a state for each case of its own. */
union tb_rtos_states {
	uint8_t when[sizeof(uint32_t)];
	uint32_t all;
};

/* A CPU changes only its own, and whatever interrupts a change leaves it as it found it. */
struct tb_rtos_cpu {
	union tb_rtos_states leaving;
	uintptr_t thread;	   /* the one running, or being switched out */
	volatile uint32_t nesting; /* how many interrupts are open */
	volatile uint32_t repeats; /* how many of those are inside one of their own number */
	volatile uint32_t open[TB_RTOS_IRQ_WORDS]; /* a bit for each number, modulo 256 */
};

extern struct tb_rtos_cpu tb_rtos_cpus[TB_CPUS];

/* The port stores them. Any of them may run on any CPU. */
extern const void *tb_rtos_idle_threads[TB_CPUS];

TB_INLINE unsigned int tb_rtos_cpu_number(void)
{
	unsigned int cpu = tb_port_cpu();

	return cpu < TB_CPUS ? cpu : TB_CPUS - 1;
}

/* The caller must be unable to move to another CPU. */
TB_INLINE struct tb_rtos_cpu *tb_rtos_here(void)
{
	return &tb_rtos_cpus[tb_rtos_cpu_number()];
}

/* A thread's id in the trace: 0 for an idle thread, and for NULL. */
TB_INLINE uintptr_t tb_rtos_thread(const void *thread)
{
	for (unsigned int i = 0; i < TB_CPUS; i++)
		if (thread == tb_rtos_idle_threads[i])
			return 0;
	return (uintptr_t)thread;
}

/* A switch that finds interrupts open, or the class off. */
void tb_rtos_switch_slowly(uintptr_t prev, uintptr_t next, uint32_t priorities, uint32_t kind);

/* As tb_rtos_switch(), with TB_PRIORITIES() of two that are in range. It ends in a tail call. */
TB_INLINE void tb_rtos_switch_packed(struct tb_rtos_cpu *cpu, uintptr_t next, uint32_t priorities,
				     uint8_t state)
{
	uintptr_t prev = cpu->thread;

	if (next == prev)
		return;

	cpu->thread = next;
	if (tb_unlikely(cpu->nesting) || !tb_enabled(TB_CLASS_SCHED))
		tb_rtos_switch_slowly(prev, next, priorities, TB_KIND(TB_EV_SWITCH, state));
	else
		tb_put_switch_(prev, next, priorities, TB_KIND(TB_EV_SWITCH, state));
}

/* A thread that is chosen again makes no switch. A switch ends the interrupts that are open. */
TB_INLINE void tb_rtos_switch(struct tb_rtos_cpu *cpu, int16_t prev_priority, uint8_t state,
			      uintptr_t next, int16_t next_priority)
{
	tb_rtos_switch_packed(cpu, next, tb_fit_priorities_(prev_priority, next_priority), state);
}

/* Interrupts */

#define TB_RTOS_UNNUMBERED 0xffffu

/* The architecture that has a DWT has SysTick too, and falls back on it for a clock. */
#ifdef TB_DWT_CYCCNT
#define TB_RTOS_SYSTICK 15u
#endif

/* The interrupt being handled: 0 in a thread, or TB_RTOS_UNNUMBERED where that cannot be told. */
TB_INLINE uint32_t tb_rtos_irq(void)
{
#if defined(TB_RTOS_IRQ)
	return (uint32_t)TB_RTOS_IRQ();
#elif defined(TB_FREERTOS_IRQ)
	return (uint32_t)TB_FREERTOS_IRQ();
#elif defined(TB_ARCH_HAS_IRQ)
	return tb_arch_irq();
#else
	return TB_RTOS_UNNUMBERED;
#endif
}

/* Interrupt 0 is ignored, and so is the exit of one that is not open. */
void tb_rtos_irq_enter(uint32_t irq);
void tb_rtos_irq_exit(uint32_t irq);
bool tb_rtos_irq_is_open(uint32_t irq);

/* Around a low-power sleep of the idle thread. */
void tb_rtos_sleep_begin(void);
void tb_rtos_sleep_end(void);

/* The caller has made room in `queue`, and moves in the message of a sender that waits at `ip`. */
#define tb_rtos_send_for_waiter(ip, queue, message) \
	TB_PUT_AT_(TB_CLASS_IPC, TB_KIND(TB_EV_IPC_SEND, TB_SEND_FOR_WAITER), queue, message, ip)

/* Levels, which levels.c logs again in rounds, so that a short history holds them. */

/* After each send, receive or refusal has been logged. It logs the depth about once a round. */
void tb_rtos_queue_depth(const void *queue, uint32_t depth, uint32_t capacity);

/* After each allocation and free. It logs the level, and that of two heaps again in each round. */
void tb_rtos_heap_usage(const void *heap, size_t used, size_t capacity);

/* As tb_object_delete(). The next queue or heap at that address gets levels of its own. */
void tb_rtos_delete(const void *object);

/* For a stack that grows down, once the kernel has filled it with the word `fill`. */
void tb_rtos_watch_stack(uintptr_t thread, const void *lowest, size_t bytes, uint32_t fill);
void tb_rtos_forget_stack(uintptr_t thread);

/*
 * From the tick, best after its exit is logged, on any CPU. One call reads at most 384 words of
 * stack.
 */
void tb_rtos_log_levels(void);

#endif
