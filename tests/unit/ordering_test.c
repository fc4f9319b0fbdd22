/* The reorder queue and the sorter, with so little memory that both use their files. */
#include <stdio.h>
#include <stdlib.h>

#include "reader/base/array.h"
#include "reader/table/reorder.h"
#include "reader/table/sorter.h"
#include "unit.h"

#define ITEMS 3000
#define LANES 5

static struct {
	uint64_t items[ITEMS];
	size_t count;
	size_t wanted;
} got;

static enum tb_next take_item(void *user, const void *item)
{
	(void)user;
	assert_true(got.count < got.wanted);
	got.items[got.count++] = *(const uint64_t *)item;
	return got.count == got.wanted ? TB_STOP : TB_CONTINUE;
}

static struct reorder *new_queue(size_t window, size_t wanted)
{
	got.count = 0;
	got.wanted = wanted;
	return reorder_new(sizeof(uint64_t), window, take_item, NULL);
}

static enum tb_next add(struct reorder *queue, uint64_t index)
{
	return reorder_add(queue, index, &(uint64_t){ index * 7 });
}

/* As with switches: each lane gives its item up when it gets the next, and some lanes are slow. */
static void check_lanes(uint64_t seed, size_t window)
{
	struct reorder *queue = new_queue(window, ITEMS + 1);
	uint64_t held[LANES] = { 0, 1, 2, 3, 4 };

	for (uint64_t index = LANES; index < ITEMS; index++) {
		uint64_t oldest = index;
		size_t lane = 0;

		while (lane + 1 < LANES && !random_below(&seed, 6))
			lane++;
		add(queue, held[lane]);
		held[lane] = index;

		for (size_t i = 0; i < LANES; i++)
			oldest = held[i] < oldest ? held[i] : oldest;
		assert_int_equal(got.count, oldest);
	}
	for (size_t i = 0; i < LANES; i++)
		add(queue, held[i]);

	assert_int_equal(got.count, ITEMS);
	for (size_t i = 0; i < ITEMS; i++)
		assert_int_equal(got.items[i], i * 7);
	assert_int_equal(reorder_finish(queue, NULL), 0);
	reorder_free(queue);
}

TEST(each_item_comes_once_in_order_and_as_early_as_it_can)
{
	for (uint64_t seed = 0; seed < 24; seed++)
		check_lanes(seed, (size_t)2 << seed % 12);
}

/* As with the wake-ups of very many threads. So many are late that the window widens. */
TEST(a_crowd_of_late_items_comes_in_order)
{
	for (uint64_t seed = 0; seed < 8; seed++) {
		struct reorder *queue = new_queue((size_t)256 << seed % 2, ITEMS + 1);
		uint64_t held[ITEMS / 3];
		uint64_t random = seed;

		for (uint64_t index = 0; index < ITEMS; index++) {
			size_t place = index < COUNT_OF(held)
					       ? index
					       : random_below(&random, COUNT_OF(held));

			if (index >= COUNT_OF(held))
				add(queue, held[place]);
			held[place] = index;
		}
		for (size_t i = 0; i < COUNT_OF(held); i++)
			add(queue, held[i]);

		assert_int_equal(got.count, ITEMS);
		for (size_t i = 0; i < ITEMS; i++)
			assert_int_equal(got.items[i], i * 7);
		reorder_free(queue);
	}
}

TEST(the_finish_passes_over_what_never_came)
{
	struct reorder *queue = new_queue(4, ITEMS);

	for (uint64_t index = 1; index < 100; index += 2)
		add(queue, index);
	assert_int_equal(got.count, 0);
	assert_int_equal(reorder_finish(queue, NULL), 0);
	assert_int_equal(got.count, 50);
	for (size_t i = 0; i < 50; i++)
		assert_int_equal(got.items[i], (2 * i + 1) * 7);
	reorder_free(queue);
}

TEST(nothing_comes_after_a_stop)
{
	struct reorder *queue = new_queue(4, 3);

	for (uint64_t index = 20; index; index--)
		assert_int_equal(add(queue, index), TB_CONTINUE);
	assert_int_equal(add(queue, 0), TB_STOP);
	assert_int_equal(reorder_finish(queue, NULL), 0);
	assert_int_equal(got.count, 3);
	reorder_free(queue);
}

static bool take_row(void *user, const union cell *row)
{
	assert_int_equal(strtoull(row[2].text, NULL, 10), row[1].number);
	return take_item(user, &row[1].number) == TB_CONTINUE;
}

/* Row i has the key i % 10, so a stable sort, greatest first, gives 9, 19 ... and then 8, 18 ... */
static void check_sort(size_t budget, size_t limit)
{
	static const struct column columns[] = { { "key", COLUMN_NUMBER, 0 },
						 { "place", COLUMN_NUMBER, 0 },
						 { "text", COLUMN_TEXT, 0 } };
	struct sort_order order = {
		columns, COUNT_OF(columns), UINT64_MAX, { { 0, true } }, 1, limit, budget
	};
	struct sorter *sorter = sorter_new(&order);

	for (uint64_t i = 0; i < ITEMS; i++) {
		char text[32];

		snprintf(text, sizeof(text), "%*d", (int)(i % 17), (int)i);
		assert_int_equal(sorter_add(sorter,
					    (union cell[]){ { i % 10 }, { i }, { .text = text } },
					    NULL),
				 0);
	}

	got.count = 0;
	got.wanted = limit ? limit : ITEMS;
	assert_int_equal(sorter_drain(sorter, take_row, NULL, NULL), 0);
	assert_int_equal(got.count, got.wanted);
	for (size_t i = 0; i < got.count; i++)
		assert_int_equal(got.items[i], 9 - i / (ITEMS / 10) + i % (ITEMS / 10) * 10);
	sorter_free(sorter);
}

TEST(a_sort_is_stable_in_memory_and_through_its_file)
{
	check_sort(SORTER_BUDGET, 0);
	check_sort(SORTER_BUDGET, 350);
	check_sort(4000, 0);
	check_sort(4000, 20);
	check_sort(1, 0);
}

RUN_TESTS(cmocka_unit_test(each_item_comes_once_in_order_and_as_early_as_it_can),
	  cmocka_unit_test(a_crowd_of_late_items_comes_in_order),
	  cmocka_unit_test(the_finish_passes_over_what_never_came),
	  cmocka_unit_test(nothing_comes_after_a_stop),
	  cmocka_unit_test(a_sort_is_stable_in_memory_and_through_its_file))
