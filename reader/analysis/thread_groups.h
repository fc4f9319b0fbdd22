/* The totals of the selected threads: one by one, or added up by space or by name. */
#ifndef READER_ANALYSIS_THREAD_GROUPS_H
#define READER_ANALYSIS_THREAD_GROUPS_H

#include "reader/analysis/totals.h"

enum grouping {
	GROUP_NONE,
	GROUP_BY_SPACE,
	GROUP_BY_NAME,
};

/* Each of the first four is unknown, or NULL, unless all of its threads have it in common. */
struct thread_group {
	uint64_t id;
	const char *name; /* by space, it is the space's */
	int32_t priority;
	struct thread_space space;
	uint32_t cpu;	  /* of an idle thread */
	uint64_t threads; /* unknown if some have been forgotten */
	struct thread_totals sums;
};

struct group_member;

struct group_walk {
	ARRAY(struct group_member) members; /* those of a group lie together */
	size_t next;
	enum grouping grouping;
	struct histogram ready; /* of the last group */
};

struct group_walk groups_begin(const struct totals *totals, enum grouping grouping);

/* False after the last. `*group` is good until the next call. */
bool groups_next(struct group_walk *walk, struct thread_group *group);

void groups_end(struct group_walk *walk);

#endif
