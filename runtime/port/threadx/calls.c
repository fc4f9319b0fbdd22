/*
 * The kernel calls that <tbuf/threadx.h> sends through the port. Each notes its caller for the
 * hooks, which cannot find it: unoptimised, the kernel's error checks put a frame in between.
 */
#include "kernel.h"

uintptr_t tb_threadx_irq_caller;

struct tb_threadx_call {
	uintptr_t *slot;
	uintptr_t outer_caller; /* of the call that this one interrupted, or is a callback of */
	bool implied;
};

TB_INLINE struct tb_threadx_call begin_call(uintptr_t caller)
{
	uintptr_t *slot = caller_slot();
	struct tb_threadx_call call = { slot, *slot, imply_irq() };

	*slot = caller;
	return call;
}

TB_INLINE UINT end_call(struct tb_threadx_call call, UINT status)
{
	*call.slot = call.outer_caller;
	end_implied_irq(call.implied);
	return status;
}

/* A byte pool has no hook that knows whether a failed search is the last. */
TB_INLINE UINT log_no_memory(UINT status, const TX_BYTE_POOL *pool, ULONG bytes)
{
	if (status == TX_NO_MEMORY)
		tb_alloc_at(*caller_slot(), pool, 0, bytes);
	return status;
}

#define WRAPPER(name, parameters, body)                                   \
	UINT tb_threadx_##name##_ parameters;                             \
	TB_ENTRY_POINT UINT tb_threadx_##name##_ parameters               \
	{                                                                 \
		struct tb_threadx_call call = begin_call(TB_THREADX_IP_); \
                                                                          \
		return end_call(call, body);                              \
	}

/* `family` is tx, or txe for the forms that check their arguments. */
#define WRAPPERS(family)                                                                        \
	WRAPPER(family##_mutex_get, (TX_MUTEX * mutex, ULONG timeout),                          \
		_##family##_mutex_get(mutex, timeout))                                          \
	WRAPPER(family##_mutex_put, (TX_MUTEX * mutex), _##family##_mutex_put(mutex))           \
	WRAPPER(family##_semaphore_get, (TX_SEMAPHORE * semaphore, ULONG timeout),              \
		_##family##_semaphore_get(semaphore, timeout))                                  \
	WRAPPER(family##_semaphore_put, (TX_SEMAPHORE * semaphore),                             \
		_##family##_semaphore_put(semaphore))                                           \
	WRAPPER(family##_semaphore_ceiling_put, (TX_SEMAPHORE * semaphore, ULONG ceiling),      \
		_##family##_semaphore_ceiling_put(semaphore, ceiling))                          \
	WRAPPER(family##_event_flags_get,                                                       \
		(TX_EVENT_FLAGS_GROUP * group, ULONG flags, UINT option, ULONG * found,         \
		 ULONG timeout),                                                                \
		_##family##_event_flags_get(group, flags, option, found, timeout))              \
	WRAPPER(family##_queue_send, (TX_QUEUE * queue, VOID * message, ULONG timeout),         \
		_##family##_queue_send(queue, message, timeout))                                \
	WRAPPER(family##_queue_front_send, (TX_QUEUE * queue, VOID * message, ULONG timeout),   \
		_##family##_queue_front_send(queue, message, timeout))                          \
	WRAPPER(family##_queue_receive, (TX_QUEUE * queue, VOID * message, ULONG timeout),      \
		_##family##_queue_receive(queue, message, timeout))                             \
	WRAPPER(family##_queue_flush, (TX_QUEUE * queue), _##family##_queue_flush(queue))       \
	WRAPPER(family##_byte_allocate,                                                         \
		(TX_BYTE_POOL * pool, VOID * *memory, ULONG bytes, ULONG timeout),              \
		log_no_memory(_##family##_byte_allocate(pool, memory, bytes, timeout), pool,    \
			      bytes))                                                           \
	WRAPPER(family##_byte_release, (VOID * memory), _##family##_byte_release(memory))       \
	WRAPPER(family##_block_allocate, (TX_BLOCK_POOL * pool, VOID * *memory, ULONG timeout), \
		_##family##_block_allocate(pool, memory, timeout))                              \
	WRAPPER(family##_block_release, (VOID * memory), _##family##_block_release(memory))

WRAPPERS(tx)
#ifndef TX_DISABLE_ERROR_CHECKING
WRAPPERS(txe)
#endif
