/*
 * A track is its key, its stretches, and its cells in runs, the last of which is empty. Cells are
 * most of an index, so a run packs them as bits: for each cell a 0 for every empty one before it,
 * a 1, and its time in the run's width.
 */
#include "reader/analysis/timeline/track_bytes.h"

#include <math.h>
#include <string.h>

#include "reader/base/integer.h"
#include "reader/base/must.h"

#define MOST_RUN_CELLS 256u

/* One load of eight bytes gives a cell's marks and the low bits of its time. */
#define MOST_CELL_STEP 24u
#define LOW_BITS 32u

/* The low bytes of a round number are zero, so they go last. */
static void put_level(struct byte_sink *out, double level)
{
	uint64_t bits;

	memcpy(&bits, &level, sizeof(bits));
	bytes_put_number(out, __builtin_bswap64(bits));
}

static double get_level(struct byte_source *in)
{
	uint64_t bits = __builtin_bswap64(bytes_get_number(in));
	double level;

	memcpy(&level, &bits, sizeof(level));
	in->failed |= !isfinite(level);
	return level;
}

/* Each part is stored plus one, so that "none", which is all ones, takes a byte. */
static void put_key(struct byte_sink *out, const struct track_key *key)
{
	bytes_put_number(out, (uint64_t)key->reason << 4 | key->activity);
	bytes_put_number(out, (uint32_t)(key->thread + 1));
	bytes_put_number(out, (uint16_t)(key->cpu + 1));
	bytes_put_number(out, key->detail + 1);
}

static struct track_key get_key(struct byte_source *in)
{
	uint64_t look = bytes_get_number(in);
	struct track_key key = { .activity = look & 0xf, .reason = (uint8_t)(look >> 4) };

	key.thread = (uint32_t)(bytes_get_number(in) - 1);
	key.cpu = (uint16_t)(bytes_get_number(in) - 1);
	key.detail = bytes_get_number(in) - 1;
	in->failed |= key.activity >= ACTIVITIES ||
		      (key.activity == ACTIVITY_LEVEL && key.reason >= SERIES_COUNT);
	return key;
}

/* Starts zeroed, apart from `out`. */
struct bit_sink {
	struct byte_sink *out;
	uint64_t held;
	unsigned int count; /* below LOW_BITS between calls */
};

static void flush_bits(struct bit_sink *sink, unsigned int bytes)
{
	uint8_t low[LOW_BITS / 8];

	for (unsigned int i = 0; i < sizeof(low); i++)
		low[i] = (uint8_t)(sink->held >> 8 * i);
	bytes_put(sink->out, low, bytes);
}

/* At most LOW_BITS. */
static inline void put_bits(struct bit_sink *sink, uint32_t bits, unsigned int count)
{
	sink->held |= (uint64_t)bits << sink->count;
	sink->count += count;
	if (sink->count < LOW_BITS)
		return;
	flush_bits(sink, LOW_BITS / 8);
	sink->held >>= LOW_BITS;
	sink->count -= LOW_BITS;
}

/* At least 57 bits, which are zero beyond the end. */
static inline uint64_t bits_at(const uint8_t *bytes, size_t size, size_t bit)
{
	uint64_t word = 0;

	if (bit / 8 + sizeof(word) <= size)
		memcpy(&word, bytes + bit / 8, sizeof(word));
	else
		return bit / 8 < size
			       ? integer_at(bytes + bit / 8, size - bit / 8, false) >> bit % 8
			       : 0;
	return (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap64(word) : word) >> bit % 8;
}

/* Writes as many of the cells as make one run, and returns how many those are. */
static size_t put_run(struct byte_sink *out, const struct track_cell *cells, size_t most,
		      bool is_level, uint64_t base_index)
{
	struct bit_sink bits = { .out = out };
	uint64_t all_times = cells->filled_ns | 1;
	size_t count = 1;
	unsigned int width;

	while (count < most && count < MOST_RUN_CELLS &&
	       cells[count].index - cells[count - 1].index <= MOST_CELL_STEP)
		all_times |= cells[count++].filled_ns;
	width = 64 - (unsigned int)__builtin_clzll(all_times);

	bytes_put_number(out, count);
	bytes_put_step(out, cells->index, base_index);
	bytes_put_number(out, width);
	for (size_t i = 0; is_level && i < count; i++) {
		put_level(out, cells[i].least);
		put_level(out, cells[i].most);
	}

	for (size_t i = 0; i < count; i++) {
		unsigned int step = i ? (unsigned int)(cells[i].index - cells[i - 1].index) : 1;

		put_bits(&bits, 1u << (step - 1), step);
		put_bits(&bits, (uint32_t)cells[i].filled_ns, width < LOW_BITS ? width : LOW_BITS);
		if (width > LOW_BITS)
			put_bits(&bits, (uint32_t)(cells[i].filled_ns >> LOW_BITS),
				 width - LOW_BITS);
	}
	flush_bits(&bits, (bits.count + 7) / 8);
	return count;
}

static void put_track(struct byte_sink *out, const struct track *track, unsigned int shift,
		      uint64_t base_ns)
{
	bool is_level = track->key.activity == ACTIVITY_LEVEL;
	uint64_t time_ns = base_ns;

	put_key(out, &track->key);
	bytes_put_number(out, track->stretches.count);
	for (size_t i = 0; i < track->stretches.count; i++) {
		const struct stretch *stretch = &track->stretches.items[i];
		uint64_t length_ns = stretch->until_ns - stretch->from_ns;
		bool is_usual = !is_level && stretch->whole && length_ns;

		/* A 0 stands before the length of any other. */
		bytes_put_step(out, stretch->from_ns, time_ns);
		if (!is_usual)
			bytes_put_number(out, 0);
		bytes_put_number(out, length_ns);
		if (is_level)
			put_level(out, stretch->level);
		else if (!is_usual)
			bytes_put_number(out, stretch->whole);
		time_ns = stretch->until_ns;
	}

	for (size_t done = 0; done < track->cells.count;)
		done += put_run(out, track->cells.items + done, track->cells.count - done, is_level,
				base_ns >> shift);
	bytes_put_number(out, 0);
}

struct byte_sink tracks_encode(struct track_set *set, unsigned int shift, uint64_t base_ns)
{
	struct byte_sink out = { 0 };

	for (size_t i = 0; i < set->list.count; i++)
		put_track(&out, set->list.items[i], shift, base_ns);
	track_set_free(set);
	must(!out.failed);
	return out;
}

static void replay_stretches(struct byte_source *in, struct track_key key, uint64_t base_ns,
			     const struct track_sink *sink)
{
	struct stretch stretch = { .key = key, .until_ns = base_ns };

	for (uint64_t count = bytes_get_number(in); count && !in->failed; count--) {
		uint64_t usual_ns;

		stretch.from_ns = bytes_get_step(in, stretch.until_ns);
		usual_ns = bytes_get_number(in);
		stretch.until_ns = stretch.from_ns + (usual_ns ? usual_ns : bytes_get_number(in));
		if (key.activity == ACTIVITY_LEVEL)
			stretch.level = get_level(in);
		else
			stretch.whole = usual_ns || bytes_get_number(in);
		in->failed |= stretch.until_ns < stretch.from_ns;
		if (!in->failed)
			coarsen_stretch(sink, &stretch);
	}
}

/* What stands in front of a run's bits. */
struct cell_run {
	size_t count;
	uint64_t index;
	unsigned int width;
	struct track_cell cells[MOST_RUN_CELLS]; /* of a level, with their least and most */
};

/* Adds up the cells that make one of those `coarser` shifts up, and returns how many result. */
static inline __attribute__((always_inline)) size_t
unpack_run(struct byte_source *in, struct cell_run *run, unsigned int coarser, bool is_level)
{
	const unsigned int width = run->width;
	const uint32_t low_mask = width < LOW_BITS ? (1u << width) - 1 : UINT32_MAX;
	const size_t size = (size_t)(in->end - in->at);
	const uint8_t *bytes = in->at;
	struct track_cell *next = run->cells;
	uint64_t index = run->index - 1;
	size_t bit = 0;

	for (size_t i = 0, count = run->count; i < count; i++) {
		uint64_t word = bits_at(bytes, size, bit);
		unsigned int step =
			(unsigned int)__builtin_ctzll(word | 1u << (MOST_CELL_STEP - 1)) + 1;
		struct track_cell cell = { .filled_ns = word >> step & low_mask };

		if (width > LOW_BITS)
			cell.filled_ns |= (bits_at(bytes, size, bit + step + LOW_BITS) &
					   ((1ull << (width - LOW_BITS)) - 1))
					  << LOW_BITS;
		bit += step + width;
		index += step;
		cell.index = index >> coarser;
		if (is_level) {
			cell.least = run->cells[i].least;
			cell.most = run->cells[i].most;
		}

		if (!i || cell.index != next[-1].index)
			*next++ = cell;
		else if (is_level)
			track_cell_add(next - 1, &cell);
		else
			next[-1].filled_ns += cell.filled_ns;
	}
	bytes_get_part(in, (bit + 7) / 8);
	return (size_t)(next - run->cells);
}

static void replay_cells(struct byte_source *in, const struct track_key *key, unsigned int shift,
			 uint64_t base_ns, const struct track_sink *sink)
{
	bool is_level = key->activity == ACTIVITY_LEVEL;
	struct cell_run run;

	for (uint64_t count; (count = bytes_get_number(in));) {
		uint64_t width;

		run.index = bytes_get_step(in, base_ns >> shift);
		width = bytes_get_number(in);
		in->failed |= shift == EXACT || count > MOST_RUN_CELLS || width > 64 ||
			      run.index > UINT64_MAX - (uint64_t)MOST_RUN_CELLS * MOST_CELL_STEP;
		for (size_t i = 0; is_level && i < count && !in->failed; i++) {
			run.cells[i].least = get_level(in);
			run.cells[i].most = get_level(in);
		}
		if (in->failed)
			return;

		run.count = (size_t)count;
		run.width = (unsigned int)width;
		run.count = is_level ? unpack_run(in, &run, sink->shift - shift, true)
				     : unpack_run(in, &run, sink->shift - shift, false);
		if (!in->failed)
			sink->cells(sink->user, key, run.cells, run.count);
	}
}

bool tracks_replay(struct byte_source tracks, unsigned int shift, uint64_t base_ns,
		   const struct track_sink *sink)
{
	while (tracks.at < tracks.end && !tracks.failed) {
		const struct track_key key = get_key(&tracks);

		replay_stretches(&tracks, key, base_ns, sink);
		replay_cells(&tracks, &key, shift, base_ns, sink);
	}
	return !tracks.failed;
}
