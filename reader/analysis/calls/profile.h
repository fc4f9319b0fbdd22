/* The inside of a profile, and the further choices that our own views make. */
#ifndef READER_ANALYSIS_CALLS_PROFILE_H
#define READER_ANALYSIS_CALLS_PROFILE_H

#include "reader/analysis/calls/call_tree.h"
#include "reader/analysis/calls/frames.h"
#include "reader/base/histogram.h"

/* What it points to must outlive the processing. */
struct profile_options {
	bool by_thread;
	bool callers;
	bool tree;
	bool frames;	    /* list the frames */
	bool frame_figures; /* and keep each one's figures */

	/* If given, only the calls that return in that frame count towards the total. */
	const char *frame_name;
	uint64_t frame_number;

	/* If given, only the calls that it accepts count at all. */
	bool (*accept)(void *user, const struct call_end *call);
	/* If given, only the time within a window counts: see call_consumer.clip. */
	uint64_t (*clip)(void *user, uint64_t time_ns);
	void *user;
};

/* The calls of one id, in one frame or in all. */
struct call_sums {
	struct tb_profile_figures figures; /* finished when first asked for */
	bool has_outermost;
	bool has_clipped;
	bool has_untimed;	/* a call whose duration the clocks do not tell */
	uint64_t unfinished_ns; /* the longest "at least" of the calls that were not seen whole */
	struct histogram durations;
	struct map callers; /* a function's index + 1, or 0 -> struct tb_profile_caller */
};

struct profile_row {
	const struct function *function;
	const struct call_stack *stack; /* NULL unless by thread */
	uint32_t id;
	struct call_sums total;
};

struct tb_profile {
	struct meta *meta;
	struct profile_options options;
	struct calls *calls;
	ARRAY(struct profile_row *) rows; /* by id */
	struct map rows_by_key;
	struct call_sums uncalled; /* stands for any function in a frame that did not call it */
	struct frames frames;
	struct call_tree tree;
	uint64_t gap_changes; /* as the frames last saw it */
	bool found_frame;     /* the one of the options */
	bool has_untimed;     /* as in any of its tallies */
	bool finished;
};

/* tb_profile_request(), with those choices. */
int profile_request(struct tb_trace *trace, const struct profile_options *options,
		    struct tb_profile **profile, struct tb_error *error);

#endif
