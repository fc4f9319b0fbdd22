/* Gives the feed what the frames of one boot hold, and the losses between them. */
#ifndef READER_SOURCE_STREAM_DELIVER_H
#define READER_SOURCE_STREAM_DELIVER_H

#include "reader/source/feed.h"
#include "reader/source/stream/decode.h"

/* Starts zeroed, but for `meta`, whose header is set and checked. */
struct delivery {
	struct meta *meta;
	uint64_t malformed; /* frames with a good checksum that make no sense */
	bool busy;	    /* the present round has had slots */
	bool settled;	    /* the last had none, and none have come since */

	uint64_t next[TB_MAX_CPUS];
	struct map names;   /* index -> the seal of the record last given */
	struct map strings; /* the ids given */

	struct string_part string; /* being put together: `offset` bytes have come */
	char text[TB_STRING_MAX + 1];
};

void deliver(struct delivery *delivery, struct feed *feed, struct frame *frame);

/* No frame has come. After an empty round the target sends no more of them, so they are implied. */
void deliver_silence(struct delivery *delivery, struct feed *feed);

void delivery_free(struct delivery *delivery);

#endif
