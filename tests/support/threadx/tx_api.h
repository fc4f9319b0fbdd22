/*
 * A mock of ThreadX's interface: the names that the port uses, and no more. The layouts and the
 * numbers of the trace events are its own. replay.h has the functions.
 */
#ifndef MOCK_TX_API_H
#define MOCK_TX_API_H

#ifndef MOCK_WITHOUT_HEADER
#include <tbuf/threadx.h>
#endif

#ifdef MOCK_64_BIT
#undef TX_TIMER_INTERNAL_EXTENSION
#define TX_TIMER_INTERNAL_EXTENSION void *mock_extension;
#endif

#ifndef THREADX_MAJOR_VERSION
#define THREADX_MAJOR_VERSION 6
#endif
#ifndef MOCK_ERROR_CHECKING
#define TX_DISABLE_ERROR_CHECKING
#endif
#define TX_LOW_POWER
#define TX_MAX_PRIORITIES 32
#define TX_TIMER_TICKS_PER_SECOND 100
#define TX_STACK_FILL 0xefefefefu
#define TX_NO_WAIT 0
#define TX_INT_ENABLE 0u
#define TX_INT_DISABLE 1u
#define ALIGN_TYPE ULONG

typedef void VOID;
typedef char CHAR;
typedef unsigned char UCHAR;
typedef unsigned int UINT;
typedef unsigned long ULONG;

enum {
	TX_SUCCESS,
	TX_QUEUE_EMPTY,
	TX_QUEUE_FULL,
	TX_NO_MEMORY,
	TX_NOT_AVAILABLE,
	TX_WAIT_ABORTED
};

/* The port relies on the waits for objects lying from TX_QUEUE_SUSP to TX_MUTEX_SUSP. */
enum {
	TX_READY,
	TX_COMPLETED,
	TX_TERMINATED,
	TX_SUSPENDED,
	TX_SLEEP,
	TX_QUEUE_SUSP,
	TX_SEMAPHORE_SUSP,
	TX_EVENT_FLAG,
	TX_BLOCK_MEMORY,
	TX_BYTE_MEMORY,
	TX_MUTEX_SUSP,
	TX_PRIORITY_CHANGE,
};

enum {
	TX_TRACE_THREAD_CREATE,
	TX_TRACE_THREAD_RESET,
	TX_TRACE_THREAD_RESUME,
	TX_TRACE_THREAD_PRIORITY_CHANGE,
	TX_TRACE_THREAD_RELINQUISH,
	TX_TRACE_MUTEX_CREATE,
	TX_TRACE_MUTEX_GET,
	TX_TRACE_MUTEX_PUT,
	TX_TRACE_SEMAPHORE_CREATE,
	TX_TRACE_SEMAPHORE_GET,
	TX_TRACE_SEMAPHORE_PUT,
	TX_TRACE_SEMAPHORE_CEILING_PUT,
	TX_TRACE_QUEUE_CREATE,
	TX_TRACE_QUEUE_SEND,
	TX_TRACE_QUEUE_FRONT_SEND,
	TX_TRACE_QUEUE_RECEIVE,
	TX_TRACE_QUEUE_FLUSH,
	TX_TRACE_QUEUE_DELETE,
	TX_TRACE_EVENT_FLAGS_CREATE,
	TX_TRACE_BYTE_POOL_CREATE,
	TX_TRACE_BYTE_RELEASE,
	TX_TRACE_BLOCK_POOL_CREATE,
	TX_TRACE_BLOCK_ALLOCATE,
	TX_TRACE_BLOCK_RELEASE,
	TX_TRACE_TIMER_CREATE,
	TX_TRACE_TIMER_DELETE,
	TX_TRACE_TIME_SET,
	TX_TRACE_SEMAPHORE_DELETE,
	TX_TRACE_EVENT_FLAGS_DELETE,
	TX_TRACE_BYTE_POOL_DELETE,
	TX_TRACE_BLOCK_POOL_DELETE,
};

extern UINT mock_posture;
extern uint32_t mock_irq;

#define TX_INTERRUPT_SAVE_AREA UINT interrupt_save;
#define TX_DISABLE (interrupt_save = mock_posture, mock_posture = TX_INT_DISABLE);
#define TX_RESTORE mock_posture = interrupt_save;
#define TX_THREAD_GET_SYSTEM_STATE() (_tx_thread_system_state | mock_irq)

typedef struct {
	void (*tx_timer_internal_timeout_function)(ULONG input);
	TX_TIMER_INTERNAL_EXTENSION
} TX_TIMER_INTERNAL;

typedef struct {
	TX_TIMER_INTERNAL tx_timer_internal;
} TX_TIMER;

typedef struct {
	CHAR *tx_thread_name;
	UINT tx_thread_state, tx_thread_priority, tx_thread_inherit_priority;
	UINT tx_thread_delayed_suspend, tx_thread_suspend_option, tx_thread_suspend_status;
	void *tx_thread_suspend_control_block, *tx_thread_additional_suspend_info;
	void *tx_thread_stack_start;
	ULONG tx_thread_stack_size;
	TX_TIMER_INTERNAL tx_thread_timer;
} TX_THREAD;

/* Each object begins with its name. A suspension list is one thread here. */

typedef struct {
	CHAR *tx_mutex_name;
	UINT tx_mutex_ownership_count;
	TX_THREAD *tx_mutex_owner, *waiter;
} TX_MUTEX;

typedef struct {
	CHAR *name;
	ULONG tx_semaphore_count;
	TX_THREAD *tx_semaphore_suspension_list;
} TX_SEMAPHORE;

typedef struct {
	CHAR *name;
} TX_EVENT_FLAGS_GROUP;

typedef struct {
	CHAR *name;
	UINT tx_queue_message_size, tx_queue_capacity, tx_queue_enqueued,
		tx_queue_available_storage;
	ULONG *tx_queue_start, *tx_queue_end, *tx_queue_read, *tx_queue_write;
	TX_THREAD *tx_queue_suspension_list;
} TX_QUEUE;

typedef struct {
	CHAR *name;
	ULONG tx_byte_pool_size, tx_byte_pool_available;
} TX_BYTE_POOL;

typedef struct {
	CHAR *name;
	UINT tx_block_pool_total, tx_block_pool_available, tx_block_pool_block_size;
	UCHAR *tx_block_pool_available_list;
} TX_BLOCK_POOL;

#define MOCK_CALLS(family)                                                                      \
	UINT _##family##_mutex_get(TX_MUTEX *mutex, ULONG timeout);                             \
	UINT _##family##_mutex_put(TX_MUTEX *mutex);                                            \
	UINT _##family##_semaphore_get(TX_SEMAPHORE *semaphore, ULONG timeout);                 \
	UINT _##family##_semaphore_put(TX_SEMAPHORE *semaphore);                                \
	UINT _##family##_semaphore_ceiling_put(TX_SEMAPHORE *semaphore, ULONG ceiling);         \
	UINT _##family##_event_flags_get(TX_EVENT_FLAGS_GROUP *group, ULONG flags, UINT option, \
					 ULONG *found, ULONG timeout);                          \
	UINT _##family##_queue_send(TX_QUEUE *queue, VOID *message, ULONG timeout);             \
	UINT _##family##_queue_front_send(TX_QUEUE *queue, VOID *message, ULONG timeout);       \
	UINT _##family##_queue_receive(TX_QUEUE *queue, VOID *message, ULONG timeout);          \
	UINT _##family##_queue_flush(TX_QUEUE *queue);                                          \
	UINT _##family##_byte_allocate(TX_BYTE_POOL *pool, VOID **memory, ULONG bytes,          \
				       ULONG timeout);                                          \
	UINT _##family##_byte_release(VOID *memory);                                            \
	UINT _##family##_block_allocate(TX_BLOCK_POOL *pool, VOID **memory, ULONG timeout);     \
	UINT _##family##_block_release(VOID *memory)

MOCK_CALLS(tx);
MOCK_CALLS(txe);
UINT _tx_thread_interrupt_control(UINT posture);

#endif
