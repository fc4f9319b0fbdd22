/* How a profile pairs entries with exits: recursion, tail calls, longjmp and loss. */
#include "profile_fixture.h"

TEST(recursion_counts_every_call_and_its_time_once)
{
	start(1, 64);
	enter(100, A);
	enter(110, A);
	enter(130, B);
	leave(170, B);
	leave(180, A);
	leave(200, A);
	process(0);

	assert_times("a", 2, 100, 60);
	assert_times("b", 1, 40, 40);
	assert_int_equal(total("a").total_ticks, 100);
	assert_int_equal(total("a").self_ticks, 60);
	assert_int_equal(total("a").min_ns, 70);
	assert_int_equal(total("a").max_ns, 100);
	assert_int_equal(calls_from("a", "a"), 1);
	assert_int_equal(calls_from(NULL, "a"), 1);
}

TEST(an_outer_exit_closes_and_flags_the_calls_inside)
{
	start(1, 64);
	enter(100, A);
	enter(110, B);
	enter(130, C);
	leave(200, A);
	process(0);

	assert_times("a", 1, 100, 10);
	assert_times("b", 1, 90, 20);
	assert_int_equal(total("a").incomplete, 0);
	assert_int_equal(total("b").incomplete, 1);
	assert_int_equal(total("c").incomplete, 1);
	assert_int_equal(total("c").max_ns, TB_UNKNOWN);
}

TEST(a_tail_exit_and_an_entry_with_arguments_pair_up)
{
	start(1, 64);
	at(100);
	tb_function_enter_args(A, 1, 2, 3);
	at(150);
	tb_function_tail_exit(A);
	enter(150, B);
	leave(170, B);
	process(0);

	assert_times("a", 1, 50, 50);
	assert_int_equal(total("a").incomplete, 0);
	assert_int_equal(calls_from(NULL, "b"), 1);
}

TEST(a_longjmp_through_a_recursion_returns_from_the_right_level)
{
	start(1, 64);
	marked(100, TB_EV_FUNCTION_ENTER, A, 9000, 1);
	marked(110, TB_EV_FUNCTION_ENTER, A, 8900, 2);
	marked(120, TB_EV_FUNCTION_ENTER, A, 8800, 2);
	marked(200, TB_EV_FUNCTION_EXIT, A, 0, 1);
	process(0);

	assert_int_equal(total("a").incomplete, 2);
	assert_int_equal(total("a").max_ns, 100);
}

TEST(a_call_after_a_longjmp_belongs_to_the_function_that_was_jumped_to)
{
	start(1, 64);
	marked(100, TB_EV_FUNCTION_ENTER, A, 9000, 1);
	marked(110, TB_EV_FUNCTION_ENTER, B, 8900, 2);
	marked(120, TB_EV_FUNCTION_ENTER, B, 8800, 3);
	marked(150, TB_EV_FUNCTION_ENTER, C, 8900, 4);
	process(0);

	assert_int_equal(calls_from("a", "c"), 1);
	assert_int_equal(total("b").total_ns, 40);
}

/* A is a trap handler, which ends in B, which never returns. Tracing begins inside A. */
TEST(a_path_that_never_returns_does_not_nest_when_tracing_began_inside_it)
{
	start(1, 64);
	marked(100, TB_EV_FUNCTION_ENTER, B, 8968, 1);
	for (uint32_t trap = 1; trap <= 10; trap++) {
		marked(1000 * trap, TB_EV_FUNCTION_ENTER, A, 9000, 50 + trap % 2);
		marked(1000 * trap + 100, TB_EV_FUNCTION_ENTER, B, 8968, 1);
	}
	process(0);

	assert_int_equal(calls_from(NULL, "a"), 10);
	assert_int_equal(calls_from("a", "b"), 10);
	assert_int_equal(total("a").self_ns, 10 * 100);
}

TEST(nor_does_one_that_begins_far_above_the_first_call)
{
	start(1, 64);
	marked(100, TB_EV_FUNCTION_ENTER, C, 5000, 2);
	for (uint32_t trap = 1; trap <= 10; trap++) {
		marked(1000 * trap, TB_EV_FUNCTION_ENTER, A, 9000, 50);
		marked(1000 * trap + 100, TB_EV_FUNCTION_ENTER, B, 8000, 1);
	}
	process(0);

	assert_int_equal(calls_from("b", "a"), 0);
	assert_int_equal(calls_from("a", "b"), 10);
}

/* Far from all code, as the user's address that a trap handler finds in its link register. */
#define STRANGE_SITE 0x80000000u

/* A new thread goes from C through B to user mode. Its first trap's frame is larger than theirs. */
TEST(a_trap_is_not_called_by_the_path_that_left_for_user_mode)
{
	start(1, 64);
	switch_to(50, 0, WORKER);
	for (uint32_t trap = 1; trap <= 2; trap++) {
		marked(1000 * trap, TB_EV_FUNCTION_ENTER, A, 8920, STRANGE_SITE + trap);
		marked(1000 * trap + 100, TB_EV_FUNCTION_ENTER, B, 8888, 1);
	}
	switch_to(2200, WORKER, OTHER);
	marked(3000, TB_EV_FUNCTION_ENTER, C, 4984, 2);
	marked(3100, TB_EV_FUNCTION_ENTER, B, 4952, 3);
	marked(4000, TB_EV_FUNCTION_ENTER, A, 4920, STRANGE_SITE);
	marked(9000, TB_EV_FUNCTION_EXIT, A, 0, STRANGE_SITE);
	process(0);

	assert_int_equal(calls_from(NULL, "a"), 3);
	assert_int_equal(total("c").total_ns, 1000);
}

/* A handles each trap, and then B calls C and leaves. The trace ends in user mode. */
TEST(with_system_calls_the_path_that_left_for_user_mode_ends_at_its_last_call)
{
	start(1, 64);
	switch_to(50, 0, WORKER);
	for (uint32_t ns = 1000; ns <= 3000; ns += 1000) {
		marked(ns, TB_EV_FUNCTION_ENTER, A, 9000, 50);
		tb_syscall_enter(1);
		at(ns + 50);
		tb_syscall_exit(0);
		marked(ns + 100, TB_EV_FUNCTION_ENTER, B, 8968, 1);
		marked(ns + 120, TB_EV_FUNCTION_ENTER, C, 8936, 2);
		marked(ns + 130, TB_EV_FUNCTION_EXIT, C, 0, 2);
		at(ns + 500);
		tb_irq_enter(1);
		at(ns + 510);
		tb_irq_exit(1);
	}
	process(0);

	assert_times("a", 3, 3 * 130, 3 * 100);
	assert_times("b", 3, 3 * 30, 3 * 20);
}

TEST(a_callback_is_called_by_a_function_that_was_skipped_once_and_has_returned)
{
	start(1, 64);
	marked(100, TB_EV_FUNCTION_ENTER, B, 9000, 1);
	marked(200, TB_EV_FUNCTION_ENTER, B, 9000, 2);
	marked(300, TB_EV_FUNCTION_EXIT, B, 0, 2);
	marked(400, TB_EV_FUNCTION_ENTER, B, 9000, 3);
	marked(500, TB_EV_FUNCTION_ENTER, A, 8920, STRANGE_SITE);
	process(0);

	assert_int_equal(calls_from("b", "a"), 1);
}

TEST(a_call_that_never_returned_is_the_longest_once_it_has_outlasted_the_others)
{
	start(1, 64);
	switch_to(50, 0, WORKER);
	enter(100, A);
	leave(130, A);
	enter(200, B);
	leave(20200, B);
	enter(30000, A);
	enter(31000, B);
	switch_to(32000, WORKER, OTHER);
	enter(33000, C);
	fake_at(0, 40000);
	tb_irq_enter(1);
	process(0);

	assert_times("a", 2, 30 + 10000, 30 + 1000);
	assert_int_equal(total("a").cpu_ns, 30 + 2000);
	assert_int_equal(total("a").median_ns, 30);
	assert_int_equal(total("a").max_ns, 10000);
	assert_true(total("a").max_unfinished);
	assert_int_equal(total("b").max_ns, 20000);
	assert_false(total("b").max_unfinished);
	assert_times("c", 1, 7000, 7000);
}

TEST(inlining_and_another_stack_are_not_taken_for_a_longjmp)
{
	start(1, 64);
	marked(100, TB_EV_FUNCTION_ENTER, A, 9000, 1);
	at(110);
	tb_put_values_(TB_EV_FUNCTION_ENTER, B, TB_CALL_MARK(9000, site_at(1)));
	marked(120, TB_EV_FUNCTION_ENTER, ISR, 70000, 2);
	process(0);

	assert_int_equal(calls_from("a", "b"), 1);
	assert_int_equal(calls_from("b", "isr"), 1);
}

TEST(an_exit_whose_entry_was_overwritten_is_skipped_and_counted)
{
	bool warned = false;

	start(1, 8);
	enter(10, A);
	for (uint64_t i = 1; i <= 10; i++) {
		enter(100 * i, B);
		leave(100 * i + 30, B);
	}
	leave(2000, A);
	process(0);

	assert_int_equal(count, 1);
	assert_times("b", 3, 90, 90);
	for (size_t i = 0; tb_trace_warning(trace, i); i++)
		warned |=
			strstr(tb_trace_warning(trace, i), "for want of their entries: 2") != NULL;
	assert_true(warned);
}

TEST(no_call_is_made_up_across_lost_entries)
{
	start(1, 64);
	enter(100, A);
	leave(110, A);
	enter(200, A);
	leave(210, A);
	enter(900, A);
	leave(910, A);
	fake_slot(0, 3)->seal ^= 1;
	fake_slot(0, 4)->seal ^= 1;
	process(0);

	assert_times("a", 2, 10, 10);
	assert_int_equal(total("a").incomplete, 1);
	assert_int_equal(total("a").max_ns, 10);
}

static void random_event(uint64_t *seed, uint64_t *entries)
{
	uintptr_t function = A + random_below(seed, 3);
	uint64_t choice = random_below(seed, 12);
	uint32_t place = (uint32_t)random_below(seed, 4);

	fake_at((unsigned int)random_below(seed, 2), fake.tsc + random_below(seed, 50));
	*entries += choice < 4;
	if (choice < 8)
		marked(fake.tsc, choice < 4 ? TB_EV_FUNCTION_ENTER : TB_EV_FUNCTION_EXIT, function,
		       place * 16, place);
	else if (choice == 8)
		tb_switch(random_below(seed, 4), 0, random_below(seed, 3), place, 0);
	else if (choice == 9)
		tb_irq_enter(place);
	else if (choice == 10)
		tb_irq_exit(place);
	else
		tb_set_context(place);
}

TEST(whatever_the_order_of_events_each_entry_is_one_call_and_times_add_up)
{
	uint64_t seed = 7;

	for (int round = 0; round < 100; round++) {
		uint64_t entries = 0, calls = 0, self = 0, longest = 0;

		start(2, 512);
		for (int i = 0; i < 300; i++)
			random_event(&seed, &entries);
		process(0);

		for (uint32_t id = 0; id < count; id++) {
			const struct tb_profile_figures *f =
				tb_profile_figures(profile, id, TB_FRAME_TOTAL);

			assert_true(f->self_ns <= f->total_ns);
			assert_true(f->cpu_ns == TB_UNKNOWN || f->cpu_ns <= f->total_ns);
			calls += f->calls;
			self += f->self_ns;
			longest = f->total_ns > longest ? f->total_ns : longest;
		}
		assert_int_equal(calls, entries);
		assert_true(longest <= self);
	}
}

RUN_TESTS(
	cmocka_unit_test(recursion_counts_every_call_and_its_time_once),
	cmocka_unit_test(an_outer_exit_closes_and_flags_the_calls_inside),
	cmocka_unit_test(a_tail_exit_and_an_entry_with_arguments_pair_up),
	cmocka_unit_test(a_longjmp_through_a_recursion_returns_from_the_right_level),
	cmocka_unit_test(a_call_after_a_longjmp_belongs_to_the_function_that_was_jumped_to),
	cmocka_unit_test(a_path_that_never_returns_does_not_nest_when_tracing_began_inside_it),
	cmocka_unit_test(a_trap_is_not_called_by_the_path_that_left_for_user_mode),
	cmocka_unit_test(with_system_calls_the_path_that_left_for_user_mode_ends_at_its_last_call),
	cmocka_unit_test(a_callback_is_called_by_a_function_that_was_skipped_once_and_has_returned),
	cmocka_unit_test(nor_does_one_that_begins_far_above_the_first_call),
	cmocka_unit_test(
		a_call_that_never_returned_is_the_longest_once_it_has_outlasted_the_others),
	cmocka_unit_test(inlining_and_another_stack_are_not_taken_for_a_longjmp),
	cmocka_unit_test(an_exit_whose_entry_was_overwritten_is_skipped_and_counted),
	cmocka_unit_test(no_call_is_made_up_across_lost_entries),
	cmocka_unit_test(whatever_the_order_of_events_each_entry_is_one_call_and_times_add_up))
