/*
 * Wraps Zephyr's header of this name,: to give the kernel's threads stack for tracing, to make a
 * hook's return address name the application's line, and to trace what Zephyr has no hook for.
 */
#ifndef TBUF_ZEPHYR_KERNEL_H
#define TBUF_ZEPHYR_KERNEL_H

#include <zephyr/autoconf.h> /* the one that CMakeLists.txt generates */

#include_next <zephyr/kernel.h>

#ifndef _ASMLANGUAGE

#include <tbuf_hooks.h>
#include <zephyr/version.h>

/*
 * Without user mode, each of these is an inline function that only calls the kernel's. The return
 * address would lie in that function, and so in a generated header.
 */
#ifndef CONFIG_USERSPACE
#define k_mutex_lock(...) z_impl_k_mutex_lock(__VA_ARGS__)
#define k_mutex_unlock(...) z_impl_k_mutex_unlock(__VA_ARGS__)
#define k_condvar_wait(...) z_impl_k_condvar_wait(__VA_ARGS__)
#define k_sem_give(...) z_impl_k_sem_give(__VA_ARGS__)
#define k_sem_take(...) z_impl_k_sem_take(__VA_ARGS__)
#define k_sem_reset(...) tb_zephyr_sem_reset_(__VA_ARGS__)
#define k_msgq_put(...) z_impl_k_msgq_put(__VA_ARGS__)
#define k_msgq_put_front(...) z_impl_k_msgq_put_front(__VA_ARGS__)
#define k_msgq_get(...) z_impl_k_msgq_get(__VA_ARGS__)
#define k_msgq_purge(...) z_impl_k_msgq_purge(__VA_ARGS__)
#define k_queue_alloc_append(...) z_impl_k_queue_alloc_append(__VA_ARGS__)
#define k_queue_alloc_prepend(...) z_impl_k_queue_alloc_prepend(__VA_ARGS__)
#define k_queue_get(...) z_impl_k_queue_get(__VA_ARGS__)
#define k_stack_pop(...) z_impl_k_stack_pop(__VA_ARGS__)
#define k_pipe_read(...) z_impl_k_pipe_read(__VA_ARGS__)
#define k_pipe_write(...) z_impl_k_pipe_write(__VA_ARGS__)
#define k_event_wait(...) z_impl_k_event_wait(__VA_ARGS__)
#define k_event_wait_all(...) z_impl_k_event_wait_all(__VA_ARGS__)
#define k_event_wait_safe(...) z_impl_k_event_wait_safe(__VA_ARGS__)
#define k_event_wait_all_safe(...) z_impl_k_event_wait_all_safe(__VA_ARGS__)
#define k_timer_status_sync(...) z_impl_k_timer_status_sync(__VA_ARGS__)
#define k_thread_join(...) z_impl_k_thread_join(__VA_ARGS__)
#endif

/* These have their hook in a function that they call, which must therefore be inlined. */
#define TB_ZEPHYR_FLATTEN_(function) extern __typeof__(function)(function) __attribute__((flatten))

#if defined(__ZEPHYR_SUPERVISOR__) && !defined(__cplusplus)
TB_ZEPHYR_FLATTEN_(z_impl_k_msgq_put);
TB_ZEPHYR_FLATTEN_(z_impl_k_event_wait);
TB_ZEPHYR_FLATTEN_(z_impl_k_event_wait_all);
TB_ZEPHYR_FLATTEN_(k_mbox_put);
TB_ZEPHYR_FLATTEN_(k_queue_merge_slist);
TB_ZEPHYR_FLATTEN_(k_queue_unique_append);
TB_ZEPHYR_FLATTEN_(k_heap_alloc);
TB_ZEPHYR_FLATTEN_(k_heap_aligned_alloc);
TB_ZEPHYR_FLATTEN_(k_calloc);
TB_ZEPHYR_FLATTEN_(k_realloc);
#if KERNEL_VERSION_NUMBER >= 0x40300
TB_ZEPHYR_FLATTEN_(z_impl_k_msgq_put_front);
TB_ZEPHYR_FLATTEN_(z_impl_k_event_wait_safe);
TB_ZEPHYR_FLATTEN_(z_impl_k_event_wait_all_safe);
TB_ZEPHYR_FLATTEN_(z_impl_k_pipe_read);
TB_ZEPHYR_FLATTEN_(z_impl_k_pipe_write);
TB_ZEPHYR_FLATTEN_(k_heap_calloc);
#endif
#endif

/* CMakeLists.txt marks the sources that each of the following is for. */

/*
 * The application alone: a system timer's driver takes a spinlock to read the clock, and a flash
 * driver may mask where no code in flash can run.
 */
#ifdef TB_ZEPHYR_MASKS_
static ALWAYS_INLINE unsigned int tb_zephyr_irq_lock_(void)
{
	return irq_lock();
}

static ALWAYS_INLINE void tb_zephyr_irq_unlock_(unsigned int key)
{
	irq_unlock(key);
}

static ALWAYS_INLINE k_spinlock_key_t tb_zephyr_spin_key_(unsigned int key)
{
	k_spinlock_key_t wrapped = { (int)key };

	return wrapped;
}

#undef irq_lock
#undef irq_unlock
#define irq_lock() tb_zephyr_masked_(tb_zephyr_irq_lock_())
#define irq_unlock(saved) tb_zephyr_irq_unlock_(tb_zephyr_unmask_(saved))
#define k_spin_lock(lock) \
	tb_zephyr_spin_key_(tb_zephyr_masked_((unsigned int)k_spin_lock(lock).key))
#define k_spin_unlock(lock, saved) \
	k_spin_unlock(lock, tb_zephyr_spin_key_(tb_zephyr_unmask_((unsigned int)(saved).key)))
#define k_cpu_atomic_idle(saved) k_cpu_atomic_idle(tb_zephyr_unmask_(saved))
#endif

#ifdef TB_ZEPHYR_IN_FATAL_
#define z_fatal_error tb_zephyr_fatal_error_
#endif

/* For `timer->expiry_fn(timer)`. */
#ifdef TB_ZEPHYR_IN_TIMER_
#define expiry_fn(timer) expiry_fn ? tb_zephyr_expire_(timer) : (void)0
#endif

#ifdef TB_ZEPHYR_IN_WORK_
#define handler(work) tb_zephyr_work_(handler, work)
#endif

/* A thread in user mode runs malloc() itself, and cannot write to the trace. */
#if defined(TB_ZEPHYR_IN_MALLOC_) && !defined(CONFIG_USERSPACE)
#include <stdlib.h>

TB_ZEPHYR_FLATTEN_(calloc);

#define sys_heap_aligned_alloc(heap, align, bytes) \
	tb_zephyr_alloc_(heap, sys_heap_aligned_alloc(heap, align, bytes), bytes, TB_ZEPHYR_IP_)
#define sys_heap_aligned_realloc(heap, old, align, bytes)                                     \
	(tb_zephyr_realloc_(heap, old, TB_ZEPHYR_IP_),                                        \
	 tb_zephyr_reallocated_(heap, old, sys_heap_aligned_realloc(heap, old, align, bytes), \
				bytes, TB_ZEPHYR_IP_))
#define sys_heap_free(heap, block) \
	(sys_heap_free(heap, block), tb_zephyr_freed_(heap, block, TB_ZEPHYR_IP_))
#endif

#endif

#endif
