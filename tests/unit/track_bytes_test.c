/* Tracks come back from their bytes as they were, or added up as plain arithmetic adds them. */
#include <stdlib.h>
#include <string.h>

#include "reader/analysis/timeline/track_bytes.h"
#include "unit.h"

#define SHIFT 5u
#define BASE_NS 40000u
#define CELLS 700u

/* Steps of up to 2^(seed % 7) cells, and times of up to 64 bits. */
static void make_cells(uint64_t seed, bool is_level, struct track_cell cells[CELLS])
{
	uint64_t index = seed * 1000;
	uint32_t most_step = 1u << seed % 7;
	unsigned int lost_bits = seed % 64;

	for (size_t i = 0; i < CELLS; i++) {
		double least = is_level ? (double)random_below(&seed, 100) - 50.5 : 0;

		index += 1 + random_below(&seed, most_step);
		cells[i] = (struct track_cell){ index, random_next(&seed) >> lost_bits, least,
						is_level ? least + 3 : 0 };
	}
}

static struct byte_sink encoded(const struct track_key *key, const struct track_cell cells[CELLS])
{
	struct track_set set = { 0 };

	track_set_add_cells(&set, key, cells, CELLS);
	return tracks_encode(&set, SHIFT, BASE_NS);
}

static bool replay(struct byte_source bytes, unsigned int shift, struct track_set *set)
{
	return tracks_replay(
		bytes, SHIFT, BASE_NS,
		&(struct track_sink){ shift, set, track_set_add_stretch, track_set_add_cells });
}

static void compare_with_sums(const struct track *track, const struct track_cell cells[CELLS],
			      unsigned int coarser)
{
	size_t count = 0;

	for (size_t i = 0; i < CELLS; count++) {
		struct track_cell sum = { cells[i].index >> coarser, 0, cells[i].least,
					  cells[i].most };

		for (; i < CELLS && cells[i].index >> coarser == sum.index; i++) {
			sum.filled_ns += cells[i].filled_ns;
			sum.least = cells[i].least < sum.least ? cells[i].least : sum.least;
			sum.most = cells[i].most > sum.most ? cells[i].most : sum.most;
		}
		assert_true(count < track->cells.count);
		assert_memory_equal(&sum, &track->cells.items[count], sizeof(sum));
	}
	assert_int_equal(count, track->cells.count);
}

TEST(cells_of_any_width_and_spacing_come_back)
{
	for (uint64_t seed = 1; seed <= 448; seed++) {
		const struct track_key key = { .activity = seed % 3 ? ACTIVITY_RUNNING
								    : ACTIVITY_LEVEL };
		struct track_cell cells[CELLS];
		struct byte_sink bytes;

		make_cells(seed, key.activity == ACTIVITY_LEVEL, cells);
		bytes = encoded(&key, cells);
		for (unsigned int coarser = 0; coarser < 6; coarser += 2) {
			struct track_set set = { 0 };

			assert_true(replay(bytes_of(&bytes), SHIFT + coarser, &set));
			assert_int_equal(1, set.list.count);
			compare_with_sums(set.list.items[0], cells, coarser);
			track_set_free(&set);
		}
		free(bytes.bytes.items);
	}
}

TEST(a_track_that_is_cut_anywhere_is_damaged)
{
	const struct track_key key = { .activity = ACTIVITY_RUNNING };
	struct track_cell cells[CELLS];
	struct byte_sink bytes;

	make_cells(52, false, cells);
	bytes = encoded(&key, cells);
	for (size_t size = 1; size < bytes.bytes.count; size++) {
		uint8_t *cut = memcpy(malloc(size), bytes.bytes.items, size);
		struct track_set set = { 0 };

		assert_false(replay((struct byte_source){ cut, cut + size, false }, SHIFT, &set));
		track_set_free(&set);
		free(cut);
	}
	free(bytes.bytes.items);
}

RUN_TESTS(cmocka_unit_test(cells_of_any_width_and_spacing_come_back),
	  cmocka_unit_test(a_track_that_is_cut_anywhere_is_damaged))
