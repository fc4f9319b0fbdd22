/* What lost blocks cost: gaps with exact counts, and the names that later blocks repeat. */
#ifndef READER_SOURCE_RECORDING_LOSSES_H
#define READER_SOURCE_RECORDING_LOSSES_H

#include "reader/source/feed.h"
#include "reader/source/recording/scanner.h"

/* Starts zeroed. All is as of the end of the last good block. */
struct losses {
	uint64_t sequence;  /* of the block that should come next */
	uint64_t lost_from; /* the latest run of lost blocks */
	uint64_t lost_to;
	uint64_t gaps;
	uint64_t slots[TB_MAX_CPUS];
};

/*
 * Feeds what stands in for any blocks lost before this one. `last_ns` is the time of the last row
 * given, or unknown.
 */
void losses_before(struct losses *losses, const struct block *block, uint64_t last_ns,
		   struct feed *feed);

/* A gap on all CPUs, of unknown size. */
void feed_unknown_loss(struct feed *feed, uint64_t time_ns, uint64_t last_ns);

#endif
