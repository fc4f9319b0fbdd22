/* A halt or an interrupt at any instruction of the packer. */
#include "history_fixture.h"
#include "single_step.h"

#define BLOCKS 3
#define REGION_BYTES 4096
#define MAX_IMAGES 2000

static uint8_t images[MAX_IMAGES][REGION_BYTES];
static uint32_t image_count;
static size_t region_size;
static long strike_at;

static const char *start_small(void)
{
	struct tb_config config = fake_config(1, RING_SLOTS);
	const char *path;

	config.names = 4;
	config.string_bytes = 128;
	path = start_mirrored_with(config, BLOCKS, 8);
	region_size = tb_buffer()->ring_offset + TB_RING_BYTES(RING_SLOTS);
	assert_true(region_size <= REGION_BYTES);
	return path;
}

/* Leaves `calls` calls' slots in the ring, by hiding the history from their writers. */
static void write_unpacked(uint64_t seed, uint32_t calls)
{
	uint32_t bytes = fake.history.bytes;
	uint64_t sort = seed % 3;

	fake.history.bytes = 0;
	while (calls--) {
		fake.tsc += 100;
		if (sort == 0)
			write_narrow_one(&seed);
		else if (sort == 1)
			tick(5000 + (calls == 2), 90);
		else
			MIRRORED(tb_event(1, calls, seed, 3));
	}
	fake.history.bytes = bytes;
}

static void pack_all(void)
{
	while (tb_pack() == 1)
		continue;
}

/* Most instructions change no byte of the region. */
static void keep_image(long step)
{
	(void)step;
	if (image_count < MAX_IMAGES &&
	    (!image_count || memcmp(images[image_count - 1], tb_buffer(), region_size)))
		memcpy(images[image_count++], tb_buffer(), region_size);
}

TEST(a_halt_at_any_instruction_costs_only_the_block_that_is_being_reused)
{
	const char *path = start_small();
	uint32_t opened, checked = 0;

	write_randomly(4, 1, 200);
	opened = history_of(0)->opened;
	for (uint64_t round = 0; round < 12; round++) {
		uint32_t spared;

		write_unpacked(round, 6);
		image_count = 0;
		if (single_step(pack_all, keep_image) < 0)
			skip();
		assert_true(image_count < MAX_IMAGES);
		spared = oldest_block()->first;

		/* The last image is the region as the packer left it. */
		for (uint32_t i = 0; i < image_count; i++, checked++) {
			struct comparison found;

			memcpy(tb_buffer(), images[i], region_size);
			found = compare_trace(path);
			assert_int_equal(found.gaps, 1);
			assert_in_range(found.lost, 1, spared + 1);
			assert_false(found.warned);
		}
	}
	assert_true(history_of(0)->opened >= opened + BLOCKS);
	assert_true(checked > 500);
}

static void write_in_interrupt(long step)
{
	for (int i = 0; step == strike_at && i < 4; i++) {
		MIRRORED(tb_irq_enter(9));
		MIRRORED(tb_irq_exit(9));
	}
}

static void write_at_each_step(long step)
{
	if (step % 97 == strike_at)
		MIRRORED(tb_ready(5));
}

/* Its calls find the lock taken, or take it first. */
TEST(an_interrupt_that_traces_may_strike_at_any_instruction)
{
	for (long steps = 1, next = 0; next < steps; next += 3) {
		const char *path = start_small();

		write_unpacked(3, 2);
		strike_at = next;
		steps = single_step(pack_all, write_in_interrupt);
		if (steps < 0)
			skip();
		pack_all();
		assert_int_equal(history_of(0)->packed, mirrors[0].count);
		assert_int_equal(compare_trace(path).lost, 0);
		if (mirrors[0].count == 2)
			break;
	}
}

static void pack_a_while(void)
{
	for (int i = 0; i < 5; i++)
		tb_pack();
}

TEST(a_packer_that_is_outrun_counts_what_it_missed)
{
	for (strike_at = 0; strike_at < 97; strike_at += 16) {
		const char *path = start_mirrored(1, 40, 8);
		struct comparison found;

		write_unpacked(3, 6);
		if (single_step(pack_a_while, write_at_each_step) < 0)
			skip();
		found = compare_trace(path);
		assert_true(found.lost_by[TB_GAP_OVERWRITTEN] > 0);
		assert_false(found.warned);
	}
}

RUN_TESTS(cmocka_unit_test(a_halt_at_any_instruction_costs_only_the_block_that_is_being_reused),
	  cmocka_unit_test(an_interrupt_that_traces_may_strike_at_any_instruction),
	  cmocka_unit_test(a_packer_that_is_outrun_counts_what_it_missed))
