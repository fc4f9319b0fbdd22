/* Where FreeRTOS V10.3 fires its hooks otherwise than V11. */
#define configNUMBER_OF_CORES 1
#define tskKERNEL_VERSION_MAJOR 10
#define tskKERNEL_VERSION_MINOR 3
#define MPU_WRAPPERS_INCLUDED_FROM_API_FILE

#include "replay.h"

TEST(a_new_priority_waits_until_an_inherited_one_is_given_up)
{
	start();
	inherit(&low);
	set_priority(&low, 5);
	disinherit(&low);

	assert_string_equal(words_of(TB_EV_THREAD_PRIORITY, 1), "3 5 ");
}

TEST(after_a_waiter_s_timeout_the_holder_has_the_next_waiter_s_priority)
{
	const UBaseType_t uxPriorityToUse = 2;

	start();
	inherit(&low);
	traceTASK_PRIORITY_DISINHERIT(&low, low.uxBasePriority);

	assert_string_equal(words_of(TB_EV_THREAD_PRIORITY, 1), "3 2 ");
}

static void prvNotifyQueueSetContainer(struct mock_queue *set)
{
	traceQUEUE_SEND(set);
}

TEST(a_set_s_waiter_is_woken_at_once_unless_the_set_is_locked)
{
	for (int lock = 0; lock < 2; lock++) {
		struct mock_queue set = { .uxQueueType = "",
					  .cTxLock = lock,
					  .xTasksWaitingToReceive = { &high } };

		start();
		delay_and_run(&low, 10);
		uxSchedulerSuspended = 1;
		fake.tsc = 20;
		prvNotifyQueueSetContainer(&set);
		xTaskResumeAll(&high, NULL, 25);
		run(&high, 30);

		assert_int_equal(last_switch(finish())->ready_ns, lock ? 5 : 10);
	}
}

static void pass_marker_in_reset(struct mock_queue *pxQueue, BaseType_t xNewQueue)
{
	mtCOVERAGE_TEST_MARKER();
}

static void send_after(struct mock_queue *queue, BaseType_t xEntryTimeSet)
{
	mtCOVERAGE_TEST_MARKER();
	traceQUEUE_SEND(queue);
}

TEST(a_reset_is_logged_at_its_marker_or_by_the_sender_that_it_let_in)
{
	struct mock_queue queue = { .uxQueueType = "" };

	for (int way = 0; way < 3; way++) {
		start();
		if (way == 1)
			pass_marker_in_reset(&queue, false);
		send_after(&queue, way == 2);
		assert_int_equal(TB_KIND_DETAIL(newest_of(TB_EV_QUEUE_DEPTH, &queue).kind),
				 way ? TB_QUEUE_RESET : 0);
	}
}

static void work_30_ns(void)
{
	fake.tsc += 30;
}

static void prvProcessReceivedCommand(struct mock_timer *timer, int command, TickType_t since)
{
	traceTIMER_COMMAND_RECEIVED(timer, command, since);
	if (command == tmrCOMMAND_START &&
	    (TickType_t)(xTickCount - since) >= timer->xTimerPeriodInTicks) {
		timer->pxCallbackFunction();
		traceTIMER_EXPIRED(timer);
	}
}

TEST(a_timer_that_is_started_late_has_one_span_around_its_callback)
{
	struct mock_timer timer = { "late", 5, work_30_ns };

	start();
	prvProcessReceivedCommand(&timer, tmrCOMMAND_START, xTickCount - 5);
	prvProcessReceivedCommand(&timer, tmrCOMMAND_START, xTickCount - 4);
	prvProcessReceivedCommand(&timer, tmrCOMMAND_STOP, 0);

	assert_string_equal(words_of(TB_EV_OBJECT_SPAN_BEGIN, 1), "0 ");
	assert_int_equal(newest_of(TB_EV_OBJECT_SPAN_BEGIN, &timer).tsc, 1);
	assert_int_equal(newest_of(TB_EV_OBJECT_SPAN_END, &timer).tsc, 31);
}

RUN_TESTS(cmocka_unit_test(a_new_priority_waits_until_an_inherited_one_is_given_up),
	  cmocka_unit_test(after_a_waiter_s_timeout_the_holder_has_the_next_waiter_s_priority),
	  cmocka_unit_test(a_reset_is_logged_at_its_marker_or_by_the_sender_that_it_let_in),
	  cmocka_unit_test(a_set_s_waiter_is_woken_at_once_unless_the_set_is_locked),
	  cmocka_unit_test(a_timer_that_is_started_late_has_one_span_around_its_callback))
