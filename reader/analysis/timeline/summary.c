/* Choosing what the summaries of a recording's index hold, within the bytes that they may take. */
#include "reader/analysis/timeline/summary.h"

#include <stdlib.h>

#include "reader/base/must.h"

#define FINEST_CELLS 256u /* in a segment, at most */
#define FINEST_GROUP_CELLS 64u
#define LEVEL_STEP 4u		  /* each level's cells are 16 times as long as the last one's */
#define COARSEST_CELLS 16u	  /* a level with fewer is the last */
#define KEPT_SHARE 6u		  /* of a level's bytes: what the levels above it need */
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

static struct track_sink sink_into(struct track_set *set, unsigned int shift)
{
	return (struct track_sink){ shift, set, track_set_add_stretch, track_set_add_cells };
}

/* Several levels as one, which is at least as coarse as each and begins with the first. */
static struct summary_level join(const struct summary_level *levels, size_t count,
				 unsigned int shift)
{
	struct track_set set = { 0 };
	const struct track_sink sink = sink_into(&set, shift);

	for (const struct summary_level *level = levels; level < levels + count; level++)
		tracks_replay(bytes_of(&level->tracks), level->shift, level->begin_ns, &sink);
	return (struct summary_level){ tracks_encode(&set, shift, levels->begin_ns), shift,
				       levels->begin_ns };
}

static unsigned int finest_shift(unsigned int shift, uint64_t length_ns, uint64_t most_cells)
{
	while (length_ns >> shift >= most_cells)
		shift++;
	return shift;
}

struct summary_cutter {
	struct summary_maker *maker;
	struct summary_sink sink;
	struct time_range times;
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

/* From the finest that fits. Leaves the last in `level`, and returns a bit for each that it put. */
static uint64_t put_levels(struct summary_cutter *cutter, enum summary_string first,
			   struct summary_level *level, uint64_t length_ns)
{
	uint64_t shifts = 0;

	for (;;) {
		struct summary_level finer = *level;
		bool is_last = length_ns >> finer.shift < COARSEST_CELLS ||
			       finer.shift + LEVEL_STEP > MOST_SHIFT;
		bool fits = put_string(cutter, first + finer.shift, &finer.tracks,
				       finer.tracks.bytes.count / KEPT_SHARE);

		shifts |= (uint64_t)fits << finer.shift;
		if (is_last && (fits || !(length_ns >> finer.shift) || finer.shift == MOST_SHIFT))
			return shifts;
		*level = join(&finer, 1, finer.shift + (fits ? LEVEL_STEP : 1));
		free(finer.tracks.bytes.items);
	}
}

static void put_own_levels(struct summary_cutter *cutter)
{
	struct summary_maker *maker = cutter->maker;
	uint64_t length_ns = cutter->times.until_ns - cutter->times.from_ns;
	unsigned int shift = finest_shift(EXACT + 1, length_ns, FINEST_CELLS);
	struct summary_level *level = &maker->group[maker->group_count++];
	struct track_set set = { 0 };
	const struct track_sink sink = sink_into(&set, shift);

	for (size_t i = 0; i < maker->stretches.count; i++)
		coarsen_stretch(&sink, &maker->stretches.items[i]);
	*level = (struct summary_level){ tracks_encode(&set, shift, cutter->head.own.begin_ns),
					 shift, cutter->head.own.begin_ns };
	cutter->head.own.shifts = put_levels(cutter, SUMMARY_LEVELS, level, length_ns);
}

/* They are made from the last level of each of the group's segments. */
static void put_group_levels(struct summary_cutter *cutter)
{
	const struct summary_maker *maker = cutter->maker;
	uint64_t length_ns =
		cutter->times.until_ns - earlier(maker->group->begin_ns, cutter->times.until_ns);
	unsigned int shift = finest_shift(EXACT + 1, length_ns, FINEST_GROUP_CELLS);
	struct summary_level level;

	for (size_t i = 0; i < GROUP_SEGMENTS; i++)
		shift = (unsigned int)later(shift, maker->group[i].shift);
	level = join(maker->group, GROUP_SEGMENTS, shift);
	cutter->head.group =
		(struct summary_levels){ level.begin_ns, .has_marks = maker->group_has_marks };
	cutter->head.group.shifts = put_levels(cutter, SUMMARY_GROUP_LEVELS, &level, length_ns);
	free(level.tracks.bytes.items);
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
		count += belongs_in(string, &all[i], cutter->head.own.begin_ns);
	if (count > most)
		return;

	for (size_t i = 0; i < cutter->maker->stretches.count; i++)
		if (belongs_in(string, &all[i], cutter->head.own.begin_ns))
			track_set_add_stretch(&set, &all[i]);
	bytes = tracks_encode(&set, EXACT, cutter->head.own.begin_ns);
	cutter->head.strings |= (uint32_t)put_string(cutter, string, &bytes, 0) << string;
	free(bytes.bytes.items);
}

/* A gap may lie outside the trace's times, and a mark may come to be hidden. */
static void count_stretches(struct summary_cutter *cutter)
{
	for (size_t i = 0; i < cutter->maker->stretches.count; i++) {
		const struct stretch *stretch = &cutter->maker->stretches.items[i];

		if (stretch->until_ns < cutter->times.from_ns ||
		    stretch->from_ns > cutter->times.until_ns ||
		    stretch->key.activity == ACTIVITY_GAP || stretch->key.activity == ACTIVITY_MARK)
			continue;
		cutter->head.plain_count += !activity_is_detail(&stretch->key);
		cutter->head.detailed_count++;
	}
}

static void put_levels_head(struct byte_sink *out, const struct summary_levels *levels)
{
	bytes_put_number(out, levels->begin_ns);
	bytes_put_number(out, levels->shifts);
	bytes_put_number(out, levels->has_marks);
}

static void get_levels_head(struct byte_source *in, struct summary_levels *levels)
{
	levels->begin_ns = bytes_get_number(in);
	levels->shifts = bytes_get_number(in);
	levels->has_marks = bytes_get_number(in);
}

static void put_head(const struct summary_cutter *cutter)
{
	struct byte_sink head = { 0 };

	put_levels_head(&head, &cutter->head.own);
	put_levels_head(&head, &cutter->head.group);
	bytes_put_number(&head, cutter->head.strings);
	bytes_put_number(&head, cutter->head.plain_count);
	bytes_put_number(&head, cutter->head.detailed_count);
	cutter->sink.put(cutter->sink.user, SUMMARY_HEAD, &head);
	free(head.bytes.items);
}

bool summary_open(struct segment_summary *summary, struct byte_source head)
{
	get_levels_head(&head, &summary->own);
	get_levels_head(&head, &summary->group);
	summary->strings = (uint32_t)bytes_get_number(&head);
	summary->plain_count = (uint32_t)bytes_get_number(&head);
	summary->detailed_count = (uint32_t)bytes_get_number(&head);
	return !head.failed;
}

/* What a group's last segment keeps of `room`: its levels take about as much as three of theirs. */
static size_t group_bytes(const struct summary_maker *maker, size_t room)
{
	return maker->group_count == GROUP_SEGMENTS - 1
		       ? (size_t)earlier(3 * maker->group[GROUP_SEGMENTS - 2].tracks.bytes.count,
					 room / 2)
		       : 0;
}

static void end_group(struct summary_maker *maker)
{
	while (maker->group_count)
		free(maker->group[--maker->group_count].tracks.bytes.items);
	maker->group_has_marks = false;
}

void summary_cut(struct summary_maker *maker, struct time_range times, size_t most_bytes,
		 struct summary_sink sink)
{
	struct summary_cutter cutter = { maker,
					 sink,
					 times,
					 { .own = { times.from_ns,
						    .has_marks = maker->has_marks } },
					 most_bytes };

	if (!maker->overflowed && times.from_ns <= times.until_ns &&
	    most_bytes > 2 * STRING_OVERHEAD) {
		size_t for_group = group_bytes(maker, most_bytes - 2 * STRING_OVERHEAD);

		cutter.room -= 2 * STRING_OVERHEAD + for_group;
		maker->group_has_marks |= maker->has_marks;
		put_own_levels(&cutter);
		put_whole(&cutter, SUMMARY_CARRIED, MOST_STRETCHES);
		cutter.room += for_group;
		if (maker->group_count == GROUP_SEGMENTS)
			put_group_levels(&cutter);
		put_whole(&cutter, SUMMARY_PLAIN, MOST_WHOLE_STRETCHES);
		put_whole(&cutter, SUMMARY_DETAIL, MOST_WHOLE_STRETCHES);
		count_stretches(&cutter);
		put_head(&cutter);
	}

	if (++maker->segments % GROUP_SEGMENTS == 0)
		end_group(maker);
	maker->stretches.count = 0;
	maker->overflowed = maker->has_marks = false;
}

void summary_maker_free(struct summary_maker *maker)
{
	end_group(maker);
	free(maker->stretches.items);
	*maker = (struct summary_maker){ 0 };
}
