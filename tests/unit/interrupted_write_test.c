/* Writes that are interrupted at each instruction, on a CPU that has a compare-and-swap. */
#include "interrupted_write.h"

TEST(the_fast_path_survives_every_burst_at_every_instruction)
{
	run((struct scenario){ .bursts = 1 + MAX_BURST });
}

TEST(a_long_entry_is_whole_or_absent)
{
	run((struct scenario){ .long_victim = true, .long_intruders = true, .bursts = 1 });
}

TEST(discard_mode_counts_every_drop)
{
	run((struct scenario){ .flags = TB_CONFIG_DISCARD, .long_intruders = true, .bursts = 1 });
}

static int64_t read_serial(uintptr_t inverter)
{
	return (uint32_t)(fake.kclock ^ inverter);
}

static void set_readers(void)
{
	static const struct tb_counter serial_counter = { "serial", read_serial, NULL, 0 };
	static const struct tb_counter inverse_counter = { "inverse", read_serial, NULL, ~0u };

	assert_int_equal(tb_set_counter(0, &serial_counter), 0);
	assert_int_equal(tb_set_counter(1, &inverse_counter), 0);
}

TEST(an_entry_keeps_its_own_readings)
{
	run((struct scenario){ .prepare = set_readers, .counts = true, .bursts = 1 });
}

RUN_TESTS(cmocka_unit_test(an_entry_keeps_its_own_readings),
	  cmocka_unit_test(the_fast_path_survives_every_burst_at_every_instruction),
	  cmocka_unit_test(a_long_entry_is_whole_or_absent),
	  cmocka_unit_test(discard_mode_counts_every_drop))
