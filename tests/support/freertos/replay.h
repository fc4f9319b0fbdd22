/*
 * Fires hooks in the orders that FreeRTOS was seen to, and checks what the reader makes of them. It
 * schedules nothing: a test says who runs next. A function whose hooks test __func__ has the
 * kernel's name.
 */
#ifndef REPLAY_H
#define REPLAY_H

#include <stdio.h>
#include <string.h>

#include "mock.h"
#include "reader/view/describe.h"
#include "reading.h"
#include "unit.h"

#define SYSTICK 15

static const char *trace_path;
static struct mock_list waiting;
static TCB_t idle[configNUMBER_OF_CORES], low, peer, high;

#define ADD_TO_READY_LIST(task)                                                  \
	do {                                                                     \
		traceMOVED_TASK_TO_READY_STATE(task);                            \
		(task)->xStateListItem = &pxReadyTasksLists[(task)->uxPriority]; \
	} while (0)

static inline void make_ready(TCB_t *task)
{
	if (task)
		ADD_TO_READY_LIST(task);
}

static inline void create(TCB_t *task, const char *name, UBaseType_t priority)
{
	*task = (TCB_t){ .pcTaskName = name, .uxPriority = priority, .uxBasePriority = priority };
	task->pxStack = memset(task->stack, 0xa5, sizeof(task->stack));
	task->pxEndOfStack = &task->stack[COUNT_OF(task->stack) - 1];
	traceTASK_CREATE(task);
	make_ready(task);
}

static inline void create_tasks_in(struct tb_config config)
{
	trace_path = fake_start(config);
	mock_irq = 0;
	mock_preemptive = true;
	pxDelayedTaskList->first = pxOverflowDelayedTaskList->first = NULL;
	xSchedulerRunning = false;
	memset(&uxSchedulerSuspended, 0, sizeof(uxSchedulerSuspended));
	xPendedTicks = 0;
	xTickCount = configINITIAL_TICK_COUNT;

	create(&low, "low", 1);
	create(&peer, "peer", 1);
	create(&high, "high", 3);
}

static inline void create_tasks(void)
{
	create_tasks_in(fake_config(configNUMBER_OF_CORES, 1024));
}

/* At 1 ns, one core starts in `first`. Several start in their idle tasks. */
static inline void start_scheduler(TCB_t *first)
{
	for (int core = 0; core < configNUMBER_OF_CORES; core++) {
		create(&idle[core],
		       configNUMBER_OF_CORES == 1 ? "IDLE"
		       : core			  ? "IDLE1"
						  : "IDLE0",
		       0);
		pxCurrentTCBs[core] = configNUMBER_OF_CORES > 1 ? &idle[core] : first;
	}
	fake.tsc = 1;
	xSchedulerRunning = true;
	traceTASK_SWITCHED_IN();
}

static inline void start(void)
{
	create_tasks();
	start_scheduler(&high);
}

static inline void run(TCB_t *next, uint64_t time_ns)
{
	fake.tsc = time_ns;
	mock_irq = 0;
#ifdef traceENTER_vTaskSwitchContext
	traceENTER_vTaskSwitchContext();
#endif
	xYieldPendings[fake.cpu] = 0;
	traceTASK_SWITCHED_OUT();
	pxCurrentTCB->xTaskRunState = 0;
	pxCurrentTCB = next;
	traceTASK_SWITCHED_IN();
}

/* The present task leaves its ready list, after whichever hook said why. */
static inline void wait_and_run(TCB_t *next, uint64_t time_ns)
{
	pxCurrentTCB->xStateListItem = &waiting;
	run(next, time_ns);
}

static inline void delay_and_run(TCB_t *next, uint64_t time_ns)
{
	traceTASK_DELAY();
	wait_and_run(next, time_ns);
}

static inline void enter_handler(uint32_t irq, uint64_t time_ns)
{
	fake.tsc = time_ns;
	mock_irq = irq;
	traceISR_ENTER();
}

static inline void count_tick(TCB_t *due, bool must_switch)
{
	BaseType_t xSwitchRequired = false;

	traceTASK_INCREMENT_TICK(xTickCount);
	if (SUSPENSIONS)
		xPendedTicks++;
	else
		xTickCount++;
	make_ready(due);
	xSwitchRequired = must_switch;
}

/*
 * `pended` is on the pending list, and `due` times out at the last of the ticks that were put off.
 */
static inline void xTaskResumeAll(TCB_t *pended, TCB_t *due, uint64_t time_ns)
{
	fake.tsc = time_ns;
	mock_irq = 0;
	SUSPENSIONS = 0;
	if (pended)
		ADD_TO_READY_LIST(pended);
	for (TickType_t left = xPendedTicks; left; left--)
		count_tick(left == 1 ? due : NULL, false);
	xPendedTicks = 0;
}

static inline void tick(TCB_t *due, bool must_switch, uint64_t time_ns)
{
	enter_handler(SYSTICK, time_ns);
	count_tick(due, must_switch);
	if (must_switch)
		traceISR_EXIT_TO_SCHEDULER();
	else
		traceISR_EXIT();
	mock_irq = 0;
}

static inline void notify_from_isr(TCB_t *pxTCB, int ucOriginalNotifyState)
{
	traceTASK_NOTIFY_GIVE_FROM_ISR(0);
	if (!SUSPENSIONS && ucOriginalNotifyState == taskWAITING_NOTIFICATION)
		make_ready(pxTCB);
}

/* As in each of the kernel's functions whose name begins so. */
static inline void vTaskPriorityChange(TCB_t *task, UBaseType_t priority)
{
	task->uxPriority = priority;
	if (task->xStateListItem != &waiting)
		ADD_TO_READY_LIST(task);
}

static inline void set_priority(TCB_t *task, UBaseType_t priority)
{
	bool inherits = task->uxPriority != task->uxBasePriority &&
			(tskKERNEL_VERSION_MAJOR < 11 || task->uxPriority >= priority);

	traceTASK_PRIORITY_SET(task, priority);
	if (priority != task->uxBasePriority)
		vTaskPriorityChange(task, inherits ? task->uxPriority : priority);
	task->uxBasePriority = priority;
}

static inline void inherit(TCB_t *holder)
{
	vTaskPriorityChange(holder, pxCurrentTCB->uxPriority);
	traceTASK_PRIORITY_INHERIT(holder, pxCurrentTCB->uxPriority);
}

static inline void disinherit(TCB_t *holder)
{
	if (holder == pxCurrentTCB)
		holder->xStateListItem = NULL;
	traceTASK_PRIORITY_DISINHERIT(holder, holder->uxBasePriority);
	vTaskPriorityChange(holder, holder->uxBasePriority);
}

static inline void vTaskPlaceOnEventListRestricted(void)
{
	traceTASK_DELAY_UNTIL(5);
}

/* Reading it back */

/* Every replay is a legal one, so none may give a warning. */
static inline const struct reading *finish(void)
{
	const struct reading *reading = read_trace(trace_path);

	if (tb_trace_warning(reading->trace, 0))
		fail_msg("%s", tb_trace_warning(reading->trace, 0));
	return reading;
}

/* A CPU's switches, as "idle preempted high sleep low". */
static inline const char *story(const struct reading *reading, uint32_t cpu)
{
	static char text[1024];
	const char *last = "";
	int length = 0;

	for (size_t i = 0; i < reading->switches.count; i++) {
		const struct tb_switch_data *row = &reading->switches.items[i];

		if (row->cpu != cpu)
			continue;
		length += sprintf(text + length, "%s %s ", row->prev_name,
				  state_name(row->prev_state));
		last = row->next_name;
	}
	sprintf(text + length, "%s", last);
	return text;
}

static inline const struct tb_switch_data *last_switch(const struct reading *reading)
{
	return &reading->switches.items[reading->switches.count - 1];
}

/* One word of each entry of a type, as "0 4 8 ". */
static inline const char *words_of(uint32_t type, unsigned int word)
{
	static char text[1024];
	struct tb_entry entry;
	int length = 0;

	text[0] = '\0';
	for (uint32_t number = 0; tb_read(0, number, &entry) == 0; number++)
		if (TB_KIND_TYPE(entry.kind) == type && !(entry.kind & TB_ENTRY_CONTINUES))
			length += sprintf(text + length, "%u ", (unsigned int)entry.payload[word]);
	return text;
}

/* The newest entry of a type whose first word is `id`; all zeros if there is none. */
static inline struct tb_entry newest_of(uint32_t type, const void *id)
{
	struct tb_entry newest = { 0 };
	struct tb_entry entry;

	for (uint32_t number = 0; tb_read(0, number, &entry) == 0; number++)
		if (TB_KIND_TYPE(entry.kind) == type && !(entry.kind & TB_ENTRY_CONTINUES) &&
		    entry.payload[0] == (uintptr_t)id)
			newest = entry;
	return newest;
}

#endif
