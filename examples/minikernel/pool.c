/*
 * A heap of equal blocks. Its entries have the IP of its caller, so that a leak names its source.
 */
#include "scheduler.h"

void *pool_alloc(struct pool *pool)
{
	uintptr_t saved = machine_lock();
	void *block = NULL;

	for (unsigned int i = 0; !block && i < POOL_BLOCKS; i++) {
		if (!pool->taken[i]) {
			pool->taken[i] = true;
			pool->used += POOL_BLOCK_BYTES;
			block = pool->blocks[i];
		}
	}
	tb_alloc_at(TB_RETURN_ADDRESS(), pool, block, POOL_BLOCK_BYTES);
	machine_unlock(saved);
	return block;
}

void pool_free(struct pool *pool, void *block)
{
	uintptr_t saved = machine_lock();

	tb_free_at(TB_RETURN_ADDRESS(), pool, block);
	for (unsigned int i = 0; i < POOL_BLOCKS; i++) {
		if (block == pool->blocks[i]) {
			pool->taken[i] = false;
			pool->used -= POOL_BLOCK_BYTES;
		}
	}
	machine_unlock(saved);
}

void pool_trace_usage(const struct pool *pool)
{
	uintptr_t saved = machine_lock();

	tb_heap_usage(pool, pool->used, sizeof(pool->blocks));
	machine_unlock(saved);
}
