/* The head of a writer with 4-byte words, read while it carries into its high half. */
#include "../../runtime/ring.h"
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

RUN_TESTS(cmocka_unit_test(a_head_read_across_a_carry_is_never_ahead_of_the_ring))
