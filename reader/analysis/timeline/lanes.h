/* A window of a timeline: the lanes that it shows, and the tracks that lie in them. */
#ifndef READER_ANALYSIS_TIMELINE_LANES_H
#define READER_ANALYSIS_TIMELINE_LANES_H

#include "reader/analysis/timeline/store.h"

#define NO_LANE UINT32_MAX

/* From the top of a picture. */
enum lane_kind {
	LANE_CPU,
	LANE_IRQ, /* with an unknown id, the sections in which interrupts were masked */
	LANE_THREAD,
	LANE_SPAN,
	LANE_REQUEST,
	LANE_PLOT,
	LANE_KINDS,
};

struct lane {
	enum lane_kind kind;
	uint8_t sort; /* a track's reason: a plot's series, or the kind of a span or a request */
	uint64_t id;  /* a thread's index, or a track's detail */
	uint32_t cpu; /* of a CPU's lane, or of a counter's plot */
	const struct tb_thread *thread;

	uint64_t weight; /* its busy time in the window */
	bool present;
	bool selected;
	int64_t rank;	/* of a thread: the least is the most urgent */
	uint32_t place; /* among the lanes that are shown, or NO_LANE */
};

/* Whether it shows only when something was under way, so that a blank is no unknown state. */
static inline bool lane_is_of_occurrences(const struct lane *lane)
{
	return lane->kind == LANE_IRQ || lane->kind == LANE_SPAN || lane->kind == LANE_REQUEST;
}

struct lanes_request {
	struct time_range window; /* within the trace */
	size_t most[LANE_KINDS];  /* the busiest get a lane; every selected CPU does */
	bool exact;		  /* no cells, however many stretches it has */
	bool detailed;		  /* as the store is */
	const struct selection *selection;
};

/* For so many threads, and a third as many of each other kind. Its window is still to be set. */
static inline struct lanes_request lanes_request_for(const struct selection *selection,
						     size_t threads)
{
	size_t others = (threads + 2) / 3;

	return (struct lanes_request){ .most = { [LANE_IRQ] = others,
						 [LANE_THREAD] = threads,
						 [LANE_SPAN] = others,
						 [LANE_REQUEST] = others,
						 [LANE_PLOT] = others },
				       .selection = selection };
}

struct timeline {
	struct tb_trace *trace;
	struct time_range window; /* not empty */
	unsigned int shift;
	ARRAY(struct lane *) lanes;
	size_t left_out[LANE_KINDS];
	struct track_set tracks; /* sorted */

	const struct lanes_request *request; /* while it is being made */
	ARRAY(struct lane) threads;	     /* by index */
	ARRAY(struct lane) cpus;
	struct map others;
};

void timeline_make(struct timeline *timeline, struct tb_trace *trace,
		   const struct timeline_store *store, const struct lanes_request *request);
void timeline_free(struct timeline *timeline);

/* The places of the lanes of a track's thread, of its CPU and of its own subject, or NO_LANE. */
uint32_t timeline_thread_lane(const struct timeline *timeline, uint64_t thread);
uint32_t timeline_cpu_lane(const struct timeline *timeline, uint32_t cpu);
uint32_t timeline_own_lane(const struct timeline *timeline, const struct track_key *key);

/* The part of the window that a cell covers. */
static inline struct time_range timeline_cell_times(const struct timeline *timeline, uint64_t index)
{
	uint64_t from_ns = index << timeline->shift;
	uint64_t last_ns = from_ns + ((1ull << timeline->shift) - 1);

	return (struct time_range){ later(from_ns, timeline->window.from_ns),
				    earlier(last_ns, timeline->window.until_ns - 1) + 1 };
}

#endif
