/* The FreeRTOS hooks of queues, timers and the heap. <tbuf/freertos.h> includes this file. */
#include "freertos.h"

#if !defined(TBUF_FREERTOS_OBJECTS_H) && TB_CLASSES
#define TBUF_FREERTOS_OBJECTS_H

/* A static object may be created again with no deletion between, so an old name is made void. */
#define TB_FREERTOS_NEW_(object, name) (tb_freertos_start_(), (void)tb_name_object(object, name))

#define traceEVENT_GROUP_DELETE(group) \
	(tb_freertos_note_waker_(TB_FREERTOS_GROUP_, TB_RETURN_ADDRESS()), tb_object_delete(group))
#define traceSTREAM_BUFFER_DELETE(stream) tb_object_delete(stream)

/*
 * Queues, of which semaphores and mutexes are kinds. A message is known by its place in the queue's
 * storage, so that one sent to the front still pairs with its receiver.
 */

#define traceQUEUE_CREATE(queue) TB_FREERTOS_NEW_(queue, "")
#define traceQUEUE_REGISTRY_ADD(queue, name) ((void)tb_name_object(queue, name))

#define TB_FREERTOS_IS_MUTEX_(queue) ((queue)->uxQueueType == queueQUEUE_IS_MUTEX)
#define TB_FREERTOS_MESSAGE_(queue, place) ((queue)->uxItemSize ? (place) - (queue)->pcHead : 0)
#define TB_FREERTOS_LAST_READ_(queue) TB_FREERTOS_MESSAGE_(queue, (queue)->u.xQueue.pcReadFrom)
#define TB_FREERTOS_NEXT_READ_(queue)                                                \
	((queue)->uxItemSize && (queue)->u.xQueue.pcReadFrom + (queue)->uxItemSize < \
					(queue)->u.xQueue.pcTail                     \
		 ? (UBaseType_t)TB_FREERTOS_LAST_READ_(queue) + (queue)->uxItemSize  \
		 : 0)

/* A semaphore has no depth, and giving one that is full is no loss. */
#define TB_FREERTOS_DEPTH_(queue, depth)                                \
	TB_FREERTOS_IF_((queue)->uxItemSize &&tb_enabled(TB_CLASS_IPC), \
			tb_freertos_depth_(queue, (uint32_t)(depth), (uint32_t)(queue)->uxLength))

/*
 * The kernel is about to wake the first of `waiters`, unless an interrupt finds the queue locked.
 */
#define TB_FREERTOS_WAKES_(queue, waiters, unlocked)                                              \
	TB_FREERTOS_IF_(!listLIST_IS_EMPTY(&(queue)->waiters) && (unlocked),                      \
			tb_freertos_wakes_(queue, listGET_OWNER_OF_HEAD_ENTRY(&(queue)->waiters), \
					   TB_RETURN_ADDRESS(), TB_FREERTOS_SUSPENDED_()))

#if TB_FREERTOS_FORK_ && TB_FREERTOS_CORES_ > 1
#define TB_FREERTOS_UNLOCKED_(lock) true
#else
#define TB_FREERTOS_UNLOCKED_(lock) ((lock) == queueUNLOCKED)
#endif

/* A recursive mutex is taken and given by a second call, whose caller is the kernel. */
#define traceTAKE_MUTEX_RECURSIVE(mutex) tb_freertos_note_caller_(mutex, TB_RETURN_ADDRESS())
#define traceGIVE_MUTEX_RECURSIVE(mutex) tb_freertos_note_caller_(mutex, TB_RETURN_ADDRESS())
#define TB_FREERTOS_CALLER_(mutex) tb_freertos_caller_(mutex, TB_RETURN_ADDRESS())

#define traceBLOCKING_ON_QUEUE_SEND(queue) TB_FREERTOS_WAIT_(queue, TB_WAIT_SEND)
#define traceBLOCKING_ON_QUEUE_PEEK(queue) traceBLOCKING_ON_QUEUE_RECEIVE(queue)
#define traceBLOCKING_ON_QUEUE_RECEIVE(queue)                                         \
	(TB_FREERTOS_IS_MUTEX_(queue)                                                 \
		 ? tb_freertos_wait_(queue, TB_WAIT_LOCK, TB_FREERTOS_CALLER_(queue)) \
		 : TB_FREERTOS_WAIT_(queue,                                           \
				     (queue)->uxItemSize ? TB_WAIT_RECEIVE : TB_WAIT_SEMAPHORE))

/* A new mutex is given once with no holder. An overwrite takes the old message out. */
#define TB_FREERTOS_SEND_(queue, position, unlocked)                                             \
	do {                                                                                     \
		const bool tb_replaces_ =                                                        \
			(position) == queueOVERWRITE && (queue)->uxMessagesWaiting;              \
                                                                                                 \
		if (!TB_FREERTOS_IS_MUTEX_(queue)) {                                             \
			if (TB_FREERTOS_BEFORE_(11, 0, 0) && TB_FREERTOS_HAS_WAITED_ &&          \
			    !(queue)->uxMessagesWaiting)                                         \
				tb_queue_reset(queue);                                           \
			if (tb_replaces_)                                                        \
				tb_ipc_receive_at(TB_RETURN_ADDRESS(), queue, 0);                \
			tb_ipc_send_at(TB_RETURN_ADDRESS(), queue,                               \
				       (position) == queueSEND_TO_BACK                           \
					       ? TB_FREERTOS_MESSAGE_(queue, (queue)->pcWriteTo) \
					       : TB_FREERTOS_LAST_READ_(queue));                 \
			TB_FREERTOS_DEPTH_(queue, (queue)->uxMessagesWaiting + !tb_replaces_);   \
		} else if ((queue)->u.xSemaphore.xMutexHolder) {                                 \
			tb_lock_release_at(TB_FREERTOS_CALLER_(queue), queue);                   \
		}                                                                                \
		TB_FREERTOS_WAKES_(queue, xTasksWaitingToReceive, unlocked);                     \
	} while (0)

/* A semaphore and a set, which share these hooks in some versions, have no position. */
#define TB_FREERTOS_POSITION_ TB_FREERTOS_OR_(xCopyPosition, queueSEND_TO_BACK)

#define traceQUEUE_SEND(queue)                             \
	TB_FREERTOS_SEND_(queue, TB_FREERTOS_POSITION_,    \
			  !TB_FREERTOS_IN_("prvNotify") || \
				  TB_FREERTOS_UNLOCKED_((queue)->cTxLock))
#define traceQUEUE_SET_SEND(set) \
	TB_FREERTOS_SEND_(set, queueSEND_TO_BACK, TB_FREERTOS_UNLOCKED_((set)->cTxLock))
#define traceQUEUE_SEND_FROM_ISR(queue) \
	TB_FREERTOS_IN_ISR_();          \
	TB_FREERTOS_SEND_(queue, TB_FREERTOS_POSITION_, TB_FREERTOS_UNLOCKED_((queue)->cTxLock))
#define traceQUEUE_GIVE_FROM_ISR(queue) traceQUEUE_SEND_FROM_ISR(queue)

#define traceQUEUE_SEND_FAILED(queue)                                    \
	do {                                                             \
		if ((queue)->uxItemSize)                                 \
			tb_queue_refused_at(TB_RETURN_ADDRESS(), queue); \
		TB_FREERTOS_DEPTH_(queue, (queue)->uxMessagesWaiting);   \
	} while (0)
#define traceQUEUE_SEND_FROM_ISR_FAILED(queue) \
	TB_FREERTOS_IN_ISR_();                 \
	traceQUEUE_SEND_FAILED(queue)

#define TB_FREERTOS_RECEIVE_(queue, message, unlocked)                             \
	do {                                                                       \
		if (TB_FREERTOS_IS_MUTEX_(queue)) {                                \
			tb_lock_acquire_at(TB_FREERTOS_CALLER_(queue), queue);     \
		} else {                                                           \
			tb_ipc_receive_at(TB_RETURN_ADDRESS(), queue, message);    \
			TB_FREERTOS_DEPTH_(queue, (queue)->uxMessagesWaiting - 1); \
		}                                                                  \
		TB_FREERTOS_WAKES_(queue, xTasksWaitingToSend, unlocked);          \
	} while (0)

/* A command to the timer task begins with a number, which is negative for a pended function. */
#define traceQUEUE_RECEIVE(queue)                                                                \
	do {                                                                                     \
		const void *const tb_read_ = (queue)->u.xQueue.pcReadFrom;                       \
                                                                                                 \
		TB_FREERTOS_RECEIVE_(queue, TB_FREERTOS_LAST_READ_(queue), true);                \
		if ((queue) == tb_freertos_pended_queue_)                                        \
			tb_freertos_timer_command_(tb_read_, *(const BaseType_t *)tb_read_ < 0); \
	} while (0)
#define traceQUEUE_RECEIVE_FAILED(queue)                      \
	TB_FREERTOS_IF_((queue) == tb_freertos_pended_queue_, \
			tb_freertos_timer_command_(NULL, false))
#define traceQUEUE_SEMAPHORE_RECEIVE(queue) TB_FREERTOS_RECEIVE_(queue, 0, true)
#define traceQUEUE_PEEK(queue) TB_FREERTOS_WAKES_(queue, xTasksWaitingToReceive, true)

/* Unlike a task's, this hook comes before the message is read. */
#define traceQUEUE_RECEIVE_FROM_ISR(queue)                         \
	TB_FREERTOS_IN_ISR_();                                     \
	TB_FREERTOS_RECEIVE_(queue, TB_FREERTOS_NEXT_READ_(queue), \
			     TB_FREERTOS_UNLOCKED_((queue)->cRxLock))

#define TB_FREERTOS_DISCARD_(queue)                                              \
	do {                                                                     \
		if (!TB_FREERTOS_IS_MUTEX_(queue) && (queue)->uxMessagesWaiting) \
			tb_queue_reset(queue);                                   \
	} while (0)

#define traceQUEUE_DELETE(queue)                                                        \
	do {                                                                            \
		TB_FREERTOS_DISCARD_(queue);                                            \
		if (TB_FREERTOS_IS_MUTEX_(queue) && (queue)->u.xSemaphore.xMutexHolder) \
			tb_lock_release_at(TB_RETURN_ADDRESS(), queue);                 \
		tb_freertos_delete_queue_(queue);                                       \
	} while (0)

/*
 * V10 has no hook in a reset, but it has the marker that the kernel's own coverage tests define.
 * Only the kernel's sources define the first macro, so `pxQueue` is declared in none of the
 * application's.
 *
 * A reset that yields to a waiting sender passes no marker. That sender finds the queue empty, and
 * reports the reset itself.
 */
#if defined(MPU_WRAPPERS_INCLUDED_FROM_API_FILE) && !defined(mtCOVERAGE_TEST_MARKER) && \
	!defined(__cplusplus)
tb_absent_ pxQueue, xNewQueue, xEntryTimeSet;
#define TB_FREERTOS_HAS_WAITED_ TB_FREERTOS_OR_(xEntryTimeSet, false)
#define mtCOVERAGE_TEST_MARKER()                                        \
	do {                                                            \
		if (!TB_FREERTOS_OR_(xNewQueue, true))                  \
			tb_queue_reset(TB_FREERTOS_OR_(pxQueue, NULL)); \
	} while (0)
#else
#define TB_FREERTOS_HAS_WAITED_ false
#endif

/*
 * In V11. The critical section keeps an interrupt from sending between this log and the reset.
 */
#define traceENTER_xQueueGenericReset(queue, is_new)                               \
	const bool tb_discards_ =                                                  \
		(queue) && !(is_new) && tb_enabled(TB_CLASS_IPC | TB_CLASS_SCHED); \
	do {                                                                       \
		if (!tb_discards_)                                                 \
			break;                                                     \
		taskENTER_CRITICAL();                                              \
		TB_FREERTOS_DISCARD_(queue);                                       \
		TB_FREERTOS_WAKES_(queue, xTasksWaitingToSend, true);              \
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
			tb_ipc_send_at(TB_RETURN_ADDRESS(), xHandle, 0);                          \
	} while (0)

/* Stream and message buffers, which wait for a notification after these hooks. */

#define traceBLOCKING_ON_STREAM_BUFFER_SEND(stream) \
	tb_block_at(TB_RETURN_ADDRESS(), stream, TB_WAIT_SEND)
#define traceBLOCKING_ON_STREAM_BUFFER_RECEIVE(stream) \
	tb_block_at(TB_RETURN_ADDRESS(), stream, TB_WAIT_RECEIVE)
#define traceSTREAM_BUFFER_SEND_FAILED(stream) tb_queue_refused_at(TB_RETURN_ADDRESS(), stream)
#define traceSTREAM_BUFFER_SEND_FROM_ISR(stream, bytes)         \
	do {                                                    \
		if (!(bytes) && xDataLengthBytes) {             \
			TB_FREERTOS_IN_ISR_();                  \
			traceSTREAM_BUFFER_SEND_FAILED(stream); \
		}                                               \
	} while (0)

/*
 * Timers. A callback is a span with its timer's name, since CMSIS-RTOS gives all timers one
 * function; or, if the timer has no name, with its function's.
 */

#define traceTIMER_CREATE(timer) \
	TB_FREERTOS_NEW_(timer, (timer)->pcTimerName ? (timer)->pcTimerName : "")

#define TB_FREERTOS_CALLBACK_(variable, timer, runs)                                   \
	const struct tb_freertos_callback_ variable                                    \
		__attribute__((cleanup(tb_freertos_end_callback_), unused)) =          \
			tb_freertos_begin_callback_(runs, timer, (timer)->pcTimerName, \
						    (uintptr_t)(timer)->pxCallbackFunction)

/* Before V10.4.4, a timer that is started too late runs before this hook, so that is foreseen. */
#define TB_FREERTOS_RUNS_UNANNOUNCED_ \
	(TB_FREERTOS_BEFORE_(10, 4, 4) && TB_FREERTOS_IN_("prvProcessReceived"))
#define traceTIMER_EXPIRED(timer) \
	TB_FREERTOS_CALLBACK_(tb_expired_, timer, !TB_FREERTOS_RUNS_UNANNOUNCED_)
#define traceTIMER_COMMAND_RECEIVED(timer, command, since)                           \
	TB_FREERTOS_IF_((command) == tmrCOMMAND_DELETE, tb_object_delete(timer));    \
	TB_FREERTOS_CALLBACK_(tb_late_, timer,                                       \
			      TB_FREERTOS_RUNS_UNANNOUNCED_ &&                       \
				      ((command) <= tmrCOMMAND_RESET ||              \
				       (command) == tmrCOMMAND_START_FROM_ISR ||     \
				       (command) == tmrCOMMAND_RESET_FROM_ISR) &&    \
				      (TickType_t)(xTaskGetTickCount() - (since)) >= \
					      (timer)->xTimerPeriodInTicks)

/*
 * A pended function has no hook of its own. It runs between two receives from the timers' queue,
 * which must be known before the first. V10's hook for pending comes too late, since the timer task
 * preempts the sender. So this marks the call of the function that receives, and leaves its two
 * declarations, which have the parameter `void`, as they are.
 */
#define prvProcessReceivedCommands(parameters) \
	TB_FREERTOS_BEFORE_##parameters##COMMANDS_ prvProcessReceivedCommands(parameters)
#define TB_FREERTOS_BEFORE_voidCOMMANDS_
#define TB_FREERTOS_BEFORE_COMMANDS_                    \
	TB_FREERTOS_IF_(INCLUDE_xTimerPendFunctionCall, \
			tb_freertos_pending_(xTimerQueue, offsetof(DaemonTaskMessage_t, u)));

/* The heap. From V11.1 the size of an allocation that failed is 0. */

#if (TB_CLASSES) & TB_CLASS_MEMORY
#define traceMALLOC(block, bytes)                                                          \
	tb_freertos_alloc_(block, (block) ? (bytes) : TB_FREERTOS_OR_(xWantedSize, bytes), \
			   TB_RETURN_ADDRESS())
#define traceFREE(block, bytes) tb_freertos_free_(block, TB_RETURN_ADDRESS())
#endif

#endif
