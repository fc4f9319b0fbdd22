/* Merges a source's queues into one sequence of entries and gaps, in time order. */
#ifndef READER_TIME_MERGE_H
#define READER_TIME_MERGE_H

#include <signal.h>

#include "reader/event/carry.h"
#include "reader/source/queues.h"
#include "reader/source/source.h"
#include "reader/time/clock.h"

struct merge;

/* Each returns false to end the merge. Entries come many at once, to spare a call for each. */
struct merge_sink {
	void *user;
	bool (*entries)(void *user, const struct tb_record *const *records, size_t count);
	bool (*gap)(void *user, const struct tb_gap *gap);
	bool (*idle)(void *user);
	/* For PULL_PAUSED, once all before that has been delivered. */
	bool (*paused)(void *user, struct merge *merge);
};

/*
 * Runs the source to its end, or until `*stop` is set and the source has finished. All that was
 * read before an error is delivered.
 */
int merge_run(struct source *source, struct meta *meta, const struct merge_sink *sink,
	      const volatile sig_atomic_t *stop, struct tb_error *error);

/* For a source that is ordered and paused. */
void merge_carry(struct carrier *carrier, struct merge *merge);

#endif
