/* The hooks of heaps and memory slabs. A block's size is its usable size. */
#include "port.h"

#ifdef CONFIG_TBUF_CLASS_MEMORY
static TB_UNTRACED void log_level(struct sys_heap *heap)
{
	struct sys_memory_stats stats;

	if (tb_enabled(TB_CLASS_MEMORY) && !sys_heap_runtime_stats_get(heap, &stats))
		tb_rtos_heap_usage(heap, stats.allocated_bytes,
				   stats.allocated_bytes + stats.free_bytes);
}
#else
#define log_level(heap) ((void)(heap))
#endif

/* Returns `block`. A request for no bytes gets none, and that is no failure. */
TB_UNTRACED void *tb_zephyr_alloc_(struct sys_heap *heap, void *block, size_t bytes, uintptr_t ip)
{
	if (block || bytes)
		tb_alloc_at(ip, heap, block, block ? sys_heap_usable_size(heap, block) : bytes);
	log_level(heap);
	return block;
}

/* k_free() goes on to call k_heap_free(), whose hook logs the free under the heap's lock. */
TB_UNTRACED void tb_zephyr_k_free_(const void *block, uintptr_t ip)
{
	unsigned int key = arch_irq_lock();
	struct tb_zephyr_cpu *cpu = tb_zephyr_here();

	cpu->freeing = block;
	cpu->freeing_ip = ip;
	arch_irq_unlock(key);
}

/* Under the heap's lock, so that no other thread has the block yet. */
TB_UNTRACED void tb_zephyr_freed_(struct sys_heap *heap, const void *block, uintptr_t ip)
{
	unsigned int key;
	struct tb_zephyr_cpu *cpu;

	if (!block)
		return;

	key = arch_irq_lock();
	cpu = tb_zephyr_here();
	if (cpu->freeing == block) {
		cpu->freeing = NULL;
		ip = cpu->freeing_ip;
	}
	arch_irq_unlock(key);

	tb_free_at(ip, heap, block);
	log_level(heap);
}

/* Before the call, while the old block is still the caller's. */
TB_UNTRACED void tb_zephyr_realloc_(const struct sys_heap *heap, const void *old, uintptr_t ip)
{
	tb_free_at(ip, heap, old);
}

/* Returns `block`. After a failure the caller has the old one still. */
TB_UNTRACED void *tb_zephyr_reallocated_(struct sys_heap *heap, void *old, void *block,
					 size_t bytes, uintptr_t ip)
{
	if (!block && bytes && old)
		tb_alloc_at(ip, heap, old, sys_heap_usable_size(heap, old));
	return tb_zephyr_alloc_(heap, block, bytes, ip);
}

static TB_UNTRACED void log_slab_level(const struct k_mem_slab *slab, uint32_t used)
{
	if (tb_enabled(TB_CLASS_MEMORY))
		tb_rtos_heap_usage(slab, used * slab->info.block_size,
				   slab->info.num_blocks * slab->info.block_size);
}

TB_UNTRACED void tb_zephyr_slab_alloc_(const struct k_mem_slab *slab, const void *block,
				       uintptr_t ip)
{
	tb_alloc_at(ip, slab, block, slab->info.block_size);
	log_slab_level(slab, slab->info.num_used);
}

/* Under the slab's lock, and before the count falls. */
TB_UNTRACED void tb_zephyr_slab_free_(const struct k_mem_slab *slab, const void *block,
				      uintptr_t ip)
{
	tb_free_at(ip, slab, block);
	log_slab_level(slab, slab->info.num_used - 1);
}
