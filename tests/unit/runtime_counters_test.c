/* The two replaceable counter readers. */
#include "port/fake.h"
#include "port/written.h"

#define BOTH (TB_ENTRY_PMC(0) | TB_ENTRY_PMC(1))

static int64_t readings[2];

static int64_t read_variable(uintptr_t index)
{
	return readings[index];
}

static int lacking(uintptr_t unused)
{
	(void)unused;
	return TB_ERR_UNSUPPORTED;
}

static const struct tb_counter cycles = { "cycles", read_variable, NULL, 0 };
static const struct tb_counter misses = { "misses", read_variable, NULL, 1 };

static void start(void)
{
	fake_start(fake_config(1, 64));
	readings[0] = 0x100000005;
	readings[1] = 6;
	assert_int_equal(tb_set_counter(0, &cycles), 0);
	assert_int_equal(tb_set_counter(1, &misses), 0);
}

static uint32_t set_of(struct tb_entry entry)
{
	return (entry.kind & TB_ENTRY_COUNTER_SET) >> TB_ENTRY_COUNTER_SET_SHIFT;
}

TEST(entries_carry_the_low_half_of_each_reading)
{
	start();
	tb_ready(1);

	assert_int_equal(newest(0).pmc[0], 5);
	assert_int_equal(newest(0).pmc[1], 6);
	assert_int_equal(newest(0).kind & BOTH, BOTH);
	assert_string_equal(tb_buffer()->counter_name[0], "cycles");
	assert_string_equal(tb_buffer()->counter_name[1], "misses");
}

TEST(a_reading_that_failed_is_marked_unknown)
{
	start();
	readings[0] = -1;
	tb_ready(1);

	assert_int_equal(newest(0).kind & BOTH, TB_ENTRY_PMC(1));
}

TEST(a_change_of_reader_is_an_event_and_starts_a_new_set)
{
	uint32_t before;

	start();
	tb_ready(1);
	before = head_of(0) - 1;
	assert_int_equal(tb_set_counter(0, &misses), 0);
	tb_ready(1);

	assert_int_equal(TB_KIND_TYPE(entry_at(0, before + 1).kind), TB_EV_COUNTER);
	assert_int_equal(entry_at(0, before + 1).payload[1], 0x73657373696d);
	assert_int_equal(set_of(newest(0)), set_of(entry_at(0, before)) + 1);
	assert_int_equal(newest(0).pmc[0], 6);
}

TEST(a_refused_counter_changes_nothing)
{
	const struct tb_counter absent = { "absent", read_variable, lacking, 1 };
	const struct tb_counter nameless = { "", read_variable, NULL, 1 };

	start();
	assert_int_equal(tb_set_counter(0, &absent), TB_ERR_UNSUPPORTED);
	assert_int_equal(tb_set_counter(0, &nameless), TB_ERR_ARGUMENT);
	assert_int_equal(tb_set_counter(2, &cycles), TB_ERR_ARGUMENT);
	tb_ready(1);

	assert_int_equal(newest(0).pmc[0], 5);
	assert_int_equal(tb_buffer()->counter_set, 2);
	assert_string_equal(tb_buffer()->counter_name[0], "cycles");
}

TEST(the_default_reader_comes_back)
{
	start();
	assert_int_equal(tb_set_counter(0, NULL), 0);
	tb_ready(1);
	assert_int_equal(newest(0).kind & BOTH, TB_ENTRY_PMC(1));
	assert_string_equal(tb_buffer()->counter_name[0], "");

	assert_int_equal(tb_set_counter(1, NULL), 0);
	tb_ready(1);
	assert_entry(newest(0), TB_EV_READY, 1, 0);
	assert_int_equal(newest(0).pmc[0] | newest(0).pmc[1], 0);
}

TEST(a_new_buffer_starts_with_no_reader)
{
	start();
	fake_start(fake_config(1, 64));
	assert_int_equal(tb_set_counter(1, &misses), 0);
	tb_ready(1);

	assert_int_equal(newest(0).kind & BOTH, TB_ENTRY_PMC(1));
}

RUN_TESTS(cmocka_unit_test(entries_carry_the_low_half_of_each_reading),
	  cmocka_unit_test(a_reading_that_failed_is_marked_unknown),
	  cmocka_unit_test(a_change_of_reader_is_an_event_and_starts_a_new_set),
	  cmocka_unit_test(a_refused_counter_changes_nothing),
	  cmocka_unit_test(the_default_reader_comes_back),
	  cmocka_unit_test(a_new_buffer_starts_with_no_reader))
