/*
 * Puts the states that the packer has kept, which may be far older than the trace, into its feed.
 */
#ifndef READER_SOURCE_BUFFER_KEPT_H
#define READER_SOURCE_BUFFER_KEPT_H

#include "reader/event/prior.h"
#include "reader/source/buffer/history.h"
#include "reader/source/feed.h"

struct kept_state {
	uint64_t words[PRIOR_WORDS];
};

/* Starts zeroed. Only a buffer with one CPU has any states. */
struct kept_states {
	ARRAY(struct kept_state) states; /* still to be fed */
	uint64_t anchor;		 /* they follow the entry with this number */
};

/* Before the first slot is fed. Only numbers below `head` will be. */
void kept_open(struct kept_states *kept, const struct region *region, struct history_copy *history,
	       uint64_t head, struct feed *feed);

/* Feeds them if they are due in front of slot `next`. Returns how many slots may be fed now. */
uint64_t kept_feed(struct kept_states *kept, struct feed *feed, uint64_t next);

#endif
