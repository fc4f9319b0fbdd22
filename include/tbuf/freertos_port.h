/* What the hooks of <tbuf/freertos.h> call in runtime/port/freertos. That header includes this. */
#ifndef TBUF_FREERTOS_PORT_H
#define TBUF_FREERTOS_PORT_H

#include "tbuf.h"

#ifdef __cplusplus
extern "C" {
#endif

/*
 * For TB_KERNEL_CLOCK(): the ticks since the scheduler started. Unlike the kernel's own count, it
 * runs on while the scheduler is suspended, and any interrupt may read it.
 */
extern volatile uint32_t tb_freertos_ticks;

/* Internal: what the hooks are made of. */

/* The kernel's counts of suspensions, which only tasks.c can name; NULL before the first task. */
extern const volatile void *tb_freertos_suspensions_;

/* What the kernel's lists show of a task that is switched out. */
enum tb_freertos_leaving_ {
	TB_FREERTOS_OUTRANKED_,
	TB_FREERTOS_RUNNABLE_,
	TB_FREERTOS_WAITS_,
};

/* The objects that wake a task by a second call, whose caller is the kernel. */
enum tb_freertos_waker_ {
	TB_FREERTOS_QUEUE_,
	TB_FREERTOS_GROUP_,
};

void tb_freertos_start_(void);
bool tb_freertos_begins_(const char *name, const char *prefix);
bool tb_freertos_create_idle_(const void *task, const char *name, const char *idle_name,
			      size_t name_room, unsigned int cores);
void tb_freertos_create_(const void *task, const char *name, uint32_t priority);
void tb_freertos_stack_(const void *task, const void *lowest, const volatile void *end);
void tb_freertos_delete_(const void *task);
void tb_freertos_suspend_(const void *task);
void tb_freertos_priority_(const void *task, uint32_t priority, bool reschedules);
void tb_freertos_ready_(const void *task, uintptr_t ip);
void tb_freertos_ready_for_irq_(const void *task, uintptr_t ip);
void tb_freertos_note_waker_(enum tb_freertos_waker_ waker, uintptr_t ip);
void tb_freertos_ready_through_(const void *task, enum tb_freertos_waker_ waker);
void tb_freertos_wait_(const void *object, uint32_t reason, uintptr_t ip);
void tb_freertos_preempt_(void);
void tb_freertos_switch_(enum tb_freertos_leaving_ leaving, const void *task, uint32_t priorities);

void tb_freertos_isr_enter_(void);
void tb_freertos_isr_exit_(void);
bool tb_freertos_isr_imply_(void);

TB_INLINE void tb_freertos_end_implied_(const bool *implied)
{
	if (*implied)
		tb_freertos_isr_exit_();
}

enum tb_freertos_tick_place_ {
	TB_FREERTOS_TICK_IN_HANDLER_,
	TB_FREERTOS_TICK_IMPLIED_,
	TB_FREERTOS_TICK_AGAIN_, /* in the task that resumes the scheduler */
};

struct tb_freertos_tick_ {
	enum tb_freertos_tick_place_ place;
	const char *must_switch; /* the kernel's result, 0 or 1 in an integer of its own type */
	size_t bytes;
	bool preemptive;
};

void tb_freertos_count_(uint32_t count, uint32_t mask);
enum tb_freertos_tick_place_ tb_freertos_tick_begin_(bool again);
void tb_freertos_tick_end_(enum tb_freertos_tick_place_ place, bool preempts);
void tb_freertos_sleep_(void);
void tb_freertos_wake_(uint32_t count, uint32_t mask);

TB_INLINE void tb_freertos_end_tick_(const struct tb_freertos_tick_ *tick)
{
	tb_freertos_tick_end_(tick->place,
			      tick->preemptive &&
				      (tick->must_switch[0] || tick->must_switch[tick->bytes - 1]));
}

void tb_freertos_depth_(const void *queue, uint32_t depth, uint32_t capacity);
void tb_freertos_delete_queue_(const void *queue);
void tb_freertos_wakes_(const void *queue, const void *task, uintptr_t ip, bool pended);
void tb_freertos_note_caller_(const void *mutex, uintptr_t ip);
uintptr_t tb_freertos_caller_(const void *mutex, uintptr_t ip);
void tb_freertos_alloc_(const void *block, size_t bytes, uintptr_t ip);
void tb_freertos_free_(const void *block, uintptr_t ip);

/* The timer task's queue, once that task has run, if functions can be pended. */
extern const void *tb_freertos_pended_queue_;

void tb_freertos_pending_(const void *queue, size_t function_offset);
void tb_freertos_timer_command_(const void *command, bool is_function);

/* A timer's callback that is under way, or with `id` 0 none. */
struct tb_freertos_callback_ {
	uintptr_t id;
	bool is_function;
};

TB_INLINE struct tb_freertos_callback_
tb_freertos_begin_callback_(bool runs, const void *timer, const char *name, uintptr_t function)
{
	struct tb_freertos_callback_ callback = { 0, !name || !*name };

	if (!runs)
		return callback;

	callback.id = callback.is_function ? function : (uintptr_t)timer;
	if (callback.is_function)
		tb_function_span_begin(callback.id);
	else
		tb_object_span_begin(callback.id);
	return callback;
}

TB_INLINE void tb_freertos_end_callback_(const struct tb_freertos_callback_ *callback)
{
	if (callback->id && callback->is_function)
		tb_function_span_end(callback->id);
	else if (callback->id)
		tb_object_span_end(callback->id);
}

#ifdef __cplusplus
}
#endif

#endif
