/* Percentiles from a histogram, against those from sorting. */
#include <stdlib.h>

#include "reader/base/histogram.h"
#include "unit.h"

#define MOST 20000

static int lower_first(const void *left, const void *right)
{
	const uint64_t *a = left;
	const uint64_t *b = right;

	return (*a > *b) - (*a < *b);
}

/* Half of the values fall into one bucket, whose count therefore carries many times. */
static void compare_with_sorting(uint64_t seed, size_t count)
{
	static uint64_t values[MOST];
	struct histogram histogram = { 0 };

	for (size_t i = 0; i < count; i++) {
		values[i] =
			random_below(&seed, 2) ? 5000 : random_next(&seed) >> (24 + i / 16 % 40);
		assert_true(histogram_add(&histogram, values[i]));
	}
	qsort(values, count, sizeof(*values), lower_first);

	for (size_t percent = 1; percent <= 100; percent++) {
		uint64_t exact = values[(percent * count + 99) / 100 - 1];
		uint64_t slack = count <= HISTOGRAM_EXACT || percent == 100 ? 0 : exact / 100;

		assert_in_range(histogram_percentile(&histogram, percent), exact - slack,
				exact + slack);
	}
	histogram_free(&histogram);
}

TEST(a_few_values_are_exact)
{
	for (size_t count = 1; count <= HISTOGRAM_EXACT; count++)
		compare_with_sorting(count, count);
}

TEST(many_are_within_one_percent)
{
	for (size_t count = HISTOGRAM_EXACT + 1; count <= MOST; count += count / 2)
		compare_with_sorting(count, count);
}

RUN_TESTS(cmocka_unit_test(a_few_values_are_exact), cmocka_unit_test(many_are_within_one_percent))
