/* The FreeRTOS hooks on two cores. */
#define configNUMBER_OF_CORES 2

#include "replay.h"

/* `high` on core 0 and `low` on core 1, with core 0 the present one. */
static void start_both(void)
{
	start();
	fake.cpu = 1;
	run(&low, 5);
	fake.cpu = 0;
	run(&high, 6);
}

TEST(each_idle_task_is_idle_on_either_core)
{
	const struct reading *reading;

	start();
	run(&high, 10);
	fake.cpu = 1;
	run(&idle[0], 20);
	fake.cpu = 0;
	delay_and_run(&idle[1], 30);
	fake.cpu = 1;
	run(&low, 40);
	reading = finish();

	assert_string_equal(story(reading, 0), "idle preempted high sleep idle");
	assert_string_equal(story(reading, 1), "idle preempted low");
}

TEST(one_core_s_reason_is_not_the_other_s)
{
	const struct reading *reading;

	start_both();
	traceTASK_NOTIFY_TAKE_BLOCK(0);
	fake.cpu = 1;
	run(&peer, 10);
	delay_and_run(&low, 11);
	fake.cpu = 0;
	wait_and_run(&idle[0], 12);
	reading = finish();

	assert_string_equal(story(reading, 0), "idle preempted high event idle");
	assert_string_equal(story(reading, 1), "idle preempted low yielded peer sleep low");
}

TEST(a_task_sliced_suspended_or_deleted_from_another_core_leaves_for_that_reason)
{
	const struct reading *reading;

	start_both();
	tick(NULL, false, 10);
	low.xTaskRunState = taskTASK_SCHEDULED_TO_YIELD;
	fake.cpu = 1;
	run(&peer, 11);

	fake_at(0, 20);
	traceTASK_SUSPEND(&peer);
	fake.cpu = 1;
	wait_and_run(&low, 21);

	fake_at(0, 30);
	traceTASK_DELETE(&low);
	fake.cpu = 1;
	wait_and_run(&idle[1], 33);
	reading = finish();

	assert_string_equal(story(reading, 0), "idle preempted high");
	assert_string_equal(story(reading, 1),
			    "idle preempted low preempted peer suspended low exited idle");
	assert_int_equal(last_switch(reading)[-1].run_ns, 12);
}

TEST(a_task_woken_on_one_core_runs_on_the_other_while_their_interrupts_overlap)
{
	const struct reading *reading;

	start_both();
	delay_and_run(&peer, 10);
	enter_handler(21, 20);
	fake.cpu = 1;
	enter_handler(22, 21);
	fake_at(0, 22);
	mock_irq = 21;
	notify_from_isr(&high, taskWAITING_NOTIFICATION);
	traceISR_EXIT();
	fake_at(1, 28);
	mock_irq = 22;
	traceISR_EXIT();
	run(&high, 30);
	reading = finish();

	assert_int_equal(last_switch(reading)->cpu, 1);
	assert_int_equal(last_switch(reading)->ready_ns, 8);
	assert_int_equal(last_switch(reading)->readier_irq, 21);
	assert_int_equal(reading->irqs.count, 2);
	assert_int_equal(reading->irqs.items[0].total_ns, 2);
	assert_int_equal(reading->irqs.items[1].total_ns, 7);
}

TEST(a_holder_that_inherits_while_it_runs_elsewhere_is_not_woken)
{
	const struct reading *reading;

	start_both();
	inherit(&low);
	fake_at(1, 10);
	disinherit(&low);
	run(&peer, 11);
	reading = finish();

	assert_int_equal(reading->readies.count, 3);
	assert_string_equal(story(reading, 1), "idle preempted low preempted peer");
}

RUN_TESTS(
	cmocka_unit_test(each_idle_task_is_idle_on_either_core),
	cmocka_unit_test(one_core_s_reason_is_not_the_other_s),
	cmocka_unit_test(
		a_task_sliced_suspended_or_deleted_from_another_core_leaves_for_that_reason),
	cmocka_unit_test(a_task_woken_on_one_core_runs_on_the_other_while_their_interrupts_overlap),
	cmocka_unit_test(a_holder_that_inherits_while_it_runs_elsewhere_is_not_woken))
