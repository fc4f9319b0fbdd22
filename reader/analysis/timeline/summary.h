/*
 * The summary of a segment of a recording: the stretches that end in it, as tracks at a few
 * coarsenesses. A wide picture is drawn from summaries, and is the same as from the entries.
 */
#ifndef READER_ANALYSIS_TIMELINE_SUMMARY_H
#define READER_ANALYSIS_TIMELINE_SUMMARY_H

#include "reader/analysis/timeline/tracks.h"
#include "reader/base/bytes.h"
#include "reader/sched/slices.h"

/* The strings of a summary, which are read one by one. Any but the head may be missing. */
enum summary_string {
	SUMMARY_HEAD,
	SUMMARY_CARRIED, /* the stretches that began before the segment, whole */
	SUMMARY_PLAIN,	 /* all that are no detail, whole, if they are few */
	SUMMARY_DETAIL,	 /* likewise, the others */
	SUMMARY_LEVELS,	 /* plus the level's shift */
	SUMMARY_STRINGS = SUMMARY_LEVELS + MOST_SHIFT + 1,
};

/* Starts zeroed. Give summary_take() to a detailed feed. */
struct summary_maker {
	ARRAY(struct stretch) stretches;
	bool overflowed;
	bool has_marks; /* set it for an entry that is an ACTIVITY_MARK unless it is hidden */
};

enum tb_next summary_take(void *maker, const struct stretch *stretch);

struct summary_sink {
	void *user;
	void (*put)(void *user, uint32_t string, const struct byte_sink *bytes);
};

/*
 * Gives the summary of what was taken since the last cut, in a segment whose entries span `times`.
 * Its levels are as fine as `most_bytes` allow.
 */
void summary_cut(struct summary_maker *maker, struct time_range times, size_t most_bytes,
		 struct summary_sink sink);

void summary_maker_free(struct summary_maker *maker);

/* A summary's head. */
struct segment_summary {
	uint64_t begin_ns; /* of its segment */
	uint64_t shifts;   /* a bit for each level that it has */
	uint32_t strings;  /* and for each other string */
	bool has_marks;	   /* which `tbuf hide` may have outdated */
};

bool summary_open(struct segment_summary *summary, struct byte_source head);

/* Gives `sink` the tracks of a level, or with EXACT of another string. False if they are damaged.
 */
bool summary_replay(struct byte_source tracks, unsigned int shift, uint64_t begin_ns,
		    const struct track_sink *sink);

#endif
