/*
 * The trace hooks of FreeRTOS V11. Include this at the end of FreeRTOSConfig.h, and call tb_start()
 * from <tbuf/baremetal.h> before the first task is created.
 *
 * The hooks expand inside the kernel's own functions, and read its private variables there. They
 * pass plain facts on to runtime/port/freertos, which knows none of the kernel's types.
 *
 * One more macro may go in "tbuf_config.h":
 *
 *   TB_FREERTOS_IRQ()   the interrupt being handled, or 0 in a task; else the exception number on
 *                       Cortex-M, and one number for all interrupts elsewhere
 */
#if !defined(TBUF_FREERTOS_H) && !defined(__ASSEMBLER__)
#define TBUF_FREERTOS_H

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

/* While it is set, a task is doing the wake-ups that an interrupt had to leave to it. */
extern volatile bool tb_freertos_for_irq_;

void tb_freertos_starting_(unsigned int cores);
void tb_freertos_create_(const void *task, const char *name, uint32_t priority);
void tb_freertos_delete_(const void *task);
void tb_freertos_suspend_(const void *task);
void tb_freertos_priority_(const void *task, uint32_t priority, bool reschedules);
void tb_freertos_requeue_(const void *task);
void tb_freertos_ready_(const void *task);
void tb_freertos_wait_(const void *object, uint32_t reason);
void tb_freertos_preempt_(void);
void tb_freertos_switch_out_(uint32_t priority, bool runnable);
void tb_freertos_switch_in_(const void *task, uint32_t priority, bool preemptive);
void tb_freertos_tick_(uint32_t count, uint32_t mask);
void tb_freertos_isr_enter_(void);
void tb_freertos_isr_exit_(void);
bool tb_freertos_isr_imply_(void);

#ifdef __cplusplus
}
#endif

#if TB_CLASSES

/* Cores */

#if defined(configNUMBER_OF_CORES) && configNUMBER_OF_CORES > 1
#include "baremetal.h"

#define TB_FREERTOS_CPUS_ TB_CPUS
#define TB_FREERTOS_CORE_ portGET_CORE_ID()
#define TB_FREERTOS_TASK_ pxCurrentTCBs[portGET_CORE_ID()]
#define TB_FREERTOS_EVICTED_(task) ((task)->xTaskRunState == taskTASK_SCHEDULED_TO_YIELD)
#else
#define TB_FREERTOS_CPUS_ 1
#define TB_FREERTOS_CORE_ 0
#define TB_FREERTOS_TASK_ pxCurrentTCB
#define TB_FREERTOS_EVICTED_(task) 0
#endif

#define TB_FREERTOS_IF_(condition, call) \
	do {                             \
		if (condition)           \
			(call);          \
	} while (0)

/* A task's life */

#define traceENTER_vTaskStartScheduler() tb_freertos_starting_(configNUMBER_OF_CORES)

#define traceTASK_CREATE(task)                                                                 \
	do {                                                                                   \
		_Static_assert(tskKERNEL_VERSION_MAJOR >= 11, "tbuf needs FreeRTOS V11");      \
		_Static_assert(                                                                \
			TB_FREERTOS_CPUS_ >= configNUMBER_OF_CORES,                            \
			"tbuf_config.h: define TB_CPUS as the number of cores, and TB_CPU()"); \
		tb_freertos_create_(task, (task)->pcTaskName, (uint32_t)(task)->uxPriority);   \
	} while (0)

#define traceTASK_DELETE(task) tb_freertos_delete_(task)
#define traceTASK_SUSPEND(task) tb_freertos_suspend_(task)

/*
 * Switches. The list that a task is on says whether it waits. taskYIELD() has no hook, so a task
 * that can still run has yielded unless something is seen to take the core from it.
 */

#define TB_FREERTOS_LIST_(task) listLIST_ITEM_CONTAINER(&(task)->xStateListItem)
#define TB_FREERTOS_RUNNABLE_(task) \
	(TB_FREERTOS_LIST_(task) == &pxReadyTasksLists[(task)->uxPriority])
#define TB_FREERTOS_PREEMPT_IF_(condition) \
	TB_FREERTOS_IF_(configUSE_PREEMPTION && (condition), tb_freertos_preempt_())

#define traceENTER_vTaskSwitchContext() TB_FREERTOS_PREEMPT_IF_(xYieldPendings[TB_FREERTOS_CORE_])

#define traceTASK_SWITCHED_OUT()                                          \
	do {                                                              \
		const TCB_t *tb_task_ = TB_FREERTOS_TASK_;                \
		TB_FREERTOS_PREEMPT_IF_(TB_FREERTOS_EVICTED_(tb_task_));  \
		tb_freertos_switch_out_((uint32_t)tb_task_->uxPriority,   \
					TB_FREERTOS_RUNNABLE_(tb_task_)); \
	} while (0)

/* Suspending a task before the start can make the kernel choose another, which does not run. */
#define traceTASK_SWITCHED_IN()                                                          \
	do {                                                                             \
		const TCB_t *tb_task_ = TB_FREERTOS_TASK_;                               \
		if (xSchedulerRunning)                                                   \
			tb_freertos_switch_in_(tb_task_, (uint32_t)tb_task_->uxPriority, \
					       configUSE_PREEMPTION);                    \
	} while (0)

/* Why a task waits. All but the stream buffers' hooks fire with the scheduler suspended. */

#define traceTASK_DELAY() tb_freertos_wait_(NULL, TB_WAIT_SLEEP)
#define traceTASK_DELAY_UNTIL(tick) tb_freertos_wait_(NULL, TB_WAIT_SLEEP)
#define traceTASK_NOTIFY_TAKE_BLOCK(index) tb_freertos_wait_(NULL, TB_WAIT_EVENT)
#define traceTASK_NOTIFY_WAIT_BLOCK(index) tb_freertos_wait_(NULL, TB_WAIT_EVENT)
#define traceEVENT_GROUP_WAIT_BITS_BLOCK(group, bits) tb_freertos_wait_(group, TB_WAIT_EVENT)
#define traceEVENT_GROUP_SYNC_BLOCK(group, set, bits) tb_freertos_wait_(group, TB_WAIT_EVENT)
#define traceBLOCKING_ON_STREAM_BUFFER_SEND(stream) tb_block(stream, TB_WAIT_SEND)
#define traceBLOCKING_ON_STREAM_BUFFER_RECEIVE(stream) tb_block(stream, TB_WAIT_RECEIVE)
#define traceBLOCKING_ON_QUEUE_SEND(queue) tb_freertos_wait_(queue, TB_WAIT_SEND)
#define traceBLOCKING_ON_QUEUE_PEEK(queue) traceBLOCKING_ON_QUEUE_RECEIVE(queue)
#define traceBLOCKING_ON_QUEUE_RECEIVE(queue)                                   \
	tb_freertos_wait_(queue, TB_FREERTOS_IS_MUTEX_(queue) ? TB_WAIT_LOCK    \
				 : (queue)->uxItemSize	      ? TB_WAIT_RECEIVE \
							      : TB_WAIT_SEMAPHORE)

/* The timer task waits for its queue, but announces a delay. */
#define traceRETURN_vTaskPlaceOnEventListRestricted() tb_freertos_wait_(NULL, TB_WAIT_RECEIVE)

/*
 * Ready events. While the scheduler is suspended the ready hook is put off until some task resumes
 * it, so each of the four paths that can wake a task then is caught where it happens.
 */

#define traceMOVED_TASK_TO_READY_STATE(task) tb_freertos_ready_(task)

#define TB_FREERTOS_PENDED_IF_(condition, task) \
	TB_FREERTOS_IF_(uxSchedulerSuspended && (condition), tb_freertos_ready_(task))

#define traceENTER_xTaskRemoveFromEventList(list) \
	TB_FREERTOS_PENDED_IF_(!listLIST_IS_EMPTY(list), listGET_OWNER_OF_HEAD_ENTRY(list))
#define traceTASK_RESUME_FROM_ISR(task) TB_FREERTOS_PENDED_IF_(true, task)
#define traceTASK_NOTIFY_FROM_ISR(index) \
	TB_FREERTOS_PENDED_IF_(ucOriginalNotifyState == taskWAITING_NOTIFICATION, pxTCB)
#define traceTASK_NOTIFY_GIVE_FROM_ISR(index) traceTASK_NOTIFY_FROM_ISR(index)

/* An interrupt that finds a queue locked leaves the waking to the task that unlocks it. */
#define TB_FREERTOS_LOCKED_(lock) \
	TB_FREERTOS_IF_((lock) != queueUNLOCKED, tb_freertos_for_irq_ = true)
#define traceENTER_xTaskResumeAll() (tb_freertos_for_irq_ = false)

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
				tb_freertos_ready_(listGET_LIST_ITEM_OWNER(tb_item_));        \
	} while (0)

/* Priorities. A runnable task moves to another ready list, which fires the ready hook. */

#if defined(configUSE_MUTEXES) && configUSE_MUTEXES
#define TB_FREERTOS_BASE_(task) (task)->uxBasePriority
#else
#define TB_FREERTOS_BASE_(task) (task)->uxPriority
#endif

/* The kernel reschedules a running task whose priority drops, which may let in one of its rank. */
#define TB_FREERTOS_PRIORITY_(task, to)             \
	tb_freertos_priority_(task, (uint32_t)(to), \
			      configUSE_PREEMPTION && (to) < (task)->uxPriority)

/* A task keeps an inherited priority that is above its new one. */
#define traceTASK_PRIORITY_SET(task, to)                                                        \
	do {                                                                                    \
		if ((to) == TB_FREERTOS_BASE_(task))                                            \
			break;                                                                  \
		if (TB_FREERTOS_BASE_(task) == (task)->uxPriority || (to) > (task)->uxPriority) \
			TB_FREERTOS_PRIORITY_(task, to);                                        \
		if (TB_FREERTOS_RUNNABLE_(task))                                                \
			tb_freertos_requeue_(task);                                             \
	} while (0)

/* This hook comes after the move, and after the priority has changed. */
#define traceTASK_PRIORITY_INHERIT(task, to) TB_FREERTOS_PRIORITY_(task, to)
#define traceENTER_xTaskPriorityInherit(task) tb_freertos_requeue_(task)
#define traceRETURN_xTaskPriorityInherit(result) tb_freertos_requeue_(NULL)

/* A task that is giving the mutex has left its ready list already. */
#define traceTASK_PRIORITY_DISINHERIT(task, to)                              \
	do {                                                                 \
		TB_FREERTOS_PRIORITY_(task, to);                             \
		if (!TB_FREERTOS_LIST_(task) || TB_FREERTOS_RUNNABLE_(task)) \
			tb_freertos_requeue_(task);                          \
	} while (0)

/* Interrupts */

#define traceISR_ENTER() tb_freertos_isr_enter_()
#define traceISR_EXIT() tb_freertos_isr_exit_()
#define traceISR_EXIT_TO_SCHEDULER() (tb_freertos_isr_exit_(), tb_freertos_preempt_())

/* In a handler with no traceISR_ENTER(), a kernel call stands for the interrupt while it lasts. */
#define TB_FREERTOS_CALL_IF_(in_isr) const bool tb_implied_ = (in_isr) && tb_freertos_isr_imply_()
#define TB_FREERTOS_CALL_() TB_FREERTOS_CALL_IF_(true)
#define TB_FREERTOS_RETURN_() TB_FREERTOS_IF_(tb_implied_, tb_freertos_isr_exit_())

#define traceENTER_xTaskResumeFromISR(...) TB_FREERTOS_CALL_()
#define traceRETURN_xTaskResumeFromISR(...) TB_FREERTOS_RETURN_()
#define traceENTER_xTaskGenericNotifyFromISR(...) TB_FREERTOS_CALL_()
#define traceRETURN_xTaskGenericNotifyFromISR(...) TB_FREERTOS_RETURN_()
#define traceENTER_vTaskGenericNotifyGiveFromISR(...) TB_FREERTOS_CALL_()
#define traceRETURN_vTaskGenericNotifyGiveFromISR() TB_FREERTOS_RETURN_()
#define traceENTER_xQueueReceiveFromISR(...) TB_FREERTOS_CALL_()
#define traceRETURN_xQueueReceiveFromISR(...) TB_FREERTOS_RETURN_()
#define traceRETURN_xQueueGenericSendFromISR(...) TB_FREERTOS_RETURN_()
#define traceRETURN_xQueueGiveFromISR(...) TB_FREERTOS_RETURN_()

/* These two share a hook, which needs the position that only one of them has. */
#define traceENTER_xQueueGenericSendFromISR(queue, item, woken, position) \
	const BaseType_t tb_position_ = (position);                       \
	TB_FREERTOS_CALL_()
#define traceENTER_xQueueGiveFromISR(...)                  \
	const BaseType_t tb_position_ = queueSEND_TO_BACK; \
	TB_FREERTOS_CALL_()

/* Ticks. Those that find the scheduler suspended come again, in the task that resumes it. */

#define TB_FREERTOS_TICK_(count)                                                    \
	tb_freertos_tick_((uint32_t)(count) - (uint32_t)(configINITIAL_TICK_COUNT), \
			  (uint32_t)(TickType_t)-1)

#define traceENTER_xTaskIncrementTick()                                                            \
	const bool tb_again_ = !uxSchedulerSuspended && xPendedTicks;                              \
	TB_FREERTOS_CALL_IF_(                                                                      \
		(TB_FREERTOS_TICK_(xTickCount + 1 + (tb_again_ ? 0 : xPendedTicks)), !tb_again_)); \
	do {                                                                                       \
		if (tb_again_)                                                                     \
			tb_freertos_for_irq_ = true;                                               \
		else if (configNUMBER_OF_CORES == 1 && uxSchedulerSuspended && xSchedulerRunning)  \
			TB_FREERTOS_TIMEOUTS_();                                                   \
	} while (0)

#define traceRETURN_xTaskIncrementTick(must_switch)                       \
	do {                                                              \
		TB_FREERTOS_IF_(tb_again_, tb_freertos_for_irq_ = false); \
		TB_FREERTOS_PREEMPT_IF_(must_switch);                     \
		TB_FREERTOS_RETURN_();                                    \
	} while (0)

#define traceINCREASE_TICK_COUNT(ticks) TB_FREERTOS_TICK_(xTickCount + xPendedTicks)

/*
 * Queues, of which semaphores and mutexes are kinds. A message is known by its place in the queue's
 * storage, so that one sent to the front still pairs with its receiver.
 */

#define traceQUEUE_REGISTRY_ADD(queue, name) ((void)tb_name_object(queue, name))

/* A deleted queue may have had this address, and a name. */
#define traceQUEUE_CREATE(queue) ((void)tb_name_object(queue, ""))

#define TB_FREERTOS_IS_MUTEX_(queue) ((queue)->uxQueueType == queueQUEUE_IS_MUTEX)
#define TB_FREERTOS_MESSAGE_(queue, place) ((queue)->uxItemSize ? (place) - (queue)->pcHead : 0)
#define TB_FREERTOS_LAST_READ_(queue) TB_FREERTOS_MESSAGE_(queue, (queue)->u.xQueue.pcReadFrom)

/* A new mutex is given once with no holder. An overwrite takes the old message out. */
#define TB_FREERTOS_SEND_(queue, position)                                                   \
	do {                                                                                 \
		if (TB_FREERTOS_IS_MUTEX_(queue)) {                                          \
			if ((queue)->u.xSemaphore.xMutexHolder)                              \
				tb_lock_release(queue);                                      \
			break;                                                               \
		}                                                                            \
		if ((position) == queueOVERWRITE && (queue)->uxMessagesWaiting)              \
			tb_ipc_receive(queue, 0);                                            \
		tb_ipc_send(queue, (position) == queueSEND_TO_BACK                           \
					   ? TB_FREERTOS_MESSAGE_(queue, (queue)->pcWriteTo) \
					   : TB_FREERTOS_LAST_READ_(queue));                 \
	} while (0)

#define traceQUEUE_SEND(queue) TB_FREERTOS_SEND_(queue, xCopyPosition)

#define traceQUEUE_SEND_FROM_ISR(queue)                 \
	do {                                            \
		TB_FREERTOS_LOCKED_((queue)->cTxLock);  \
		TB_FREERTOS_SEND_(queue, tb_position_); \
	} while (0)

#define traceQUEUE_SET_SEND(set)                                               \
	do {                                                                   \
		TB_FREERTOS_LOCKED_((set)->cTxLock);                           \
		tb_ipc_send(set, TB_FREERTOS_MESSAGE_(set, (set)->pcWriteTo)); \
	} while (0)

#define traceQUEUE_RECEIVE(queue)                                             \
	do {                                                                  \
		if (TB_FREERTOS_IS_MUTEX_(queue))                             \
			tb_lock_acquire(queue);                               \
		else                                                          \
			tb_ipc_receive(queue, TB_FREERTOS_LAST_READ_(queue)); \
	} while (0)

#define TB_FREERTOS_NEXT_READ_(queue)                                                \
	((queue)->uxItemSize && (queue)->u.xQueue.pcReadFrom + (queue)->uxItemSize < \
					(queue)->u.xQueue.pcTail                     \
		 ? (UBaseType_t)TB_FREERTOS_LAST_READ_(queue) + (queue)->uxItemSize  \
		 : 0)

/* Messages that are thrown away are logged as received, or later receives would pair with them. */
#define TB_FREERTOS_DISCARD_(queue)                                                    \
	do {                                                                           \
		UBaseType_t tb_left_ =                                                 \
			TB_FREERTOS_IS_MUTEX_(queue) ? 0 : (queue)->uxMessagesWaiting; \
		UBaseType_t tb_message_ = TB_FREERTOS_NEXT_READ_(queue);               \
                                                                                       \
		for (; tb_left_ && tb_enabled(TB_CLASS_IPC); tb_left_--) {             \
			tb_ipc_receive(queue, tb_message_);                            \
			tb_message_ += (queue)->uxItemSize;                            \
			if (tb_message_ == (queue)->uxLength * (queue)->uxItemSize)    \
				tb_message_ = 0;                                       \
		}                                                                      \
	} while (0)

#define traceQUEUE_DELETE(queue) TB_FREERTOS_DISCARD_(queue)

/* The critical section keeps an interrupt from sending between this log and the reset itself. */
#define traceENTER_xQueueGenericReset(queue, is_new)                                \
	const bool tb_discards_ = (queue) && !(is_new) && tb_enabled(TB_CLASS_IPC); \
	do {                                                                        \
		if (!tb_discards_)                                                  \
			break;                                                      \
		taskENTER_CRITICAL();                                               \
		TB_FREERTOS_DISCARD_(queue);                                        \
	} while (0)
#define traceRETURN_xQueueGenericReset(result) \
	do {                                   \
		if (tb_discards_) {            \
			taskEXIT_CRITICAL();   \
		}                              \
	} while (0)

/* A semaphore's initial count is logged as gives, or takes would pair with later ones. */
#define traceCREATE_COUNTING_SEMAPHORE()                                                          \
	do {                                                                                      \
		for (UBaseType_t tb_left_ = uxInitialCount; tb_left_ && tb_enabled(TB_CLASS_IPC); \
		     tb_left_--)                                                                  \
			tb_ipc_send(xHandle, 0);                                                  \
	} while (0)

/* Unlike a task's, this hook comes before the message is read. */
#define traceQUEUE_RECEIVE_FROM_ISR(queue)                            \
	do {                                                          \
		TB_FREERTOS_LOCKED_((queue)->cRxLock);                \
		tb_ipc_receive(queue, TB_FREERTOS_NEXT_READ_(queue)); \
	} while (0)

#endif
#endif
