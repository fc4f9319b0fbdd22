/*
 * Logs the depth of queues, the level of heaps and the headroom of stacks.
 *
 * A history forgets by entries and not by time, so levels are logged again in rounds that are
 * counted in entries: about four to a history. The tick does a round's work, a bounded part in each
 * call. A stack's headroom is the run of fill words at its low end, which may take several calls to
 * read. That of a stack with more than SCAN_LIMIT words free is not logged.
 */
#include "rtos.h"

#ifdef TB_HISTORY_BYTES
#define ROUND_ENTRIES TB_CLAMP_((TB_HISTORY_BYTES) / TB_CPUS / 32, 96, 4096)
#define CAPACITY_ENTRIES (ROUND_ENTRIES / 2)
#else
#define ROUND_ENTRIES (tb_state.mask / 2 < 256 ? 256 : tb_state.mask / 2)
#define CAPACITY_ENTRIES (tb_state.mask / 8)
#endif

#define REPEATED_HEAPS 2u
#define SCAN_STEP 256u	 /* words of one stack in one call */
#define SCAN_BUDGET 128u /* words, after which a call begins no other stack */
#define SCAN_LIMIT 2048u
#define ENTRY_AS_WORDS 48u /* what logging a level costs, in words scanned */

static struct {
	uint32_t busy;	 /* a CPU is in tb_rtos_log_levels() */
	uint32_t began;	 /* the count of entries when the round began */
	uint32_t queues; /* a bit for the hash of each queue whose depth this round has */
	uint32_t fill;
	uint16_t stacks_left; /* in this round */
	uint16_t scanned;     /* words of the present stack that were still fill */

	struct rtos_heap {
		const void *id;
		size_t used;
		size_t capacity;
		uint32_t stated; /* the count of entries when that was logged */
	} heaps[REPEATED_HEAPS];

	struct rtos_stack {
		uintptr_t thread;
		const void *lowest;
		uint32_t bytes; /* 0 in a free record, which a swap of this claims */
	} stacks[TB_RTOS_STACKS];
} levels;

TB_INLINE uint32_t entries_so_far(void)
{
	uint32_t entries = 0;

	for (unsigned int cpu = 0; cpu < TB_CPUS && !tb_stray(cpu); cpu++)
		entries += (uint32_t)tb_arch_load(TB_HEAD(tb_ring_of(cpu)));
	return entries;
}

/* It changes with the round, so no queue stays hidden behind another. */
TB_INLINE uint32_t queue_bit(const void *queue)
{
	uint32_t mixed = ((uint32_t)(uintptr_t)queue ^ levels.began << 3) * TB_SEAL_K32_;

	return 1u << ((mixed ^ mixed >> 15) * TB_SEAL_K32_ >> 27);
}

/* A race over the bits costs one entry too many. */
TB_UNTRACED void tb_rtos_queue_depth(const void *queue, uint32_t depth, uint32_t capacity)
{
	uint32_t bit = queue_bit(queue);

	if (levels.queues & bit)
		return;

	levels.queues |= bit;
	tb_queue_depth(queue, depth, capacity);
}

/* Whether a level needs the capacity, which takes a second slot. Readers keep the last one. */
TB_INLINE bool restates_capacity(struct rtos_heap *kept, const void *heap, size_t capacity)
{
	uint32_t entries = tb_buffer_in_use() ? entries_so_far() : 0;

	if (kept->id == heap && capacity <= kept->capacity &&
	    entries - kept->stated < CAPACITY_ENTRIES)
		return false;

	tb_arch_store(&kept->capacity, capacity);
	tb_arch_store(&kept->stated, entries);
	return true;
}

TB_UNTRACED void tb_rtos_heap_usage(const void *heap, size_t used, size_t capacity)
{
	struct rtos_heap *place = NULL;

	for (struct rtos_heap *kept = levels.heaps; kept != levels.heaps + REPEATED_HEAPS; kept++)
		if (kept->id == heap || (!kept->id && !place))
			place = kept;

	if (place) {
		if (!restates_capacity(place, heap, capacity))
			capacity = 0;
		tb_arch_store(&place->used, used);
		tb_arch_store_release(&place->id, heap);
	}
	tb_heap_usage(heap, used, capacity);
}

TB_UNTRACED void tb_rtos_delete(const void *object)
{
	for (struct rtos_heap *kept = levels.heaps; kept != levels.heaps + REPEATED_HEAPS; kept++)
		if (kept->id == object)
			tb_arch_store(&kept->id, NULL);
	levels.queues &= ~queue_bit(object);
	tb_object_delete(object);
}

TB_UNTRACED void tb_rtos_forget_stack(uintptr_t thread)
{
	for (unsigned int i = 0; thread && i < TB_RTOS_STACKS; i++) {
		if (tb_arch_load(&levels.stacks[i].thread) != thread)
			continue;

		tb_arch_store(&levels.stacks[i].thread, 0);
		tb_arch_store_release(&levels.stacks[i].bytes, 0);
	}
}

TB_UNTRACED void tb_rtos_watch_stack(uintptr_t thread, const void *lowest, size_t bytes,
				     uint32_t fill)
{
	if (!thread || !bytes)
		return;

	tb_rtos_forget_stack(thread);
	levels.fill = fill;
	levels.scanned = 0; /* the stack under the scan may be about to change hands */
	for (unsigned int i = 0; i < TB_RTOS_STACKS; i++) {
		struct rtos_stack *stack = &levels.stacks[i];

		if (!tb_arch_cas(&stack->bytes, 0u, (uint32_t)bytes))
			continue;

		stack->lowest = lowest;
		tb_arch_store_release(&stack->thread, thread);
		return;
	}
	(void)tb_describe("stacks=not all are watched; raise TB_RTOS_STACKS");
}

/* The first word from `from` that is not fill, or `to`. */
TB_INLINE uint32_t end_of_fill(const volatile uint32_t *words, uint32_t from, uint32_t to)
{
	const volatile uint32_t *word = words + from;
	const uint32_t fill = levels.fill;

	while (word < words + to && *word == fill)
		word++;
	return (uint32_t)(word - words);
}

/* Reads on in the round's present stack, and logs it if that finds its end. Returns the cost. */
TB_INLINE uint32_t scan_stack(void)
{
	const struct rtos_stack *stack = &levels.stacks[levels.stacks_left - 1];
	uintptr_t thread = tb_arch_load_acquire(&stack->thread);
	uintptr_t lowest = (uintptr_t)stack->lowest;
	size_t bytes = stack->bytes;
	size_t skew = -lowest % sizeof(uint32_t);
	size_t words = bytes > skew ? (bytes - skew) / sizeof(uint32_t) : 0;
	uint32_t from = levels.scanned;
	uint32_t to = words < from + SCAN_STEP ? (uint32_t)words : from + SCAN_STEP;
	uint32_t end;

	levels.scanned = 0;
	if (!thread || from >= SCAN_LIMIT || from > words) {
		levels.stacks_left--;
		return 1;
	}

	end = end_of_fill((const volatile uint32_t *)(lowest + skew), from ? from - 1 : 0, to);

	/*
	 * The last word of the step before is read again: if it is in use now, so may lower ones
	 * be.
	 */
	if (end < from)
		return SCAN_BUDGET;
	if (end == to && to < words) {
		levels.scanned = (uint16_t)to;
		return SCAN_STEP;
	}

	levels.stacks_left--;
	if (tb_arch_load(&stack->thread) == thread)
		tb_stack_free(thread, end ? skew + end * sizeof(uint32_t) : 0, bytes);
	return end - from + ENTRY_AS_WORDS;
}

TB_INLINE void repeat_heaps(void)
{
	for (struct rtos_heap *kept = levels.heaps; kept != levels.heaps + REPEATED_HEAPS; kept++)
		if (tb_arch_load_acquire(&kept->id))
			tb_heap_usage(kept->id, kept->used, kept->capacity);
}

TB_APART void continue_round(uint32_t entries)
{
	if (!tb_arch_cas_or_give_up(&levels.busy, 0u, 1u))
		return;

	if (entries - levels.began >= ROUND_ENTRIES) {
		levels.began = entries;
		levels.queues = 0;
		repeat_heaps();

		/* Where the last round is not finished, its stacks go first. */
		if (!levels.stacks_left && tb_enabled(TB_CLASS_MEMORY))
			levels.stacks_left = TB_RTOS_STACKS;
	}
	for (uint32_t cost = 0; levels.stacks_left && cost < SCAN_BUDGET;)
		cost += scan_stack();
	tb_arch_store_release(&levels.busy, 0u);
}

TB_UNTRACED void tb_rtos_log_levels(void)
{
	uint32_t entries;

	if (!tb_enabled(TB_CLASS_MEMORY | TB_CLASS_IPC))
		return;

	tb_arch_acquire(); /* O, in ring.h */
	entries = entries_so_far();
	if (levels.stacks_left || entries - levels.began >= ROUND_ENTRIES)
		continue_round(entries);
}
