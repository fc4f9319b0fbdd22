/* Gives the feed what the frames of one boot hold, and the losses between them. */
#ifndef READER_SOURCE_STREAM_DELIVER_H
#define READER_SOURCE_STREAM_DELIVER_H

#include "reader/source/feed.h"
#include "reader/source/stream/blocks.h"

/* Starts zeroed, but for `meta`, whose header is set and checked. */
struct delivery {
	struct meta *meta;
	uint64_t malformed; /* frames with a good checksum that make no sense */
	bool busy;	    /* the present round has had slots */
	bool settled;	    /* the last had none, and none have come since */
	bool flushing;	    /* the present round is a flush or a dump */
	bool flushed;	    /* the last round was, and no slots have come since */
	bool cut;	    /* by a long silence, and no slots have come since */
	bool frozen;	    /* by the last header that was delivered */
	bool drained;	    /* and all that was written before the freeze has come since */

	struct feed_mark sent;	   /* after the latest slots */
	struct feed_mark at_round; /* the same, when the last round ended */
	struct feed_mark whole;	   /* and when it began */

	uint64_t next[TB_MAX_CPUS];
	uint64_t reach[TB_MAX_CPUS]; /* past `next` while a block that was sent cannot be read */
	uint32_t cpus_behind;	     /* those for which it is */
	struct stream_blocks blocks;
	struct map names;   /* index -> the seal of the record last given */
	struct map strings; /* the ids given */

	struct string_part string; /* being put together: `offset` bytes have come */
	char text[TB_STRING_MAX + 1];
};

/* Returns false for a block that needs sites which have not come. It may be given again. */
bool deliver(struct delivery *delivery, struct feed *feed, struct stream_frame *frame);

/* Takes from a frame only what the frames before it may need: names, strings and standing sites. */
void deliver_early(struct delivery *delivery, struct feed *feed, struct stream_frame frame);

/* The stream is ending. Counts the slots that were sent and could not be read. */
void deliver_unread(struct delivery *delivery, struct feed *feed);

/* How long no frame has come, for a reader that follows. For any other, a silence is brief. */
enum silence {
	SILENCE_BRIEF,
	SILENCE_PAUSE, /* for several rounds */
	SILENCE_LONG,  /* for longer than a running target is ever silent */
};

/*
 * No frame has come, and the merge holds entries back until a round shows that none before them is
 * still to come. This implies the rounds that the target will not send.
 */
void deliver_silence(struct delivery *delivery, struct feed *feed, enum silence silence);

/* The stream has ended. Unless its last round was empty or a flush, some CPUs may have had more. */
void deliver_end(const struct delivery *delivery, struct feed *feed);

void delivery_free(struct delivery *delivery);

#endif
