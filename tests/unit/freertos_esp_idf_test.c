/* ESP-IDF's fork of FreeRTOS V10.5, on two cores. */
#define ESP_PLATFORM 1
#define configNUMBER_OF_CORES 2
#define tskKERNEL_VERSION_MAJOR 10
#define tskKERNEL_VERSION_MINOR 5

#include "replay.h"

#define UART 21

TEST(each_core_switches_for_its_own_reasons_and_has_an_idle_task)
{
	const struct reading *reading;

	start();
	run(&high, 5);
	fake.cpu = 1;
	run(&low, 6);
	delay_and_run(&idle[1], 10);
	fake.cpu = 0;
	vTaskPlaceOnEventListRestricted();
	wait_and_run(&idle[0], 12);
	reading = finish();

	assert_string_equal(story(reading, 0), "idle preempted high receive idle");
	assert_string_equal(story(reading, 1), "idle preempted low sleep idle");
}

static void xTaskIncrementTickOtherCores(void)
{
	BaseType_t xSwitchRequired = false;

	traceTASK_INCREMENT_TICK(xTickCount);
	xSwitchRequired = true;
}

TEST(the_second_core_s_tick_slices_time_and_counts_no_tick)
{
	start();
	tick(NULL, false, 3);
	fake.cpu = 1;
	run(&low, 6);
	mock_irq = SYSTICK;
	traceISR_ENTER(SYSTICK);
	xTaskIncrementTickOtherCores();
	traceISR_EXIT();
	run(&peer, 10);

	assert_int_equal(tb_freertos_ticks, 1);
	assert_int_equal(finish()->irqs.count, 2);
	assert_string_equal(story(finish(), 1), "idle preempted low preempted peer");
}

TEST(a_semaphore_wakes_a_task_whose_own_core_has_its_scheduler_suspended)
{
	struct mock_queue semaphore = { .uxQueueType = "", .xTasksWaitingToReceive = { &high } };
	const struct tb_switch_data *row;

	start();
	fake.cpu = 1;
	run(&high, 5);
	traceBLOCKING_ON_QUEUE_RECEIVE(&semaphore);
	wait_and_run(&low, 10);
	SUSPENSIONS = 1;

	fake_at(0, 20);
	mock_irq = UART;
	{
		traceQUEUE_GIVE_FROM_ISR(&semaphore);
	}
	fake.cpu = 1;
	xTaskResumeAll(&high, NULL, 50);
	run(&high, 51);
	traceQUEUE_SEMAPHORE_RECEIVE(&semaphore);
	row = last_switch(finish());

	assert_int_equal(row->wait_state, TB_WAIT_SEMAPHORE);
	assert_int_equal(row->ready_ns, 31);
	assert_int_equal(row->readier_irq, UART);
}

RUN_TESTS(cmocka_unit_test(each_core_switches_for_its_own_reasons_and_has_an_idle_task),
	  cmocka_unit_test(the_second_core_s_tick_slices_time_and_counts_no_tick),
	  cmocka_unit_test(a_semaphore_wakes_a_task_whose_own_core_has_its_scheduler_suspended))
