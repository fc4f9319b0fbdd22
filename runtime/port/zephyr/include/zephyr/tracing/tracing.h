/*
 * Wraps Zephyr's header of this name, and fills in the hooks that it leaves empty.
 *
 * A hook expands inside the kernel's function. Where Zephyr does not pass all that is needed, it
 * reads that function's parameter: `data`, `head`, `tail`, `mem`, `bytes` or `size`.
 */
#ifndef TBUF_ZEPHYR_TRACING_H
#define TBUF_ZEPHYR_TRACING_H

#include_next <zephyr/tracing/tracing.h>

#include <tbuf_hooks.h>

#define TB_ZEPHYR_IF_(condition, call) ((condition) ? (call) : (void)0)
#define TB_ZEPHYR_WAITS_(timeout) (!K_TIMEOUT_EQ(timeout, K_NO_WAIT))
#define TB_ZEPHYR_WAIT_(object, why) tb_zephyr_wait_(object, TB_ZEPHYR_##why##_, TB_ZEPHYR_IP_)
#define TB_ZEPHYR_TAKEN_IF_(condition, queue, item) \
	TB_ZEPHYR_IF_(condition, tb_zephyr_receive_(queue, item, TB_ZEPHYR_IP_))

/* k_malloc() keeps a pointer at the start of the heap's block, and returns what follows it. */
#define TB_ZEPHYR_BLOCK_(memory) ((memory) ? (void *)((char **)(memory)-1) : NULL)

/* Threads */

#undef sys_port_trace_k_thread_create
#define sys_port_trace_k_thread_create(thread) tb_zephyr_create_(thread)
#undef sys_port_trace_k_thread_name_set
#define sys_port_trace_k_thread_name_set(thread, result) tb_zephyr_name_(thread)
#undef sys_port_trace_k_thread_sched_abort
#define sys_port_trace_k_thread_sched_abort(thread) tb_zephyr_abort_(thread)
#undef sys_port_trace_k_thread_suspend_exit
#define sys_port_trace_k_thread_suspend_exit(thread) tb_zephyr_suspend_(thread)
#undef sys_port_trace_k_thread_sched_ready
#define sys_port_trace_k_thread_sched_ready(thread) tb_zephyr_ready_(thread)
#undef sys_port_trace_k_thread_sched_priority_set
#define sys_port_trace_k_thread_sched_priority_set(thread, priority) \
	tb_zephyr_priority_(thread, priority)
#undef sys_port_trace_k_thread_yield
#define sys_port_trace_k_thread_yield() tb_zephyr_yield_(true)
#undef sys_port_trace_k_thread_sched_unlock
#define sys_port_trace_k_thread_sched_unlock() tb_zephyr_yield_(false)
#undef sys_port_trace_k_thread_switched_out
#define sys_port_trace_k_thread_switched_out() \
	TB_ZEPHYR_IF_(IS_ENABLED(CONFIG_SMP), tb_zephyr_switch_out_())
#undef sys_port_trace_k_thread_switched_in
#define sys_port_trace_k_thread_switched_in() tb_zephyr_switch_in_()
#undef sys_port_trace_k_thread_join_blocking
#define sys_port_trace_k_thread_join_blocking(thread, timeout) TB_ZEPHYR_WAIT_(thread, EVENT)

/* Mutexes and semaphores */

#undef sys_port_trace_k_mutex_lock_blocking
#define sys_port_trace_k_mutex_lock_blocking(mutex, timeout) TB_ZEPHYR_WAIT_(mutex, LOCK)
#undef sys_port_trace_k_mutex_lock_exit
#define sys_port_trace_k_mutex_lock_exit(mutex, timeout, result) \
	TB_ZEPHYR_IF_((result) == 0, tb_zephyr_locked_(mutex, TB_ZEPHYR_IP_))
#undef sys_port_trace_k_mutex_unlock_enter
#define sys_port_trace_k_mutex_unlock_enter(mutex) tb_zephyr_unlock_(mutex, TB_ZEPHYR_IP_)
#undef sys_port_trace_k_condvar_wait_enter
#define sys_port_trace_k_condvar_wait_enter(condvar, ...) \
	tb_zephyr_condvar_wait_(condvar, TB_ZEPHYR_IP_)
#undef sys_port_trace_k_sem_give_enter
#define sys_port_trace_k_sem_give_enter(sem) tb_zephyr_give_(sem, TB_ZEPHYR_IP_)
#undef sys_port_trace_k_sem_take_blocking
#define sys_port_trace_k_sem_take_blocking(sem, timeout) TB_ZEPHYR_WAIT_(sem, SEMAPHORE)
#undef sys_port_trace_k_sem_take_exit
#define sys_port_trace_k_sem_take_exit(sem, timeout, result) \
	TB_ZEPHYR_IF_((result) == 0, tb_zephyr_receive_(sem, NULL, TB_ZEPHYR_IP_))

/* Message queues */

#undef sys_port_trace_k_msgq_put_enter
#define sys_port_trace_k_msgq_put_enter(msgq, timeout) \
	tb_zephyr_msgq_put_(msgq, false, TB_ZEPHYR_WAITS_(timeout), TB_ZEPHYR_IP_)
#undef sys_port_trace_k_msgq_put_front_enter
#define sys_port_trace_k_msgq_put_front_enter(msgq, timeout) \
	tb_zephyr_msgq_put_(msgq, true, TB_ZEPHYR_WAITS_(timeout), TB_ZEPHYR_IP_)
#undef sys_port_trace_k_msgq_put_exit
#define sys_port_trace_k_msgq_put_exit(msgq, timeout, result) \
	TB_ZEPHYR_IF_((result) == -EAGAIN, tb_zephyr_msgq_refused_(msgq, TB_ZEPHYR_IP_))
#undef sys_port_trace_k_msgq_get_enter
#define sys_port_trace_k_msgq_get_enter(msgq, timeout) tb_zephyr_msgq_get_(msgq, TB_ZEPHYR_IP_)
#undef sys_port_trace_k_msgq_get_blocking
#define sys_port_trace_k_msgq_get_blocking(msgq, timeout) \
	tb_zephyr_msgq_get_blocking_(msgq, TB_ZEPHYR_IP_)
#undef sys_port_trace_k_msgq_get_exit
#define sys_port_trace_k_msgq_get_exit(msgq, timeout, result) \
	tb_zephyr_msgq_got_(msgq, result, TB_ZEPHYR_IP_)
#undef sys_port_trace_k_msgq_purge
#define sys_port_trace_k_msgq_purge(msgq) tb_zephyr_msgq_purge_(msgq)

/* Queues, FIFOs and LIFOs. An item that there was no memory to link is taken back. */

#undef sys_port_trace_k_queue_append_enter
#define sys_port_trace_k_queue_append_enter(queue) tb_zephyr_send_(queue, data, TB_ZEPHYR_IP_)
#undef sys_port_trace_k_queue_prepend_enter
#define sys_port_trace_k_queue_prepend_enter(queue) tb_zephyr_send_(queue, data, TB_ZEPHYR_IP_)
#undef sys_port_trace_k_queue_insert_enter
#define sys_port_trace_k_queue_insert_enter(queue) tb_zephyr_send_(queue, data, TB_ZEPHYR_IP_)
#undef sys_port_trace_k_queue_alloc_append_enter
#define sys_port_trace_k_queue_alloc_append_enter(queue) tb_zephyr_send_(queue, data, TB_ZEPHYR_IP_)
#undef sys_port_trace_k_queue_alloc_prepend_enter
#define sys_port_trace_k_queue_alloc_prepend_enter(queue) \
	tb_zephyr_send_(queue, data, TB_ZEPHYR_IP_)
#undef sys_port_trace_k_queue_alloc_append_exit
#define sys_port_trace_k_queue_alloc_append_exit(queue, result) \
	TB_ZEPHYR_TAKEN_IF_(result, queue, data)
#undef sys_port_trace_k_queue_alloc_prepend_exit
#define sys_port_trace_k_queue_alloc_prepend_exit(queue, result) \
	TB_ZEPHYR_TAKEN_IF_(result, queue, data)
#undef sys_port_trace_k_queue_append_list_enter
#define sys_port_trace_k_queue_append_list_enter(queue) \
	tb_zephyr_send_list_(queue, head, tail, TB_ZEPHYR_IP_)
#undef sys_port_trace_k_queue_remove_exit
#define sys_port_trace_k_queue_remove_exit(queue, result) TB_ZEPHYR_TAKEN_IF_(result, queue, data)
#undef sys_port_trace_k_queue_get_blocking
#define sys_port_trace_k_queue_get_blocking(queue, timeout) \
	TB_ZEPHYR_IF_(TB_ZEPHYR_WAITS_(timeout), TB_ZEPHYR_WAIT_(queue, RECEIVE))
#undef sys_port_trace_k_queue_get_exit
#define sys_port_trace_k_queue_get_exit(queue, timeout, item) \
	TB_ZEPHYR_TAKEN_IF_((item) != NULL, queue, item)

/* Other waits */

#undef sys_port_trace_k_stack_pop_blocking
#define sys_port_trace_k_stack_pop_blocking(stack, timeout) \
	TB_ZEPHYR_IF_(TB_ZEPHYR_WAITS_(timeout), TB_ZEPHYR_WAIT_(stack, RECEIVE))
#undef sys_port_trace_k_mbox_message_put_blocking
#define sys_port_trace_k_mbox_message_put_blocking(mbox, timeout) TB_ZEPHYR_WAIT_(mbox, SEND)
#undef sys_port_trace_k_mbox_get_blocking
#define sys_port_trace_k_mbox_get_blocking(mbox, timeout) TB_ZEPHYR_WAIT_(mbox, RECEIVE)
#undef sys_port_trace_k_pipe_write_blocking
#define sys_port_trace_k_pipe_write_blocking(pipe, timeout) TB_ZEPHYR_WAIT_(pipe, SEND)
#undef sys_port_trace_k_pipe_read_blocking
#define sys_port_trace_k_pipe_read_blocking(pipe, timeout) TB_ZEPHYR_WAIT_(pipe, RECEIVE)
#undef sys_port_trace_k_event_wait_blocking
#define sys_port_trace_k_event_wait_blocking(event, ...) TB_ZEPHYR_WAIT_(event, EVENT)
#undef sys_port_trace_k_timer_status_sync_blocking
#define sys_port_trace_k_timer_status_sync_blocking(timer, timeout) TB_ZEPHYR_WAIT_(timer, SLEEP)
#undef sys_port_trace_k_heap_alloc_helper_blocking
#define sys_port_trace_k_heap_alloc_helper_blocking(pool, timeout) TB_ZEPHYR_WAIT_(pool, EVENT)
#undef sys_port_trace_k_mem_slab_alloc_blocking
#define sys_port_trace_k_mem_slab_alloc_blocking(slab, timeout) TB_ZEPHYR_WAIT_(slab, EVENT)

/* Heaps and slabs */

#undef sys_port_trace_k_heap_alloc_exit
#define sys_port_trace_k_heap_alloc_exit(pool, timeout, block) \
	tb_zephyr_alloc_(&(pool)->heap, block, bytes, TB_ZEPHYR_IP_)
#undef sys_port_trace_k_heap_aligned_alloc_exit
#define sys_port_trace_k_heap_aligned_alloc_exit(pool, timeout, block) \
	tb_zephyr_alloc_(&(pool)->heap, block, bytes, TB_ZEPHYR_IP_)
#undef sys_port_trace_k_heap_free
#define sys_port_trace_k_heap_free(pool) tb_zephyr_freed_(&(pool)->heap, mem, TB_ZEPHYR_IP_)
#undef sys_port_trace_k_heap_realloc_enter
#define sys_port_trace_k_heap_realloc_enter(pool, old, bytes, timeout) \
	tb_zephyr_realloc_(&(pool)->heap, old, TB_ZEPHYR_IP_)
#undef sys_port_trace_k_heap_realloc_exit
#define sys_port_trace_k_heap_realloc_exit(pool, old, bytes, timeout, block) \
	tb_zephyr_reallocated_(&(pool)->heap, old, block, bytes, TB_ZEPHYR_IP_)
#undef sys_port_trace_k_heap_sys_k_malloc_exit
#define sys_port_trace_k_heap_sys_k_malloc_exit(pool, memory) \
	tb_zephyr_alloc_(&(pool)->heap, TB_ZEPHYR_BLOCK_(memory), size, TB_ZEPHYR_IP_)
#undef sys_port_trace_k_heap_sys_k_aligned_alloc_exit
#define sys_port_trace_k_heap_sys_k_aligned_alloc_exit(pool, memory) \
	tb_zephyr_alloc_(&(pool)->heap, TB_ZEPHYR_BLOCK_(memory), size, TB_ZEPHYR_IP_)
#undef sys_port_trace_k_heap_sys_k_free_enter
#define sys_port_trace_k_heap_sys_k_free_enter(pool, block) tb_zephyr_k_free_(block, TB_ZEPHYR_IP_)
#undef sys_port_trace_k_heap_sys_k_realloc_enter
#define sys_port_trace_k_heap_sys_k_realloc_enter(pool, old) \
	tb_zephyr_realloc_(&(pool)->heap, old, TB_ZEPHYR_IP_)
#undef sys_port_trace_k_heap_sys_k_realloc_exit
#define sys_port_trace_k_heap_sys_k_realloc_exit(pool, old, memory) \
	tb_zephyr_reallocated_(&(pool)->heap, old, TB_ZEPHYR_BLOCK_(memory), size, TB_ZEPHYR_IP_)
#undef sys_port_trace_k_mem_slab_alloc_exit
#define sys_port_trace_k_mem_slab_alloc_exit(slab, timeout, result) \
	tb_zephyr_slab_alloc_(slab, (result) == 0 ? *mem : NULL, TB_ZEPHYR_IP_)
#undef sys_port_trace_k_mem_slab_free_enter
#define sys_port_trace_k_mem_slab_free_enter(slab) tb_zephyr_slab_free_(slab, mem, TB_ZEPHYR_IP_)

#endif
