/* What a trace keeps in order to skip. */
#ifndef READER_TRACE_SEEKER_H
#define READER_TRACE_SEEKER_H

#include "reader/sched/pass.h"
#include "reader/trace/seek.h"

/* Starts zeroed. */
struct seeker {
	ARRAY(struct carried_state) states;
	struct trace_window window;
	void (*after_block)(void *user, const struct recording_place *place);
	void *block_user;

	struct merge *merge; /* as of the last pause */
	struct index_reader index;
	size_t next;	    /* the segment that begins at the next pause */
	size_t marks_known; /* the segments before it were skipped, or have their old marks */
	struct time_range times;
	bool has_times;
};

/* Has the pass skip, if the source, its index and the consumers allow that. */
void seeker_start(struct tb_trace *trace, struct pass_plan *plan);

void seeker_free(struct seeker *seeker);

#endif
