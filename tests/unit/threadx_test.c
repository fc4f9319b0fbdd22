/* The ThreadX port's threads, interrupts, timers and masked sections, against a mock kernel. */
#include "replay.h"

#define SCHED (TB_CLASS_SCHED | TB_CLASS_IRQ)

void _tx_timer_interrupt(void);
void tb_threadx_low_power_enter_(void);
void tb_threadx_low_power_exit_(void);
UINT tb_threadx_interrupt_control_(UINT posture);
UINT tb_threadx_interrupt_disable_(void);
void tb_threadx_interrupt_restore_(UINT posture);

TEST(a_lower_number_is_urgent_even_in_a_buffer_started_without_saying_so)
{
	start();
	assert_true(tb_buffer()->flags & TB_HEADER_LOW_IS_URGENT);
}

TEST(each_switch_has_its_reason_and_no_thread_is_idle)
{
	TX_EVENT_FLAGS_GROUP group = { "flags" };
	ULONG found;

	start();
	HOOK(EVENT_FLAGS_CREATE, &group, 0, 0, 0);
	sleep_and_run(&low);
	_tx_thread_execute_ptr = &peer;
	HOOK(THREAD_RELINQUISH, NULL, 0, 0, 0);
	run(&peer);
	run(&low);
	set_state(&low, TX_SUSPENDED);
	run(&peer);
	_tx_event_flags_get(&group, 1, 0, &found, FOREVER);
	run(NULL);
	assert_string_equal(logged(SCHED | TB_CLASS_LOCK),
			    "high: switch high [2] sleep -> low [9]\n"
			    "low: switch low [9] yielded -> peer [9]\n"
			    "peer: switch peer [9] preempted -> low [9]\n"
			    "low: switch low [9] suspended -> peer [9]\n"
			    "peer: block flags (event)\n"
			    "peer: switch peer [9] event -> idle [32]\n");
}

TEST(a_thread_that_is_entered_again_or_yields_to_nobody_makes_no_switch)
{
	start();
	HOOK(THREAD_RELINQUISH, NULL, 0, 0, 0);
	run(&high);
	assert_string_equal(logged(SCHED), "");
}

TEST(the_cpu_is_idle_once_an_interrupt_takes_away_the_thread_that_was_next)
{
	start();
	set_state(&peer, TX_SUSPENDED);
	set_state(&high, TX_SLEEP);
	leave_for(&low);
	mark();
	enter_handler(20);
	set_state(&low, TX_SUSPENDED);
	_tx_thread_execute_ptr = NULL;
	exit_handler();
	assert_string_equal(logged(TB_CLASS_SCHED), "high: thread_suspend low\n"
						    "high: switch high [2] sleep -> idle [32]\n");
}

TEST(a_change_of_priority_is_no_wake_up_and_is_logged_once)
{
	start();
	HOOK(THREAD_PRIORITY_CHANGE, &low, 5, 0, 0);
	move_to_priority(&low, 5);
	peer.tx_thread_inherit_priority = 4;
	move_to_priority(&peer, 4);
	HOOK(THREAD_PRIORITY_CHANGE, &peer, 7, 0, 0);
	assert_string_equal(logged(SCHED), "high: thread_priority low now has priority 5\n"
					   "high: thread_priority peer now has priority 4\n");
}

TEST(a_thread_ends_once_and_begins_again_when_it_is_reset)
{
	start();
	set_state(&high, TX_COMPLETED);
	set_state(&high, TX_COMPLETED);
	run(&low);
	assert_string_equal(logged(SCHED), "high: thread_exit high\n"
					   "high: switch high [2] exited -> low [9]\n");

	HOOK(THREAD_RESET, &high, 0, 0, 0);
	mark();
	set_state(&high, TX_TERMINATED);
	assert_string_equal(logged(SCHED), "low: thread_exit high\n");
}

TEST(a_wake_up_is_the_interrupt_s_whether_or_not_its_handler_has_hooks)
{
	const struct reading *reading;

	start();
	sleep_and_run(&low);
	sleep_and_run(&peer);
	enter_handler(20);
	resume(&high, TX_SUCCESS);
	mock_irq = 21;
	resume(&low, TX_SUCCESS);
	mock_irq = 20;
	exit_handler();

	reading = read_trace(trace_path);
	assert_int_equal(reading->irqs.count, 2);
	assert_int_equal(reading->readies.count, 5);
	assert_int_equal(reading->readies.items[3].irq, 20);
	assert_int_equal(reading->readies.items[4].irq, 21);
}

TEST(each_tick_is_one_interrupt_whether_or_not_its_handler_has_hooks)
{
	start();
	mock_irq = SYSTICK;
	_tx_timer_interrupt();
	enter_handler(SYSTICK);
	_tx_timer_interrupt();
	exit_handler();
	assert_int_equal(read_trace(trace_path)->irqs.count, 2);
}

TEST(setting_the_time_is_no_tick)
{
	start();
	HOOK(TIME_SET, 5000, 0, 0, 0);
	_tx_timer_system_clock = 5000;
	assert_false(tb_threadx_count_ticks());
	_tx_timer_system_clock++;
	assert_true(tb_threadx_count_ticks());
}

TEST(ticks_log_the_headroom_of_a_stack)
{
	static uint32_t stack[64];

	start();
	memset(stack, 0xef, 40);
	low.tx_thread_stack_start = stack;
	low.tx_thread_stack_size = sizeof(stack);
	set_state(&low, TX_TERMINATED);
	HOOK(THREAD_RESET, &low, 0, 0, 0);
	trace_path = fake_start(fake_config(1, 512));
	tb_thread_name(&low, "low");
	mark();
	mock_irq = SYSTICK;
	for (int i = 0; i < 200; i++) {
		fake.tsc += 1000;
		_tx_timer_interrupt();
	}
	assert_non_null(strstr(logged(TB_CLASS_MEMORY), "low has 40 of 256 bytes free"));
}

static ULONG callback_input;

static void on_timer(ULONG input)
{
	callback_input = input;
}

TEST(a_callback_is_a_span_even_if_its_timer_is_deleted_and_gone)
{
	TX_TIMER timer = { { on_timer } };
	void (*called)(ULONG input);

	start();
	tb_name_function(on_timer, "on_timer");
	HOOK(TIMER_CREATE, &timer, 0, 0, 0);
	called = timer.tx_timer_internal.tx_timer_internal_timeout_function;
	_tx_timer_expired_timer_ptr = &timer.tx_timer_internal;
	called(7);
	assert_int_equal(callback_input, 7);

	HOOK(TIMER_DELETE, &timer, 0, 0, 0);
	memset(&timer, 0, sizeof(timer));
	called(8);
	_tx_timer_expired_timer_ptr = NULL;
	assert_int_equal(callback_input, 8);
	assert_string_equal(logged(TB_CLASS_SPAN), "high: span_begin on_timer\n"
						   "high: span_end on_timer\n"
						   "high: span_begin on_timer\n"
						   "high: span_end on_timer\n");
}

TEST(low_power_sleep_is_a_span_of_idle)
{
	start();
	sleep_and_run(NULL);
	tb_threadx_low_power_enter_();
	tb_threadx_low_power_exit_();
	assert_string_equal(logged(TB_CLASS_SPAN), "idle: span_begin low-power sleep\n"
						   "idle: span_end low-power sleep\n");
}

TEST(a_masked_section_lasts_from_the_outermost_disable_to_its_restore)
{
	UINT outer, inner;
	struct tb_entry entry;

	start();
	outer = tb_threadx_interrupt_control_(TX_INT_DISABLE);
	fake.tsc += 200000;
	inner = tb_threadx_interrupt_disable_();
	fake.tsc += 300000;
	tb_threadx_interrupt_restore_(inner);
	assert_int_equal(mock_posture, TX_INT_DISABLE);
	fake.tsc += 400000;
	tb_threadx_interrupt_control_(outer);
	assert_int_equal(mock_posture, TX_INT_ENABLE);
	fake.tsc += 500000;
	tb_threadx_interrupt_control_(TX_INT_ENABLE);

	assert_int_equal(tb_read(0, account.first, &entry), 0);
	assert_int_equal(TB_KIND_TYPE(entry.kind), TB_EV_MASKED);
	assert_int_equal(entry.payload[1], 900000);
	assert_int_equal(tb_read(0, account.first + 1, &entry), TB_ERR_NO_ENTRY);
}

RUN_TESTS(cmocka_unit_test(a_lower_number_is_urgent_even_in_a_buffer_started_without_saying_so),
	  cmocka_unit_test(each_switch_has_its_reason_and_no_thread_is_idle),
	  cmocka_unit_test(a_thread_that_is_entered_again_or_yields_to_nobody_makes_no_switch),
	  cmocka_unit_test(the_cpu_is_idle_once_an_interrupt_takes_away_the_thread_that_was_next),
	  cmocka_unit_test(a_change_of_priority_is_no_wake_up_and_is_logged_once),
	  cmocka_unit_test(a_thread_ends_once_and_begins_again_when_it_is_reset),
	  cmocka_unit_test(a_wake_up_is_the_interrupt_s_whether_or_not_its_handler_has_hooks),
	  cmocka_unit_test(each_tick_is_one_interrupt_whether_or_not_its_handler_has_hooks),
	  cmocka_unit_test(setting_the_time_is_no_tick),
	  cmocka_unit_test(ticks_log_the_headroom_of_a_stack),
	  cmocka_unit_test(a_callback_is_a_span_even_if_its_timer_is_deleted_and_gone),
	  cmocka_unit_test(low_power_sleep_is_a_span_of_idle),
	  cmocka_unit_test(a_masked_section_lasts_from_the_outermost_disable_to_its_restore))
