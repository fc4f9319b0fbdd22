/* Writing and reading the summaries of a recording's index. */
#include "reader/analysis/timeline/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "reader/base/must.h"

#define FINEST_CELLS 128u /* in a segment, at most */
#define LEVEL_STEP 3u	  /* each level's cells are eight times as long as the last one's */

enum tb_next summary_take(void *user, const struct stretch *stretch)
{
	struct summary_maker *maker = user;

	*must(array_push(&maker->stretches)) = *stretch;
	return TB_CONTINUE;
}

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

static void put_track(struct byte_sink *out, const struct track *track, unsigned int shift,
		      uint64_t begin_ns)
{
	bool is_level = track->key.activity == ACTIVITY_LEVEL;
	uint64_t index = begin_ns >> shift;
	uint64_t time_ns = begin_ns;

	put_key(out, &track->key);
	bytes_put_number(out, track->stretches.count);
	for (size_t i = 0; i < track->stretches.count; i++) {
		const struct stretch *stretch = &track->stretches.items[i];

		bytes_put_step(out, stretch->from_ns, time_ns);
		bytes_put_number(out, stretch->until_ns - stretch->from_ns);
		if (is_level)
			put_level(out, stretch->level);
		else
			bytes_put_number(out, stretch->whole);
		time_ns = stretch->until_ns;
	}

	bytes_put_number(out, track->cells.count);
	for (size_t i = 0; i < track->cells.count; i++) {
		const struct track_cell *cell = &track->cells.items[i];

		bytes_put_step(out, cell->index, index);
		bytes_put_number(out, cell->filled_ns);
		if (is_level) {
			put_level(out, cell->least);
			put_level(out, cell->most);
		}
		index = cell->index;
	}
}

static void replay_track(struct byte_source *in, unsigned int shift, uint64_t begin_ns,
			 const struct track_sink *sink)
{
	struct stretch stretch = { .key = get_key(in), .until_ns = begin_ns };
	struct track_cell cell = { .index = begin_ns >> shift };
	bool is_level = stretch.key.activity == ACTIVITY_LEVEL;

	for (uint64_t count = bytes_get_number(in); count && !in->failed; count--) {
		stretch.from_ns = bytes_get_step(in, stretch.until_ns);
		stretch.until_ns = stretch.from_ns + bytes_get_number(in);
		if (is_level)
			stretch.level = get_level(in);
		else
			stretch.whole = bytes_get_number(in);
		in->failed |= stretch.until_ns < stretch.from_ns;
		if (!in->failed)
			coarsen_stretch(sink, &stretch);
	}

	for (uint64_t count = bytes_get_number(in); count && !in->failed; count--) {
		cell.index = bytes_get_step(in, cell.index);
		cell.filled_ns = bytes_get_number(in);
		if (is_level) {
			cell.least = get_level(in);
			cell.most = get_level(in);
		}
		in->failed |= shift == EXACT;
		if (!in->failed)
			coarsen_cell(sink, &stretch.key, shift, cell);
	}
}

bool summary_replay(struct byte_source tracks, unsigned int shift, uint64_t begin_ns,
		    const struct track_sink *sink)
{
	while (tracks.at < tracks.end && !tracks.failed)
		replay_track(&tracks, shift, begin_ns, sink);
	return !tracks.failed;
}

static struct track_sink sink_into(struct track_set *set, unsigned int shift)
{
	return (struct track_sink){ shift, set, track_set_add_stretch, track_set_add_cell };
}

/* Frees the set. */
static struct byte_sink encode(struct track_set *set, unsigned int shift, uint64_t begin_ns)
{
	struct byte_sink out = { 0 };

	for (size_t i = 0; i < set->list.count; i++)
		put_track(&out, set->list.items[i], shift, begin_ns);
	track_set_free(set);
	must(!out.failed);
	return out;
}

static void put_part(struct byte_sink *out, const struct byte_sink *part)
{
	bytes_put_number(out, part->bytes.count);
	bytes_put(out, part->bytes.items, part->bytes.count);
}

static struct byte_sink coarser(const struct byte_sink *level, unsigned int shift,
				unsigned int new_shift, uint64_t begin_ns)
{
	struct track_set set = { 0 };
	const struct track_sink sink = sink_into(&set, new_shift);

	if (level->bytes.count)
		summary_replay((struct byte_source){ level->bytes.items,
						     level->bytes.items + level->bytes.count,
						     false },
			       shift, begin_ns, &sink);
	return encode(&set, new_shift, begin_ns);
}

/* From the finest that fits, to one whose cell is as long as the segment. */
static void put_levels(struct byte_sink *out, const struct summary_maker *maker,
		       struct time_range times, size_t room)
{
	uint64_t length_ns = times.until_ns - times.from_ns;
	struct track_set set = { 0 };
	unsigned int shift = EXACT + 1;
	struct track_sink sink;
	struct byte_sink level;

	while (length_ns >> shift >= FINEST_CELLS)
		shift++;
	sink = sink_into(&set, shift);
	for (size_t i = 0; i < maker->stretches.count; i++)
		coarsen_stretch(&sink, &maker->stretches.items[i]);
	level = encode(&set, shift, times.from_ns);

	for (bool last = false; !last;) {
		/* A quarter is kept for the levels above it. */
		bool fits = level.bytes.count + level.bytes.count / 4 + 8 <= room;
		unsigned int next = shift + (fits ? LEVEL_STEP : 1);
		struct byte_sink finer = level;

		last = !(length_ns >> shift) || next > MOST_SHIFT;
		if (fits) {
			bytes_put_number(out, shift);
			put_part(out, &level);
			room -= level.bytes.count + 8;
		}
		if (!last)
			level = coarser(&finer, shift, next, times.from_ns);
		free(finer.bytes.items);
		shift = next;
	}
}

void summary_cut(struct summary_maker *maker, struct time_range times, size_t most_bytes,
		 struct byte_sink *out)
{
	struct time_range reach = times;
	size_t start = out->bytes.count;
	struct track_set set = { 0 };
	struct byte_sink carried;

	for (size_t i = 0; i < maker->stretches.count; i++) {
		const struct stretch *stretch = &maker->stretches.items[i];

		reach.from_ns = earlier(reach.from_ns, stretch->from_ns);
		reach.until_ns = later(reach.until_ns, stretch->until_ns);
		if (stretch->from_ns < times.from_ns)
			track_set_add_stretch(&set, stretch);
	}
	carried = encode(&set, EXACT, times.from_ns);

	bytes_put_number(out, times.from_ns);
	bytes_put_number(out, times.from_ns - reach.from_ns);
	bytes_put_number(out, reach.until_ns - times.from_ns);
	put_part(out, &carried);
	if (out->bytes.count - start > most_bytes)
		out->bytes.count = start;
	else
		put_levels(out, maker, times, most_bytes - (out->bytes.count - start));

	free(carried.bytes.items);
	maker->stretches.count = 0;
}

void summary_maker_free(struct summary_maker *maker)
{
	free(maker->stretches.items);
	*maker = (struct summary_maker){ 0 };
}

bool summary_open(struct segment_summary *summary, struct byte_source bytes)
{
	summary->begin_ns = bytes_get_number(&bytes);
	summary->reach.from_ns = summary->begin_ns - bytes_get_number(&bytes);
	summary->reach.until_ns = summary->begin_ns + bytes_get_number(&bytes);
	summary->carried = bytes_get_part(&bytes, bytes_get_number(&bytes));
	summary->levels = bytes;
	return !bytes.failed;
}

bool summary_find_level(const struct segment_summary *summary, unsigned int *shift,
			struct byte_source *tracks)
{
	struct byte_source levels = summary->levels;
	unsigned int most = *shift;
	bool found = false;

	while (levels.at < levels.end) {
		uint64_t its_shift = bytes_get_number(&levels);
		struct byte_source its_tracks = bytes_get_part(&levels, bytes_get_number(&levels));

		if (levels.failed || its_shift == EXACT || its_shift > most)
			break;
		*shift = (unsigned int)its_shift;
		*tracks = its_tracks;
		found = true;
	}
	return found;
}
