/*
 * Fires hooks in the orders that FreeRTOS V11.2.0 was seen to, and checks what the reader makes of
 * them. It schedules nothing: a test says who runs next.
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

static inline void make_ready(TCB_t *task)
{
	if (!task)
		return;
	traceMOVED_TASK_TO_READY_STATE(task);
	task->xStateListItem = &pxReadyTasksLists[task->uxPriority];
}

static inline void create(TCB_t *task, const char *name, UBaseType_t priority)
{
	*task = (TCB_t){ .pcTaskName = name, .uxPriority = priority, .uxBasePriority = priority };
	traceTASK_CREATE(task);
	make_ready(task);
}

static inline void create_tasks(void)
{
	trace_path = fake_start(fake_config(configNUMBER_OF_CORES, 256));
	mock_irq = 0;
	mock_preemptive = true;
	pxDelayedTaskList->first = pxOverflowDelayedTaskList->first = NULL;
	xSchedulerRunning = false;
	uxSchedulerSuspended = 0;
	xPendedTicks = 0;
	xTickCount = configINITIAL_TICK_COUNT;

	create(&low, "low", 1);
	create(&peer, "peer", 1);
	create(&high, "high", 3);
}

/* At 1 ns, one core starts in `first`. Several start in their idle tasks. */
static inline void start_scheduler(TCB_t *first)
{
	traceENTER_vTaskStartScheduler();
	for (int core = 0; core < configNUMBER_OF_CORES; core++) {
		create(&idle[core], "IDLE", 0);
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
	traceENTER_vTaskSwitchContext();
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
	traceENTER_xTaskIncrementTick();
	if (uxSchedulerSuspended)
		xPendedTicks++;
	else
		xTickCount++;
	make_ready(due);
	traceRETURN_xTaskIncrementTick(must_switch);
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
	traceENTER_vTaskGenericNotifyGiveFromISR(pxTCB, 0, NULL);
	traceTASK_NOTIFY_GIVE_FROM_ISR(0);
	if (!uxSchedulerSuspended && ucOriginalNotifyState == taskWAITING_NOTIFICATION)
		make_ready(pxTCB);
	traceRETURN_vTaskGenericNotifyGiveFromISR();
}

static inline void change_priority(TCB_t *task, UBaseType_t priority)
{
	task->uxPriority = priority;
	if (task->xStateListItem != &waiting)
		make_ready(task);
}

static inline void set_priority(TCB_t *task, UBaseType_t priority)
{
	bool inherits = task->uxPriority != task->uxBasePriority && task->uxPriority >= priority;

	traceTASK_PRIORITY_SET(task, priority);
	if (priority != task->uxBasePriority)
		change_priority(task, inherits ? task->uxPriority : priority);
	task->uxBasePriority = priority;
}

static inline void inherit(TCB_t *holder)
{
	traceENTER_xTaskPriorityInherit(holder);
	change_priority(holder, pxCurrentTCB->uxPriority);
	traceTASK_PRIORITY_INHERIT(holder, pxCurrentTCB->uxPriority);
	traceRETURN_xTaskPriorityInherit(true);
}

static inline void disinherit(TCB_t *holder)
{
	if (holder == pxCurrentTCB)
		holder->xStateListItem = NULL;
	traceTASK_PRIORITY_DISINHERIT(holder, holder->uxBasePriority);
	change_priority(holder, holder->uxBasePriority);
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

#endif
