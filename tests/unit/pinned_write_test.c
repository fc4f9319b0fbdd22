/* The bare-metal port on this host, with TB_NO_MIGRATION and with counters in tbuf_config.h. */
#include "interrupted_write.h"
#include "port/written.h"

#define BOTH (TB_ENTRY_PMC(0) | TB_ENTRY_PMC(1))

uint64_t pinned_high_half;

uint64_t pinned_clock(void)
{
	return fake.tsc;
}

uint32_t pinned_serial(void)
{
	return fake.kclock;
}

TEST(a_local_swap_survives_a_burst_at_every_instruction)
{
	run((struct scenario){ .counts = true, .bursts = 2 });
}

TEST(a_local_swap_counts_every_drop)
{
	run((struct scenario){
		.flags = TB_CONFIG_DISCARD, .counts = true, .long_intruders = true, .bursts = 1 });
}

static void assert_readings(uint32_t flags, uint32_t first, uint32_t second)
{
	tb_ready(1);
	assert_int_equal(newest(0).kind & (BOTH | TB_ENTRY_COUNTER_SET), flags);
	assert_int_equal(newest(0).pmc[0], first);
	assert_int_equal(newest(0).pmc[1], second);
}

TEST(a_wide_counters_jump_is_marked)
{
	fake_start(fake_config(1, 64));
	fake.kclock = 7;
	assert_string_equal(tb_buffer()->counter_name[0], "serial");
	assert_string_equal(tb_buffer()->counter_name[1], "inverse");
	assert_readings(BOTH, 7, ~7u);

	pinned_high_half += 3;
	assert_readings(TB_ENTRY_PMC(0), 7, ~7u);
	assert_readings(BOTH, 7, ~7u);
	pinned_high_half = 0;
}

static int64_t read_argument(uintptr_t argument)
{
	return (int64_t)argument;
}

TEST(a_reader_replaces_one_counter_until_it_is_taken_away)
{
	static const struct tb_counter constant = { "constant", read_argument, NULL, 42 };

	fake_start(fake_config(1, 64));
	fake.kclock = 7;
	assert_int_equal(tb_set_counter(0, &constant), 0);
	assert_readings(BOTH | 1u << TB_ENTRY_COUNTER_SET_SHIFT, 42, ~7u);
	assert_string_equal(tb_buffer()->counter_name[0], "constant");

	assert_int_equal(tb_set_counter(0, NULL), 0);
	assert_readings(BOTH | 2u << TB_ENTRY_COUNTER_SET_SHIFT, 7, ~7u);
	assert_string_equal(tb_buffer()->counter_name[0], "serial");
}

RUN_TESTS(cmocka_unit_test(a_local_swap_survives_a_burst_at_every_instruction),
	  cmocka_unit_test(a_local_swap_counts_every_drop),
	  cmocka_unit_test(a_wide_counters_jump_is_marked),
	  cmocka_unit_test(a_reader_replaces_one_counter_until_it_is_taken_away))
