/* Which frames are open, from tb_frame_begin() and tb_frame_end(). */
#ifndef READER_ANALYSIS_CALLS_FRAMES_H
#define READER_ANALYSIS_CALLS_FRAMES_H

#include <tbuf/profile.h>

#include "reader/event/meta.h"

#define MAX_OPEN_FRAMES 64u

struct profile_frame {
	struct tb_frame shown;
	uint32_t name_id;
	uint64_t ctx;	    /* that began it */
	bool in_gap;	    /* it began while some CPU's events were missing */
	struct map tallies; /* for the profile; freed with the frame, by `release_tally` */
};

/* Starts zeroed, but for the first three. */
struct frames {
	struct meta *meta;
	bool keep; /* else a frame is freed as it ends */
	void (*release_tally)(void *tally);

	ARRAY(struct profile_frame *) kept;
	struct profile_frame *open[MAX_OPEN_FRAMES]; /* oldest first */
	uint32_t open_count;
	struct map counts; /* the id of a name -> how many of its frames have begun */
};

/* Returns the new frame, or NULL if memory ran out. */
struct profile_frame *frames_begin(struct frames *frames, const struct tb_record *record,
				   bool in_gap);
void frames_end(struct frames *frames, const struct tb_record *record);

/* Closes the open frames, whose ends may have been lost. */
void frames_abandon(struct frames *frames);

void frames_free(struct frames *frames);

#endif
