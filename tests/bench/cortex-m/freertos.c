/*
 * What the FreeRTOS port's hooks add to a yield, and to an allocation with its free. The kernel is
 * a mock: it has the names that the hooks read, and fires them in V11's order. It needs QEMU's
 * -icount shift=7, where an instruction takes 128 ns.
 */
#define tskKERNEL_VERSION_MAJOR 11
#define tskKERNEL_VERSION_MINOR 2
#define tskKERNEL_VERSION_BUILD 0
#define configIDLE_TASK_NAME "IDLE"
#define configMAX_TASK_NAME_LEN 8
#define configMAX_PRIORITIES 4
#define configUSE_PREEMPTION 1
#define portSTACK_GROWTH (-1)

#include <tbuf/baremetal.h>
#include <tbuf/freertos.h>

#include "board.h"

#define KERNEL static __attribute__((noipa))
#define ROUNDS 4096u
#define NS_PER_INSTRUCTION 128u
#define NS_PER_COUNT (1000000000u / BOARD_CLOCK_HZ)
#define BLOCK_BYTES 40u
#define BLOCKS 16u

#ifndef TB_HISTORY_BYTES
TB_DEFINE_BUFFER(tb_history_buffer, 64, 8, 0);
#endif

typedef unsigned long UBaseType_t;

/* Five words, as the kernel's has, so that finding one takes a product. */
struct ready_list {
	uint32_t words[5];
};

typedef struct task {
	const char *pcTaskName;
	UBaseType_t uxPriority;
	struct ready_list *xStateListItem;
	uint32_t *pxStack;
	uint32_t *pxEndOfStack;
	struct task *peer;
	uint32_t stack[8];
} TCB_t;

#define listLIST_ITEM_CONTAINER(item) (*(item))

static struct ready_list pxReadyTasksLists[configMAX_PRIORITIES];
static TCB_t *volatile pxCurrentTCB;
static volatile long xSchedulerRunning;
static volatile UBaseType_t uxSchedulerSuspended;

static TCB_t tasks[2], idle;
static struct {
	volatile size_t free_bytes;
	volatile uint32_t turn;
	char blocks[BLOCKS][BLOCK_BYTES];
} heap = { .free_bytes = sizeof(heap.blocks) };

size_t xPortGetFreeHeapSize(void)
{
	return heap.free_bytes;
}

KERNEL void create(TCB_t *task, const char *name, UBaseType_t priority, TCB_t *peer)
{
	task->pcTaskName = name;
	task->uxPriority = priority;
	task->xStateListItem = &pxReadyTasksLists[priority];
	task->pxStack = task->stack;
	task->pxEndOfStack = &task->stack[7];
	task->peer = peer;
	traceTASK_CREATE(task);
}

KERNEL void start_scheduler(void)
{
	create(&idle, "IDLE", 0, NULL);
	pxCurrentTCB = &tasks[0];
	xSchedulerRunning = true;
	traceTASK_SWITCHED_IN();
}

/* The kernel reads the present task once more after the hooks, so they end in no tail call. */
KERNEL void yield(void)
{
	pxCurrentTCB = pxCurrentTCB->peer;
	(void)pxCurrentTCB;
}

KERNEL void traced_yield(void)
{
	traceTASK_SWITCHED_OUT();
	pxCurrentTCB = pxCurrentTCB->peer;
	traceTASK_SWITCHED_IN();
	(void)pxCurrentTCB;
}

/* Each block has another address than the one before, which costs the history a correction. */
static inline __attribute__((always_inline)) void use_block(bool traced)
{
	void *block = heap.blocks[heap.turn++ % BLOCKS];

	heap.free_bytes -= BLOCK_BYTES;
	if (traced)
		traceMALLOC(block, BLOCK_BYTES);
	heap.free_bytes += BLOCK_BYTES;
	if (traced)
		traceFREE(block, BLOCK_BYTES);
}

KERNEL void heap_pair(void)
{
	use_block(false);
}

KERNEL void traced_heap_pair(void)
{
	use_block(true);
}

KERNEL uint32_t instructions(void (*operation)(void))
{
	uint32_t start = board_clock();

	for (uint32_t i = 0; i < ROUNDS; i++)
		operation();
	return ((board_clock() - start) / 16 * NS_PER_COUNT / (NS_PER_INSTRUCTION / 16) +
		ROUNDS / 2) /
	       ROUNDS;
}

/* The trace ends with yields and one more block, for the script to check. */
int main(void)
{
	tb_start(&tb_history_buffer, 0);
	create(&tasks[0], "first", 2, &tasks[1]);
	create(&tasks[1], "second", 2, &tasks[0]);
	start_scheduler();

	board_report("heap", instructions(traced_heap_pair) - instructions(heap_pair));
	board_report("yield", instructions(traced_yield) - instructions(yield));
	traced_heap_pair();
	board_halt();
}
