/* As much of Zephyr 4.3's interface as the port uses. replay.h defines the functions. */
#ifndef MOCK_ZEPHYR_KERNEL_H
#define MOCK_ZEPHYR_KERNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CONFIG_TBUF_BYTES 8192
#define CONFIG_TBUF_NAMES 0
#define CONFIG_TBUF_CLASS_MEMORY 1
#define CONFIG_TBUF_RTT_BYTES 4096
#define CONFIG_STACK_SENTINEL 1

#define MOCK_TEXT(value) #value
#define IS_ENABLED(option) (sizeof(MOCK_TEXT(option)) == sizeof("1"))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define MIN(a, b) ((a) < (b) ? (a) : (b))

/* Threads */

#define _THREAD_DUMMY 0x01
#define _THREAD_PENDING 0x02
#define _THREAD_SLEEPING 0x04
#define _THREAD_DEAD 0x08
#define _THREAD_SUSPENDED 0x10

struct k_thread {
	struct {
		uint8_t thread_state;
		int8_t prio;
	} base;
	struct {
		uintptr_t start;
		size_t size;
	} stack_info;
	const char *name;
};

struct _cpu {
	struct k_thread *current;
};

struct _cpu *arch_curr_cpu(void);

#define _current_cpu arch_curr_cpu()
#define _current (_current_cpu->current)

#define K_THREAD_DEFINE(name, stack_bytes, entry, ...) \
	void (*const mock_thread_##name)(void *, void *, void *) = entry

/* Time */

typedef int64_t k_timeout_t;

#define K_NO_WAIT 0
#define K_FOREVER (-1)
#define K_TIMEOUT_EQ(a, b) ((a) == (b))
#define sys_clock_hw_cycles_per_sec() 25000000

uint32_t k_cycle_get_32(void);
extern uint32_t mock_counter[1]; /* at CONFIG_TBUF_COUNTER_ADDRESS */
void k_sleep(k_timeout_t timeout);
void k_busy_wait(uint32_t us);

#define k_msleep(ms) k_sleep(ms)
#define k_yield() ((void)0)

/* Masking. A key is the state before. */

struct k_spinlock {
	char unused;
};

typedef struct {
	int key;
} k_spinlock_key_t;

unsigned int arch_irq_lock(void);
void arch_irq_unlock(unsigned int key);
void arch_spin_relax(void);

#define arch_irq_unlocked(key) ((key) == 0)
#define irq_lock() arch_irq_lock()
#define irq_unlock(key) arch_irq_unlock(key)

static inline k_spinlock_key_t k_spin_lock(struct k_spinlock *lock)
{
	(void)lock;
	return (k_spinlock_key_t){ (int)arch_irq_lock() };
}

static inline void k_spin_unlock(struct k_spinlock *lock, k_spinlock_key_t key)
{
	(void)lock;
	arch_irq_unlock((unsigned int)key.key);
}

/* Objects. A wait queue is just its first thread. */

typedef struct {
	struct k_thread *waitq;
} _wait_q_t;

#define sys_dlist_is_empty(list) (*(list) == NULL)

struct k_mutex {
	struct k_thread *owner;
	uint32_t lock_count;
	_wait_q_t wait_q;
};

struct k_sem {
	unsigned int count;
	unsigned int limit;
	_wait_q_t wait_q;
};

struct k_queue {
	_wait_q_t wait_q;
};

void z_impl_k_sem_reset(struct k_sem *sem);

struct k_msgq {
	_wait_q_t wait_q;
	size_t msg_size;
	uint32_t max_msgs;
	uint32_t used_msgs;
	char *buffer_start;
	char *buffer_end;
	char *read_ptr;
	char *write_ptr;
};

struct k_timer;
typedef void (*k_timer_expiry_t)(struct k_timer *timer);

struct k_timer {
	k_timer_expiry_t expiry_fn;
};

/* Memory */

struct sys_memory_stats {
	size_t free_bytes;
	size_t allocated_bytes;
};

struct sys_heap {
	struct sys_memory_stats stats;
};

struct k_heap {
	struct sys_heap heap;
};

struct k_mem_slab {
	struct {
		uint32_t num_blocks;
		size_t block_size;
		uint32_t num_used;
	} info;
};

int sys_heap_runtime_stats_get(struct sys_heap *heap, struct sys_memory_stats *stats);
size_t sys_heap_usable_size(struct sys_heap *heap, void *block);

struct arch_esf;
void z_fatal_error(unsigned int reason, const struct arch_esf *esf);

#include <zephyr/tracing/tracing.h>

#endif
