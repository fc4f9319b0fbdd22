/* What a profile makes of switches, interrupts and threads that move or end. */
#include "profile_fixture.h"

static uint32_t reading;

static int64_t read_counter(uintptr_t argument __attribute__((unused)))
{
	return reading;
}

TEST(preemption_is_in_the_elapsed_time_and_not_in_the_cpu_time_or_the_counters)
{
	static const struct tb_counter counter = { "things", read_counter, NULL, 0 };

	start(1, 64);
	tb_set_counter(0, &counter);
	reading = UINT32_MAX - 1;
	enter(1000000, A);
	reading += 5;
	switch_to(1400000, WORKER, OTHER);
	reading += 1000;
	switch_to(10400000, OTHER, WORKER);
	reading += 2;
	leave(11000000, A);
	process(0);

	assert_int_equal(total("a").total_ns, 10000000);
	assert_int_equal(total("a").cpu_ns, 1000000);
	assert_int_equal(total("a").pmc[0], 7);
	assert_int_equal(total("a").pmc[1], TB_UNKNOWN);
}

TEST(a_call_follows_its_thread_to_another_cpu)
{
	start(2, 64);
	enter(100, A);
	switch_to(130, WORKER, 0);
	fake_at(1, 0);
	switch_to(500, 0, WORKER);
	leave(520, A);
	process(0);

	assert_times("a", 1, 420, 420);
	assert_int_equal(total("a").cpu_ns, 50);
}

TEST(a_switch_that_is_not_hooked_leaves_the_cpu_time_unknown)
{
	start(1, 64);
	enter(100, A);
	switch_to(130, WORKER, OTHER);
	tb_set_context(WORKER);
	leave(520, A);
	process(0);

	assert_int_equal(total("a").total_ns, 420);
	assert_int_equal(total("a").cpu_ns, TB_UNKNOWN);
}

static void interrupted_call(void)
{
	switch_to(50, 0, WORKER);
	enter(100, A);
	at(110);
	tb_irq_enter(5);
	enter(120, ISR);
	leave(150, ISR);
	at(160);
	tb_irq_exit(5);
	leave(200, A);
	process(0);
}

TEST(an_interrupt_has_its_own_stack)
{
	start(1, 64);
	interrupted_call();

	assert_times("a", 1, 100, 100);
	assert_int_equal(total("a").cpu_ns, 50);
	assert_int_equal(total("isr").cpu_ns, 30);
	assert_int_equal(calls_from(NULL, "isr"), 1);
}

TEST(with_its_class_off_an_interrupt_shows_by_its_calls)
{
	start(1, 64);
	tb_disable(TB_CLASS_IRQ);
	interrupted_call();

	assert_int_equal(total("a").cpu_ns, 70);
	assert_int_equal(calls_from(NULL, "isr"), 1);
}

TEST(loss_on_one_cpu_spares_a_thread_that_stayed_on_another)
{
	start(2, 8);
	enter(100, A);
	leave(150, A);
	enter(160, A);
	leave(5000, A);
	fake_at(1, 0);
	tb_set_context(OTHER);
	for (uint64_t i = 1; i <= 20; i++) {
		at(100 * i);
		tb_event(1);
	}
	process(0);

	assert_times("a", 2, 4890, 4890);
	assert_int_equal(total("a").incomplete, 0);
}

TEST(a_reused_thread_id_starts_a_new_stack)
{
	start(1, 64);
	tb_thread_create(WORKER, "net", 0);
	enter(100, A);
	tb_thread_exit(WORKER);
	at(200);
	tb_switch(WORKER, 0, TB_EXITED, 0, 0);
	tb_thread_create(WORKER, "usb", 0);
	switch_to(300, 0, WORKER);
	enter(400, A);
	leave(450, A);
	process(TB_PROFILE_BY_THREAD);

	assert_int_equal(count, 2);
	assert_string_equal(tb_profile_thread(profile, 0)->name, "net");
	assert_int_equal(tb_profile_time(profile, 0, TB_FRAME_TOTAL), 100);
	assert_string_equal(tb_profile_thread(profile, 1)->name, "usb");
	assert_int_equal(tb_profile_time(profile, 1, TB_FRAME_TOTAL), 50);
}

TEST(with_switches_masked_the_cpu_time_is_unknown)
{
	start(1, 64);
	switch_to(50, 0, WORKER);
	tb_disable(TB_CLASS_SCHED);
	enter(100, A);
	switch_to(130, WORKER, OTHER);
	switch_to(180, OTHER, WORKER);
	leave(200, A);
	process(0);

	assert_int_equal(total("a").total_ns, 100);
	assert_int_equal(total("a").cpu_ns, TB_UNKNOWN);
}

RUN_TESTS(
	cmocka_unit_test(preemption_is_in_the_elapsed_time_and_not_in_the_cpu_time_or_the_counters),
	cmocka_unit_test(a_call_follows_its_thread_to_another_cpu),
	cmocka_unit_test(a_switch_that_is_not_hooked_leaves_the_cpu_time_unknown),
	cmocka_unit_test(an_interrupt_has_its_own_stack),
	cmocka_unit_test(with_its_class_off_an_interrupt_shows_by_its_calls),
	cmocka_unit_test(loss_on_one_cpu_spares_a_thread_that_stayed_on_another),
	cmocka_unit_test(a_reused_thread_id_starts_a_new_stack),
	cmocka_unit_test(with_switches_masked_the_cpu_time_is_unknown))
