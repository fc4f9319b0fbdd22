/* Sections with interrupts masked: which are logged, and that no length is ever too long. */
#include "port/fake.h"
#include "port/written.h"

#define HZ 1000000000
#define US 1000ull
#define OUTER 0x100
#define INNER 0x200
#define MASKED(flags) TB_KIND(TB_EV_MASKED, flags)

static void start_with(struct tb_config config)
{
	fake_start(config);
	tb_masked_threshold(100);
	tb_set_context(1);
}

static void start(void)
{
	start_with(fake_config(2, 64));
}

static void section(uint64_t from, uint64_t until)
{
	fake.tsc = from;
	tb_masked_begin_at(OUTER);
	fake.tsc = until;
	tb_masked_end();
}

static void switch_at(uint64_t tsc, uintptr_t prev, uintptr_t next)
{
	fake.tsc = tsc;
	tb_switch(prev, 1, TB_YIELDED, next, 1);
}

/* It comes first, since the threshold outlives a buffer. */
TEST(by_default_only_a_section_of_over_100_us_is_logged)
{
	fake_start(fake_config(1, 64));
	section(0, 100 * US);
	assert_int_equal(head_of(0), 0);
	section(1000 * US, 1100 * US + 1);
	assert_entry(newest(0), MASKED(0), HZ, 100 * US + 1);
	assert_int_equal(newest(0).ip, OUTER);
}

TEST(a_lower_threshold_or_a_slower_clock_applies_at_once)
{
	start();
	section(0, 50 * US);
	tb_masked_threshold(10);
	section(100 * US, 150 * US);
	assert_entry(newest(0), MASKED(0), HZ, 50 * US);

	tb_clock_change(HZ / 10);
	section(200 * US, 202 * US);
	assert_entry(newest(0), MASKED(0), HZ / 10, 2 * US);
}

TEST(nested_sections_are_one_with_the_outer_ip)
{
	start();
	tb_masked_begin_at(OUTER);
	fake.tsc = 10 * US;
	tb_masked_begin_at(INNER);
	fake.tsc = 500 * US;
	tb_masked_end();
	assert_int_equal(head_of(0), 0);

	fake.tsc = 600 * US;
	tb_masked_end();
	fake.tsc = 900 * US;
	tb_masked_end();
	assert_int_equal(head_of(0), 1);
	assert_entry(newest(0), MASKED(0), HZ, 600 * US);
	assert_int_equal(newest(0).ip, OUTER);
}

TEST(each_cpu_has_its_own)
{
	start();
	tb_masked_begin();
	fake.cpu = 1;
	section(100 * US, 300 * US);
	fake_at(0, 700 * US);
	tb_masked_end();
	assert_entry(newest(1), MASKED(0), HZ, 200 * US);
	assert_entry(newest(0), MASKED(0), HZ, 700 * US);
}

TEST(a_wrap_of_the_tsc_inside_changes_nothing)
{
	struct tb_config config = fake_config(1, 64);

	config.tsc_bits = 32;
	start_with(config);
	section(0xffffffff, 9);
	assert_int_equal(head_of(0), 0);
	section(0xffffffff, 200 * US - 1);
	assert_entry(newest(0), MASKED(0), HZ, 200 * US);
}

TEST(a_tsc_that_may_have_gone_all_the_way_round_gives_an_at_least)
{
	struct tb_config config = fake_config(1, 64);

	config.tsc_bits = 24;
	start_with(config);
	section(0xffffff, 200 * US - 1);
	assert_entry(newest(0), MASKED(TB_MASKED_AT_LEAST), HZ, 200 * US);

	config.tsc_bits = 32;
	config.kclock_hz = 1000;
	start_with(config);
	tb_masked_begin();
	fake.tsc = 200 * US;
	fake.kclock = 4295;
	tb_masked_end();
	assert_entry(newest(0), MASKED(TB_MASKED_AT_LEAST), HZ, 200 * US);
}

TEST(a_step_back_of_the_tsc_is_no_section)
{
	start();
	section(500, 499);
	assert_int_equal(head_of(0), 0);
}

TEST(a_change_of_the_rate_inside_leaves_the_length_unknown)
{
	start();
	tb_masked_begin();
	tb_clock_change(HZ / 2);
	fake.tsc = 900 * US;
	tb_masked_end();
	assert_entry(newest(0), MASKED(TB_MASKED_UNKNOWN), HZ / 2, 0);
}

TEST(a_mask_that_the_next_thread_lifts_names_the_one_that_set_it)
{
	start();
	tb_ready(2);
	fake.tsc = 10 * US;
	tb_masked_begin_at(OUTER);
	switch_at(500 * US, 1, 2);
	fake.tsc = 510 * US;
	tb_masked_end();
	assert_entry(entry_at(0, 2), MASKED(TB_MASKED_AT_LEAST | TB_MASKED_CARRIED) | TB_ENTRY_MORE,
		     HZ, 500 * US);
	assert_int_equal(entry_at(0, 2).ip, OUTER);
	assert_int_equal(entry_at(0, 3).tsc, 1);
}

TEST(the_time_that_a_thread_is_switched_out_inside_does_not_count)
{
	start();
	tb_masked_begin();
	switch_at(10 * US, 1, 2);
	switch_at(9000 * US, 2, 1);
	fake.tsc = 9010 * US;
	tb_masked_end();
	assert_int_equal(head_of(0), 2);

	tb_masked_begin();
	switch_at(9020 * US, 1, 2);
	switch_at(20000 * US, 2, 1);
	fake.tsc = 20300 * US;
	tb_masked_end();
	assert_entry(newest(0), MASKED(TB_MASKED_AT_LEAST), HZ, 300 * US);
}

TEST(nor_does_it_when_switches_are_not_logged)
{
	start();
	tb_disable(TB_CLASS_SCHED);
	tb_masked_begin();
	switch_at(10 * US, 1, 2);
	switch_at(9000 * US, 2, 1);
	tb_masked_end();
	assert_int_equal(head_of(0), 0);
}

TEST(a_section_that_a_switch_left_open_hides_none_of_the_next_threads)
{
	start();
	tb_masked_begin();
	switch_at(10 * US, 1, 2);
	section(5000 * US, 5200 * US);
	assert_entry(newest(0), MASKED(0), HZ, 200 * US);
}

TEST(calls_that_were_missed_while_the_class_was_off_join_no_two_sections)
{
	start();
	tb_masked_begin();
	tb_disable(TB_CLASS_IRQ);
	tb_masked_end();
	tb_masked_begin();
	tb_enable(TB_CLASS_IRQ);
	fake.tsc = 5000 * US;
	tb_masked_end();
	assert_int_equal(head_of(0), 0);

	tb_masked_begin();
	tb_disable(TB_CLASS_IRQ);
	tb_masked_end();
	tb_enable(TB_CLASS_IRQ);
	section(9000 * US, 9200 * US);
	assert_entry(newest(0), MASKED(0), HZ, 200 * US);
}

TEST(a_watchdog_can_log_a_section_that_has_not_ended)
{
	start();
	tb_masked_begin_at(OUTER);
	tb_masked_begin_at(INNER);
	tb_masked_so_far();
	assert_int_equal(head_of(0), 0);

	fake.tsc = 7000 * US;
	tb_masked_so_far();
	assert_entry(newest(0), MASKED(TB_MASKED_AT_LEAST | TB_MASKED_OPEN), HZ, 7000 * US);
	assert_int_equal(newest(0).ip, OUTER);

	switch_at(8000 * US, 1, 2);
	tb_masked_so_far();
	assert_int_equal(head_of(0), 2);
}

RUN_TESTS(cmocka_unit_test(by_default_only_a_section_of_over_100_us_is_logged),
	  cmocka_unit_test(a_lower_threshold_or_a_slower_clock_applies_at_once),
	  cmocka_unit_test(nested_sections_are_one_with_the_outer_ip),
	  cmocka_unit_test(each_cpu_has_its_own),
	  cmocka_unit_test(a_wrap_of_the_tsc_inside_changes_nothing),
	  cmocka_unit_test(a_tsc_that_may_have_gone_all_the_way_round_gives_an_at_least),
	  cmocka_unit_test(a_step_back_of_the_tsc_is_no_section),
	  cmocka_unit_test(a_change_of_the_rate_inside_leaves_the_length_unknown),
	  cmocka_unit_test(a_mask_that_the_next_thread_lifts_names_the_one_that_set_it),
	  cmocka_unit_test(the_time_that_a_thread_is_switched_out_inside_does_not_count),
	  cmocka_unit_test(nor_does_it_when_switches_are_not_logged),
	  cmocka_unit_test(a_section_that_a_switch_left_open_hides_none_of_the_next_threads),
	  cmocka_unit_test(calls_that_were_missed_while_the_class_was_off_join_no_two_sections),
	  cmocka_unit_test(a_watchdog_can_log_a_section_that_has_not_ended))
