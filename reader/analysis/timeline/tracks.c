/* Making stretches coarse, and gathering them into tracks. */
#include "reader/analysis/timeline/tracks.h"

#include <stdlib.h>
#include <string.h>

#include "reader/base/must.h"

/* What no picture could tell apart within a cell is left out, so that the tracks are few. */
static void coarsen_key(struct track_key *key)
{
	switch (key->activity) {
	case ACTIVITY_WAITING:
		key->reason = key->reason == TB_WAIT_LOCK ? TB_WAIT_LOCK : TB_WAIT;
		__attribute__((fallthrough));
	case ACTIVITY_READY:
	case ACTIVITY_HOLDING:
	case ACTIVITY_CALL:
		key->detail = TB_UNKNOWN;
		__attribute__((fallthrough));
	case ACTIVITY_SPAN:
	case ACTIVITY_REQUEST:
	case ACTIVITY_MARK:
		if (key->thread != NO_THREAD)
			key->cpu = EVERY_CPU;
		break;
	case ACTIVITY_IRQ:
		key->thread = NO_THREAD;
		break;
	default:
		break;
	}
}

void coarsen_stretch(const struct track_sink *sink, const struct stretch *stretch)
{
	uint64_t length_ns = stretch->until_ns - stretch->from_ns;
	uint64_t index = stretch->from_ns >> sink->shift;
	uint64_t room_ns = ((index + 1) << sink->shift) - stretch->from_ns;
	struct track_cell cells[2];
	struct track_key key;
	double level;

	if (sink->shift == EXACT || length_ns >> sink->shift) {
		sink->stretch(sink->user, stretch);
		return;
	}
	if (stretch->key.activity == ACTIVITY_WAKE)
		return;

	key = stretch->key;
	coarsen_key(&key);
	level = key.activity == ACTIVITY_LEVEL ? stretch->level : 0;
	cells[0] =
		(struct track_cell){ index, length_ns > room_ns ? room_ns : length_ns + !length_ns,
				     level, level };
	if (length_ns > room_ns)
		cells[1] = (struct track_cell){ index + 1, length_ns - room_ns, level, level };
	sink->cells(sink->user, &key, cells, length_ns > room_ns ? 2 : 1);
}

static uint64_t small_parts(const struct track_key *key)
{
	return (uint64_t)key->activity << 56 | (uint64_t)key->reason << 48 |
	       (uint64_t)key->thread << 16 | key->cpu;
}

static struct track *track_for(struct track_set *set, const struct track_key *key)
{
	struct track *track;

	/* A key whose place is taken tries the next. */
	uint64_t place = map_mix(small_parts(key), key->detail);

	for (; (track = map_get(&set->by_key, place)); place++)
		if (!memcmp(&track->key, key, sizeof(*key)))
			return track;

	track = must(map_make(&set->by_key, place, sizeof(*track)));
	track->key = *key;
	*must(array_push(&set->list)) = track;
	return track;
}

void track_set_add_stretch(void *set, const struct stretch *stretch)
{
	struct track *track = track_for(set, &stretch->key);

	*must(array_push(&track->stretches)) = *stretch;
}

/* A track's cells come almost in order, so the search is from the end. */
static void add_cell(struct track *track, const struct track_cell *cell)
{
	size_t after = track->cells.count;
	struct track_cell *old;

	while (after && track->cells.items[after - 1].index > cell->index)
		after--;
	if (after && track->cells.items[after - 1].index == cell->index) {
		track_cell_add(&track->cells.items[after - 1], cell);
		return;
	}

	must(array_push(&track->cells));
	old = &track->cells.items[after];
	memmove(old + 1, old, (track->cells.count - 1 - after) * sizeof(*old));
	*old = *cell;
}

void track_set_add_cells(void *set, const struct track_key *key, const struct track_cell *cells,
			 size_t count)
{
	struct track *track = track_for(set, key);
	size_t had = track->cells.count;

	for (; count && had && cells->index <= track->cells.items[had - 1].index; count--) {
		add_cell(track, cells++);
		had = track->cells.count;
	}
	if (!count)
		return;

	must(array_reserve(&track->cells, had + count));
	memcpy(track->cells.items + had, cells, count * sizeof(*cells));
	track->cells.count += count;
}

static int compare(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int by_key(const void *left, const void *right)
{
	const struct track_key *a = &(*(struct track *const *)left)->key;
	const struct track_key *b = &(*(struct track *const *)right)->key;
	int order = compare(small_parts(a), small_parts(b));

	return order ? order : compare(a->detail, b->detail);
}

static int by_time(const void *left, const void *right)
{
	const struct stretch *a = left;
	const struct stretch *b = right;

	if (a->from_ns != b->from_ns)
		return compare(a->from_ns, b->from_ns);
	if (a->until_ns != b->until_ns)
		return compare(a->until_ns, b->until_ns);
	if (a->key.activity == ACTIVITY_LEVEL)
		return (a->level > b->level) - (a->level < b->level);
	return a->whole - b->whole;
}

void track_set_sort(struct track_set *set)
{
	if (set->list.count)
		qsort(set->list.items, set->list.count, sizeof(struct track *), by_key);
	for (size_t i = 0; i < set->list.count; i++) {
		struct track *track = set->list.items[i];

		if (track->stretches.count)
			qsort(track->stretches.items, track->stretches.count,
			      sizeof(struct stretch), by_time);
	}
}

static void free_track(void *user)
{
	struct track *track = user;

	free(track->stretches.items);
	free(track->cells.items);
	free(track);
}

void track_set_free(struct track_set *set)
{
	map_free(&set->by_key, free_track);
	free(set->list.items);
	*set = (struct track_set){ 0 };
}
