/*
 * The wake-ups that FreeRTOS puts off, without choosing the task, while its scheduler is suspended.
 */
#define configNUMBER_OF_CORES 1

#include "replay.h"

#define UART 21

/* `low` runs with the scheduler suspended, and `high` and `peer` wait. */
static void start_suspended(void)
{
	start();
	delay_and_run(&peer, 5);
	delay_and_run(&low, 10);
	uxSchedulerSuspended = 1;
}

/* The tick count starts six short of its wrap, so the later timeouts are on the other list. */
TEST(a_timeout_is_the_tick_s_at_which_it_fell_due)
{
	for (unsigned int ticks = 1; ticks <= 8; ticks++) {
		const struct tb_switch_data *row;

		start_suspended();
		high.wake_tick = (TickType_t)(xTickCount + ticks);
		peer.wake_tick = (TickType_t)(xTickCount + 10);
		pxOverflowDelayedTaskList->first = &peer;
		if (high.wake_tick > xTickCount) {
			pxDelayedTaskList->first = &high;
		} else {
			pxOverflowDelayedTaskList->first = &high;
			high.later = &peer;
		}
		for (uint64_t i = 1; i <= 9; i++)
			tick(NULL, false, 100 * i);
		assert_int_equal(finish()->readies.count, 3 + 1);

		xTaskResumeAll(NULL, &high, 990);
		run(&high, 1000);
		row = last_switch(finish());

		assert_int_equal(row->ready_ns, 1000 - 100 * ticks);
		assert_true(row->readied_in_irq);
		assert_int_equal(row->readier_irq, SYSTICK);
	}
}

/* `high` was woken for an interrupt. What `low` does next is its own again. */
static void expect_an_unknown_interrupt_s_wake_up(void)
{
	const struct reading *reading;
	const struct tb_switch_data *row;

	make_ready(&peer);
	run(&high, 200);
	delay_and_run(&peer, 210);
	reading = finish();
	row = last_switch(reading) - 1;

	assert_true(row->readied_in_irq);
	assert_int_equal(row->readier_irq, TB_UNKNOWN);
	assert_false(last_switch(reading)->readied_in_irq);
	assert_string_equal(last_switch(reading)->readier_name, "low");
}

/* As after a tickless sleep, or xTaskCatchUpTicks(). */
TEST(a_timeout_among_skipped_ticks_is_not_the_resuming_task_s)
{
	start_suspended();
	xPendedTicks = 3;
	xTaskResumeAll(NULL, &high, 100);
	expect_an_unknown_interrupt_s_wake_up();
}

static void send_to_locked_queue(void)
{
	struct mock_queue queue = { .uxQueueType = "",
				    .cTxLock = 1,
				    .xTasksWaitingToReceive = { &high } };
	traceQUEUE_SEND_FROM_ISR(&queue);
}

static void send_to_locked_set(void)
{
	struct mock_queue set = { .uxQueueType = "",
				  .cTxLock = 1,
				  .xTasksWaitingToReceive = { &high } };

	traceQUEUE_SET_SEND(&set);
}

static void receive_from_locked_queue(void)
{
	struct mock_queue queue = { .uxQueueType = "",
				    .cRxLock = 1,
				    .xTasksWaitingToSend = { &high } };

	traceQUEUE_RECEIVE_FROM_ISR(&queue);
}

TEST(a_wake_up_through_a_locked_queue_is_not_the_unlocking_task_s)
{
	void (*const uses[])(void) = { send_to_locked_queue, send_to_locked_set,
				       receive_from_locked_queue };

	for (size_t i = 0; i < COUNT_OF(uses); i++) {
		start_suspended();
		enter_handler(UART, 50);
		uses[i]();
		traceISR_EXIT();
		mock_irq = 0;
		xTaskResumeAll(&high, NULL, 100);
		expect_an_unknown_interrupt_s_wake_up();
	}
}

TEST(a_task_s_send_under_its_own_suspension_is_that_task_s_wake_up)
{
	struct mock_queue queue = { .uxQueueType = "", .xTasksWaitingToReceive = { &high } };
	const struct tb_switch_data *row;

	start_suspended();
	fake.tsc = 40;
	traceQUEUE_SEND(&queue);
	xTaskResumeAll(&high, NULL, 100);
	run(&high, 110);
	row = last_switch(finish());

	assert_int_equal(row->ready_ns, 70);
	assert_false(row->readied_in_irq);
	assert_string_equal(row->readier_name, "low");
}

RUN_TESTS(cmocka_unit_test(a_timeout_is_the_tick_s_at_which_it_fell_due),
	  cmocka_unit_test(a_timeout_among_skipped_ticks_is_not_the_resuming_task_s),
	  cmocka_unit_test(a_wake_up_through_a_locked_queue_is_not_the_unlocking_task_s),
	  cmocka_unit_test(a_task_s_send_under_its_own_suspension_is_that_task_s_wake_up))
