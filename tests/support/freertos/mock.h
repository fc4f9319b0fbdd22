/*
 * The names that <tbuf/freertos.h> reads inside the kernel, and nothing else of it. A test defines
 * configNUMBER_OF_CORES first, and the version unless it is V11.2.0. With ESP_PLATFORM it is
 * ESP-IDF's fork.
 */
#ifndef MOCK_H
#define MOCK_H

#include "port/fake.h"

#ifndef tskKERNEL_VERSION_MAJOR
#define tskKERNEL_VERSION_MAJOR 11
#define tskKERNEL_VERSION_MINOR 2
#endif
#define tskKERNEL_VERSION_BUILD 0
#define configIDLE_TASK_NAME "IDLE"
#define configMAX_TASK_NAME_LEN 16
#define portSTACK_GROWTH (-1)
#define configUSE_MUTEXES 1
#define configUSE_PREEMPTION mock_preemptive
#define configINITIAL_TICK_COUNT 65530

#include <tbuf/freertos.h>

#include "tbuf_config.h"

#define configMAX_PRIORITIES 8

typedef long BaseType_t;
typedef unsigned long UBaseType_t;
typedef uint16_t TickType_t;

typedef struct mock_list {
	struct mock_task *first;
} List_t;

typedef struct mock_task {
	const char *pcTaskName;
	UBaseType_t uxPriority;
	UBaseType_t uxBasePriority;
	struct mock_list *xStateListItem;
	BaseType_t xTaskRunState;
	uint32_t *pxStack;
	uint32_t *pxEndOfStack;
	uint32_t stack[32];
	TickType_t wake_tick; /* these two on a delayed list */
	struct mock_task *later;
} TCB_t, ListItem_t;

struct mock_queue {
	char *pcHead;
	char *pcWriteTo;
	const char *uxQueueType;
	UBaseType_t uxLength;
	UBaseType_t uxItemSize;
	UBaseType_t uxMessagesWaiting;
	int cTxLock;
	int cRxLock;
	List_t xTasksWaitingToSend;
	List_t xTasksWaitingToReceive;
	union {
		struct {
			char *pcTail;
			char *pcReadFrom;
		} xQueue;
		struct {
			TCB_t *xMutexHolder;
		} xSemaphore;
	} u;
};

struct mock_timer {
	const char *pcTimerName;
	TickType_t xTimerPeriodInTicks;
	void (*pxCallbackFunction)(void);
};

enum {
	tmrCOMMAND_START = 1,
	tmrCOMMAND_RESET,
	tmrCOMMAND_STOP,
	tmrCOMMAND_DELETE = 5,
	tmrCOMMAND_START_FROM_ISR,
	tmrCOMMAND_RESET_FROM_ISR
};
enum {
	queueSEND_TO_BACK,
	queueSEND_TO_FRONT,
	queueOVERWRITE
};
enum {
	taskWAITING_NOTIFICATION = 1,
	taskTASK_SCHEDULED_TO_YIELD = -2
};

#define queueQUEUE_IS_MUTEX NULL
#define queueUNLOCKED 0
#define listGET_HEAD_ENTRY(list) ((list)->first)
#define listGET_END_MARKER(list) NULL
#define listGET_NEXT(item) ((item)->later)
#define listGET_LIST_ITEM_VALUE(item) ((item)->wake_tick)
#define listGET_LIST_ITEM_OWNER(item) (item)
#define listLIST_ITEM_CONTAINER(item) (*(item))
#define listLIST_IS_EMPTY(list) (!(list)->first)
#define listGET_OWNER_OF_HEAD_ENTRY(list) ((list)->first)
#define xTaskGetTickCount() xTickCount
#define portGET_CORE_ID() fake.cpu
#define pxCurrentTCB pxCurrentTCBs[fake.cpu]

uint32_t mock_irq;

static bool mock_preemptive;
static TCB_t *pxCurrentTCBs[configNUMBER_OF_CORES];
static BaseType_t xYieldPendings[configNUMBER_OF_CORES] __attribute__((unused));
static struct mock_list pxReadyTasksLists[configMAX_PRIORITIES];
static struct mock_list pxDelayedTaskList[1];
static struct mock_list pxOverflowDelayedTaskList[1];
static BaseType_t xSchedulerRunning;
#ifdef ESP_PLATFORM
static UBaseType_t uxSchedulerSuspended[configNUMBER_OF_CORES];
#define SUSPENSIONS uxSchedulerSuspended[fake.cpu]
#else
static UBaseType_t uxSchedulerSuspended;
#define SUSPENSIONS uxSchedulerSuspended
#endif
static TickType_t xTickCount;
static TickType_t xPendedTicks;

#endif
