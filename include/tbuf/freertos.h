/*
 * The trace hooks of FreeRTOS V10.3 to V11, and of ESP-IDF's fork. Include this at the end of
 * FreeRTOSConfig.h. "rtos_config.h" has the settings, which are all optional. TB_FREERTOS_IRQ() is
 * another name for its TB_RTOS_IRQ().
 *
 * The hooks expand inside the kernel's own functions, and read its private variables there. They
 * pass plain facts on to runtime/port/freertos, which knows none of the kernel's types.
 *
 * V10 has no hooks at the entry and the return of a function, so this file does without them:
 *
 *   - A hook that needs to know when its block ends declares a variable with a cleanup function.
 *   - A hook that the kernel uses for several purposes tests __func__, which is a constant.
 *   - A hook that reads a local variable which only some of its places have uses TB_FREERTOS_OR_().
 */
#if !defined(TBUF_FREERTOS_H) && !defined(__ASSEMBLER__)
#define TBUF_FREERTOS_H

#include "freertos_port.h"

#ifdef ESP_PLATFORM
#include "sdkconfig.h"
#else
/* A stack's size and its fill, for the headroom. The first changes a type, so no class decides. */
#ifndef configRECORD_STACK_HIGH_ADDRESS
#define configRECORD_STACK_HIGH_ADDRESS 1
#endif
#if (TB_CLASSES) & TB_CLASS_MEMORY
#undef INCLUDE_uxTaskGetStackHighWaterMark
#define INCLUDE_uxTaskGetStackHighWaterMark 1
#endif
#endif

#if TB_CLASSES

/* Kernels and cores */

#if defined(ESP_PLATFORM)
#define TB_FREERTOS_CORES_ CONFIG_FREERTOS_NUMBER_OF_CORES
#elif defined(configNUMBER_OF_CORES)
#define TB_FREERTOS_CORES_ configNUMBER_OF_CORES
#elif defined(configNUM_CORES) && configNUM_CORES > 1
#error "tbuf: on several cores it needs FreeRTOS V11, with configNUMBER_OF_CORES, or ESP-IDF"
#else
#define TB_FREERTOS_CORES_ 1
#endif

#if TB_FREERTOS_CORES_ > 1
#include "baremetal.h"
#define TB_FREERTOS_CPUS_ TB_CPUS
#else
#define TB_FREERTOS_CPUS_ 1
#endif

/* ESP-IDF's fork suspends each core's scheduler apart, and only its core 0 counts the ticks. */
#if defined(ESP_PLATFORM) && !defined(CONFIG_FREERTOS_SMP)
#define TB_FREERTOS_FORK_ 1
#define TB_FREERTOS_SUSPENSIONS_ uxSchedulerSuspended
#define TB_FREERTOS_SUSPENSION_COUNT_ TB_FREERTOS_CORES_
#define TB_FREERTOS_COUNTS_TICKS_ (portGET_CORE_ID() == 0)
#else
#define TB_FREERTOS_FORK_ 0
#define TB_FREERTOS_SUSPENSIONS_ (&uxSchedulerSuspended)
#define TB_FREERTOS_SUSPENSION_COUNT_ 1
#define TB_FREERTOS_COUNTS_TICKS_ 1
#endif

#if TB_FREERTOS_CORES_ > 1 || TB_FREERTOS_FORK_
#define TB_FREERTOS_TASK_ pxCurrentTCBs[portGET_CORE_ID()]
#else
#define TB_FREERTOS_TASK_ pxCurrentTCB
#endif

#define TB_FREERTOS_BEFORE_(major, minor, build)                           \
	(tskKERNEL_VERSION_MAJOR * 10000 + tskKERNEL_VERSION_MINOR * 100 + \
		 tskKERNEL_VERSION_BUILD <                                 \
	 (major)*10000 + (minor)*100 + (build))

#define TB_FREERTOS_IF_(condition, call) \
	do {                             \
		if (condition)           \
			(call);          \
	} while (0)

/*
 * Whether the name of the function that a hook is in begins with `prefix`. Unoptimised, GCC would
 * call memcmp(), which the kernel does not need.
 */
#define TB_FREERTOS_DIFFERS_(prefix) __builtin_memcmp(__func__, prefix, sizeof(prefix) - 1)
#define TB_FREERTOS_IN_(prefix)                                                                    \
	(sizeof(__func__) >= sizeof(prefix) && (__builtin_constant_p(TB_FREERTOS_DIFFERS_(prefix)) \
							? !TB_FREERTOS_DIFFERS_(prefix)            \
							: tb_freertos_begins_(__func__, prefix)))

/*
 * A local variable, where there is one. Else the name is that of a function below, never defined.
 */
#define TB_FREERTOS_OR_(local, otherwise)                                                  \
	__builtin_choose_expr(__builtin_types_compatible_p(__typeof__(local), void(void)), \
			      otherwise, local)

#ifndef __cplusplus
typedef void tb_absent_(void);
tb_absent_ xCopyPosition, xWantedSize, uxPriorityToUse, tb_out_priority_, tb_out_runnable_;
#endif

/* Whether a task that is woken now may have to wait on the pending list, with no ready hook yet. */
#define TB_FREERTOS_SUSPENDED_()                                         \
	(tb_freertos_suspensions_ &&                                     \
	 (((const volatile UBaseType_t *)tb_freertos_suspensions_)[0] || \
	  (TB_FREERTOS_SUSPENSION_COUNT_ > 1 &&                          \
	   ((const volatile UBaseType_t *)                               \
		    tb_freertos_suspensions_)[TB_FREERTOS_SUSPENSION_COUNT_ - 1])))

/* A task's life. No hook tells which tasks are idle before they run, so their name must. */

#if TB_FREERTOS_FORK_ || \
	(defined(configRECORD_STACK_HIGH_ADDRESS) && configRECORD_STACK_HIGH_ADDRESS)
#define TB_FREERTOS_STACK_END_(task) ((task)->pxEndOfStack + 1)
#else
#define TB_FREERTOS_STACK_END_(task) (task)->pxTopOfStack
#endif

#define traceTASK_CREATE(task)                                                                   \
	do {                                                                                     \
		_Static_assert(!TB_FREERTOS_BEFORE_(10, 3, 0),                                   \
			       "tbuf needs FreeRTOS V10.3 or later");                            \
		_Static_assert(                                                                  \
			TB_FREERTOS_CPUS_ >= TB_FREERTOS_CORES_,                                 \
			"tbuf_config.h: define TB_CPUS as the number of cores, and TB_CPU()");   \
		tb_freertos_suspensions_ = TB_FREERTOS_SUSPENSIONS_;                             \
		if (!xSchedulerRunning && !(task)->uxPriority &&                                 \
		    tb_freertos_create_idle_(task, (task)->pcTaskName, configIDLE_TASK_NAME,     \
					     configMAX_TASK_NAME_LEN, TB_FREERTOS_CORES_))       \
			break;                                                                   \
		tb_freertos_create_(task, (task)->pcTaskName, (uint32_t)(task)->uxPriority);     \
		if (((TB_CLASSES)&TB_CLASS_MEMORY) && portSTACK_GROWTH < 0)                      \
			tb_freertos_stack_(task, (task)->pxStack, TB_FREERTOS_STACK_END_(task)); \
	} while (0)

#define traceTASK_DELETE(task) tb_freertos_delete_(task)
#define traceTASK_SUSPEND(task) tb_freertos_suspend_(task)

/*
 * Switches. The list that a task is on says whether it waits. taskYIELD() has no hook, so a task
 * that can still run has yielded unless something is seen to take the core from it.
 */

#define TB_FREERTOS_LIST_(task) listLIST_ITEM_CONTAINER(&(task)->xStateListItem)
#define TB_FREERTOS_PREEMPT_IF_(condition) \
	TB_FREERTOS_IF_(configUSE_PREEMPTION && (condition), tb_freertos_preempt_())

#if TB_FREERTOS_CORES_ > 1 && !TB_FREERTOS_FORK_
#define traceENTER_vTaskSwitchContext() TB_FREERTOS_PREEMPT_IF_(xYieldPendings[portGET_CORE_ID()])
#define TB_FREERTOS_EVICTED_(task) ((task)->xTaskRunState == taskTASK_SCHEDULED_TO_YIELD)
#else
#define TB_FREERTOS_EVICTED_(task) 0
#endif

#define traceTASK_SWITCHED_OUT()                                                    \
	const TCB_t *const tb_out_ = TB_FREERTOS_TASK_;                             \
	const UBaseType_t tb_out_priority_ = tb_out_->uxPriority;                   \
	const bool tb_out_runnable_ =                                               \
		TB_FREERTOS_LIST_(tb_out_) == &pxReadyTasksLists[tb_out_priority_]; \
	TB_FREERTOS_PREEMPT_IF_(TB_FREERTOS_EVICTED_(tb_out_))

/*
 * It comes alone at the start. Suspending a task before the start can make the kernel choose
 * another, which does not run.
 */
#define traceTASK_SWITCHED_IN()                                                                   \
	do {                                                                                      \
		const TCB_t *const tb_in_ = TB_FREERTOS_TASK_;                                    \
		const uint32_t tb_before_ = (uint32_t)TB_FREERTOS_OR_(tb_out_priority_, 0);       \
		const uint32_t tb_after_ = (uint32_t)tb_in_->uxPriority;                          \
		const enum tb_freertos_leaving_ tb_leaving_ =                                     \
			!TB_FREERTOS_OR_(tb_out_runnable_, true)	 ? TB_FREERTOS_WAITS_     \
			: configUSE_PREEMPTION && tb_after_ > tb_before_ ? TB_FREERTOS_OUTRANKED_ \
									 : TB_FREERTOS_RUNNABLE_; \
                                                                                                  \
		_Static_assert(configMAX_PRIORITIES <= 0x8000, "tbuf: too many priorities");      \
		if (xSchedulerRunning)                                                            \
			tb_freertos_switch_(tb_leaving_, tb_in_, tb_before_ | tb_after_ << 16);   \
	} while (0)

/* Why a task waits. The timer task waits for its queue, but announces a delay. */

#define TB_FREERTOS_WAIT_(object, reason) tb_freertos_wait_(object, reason, TB_RETURN_ADDRESS())

#define traceTASK_DELAY() tb_freertos_wait_(NULL, TB_WAIT_SLEEP, 0)
#define traceTASK_DELAY_UNTIL(tick)                                                                \
	tb_freertos_wait_(NULL, TB_FREERTOS_IN_("vTaskPlaceOn") ? TB_WAIT_RECEIVE : TB_WAIT_SLEEP, \
			  0)
#define traceTASK_NOTIFY_TAKE_BLOCK(...) tb_freertos_wait_(NULL, TB_WAIT_EVENT, 0)
#define traceTASK_NOTIFY_WAIT_BLOCK(...) tb_freertos_wait_(NULL, TB_WAIT_EVENT, 0)
#define traceEVENT_GROUP_WAIT_BITS_BLOCK(group, bits) TB_FREERTOS_WAIT_(group, TB_WAIT_EVENT)
#define traceEVENT_GROUP_SYNC_BLOCK(group, set, bits) TB_FREERTOS_WAIT_(group, TB_WAIT_EVENT)

/* Interrupts. ESP-IDF gives the entry a number, but not the exit, so it is of no use. */

#define traceISR_ENTER(...) tb_freertos_isr_enter_()
#define traceISR_EXIT() tb_freertos_isr_exit_()
#define traceISR_EXIT_TO_SCHEDULER() (tb_freertos_isr_exit_(), tb_freertos_preempt_())

/* In a handler with no traceISR_ENTER(), the rest of the hook's block stands for the interrupt. */
#define TB_FREERTOS_IN_ISR_()                                                               \
	const bool tb_implied_ __attribute__((cleanup(tb_freertos_end_implied_), unused)) = \
		tb_freertos_isr_imply_()

/*
 * Ready events. A change of priority moves a runnable task to another ready list, which is none.
 *
 * While the scheduler is suspended the kernel's hook is put off until xTaskResumeAll(), so each
 * path that can wake a task then logs it where it happens. What is still news in xTaskResumeAll()
 * is the work of an interrupt that found a queue locked.
 */
#define traceMOVED_TASK_TO_READY_STATE(task)                                                       \
	do {                                                                                       \
		if (TB_FREERTOS_IN_("xTaskResumeAll"))                                             \
			tb_freertos_ready_for_irq_(task, TB_RETURN_ADDRESS());                     \
		else if (TB_FREERTOS_IN_("xTaskRemoveFromEventList"))                              \
			tb_freertos_ready_through_(task, TB_FREERTOS_QUEUE_);                      \
		else if (TB_FREERTOS_IN_("vTaskRemoveFromUnordered"))                              \
			tb_freertos_ready_through_(task, TB_FREERTOS_GROUP_);                      \
		else if (!TB_FREERTOS_IN_("vTaskPriority") && !TB_FREERTOS_IN_("xTaskPriority") && \
			 !TB_FREERTOS_IN_("prvTaskPriority"))                                      \
			tb_freertos_ready_(task, TB_RETURN_ADDRESS());                             \
	} while (0)

#define traceEVENT_GROUP_SET_BITS(group, bits) \
	tb_freertos_note_waker_(TB_FREERTOS_GROUP_, TB_RETURN_ADDRESS())

#define TB_FREERTOS_PENDED_IF_(condition, task)                  \
	TB_FREERTOS_IF_((condition) && TB_FREERTOS_SUSPENDED_(), \
			tb_freertos_ready_(task, TB_RETURN_ADDRESS()))
#define TB_FREERTOS_NOTIFIED_() \
	TB_FREERTOS_PENDED_IF_(ucOriginalNotifyState == taskWAITING_NOTIFICATION, pxTCB)

#define traceTASK_RESUME_FROM_ISR(task) \
	TB_FREERTOS_IN_ISR_();          \
	TB_FREERTOS_PENDED_IF_(true, task)
#define traceTASK_NOTIFY_FROM_ISR(...) \
	TB_FREERTOS_IN_ISR_();         \
	TB_FREERTOS_NOTIFIED_()
#define traceTASK_NOTIFY_GIVE_FROM_ISR(...) traceTASK_NOTIFY_FROM_ISR()

/* Priorities */

#if TB_FREERTOS_FORK_ || (defined(configUSE_MUTEXES) && configUSE_MUTEXES)
#define TB_FREERTOS_BASE_(task) (task)->uxBasePriority
#else
#define TB_FREERTOS_BASE_(task) (task)->uxPriority
#endif

/* The kernel reschedules a running task whose priority drops, which may let in one of its rank. */
#define TB_FREERTOS_PRIORITY_(task, to)             \
	tb_freertos_priority_(task, (uint32_t)(to), \
			      configUSE_PREEMPTION && (to) < (task)->uxPriority)

/* A task keeps an inherited priority: in V10 always, and in V11 if it is above the new one. */
#define traceTASK_PRIORITY_SET(task, to)                                                         \
	TB_FREERTOS_IF_((to) != TB_FREERTOS_BASE_(task) &&                                       \
				(TB_FREERTOS_BASE_(task) == (task)->uxPriority ||                \
				 (!TB_FREERTOS_BEFORE_(11, 0, 0) && (to) > (task)->uxPriority)), \
			TB_FREERTOS_PRIORITY_(task, to))

#define traceTASK_PRIORITY_INHERIT(task, to) TB_FREERTOS_PRIORITY_(task, to)

/* After a waiter's timeout, V10.3 gives the base priority here even if it uses another. */
#define traceTASK_PRIORITY_DISINHERIT(task, to) \
	TB_FREERTOS_PRIORITY_(task, TB_FREERTOS_OR_(uxPriorityToUse, to))

/* Ticks. Those that find the scheduler suspended come again, in the task that resumes it. */

#define TB_FREERTOS_TICKS_(count) \
	(uint32_t)(count) - (uint32_t)(configINITIAL_TICK_COUNT), (uint32_t)(TickType_t)-1
#define TB_FREERTOS_COUNT_(count) tb_freertos_count_(TB_FREERTOS_TICKS_(count))

/*
 * The timeouts of a tick that finds the scheduler suspended. The task that it interrupted may be
 * changing the list, but the forward links are whole at every step. Another core's might not be.
 */
#define TB_FREERTOS_TIMEOUTS_()                                                               \
	do {                                                                                  \
		const TickType_t tb_now_ = (TickType_t)(xTickCount + xPendedTicks + 1);       \
		const List_t *tb_list_ =                                                      \
			tb_now_ > xTickCount ? pxDelayedTaskList : pxOverflowDelayedTaskList; \
		const ListItem_t *tb_item_ = listGET_HEAD_ENTRY(tb_list_);                    \
                                                                                              \
		for (; tb_item_ != listGET_END_MARKER(tb_list_) &&                            \
		       listGET_LIST_ITEM_VALUE(tb_item_) <= tb_now_;                          \
		     tb_item_ = listGET_NEXT(tb_item_))                                       \
			if (listGET_LIST_ITEM_VALUE(tb_item_) == tb_now_)                     \
				tb_freertos_ready_(listGET_LIST_ITEM_OWNER(tb_item_),         \
						   TB_RETURN_ADDRESS());                      \
	} while (0)

#define traceTASK_INCREMENT_TICK(count)                                                          \
	const bool tb_again_ =                                                                   \
		TB_FREERTOS_COUNTS_TICKS_ && !TB_FREERTOS_SUSPENSIONS_[0] && xPendedTicks;       \
	TB_FREERTOS_IF_(TB_FREERTOS_COUNTS_TICKS_,                                               \
			TB_FREERTOS_COUNT_((count) + 1 + (tb_again_ ? 0 : xPendedTicks)));       \
	const struct tb_freertos_tick_ tb_tick_                                                  \
		__attribute__((cleanup(tb_freertos_end_tick_), unused)) = {                      \
			tb_freertos_tick_begin_(tb_again_), (const char *)&xSwitchRequired,      \
			sizeof(xSwitchRequired), configUSE_PREEMPTION                            \
		};                                                                               \
	do {                                                                                     \
		if (TB_FREERTOS_CORES_ == 1 && TB_FREERTOS_SUSPENSIONS_[0] && xSchedulerRunning) \
			TB_FREERTOS_TIMEOUTS_();                                                 \
	} while (0)

#define traceINCREASE_TICK_COUNT(ticks) TB_FREERTOS_COUNT_(xTickCount + xPendedTicks)

#define traceLOW_POWER_IDLE_BEGIN() tb_freertos_sleep_()
#define traceLOW_POWER_IDLE_END() tb_freertos_wake_(TB_FREERTOS_TICKS_(xTickCount + xPendedTicks))

/*
 * V11's own critical sections, which it uses on several cores and with portCRITICAL_NESTING_IN_TCB.
 */

#define traceRETURN_vTaskEnterCritical() tb_masked_begin_at(TB_RETURN_ADDRESS())
#define traceENTER_vTaskExitCritical() tb_masked_end()

#include "freertos_objects.h"

#endif
#endif
