/* The FreeRTOS hooks of timers, pended functions, the heap, sleep and critical sections. */
#define configNUMBER_OF_CORES 1

#include "replay.h"

static size_t free_bytes;

size_t xPortGetFreeHeapSize(void)
{
	return free_bytes;
}

static void work_30_ns(void)
{
	fake.tsc += 30;
}

static void expire(struct mock_timer *timer)
{
	traceTIMER_EXPIRED(timer);
	timer->pxCallbackFunction();
}

TEST(a_callback_is_a_span_with_its_timer_s_name_or_else_its_function_s)
{
	struct mock_timer named = { "blink", 1, work_30_ns };
	struct mock_timer nameless = { NULL, 1, work_30_ns };

	start();
	traceTIMER_CREATE(&named);
	traceTIMER_CREATE(&nameless);
	expire(&named);
	expire(&nameless);

	assert_int_equal(newest_of(TB_EV_OBJECT_SPAN_BEGIN, &named).tsc, 1);
	assert_int_equal(newest_of(TB_EV_OBJECT_SPAN_END, &named).tsc, 31);
	assert_int_equal(newest_of(TB_EV_FUNCTION_SPAN_END, work_30_ns).tsc, 61);
	assert_string_equal(tb_trace_name(finish()->trace, TB_NAME_OBJECT, (uintptr_t)&named),
			    "blink");
}

typedef struct {
	BaseType_t command;
	union {
		void (*function)(void);
	} u;
} DaemonTaskMessage_t;

#define INCLUDE_xTimerPendFunctionCall 1

static DaemonTaskMessage_t messages[] = { { -1, { work_30_ns } }, { tmrCOMMAND_START } };
static struct mock_queue timer_queue = { .uxQueueType = "",
					 .pcHead = (char *)messages,
					 .uxItemSize = sizeof(messages[0]),
					 .uxMessagesWaiting = 2 };
static struct mock_queue *const xTimerQueue = &timer_queue;

static void prvProcessReceivedCommands(void)
{
	for (size_t i = 0; i < COUNT_OF(messages); i++) {
		xTimerQueue->u.xQueue.pcReadFrom = (char *)&messages[i];
		traceQUEUE_RECEIVE(xTimerQueue);
		work_30_ns();
	}
	traceQUEUE_RECEIVE_FAILED(xTimerQueue);
}

/* As in V10, the timer task runs before the task that pended the function reaches any hook. */
TEST(a_pended_function_runs_from_its_receive_until_the_next)
{
	start();
	prvProcessReceivedCommands();

	assert_int_equal(newest_of(TB_EV_FUNCTION_SPAN_BEGIN, work_30_ns).tsc, 1);
	assert_int_equal(newest_of(TB_EV_FUNCTION_SPAN_END, work_30_ns).tsc, 31);
	assert_int_equal(newest_of(TB_EV_FUNCTION_SPAN_BEGIN, NULL).kind, 0);
}

static void allocate(uintptr_t block, size_t xWantedSize)
{
	size_t taken = block ? xWantedSize : 0;

	free_bytes -= taken;
	traceMALLOC((void *)block, taken);
}

TEST(the_heap_s_level_follows_its_allocations_failures_and_frees)
{
	start();
	free_bytes = 1000;
	allocate(64, 100);
	allocate(256, 40);
	allocate(0, 5000);
	free_bytes += 100;
	traceFREE((void *)64, 100);

	assert_string_equal(words_of(TB_EV_ALLOC, 1), "64 256 0 ");
	assert_string_equal(words_of(TB_EV_FREE, 1), "64 ");
	assert_string_equal(words_of(TB_EV_HEAP_USAGE, 1), "100 140 140 40 ");
}

TEST(a_tickless_sleep_is_a_span_and_a_long_critical_section_is_logged)
{
	start();
	traceLOW_POWER_IDLE_BEGIN();
	traceLOW_POWER_IDLE_END();
	traceRETURN_vTaskEnterCritical();
	fake.tsc += 7000000;
	traceENTER_vTaskExitCritical();

	assert_string_equal(words_of(TB_EV_SPAN_END, 1), "0 ");
	assert_string_equal(words_of(TB_EV_MASKED, 1), "7000000 ");
}

TEST(the_kernel_clock_takes_a_tickless_sleep_in_one_step)
{
	start();
	uxSchedulerSuspended = 1;
	traceLOW_POWER_IDLE_BEGIN();
	tick(NULL, false, 100);
	assert_int_equal(tb_freertos_ticks, 0);

	xTickCount += 49999;
	traceINCREASE_TICK_COUNT(49999);
	traceLOW_POWER_IDLE_END();
	assert_int_equal(tb_freertos_ticks, 50000);
}

/* The cycle counter stands still for the 20 ms of the sleep. */
TEST(the_interrupt_that_ends_a_tickless_sleep_lies_at_its_end)
{
	struct tb_config config = fake_config(1, 256);
	const struct tb_switch_data *row;

	config.kclock_hz = 1000;
	create_tasks_in(config);
	start_scheduler(&high);
	delay_and_run(&idle[0], 1000);
	uxSchedulerSuspended = 1;
	traceLOW_POWER_IDLE_BEGIN();
	enter_handler(21, 2000);
	notify_from_isr(&high, taskWAITING_NOTIFICATION);
	traceISR_EXIT();
	fake.tsc = 2500;
	fake.kclock = 20;
	traceLOW_POWER_IDLE_END();
	xTaskResumeAll(&high, NULL, 2600);
	run(&high, 3000);
	row = last_switch(read_trace(trace_path));

	assert_int_equal(row->ready_ns, 1000);
	assert_in_range(row->wait_ns, 19000000, 21000000);
}

RUN_TESTS(cmocka_unit_test(the_interrupt_that_ends_a_tickless_sleep_lies_at_its_end),
	  cmocka_unit_test(the_kernel_clock_takes_a_tickless_sleep_in_one_step),
	  cmocka_unit_test(a_callback_is_a_span_with_its_timer_s_name_or_else_its_function_s),
	  cmocka_unit_test(a_pended_function_runs_from_its_receive_until_the_next),
	  cmocka_unit_test(the_heap_s_level_follows_its_allocations_failures_and_frees),
	  cmocka_unit_test(a_tickless_sleep_is_a_span_and_a_long_critical_section_is_logged))
