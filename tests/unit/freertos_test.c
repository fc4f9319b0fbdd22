/* The FreeRTOS hooks of tasks and interrupts on one core, in the orders of the real kernel. */
#define configNUMBER_OF_CORES 1

#include "replay.h"

#define CREATED 3 /* ready events from start() */
#define UART 21
#define TIMER 24

TEST(the_start_is_a_switch_from_idle_and_the_idle_task_is_thread_0)
{
	const struct reading *reading;

	start();
	delay_and_run(&idle[0], 100);
	reading = finish();

	assert_string_equal(story(reading, 0), "idle preempted high sleep idle");
	assert_int_equal(reading->switches.items[0].run_ns, 99);
	assert_int_equal(last_switch(reading)->next->id, 0);
	assert_int_equal(reading->readies.count, CREATED);
	assert_string_equal(words_of(TB_EV_THREAD_CREATE, 1), "1 1 3 ");
}

TEST(a_task_that_the_kernel_chooses_before_the_start_has_not_run)
{
	const struct reading *reading;

	create_tasks();
	pxCurrentTCB = &high;
	traceTASK_SUSPEND(&high);
	wait_and_run(&peer, 0);
	traceTASK_SUSPEND(&peer);
	wait_and_run(&low, 0);
	start_scheduler(&low);
	make_ready(&peer);
	run(&peer, 10);
	reading = finish();

	assert_string_equal(story(reading, 0), "idle preempted low yielded peer");
	assert_int_equal(last_switch(reading)->wait_state, TB_WAIT_SUSPENDED);
}

TEST(a_task_that_is_chosen_again_does_not_switch)
{
	start();
	run(&high, 10);
	tick(NULL, true, 20);
	run(&high, 21);
	delay_and_run(&low, 30);

	assert_string_equal(story(finish(), 0), "idle preempted high sleep low");
}

TEST(a_yield_is_told_from_a_time_slice_and_from_a_wake_up)
{
	start();
	delay_and_run(&low, 10);
	run(&peer, 20);
	tick(NULL, true, 30);
	run(&low, 31);
	tick(NULL, false, 40);
	run(&peer, 50);
	traceISR_EXIT_TO_SCHEDULER();
	run(&low, 60);
	make_ready(&high);
	run(&high, 70);

	assert_string_equal(story(finish(), 0),
			    "idle preempted high sleep low yielded peer preempted "
			    "low yielded peer preempted low preempted high");
}

TEST(without_preemption_a_task_yields_even_to_a_higher_one)
{
	start();
	mock_preemptive = false;
	delay_and_run(&low, 10);
	tick(&high, false, 20);
	run(&high, 30);
	set_priority(&high, 0);
	run(&low, 40);

	assert_string_equal(story(finish(), 0),
			    "idle preempted high sleep low yielded high yielded low");
}

/* `high` waits after `hooks`, and is woken. */
#define WAIT(hooks)                               \
	do {                                      \
		hooks;                            \
		wait_and_run(&low, fake.tsc + 1); \
		make_ready(&high);                \
		run(&high, fake.tsc + 1);         \
	} while (0)

TEST(each_wait_has_its_own_reason_with_no_delayed_list_hook)
{
	static const uint32_t reasons[] = { TB_WAIT_SLEEP,     TB_WAIT_EVENT,	TB_WAIT_SEND,
					    TB_WAIT_EVENT,     TB_WAIT_RECEIVE, TB_WAIT_SEMAPHORE,
					    TB_WAIT_LOCK,      TB_WAIT_EVENT,	TB_WAIT_RECEIVE,
					    TB_WAIT_SUSPENDED, TB_WAIT };
	struct mock_queue queue = { .uxQueueType = "", .uxItemSize = 4 };
	struct mock_queue semaphore = { .uxQueueType = "" };
	struct mock_queue mutex = { .uxQueueType = queueQUEUE_IS_MUTEX };
	const struct reading *reading;

	start();
	WAIT(traceTASK_DELAY_UNTIL(5));
	WAIT(traceTASK_NOTIFY_TAKE_BLOCK(0));
	WAIT(traceBLOCKING_ON_QUEUE_SEND(&queue));
	WAIT(traceEVENT_GROUP_WAIT_BITS_BLOCK(&queue, 1));
	WAIT(traceBLOCKING_ON_QUEUE_PEEK(&queue));
	WAIT(traceBLOCKING_ON_QUEUE_RECEIVE(&semaphore));
	WAIT(traceBLOCKING_ON_QUEUE_RECEIVE(&mutex));
	WAIT(traceBLOCKING_ON_STREAM_BUFFER_RECEIVE(&queue); traceTASK_NOTIFY_WAIT_BLOCK(0));
	WAIT(vTaskPlaceOnEventListRestricted());
	WAIT(traceTASK_SUSPEND(&high));
	WAIT((void)0);
	reading = finish();

	assert_int_equal(reading->switches.count, 1 + 2 * COUNT_OF(reasons));
	for (size_t i = 0; i < COUNT_OF(reasons); i++)
		assert_int_equal(reading->switches.items[1 + 2 * i].prev_state, reasons[i]);
}

TEST(a_task_woken_before_it_could_leave_has_not_waited)
{
	start();
	delay_and_run(&low, 10);
	traceTASK_DELAY();
	low.xStateListItem = &waiting;
	make_ready(&low);
	tick(&high, true, 20);
	run(&high, 21);

	assert_string_equal(story(finish(), 0), "idle preempted high sleep low preempted high");
}

TEST(a_task_that_deletes_itself_runs_until_its_last_switch)
{
	const struct reading *reading;

	start();
	fake.tsc = 10;
	traceTASK_DELETE(&high);
	wait_and_run(&low, 25);
	traceTASK_DELETE(&peer);
	create(&high, "second", 3);
	run(&high, 40);
	reading = finish();

	assert_string_equal(story(reading, 0), "idle preempted high exited low preempted second");
	assert_int_equal(reading->switches.items[0].run_ns, 24);
	assert_ptr_not_equal(reading->switches.items[0].next, last_switch(reading)->next);
}

TEST(the_suspension_of_a_ready_task_is_not_latency)
{
	const struct tb_switch_data *row;

	start();
	fake.tsc = 10;
	traceTASK_SUSPEND(&low);
	fake.tsc = 1000;
	make_ready(&low);
	delay_and_run(&low, 1007);
	row = last_switch(finish());

	assert_int_equal(row->wait_state, TB_WAIT_SUSPENDED);
	assert_int_equal(row->wait_ns, 990);
	assert_int_equal(row->ready_ns, 7);
	assert_string_equal(row->readier_name, "high");
}

TEST(a_change_of_priority_is_no_wake_up_and_hides_none)
{
	const struct reading *reading;

	start();
	delay_and_run(&low, 10);
	set_priority(&peer, 0);
	set_priority(&low, 2);
	set_priority(&high, 4);
	tick(&high, true, 20);
	run(&high, 22);
	set_priority(&high, 4);
	delay_and_run(&low, 30);
	tick(&high, true, 40);
	reading = finish();

	assert_int_equal(reading->readies.count, CREATED + 2);
	assert_string_equal(words_of(TB_EV_THREAD_PRIORITY, 1), "0 2 4 ");
}

TEST(inheritance_shows_as_priorities_and_not_as_wake_ups)
{
	const struct reading *reading;

	start();
	inherit(&low);
	set_priority(&low, 2);
	delay_and_run(&low, 10);
	disinherit(&low);
	make_ready(&high);
	run(&high, 20);
	reading = finish();

	assert_string_equal(words_of(TB_EV_THREAD_PRIORITY, 1), "3 2 ");
	assert_int_equal(reading->switches.items[1].next_priority, 3);
	assert_int_equal(last_switch(reading)->prev_priority, 2);
	assert_int_equal(reading->readies.count, CREATED + 1);
}

TEST(a_holder_that_sleeps_through_an_inheritance_is_still_seen_to_wake)
{
	start();
	low.xStateListItem = &waiting;
	inherit(&low);
	make_ready(&low);
	low.xStateListItem = &waiting;
	disinherit(&low);
	make_ready(&low);

	assert_int_equal(finish()->readies.count, CREATED + 2);
}

static void wake_by_notification(void)
{
	notify_from_isr(&high, taskWAITING_NOTIFICATION);
}

static void wake_by_resuming(void)
{
	traceTASK_RESUME_FROM_ISR(&high);
}

static void wake_by_semaphore(void)
{
	struct mock_queue semaphore = { .uxQueueType = "", .xTasksWaitingToReceive = { &high } };
	traceQUEUE_SEND_FROM_ISR(&semaphore);
}

TEST(a_wake_up_under_a_suspended_scheduler_keeps_its_time_and_its_interrupt)
{
	void (*const wakes[])(void) = { wake_by_notification, wake_by_resuming, wake_by_semaphore };

	for (size_t i = 0; i < COUNT_OF(wakes); i++) {
		const struct tb_switch_data *row;

		start();
		delay_and_run(&low, 10);
		uxSchedulerSuspended = 1;
		mock_irq = TIMER;
		notify_from_isr(&high, 0);
		fake.tsc = 100;
		mock_irq = UART;
		wakes[i]();
		traceISR_EXIT();

		xTaskResumeAll(&high, NULL, 500);
		run(&high, 510);
		row = last_switch(finish());

		assert_int_equal(row->ready_ns, 410);
		assert_true(row->readied_in_irq);
		assert_int_equal(row->readier_irq, UART);
	}
}

TEST(an_exit_with_no_entry_does_not_end_the_handler_that_it_nests_in)
{
	const struct reading *reading;

	start();
	delay_and_run(&low, 10);
	enter_handler(TIMER, 100);
	notify_from_isr(&peer, 0);
	mock_irq = UART;
	wake_by_notification();
	traceISR_EXIT_TO_SCHEDULER();
	fake.tsc = 130;
	mock_irq = TIMER;
	traceISR_EXIT();
	traceISR_EXIT();
	run(&high, 140);
	reading = finish();

	assert_int_equal(reading->irqs.count, 2);
	assert_int_equal(reading->irqs.items[0].irq, UART);
	assert_int_equal(reading->irqs.items[0].depth, 1);
	assert_int_equal(reading->irqs.items[1].irq, TIMER);
	assert_int_equal(reading->irqs.items[1].total_ns, 30);
	assert_int_equal(last_switch(reading)->readier_irq, UART);
}

TEST(a_task_may_make_an_interrupt_s_call)
{
	const struct reading *reading;

	start();
	delay_and_run(&low, 10);
	wake_by_notification();
	run(&high, 20);
	reading = finish();

	assert_int_equal(reading->irqs.count, 0);
	assert_false(last_switch(reading)->readied_in_irq);
}

TEST(a_tick_with_no_interrupt_hooks_is_still_an_interrupt_that_preempts)
{
	const struct reading *reading;

	start();
	delay_and_run(&low, 10);
	mock_irq = SYSTICK;
	count_tick(NULL, true);
	run(&peer, 20);
	reading = finish();

	assert_int_equal(reading->irqs.count, 1);
	assert_int_equal(last_switch(reading)->prev_state, TB_PREEMPTED);
}

TEST(each_tick_counts_once_and_on_time_through_a_suspension_and_a_wrap)
{
	start();
	for (int i = 0; i < 4; i++)
		tick(NULL, false, fake.tsc + 1);
	uxSchedulerSuspended = 1;
	for (int i = 0; i < 5; i++)
		tick(NULL, false, fake.tsc + 1);
	assert_int_equal(tb_freertos_ticks, 9);

	/* As on a CPU that cannot tell a task from an interrupt. */
	mock_irq = SYSTICK;
	uxSchedulerSuspended = 0;
	for (int i = 0; i < 5; i++) {
		count_tick(NULL, false);
		assert_int_equal(tb_freertos_ticks, 9);
	}
	xPendedTicks = 0;
	tick(NULL, false, fake.tsc + 1);
	assert_int_equal(tb_freertos_ticks, 10);
	assert_int_equal(finish()->irqs.count, 10);

	for (int i = 0; i < 4; i++) {
		xTickCount += 20000;
		traceINCREASE_TICK_COUNT(20000);
	}
	assert_int_equal(tb_freertos_ticks, 80010);
}

TEST(a_task_of_the_application_s_that_is_named_idle_is_not_idle)
{
	static TCB_t namesake, monitor;

	create_tasks();
	create(&monitor, "IDLE_MONITOR", 0);
	create(&namesake, "IDLE", 0);
	start_scheduler(&monitor);
	run(&namesake, 10);
	run(&idle[0], 20);

	assert_string_equal(story(finish(), 0),
			    "idle preempted IDLE_MONITOR yielded IDLE yielded idle");
}

TEST(handlers_nested_sixteen_deep_are_each_their_own)
{
	const struct reading *reading;

	start();
	for (uint32_t depth = 0; depth < 16; depth++)
		enter_handler(16 + depth, 100 + depth);
	for (uint32_t depth = 16; depth--;) {
		fake.tsc++;
		mock_irq = 16 + depth;
		traceISR_EXIT();
	}
	reading = finish();

	assert_int_equal(reading->irqs.count, 16);
	assert_int_equal(reading->irqs.items[0].irq, 31);
	assert_int_equal(reading->irqs.items[15].total_ns, 31);
}

TEST(the_ticks_log_the_headroom_of_each_stack_but_a_deleted_task_s)
{
	start();
	low.stack[5] = peer.stack[7] = high.stack[9] = 0;
	traceTASK_DELETE(&peer);
	while (!*words_of(TB_EV_STACK_FREE, 1) && fake.tsc < 400)
		tick(NULL, false, fake.tsc + 1);
	tick(NULL, false, fake.tsc + 1);

	assert_int_equal(newest_of(TB_EV_STACK_FREE, &low).payload[1], TB_LEVEL(20, 128));
	assert_int_equal(newest_of(TB_EV_STACK_FREE, &high).payload[1], TB_LEVEL(36, 128));
	assert_int_equal(newest_of(TB_EV_STACK_FREE, &peer).kind, 0);
	assert_false(newest_of(TB_EV_STACK_FREE, &low).kind & TB_ENTRY_IN_IRQ);
}

RUN_TESTS(cmocka_unit_test(the_start_is_a_switch_from_idle_and_the_idle_task_is_thread_0),
	  cmocka_unit_test(a_task_that_the_kernel_chooses_before_the_start_has_not_run),
	  cmocka_unit_test(a_task_that_is_chosen_again_does_not_switch),
	  cmocka_unit_test(a_yield_is_told_from_a_time_slice_and_from_a_wake_up),
	  cmocka_unit_test(without_preemption_a_task_yields_even_to_a_higher_one),
	  cmocka_unit_test(each_wait_has_its_own_reason_with_no_delayed_list_hook),
	  cmocka_unit_test(a_task_woken_before_it_could_leave_has_not_waited),
	  cmocka_unit_test(a_task_that_deletes_itself_runs_until_its_last_switch),
	  cmocka_unit_test(the_suspension_of_a_ready_task_is_not_latency),
	  cmocka_unit_test(a_change_of_priority_is_no_wake_up_and_hides_none),
	  cmocka_unit_test(inheritance_shows_as_priorities_and_not_as_wake_ups),
	  cmocka_unit_test(a_holder_that_sleeps_through_an_inheritance_is_still_seen_to_wake),
	  cmocka_unit_test(a_wake_up_under_a_suspended_scheduler_keeps_its_time_and_its_interrupt),
	  cmocka_unit_test(an_exit_with_no_entry_does_not_end_the_handler_that_it_nests_in),
	  cmocka_unit_test(a_task_may_make_an_interrupt_s_call),
	  cmocka_unit_test(a_tick_with_no_interrupt_hooks_is_still_an_interrupt_that_preempts),
	  cmocka_unit_test(each_tick_counts_once_and_on_time_through_a_suspension_and_a_wrap),
	  cmocka_unit_test(a_task_of_the_application_s_that_is_named_idle_is_not_idle),
	  cmocka_unit_test(handlers_nested_sixteen_deep_are_each_their_own),
	  cmocka_unit_test(the_ticks_log_the_headroom_of_each_stack_but_a_deleted_task_s))
