/* Choosing a window's lanes, and sharing its intervals out among the columns. */
#include "reader/view/timeline/raster.h"

#include <float.h>
#include <stdlib.h>

#include "reader/base/must.h"
#include "reader/event/record.h"
#include "reader/trace/trace.h"
#include "reader/view/describe.h"

#define NO_LANE UINT32_MAX
#define ARROW_SPACING 100 /* two like arrows are at least 1/100 of the width apart */

struct candidate {
	const struct tb_thread *thread;
	uint64_t weight; /* 0: it is not in the window */
	int64_t rank;	 /* the least is the most urgent */
};

struct painter {
	struct raster *raster;
	const struct raster_request *request;
	double scale; /* columns for a nanosecond */
	ARRAY(struct candidate) candidates;
	uint32_t *thread_lane;
	uint32_t *cpu_lane;
	uint32_t cpus;
	size_t weakest_arrow;
};

double raster_column(const struct raster *raster, uint64_t time_ns)
{
	double offset = time_ns >= raster->from_ns ? (double)(time_ns - raster->from_ns)
						   : -(double)(raster->from_ns - time_ns);

	return offset * (double)raster->columns / (double)(raster->until_ns - raster->from_ns);
}

static inline void clip(const struct raster *raster, const struct interval *interval,
			uint64_t *from, uint64_t *until)
{
	*from = (interval->from_ns > raster->from_ns ? interval->from_ns : raster->from_ns) -
		raster->from_ns;
	*until = (interval->until_ns < raster->until_ns ? interval->until_ns : raster->until_ns) -
		 raster->from_ns;
}

static void weigh(void *user, const struct interval *interval)
{
	struct painter *painter = user;
	uint64_t from;
	uint64_t until;

	if (interval->activity > ACTIVITY_WAITING || interval->thread >= painter->candidates.count)
		return;
	if (painter->request->selection->cpus.count &&
	    !selection_has_cpu(painter->request->selection, interval->cpu))
		return;
	clip(painter->raster, interval, &from, &until);
	painter->candidates.items[interval->thread].weight +=
		1 + (interval->activity == ACTIVITY_WAITING ? 0 : until - from);
}

static int by_index(const struct candidate *a, const struct candidate *b)
{
	return (a->thread->index > b->thread->index) - (a->thread->index < b->thread->index);
}

static int by_weight(const void *left, const void *right)
{
	const struct candidate *a = left;
	const struct candidate *b = right;

	return a->weight == b->weight ? by_index(a, b) : a->weight > b->weight ? -1 : 1;
}

static int by_rank(const void *left, const void *right)
{
	const struct candidate *a = left;
	const struct candidate *b = right;

	return a->rank == b->rank ? by_index(a, b) : a->rank < b->rank ? -1 : 1;
}

/* Leaves the chosen threads first among the candidates, in order, and returns their count. */
static size_t choose_threads(struct painter *painter)
{
	bool low_is_urgent = tb_trace_info(painter->raster->trace)->low_is_urgent;
	struct candidate *all = painter->candidates.items;
	size_t count = 0;

	for (size_t i = 0; i < painter->candidates.count; i++) {
		const struct tb_thread *thread = all[i].thread;
		int64_t priority = thread->priority;

		if (!all[i].weight ||
		    !selection_has_thread(painter->request->selection, thread->id, thread->name))
			continue;
		all[i].rank = priority == TB_UNKNOWN_PRIORITY ? INT64_MAX
			      : low_is_urgent		      ? priority
							      : -priority;
		all[count++] = all[i];
	}
	if (!count)
		return 0;

	qsort(all, count, sizeof(*all), by_weight);
	if (count > painter->request->most_threads) {
		painter->raster->threads_left_out = count - painter->request->most_threads;
		count = painter->request->most_threads;
	}
	qsort(all, count, sizeof(*all), by_rank);
	return count;
}

static uint32_t add_lane(struct raster *raster, const struct tb_thread *thread, uint32_t cpu)
{
	struct lane *lane = &raster->lanes[raster->lane_count];
	struct text label = text_in(lane->label, sizeof(lane->label));

	lane->thread = thread;
	lane->cpu = cpu;
	lane->pixels = raster->pixels + raster->lane_count * raster->columns;
	if (thread)
		describe_thread(&label, thread->id, thread->name);
	else
		text_printf(&label, "CPU %u", cpu);
	text_string(&label);
	return (uint32_t)raster->lane_count++;
}

static void make_lanes(struct painter *painter)
{
	const struct selection *selection = painter->request->selection;
	struct raster *raster = painter->raster;
	size_t known = painter->candidates.count;
	size_t threads = choose_threads(painter);
	size_t lanes = threads;

	for (uint32_t cpu = 0; cpu < painter->cpus; cpu++)
		lanes += selection_has_cpu(selection, cpu);
	raster->lanes = must(calloc(lanes + 1, sizeof(*raster->lanes)));
	raster->pixels = must(calloc(lanes * raster->columns + 1, sizeof(*raster->pixels)));
	painter->thread_lane = must(calloc(known + painter->cpus + 1, sizeof(uint32_t)));

	painter->cpu_lane = painter->thread_lane + known;
	memset(painter->thread_lane, 0xff, (known + painter->cpus) * sizeof(uint32_t));
	for (uint32_t cpu = 0; cpu < painter->cpus; cpu++)
		if (selection_has_cpu(selection, cpu))
			painter->cpu_lane[cpu] = add_lane(raster, NULL, cpu);
	raster->cpu_lanes = raster->lane_count;
	for (size_t i = 0; i < threads; i++) {
		const struct tb_thread *thread = painter->candidates.items[i].thread;

		painter->thread_lane[thread->index] = add_lane(raster, thread, 0);
	}
}

static inline void cover(struct pixel *pixel, const struct interval *interval, double covered)
{
	float share = covered > FLT_MIN ? (float)covered : FLT_MIN;

	pixel->share[interval->activity] += share;
	if (interval->activity == ACTIVITY_HOLDING) {
		pixel->lock = interval->detail;
	} else if (interval->activity != ACTIVITY_IRQ && share > pixel->main_share) {
		pixel->main_share = share;
		pixel->activity = interval->activity;
		pixel->reason = interval->activity == ACTIVITY_WAITING ? interval->reason : 0;
		pixel->detail = interval->activity == ACTIVITY_WAITING ? interval->detail : 0;
		pixel->thread = interval->thread;
	}
}

static void paint_lane(const struct painter *painter, uint32_t lane,
		       const struct interval *interval)
{
	const struct raster *raster = painter->raster;
	struct pixel *pixels;
	uint64_t from;
	uint64_t until;
	double left;
	double right;
	size_t column;

	if (lane == NO_LANE)
		return;
	/* One that only touches the window's edge is outside it. */
	clip(raster, interval, &from, &until);
	if (from == until &&
	    (interval->from_ns != interval->until_ns || interval->activity == ACTIVITY_READY))
		return;

	pixels = raster->lanes[lane].pixels;
	left = (double)from * painter->scale;
	right = (double)until * painter->scale;
	column = (size_t)left < raster->columns ? (size_t)left : raster->columns - 1;
	for (; column + 1 < raster->columns && right > (double)(column + 1);
	     left = (double)++column)
		cover(&pixels[column], interval, (double)(column + 1) - left);
	cover(&pixels[column], interval, right - left);
}

static uint32_t lane_of_thread(const struct painter *painter, uint64_t thread)
{
	return thread < painter->candidates.count ? painter->thread_lane[thread] : NO_LANE;
}

static uint32_t lane_of_cpu(const struct painter *painter, uint32_t cpu)
{
	return cpu < painter->cpus ? painter->cpu_lane[cpu] : NO_LANE;
}

/* The slot that a new arrow competes for: a similar arrow nearby, a free one, or the weakest. */
static struct arrow *rival_of(struct painter *painter, const struct arrow *arrow)
{
	struct raster *raster = painter->raster;
	size_t near = raster->columns / ARROW_SPACING;

	for (struct arrow *old = raster->arrows; old < raster->arrows + raster->arrow_count; old++)
		if (old->from == arrow->from && old->to == arrow->to &&
		    old->column + near >= arrow->column && arrow->column + near >= old->column)
			return old;
	return &raster->arrows[raster->arrow_count < RASTER_ARROWS ? raster->arrow_count++
								   : painter->weakest_arrow];
}

static void add_arrow(struct painter *painter, const struct interval *wake)
{
	struct raster *raster = painter->raster;
	struct arrow arrow = { .from = wake->detail == NO_THREAD
					       ? lane_of_cpu(painter, wake->cpu)
					       : lane_of_thread(painter, wake->detail),
			       .to = lane_of_thread(painter, wake->thread),
			       .latency_ns = wake->until_ns - wake->from_ns };
	struct arrow *rival;

	if (arrow.from == NO_LANE || arrow.to == NO_LANE || arrow.from == arrow.to ||
	    wake->from_ns < raster->from_ns)
		return;
	raster->wakes++;
	if (raster->arrow_count == RASTER_ARROWS &&
	    arrow.latency_ns <= raster->arrows[painter->weakest_arrow].latency_ns)
		return;

	arrow.column = (size_t)raster_column(raster, wake->from_ns);
	rival = rival_of(painter, &arrow);
	if (arrow.latency_ns >= rival->latency_ns)
		*rival = arrow;
	for (size_t i = 0; i < raster->arrow_count; i++)
		if (raster->arrows[i].latency_ns <
		    raster->arrows[painter->weakest_arrow].latency_ns)
			painter->weakest_arrow = i;
}

static void paint(void *user, const struct interval *interval)
{
	struct painter *painter = user;

	switch (interval->activity) {
	case ACTIVITY_WAKE:
		add_arrow(painter, interval);
		break;
	case ACTIVITY_RUNNING:
		paint_lane(painter, lane_of_thread(painter, interval->thread), interval);
		paint_lane(painter, lane_of_cpu(painter, interval->cpu), interval);
		break;
	case ACTIVITY_IDLE:
	case ACTIVITY_IRQ:
	case ACTIVITY_GAP:
		paint_lane(painter, lane_of_cpu(painter, interval->cpu), interval);
		for (uint32_t cpu = 0; interval->cpu == EVERY_CPU && cpu < painter->cpus; cpu++)
			paint_lane(painter, painter->cpu_lane[cpu], interval);
		break;
	default:
		paint_lane(painter, lane_of_thread(painter, interval->thread), interval);
	}
}

void raster_make(struct raster *raster, struct tb_trace *trace, const struct timeline_store *store,
		 const struct raster_request *request)
{
	struct painter painter = { .raster = raster,
				   .request = request,
				   .cpus = tb_trace_info(trace)->cpus };
	const struct tb_thread *thread;

	*raster = (struct raster){ .trace = trace,
				   .first_ns = tb_trace_info(trace)->first_ns,
				   .from_ns = request->from_ns,
				   .until_ns = request->until_ns > request->from_ns
						       ? request->until_ns
						       : request->from_ns + 1,
				   .columns = request->columns,
				   .in_ticks = trace_meta(trace)->timeless };
	painter.scale = (double)raster->columns / (double)(raster->until_ns - raster->from_ns);

	for (uint32_t i = 0; (thread = trace_thread_at(trace, i)); i++)
		must(array_push(&painter.candidates))->thread = thread;
	timeline_store_visit(store, raster->from_ns, raster->until_ns, weigh, &painter);
	make_lanes(&painter);
	timeline_store_visit(store, raster->from_ns, raster->until_ns, paint, &painter);
	free(painter.candidates.items);
	free(painter.thread_lane);
}

void raster_free(struct raster *raster)
{
	free(raster->lanes);
	free(raster->pixels);
	*raster = (struct raster){ 0 };
}

/* A column of many short runs has no main run. */
static bool is_filled(const struct pixel *pixel)
{
	return pixel->main_share >= 0.5f;
}

size_t raster_stretch_end(const struct raster *raster, const struct lane *lane, size_t column)
{
	const struct pixel *first = &lane->pixels[column];

	for (column++; column < raster->columns; column++) {
		const struct pixel *pixel = &lane->pixels[column];

		if (is_filled(pixel) != is_filled(first))
			break;
		if (is_filled(first) &&
		    (pixel->activity != first->activity || pixel->thread != first->thread ||
		     pixel->reason != first->reason || pixel->detail != first->detail))
			break;
	}
	return column;
}

void raster_describe(struct text *text, const struct raster *raster, const struct lane *lane,
		     const struct pixel *pixel)
{
	const struct tb_thread *thread;

	if (!is_filled(pixel))
		return;
	if (pixel->activity == ACTIVITY_RUNNING && !lane->thread) {
		thread = trace_thread_at(raster->trace, pixel->thread);
		describe_thread(text, thread->name ? TB_UNKNOWN : thread->id, thread->name);
	} else if (pixel->activity == ACTIVITY_WAITING && state_is_wait(pixel->reason)) {
		bool for_lock = pixel->reason == TB_WAIT_LOCK && pixel->detail != TB_UNKNOWN;

		text_add(text, for_lock ? "waits for" : state_name(pixel->reason));
		if (pixel->detail != TB_UNKNOWN) {
			text_char(text, ' ');
			describe_id(text, raster->trace, TB_NAME_OBJECT, pixel->detail);
		}
	}
}
