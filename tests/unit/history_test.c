/* The packed history gives back what the ring was given, and counts the rest in its place. */
#include "history_fixture.h"

TEST(every_field_of_every_entry_comes_back)
{
	for (uint64_t seed = 0; seed < 24; seed++) {
		uint32_t cpus = 1 + seed % 3;
		const char *path = start_mirrored(cpus, 600, seed % 2 ? 63 : 8);

		write_randomly(seed, cpus, 1500);
		assert_int_equal(compare_trace(path).lost, 0);
	}
}

TEST(a_history_that_has_wrapped_loses_only_its_oldest)
{
	for (uint64_t seed = 0; seed < 24; seed++) {
		/* Above 64 blocks, several share an epoch of the site table. */
		uint32_t blocks = seed % 8 ? 3 + (uint32_t)seed : 150;
		const char *path = start_mirrored(1, blocks, 4 + (uint32_t)seed * 2);
		struct comparison found;

		write_randomly(seed, 1, blocks * 120);
		found = compare_trace(path);
		assert_int_equal(found.gaps, 1);
		assert_int_equal(found.first_delivered, found.lost);
		assert_true(found.delivered >= (blocks - 1) * 3);
		assert_false(found.warned);
	}
}

RUN_TESTS(cmocka_unit_test(every_field_of_every_entry_comes_back),
	  cmocka_unit_test(a_history_that_has_wrapped_loses_only_its_oldest))
