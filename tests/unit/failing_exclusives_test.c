/* Writes to memory in which an exclusive store never succeeds, as uncached memory may be. */
#include "interrupted_write.h"

TEST(a_write_ends_and_is_safe_at_every_instruction)
{
	run((struct scenario){ .bursts = 1 });
}

RUN_TESTS(cmocka_unit_test(a_write_ends_and_is_safe_at_every_instruction))
