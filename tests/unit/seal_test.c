/* The seal, for both word sizes. The vectors come from a separate implementation of the formula. */
#include <string.h>

#include <tbuf/format.h>

#include "unit.h"

#define COVERED_BYTES offsetof(struct tb_entry, seal)
#define SAMPLES 500

static const uint32_t word_sizes[] = { 4, 8 };

static void assert_seals(struct tb_entry entry, uint32_t salt, uint32_t wide, uint32_t narrow)
{
	assert_int_equal(tb_seal(8, salt, &entry), wide);
	assert_int_equal(tb_seal(4, salt, &entry), narrow);
}

TEST(the_vectors_hold)
{
	struct tb_entry counting = {
		.number = 0x03020100,
		.kind = 0x07060504,
		.tsc = 0x0f0e0d0c0b0a0908,
		.ip = 0x1716151413121110,
		.ctx = 0x1f1e1d1c1b1a1918,
		.pmc = { 0x23222120, 0x27262524 },
		.payload = { 0x2f2e2d2c2b2a2928, 0x3736353433323130 },
		.kclock = 0x3b3a3938,
	};
	struct tb_entry ones;

	memset(&ones, 0xff, sizeof(ones));
	assert_seals((struct tb_entry){ .kind = 16 }, tb_salt(1, 0), 0x00595e29, 0x251bb7dc);
	assert_seals(counting, tb_salt(0x12345678, 3), 0x706b68d2, 0x1b86a280);
	assert_seals(ones, tb_salt(0xffffffff, 4095), 0x01c8d1bb, 0x29533c9e);
}

/* Real entries are mostly zeros, so each byte is random with a chance that varies by sample. */
static struct tb_entry sealed_sample(uint64_t *seed, uint32_t word_size, uint32_t salt)
{
	uint64_t density = random_below(seed, 9);
	struct tb_entry entry;

	for (size_t i = 0; i < sizeof(entry); i++)
		((uint8_t *)&entry)[i] = random_below(seed, 8) < density ? random_next(seed) : 0;
	entry.kind |= !TB_KIND_TYPE(entry.kind);
	entry.seal = tb_seal(word_size, salt, &entry);
	return entry;
}

TEST(every_single_flipped_bit_breaks_it)
{
	uint64_t seed = 1;

	for (int i = 0; i < 2 * SAMPLES; i++) {
		uint32_t size = word_sizes[i % 2];
		uint32_t salt = (uint32_t)random_next(&seed);
		struct tb_entry whole = sealed_sample(&seed, size, salt);

		assert_true(tb_sealed(size, salt, &whole));
		for (size_t bit = 0; bit < 8 * COVERED_BYTES; bit++) {
			struct tb_entry entry = whole;

			((uint8_t *)&entry)[bit / 8] ^= 1 << bit % 8;
			assert_int_not_equal(tb_seal(size, salt, &entry), whole.seal);
		}
		for (int bit = 0; bit < 32; bit++) {
			struct tb_entry entry = whole;

			entry.seal ^= 1u << bit;
			assert_int_equal(tb_sealed(size, salt, &entry),
					 1u << bit == TB_SEAL_HIDDEN);
			assert_false(tb_sealed(size, salt ^ 1u << bit, &whole));
		}
	}
}

TEST(no_mix_of_two_entries_passes)
{
	uint64_t seed = 2;

	for (int i = 0; i < 200 * SAMPLES; i++) {
		uint32_t size = word_sizes[i % 2];
		struct tb_entry older = sealed_sample(&seed, size, 7);
		struct tb_entry newer = sealed_sample(&seed, size, 7);
		uint64_t from_newer = random_next(&seed);
		struct tb_entry mix = older;

		for (size_t word = 0; word < sizeof(mix) / 4; word++)
			if (from_newer >> word & 1)
				memcpy((char *)&mix + 4 * word, (char *)&newer + 4 * word, 4);
		assert_int_equal(tb_sealed(size, 7, &mix),
				 memcmp(&mix, &older, sizeof(mix)) == 0 ||
					 memcmp(&mix, &newer, sizeof(mix)) == 0);
	}
}

TEST(a_slot_of_zeros_is_never_valid)
{
	struct tb_entry zeros = { 0 };

	/* With this salt the hash of zeros is itself zero. */
	for (int i = 0; i < 2; i++)
		assert_false(tb_sealed(word_sizes[i], 0, &zeros));
}

RUN_TESTS(cmocka_unit_test(the_vectors_hold), cmocka_unit_test(every_single_flipped_bit_breaks_it),
	  cmocka_unit_test(no_mix_of_two_entries_passes),
	  cmocka_unit_test(a_slot_of_zeros_is_never_valid))
