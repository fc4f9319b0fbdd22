/* Sharing a window's tracks out among the columns of its lanes. */
#include "reader/view/timeline/raster.h"

#include <float.h>
#include <stdlib.h>

#include "reader/base/must.h"
#include "reader/trace/trace.h"
#include "reader/view/timeline/captions.h"

#define ARROW_SPACING 100 /* two like arrows are at least 1/100 of the width apart */
#define NEARLY_ALL 0.999f

/* What is painted: a stretch, which fills its times, or a cell, which fills a part of them. */
struct stroke {
	const struct track_key *key;
	struct time_range times;
	double density;
	double least; /* of a level */
	double most;
};

double raster_column(const struct raster *raster, uint64_t time_ns)
{
	double offset = time_ns >= raster->from_ns ? (double)(time_ns - raster->from_ns)
						   : -(double)(raster->from_ns - time_ns);

	return offset * (double)raster->columns / (double)(raster->until_ns - raster->from_ns);
}

unsigned int raster_colour(const struct raster *raster, uint32_t thread)
{
	uint32_t lane = timeline_thread_lane(&raster->timeline, thread);

	return lane == NO_LANE ? THREAD_COLOURS : raster->lanes[lane].colour;
}

static void make_lanes(struct raster *raster)
{
	unsigned int threads = 0;

	raster->lane_count = raster->timeline.lanes.count;
	raster->lanes = must(calloc(raster->lane_count + 1, sizeof(*raster->lanes)));
	raster->pixels =
		must(calloc(raster->lane_count * raster->columns + 1, sizeof(struct pixel)));

	for (size_t i = 0; i < raster->lane_count; i++) {
		struct raster_lane *lane = &raster->lanes[i];
		struct text label = text_in(lane->label, sizeof(lane->label));

		lane->lane = raster->timeline.lanes.items[i];
		lane->pixels = raster->pixels + i * raster->columns;
		lane->least = DBL_MAX;
		lane->most = -DBL_MAX;
		if (lane->lane->kind == LANE_THREAD)
			lane->colour = threads++ % THREAD_COLOURS;
		caption_lane(&label, raster->trace, lane->lane);
		text_string(&label);
	}
}

static void cover_plot(struct raster_lane *lane, struct pixel *pixel, const struct stroke *stroke)
{
	if (!pixel->level.known || stroke->least < pixel->level.least)
		pixel->level.least = stroke->least;
	if (!pixel->level.known || stroke->most > pixel->level.most)
		pixel->level.most = stroke->most;
	pixel->level.known = true;
	lane->least = stroke->least < lane->least ? stroke->least : lane->least;
	lane->most = stroke->most > lane->most ? stroke->most : lane->most;
}

static void cover(const struct raster *raster, struct raster_lane *lane, size_t column,
		  const struct stroke *stroke, double covered)
{
	const struct track_key *key = stroke->key;
	struct pixel *pixel = &lane->pixels[column];
	float share = (float)(covered * stroke->density);

	if (key->activity == ACTIVITY_LEVEL) {
		cover_plot(lane, pixel, stroke);
		return;
	}

	share = share > FLT_MIN ? share : FLT_MIN;
	pixel->share[key->activity] += share;
	if (key->activity == ACTIVITY_RUNNING && lane->lane->kind == LANE_CPU)
		pixel->runs[raster_colour(raster, key->thread)] += share;
	if (key->activity == ACTIVITY_HOLDING)
		pixel->lock = key;
	if (key->activity == ACTIVITY_HOLDING || key->activity == ACTIVITY_IRQ)
		return;

	pixel->painted = share + (pixel->painting == key ? pixel->painted : 0);
	pixel->painting = key;
	if (pixel->painted > pixel->main_share) {
		pixel->main_share = pixel->painted;
		pixel->main = key;
	}
}

static void paint_lane(struct raster *raster, size_t place, const struct stroke *stroke)
{
	uint64_t from_ns = later(stroke->times.from_ns, raster->from_ns);
	uint64_t until_ns = earlier(stroke->times.until_ns, raster->until_ns);
	double left = raster_column(raster, from_ns);
	double right = raster_column(raster, until_ns);
	size_t column = (size_t)left < raster->columns ? (size_t)left : raster->columns - 1;

	/* One that only touches the window's edge is outside it. */
	if (place == NO_LANE ||
	    (from_ns == until_ns && (stroke->times.from_ns != stroke->times.until_ns ||
				     stroke->key->activity == ACTIVITY_READY)))
		return;

	for (; column + 1 < raster->columns && right > (double)(column + 1);
	     left = (double)++column)
		cover(raster, &raster->lanes[place], column, stroke, (double)(column + 1) - left);
	cover(raster, &raster->lanes[place], column, stroke, right - left);
}

static void paint_track(struct raster *raster, size_t place, const struct track *track)
{
	for (size_t i = 0; place != NO_LANE && i < track->stretches.count; i++) {
		const struct stretch *stretch = &track->stretches.items[i];
		double level = track->key.activity == ACTIVITY_LEVEL ? stretch->level : 0;

		paint_lane(raster, place,
			   &(struct stroke){ &track->key,
					     { stretch->from_ns, stretch->until_ns },
					     1,
					     level,
					     level });
	}

	for (size_t i = 0; place != NO_LANE && i < track->cells.count; i++) {
		const struct track_cell *cell = &track->cells.items[i];
		struct time_range times = timeline_cell_times(&raster->timeline, cell->index);

		if (times.from_ns < times.until_ns)
			paint_lane(
				raster, place,
				&(struct stroke){ &track->key, times,
						  (double)cell->filled_ns /
							  (double)(times.until_ns - times.from_ns),
						  cell->least, cell->most });
	}
}

/*
 * A blank in the lane of an interrupt or a span means that there was none, so gaps show there too.
 */
static void paint_gaps(struct raster *raster, const struct track *track)
{
	for (size_t i = 0; i < raster->lane_count; i++) {
		const struct lane *lane = raster->lanes[i].lane;

		if (lane_is_of_occurrences(lane) ||
		    (lane->kind == LANE_CPU &&
		     (track->key.cpu == EVERY_CPU || track->key.cpu == lane->cpu)))
			paint_track(raster, i, track);
	}
}

static struct arrow *weakest_arrow(struct raster *raster)
{
	struct arrow *weakest = raster->arrows;

	for (size_t i = 1; i < raster->arrow_count; i++)
		if (raster->arrows[i].latency_ns < weakest->latency_ns)
			weakest = &raster->arrows[i];
	return weakest;
}

/* The slot that a new arrow competes for: a similar arrow nearby, a free one, or the weakest. */
static struct arrow *rival_of(struct raster *raster, const struct arrow *arrow)
{
	size_t near = raster->columns / ARROW_SPACING;

	for (struct arrow *old = raster->arrows; old < raster->arrows + raster->arrow_count; old++)
		if (old->from == arrow->from && old->to == arrow->to &&
		    old->column + near >= arrow->column && arrow->column + near >= old->column)
			return old;
	return raster->arrow_count < RASTER_ARROWS ? &raster->arrows[raster->arrow_count++]
						   : weakest_arrow(raster);
}

static void add_arrows(struct raster *raster, const struct track *wakes)
{
	const struct timeline *timeline = &raster->timeline;
	struct arrow arrow = { .from = wakes->key.detail == NO_THREAD
					       ? timeline_cpu_lane(timeline, wakes->key.cpu)
					       : timeline_thread_lane(timeline, wakes->key.detail),
			       .to = timeline_thread_lane(timeline, wakes->key.thread) };

	if (arrow.from == NO_LANE || arrow.to == NO_LANE || arrow.from == arrow.to)
		return;
	for (size_t i = 0; i < wakes->stretches.count; i++) {
		const struct stretch *wake = &wakes->stretches.items[i];
		struct arrow *rival;

		if (wake->from_ns < raster->from_ns)
			continue;
		raster->wakes++;
		arrow.column = (size_t)raster_column(raster, wake->from_ns);
		arrow.latency_ns = wake->until_ns - wake->from_ns;
		rival = rival_of(raster, &arrow);
		if (rival->from == rival->to || arrow.latency_ns > rival->latency_ns)
			*rival = arrow;
	}
}

static void paint(struct raster *raster, const struct track *track)
{
	const struct timeline *timeline = &raster->timeline;
	const struct track_key *key = &track->key;

	switch (key->activity) {
	case ACTIVITY_WAKE:
		add_arrows(raster, track);
		break;
	case ACTIVITY_GAP:
		paint_gaps(raster, track);
		break;
	case ACTIVITY_IRQ:
		paint_track(raster, timeline_cpu_lane(timeline, key->cpu), track);
		paint_track(raster, timeline_own_lane(timeline, key), track);
		break;
	case ACTIVITY_RUNNING:
	case ACTIVITY_IDLE:
		paint_track(raster, timeline_cpu_lane(timeline, key->cpu), track);
		__attribute__((fallthrough));
	case ACTIVITY_READY:
	case ACTIVITY_WAITING:
	case ACTIVITY_HOLDING:
		paint_track(raster, timeline_thread_lane(timeline, key->thread), track);
		break;
	default:
		paint_track(raster, timeline_own_lane(timeline, key), track);
	}
}

void raster_make(struct raster *raster, struct tb_trace *trace, const struct timeline_store *store,
		 const struct lanes_request *request, size_t columns)
{
	*raster = (struct raster){ .trace = trace,
				   .first_ns = tb_trace_info(trace)->first_ns,
				   .columns = columns,
				   .in_ticks = trace_meta(trace)->timeless };
	timeline_make(&raster->timeline, trace, store, request);
	raster->from_ns = raster->timeline.window.from_ns;
	raster->until_ns = raster->timeline.window.until_ns;

	make_lanes(raster);
	for (size_t i = 0; i < raster->timeline.tracks.list.count; i++)
		paint(raster, raster->timeline.tracks.list.items[i]);
}

void raster_free(struct raster *raster)
{
	timeline_free(&raster->timeline);
	free(raster->lanes);
	free(raster->pixels);
	*raster = (struct raster){ 0 };
}

bool pixel_is_plain(const struct pixel *pixel)
{
	static const uint8_t bars[] = { ACTIVITY_RUNNING, ACTIVITY_READY, ACTIVITY_WAITING,
					ACTIVITY_IDLE, ACTIVITY_GAP };

	if (pixel->main_share < NEARLY_ALL)
		return false;
	for (size_t i = 0; i < COUNT_OF(bars); i++)
		if (bars[i] != pixel->main->activity && pixel->share[bars[i]] > 0)
			return false;
	return true;
}

size_t raster_stretch_end(const struct raster *raster, const struct raster_lane *lane,
			  size_t column)
{
	const struct pixel *first = &lane->pixels[column];
	bool plain = pixel_is_plain(first);

	for (column++; column < raster->columns; column++)
		if (pixel_is_plain(&lane->pixels[column]) != plain ||
		    (plain && lane->pixels[column].main != first->main))
			break;
	return column;
}

void raster_describe(struct text *text, const struct raster *raster, const struct raster_lane *lane,
		     const struct pixel *pixel)
{
	if (pixel_is_plain(pixel) &&
	    pixel->main->activity ==
		    (lane->lane->kind == LANE_CPU ? ACTIVITY_RUNNING : ACTIVITY_WAITING))
		caption_track(text, raster->trace, pixel->main);
}

double raster_base(const struct raster_lane *lane)
{
	return lane->lane->sort == SERIES_VALUE ? lane->least : 0;
}

/* Halving keeps the widest range finite. */
double raster_height(const struct raster_lane *lane, double level)
{
	double range = lane->most / 2 - raster_base(lane) / 2;
	double height = range > 0 ? (level / 2 - raster_base(lane) / 2) / range : 0;

	return height > 0 ? height : 0;
}

void raster_tell_left_out(struct text *text, const struct raster *raster)
{
	static const char *const plurals[LANE_KINDS] = { [LANE_IRQ] = "interrupts",
							 [LANE_THREAD] = "threads",
							 [LANE_SPAN] = "spans",
							 [LANE_REQUEST] = "calls",
							 [LANE_PLOT] = "plots" };
	const char *before = " Not shown: ";

	for (enum lane_kind kind = LANE_IRQ; kind < LANE_KINDS; kind++) {
		if (!raster->timeline.left_out[kind])
			continue;
		text_printf(text, "%s%zu quieter %s", before, raster->timeline.left_out[kind],
			    plurals[kind]);
		before = ", ";
	}
	if (*before == ',')
		text_add(text, "; see --lanes.");
}
