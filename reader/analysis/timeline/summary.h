/*
 * The summary of a segment of a recording: the stretches that end in it, as tracks at a few
 * coarsenesses. A wide picture is drawn from summaries, and is the same as from the entries.
 * docs/recording-format.md has the bytes.
 */
#ifndef READER_ANALYSIS_TIMELINE_SUMMARY_H
#define READER_ANALYSIS_TIMELINE_SUMMARY_H

#include "reader/analysis/timeline/tracks.h"
#include "reader/base/bytes.h"
#include "reader/sched/slices.h"

/* Starts zeroed. Give summary_take() to a detailed feed. */
struct summary_maker {
	ARRAY(struct stretch) stretches;
};

enum tb_next summary_take(void *maker, const struct stretch *stretch);

/*
 * Adds the summary of what was taken since the last cut, in a segment whose entries span `times`.
 * Its levels are as fine as `most_bytes` allow. If not even one fits, it adds nothing.
 */
void summary_cut(struct summary_maker *maker, struct time_range times, size_t most_bytes,
		 struct byte_sink *out);

void summary_maker_free(struct summary_maker *maker);

/* The parts of a summary. Its bytes are untrusted. */
struct segment_summary {
	struct time_range reach;    /* of all its stretches */
	uint64_t begin_ns;	    /* of its segment */
	struct byte_source carried; /* the stretches that began before that, whole */
	struct byte_source levels;
};

bool summary_open(struct segment_summary *summary, struct byte_source bytes);

/* The tracks of its coarsest level whose shift is at most `*shift`, which is then set to that. */
bool summary_find_level(const struct segment_summary *summary, unsigned int *shift,
			struct byte_source *tracks);

/* Gives `sink` those tracks, or the carried ones with EXACT. False if they are damaged. */
bool summary_replay(struct byte_source tracks, unsigned int shift, uint64_t begin_ns,
		    const struct track_sink *sink);

#endif
