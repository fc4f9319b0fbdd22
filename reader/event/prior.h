/* The implied record of a state that began before the entry in front of it. No writer logs one. */
#ifndef READER_EVENT_PRIOR_H
#define READER_EVENT_PRIOR_H

#include "shared/kept.h"

#define RECORD_PRIOR_STATE 7

enum prior_word {
	PRIOR_ID,    /* the thread or the lock */
	PRIOR_OTHER, /* what it waits for, or its owner */
	PRIOR_TAG,   /* TB_KEPT_TAG() */
	/* The age is the sum of these two. The TSC's rate may not be known until the merge. */
	PRIOR_AGE_NS,
	PRIOR_AGE_CYCLES,
	PRIOR_WORDS,
};

#endif
