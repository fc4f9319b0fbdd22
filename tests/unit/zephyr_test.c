/* The Zephyr hooks of threads, interrupts, callbacks and faults on one core. */
#define TB_ZEPHYR_MASKS_
#define TB_ZEPHYR_IN_TIMER_
#define TB_ZEPHYR_IN_WORK_

#include <stdlib.h>

#include "replay.h"

#define UART 21
#define CREATED 3 /* ready events from start() */

extern int (*const mock_init_watch_sleep)(void);
extern int (*const mock_init_open_stream)(void);
extern void (*const mock_thread_tbuf_stream)(void *, void *, void *);

static struct k_thread *const idle = &z_idle_threads[0];

TEST(idle_is_thread_0_and_a_thread_that_is_chosen_again_does_not_switch)
{
	const struct reading *reading;

	start();
	run(0, &high, 10);
	run(_THREAD_SLEEPING, idle, 100);
	reading = finish();

	assert_string_equal(switches_of(reading), "idle preempted high, high sleep idle");
	assert_int_equal(reading->switches.items[0].run_ns, 99);
	assert_int_equal(reading->switches.items[0].next_priority, -2);
	assert_int_equal(reading->switches.items[1].next->id, 0);
	assert_int_equal(count_of(TB_EV_THREAD_CREATE), CREATED);
}

TEST(a_wait_has_the_reason_of_its_hook_and_the_next_one_does_not)
{
	struct k_sem sem = { 0, 1 };

	start();
	sys_port_trace_k_sem_take_blocking(&sem, K_FOREVER);
	run(_THREAD_PENDING, &low, 10);
	run(_THREAD_PENDING, &peer, 20);
	run(_THREAD_SUSPENDED, idle, 30);

	assert_string_equal(switches_of(finish()), "idle preempted high, high semaphore low, "
						   "low event peer, peer suspended idle");
}

TEST(a_get_that_does_not_wait_names_no_object)
{
	int fifo;

	start();
	sys_port_trace_k_queue_get_blocking(&fifo, K_NO_WAIT);
	sys_port_trace_k_stack_pop_blocking(&fifo, K_NO_WAIT);
	assert_int_equal(count_of(TB_EV_BLOCK), 0);

	sys_port_trace_k_queue_get_blocking(&fifo, K_FOREVER);
	assert_entry(newest(0), TB_KIND(TB_EV_BLOCK, TB_WAIT_RECEIVE), (uintptr_t)&fifo, 0);
}

TEST(a_yield_is_told_from_a_time_slice_and_from_a_yield_that_found_nobody)
{
	start();
	run(_THREAD_SLEEPING, &low, 10);
	sys_port_trace_k_thread_yield();
	run(0, &peer, 20);

	enter_handler(SYSTICK, 30);
	sys_port_trace_k_thread_yield();
	leave_handler();
	run(0, &low, 31);

	sys_port_trace_k_thread_yield();
	make_ready(&high);
	run(0, &high, 40);

	assert_string_equal(switches_of(finish()),
			    "idle preempted high, high sleep low, low yielded peer, "
			    "peer preempted low, low preempted high");
}

TEST(a_wake_up_is_credited_to_the_innermost_interrupt)
{
	const struct reading *reading;

	start();
	run(_THREAD_SLEEPING, &low, 10);
	enter_handler(SYSTICK, 20);
	enter_handler(UART, 22);
	make_ready(&high);
	fake.tsc = 25;
	leave_handler();
	mock_irq = SYSTICK;
	fake.tsc = 30;
	leave_handler();
	run(0, &high, 31);
	reading = finish();

	assert_int_equal(reading->switches.items[2].readier_irq, UART);
	assert_int_equal(reading->switches.items[2].ready_ns, 9);
	assert_int_equal(reading->irqs.items[1].self_ns, 7);
}

TEST(an_exception_in_a_handler_does_not_hide_its_exit)
{
	start();
	enter_handler(UART, 10);
	mock_irq = 2;
	leave_handler();

	assert_int_equal(newest(0).payload[0], UART);
	assert_true(finish()->irqs.items[0].has_exit);
}

TEST(a_thread_is_named_after_its_creation_and_leaves_as_exited_whatever_its_memory_holds)
{
	struct k_thread child;

	start();
	create(&child, "", 1);
	child.name = "child";
	sys_port_trace_k_thread_name_set(&child, 0);
	make_ready(&child);
	run(_THREAD_SLEEPING, &child, 10);
	sys_port_trace_k_thread_sched_abort(&child);
	memset(&child, 0x55, sizeof(child));
	switch_in(&low);

	assert_int_equal(finish()->switches.items[2].prev_priority, 1);
	assert_string_equal(switches_of(finish()),
			    "idle preempted high, high sleep child, child exited low");
}

TEST(the_time_that_a_ready_thread_is_suspended_is_not_ready_time)
{
	start();
	low.base.thread_state = _THREAD_SUSPENDED;
	sys_port_trace_k_thread_suspend_exit(&low);
	sys_port_trace_k_thread_suspend_exit(&peer); /* resumed before the hook */
	fake.tsc = 50;
	make_ready(&low);
	run(_THREAD_SLEEPING, &low, 60);

	assert_int_equal(count_of(TB_EV_THREAD_SUSPEND), 1);
	assert_int_equal(finish()->switches.items[1].ready_ns, 10);
}

TEST(a_stack_is_read_from_above_its_sentinel)
{
	uint32_t stack[64];
	uint64_t level = 0;

	start();
	memset(stack, 0xaa, sizeof(stack));
	stack[0] = 0xf0f0f0f0;
	stack[11] = 0;
	sys_port_trace_k_thread_sched_abort(&low);
	low.stack_info.start = (uintptr_t)stack;
	low.stack_info.size = sizeof(stack);
	sys_port_trace_k_thread_create(&low);

	while (head_of(0) < 900) {
		enter_handler(SYSTICK, 10);
		leave_handler();
	}
	sys_port_trace_k_thread_sched_abort(&low);

	for (uint32_t number = 0; number < head_of(0); number++)
		if (entry_at(0, number).kind == TB_EV_STACK_FREE &&
		    entry_at(0, number).payload[0] == (uintptr_t)&low)
			level = entry_at(0, number).payload[1];
	assert_int_equal(level, TB_LEVEL(40, 252));
}

static void on_timer(struct k_timer *timer)
{
	assert_entry(newest(0), TB_EV_FUNCTION_SPAN_BEGIN, (uintptr_t)on_timer, 0);
	timer->expiry_fn = NULL;
}

static void on_work(struct k_work *work)
{
	(void)work;
	assert_entry(newest(0), TB_EV_FUNCTION_SPAN_BEGIN, (uintptr_t)on_work, 0);
}

TEST(a_callback_is_a_span_of_its_function_even_if_it_changes_its_timer)
{
	void (*handler)(struct k_work *) = on_work;
	struct k_timer timer = { on_timer };

	start();
	timer.expiry_fn(&timer);
	assert_null(timer.expiry_fn);
	assert_entry(newest(0), TB_EV_FUNCTION_SPAN_END, (uintptr_t)on_timer, 0);

	handler(NULL);
	assert_entry(newest(0), TB_EV_FUNCTION_SPAN_END, (uintptr_t)on_work, 0);
}

TEST(nested_locks_are_one_masked_section)
{
	struct k_spinlock lock;
	k_spinlock_key_t inner;
	unsigned int outer;

	start();
	outer = irq_lock();
	inner = k_spin_lock(&lock);
	fake.tsc += 3000000;
	k_spin_unlock(&lock, inner);
	fake.tsc += 4000000;
	irq_unlock(outer);

	assert_int_equal(masked, 0);
	assert_int_equal(count_of(TB_EV_MASKED), 1);
	assert_int_equal(newest(0).payload[1], 7000000);
}

TEST(a_sleep_ends_before_the_interrupt_that_ends_it)
{
	start();
	mock_init_watch_sleep();
	run(_THREAD_SLEEPING, idle, 10);
	pm_listener->state_entry(PM_STATE_SUSPEND_TO_IDLE);
	enter_handler(SYSTICK, 500);
	assert_int_equal(entry_at(0, head_of(0) - 2).kind, TB_EV_SPAN_END);
	pm_listener->state_exit(PM_STATE_SUSPEND_TO_IDLE);
	leave_handler();

	assert_int_equal(count_of(TB_EV_SPAN_BEGIN), 1);
	assert_int_equal(count_of(TB_EV_SPAN_END), 1);
}

TEST(interrupts_carry_a_narrow_clock_through_its_wraps_while_nothing_is_logged)
{
	uint64_t before;

	start();
	before = tb_zephyr_cycles_();
	tb_disable(TB_CLASS_ALL);
	for (int half = 0; half < 5; half++) {
		cycles += 1u << 31;
		enter_handler(SYSTICK, 10);
		leave_handler();
	}
	assert_int_equal(tb_zephyr_cycles_() - before, 5ull << 31);
}

/* How far the port's clock moves while Zephyr's and the counter do so. */
static uint64_t clock_step(uint32_t by_zephyr, uint32_t by_counter)
{
	uint64_t before = tb_zephyr_cycles_();

	cycles += by_zephyr;
	*mock_counter += by_counter;
	return tb_zephyr_cycles_() - before;
}

TEST(the_clock_gains_what_systick_missed_and_nothing_in_sleep_or_from_a_reset_counter)
{
	start();
	assert_int_equal(clock_step(500, 500), 500);
	assert_int_equal(clock_step(25000, 175000), 175000);
	assert_int_equal(clock_step(25000, 40), 25000);
	assert_int_equal(clock_step(300, 0 - *mock_counter), 300);
	assert_int_equal(clock_step(1000, 9000), 9000);
}

/* Runs the stream's thread until it sleeps, and returns whether that is for ever. */
static bool stream_has_ended(void)
{
	switch (setjmp(asleep)) {
	case 0:
		mock_thread_tbuf_stream(NULL, NULL, NULL);
		fail_msg("the thread returned");
		return true;
	case 1:
		return false;
	default:
		return true;
	}
}

TEST(a_fatal_error_freezes_the_trace_and_ends_its_stream_before_the_handler_runs)
{
	char path[] = "/tmp/tbuf-zephyr-XXXXXX";
	const struct reading *reading;

	uart_file = fdopen(mkstemp(path), "w");
	start();
	mock_init_open_stream();
	assert_false(stream_has_ended());
	assert_true(ftell(uart_file) > 0);

	run(_THREAD_SLEEPING, &low, 10);
	z_fatal_error(4, NULL);
	assert_true(frozen_in_handler);
	run(_THREAD_SLEEPING, &peer, 20);
	assert_true(stream_has_ended());
	fclose(uart_file);

	reading = read_trace(path);
	unlink(path);
	assert_string_equal(switches_of(reading), "idle preempted high, high sleep low");
	assert_int_equal(reading->entries.items[reading->entries.count - 1].kind,
			 TB_KIND(TB_EV_FREEZE, TB_FREEZE_FAULT));
}

RUN_TESTS(
	cmocka_unit_test(
		the_clock_gains_what_systick_missed_and_nothing_in_sleep_or_from_a_reset_counter),

	cmocka_unit_test(idle_is_thread_0_and_a_thread_that_is_chosen_again_does_not_switch),
	cmocka_unit_test(a_wait_has_the_reason_of_its_hook_and_the_next_one_does_not),
	cmocka_unit_test(a_get_that_does_not_wait_names_no_object),
	cmocka_unit_test(a_yield_is_told_from_a_time_slice_and_from_a_yield_that_found_nobody),
	cmocka_unit_test(a_wake_up_is_credited_to_the_innermost_interrupt),
	cmocka_unit_test(an_exception_in_a_handler_does_not_hide_its_exit),
	cmocka_unit_test(
		a_thread_is_named_after_its_creation_and_leaves_as_exited_whatever_its_memory_holds),
	cmocka_unit_test(the_time_that_a_ready_thread_is_suspended_is_not_ready_time),
	cmocka_unit_test(a_stack_is_read_from_above_its_sentinel),
	cmocka_unit_test(a_callback_is_a_span_of_its_function_even_if_it_changes_its_timer),
	cmocka_unit_test(nested_locks_are_one_masked_section),
	cmocka_unit_test(a_sleep_ends_before_the_interrupt_that_ends_it),
	cmocka_unit_test(interrupts_carry_a_narrow_clock_through_its_wraps_while_nothing_is_logged),
	cmocka_unit_test(
		a_fatal_error_freezes_the_trace_and_ends_its_stream_before_the_handler_runs))
