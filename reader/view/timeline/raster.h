/* A window of a schedule at a fixed size: a lane for each CPU and thread, cut into columns. */
#ifndef READER_VIEW_TIMELINE_RASTER_H
#define READER_VIEW_TIMELINE_RASTER_H

#include "reader/analysis/timeline_store.h"
#include "reader/base/text.h"
#include "reader/table/column.h"

#define RASTER_ARROWS 40u

struct pixel {
	float share[ACTIVITIES]; /* of the column's time; above 0 for anything at all */
	/* The run, wait or the like that fills most of it, to take a label from. */
	float main_share;
	uint8_t activity;
	uint8_t reason;
	uint32_t thread;
	uint64_t detail;
	uint64_t lock; /* one that is held here */
};

struct lane {
	const struct tb_thread *thread; /* NULL for a CPU's */
	uint32_t cpu;
	char label[LABEL_BYTES]; /* raw */
	struct pixel *pixels;
};

struct arrow {
	size_t column;
	size_t from; /* lanes */
	size_t to;
	uint64_t latency_ns;
};

struct raster_request {
	uint64_t from_ns;
	uint64_t until_ns;
	size_t columns;
	size_t most_threads; /* those that ran or were ready longest in the window get a lane */
	const struct selection *selection;
};

struct raster {
	struct tb_trace *trace;
	uint64_t first_ns; /* of the trace */
	uint64_t from_ns;
	uint64_t until_ns; /* later than from_ns */
	size_t columns;
	bool in_ticks; /* the times are those of a clock whose rate is unknown */

	/* The CPUs, and then the threads, the most urgent first. */
	struct lane *lanes;
	size_t lane_count;
	size_t cpu_lanes;
	size_t threads_left_out;

	/* The wake-ups with the longest latencies. */
	struct arrow arrows[RASTER_ARROWS];
	size_t arrow_count;
	uint64_t wakes; /* in the window, between lanes that are shown */

	struct pixel *pixels;
};

void raster_make(struct raster *raster, struct tb_trace *trace, const struct timeline_store *store,
		 const struct raster_request *request);
void raster_free(struct raster *raster);

/* The column of a time, which may lie outside. */
double raster_column(const struct raster *raster, uint64_t time_ns);

/* The first column after `column` whose main run, wait or other interval is a different one. */
size_t raster_stretch_end(const struct raster *raster, const struct lane *lane, size_t column);

/* Adds the raw words for what fills a pixel: a thread, a wait's reason and object, or nothing. */
void raster_describe(struct text *text, const struct raster *raster, const struct lane *lane,
		     const struct pixel *pixel);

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
