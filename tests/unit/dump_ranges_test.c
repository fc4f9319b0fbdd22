/* A dump's ranges read as a plain array would, into which the same bytes were put in turn. */
#include <string.h>

#include "reader/source/memory/dump/ranges.h"
#include "unit.h"

#define SPACE 600u
#define BASE 0xfffffffffffff000ull
#define ABSENT (-1)

static void add_at_random(struct ranges *ranges, int *model, uint64_t *seed)
{
	uint8_t bytes[40];
	size_t size = 1 + random_below(seed, sizeof(bytes));
	size_t start = random_below(seed, SPACE - size);
	size_t end = start + size;

	for (size_t i = 0; i < size; i++)
		bytes[i] = (uint8_t)random_next(seed);
	assert_int_equal(ranges_store(ranges, BASE + start, bytes, size, 1, NULL), TB_OK);

	if (!random_below(seed, 4)) {
		end += random_below(seed, SPACE - end);
		assert_int_equal(ranges_repeat(ranges, (uint32_t)size, BASE + end, 1, NULL), TB_OK);
	}
	for (size_t at = start; at < end; at++)
		model[at] = bytes[(at - start) % size];
}

static void check_from(struct memory *memory, const int *model, size_t start)
{
	uint8_t bytes[SPACE];
	size_t got = (size_t)memory->read(memory, BASE + start, bytes, sizeof(bytes), NULL);
	size_t next = start;

	for (size_t i = 0; i < got; i++)
		assert_int_equal(bytes[i], model[start + i]);
	assert_int_equal(model[start + got], ABSENT);

	while (next < SPACE && model[next] == ABSENT)
		next++;
	assert_int_equal((memory->skip)(memory, BASE + start),
			 next < SPACE ? BASE + next : UINT64_MAX);
}

TEST(the_later_range_holds_and_holes_stay_holes)
{
	for (uint64_t round = 1; round <= 100; round++) {
		uint64_t seed = round;
		struct ranges *ranges = NULL;
		int model[SPACE + 1];

		for (size_t i = 0; i <= SPACE; i++)
			model[i] = ABSENT;
		assert_int_equal(ranges_open("test", -1, &ranges, NULL), TB_OK);
		for (uint64_t count = round % 25; count; count--)
			add_at_random(ranges, model, &seed);
		assert_int_equal(ranges_finish(ranges, NULL), TB_OK);

		for (size_t start = 0; start < SPACE; start += 1 + random_below(&seed, 30))
			check_from(&ranges->memory, model, start);
		ranges->memory.close(&ranges->memory);
	}
}

RUN_TESTS(cmocka_unit_test(the_later_range_holds_and_holes_stay_holes))
