/*
 * Fires hooks in the orders that Zephyr 4.3 was seen to, and reads the trace back. It schedules
 * nothing: a test says who runs next.
 */
#ifndef ZEPHYR_REPLAY_H
#define ZEPHYR_REPLAY_H

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <zephyr/kernel.h>
#include <zephyr/pm/pm.h>

#include "reader/event/names.h"
#include "reading.h"
#include "runtime/port/zephyr/port.h"
#include "unit.h"
#include "written.h"

#include "fake.h"

#define SYSTICK 15
#define IDLE_PRIORITY 15
#define USABLE_BYTES 24 /* of every block of a heap */

extern int (*const mock_init_start)(void);

uint32_t mock_irq;
struct k_thread z_idle_threads[TB_CPUS];

static const char *trace_path;
static struct _cpu cpus[TB_CPUS];
static struct k_thread low, peer, high;
static unsigned int masked;
static uint32_t cycles;
uint32_t mock_counter[1];
static struct pm_notifier *pm_listener;
static void (*while_spinning)(void);
static bool frozen_in_handler;
FILE *uart_file;
static jmp_buf asleep;

struct _cpu *arch_curr_cpu(void)
{
	return &cpus[fake.cpu];
}

unsigned int arch_irq_lock(void)
{
	unsigned int key = masked;

	masked = 1;
	return key;
}

void arch_irq_unlock(unsigned int key)
{
	masked = key;
}

void arch_spin_relax(void)
{
	if (while_spinning)
		while_spinning();
}

uint32_t k_cycle_get_32(void)
{
	return cycles;
}

void k_busy_wait(uint32_t us)
{
	fake.tsc += us * 1000ull;
}

/* Only the stream's thread sleeps by itself. That ends its turn. */
void k_sleep(k_timeout_t timeout)
{
	longjmp(asleep, timeout == K_FOREVER ? 2 : 1);
}

void z_impl_k_sem_reset(struct k_sem *sem)
{
	sem->count = 0;
}

int sys_heap_runtime_stats_get(struct sys_heap *heap, struct sys_memory_stats *stats)
{
	*stats = heap->stats;
	return 0;
}

size_t sys_heap_usable_size(struct sys_heap *heap, void *block)
{
	(void)heap;
	(void)block;
	return USABLE_BYTES;
}

void pm_notifier_register(struct pm_notifier *notifier)
{
	pm_listener = notifier;
}

struct device;

void uart_poll_out(const struct device *device, unsigned char byte)
{
	(void)device;
	fputc(byte, uart_file);
}

/* Stands for Zephyr's function, and for the application's handler that it calls. */
void tb_zephyr_fatal_error_(unsigned int reason, const struct arch_esf *esf)
{
	(void)esf;
	frozen_in_handler =
		(tb_buffer()->control & TB_CONTROL_FROZEN) && tb_buffer()->freeze_code == reason;
}

static inline void make_ready(struct k_thread *thread)
{
	thread->base.thread_state = 0;
	sys_port_trace_k_thread_sched_ready(thread);
}

static inline void create(struct k_thread *thread, const char *name, int8_t priority)
{
	static uint32_t no_stack[2];

	*thread = (struct k_thread){ { _THREAD_SLEEPING, priority },
				     { (uintptr_t)no_stack, sizeof(no_stack) },
				     name };
	sys_port_trace_k_thread_create(thread);
}

/* The present thread leaves with these bits of state. */
static inline void switch_out(uint8_t bits)
{
	_current->base.thread_state = bits;
	sys_port_trace_k_thread_switched_out();
}

static inline void switch_in(struct k_thread *next)
{
	_current = next;
	sys_port_trace_k_thread_switched_in();
}

static inline void run(uint8_t bits, struct k_thread *next, uint64_t time_ns)
{
	fake.tsc = time_ns;
	switch_out(bits);
	switch_in(next);
}

/* At 1 ns, `high` runs on CPU 0, and the other two are ready. Any other CPU is idle. */
static inline void start(void)
{
	trace_path = fake_start(fake_config(IS_ENABLED(CONFIG_SMP) ? 2 : 1, 1024));
	memset(tb_zephyr_cpus, 0, sizeof(tb_zephyr_cpus));
	memset(tb_rtos_cpus, 0, sizeof(tb_rtos_cpus));
	while_spinning = NULL;
	mock_init_start();

	for (unsigned int cpu = 0; cpu < TB_CPUS; cpu++) {
		create(&z_idle_threads[cpu], "idle 00", IDLE_PRIORITY);
		cpus[cpu].current = &z_idle_threads[cpu];
	}
	create(&low, "low", 9);
	create(&peer, "peer", 9);
	create(&high, "high", -2);
	make_ready(&low);
	make_ready(&peer);
	make_ready(&high);
	fake.tsc = 1;
	switch_in(&high);
}

static inline void enter_handler(uint32_t irq, uint64_t time_ns)
{
	fake.tsc = time_ns;
	mock_irq = irq;
	sys_trace_isr_enter();
}

static inline void leave_handler(void)
{
	sys_trace_isr_exit();
	mock_irq = 0;
}

/* Every replay is a legal one, so none may give a warning, or leave interrupts masked. */
static inline const struct reading *finish(void)
{
	const struct reading *reading = read_trace(trace_path);

	assert_int_equal(masked, 0);
	if (tb_trace_warning(reading->trace, 0))
		fail_msg("%s", tb_trace_warning(reading->trace, 0));
	return reading;
}

/* All CPUs' switches in their order, as "idle preempted high, high sleep low". */
static inline const char *switches_of(const struct reading *reading)
{
	static char text[1024];
	char *end = text;

	for (size_t i = 0; i < reading->switches.count; i++) {
		const struct tb_switch_data *row = &reading->switches.items[i];

		end += sprintf(end, "%s%s %s %s", i ? ", " : "", row->prev_name,
			       state_name(row->prev_state), row->next_name);
	}
	return text;
}

/* How many entries of a type CPU 0 has. */
static inline unsigned int count_of(uint32_t type)
{
	unsigned int count = 0;

	for (uint32_t number = 0; number < head_of(0); number++)
		count += (entry_at(0, number).kind & (TB_ENTRY_CONTINUES | 0xffff)) == type;
	return count;
}

#endif
