/* A window of a timeline at a fixed size: its lanes, cut into columns. */
#ifndef READER_VIEW_TIMELINE_RASTER_H
#define READER_VIEW_TIMELINE_RASTER_H

#include "reader/analysis/timeline/lanes.h"
#include "reader/base/text.h"
#include "reader/table/column.h"

#define RASTER_ARROWS 40u

/* The threads' lanes take the colours in turn. The next number is for a thread with no lane. */
#define THREAD_COLOURS 12u

/* A picture has no use for the details and the wake-ups that follow these. */
#define PAINTED_ACTIVITIES (ACTIVITY_REQUEST + 1)

struct pixel {
	float share[PAINTED_ACTIVITIES]; /* of the column's time; above 0 for anything at all */
	union {
		float runs[THREAD_COLOURS + 1]; /* in a CPU's lane: the share of each colour */
		struct {
			bool known;
			double least;
			double most;
		} level; /* in a plot */
	};

	/* The run, wait or the like that fills most of it, to take a label from; or NULL. */
	const struct track_key *main;
	float main_share;
	const struct track_key *lock; /* a hold that is here */

	const struct track_key *painting; /* the latest track, and its share so far */
	float painted;
};

struct raster_lane {
	const struct lane *lane;
	char label[LABEL_BYTES]; /* raw */
	unsigned int colour;	 /* of a thread's lane */
	double least;		 /* the range of a plot */
	double most;
	struct pixel *pixels;
};

struct arrow {
	size_t column;
	size_t from; /* lanes */
	size_t to;
	uint64_t latency_ns;
};

struct raster {
	struct timeline timeline;
	struct tb_trace *trace;
	uint64_t first_ns; /* of the trace */
	uint64_t from_ns;
	uint64_t until_ns; /* later than from_ns */
	size_t columns;
	bool in_ticks; /* the times are those of a clock whose rate is unknown */

	struct raster_lane *lanes;
	size_t lane_count;

	/* The wake-ups with the longest latencies. */
	struct arrow arrows[RASTER_ARROWS];
	size_t arrow_count;
	uint64_t wakes; /* in the window, between lanes that are shown; if it has cells, the slow
			   ones */

	struct pixel *pixels;
};

void raster_make(struct raster *raster, struct tb_trace *trace, const struct timeline_store *store,
		 const struct lanes_request *request, size_t columns);
void raster_free(struct raster *raster);

/* The column of a time, which may lie outside. */
double raster_column(const struct raster *raster, uint64_t time_ns);

/* Whether that lane is the first of another kind than the one above it. */
static inline bool raster_begins_group(const struct raster *raster, size_t lane)
{
	return lane && raster->lanes[lane].lane->kind != raster->lanes[lane - 1].lane->kind;
}

/* Up to THREAD_COLOURS. */
unsigned int raster_colour(const struct raster *raster, uint32_t thread);

/* Whether one run, wait or the like is all that the pixel shows, so that a label hides nothing. */
bool pixel_is_plain(const struct pixel *pixel);

static inline bool pixel_awaits_lock(const struct pixel *pixel)
{
	return pixel->main && pixel->main->activity == ACTIVITY_WAITING &&
	       pixel->main->reason == TB_WAIT_LOCK;
}

/* The first column after `column` that is not as plain as it, or not with the same thing. */
size_t raster_stretch_end(const struct raster *raster, const struct raster_lane *lane,
			  size_t column);

/* Adds the raw words for what fills a plain pixel: a thread, a wait and its object, or nothing. */
void raster_describe(struct text *text, const struct raster *raster, const struct raster_lane *lane,
		     const struct pixel *pixel);

/* The level at the foot of a plot: 0, or the least of a value. */
double raster_base(const struct raster_lane *lane);

/* Where a level lies in its plot's range, from 0 to 1. */
double raster_height(const struct raster_lane *lane, double level);

/* Adds a sentence on the lanes that there was no room for, if there are any. */
void raster_tell_left_out(struct text *text, const struct raster *raster);

/* The length of one of so many equal parts of the window, with its unit. */
struct unit_text raster_part_text(const struct raster *raster, size_t parts);

/* The time axis: ticks at round times from the first event, far enough apart for their labels. */
struct axis {
	uint64_t step_ns;
	uint64_t tick_ns; /* the present tick, from the first event */
	double column;
	struct unit_text label;
};

/* One character of a label is `character_columns` wide. */
void axis_start(struct axis *axis, const struct raster *raster, double character_columns);

/* False once the present tick lies beyond the window. */
bool axis_valid(const struct axis *axis, const struct raster *raster);
void axis_next(struct axis *axis, const struct raster *raster);

#endif
