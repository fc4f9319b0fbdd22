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

RUN_TESTS(cmocka_unit_test(the_fast_path_survives_every_burst_at_every_instruction),
	  cmocka_unit_test(a_long_entry_is_whole_or_absent),
	  cmocka_unit_test(discard_mode_counts_every_drop))
