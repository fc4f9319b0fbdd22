/*
 * The trace hooks of ThreadX 6, on one core. Include this at the end of tx_user.h, and compile
 * tbuf_threadx.c beside tbuf.c. The kernel's assembly files must see it too.
 *
 * It has nothing to call. It switches on the kernel's hooks for TraceX and for execution profiling,
 * and points them at runtime/port/threadx.
 */
#ifndef TBUF_THREADX_H
#define TBUF_THREADX_H

#if defined(TX_ENABLE_EVENT_TRACE) || defined(TX_ENABLE_EVENT_LOGGING) || \
	defined(TX_EXECUTION_PROFILE_ENABLE)
#error "tbuf needs ThreadX's trace hooks for itself: remove TX_ENABLE_EVENT_TRACE, TX_ENABLE_EVENT_LOGGING and TX_EXECUTION_PROFILE_ENABLE"
#endif

#if defined(TX_THREAD_STATE_CHANGE) || defined(TX_TIMER_INTERNAL_EXTENSION) || \
	defined(TX_BYTE_ALLOCATE_EXTENSION)
#error "tbuf defines TX_THREAD_STATE_CHANGE, TX_TIMER_INTERNAL_EXTENSION and TX_BYTE_ALLOCATE_EXTENSION: remove yours"
#endif

#ifndef TX_ENABLE_EXECUTION_CHANGE_NOTIFY
#define TX_ENABLE_EXECUTION_CHANGE_NOTIFY
#endif

/* The kernel's default of 1024 bytes, and what the hooks may take. */
#ifndef TX_TIMER_THREAD_STACK_SIZE
#define TX_TIMER_THREAD_STACK_SIZE (1024 + 704)
#endif

/* A scheduler assembled without this header logs no switch. The linker then prints this name. */
#define _tx_thread_schedule tb_threadx_assemble_the_kernel_with_include_tbuf_threadx_h_

#ifdef __ASSEMBLER__

/* The port stands between these and their callers, since the tick's handler may have no hooks. */
#define _tx_timer_interrupt tb_threadx_assemble_the_tick_with_include_tbuf_threadx_h_
#define tx_low_power_enter tb_threadx_low_power_enter_
#define tx_low_power_exit tb_threadx_low_power_exit_

#else

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * What the port keeps in each timer, and so in each thread, which has a timer for its timeouts.
 * That leaves TX_THREAD_USER_EXTENSION to the application.
 */
struct tb_threadx_extension_ {
	union {
		void (*callback)(void); /* a timer's own function */
		uintptr_t caller;	/* where a thread made its present kernel call, or 0 */
	} code;
	void *next_served;
	uint32_t message;	    /* the one that it was handed while it waited */
	uint16_t priority;	    /* as last logged */
	uint8_t woken_from;	    /* the state of a wait whose result is not logged yet, or 0 */
	unsigned int sending : 1;   /* its wait for a queue is to send */
	unsigned int overtaken : 1; /* that queue has been used again since it was served */
	unsigned int requeued : 1;  /* it is off the ready list only to change its priority */
	unsigned int exited : 1;
};

#define TB_THREADX_EXTENSION_ struct tb_threadx_extension_ tb_;
#define TX_TIMER_INTERNAL_EXTENSION TB_THREADX_EXTENSION_

/* `ip` is the hooked function's return address, for a call that did not pass through the port. */
void tb_threadx_create_(void *thread);
void tb_threadx_state_(void *thread, unsigned int state, uintptr_t ip);
void tb_threadx_resume_(void *thread);
void tb_threadx_priority_(void *thread, uintptr_t priority);
void tb_threadx_relinquish_(void);
void tb_threadx_name_(void *object);
void tb_threadx_delete_(void *object);
void tb_threadx_mutex_get_(void *mutex, uintptr_t ip);
void tb_threadx_mutex_put_(void *mutex, uintptr_t ip);
void tb_threadx_semaphore_get_(void *semaphore, uintptr_t ip);
void tb_threadx_semaphore_put_(void *semaphore, uintptr_t ceiling, uintptr_t ip);
void tb_threadx_queue_send_(void *queue, int to_front, uintptr_t timeout, uintptr_t ip);
void tb_threadx_queue_receive_(void *queue, uintptr_t ip);
void tb_threadx_queue_flush_(void *queue);
void tb_threadx_byte_allocate_(void *pool, void *memory, uintptr_t ip);
void tb_threadx_byte_release_(void *pool, uintptr_t memory, uintptr_t ip);
void tb_threadx_block_allocate_(void *pool, uintptr_t timeout, uintptr_t ip);
void tb_threadx_block_release_(void *pool, uintptr_t memory, uintptr_t ip);
void tb_threadx_timer_create_(void *timer);
void tb_threadx_timer_delete_(void *timer);
void tb_threadx_time_set_(uintptr_t ticks);

/* For the application's interrupt handlers, under the names that ThreadX gives them. */
void _tx_execution_isr_enter(void);
void _tx_execution_isr_exit(void);

#ifdef __cplusplus
}
#endif

#define TB_THREADX_IP_ ((uintptr_t)__builtin_return_address(0))

#define TX_THREAD_STATE_CHANGE(thread, state) tb_threadx_state_(thread, state, TB_THREADX_IP_);
#define TX_BYTE_ALLOCATE_EXTENSION tb_threadx_byte_allocate_(pool_ptr, work_ptr, TB_THREADX_IP_);

/* The trace hook would come before the kernel has taken the mutex from its owner. */
#define TX_MUTEX_DELETE_PORT_COMPLETION(mutex) tb_threadx_delete_(mutex);

/*
 * This hook fires with interrupts masked, before the kernel acts, so the object's state tells what
 * the result will be. `event` is a constant, and one branch at most is compiled.
 */
#define TX_ENABLE_EVENT_TRACE
#define TX_TRACE_IN_LINE_INSERT(event, object, b, c, d, filter)                               \
	TB_THREADX_EVENT_(event, (void *)(uintptr_t)(object), (uintptr_t)(b), (uintptr_t)(c), \
			  (uintptr_t)(d))

#define TB_THREADX_EVENT_(event, object, b, c, d)                                                  \
	if ((event) == TX_TRACE_THREAD_CREATE || (event) == TX_TRACE_THREAD_RESET)                 \
		tb_threadx_create_(object);                                                        \
	else if ((event) == TX_TRACE_THREAD_RESUME)                                                \
		tb_threadx_resume_(object);                                                        \
	else if ((event) == TX_TRACE_THREAD_PRIORITY_CHANGE)                                       \
		tb_threadx_priority_(object, b);                                                   \
	else if ((event) == TX_TRACE_THREAD_RELINQUISH)                                            \
		tb_threadx_relinquish_();                                                          \
	else if ((event) == TX_TRACE_MUTEX_CREATE || (event) == TX_TRACE_SEMAPHORE_CREATE ||       \
		 (event) == TX_TRACE_QUEUE_CREATE || (event) == TX_TRACE_EVENT_FLAGS_CREATE ||     \
		 (event) == TX_TRACE_BYTE_POOL_CREATE || (event) == TX_TRACE_BLOCK_POOL_CREATE)    \
		tb_threadx_name_(object);                                                          \
	else if ((event) == TX_TRACE_MUTEX_GET)                                                    \
		tb_threadx_mutex_get_(object, TB_THREADX_IP_);                                     \
	else if ((event) == TX_TRACE_MUTEX_PUT)                                                    \
		tb_threadx_mutex_put_(object, TB_THREADX_IP_);                                     \
	else if ((event) == TX_TRACE_SEMAPHORE_GET)                                                \
		tb_threadx_semaphore_get_(object, TB_THREADX_IP_);                                 \
	else if ((event) == TX_TRACE_SEMAPHORE_PUT)                                                \
		tb_threadx_semaphore_put_(object, UINTPTR_MAX, TB_THREADX_IP_);                    \
	else if ((event) == TX_TRACE_SEMAPHORE_CEILING_PUT)                                        \
		tb_threadx_semaphore_put_(object, d, TB_THREADX_IP_);                              \
	else if ((event) == TX_TRACE_QUEUE_SEND)                                                   \
		tb_threadx_queue_send_(object, 0, c, TB_THREADX_IP_);                              \
	else if ((event) == TX_TRACE_QUEUE_FRONT_SEND)                                             \
		tb_threadx_queue_send_(object, 1, c, TB_THREADX_IP_);                              \
	else if ((event) == TX_TRACE_QUEUE_RECEIVE)                                                \
		tb_threadx_queue_receive_(object, TB_THREADX_IP_);                                 \
	else if ((event) == TX_TRACE_QUEUE_FLUSH)                                                  \
		tb_threadx_queue_flush_(object);                                                   \
	else if ((event) == TX_TRACE_QUEUE_DELETE)                                                 \
		tb_threadx_queue_flush_(object), tb_threadx_delete_(object);                       \
	else if ((event) == TX_TRACE_SEMAPHORE_DELETE || (event) == TX_TRACE_EVENT_FLAGS_DELETE || \
		 (event) == TX_TRACE_BYTE_POOL_DELETE || (event) == TX_TRACE_BLOCK_POOL_DELETE)    \
		tb_threadx_delete_(object);                                                        \
	else if ((event) == TX_TRACE_BYTE_RELEASE)                                                 \
		tb_threadx_byte_release_(object, b, TB_THREADX_IP_);                               \
	else if ((event) == TX_TRACE_BLOCK_ALLOCATE)                                               \
		tb_threadx_block_allocate_(object, c, TB_THREADX_IP_);                             \
	else if ((event) == TX_TRACE_BLOCK_RELEASE)                                                \
		tb_threadx_block_release_(object, b, TB_THREADX_IP_);                              \
	else if ((event) == TX_TRACE_TIMER_CREATE)                                                 \
		tb_threadx_timer_create_(object);                                                  \
	else if ((event) == TX_TRACE_TIMER_DELETE)                                                 \
		tb_threadx_timer_delete_(object);                                                  \
	else if ((event) == TX_TRACE_TIME_SET)                                                     \
		tb_threadx_time_set_((uintptr_t)(object));

/*
 * Outside the kernel's own files, these calls pass through the port, which notes the caller so
 * that source lines name the application. tx_api.h then declares the new names itself.
 */
#ifndef TX_SOURCE_CODE

#define _tx_mutex_get tb_threadx_tx_mutex_get_
#define _txe_mutex_get tb_threadx_txe_mutex_get_
#define _tx_mutex_put tb_threadx_tx_mutex_put_
#define _txe_mutex_put tb_threadx_txe_mutex_put_
#define _tx_semaphore_get tb_threadx_tx_semaphore_get_
#define _txe_semaphore_get tb_threadx_txe_semaphore_get_
#define _tx_semaphore_put tb_threadx_tx_semaphore_put_
#define _txe_semaphore_put tb_threadx_txe_semaphore_put_
#define _tx_semaphore_ceiling_put tb_threadx_tx_semaphore_ceiling_put_
#define _txe_semaphore_ceiling_put tb_threadx_txe_semaphore_ceiling_put_
#define _tx_event_flags_get tb_threadx_tx_event_flags_get_
#define _txe_event_flags_get tb_threadx_txe_event_flags_get_
#define _tx_queue_send tb_threadx_tx_queue_send_
#define _txe_queue_send tb_threadx_txe_queue_send_
#define _tx_queue_front_send tb_threadx_tx_queue_front_send_
#define _txe_queue_front_send tb_threadx_txe_queue_front_send_
#define _tx_queue_receive tb_threadx_tx_queue_receive_
#define _txe_queue_receive tb_threadx_txe_queue_receive_
#define _tx_queue_flush tb_threadx_tx_queue_flush_
#define _txe_queue_flush tb_threadx_txe_queue_flush_
#define _tx_byte_allocate tb_threadx_tx_byte_allocate_
#define _txe_byte_allocate tb_threadx_txe_byte_allocate_
#define _tx_byte_release tb_threadx_tx_byte_release_
#define _txe_byte_release tb_threadx_txe_byte_release_
#define _tx_block_allocate tb_threadx_tx_block_allocate_
#define _txe_block_allocate tb_threadx_txe_block_allocate_
#define _tx_block_release tb_threadx_tx_block_release_
#define _txe_block_release tb_threadx_txe_block_release_

/* tx_interrupt_control(), and TX_DISABLE and TX_RESTORE, which this define turns into calls. */
#ifndef TX_DISABLE_INLINE
#define TX_DISABLE_INLINE
#endif
#define _tx_trace_interrupt_control tb_threadx_interrupt_control_
#define _tx_thread_interrupt_control tb_threadx_interrupt_control_
#define _tx_thread_interrupt_disable tb_threadx_interrupt_disable_
#define _tx_thread_interrupt_restore tb_threadx_interrupt_restore_

#endif
#endif
#endif
