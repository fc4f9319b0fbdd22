/* What the hooks of FreeRTOS's queues, mutexes, timers and heap must remember between calls. */
#include <tbuf/freertos_port.h>

#include "../rtos/rtos.h"

#define CALLERS 4u

TB_UNTRACED void tb_freertos_depth_(const void *queue, uint32_t depth, uint32_t capacity)
{
	tb_rtos_queue_depth(queue, depth, capacity);
}

TB_UNTRACED void tb_freertos_delete_queue_(const void *queue)
{
	tb_rtos_delete(queue);
}

/*
 * Where tasks last called for a recursive mutex. Tasks that share a record may overwrite it, even
 * in the middle of a store, and the check then fails.
 */
static volatile struct recursive_caller {
	uintptr_t ip;
	uintptr_t check;
} callers[CALLERS];

TB_INLINE volatile struct recursive_caller *caller_of(uintptr_t thread)
{
	return &callers[((uint32_t)thread * TB_SEAL_K32_ >> 24) % CALLERS];
}

TB_INLINE uintptr_t caller_check(uintptr_t thread, const void *mutex, uintptr_t ip)
{
	return (thread * TB_SEAL_K32_ + (uintptr_t)mutex) * TB_SEAL_K32_ + ip;
}

TB_UNTRACED void tb_freertos_note_caller_(const void *mutex, uintptr_t ip)
{
	uintptr_t thread = tb_port_context();

	caller_of(thread)->ip = ip;
	caller_of(thread)->check = caller_check(thread, mutex, ip);
}

/* The call that was noted for this task and mutex, or else `ip`. */
TB_UNTRACED uintptr_t tb_freertos_caller_(const void *mutex, uintptr_t ip)
{
	uintptr_t thread = tb_port_context();
	uintptr_t noted = caller_of(thread)->ip;

	return caller_of(thread)->check == caller_check(thread, mutex, noted) ? noted : ip;
}

/* `queue` is about to wake `task`. The kernel's hook for that comes next, unless it is `pended`. */
TB_UNTRACED void tb_freertos_wakes_(const void *queue, const void *task, uintptr_t ip, bool pended)
{
	ip = tb_freertos_caller_(queue, ip);
	if (pended)
		tb_freertos_ready_(task, ip);
	else
		tb_freertos_note_waker_(TB_FREERTOS_QUEUE_, ip);
}

/* Pended functions. Only the timer task receives from its queue. */

const void *tb_freertos_pended_queue_;

static size_t pended_offset;
static void (*pended_running)(void);

TB_UNTRACED void tb_freertos_pending_(const void *queue, size_t function_offset)
{
	pended_offset = function_offset;
	tb_arch_store_release(&tb_freertos_pended_queue_, queue);
}

/* The timer task is back for another command, and has got `command`, or with NULL none. */
TB_UNTRACED void tb_freertos_timer_command_(const void *command, bool is_function)
{
	if (pended_running)
		tb_function_span_end((uintptr_t)pended_running);

	pended_running = NULL;
	if (!is_function)
		return;

	pended_running = *(void (*const *)(void))((uintptr_t)command + pended_offset);
	tb_function_span_begin((uintptr_t)pended_running);
}

/* The heap. Its hooks come with the scheduler suspended. */

/* heap_3.c has none, and its level is unknown. */
size_t xPortGetFreeHeapSize(void) __attribute__((weak));

/* No call gives it for every heap, but it is what was free before the first allocation. */
static size_t heap_capacity;

static TB_UNTRACED void log_heap_level(size_t just_taken)
{
	size_t free_bytes;

	if (!xPortGetFreeHeapSize)
		return;

	free_bytes = xPortGetFreeHeapSize();
	if (heap_capacity < free_bytes + just_taken)
		heap_capacity = free_bytes + just_taken;
	tb_rtos_heap_usage(&heap_capacity, heap_capacity - free_bytes, heap_capacity);
}

TB_UNTRACED void tb_freertos_alloc_(const void *block, size_t bytes, uintptr_t ip)
{
	static uint32_t named_generation;

	tb_rtos_start(0);
	if (named_generation != tb_state.generation) {
		named_generation = tb_state.generation;
		(void)tb_name_object(&heap_capacity, "heap");
	}

	tb_alloc_at(ip, &heap_capacity, block, bytes);
	log_heap_level(block ? bytes : 0);
}

TB_UNTRACED void tb_freertos_free_(const void *block, uintptr_t ip)
{
	tb_free_at(ip, &heap_capacity, block);
	log_heap_level(0);
}
