/* ThreadX's byte pools and block pools, each of which is a heap. */
#include "kernel.h"

/* Before a byte pool's block lie the address of the next block, and then its pool. */
#define BYTE_HEADER (sizeof(UCHAR *) + sizeof(ALIGN_TYPE))

/* With the header, so that the blocks add up to what the pool has lost. */
TB_INLINE size_t bytes_taken(uintptr_t memory)
{
	uintptr_t start = memory - BYTE_HEADER;

	return (uintptr_t)(*(UCHAR **)start) - start;
}

TB_INLINE size_t bytes_used(const TX_BYTE_POOL *pool)
{
	return pool->tx_byte_pool_size - pool->tx_byte_pool_available;
}

/* This hook comes after each search, with interrupts enabled. One that failed may be repeated. */
TB_UNTRACED void tb_threadx_byte_allocate_(void *object, void *memory, uintptr_t ip)
{
	TX_INTERRUPT_SAVE_AREA
	const TX_BYTE_POOL *pool = object;

	if (!memory)
		return;

	TX_DISABLE
	tb_alloc_at(caller_or(ip), pool, memory, bytes_taken((uintptr_t)memory));
	tb_rtos_heap_usage(pool, bytes_used(pool), pool->tx_byte_pool_size);
	TX_RESTORE
}

TB_UNTRACED void tb_threadx_byte_release_(void *object, uintptr_t memory, uintptr_t ip)
{
	const TX_BYTE_POOL *pool = object;

	tb_free_at(caller_or(ip), pool, memory);
	tb_rtos_heap_usage(pool, bytes_used(pool) - bytes_taken(memory), pool->tx_byte_pool_size);
}

/* `used` has the block already, as may a level that was logged since the thread was given it. */
static TB_UNTRACED void log_late_alloc(const TX_THREAD *thread, size_t bytes, size_t used,
				       size_t capacity, uintptr_t ip)
{
	const void *pool = thread->tx_thread_suspend_control_block;

	tb_heap_usage(pool, used - bytes, capacity);
	tb_alloc_at(ip, pool, *(void **)thread->tx_thread_additional_suspend_info, bytes);
	tb_rtos_heap_usage(pool, used, capacity);
}

/* calls.c logs a byte pool's failures. */
TB_UNTRACED void tb_threadx_finish_byte_wait(TX_THREAD *thread, uintptr_t ip)
{
	const TX_BYTE_POOL *pool = thread->tx_thread_suspend_control_block;
	void *const *memory = thread->tx_thread_additional_suspend_info;

	if (thread->tx_thread_suspend_status == TX_SUCCESS)
		log_late_alloc(thread, bytes_taken((uintptr_t)*memory), bytes_used(pool),
			       pool->tx_byte_pool_size, ip);
}

/* The bytes in use, when `available` blocks are free. */
TB_INLINE size_t blocks_used(const TX_BLOCK_POOL *pool, UINT available)
{
	return (size_t)(pool->tx_block_pool_total - available) * pool->tx_block_pool_block_size;
}

static TB_UNTRACED void log_blocks(const TX_BLOCK_POOL *pool, UINT available)
{
	tb_rtos_heap_usage(pool, blocks_used(pool, available), blocks_used(pool, 0));
}

/* The kernel will take the first free block, whose memory follows one pointer. */
TB_UNTRACED void tb_threadx_block_allocate_(void *object, uintptr_t timeout, uintptr_t ip)
{
	const TX_BLOCK_POOL *pool = object;
	UINT available = pool->tx_block_pool_available;
	const UCHAR *memory =
		available ? pool->tx_block_pool_available_list + sizeof(UCHAR *) : NULL;
	bool implied = imply_irq();

	if (memory || !will_wait(timeout)) {
		tb_alloc_at(caller_or(ip), pool, memory, pool->tx_block_pool_block_size);
		log_blocks(pool, memory ? available - 1 : 0);
	}
	end_implied_irq(implied);
}

TB_UNTRACED void tb_threadx_block_release_(void *object, uintptr_t memory, uintptr_t ip)
{
	const TX_BLOCK_POOL *pool = object;
	bool implied = imply_irq();

	tb_free_at(caller_or(ip), pool, memory);
	log_blocks(pool, pool->tx_block_pool_available + 1);
	end_implied_irq(implied);
}

TB_UNTRACED void tb_threadx_finish_block_wait(TX_THREAD *thread, uintptr_t ip)
{
	const TX_BLOCK_POOL *pool = thread->tx_thread_suspend_control_block;

	if (thread->tx_thread_suspend_status == TX_SUCCESS)
		log_late_alloc(thread, pool->tx_block_pool_block_size,
			       blocks_used(pool, pool->tx_block_pool_available),
			       blocks_used(pool, 0), ip);
	else if (thread->tx_thread_suspend_status == TX_NO_MEMORY)
		tb_alloc_at(ip, pool, 0, pool->tx_block_pool_block_size);
}
