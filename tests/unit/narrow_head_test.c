/* The head of a writer with 4-byte words, read while it carries into its high half. */
#include "../../runtime/ring.h"
#include "reader/source/buffer/region.h"
#include "single_step.h"
#include "unit.h"

#define BEFORE_CARRY 0x1ffffffffull

static struct tb_ring ring;
static long carry_at;
static uint64_t found;

static void set_head(uint64_t head)
{
	tb_arch_store(&ring.head.narrow[0], (uint32_t)head);
	tb_arch_store(&ring.head.narrow[1], (uint32_t)(head >> 32));
}

static void read_head(void)
{
	found = tb_ring_narrow_head(&ring);
}

static void write_one(long step)
{
	if (step == carry_at)
		set_head(BEFORE_CARRY + 1);
}

TEST(a_head_read_across_a_carry_is_never_ahead_of_the_ring)
{
	long steps = single_step(read_head, NULL);
	long between_halves = 0;

	if (steps < 0)
		skip();

	for (carry_at = 0; carry_at < steps; carry_at++) {
		set_head(BEFORE_CARRY);
		single_step(read_head, write_one);
		assert_true(found <= BEFORE_CARRY + 1);
		between_halves += found != BEFORE_CARRY && found != BEFORE_CARRY + 1;
	}
	assert_true(between_halves > 0);
}

/*
 * A host with 4-byte words, or a probe. The carry comes after the word that `carry_at` counts to.
 */
static ssize_t read_by_halves(struct memory *memory, uint64_t address, void *bytes, size_t size,
			      struct tb_error *error)
{
	static long words;

	(void)memory;
	(void)address;
	(void)error;
	words = size > sizeof(ring.head) ? 0 : words;
	for (size_t at = 0; at < size / 4; at++) {
		((uint32_t *)bytes)[at] = ((const uint32_t *)&ring)[at];
		write_one(words++);
	}
	return size;
}

TEST(nor_is_one_that_the_reader_takes_in_halves)
{
	struct memory memory = { .read = read_by_halves, .live = true };
	struct region region = { .memory = &memory, .header.word_size = 4 };
	struct ring_counts counts;

	for (carry_at = 0; carry_at < sizeof(ring) / 4; carry_at++) {
		set_head(BEFORE_CARRY);
		assert_int_equal(region_read_counts(&region, 0, &counts, NULL), 1);
		assert_in_range(counts.head, BEFORE_CARRY, BEFORE_CARRY + 1);
	}
}

RUN_TESTS(cmocka_unit_test(a_head_read_across_a_carry_is_never_ahead_of_the_ring),
	  cmocka_unit_test(nor_is_one_that_the_reader_takes_in_halves))
