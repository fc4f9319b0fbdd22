/*
 * The summary of a segment of a recording: the stretches that end in it, as tracks at a few
 * coarsenesses. A wide picture is drawn from summaries, and is the same as from the entries.
 *
 * The segments form groups of GROUP_SEGMENTS. The last of each also has levels of the whole group,
 * if all its segments have summaries.
 */
#ifndef READER_ANALYSIS_TIMELINE_SUMMARY_H
#define READER_ANALYSIS_TIMELINE_SUMMARY_H

#include "reader/analysis/timeline/track_bytes.h"
#include "reader/sched/slices.h"

#define GROUP_SEGMENTS 16u

/* The strings of a summary, which are read one by one. Any but the head may be missing. */
enum summary_string {
	SUMMARY_HEAD,
	SUMMARY_CARRIED, /* the stretches that began before the segment, whole */
	SUMMARY_PLAIN,	 /* all that are no detail, whole, if they are few */
	SUMMARY_DETAIL,	 /* likewise, the others */
	SUMMARY_LEVELS,	 /* plus the level's shift */
	SUMMARY_GROUP_LEVELS = SUMMARY_LEVELS + MOST_SHIFT + 1,
	SUMMARY_STRINGS = SUMMARY_GROUP_LEVELS + MOST_SHIFT + 1,
};

struct summary_level {
	struct byte_sink tracks;
	unsigned int shift;
	uint64_t begin_ns;
};

/* Starts zeroed. Give summary_take() to a detailed feed. */
struct summary_maker {
	ARRAY(struct stretch) stretches;
	bool overflowed;
	bool has_marks; /* set it for an entry that is an ACTIVITY_MARK unless it is hidden */

	uint64_t segments;
	struct summary_level group[GROUP_SEGMENTS]; /* the coarsest of each segment so far */
	size_t group_count;
	bool group_has_marks;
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

/* Of a segment, or of a group. */
struct summary_levels {
	uint64_t begin_ns;
	uint64_t shifts; /* a bit for each level that it has */
	bool has_marks;	 /* which `tbuf hide` may have outdated */
};

/* A summary's head. */
struct segment_summary {
	struct summary_levels own;
	struct summary_levels group;
	uint32_t strings; /* a bit for each that it has, below SUMMARY_LEVELS */

	/* At least so many of its stretches touch its times. */
	uint32_t plain_count;
	uint32_t detailed_count;
};

bool summary_open(struct segment_summary *summary, struct byte_source head);

#endif
