/* Choosing a window's lanes, and gathering their tracks. */
#include "reader/analysis/timeline/lanes.h"

#include <stdlib.h>

#include "reader/base/must.h"
#include "reader/trace/trace.h"

/* The lane of a track's interrupt, span or plot. Its kind is LANE_KINDS if it has none. */
static struct lane own_lane_of(const struct track_key *key)
{
	struct lane lane = {
		.kind = LANE_KINDS, .sort = key->reason, .id = key->detail, .place = NO_LANE
	};

	if (key->activity == ACTIVITY_IRQ || key->activity == ACTIVITY_MASKED) {
		lane.kind = LANE_IRQ;
	} else if (key->activity == ACTIVITY_SPAN) {
		lane.kind = LANE_SPAN;
	} else if (key->activity == ACTIVITY_REQUEST) {
		lane.kind = LANE_REQUEST;
	} else if (key->activity == ACTIVITY_LEVEL) {
		lane.kind = LANE_PLOT;
		lane.cpu = key->reason == SERIES_COUNTER ? key->cpu : 0;
	}
	return lane;
}

/* Its place in the map, which is free if it is not there. One that is taken leads to the next. */
static uint64_t find_other(const struct timeline *timeline, const struct lane *like)
{
	uint64_t place = map_mix((uint64_t)like->cpu << 16 | (uint64_t)like->sort << 8 | like->kind,
				 like->id);
	const struct lane *lane;

	while ((lane = map_get(&timeline->others, place)) &&
	       (lane->kind != like->kind || lane->sort != like->sort || lane->id != like->id ||
		lane->cpu != like->cpu))
		place++;
	return place;
}

/* Whether --cpu and --thread let a track into a lane of its own subject. */
static bool is_selected(const struct timeline *timeline, const struct track_key *key)
{
	if ((key->activity == ACTIVITY_SPAN || key->activity == ACTIVITY_REQUEST) &&
	    key->thread < timeline->threads.count)
		return timeline->threads.items[key->thread].selected;
	return key->cpu == EVERY_CPU ||
	       (key->cpu < timeline->cpus.count && timeline->cpus.items[key->cpu].selected);
}

uint32_t timeline_thread_lane(const struct timeline *timeline, uint64_t thread)
{
	return thread < timeline->threads.count ? timeline->threads.items[thread].place : NO_LANE;
}

uint32_t timeline_cpu_lane(const struct timeline *timeline, uint32_t cpu)
{
	return cpu < timeline->cpus.count ? timeline->cpus.items[cpu].place : NO_LANE;
}

uint32_t timeline_own_lane(const struct timeline *timeline, const struct track_key *key)
{
	const struct lane like = own_lane_of(key);
	const struct lane *lane;

	if (like.kind == LANE_KINDS || !is_selected(timeline, key))
		return NO_LANE;
	lane = map_get(&timeline->others, find_other(timeline, &like));
	return lane ? lane->place : NO_LANE;
}

/* A summary in an index has every detail, which a plain picture must not show. */
static bool is_wanted(const struct timeline *timeline, const struct track_key *key)
{
	return timeline->request->detailed || !activity_is_detail(key);
}

static void weigh(struct timeline *timeline, const struct track_key *key, uint64_t busy_ns)
{
	const struct lane like = own_lane_of(key);
	struct lane *lane;

	if (!is_wanted(timeline, key) || !is_selected(timeline, key))
		return;
	if (like.kind != LANE_KINDS) {
		lane = must(
			map_obtain(&timeline->others, find_other(timeline, &like), sizeof(*lane)));
		if (!lane->present)
			*lane = like;
		lane->selected = true;
	} else if (key->activity <= ACTIVITY_WAITING && key->thread < timeline->threads.count) {
		lane = &timeline->threads.items[key->thread];
	} else {
		return;
	}

	/* The short waits of a thread that has moved do not say where it last ran. */
	if (key->cpu != EVERY_CPU || lane->kind != LANE_THREAD ||
	    !timeline->request->selection->cpus.count)
		lane->present = true;
	lane->weight += key->activity == ACTIVITY_WAITING ? 0 : busy_ns;
}

static void weigh_stretch(void *user, const struct stretch *stretch)
{
	struct timeline *timeline = user;

	weigh(timeline, &stretch->key,
	      earlier(stretch->until_ns, timeline->window.until_ns) -
		      later(stretch->from_ns, timeline->window.from_ns));
}

static void weigh_cells(void *timeline, const struct track_key *key, const struct track_cell *cells,
			size_t count)
{
	uint64_t busy_ns = 0;

	while (count)
		busy_ns += cells[--count].filled_ns;
	weigh(timeline, key, busy_ns);
}

static int compare(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int by_place(const void *left, const void *right)
{
	const struct lane *a = *(struct lane *const *)left;
	const struct lane *b = *(struct lane *const *)right;

	if (a->kind != b->kind)
		return compare(a->kind, b->kind);
	if (a->sort != b->sort)
		return compare(a->sort, b->sort);
	if (a->rank != b->rank)
		return a->rank < b->rank ? -1 : 1;
	return a->id != b->id ? compare(a->id, b->id) : compare(a->cpu, b->cpu);
}

static int by_weight(const void *left, const void *right)
{
	const struct lane *a = *(struct lane *const *)left;
	const struct lane *b = *(struct lane *const *)right;

	return a->weight != b->weight ? compare(b->weight, a->weight) : by_place(left, right);
}

static void list_candidates(struct timeline *timeline)
{
	const struct selection *selection = timeline->request->selection;
	const struct tb_trace_info *info = tb_trace_info(timeline->trace);
	const struct tb_thread *thread;

	for (uint32_t cpu = 0; cpu < info->cpus; cpu++)
		*must(array_push(&timeline->cpus)) =
			(struct lane){ .kind = LANE_CPU,
				       .cpu = cpu,
				       .present = true,
				       .selected = selection_has_cpu(selection, cpu),
				       .place = NO_LANE };

	for (uint32_t i = 0; (thread = trace_thread_at(timeline->trace, i)); i++)
		*must(array_push(&timeline->threads)) = (struct lane){
			.kind = LANE_THREAD,
			.id = i,
			.thread = thread,
			.selected = selection_has_life(selection, thread),
			.rank = thread->priority == TB_UNKNOWN_PRIORITY ? INT64_MAX
				: info->low_is_urgent			? thread->priority
						      : -(int64_t)thread->priority,
			.place = NO_LANE,
		};
}

static void propose(struct timeline *timeline, struct lane *lane)
{
	if (lane->present && lane->selected)
		*must(array_push(&timeline->lanes)) = lane;
}

static void choose_lanes(struct timeline *timeline)
{
	size_t chosen[LANE_KINDS] = { 0 };
	size_t count = 0;
	struct lane *lane;

	for (size_t i = 0; i < timeline->cpus.count; i++)
		propose(timeline, &timeline->cpus.items[i]);
	for (size_t i = 0; i < timeline->threads.count; i++)
		propose(timeline, &timeline->threads.items[i]);
	for (size_t cursor = 0; (lane = map_next(&timeline->others, &cursor));)
		propose(timeline, lane);
	if (!timeline->lanes.count)
		return;

	qsort(timeline->lanes.items, timeline->lanes.count, sizeof(struct lane *), by_weight);
	for (size_t i = 0; i < timeline->lanes.count; i++) {
		lane = timeline->lanes.items[i];
		if (lane->kind == LANE_CPU ||
		    chosen[lane->kind]++ < timeline->request->most[lane->kind])
			timeline->lanes.items[count++] = lane;
		else
			timeline->left_out[lane->kind]++;
	}

	timeline->lanes.count = count;
	qsort(timeline->lanes.items, count, sizeof(struct lane *), by_place);
	for (uint32_t i = 0; i < count; i++)
		timeline->lanes.items[i]->place = i;
}

static bool is_shown(const struct timeline *timeline, const struct track_key *key)
{
	bool lies_in_cpu = key->activity == ACTIVITY_RUNNING || key->activity == ACTIVITY_IRQ ||
			   key->thread == NO_THREAD;

	return is_wanted(timeline, key) &&
	       (key->activity == ACTIVITY_GAP ||
		timeline_thread_lane(timeline, key->thread) != NO_LANE ||
		(lies_in_cpu && timeline_cpu_lane(timeline, key->cpu) != NO_LANE) ||
		timeline_own_lane(timeline, key) != NO_LANE);
}

static void gather_stretch(void *user, const struct stretch *stretch)
{
	struct timeline *timeline = user;

	if (is_shown(timeline, &stretch->key))
		track_set_add_stretch(&timeline->tracks, stretch);
}

/* The short runs of all threads that have no lane share a track on each CPU. */
static void gather_cells(void *user, const struct track_key *key, const struct track_cell *cells,
			 size_t count)
{
	struct timeline *timeline = user;
	struct track_key shared = *key;

	if (key->activity == ACTIVITY_RUNNING &&
	    timeline_thread_lane(timeline, key->thread) == NO_LANE)
		shared.thread = NO_THREAD;
	if (is_shown(timeline, &shared))
		track_set_add_cells(&timeline->tracks, &shared, cells, count);
}

void timeline_make(struct timeline *timeline, struct tb_trace *trace,
		   const struct timeline_store *store, const struct lanes_request *request)
{
	struct time_range window = request->window;
	unsigned int shift = request->exact ? EXACT : timeline_store_fit(store, &window);

	*timeline = (struct timeline){ .trace = trace,
				       .window = { window.from_ns,
						   later(window.until_ns, window.from_ns + 1) },
				       .shift = shift,
				       .request = request };
	list_candidates(timeline);
	timeline_store_visit(store, window,
			     &(struct track_sink){ shift, timeline, weigh_stretch, weigh_cells });
	choose_lanes(timeline);
	timeline_store_visit(store, window,
			     &(struct track_sink){ shift, timeline, gather_stretch, gather_cells });
	track_set_sort(&timeline->tracks);
	timeline->request = NULL;
}

void timeline_free(struct timeline *timeline)
{
	free(timeline->lanes.items);
	free(timeline->threads.items);
	free(timeline->cpus.items);
	map_free(&timeline->others, free);
	track_set_free(&timeline->tracks);
	*timeline = (struct timeline){ 0 };
}
