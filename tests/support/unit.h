/* cmocka with the headers that it needs first, and a seeded generator for property tests. */
#ifndef UNIT_H
#define UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

#define RUN_TESTS(...)                                             \
	int main(void)                                             \
	{                                                          \
		const struct CMUnitTest tests[] = { __VA_ARGS__ }; \
                                                                   \
		return cmocka_run_group_tests(tests, NULL, NULL);  \
	}

static inline uint64_t random_next(uint64_t *seed)
{
	uint64_t mixed;

	*seed = *seed * 6364136223846793005ull + 1442695040888963407ull;
	mixed = (*seed ^ *seed >> 32) * 0xd6e8feb86659fd93ull;
	return mixed ^ mixed >> 32;
}

static inline uint64_t random_below(uint64_t *seed, uint64_t limit)
{
	return random_next(seed) % limit;
}

#endif
