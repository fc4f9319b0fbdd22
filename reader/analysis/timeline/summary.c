/* Writing and reading the summaries of a recording's index. */
#include "reader/analysis/timeline/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "reader/base/must.h"

#define FINEST_CELLS 128u	  /* in a segment, at most */
#define LEVEL_STEP 3u		  /* each level's cells are eight times as long as the last one's */
#define MOST_STRETCHES (1u << 21) /* in a segment that has a summary */
#define MOST_WHOLE_STRETCHES 2048u
#define STRING_OVERHEAD 64u /* in the directory and the file */

enum tb_next summary_take(void *user, const struct stretch *stretch)
{
	struct summary_maker *maker = user;

	maker->overflowed |= maker->stretches.count == MOST_STRETCHES;
	if (!maker->overflowed)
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

static void replay_stretches(struct byte_source *in, struct track_key key, uint64_t begin_ns,
			     const struct track_sink *sink)
{
	struct stretch stretch = { .key = key, .until_ns = begin_ns };

	for (uint64_t count = bytes_get_number(in); count && !in->failed; count--) {
		stretch.from_ns = bytes_get_step(in, stretch.until_ns);
		stretch.until_ns = stretch.from_ns + bytes_get_number(in);
		if (key.activity == ACTIVITY_LEVEL)
			stretch.level = get_level(in);
		else
			stretch.whole = bytes_get_number(in);
		in->failed |= stretch.until_ns < stretch.from_ns;
		if (!in->failed)
			coarsen_stretch(sink, &stretch);
	}
}

/* Cells that make one of the sink's are added up first, since that is cheaper than the sink. */
static void replay_cells(struct byte_source *in, struct track_key key, unsigned int shift,
			 uint64_t begin_ns, const struct track_sink *sink)
{
	uint64_t count = bytes_get_number(in);
	uint64_t index = begin_ns >> shift;
	struct track_cell sum = { 0 };

	in->failed |= count && shift == EXACT;
	for (uint64_t i = 0; i < count && !in->failed; i++) {
		struct track_cell cell = { 0 };

		index = bytes_get_step(in, index);
		cell.index = index >> (sink->shift - shift);
		cell.filled_ns = bytes_get_number(in);
		if (key.activity == ACTIVITY_LEVEL) {
			cell.least = get_level(in);
			cell.most = get_level(in);
		}

		if (i && cell.index == sum.index) {
			track_cell_add(&sum, &cell);
			continue;
		}
		if (i)
			sink->cell(sink->user, &key, &sum);
		sum = cell;
	}
	if (count && !in->failed)
		sink->cell(sink->user, &key, &sum);
}

bool summary_replay(struct byte_source tracks, unsigned int shift, uint64_t begin_ns,
		    const struct track_sink *sink)
{
	while (tracks.at < tracks.end && !tracks.failed) {
		const struct track_key key = get_key(&tracks);

		replay_stretches(&tracks, key, begin_ns, sink);
		replay_cells(&tracks, key, shift, begin_ns, sink);
	}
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

struct summary_cutter {
	const struct summary_maker *maker;
	struct summary_sink sink;
	struct segment_summary head;
	size_t room;
};

/* `spare` bytes must be left over. */
static bool put_string(struct summary_cutter *cutter, uint32_t string,
		       const struct byte_sink *bytes, size_t spare)
{
	if (bytes->bytes.count + STRING_OVERHEAD + spare > cutter->room)
		return false;
	cutter->room -= bytes->bytes.count + STRING_OVERHEAD;
	cutter->sink.put(cutter->sink.user, string, bytes);
	return true;
}

/* From the finest that fits, to one whose cell is as long as the segment. */
static void put_levels(struct summary_cutter *cutter, uint64_t length_ns)
{
	const struct summary_maker *maker = cutter->maker;
	uint64_t begin_ns = cutter->head.begin_ns;
	struct track_set set = { 0 };
	unsigned int shift = EXACT + 1;
	struct track_sink sink;
	struct byte_sink level;

	while (length_ns >> shift >= FINEST_CELLS)
		shift++;
	sink = sink_into(&set, shift);
	for (size_t i = 0; i < maker->stretches.count; i++)
		coarsen_stretch(&sink, &maker->stretches.items[i]);
	level = encode(&set, shift, begin_ns);

	for (bool last = false; !last;) {
		/* A quarter is kept for the levels above it. */
		bool fits =
			put_string(cutter, SUMMARY_LEVELS + shift, &level, level.bytes.count / 4);
		unsigned int next = shift + (fits ? LEVEL_STEP : 1);
		struct byte_sink finer = level;

		cutter->head.shifts |= (uint64_t)fits << shift;
		last = !(length_ns >> shift) || next > MOST_SHIFT;
		if (!last)
			level = coarser(&finer, shift, next, begin_ns);
		free(finer.bytes.items);
		shift = next;
	}
}

static bool belongs_in(enum summary_string string, const struct stretch *stretch, uint64_t begin_ns)
{
	return string == SUMMARY_CARRIED
		       ? stretch->from_ns < begin_ns
		       : activity_is_detail(&stretch->key) == (string == SUMMARY_DETAIL);
}

static void put_whole(struct summary_cutter *cutter, enum summary_string string, size_t most)
{
	const struct stretch *all = cutter->maker->stretches.items;
	struct track_set set = { 0 };
	struct byte_sink bytes;
	size_t count = 0;

	for (size_t i = 0; i < cutter->maker->stretches.count && count <= most; i++)
		count += belongs_in(string, &all[i], cutter->head.begin_ns);
	if (count > most)
		return;

	for (size_t i = 0; i < cutter->maker->stretches.count; i++)
		if (belongs_in(string, &all[i], cutter->head.begin_ns))
			track_set_add_stretch(&set, &all[i]);
	bytes = encode(&set, EXACT, cutter->head.begin_ns);
	cutter->head.strings |= (uint32_t)put_string(cutter, string, &bytes, 0) << string;
	free(bytes.bytes.items);
}

void summary_cut(struct summary_maker *maker, struct time_range times, size_t most_bytes,
		 struct summary_sink sink)
{
	struct summary_cutter cutter = { maker, sink, { .begin_ns = times.from_ns }, most_bytes };
	struct byte_sink head = { 0 };

	if (!maker->overflowed && times.from_ns <= times.until_ns &&
	    most_bytes > 2 * STRING_OVERHEAD) {
		cutter.room -= 2 * STRING_OVERHEAD;
		cutter.head.has_marks = maker->has_marks;
		put_levels(&cutter, times.until_ns - times.from_ns);
		put_whole(&cutter, SUMMARY_CARRIED, MOST_STRETCHES);
		put_whole(&cutter, SUMMARY_PLAIN, MOST_WHOLE_STRETCHES);
		put_whole(&cutter, SUMMARY_DETAIL, MOST_WHOLE_STRETCHES);

		bytes_put_number(&head, cutter.head.begin_ns);
		bytes_put_number(&head, cutter.head.shifts);
		bytes_put_number(&head, cutter.head.strings);
		bytes_put_number(&head, cutter.head.has_marks);
		sink.put(sink.user, SUMMARY_HEAD, &head);
	}

	free(head.bytes.items);
	maker->stretches.count = 0;
	maker->overflowed = maker->has_marks = false;
}

void summary_maker_free(struct summary_maker *maker)
{
	free(maker->stretches.items);
	*maker = (struct summary_maker){ 0 };
}

bool summary_open(struct segment_summary *summary, struct byte_source head)
{
	summary->begin_ns = bytes_get_number(&head);
	summary->shifts = bytes_get_number(&head);
	summary->strings = (uint32_t)bytes_get_number(&head);
	summary->has_marks = bytes_get_number(&head);
	return !head.failed;
}
